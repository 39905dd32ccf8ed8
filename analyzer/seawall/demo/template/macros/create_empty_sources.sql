{# Gives a fresh database an empty table for each source that declares its columns. #}
{% macro create_empty_sources() %}
    {% if target.name in var("seawall_targets") %}
        {% do exceptions.raise_compiler_error("Target '" ~ target.name ~ "' holds the real sources. Pass --target ci.") %}
    {% endif %}

    {% call statement("create_empty_sources", auto_begin=true) %}
        {% for source in graph.sources.values() if source.columns %}
            create schema if not exists {{ adapter.quote(source.schema) }};
            create or replace table {{ source.relation_name }} (
                {% for column in source.columns.values() %}
                    {{ adapter.quote(column.name) }} {{ column.data_type }}{{ "," if not loop.last }}
                {% endfor %}
            );
        {% endfor %}
    {% endcall %}
    {% do adapter.commit() %}
{% endmacro %}
