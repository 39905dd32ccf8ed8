{# A source's registered destination as {relation, columns}, or a {skip} for gate_row(). #}
{% macro curated_table(subject) %}
    {% if not subject.destination %}
        {% do return({"skip": ("not_evaluated", "a curated gate needs the source's `destination`")}) %}
    {% endif %}
    {% set found = seawall.find_destination(subject.destination) %}
    {% if "problem" in found %} {% do return({"skip": ("error", found.problem)}) %} {% endif %}

    {% set work = seawall.new_work(is_inline=true) %}
    {% call seawall.step(work, "own") %}
        select * from ({{ seawall.catalog_rows([dict(found, external_location=none)]) }}) as seen
        where lower(schema_name) = {{ seawall.literal(found.schema_name | lower) }} and lower(table_name) = {{ seawall.literal(found.table_name | lower) }}
    {% endcall %}
    {% do seawall.parse_types(work, ["select data_type from " ~ work.own]) %}
    {% set query %}
        select database_name, schema_name, table_name, column_name, {{ seawall.literal(none) }} as parent_name, own.data_type, family, array_depth, false as is_new, false as is_denied
        from {{ work.own }} as own
        inner join {{ work.types }} as types on own.data_type = types.data_type
    {% endset %}
    {% set columns = seawall.try_work(work, query).get("rows") %}
    {% if columns is none %} {% do return({"skip": seawall.refusal()}) %} {% endif %}
    {% set columns = columns | selectattr("table_name", "eq", found.table_name) | list or columns %}
    {% if not columns %}
        {% set reason = "the destination " ~ subject.destination ~ (" has not been built yet" if found.node else " does not exist, or cannot be seen") %}
        {% do return({"skip": ("not_evaluated", reason, "passing") if found.node else ("not_evaluated", reason)}) %}
    {% endif %}
    {% do return({"relation": seawall.quoted_relation(columns[0]), "columns": columns}) %}
{% endmacro %}
