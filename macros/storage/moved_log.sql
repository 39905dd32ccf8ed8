{# A new log starts from a new baseline, with no pause. If the project only moved its schema, that must not be silent. #}
{% macro warn_if_log_moved() %}
    {% set here = seawall.log_schema() %}
    {% set catalog = (here.include(schema=false) ~ "." if adapter.type() == "snowflake" else "") ~ "information_schema" %}
    {% set lookup %}
        select distinct table_catalog, table_schema
        from {{ catalog }}.tables
        where
            table_name in ('seawall_log_checks', 'SEAWALL_LOG_CHECKS')
            and lower(table_catalog) = {{ seawall.literal(here.database | lower) }}
            and lower(table_schema) <> {{ seawall.literal(here.schema | lower) }}
            {% if adapter.type() == "postgres" %} and has_schema_privilege(table_schema, 'usage') {% endif %}
    {% endset %}
    {% set queries = [] %}
    {% for found in (seawall.try_fetch(lookup) or [])[:200] %}
        {% do queries.append(
            "select distinct " ~ seawall.literal(found.table_schema) ~ " as place from " ~ seawall.quoted_name(found.table_catalog)
            ~ "." ~ seawall.quoted_name(found.table_schema) ~ ".seawall_log_checks where project_name = " ~ seawall.literal(project_name)
            ~ " and target_name = " ~ seawall.literal(target.name) ~ " and target_schema = " ~ seawall.literal(target.schema)
        ) %}
    {% endfor %}
    {% for old in (queries and seawall.try_fetch(queries | join(" union all "))) or [] %}
        {% do seawall.warn(
            "THE RECORD STARTS ANEW in " ~ here.schema ~ ". This target's history and pauses are in " ~ old.place
            ~ ". To keep them, restore the +schema that Seawall's models had, and drop the new seawall_log tables."
        ) %}
    {% endfor %}
{% endmacro %}
