{% macro postgres__json_nodes(documents, column) %}
    with recursive
        nodes as (
            select
                loaded_at,
                cast('$' as text) as full_path,
                cast(
                    {{ "case when document ~ '^[[:space:]]*[[{]' then document end" if column.kind == "text" else "document" }}
                    as jsonb
                ) as node
            from ({{ documents }}) as documents
            union all
            select nodes.loaded_at, nodes.full_path || members.step, members.node
            from nodes
            cross join
                lateral(
                    select
                        '.' || case when key ~ '[]."[]' then cast(to_json(key) as text) else key end as step,
                        value as node
                    from jsonb_each(case when jsonb_typeof(nodes.node) = 'object' then nodes.node end)
                    union all
                    select '[0]', value
                    from
                        jsonb_array_elements(case when jsonb_typeof(nodes.node) = 'array' then nodes.node end)
                ) as members
        )
    select loaded_at, full_path, jsonb_typeof(node) as json_type
    from nodes
{% endmacro %}


{# Without an index, asking a table for its new rows reads all of it. A session reports its counts of writes up to ten seconds late, and
   a small load need not add a page. So a small table gets no stamp while another session may hold such counts. #}
{% macro postgres__load_stamps(tables) %}
    select
        cast(relation.oid as text) as table_identity,
        concat_ws(
            ' ',
            pg_relation_filenode(relation.oid),
            pg_relation_size(relation.oid),
            counts.n_tup_ins,
            counts.n_tup_upd,
            counts.n_tup_del
        ) as stamp
    from pg_catalog.pg_class as relation
    inner join pg_catalog.pg_stat_all_tables as counts on relation.oid = counts.relid
    where
        cast(relation.oid as text)
        in ({{ seawall.literal_list(tables | map(attribute="table_identity") | list) }})
        and relation.relkind = 'r'
        and not relation.relhassubclass
        and current_setting('track_counts') = 'on'
        and (
            pg_relation_size(relation.oid) > 64 * 1024 * 1024
            or not exists (
                select 1
                from pg_catalog.pg_stat_activity
                where
                    datname = current_database()
                    and application_name <> 'dbt'
                    and usename is not null
                    and pid <> pg_backend_pid()
                    and coalesce(state <> 'idle' or state_change > now() - interval '11 seconds', true)
            )
        )
{% endmacro %}
