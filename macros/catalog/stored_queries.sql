{# The views, materialized views, SQL functions and dynamic tables in these databases, as dicts of database_name,
   schema_name, object_name, definition, is_function, is_self_refreshing, is_stored and is_partition. A stored one keeps
   its rows until someone refreshes it. A partition is defined as a query of its whole table, and a table as one of its
   partitions. What the role cannot list is left out. Call it outside a transaction. #}
{% macro stored_queries(databases) %}
    {% set found = [] %}
    {% for row in adapter.dispatch("stored_queries", "seawall")(databases) if row.schema_name | lower != "information_schema" %}
        {% do found.append({
            "database_name": row.database_name,
            "schema_name": row.schema_name,
            "object_name": row.object_name,
            "definition": row.definition or "",
            "is_function": row.kind == "function",
            "is_self_refreshing": row.kind == "self_refreshing",
            "is_stored": row.kind == "stored",
            "is_partition": row.kind == "partition",
            "is_outline": row.get("is_outline"),
        }) %}
    {% endfor %}
    {% do return(found) %}
{% endmacro %}


{# Any attached database may hold a view that a model reads. #}
{% macro duckdb__stored_queries(databases) %}
    {% set query %}
        select database_name, schema_name, view_name as object_name, sql as definition, 'view' as kind
        from duckdb_views()
        where not internal and not temporary
        union all
        select database_name, schema_name, function_name, macro_definition, 'function'
        from duckdb_functions()
        where not internal and macro_definition is not null
    {% endset %}
    {% do return(seawall.try_fetch(query) or []) %}
{% endmacro %}


{# Printing a definition waits for a lock on each table in it. If one is held, a definition is instead a query of the
   tables and functions that Postgres has noted as its dependencies, which takes no lock, and it `is_outline`. #}
{% macro postgres__stored_queries(databases) %}
    {% set printed = seawall.postgres_stored_queries_sql("pg_get_viewdef(class.oid)", "pg_get_functiondef(proc.oid)") %}
    {% set rows = seawall.try_fetch(printed, read_only=true) %}
    {% if rows is not none %} {% do return(rows) %} {% endif %}
    {% set outlined = seawall.postgres_stored_queries_sql(
        seawall.postgres_outline("pg_rewrite", "select oid from pg_rewrite where ev_class = class.oid"),
        seawall.postgres_outline("pg_proc", "proc.oid"),
    ) %}
    {% set rows = seawall.try_fetch(outlined, read_only=true) or [] %}
    {% for row in rows %} {% do row.update({"is_outline": true}) %} {% endfor %}
    {% do return(rows) %}
{% endmacro %}


{# With this search path, Postgres prints every name with its schema. #}
{% macro postgres_stored_queries_sql(view_text, function_text) %}
    {{ "set local lock_timeout = '500ms'; set local search_path = pg_catalog;" }}
    with
        own_schemas as (select oid, nspname from pg_namespace where nspname !~ '^(pg_|information_schema$)'),
        extension_members as (select classid, objid from pg_depend where deptype = 'e')
    select
        current_database()::text as database_name,
        nspname::text as schema_name,
        relname::text as object_name,
        {{ view_text }} as definition,
        case when relkind = 'm' then 'stored' else 'view' end as kind
    from pg_class as class
    inner join own_schemas on class.relnamespace = own_schemas.oid
    where relkind in ('v', 'm') and (class.tableoid, class.oid) not in (select * from extension_members)
    union all
    select current_database(), nspname, relname, 'table ' || pg_partition_root(class.oid)::text, 'partition'
    from pg_class as class
    inner join own_schemas on class.relnamespace = own_schemas.oid
    where relispartition and relkind in ('r', 'f')
    union all
    select current_database(), nspname, relname, string_agg('table ' || inhrelid::regclass::text, ';'), 'view'
    from pg_inherits
    inner join pg_class as class on inhparent = class.oid
    inner join own_schemas on class.relnamespace = own_schemas.oid
    where relkind in ('r', 'p')
    group by nspname, relname
    union all
    select current_database(), nspname, proname, coalesce(nullif(prosrc, ''), {{ function_text }}), 'function'
    from pg_proc as proc
    inner join own_schemas on proc.pronamespace = own_schemas.oid
    where
        prolang in (select oid from pg_language where lanname in ('sql', 'plpgsql'))
        and (proc.tableoid, proc.oid) not in (select * from extension_members)
{% endmacro %}


{% macro postgres_outline(catalog, object_ids) %}
    (
        select
            string_agg(
                distinct 'select * from ' || case
                    when refclassid = 'pg_class'::regclass
                    then refobjid::regclass::text
                    else refobjid::regproc::text || '()'
                end,
                ' union all '
            )
        from pg_depend
        where
            classid = '{{ catalog }}'::regclass
            and objid in ({{ object_ids }})
            and refclassid in ('pg_class'::regclass, 'pg_proc'::regclass)
            and deptype = 'n'
    )
{% endmacro %}


{# SHOW has materialized views too, but refuses to list over 10,000 objects. #}
{% macro snowflake__stored_queries(databases) %}
    {% set found, listed = [], seawall.try_fetch(seawall.snowflake_databases_sql()) or [] %}
    {% for name in seawall.snowflake_databases(databases, listed).values() | unique(case_sensitive=true) %}
        {% set database = seawall.quoted_name(name) %}
        {% set views = seawall.try_fetch("show views in database " ~ database) or seawall.try_fetch(
            "select table_catalog as database_name, table_schema as schema_name, table_name as name, view_definition as text"
            ~ " from " ~ database ~ ".information_schema.views"
        ) %}
        {% set dynamic_tables = seawall.try_fetch("show dynamic tables in database " ~ database) %}
        {% for row in views or [] %}
            {% set kind = "self_refreshing" if row.get("is_materialized") in [true, "true"] else "view" %}
            {% do found.append(dict(row, object_name=row.name, definition=row.text, kind=kind)) %}
        {% endfor %}
        {% for row in dynamic_tables or [] %}
            {% do found.append(dict(row, object_name=row.name, definition=row.text, kind="self_refreshing")) %}
        {% endfor %}
        {% do found.extend(seawall.try_fetch(
            "select function_catalog as database_name, function_schema as schema_name, function_name as object_name,"
            ~ " function_definition as definition, 'function' as kind"
            ~ " from " ~ database ~ ".information_schema.functions where function_language = 'SQL'"
        ) or []) %}
    {% endfor %}
    {% do return(found) %}
{% endmacro %}
