{# The rows of a query, as dicts with lower-case keys on every warehouse. #}
{% macro fetch(sql) %}
    {% set table = run_query(sql) %}
    {% set names = table.column_names | map("lower") | list %}
    {% set rows = [] %}
    {% for row in table.rows %} {% do rows.append(dict(zip(names, row.values()))) %} {% endfor %}
    {% do return(rows) %}
{% endmacro %}


{# A column that `expressions` names gets that value, whether the query has it or not. #}
{% macro insert_select(relation, definition, query, expressions={}) %}
    {% set names, values = seawall.parse_columns(definition) | list, [] %}
    {% for name in names %} {% do values.append(expressions.get(name, name)) %} {% endfor %}
    {% do run_query("insert into " ~ relation ~ " (" ~ names | join(", ") ~ ") select " ~ values | join(", ") ~ " from (" ~ query ~ ") as new_rows") %}
{% endmacro %}


{% macro insert_rows(relation, definition, rows, expressions={}) %}
    {% for query in seawall.row_queries(definition, rows) %}
        {% do seawall.insert_select(relation, definition, query, expressions) %}
    {% endfor %}
{% endmacro %}


{# Queries that together give `rows`, which are dicts; a missing key is null. Escaping at most doubles a batch, which
   keeps each statement under the 1 MB that Snowflake can retry. #}
{% macro row_queries(definition, rows) %}
    {% set batches, queries, size = [], [], namespace(total=0) %}
    {% for row in rows %}
        {% set text = tojson(row).replace("'", "\\u0027") %}
        {% if not batches or size.total + (text | length) > 450000 %}
            {% do batches.append([]) %} {% set size.total = 0 %}
        {% endif %}
        {% do batches[-1].append(text) %}
        {% set size.total = size.total + (text | length) %}
    {% endfor %}
    {% for batch in batches %} {% do queries.append(seawall.json_rows(definition, batch)) %} {% endfor %}
    {% do return(queries) %}
{% endmacro %}


{% macro append_rows(table, rows) %}
    {% do seawall.insert_rows(seawall.log_relation(table), seawall.log_tables()[table], rows, seawall.log_stamps()) %}
{% endmacro %}


{% macro append_select(table, query) %}
    {% do seawall.insert_select(seawall.log_relation(table), seawall.log_tables()[table], query, seawall.log_stamps()) %}
{% endmacro %}


{# What every appended row gets, where its table has the column: its check, and its source's stored id. #}
{% macro log_stamps() %}
    {% do return({
        "check_id": seawall.literal(seawall.run_state().get("check", {}).get("check_id")),
        "source_id": seawall.translated_id(seawall.stored_ids()),
    }) %}
{% endmacro %}


{% macro column_definitions(definition) %}
    {% set columns = seawall.parse_columns(definition).items() | map("join", " ") | join(", ") %}
    {# Under an account's DEFAULT_DDL_COLLATION, names could compare without case and regexp functions fail. #}
    {% do return(modules.re.sub(" text(?=,|$)", " text collate ''", columns) if adapter.type() == "snowflake" else columns) %}
{% endmacro %}


{% macro create_scratch_sql(name, definition) %}
    {% set relation = seawall.scratch_relation(name) %}
    {% if adapter.type() == "postgres" %} drop table if exists {{ relation }}
        ; create
    {% else %} create or replace
    {% endif %}
    temporary table {{ relation }} ({{ seawall.column_definitions(definition) }})
{% endmacro %}
