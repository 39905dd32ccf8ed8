{# A user's own query, whose first value is the score. It runs alone, as a subquery, so it can neither write nor take
   another gate down with it. #}
{% macro run_sql_rule(rule, table) %}
    {% set query = (rule.get("query") or "") | string | trim | trim(";") %}
    {% set column = seawall.measured_column(table, rule.columns[0]) if rule.columns else {} %}
    {% set skip = rule.get("skip") or column.get("skip") %}
    {% if not modules.re.match("(?is)(\\s|--[^\\n]*\\n|/\\*.*?\\*/|\\()*(select|with|from)\\b", query) or ";" in query %}
        {% set skip = ("error", "its query must be one SELECT, with no semicolon in it.") %}
    {% endif %}
    {% if skip %} {% do return(seawall.gate_row(rule, skip)) %} {% endif %}

    {% set parts = [] %}
    {% for part in modules.re.split("\\$?\\{(object|table|model|property|column|field)\\}", query) %}
        {% set is_text, is_table = loop.index is odd, part in ["object", "table", "model"] %}
        {% do parts.append(part if is_text else table.relation if is_table else column.get("sql", part)) %}
    {% endfor %}
    {% set found = seawall.try_fetch("select * from (\n" ~ parts | join ~ "\n) as seawall_rule limit 2", read_only=true) %}
    {% if found is none %} {% do return(seawall.gate_row(rule, seawall.refusal())) %} {% endif %}

    {% set value = found[0].values() | first if found | length == 1 else none %}
    {% set score = value | int if value is boolean else seawall.as_number(value) %}
    {% if score is none %}
        {% set is_empty = found | length < 2 and value is none %}
        {% do return(seawall.gate_row(rule, ("not_evaluated", "its query gave no value") if is_empty else ("error", "its query must give one row, with a number first."))) %}
    {% endif %}
    {% set row = dict(seawall.gate_row(rule), measured_value=score, finding="its query gave " ~ value) %}
    {% if rule.is_sensitive and not seawall.is_count_query(query) %}
        {% do row.update({
            "finding": "its query gave a number that is not shown, as it may be a row's value",
            "is_private": true,
            "values_query": seawall.counted_values(seawall.first_column(parts | join)) ~ seawall.most_frequent_first(),
        }) %}
    {% endif %}
    {% do return(row) %}
{% endmacro %}
