{# A query for migration_obstacle_columns(). A caught error gives Jinja no reason, so what would raise one is looked for
   first. `catalog` holds the destinations. Each reason follows the table's name. #}
{% macro migration_obstacles(steps, catalog) %}
    {% set names = seawall.literal_list(steps | map(attribute="table_name") | map("lower") | unique) %}
    {% do return(adapter.dispatch("migration_obstacles", "seawall")(names, catalog)) %}
{% endmacro %}


{% macro duckdb__migration_obstacles(names, catalog) %}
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
    where lower(table_name) in ({{ names }})
{% endmacro %}


{# Postgres catches its own errors. These spare the table a lock on every run, or would not be errors at all. #}
{% macro postgres__migration_obstacles(names, catalog) %}
    {% set place = "current_database()::text, nspname::text, relname::text" %}
    with
        destinations as (
            select class.oid, nspname, relname, relkind, relowner
            from pg_catalog.pg_class as class
            inner join pg_catalog.pg_namespace as namespace on class.relnamespace = namespace.oid
            where lower(relname) in ({{ names }}) and relkind in ('r', 'p', 'v', 'm', 'f')
        )
    select
        {{ place }},
        null::text,
        null::text,
        case
            when relkind = 'f'
            then 'is a foreign table'
            when relkind in ('v', 'm')
            then 'is a view, not a table'
            else 'belongs to ' || pg_get_userbyid(relowner) || ', and only its owner may alter it'
        end
    from destinations
    where relkind not in ('r', 'p') or not pg_has_role(relowner, 'usage')
    union all
    select
        {{ place }},
        attname::text,
        'widen',
        'has the column read by the view ' || rewrite.ev_class::regclass::text
    from destinations
    inner join pg_catalog.pg_depend as depend on destinations.oid = depend.refobjid
    inner join pg_catalog.pg_rewrite as rewrite on depend.objid = rewrite.oid
    inner join pg_catalog.pg_attribute on attrelid = destinations.oid and attnum = depend.refobjsubid
    where depend.classid = 'pg_catalog.pg_rewrite'::regclass
    union all
    select
        {{ place }},
        attname::text,
        'widen',
        'has a collation on the column, which a change of type would reset'
    from destinations
    inner join pg_catalog.pg_attribute on attrelid = destinations.oid
    inner join pg_catalog.pg_type as own_type on atttypid = own_type.oid
    where attcollation <> own_type.typcollation
{% endmacro %}


{% macro snowflake__migration_obstacles(names, catalog) %}
    {% set queries = ["select database_name, schema_name, table_name, null, null, detail from " ~ catalog ~ " where problem is not null"] %}
    {% set tables = "select distinct database_name, schema_name, table_name from " ~ catalog ~ " where column_name is not null" %}
    {% for database, rows in seawall.fetch(tables) | groupby("database_name") %}
        {% set views = seawall.quoted_name(database) ~ ".information_schema" %}
        {% set is_wanted = "table_schema in (" ~ seawall.literal_list(rows | map(attribute="schema_name") | unique(case_sensitive=true))
            ~ ") and table_name in (" ~ seawall.literal_list(rows | map(attribute="table_name")) ~ ")" %}
        {% set owners = "select distinct table_owner from " ~ views ~ ".tables where table_owner is not null and " ~ is_wanted %}
        {% set owned = [] %}
        {% for owner in seawall.fetch(owners) | map(attribute="table_owner") if seawall.snowflake_holds_role(owner) %}
            {% do owned.append(owner) %}
        {% endfor %}
        {% set query %}
            select *
            from
                (
                    select
                        table_catalog,
                        table_schema,
                        table_name,
                        cast(null as text) as column_name,
                        cast(null as text) as operation,
                        case
                            when table_type like '%VIEW' then 'is a view, not a table'
                            when table_type <> 'BASE TABLE' or 'YES' in (is_dynamic, is_iceberg, is_hybrid) then 'is not a standard table'
                            when not coalesce(table_owner in ({{ seawall.literal_list(owned or [none]) }}), false)
                            then 'belongs to ' || coalesce(table_owner, 'another account') || ', and only its owner may alter it'
                        end as reason
                    from {{ views }}.tables
                    where {{ is_wanted }}
                ) as destinations
            where reason is not null
            union all
            select table_catalog, table_schema, table_name, column_name, 'widen', 'has a collation on the column'
            from {{ views }}.columns
            where {{ is_wanted }} and collation_name <> ''
        {% endset %}
        {% do queries.append(query) %}
    {% endfor %}
    {% do return(queries | join(" union all ")) %}
{% endmacro %}


{% macro snowflake_holds_role(role) %}
    {% if role == (target.get("role") or "") | upper %} {% do return(true) %} {% endif %}
    {% do return(seawall.fetch("select is_role_in_session(" ~ seawall.literal(role) ~ ") as is_held")[0].is_held) %}
{% endmacro %}
