{# Notes when this build finished, what it built, and whether its sources held still meanwhile. Most jobs build the same models every time, so a list is stored
   once, under its hash. #}
{% macro hook_record_build(results) %}
    {% set check = seawall.run_state().get("check") if execute else none %}
    {% if not (check and check.is_build) %} {% do return("") %} {% endif %}

    {% set built = [] %}
    {% for result in results if result.status in ["success", "partial success"] %}
        {% if result.node.resource_type in ["model", "snapshot"] and result.node.package_name != "seawall" %}
            {% do built.append(result.node.unique_id) %}
        {% endif %}
    {% endfor %}
    {# With no apostrophe in it, the literal cannot confuse dbt-snowflake's statement splitter. #}
    {% set models = tojson(built | sort(case_sensitive=true)).replace("'", "\\u0027") %}
    {% set builds, model_set = seawall.log_relation("builds"), seawall.literal(local_md5(models)) %}
    {% set insert %}
        insert into {{ builds }} (check_id, check_number, finished_at, model_set, models, is_unchanged)
        select
            {{ seawall.literal(check.check_id) }},
            {{ check.check_number }},
            {{ seawall.timestamp_literal(seawall.now()) }},
            {{ model_set }},
            case when count(*) = 0 then {{ seawall.literal(models) }} end,
            {{ "true" if built and seawall.are_tables_unchanged() else "false" }}
        from {{ builds }}
        where model_set = {{ model_set }} and models is not null
    {% endset %}
    {% if not seawall.try_statements([insert]) %}
        {% do seawall.warn("the end of this build could not be written to " ~ builds ~ ", so it counts as one that never finished.") %}
    {% endif %}
    {% do return("") %}
{% endmacro %}


{# Whether every table is still as this run's check saw it, so that no model can have taken a change. #}
{% macro are_tables_unchanged() %}
    {% set state, outcome = seawall.run_state(), {} %}
    {% set recorded_since = "select 1 as found from " ~ seawall.log_relation("tables") ~ " where revision > " ~ state.head.revision
        ~ " and check_id <> " ~ seawall.literal(state.check.check_id) ~ " limit 1" %}
    {% call seawall.attempt() %}
        {% do run_query(([seawall.create_scratch_sql("catalog", seawall.catalog_columns())] + seawall.read_catalog_sql(state.covered)) | join(";\n")) %}
        {% do outcome.update({"is_unchanged": not seawall.has_table_changes() and not seawall.fetch(recorded_since)}) %}
        {% do seawall.commit_transaction() if adapter.type() == "postgres" %}
    {% endcall %}
    {% do return(state.get("verdict") and outcome.get("is_unchanged")) %}
{% endmacro %}
