{% macro duckdb__migration_obstacles(steps) %}
    {% set place = "database_name, schema_name, table_name" %}
    select *
    from
        (
            select database_name, schema_name, view_name, null, null, 'is a view, not a table'
            from duckdb_views()
            union all
            select {{ place }}, null, null, 'is in a database that is read-only, or is not DuckDB''s own'
            from duckdb_tables()
            where
                database_name in (
                    select database_name
                    from duckdb_databases()
                    where readonly or type not in ('duckdb', 'motherduck', 'ducklake')
                )
            union all
            select
                {{ place }},
                null,
                'widen',
                'has the index ' || index_name || ', and DuckDB changes no type under one'
            from duckdb_indexes()
            union all
            select
                {{ place }},
                unnest(constraint_column_names),
                'widen',
                'has a ' || constraint_type || ' constraint on the column'
            from duckdb_constraints()
            where constraint_type <> 'NOT NULL'
            union all
            select
                database_name,
                schema_name,
                referenced_table,
                null,
                'widen',
                'is referenced by a foreign key of ' || table_name
            from duckdb_constraints()
            where referenced_table is not null
            union all
            select {{ place }}, null, 'widen', 'has a generated column'
            from duckdb_tables()
            where sql like '% GENERATED ALWAYS AS%'
        ) as obstacles(database_name, schema_name, table_name, column_name, operation, reason)
    where
        lower(table_name)
        in ({{ seawall.literal_list(steps | map(attribute="table_name") | map("lower") | unique) }})
{% endmacro %}


{# A statement that began and failed would not be repeated, so one that cannot work is refused first. #}
{% macro duckdb__prepare_migration(step) %}
    {% set statement = seawall.literal(seawall.migration_statement(step, step.new_type)) %}
    {% set error = seawall.fetch("select json_serialize_plan(" ~ statement ~ ") ->> 'error_message' as error")[0].error %}
    {% do return({"problem": error.splitlines()[0]} if error and "serializ" not in error | lower else {"data_type": step.new_type}) %}
{% endmacro %}
