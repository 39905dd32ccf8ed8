{% macro sql_type(name) %}
    {% if name == "float" %} {% do return("double precision") %} {% endif %}
    {% do return("timestamp_ntz" if name == "timestamp" and adapter.type() == "snowflake" else name) %}
{% endmacro %}


{# Turns "a text, b float" into {name: this warehouse's type}. #}
{% macro parse_columns(definition) %}
    {% set columns, types = {}, {} %}
    {% for name, kind in modules.re.findall("(\\w+) (\\w+)", definition) %}
        {% if kind not in types %} {% do types.update({kind: seawall.sql_type(kind)}) %} {% endif %}
        {% do columns.update({name: types[kind]}) %}
    {% endfor %}
    {% do return(columns) %}
{% endmacro %}


{# A select list with every column, so that the branches of a union name only what they have. A column comes
   from `expressions`, else from `row` if it is among `copied`, else it is a typed null. #}
{% macro select_list(definition, expressions={}, row=none, copied=[]) %}
    {% set items = [] %}
    {% for name, kind in seawall.parse_columns(definition).items() %}
        {% set expression = expressions.get(name, row ~ "." ~ name if name in copied else "null") %}
        {% do items.append("cast(" ~ expression ~ " as " ~ kind ~ ") as " ~ name) %}
    {% endfor %}
    {% do return(items | join(",\n")) %}
{% endmacro %}


{% macro no_rows(definition) -%}
    select {{ seawall.select_list(definition) }} from (select 1 as one) as no_rows where 1 = 0
{%- endmacro %}
