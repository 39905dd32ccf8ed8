{# Turns "a text, b float" into {name: this warehouse's type}. #}
{% macro parse_columns(definition) %}
    {% set columns, types = {}, seawall.warehouse().types %}
    {% for name, kind in modules.re.findall("(\\w+) (\\w+)", definition) %}
        {% do columns.update({name: types.get(kind, kind)}) %}
    {% endfor %}
    {% do return(columns) %}
{% endmacro %}


{% macro column_definitions(definition) %}
    {% set columns, stored_types = [], seawall.warehouse().stored_types %}
    {% for name, kind in seawall.parse_columns(definition).items() %}
        {% do columns.append(name ~ " " ~ stored_types.get(kind, kind)) %}
    {% endfor %}
    {% do return(columns | join(", ")) %}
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


{# A query as something to select from, which may be given an alias and needs none. #}
{% macro from_item(query, name) %}
    {% do return(seawall.dialect("from_item", query, name, "seawall_" ~ local_md5(name)[:8])) %}
{% endmacro %}


{# A CASE over a list of (condition, result), of which the first that holds decides. #}
{% macro first_rule(rules) -%}
    case {% for condition, result in rules %} when {{ condition }} then {{ result }} {% endfor %} end
{%- endmacro %}


{# The same where each result is a sentence(), or none. #}
{% macro first_sentence(rules) -%}
    case
        {% for condition, words in rules %}
            when {{ condition }} then {{ seawall.sentence(words) if words else "null" }}
        {% endfor %}
    end
{%- endmacro %}


{# The rows of all these queries, under the names of `definition`. #}
{% macro union_of(definition, queries) %}
    {% do return(seawall.no_rows(definition) ~ (" union all (" ~ queries | join(") union all (") ~ ")" if queries else "")) %}
{% endmacro %}
