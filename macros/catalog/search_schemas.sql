{# The schemas in which a model's unqualified table name is looked for, in order. #}
{% macro search_schemas() %} {% do return(adapter.dispatch("search_schemas", "seawall")()) %} {% endmacro %}


{% macro default__search_schemas() %}
    {% set rows = seawall.fetch("select cast(unnest(current_schemas(false)) as text) as name") %}
    {% do return(rows | map(attribute="name") | list) %}
{% endmacro %}


{# DuckDB tries `main` after the search path. #}
{% macro duckdb__search_schemas() %}
    {% do return((seawall.default__search_schemas() + ["main"]) | unique | list) %}
{% endmacro %}


{# CURRENT_SCHEMAS() leaves out the profile's schema until the first run has created it. #}
{% macro snowflake__search_schemas() %}
    {% set names = [target.schema | upper] %}
    {% for path in fromjson(seawall.fetch("select current_schemas() as paths")[0].paths, []) %}
        {% do names.append(path.split(".")[-1].strip('"')) %}
    {% endfor %}
    {% do return(names | unique(case_sensitive=true) | list) %}
{% endmacro %}
