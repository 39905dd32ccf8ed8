{# For each plan, {name: the value of that aggregate, scanned_at}, or none if the warehouse refuses it. A refusal is narrowed down by
   halves, so that the other plans still get their values. Postgres returns at most 1,664 values from one scan. #}
{% macro scan(relation, condition, plans) %}
    {% set rows = " from " ~ relation ~ (" where " ~ condition if condition else "") %}
    {% set aggregates, values, times = {}, {}, {} %}
    {% for plan in plans %}
        {% for sql in plan.get("sql", {}).values() %}
            {% do aggregates.setdefault(sql, "seawall_" ~ aggregates | length) %}
        {% endfor %}
    {% endfor %}
    {% set pending, table = aggregates.items() | batch(1500) | list, namespace(is_readable=none) %}
    {# A loop over a list also visits what is appended to it. #}
    {% for batch in pending %}
        {% set found = seawall.try_fetch("select " ~ batch | map("join", " as ") | join(", ") ~ ", " ~ seawall.statement_start() ~ " as scanned_at" ~ rows) %}
        {% if found %}
            {% do values.update(found[0]) %}
            {% for sql, alias in batch %}
                {% do times.update({alias: found[0].scanned_at | string}) %}
            {% endfor %}
        {% elif batch[1:] %}
            {% if table.is_readable is none %}
                {% set table.is_readable = seawall.try_fetch("select count(*) as found" ~ rows) is not none %}
            {% endif %}
            {% do pending.extend(batch | slice(2) if table.is_readable else []) %}
        {% endif %}
    {% endfor %}

    {% set results = [] %}
    {% for plan in plans %}
        {% set found, starts = {}, [] %}
        {% for name, sql in plan.get("sql", {}).items() if aggregates[sql] in values %}
            {% do found.update({name: values[aggregates[sql]]}) %}
            {% do starts.append(times[aggregates[sql]]) %}
        {% endfor %}
        {% do results.append(dict(found, scanned_at=starts | min if starts else none) if found | length == plan.get("sql", {}) | length else none) %}
    {% endfor %}
    {% do return(results) %}
{% endmacro %}


{% macro refusal() %}
    {% do return(("error", "the warehouse refused its query. dbt.log has the error.")) %}
{% endmacro %}
