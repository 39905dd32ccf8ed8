{# A query over `rows`, a list of JSON objects as text. One JSON literal parses several times faster than a
   VALUES list, and has no limit on its number of rows. #}
{% macro json_rows(definition, rows) %}
    {# With no apostrophe in it, the literal cannot confuse dbt-snowflake's statement splitter. #}
    {% set document = seawall.literal("[" ~ (rows | join(",")).replace("'", "\\u0027") ~ "]") %}
    {% do return(adapter.dispatch("json_rows", "seawall")(seawall.parse_columns(definition), document)) %}
{% endmacro %}

{% macro duckdb__json_rows(columns, document) %}
    select unnest(from_json({{ document }}, '[{{ tojson(columns) }}]'), recursive := true)
{% endmacro %}

{% macro postgres__json_rows(columns, document) %}
    select *
    from
        json_to_recordset({{ document }}) as json_rows(
            {%- for name, kind in columns.items() %}
                {{ name }} {{ kind }} {{- "," if not loop.last }}
            {% endfor -%}
        )
{% endmacro %}

{% macro snowflake__json_rows(columns, document) %}
    select
        {% for name, kind in columns.items() %}
            cast(get(json_rows.value, '{{ name }}') as {{ kind }}) as {{ name }} {{- "," if not loop.last }}
        {% endfor %}
    from table(flatten(input => parse_json({{ document }}))) as json_rows
{% endmacro %}
