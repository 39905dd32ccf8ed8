{% macro duckdb__json_nodes(documents, column) %}
    select
        loaded_at,
        nodes.fullkey as full_path,
        case
            nodes.type
            when 'VARCHAR'
            then 'string'
            when 'BIGINT'
            then 'number'
            when 'UBIGINT'
            then 'number'
            when 'DOUBLE'
            then 'number'
            else lower(nodes.type)
        end as json_type
    from ({{ documents }}) as documents, json_tree(try_cast(documents.document as json)) as nodes
{% endmacro %}
