{# input() for a log table that grows long and that a view reads more than once. In a user's project the staging model
   is a CTE, which DuckDB and Postgres would copy whole; a subquery lets each read take only what it needs. #}
{% macro long_log(name) %}
    {% set staged = seawall.input("stg_seawall__" ~ name) %}
    {% do return(staged if project_name == "seawall" else "(" ~ seawall.select_from_log(name) ~ ")") %}
{% endmacro %}
