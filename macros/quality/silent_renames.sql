{# A loader that meets a rename often keeps the old column, fills it with null, and adds a new one. For each column
   that was added lately, these count how its values lie beside those of the older columns of its kind. #}
{% macro stand_in_aggregates(table, scope) %}
    {% set readable = table.columns.values() | selectattr("sql") | rejectattr("is_denied") | rejectattr("parent_name") | list %}
    {% set plans = [] %}
    {% for new in (readable | selectattr("is_new") | list)[:5] %}
        {% for old in (readable | rejectattr("is_new") | selectattr("kind", "eq", new.kind) | list)[:100] %}
            {% do plans.append({"old": old.name, "new": new.name, "sql": {
                "rows": seawall.count_where(scope),
                "old": "count(" ~ seawall.only_where(scope, old.sql) ~ ")",
                "new": "count(" ~ seawall.only_where(scope, new.sql) ~ ")",
                "both": seawall.count_where([scope, old.sql ~ " is not null", new.sql ~ " is not null"] | select | join(" and ")),
            }}) %}
        {% endfor %}
    {% endfor %}
    {% do return(plans) %}
{% endmacro %}


{# Names the stand-in in the old column's null gates. A column with no such gate gets a finding of its own. #}
{% macro with_silent_renames(rows, plans, results, fields) %}
    {% set usually_filled = [] %}
    {% for field in fields if plans and (seawall.as_number(field.details.get("observed_null_rate", 1)) or 0) < 0.5 %}
        {% do usually_filled.append(field.name | lower) %}
    {% endfor %}

    {% set candidates = {} %}
    {% for plan, counts in zip(plans, results) if counts %}
        {% set total, old, new, both = [counts.rows, counts.old, counts.new, counts.both] | map("int") | list %}
        {% if new > both %}
            {% do candidates.setdefault(plan.old, {}).update({plan.new: {
                "rows": total,
                "scanned_at": counts.scanned_at,
                "replaced": new - both,
                "covers_nulls": new - both >= 0.75 * (total - old),
                "took_over": both <= 0.01 * new and (old - both >= 0.75 * (total - new) if total > new else plan.old | lower in usually_filled),
            }}) %}
        {% endif %}
    {% endfor %}

    {% for old, stand_ins in candidates.items() %}
        {% set gates = rows | selectattr("check_kind", "in", ["not_null", "null_rate"]) | selectattr("column_name") | list %}
        {% set gates = gates | selectattr("column_name", "in", [old, old | lower, old | upper]) | list %}
        {% set fitting = [] %}
        {% for new, evidence in stand_ins.items() if evidence.took_over or (gates and evidence.covers_nulls) %}
            {% do fitting.append(new) %}
        {% endfor %}
        {% if fitting %}
            {% set new = seawall.nearest(old, fitting) %}
            {% if not gates %}
                {% set rule = {"name": old ~ "_silent_rename", "check": "silent_rename", "columns": [old]} %}
                {% do gates.append(dict(
                    seawall.gate_row(dict(rule, layer="raw", mode="observe", unit="rows", high=0)),
                    row_count=stand_ins[new].rows,
                    scanned_at=stand_ins[new].scanned_at,
                    measured_value=stand_ins[new].replaced,
                    finding=old ~ " is null in all rows that have the new column",
                )) %}
                {% do rows.append(gates[0]) %}
            {% endif %}
            {% for gate in gates %} {% do gate.update({"stand_in_name": new}) %} {% endfor %}
        {% endif %}
    {% endfor %}
    {% do return(rows) %}
{% endmacro %}
