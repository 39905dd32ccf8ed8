{# FLATTEN leaves out the document itself, and writes a key with a space or a hyphen as ['key']. #}
{% macro snowflake__json_nodes(documents, column) %}
    {% set type_name %}
        case typeof(node)
            when 'OBJECT' then 'object' when 'ARRAY' then 'array' when 'VARCHAR' then 'string' when 'BOOLEAN' then 'boolean' when 'NULL_VALUE' then 'null'
            else 'number'
        end
    {% endset %}
    with
        parsed as (
            select
                loaded_at,
                {{ "try_parse_json(document)" if column.kind == "text" else "cast(document as variant)" }}
                as root
            from ({{ documents }}) as documents
        )
    select loaded_at, full_path, {{ type_name }} as json_type
    from
        (
            select loaded_at, '$' as full_path, root as node
            from parsed
            union all
            select
                loaded_at,
                '$' || regexp_replace(
                    iff(nodes.path like '[%', '', '.') || nodes.path,
                    {{ seawall.literal("[[]'([^']*)'[]]") }},
                    {{ seawall.literal('."\\1"') }}
                ),
                nodes.value
            from parsed, lateral flatten(input => parsed.root, recursive => true) as nodes
        ) as all_nodes
    where node is not null
{% endmacro %}
