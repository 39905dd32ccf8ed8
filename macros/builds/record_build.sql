{# Notes when this build finished and what it built. Most jobs build the same models every time, so a list is stored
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
        insert into {{ builds }} (check_id, check_number, finished_at, model_set, models)
        select
            {{ seawall.literal(check.check_id) }},
            {{ check.check_number }},
            {{ seawall.timestamp_literal(seawall.now()) }},
            {{ model_set }},
            case when count(*) = 0 then {{ seawall.literal(models) }} end
        from {{ builds }}
        where model_set = {{ model_set }} and models is not null
    {% endset %}
    {% if not seawall.try_statements([insert]) %}
        {% do seawall.warn("the end of this build could not be written to " ~ builds ~ ", so it counts as one that never finished.") %}
    {% endif %}
    {% do return("") %}
{% endmacro %}
