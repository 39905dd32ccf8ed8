{% macro dialect() %} {% do return(adapter.type()) %} {% endmacro %}


{% macro literal(value) %}
    {% if value is none %} {% do return("cast(null as text)") %} {% endif %}
    {% set text = value | string %}
    {% if adapter.type() == "snowflake" %} {% set text = text.replace("\\", "\\\\") %} {% endif %}
    {% do return("'" ~ text.replace("'", "''") ~ "'") %}
{% endmacro %}


{% macro literal_list(values) %}
    {% set literals = [] %}
    {% for value in values %} {% do literals.append(seawall.literal(value)) %} {% endfor %}
    {% do return(literals | join(", ")) %}
{% endmacro %}


{% macro quoted_name(name) %} {% do return('"' ~ name.replace('"', '""') ~ '"') %} {% endmacro %}


{% macro quoted_relation(row) %}
    {% set parts = [] %}
    {% for name in [row.database_name, row.schema_name, row.table_name] if name %}
        {% do parts.append(seawall.quoted_name(name)) %}
    {% endfor %}
    {% do return(parts | join(".")) %}
{% endmacro %}


{# Patterns given to these three keep to the syntax that POSIX and RE2 share. #}
{% macro replace_matches(text, pattern, replacement) %}
    {% do return(adapter.dispatch("replace_matches", "seawall")(text, seawall.literal(pattern), replacement)) %}
{% endmacro %}

{% macro default__replace_matches(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ pattern }}, '{{ replacement }}', 'g')
{%- endmacro %}

{% macro snowflake__replace_matches(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ pattern }}, '{{ replacement }}')
{%- endmacro %}


{# The first match, or an empty string. The pattern must have no group: Postgres would return that instead. #}
{% macro first_match(text, pattern) %}
    {% do return(adapter.dispatch("first_match", "seawall")(text, seawall.literal(pattern))) %}
{% endmacro %}

{% macro duckdb__first_match(text, pattern) -%} regexp_extract({{ text }}, {{ pattern }}) {%- endmacro %}

{% macro postgres__first_match(text, pattern) -%}
    coalesce(substring({{ text }} from {{ pattern }}), '')
{%- endmacro %}

{% macro default__first_match(text, pattern) -%}
    coalesce(regexp_substr({{ text }}, {{ pattern }}), '')
{%- endmacro %}


{# `pattern` is an SQL expression, anchored at both ends. A null pattern matches nothing. #}
{% macro matches_pattern(text, pattern) -%}
    coalesce({{ adapter.dispatch("matches_pattern", "seawall")(text, pattern) }}, false)
{%- endmacro %}

{% macro duckdb__matches_pattern(text, pattern) -%} regexp_matches({{ text }}, {{ pattern }}) {%- endmacro %}

{% macro postgres__matches_pattern(text, pattern) -%} {{ text }} ~ {{ pattern }} {%- endmacro %}

{% macro default__matches_pattern(text, pattern) -%} regexp_like({{ text }}, {{ pattern }}) {%- endmacro %}


{% macro ordered_concat(text, order_by) %}
    {% do return(adapter.dispatch("ordered_concat", "seawall")(text, order_by)) %}
{% endmacro %}

{% macro default__ordered_concat(text, order_by) -%}
    string_agg({{ text }}, ',' order by {{ order_by }})
{%- endmacro %}

{% macro snowflake__ordered_concat(text, order_by) -%}
    listagg({{ text }}, ',') within group (order by {{ order_by }})
{%- endmacro %}


{# Both arguments are enum labels joined by ','. #}
{% macro has_all_labels(labels, wanted) %}
    {% do return(adapter.dispatch("has_all_labels", "seawall")(labels, wanted, seawall.literal("','"))) %}
{% endmacro %}

{% macro default__has_all_labels(labels, wanted, separator) -%}
    (string_to_array({{ labels }}, {{ separator }}) @> string_to_array({{ wanted }}, {{ separator }}))
{%- endmacro %}

{% macro snowflake__has_all_labels(labels, wanted, separator) -%}
    (array_size(array_except(split({{ wanted }}, {{ separator }}), split({{ labels }}, {{ separator }}))) = 0)
{%- endmacro %}
