{# A source's registered destination as {relation, columns}, or {"skip": (outcome, reason)}, which `is_waiting` if a
   model has yet to build it. #}
{% macro curated_table(subject) %}
    {% if not subject.destination %}
        {% do return({"skip": ("not_evaluated", "a curated gate needs the source's `destination`")}) %}
    {% endif %}
    {% set found = seawall.find_destination(subject.destination) %}
    {% if "problem" in found %} {% do return({"skip": ("error", found.problem)}) %} {% endif %}

    {% set query %}
        with
            seen as ({{ seawall.catalog_rows([dict(found, external_location=none)]) }}),
            own as (
                select * from seen
                where lower(schema_name) = {{ seawall.literal(found.schema_name | lower) }} and lower(table_name) = {{ seawall.literal(found.table_name | lower) }}
            )
        select database_name, schema_name, table_name, column_name, cast(null as text) as parent_name, own.data_type, family, array_depth, false as is_new, false as is_denied
        from own
        inner join ({{ seawall.type_attributes("own") }}) as types on own.data_type = types.data_type
    {% endset %}
    {% set columns = seawall.try_fetch(query) %}
    {% if columns is none %} {% do return({"skip": seawall.refusal()}) %} {% endif %}
    {% set columns = columns | selectattr("table_name", "eq", found.table_name) | list or columns %}
    {% if not columns %}
        {% set reason = "the destination " ~ subject.destination ~ (" has not been built yet" if found.node else " does not exist, or cannot be seen") %}
        {% do return({"skip": ("not_evaluated", reason), "is_waiting": found.node is not none}) %}
    {% endif %}
    {% do return({"relation": seawall.quoted_relation(columns[0]), "columns": columns}) %}
{% endmacro %}
