{# The log lives beside the public models, wherever the project's generate_schema_name puts them. #}
{% macro log_schema() %}
    {% set node = graph.nodes.get("model.seawall.drift_events") %}
    {% do return(api.Relation.create(
        database=node.database if node else target.database,
        schema=node.schema if node else target.schema ~ "_seawall",
    )) %}
{% endmacro %}


{% macro log_relation(name) %} {% do return(seawall.log_schema() ~ ".seawall_log_" ~ name) %} {% endmacro %}


{% macro log_relations() %}
    {% set relations, schema = {}, seawall.log_schema() %}
    {% for name in seawall.log_tables() %}
        {% do relations.update({name: schema ~ ".seawall_log_" ~ name}) %}
    {% endfor %}
    {% do return(relations) %}
{% endmacro %}


{# A temporary table. Snowflake keeps those in an ordinary schema. #}
{% macro scratch_relation(name) %}
    {% set prefix = {"duckdb": "temp.main", "postgres": "pg_temp"}.get(adapter.type()) or seawall.log_schema() %}
    {% do return(prefix ~ ".seawall_scratch_" ~ name) %}
{% endmacro %}


{# The format table is created last, so a log whose creation was cut short does not count. #}
{% macro log_exists() %}
    {% set state = seawall.run_state() %}
    {% if "log_exists" not in state %}
        {% set schema = seawall.log_schema() %}
        {% set name = "SEAWALL_LOG_FORMAT" if adapter.type() == "snowflake" else "seawall_log_format" %}
        {% do state.update({"log_exists": adapter.get_relation(schema.database, schema.schema, name) is not none}) %}
    {% endif %}
    {% do return(state.log_exists) %}
{% endmacro %}


{# What the models in models/log select. No dbt node owns a log table, so no flag or config can rebuild one. #}
{% macro select_from_log(name) %}
    {% set definition = seawall.log_tables()[name] %}
    {% if execute and seawall.is_recording_target() and seawall.log_exists() %}
        select {{ seawall.parse_columns(definition) | join(", ") }} from {{ seawall.log_relation(name) }}
    {% else %} {{ seawall.no_rows(definition) }}
    {% endif %}
{% endmacro %}
