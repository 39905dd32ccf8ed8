{# A user's own query, whose first value is the score. #}
{% macro run_sql_rule(rule, table) %}
    {% set written = (rule.get("query") or "") | string | trim | trim(";") %}
    {% set column = seawall.measured_column(table, rule.columns[0]) if rule.columns else {} %}
    {% set skip = rule.get("skip") or column.get("skip") %}
    {% if skip %} {% do return(seawall.gate_row(rule, skip)) %} {% endif %}

    {# A CTE, so that the query may give the table an alias or not. #}
    {% set parts, relation = [], "seawall_object" if table.remaps else table.relation %}
    {% set old_names = [] %}
    {% for old in table.remaps if old | lower == rule.columns[:1] | join | lower %}
        {% do old_names.append(old) %}
    {% endfor %}
    {% set property = seawall.quoted_name(old_names[0]) if old_names else column.get("sql") %}
    {% for part in modules.re.split("\\$?\\{(object|table|model|property|column|field)\\}", written) %}
        {% set is_text, is_table = loop.index is odd, part in ["object", "table", "model"] %}
        {% do parts.append(part if is_text else relation if is_table else property or part) %}
    {% endfor %}
    {% set query = parts | join %}
    {% if table.remaps and seawall.is_one_select(query) %}
        {% set query = "with seawall_object as (select * from " ~ seawall.remapped_rows(table, "remapped") ~ ") select * from (\n" ~ query ~ "\n) as written" %}
    {% endif %}
    {% set found = seawall.first_value(table, rule, query) %}
    {% if "skip" in found %} {% do return(seawall.gate_row(rule, found.skip)) %} {% endif %}

    {% set value, row = found.value, dict(seawall.gate_row(rule), scanned_at=found.scanned_at) %}
    {% set score = value | int if value is boolean else seawall.as_number(value) %}
    {% if found.has_several or (score is none and value is not none) %}
        {% do return(seawall.gate_row(rule, ("error", "its query must give one row, with a number first."))) %}
    {% elif score is none %}
        {% do return(dict(row, skipped_as="not_evaluated", finding="its query gave no value")) %}
    {% endif %}
    {% do row.update({"measured_value": score, "finding": "its query gave " ~ value}) %}
    {% if rule.is_sensitive and not seawall.is_count_query(written) %}
        {% do row.update({
            "finding": "its query gave a number that is not shown, as it may be a row's value",
            "is_private": true,
            "values_query": seawall.counted_values(seawall.first_column(query, found.column_count)) ~ seawall.most_frequent_first(),
        }) %}
    {% endif %}
    {% do return(row) %}
{% endmacro %}


{# {value, column_count, has_several rows, scanned_at} of a user's query, or {"skip": (outcome, reason)}. It runs alone, as a subquery,
   so it can neither write nor take another gate down with it. #}
{% macro first_value(table, rule, query) %}
    {% if not seawall.is_one_select(query) %}
        {% do return({"skip": ("error", "its query must be one SELECT, with no semicolon in it.")}) %}
    {% endif %}
    {% set rows = seawall.read_rows(
        table,
        "select *, " ~ seawall.dialect("now") ~ " as seawall_scanned_at from (\n" ~ query ~ "\n) as seawall_rule " ~ seawall.dialect("first_column_alias") ~ " limit 2",
        none if rule.mode == "block" else 5,
    ) %}
    {% if rows is none %} {% do return({"skip": seawall.refusal(table)}) %} {% endif %}
    {% do return({
        "value": rows[0].get("seawall_value", rows[0].values() | first) if rows else none,
        "column_count": rows[0] | length - 1 if rows else none,
        "has_several": rows | length > 1,
        "scanned_at": rows[0].seawall_scanned_at | string if rows else none,
    }) %}
{% endmacro %}


{% macro is_one_select(query) %}
    {% set code = modules.re.sub("(?s)--[^\\n]*|/[*].*?[*]/", " ", query) %}
    {% do return(modules.re.match("(?i)[\\s(]*(select|with|from)\\b", code) is not none and ";" not in query) %}
{% endmacro %}
