{# Printing a definition waits for a lock on each table in it. If one is held, a definition is instead a query of the
   tables and functions that Postgres has noted as its dependencies, which takes no lock, and it `is_outline`. #}
{% macro postgres__stored_queries(databases) %}
    {% set printed = seawall.postgres_stored_queries_sql("pg_get_viewdef(class.oid)", "pg_get_functiondef(proc.oid)") %}
    {# With this search path, Postgres prints every name with its schema. #}
    {% set path = ["set local search_path = pg_catalog"] %}
    {% set rows = seawall.try_script(path, printed, wait_seconds=0.5).get("rows") %}
    {% if rows is not none %} {% do return(rows) %} {% endif %}
    {% set outlined = seawall.postgres_stored_queries_sql(
        seawall.postgres_outline("pg_rewrite", "select oid from pg_rewrite where ev_class = class.oid"),
        seawall.postgres_outline("pg_proc", "proc.oid"),
    ) %}
    {% set rows = seawall.try_script(path, outlined).get("rows", []) %}
    {% for row in rows %} {% do row.update({"is_outline": true}) %} {% endfor %}
    {% do return(rows) %}
{% endmacro %}


{% macro postgres_stored_queries_sql(view_text, function_text) %}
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


{# A view keeps the column names that it was created with, and stays with a table that is renamed away. #}
{% macro postgres__view_follows_table(view, table) %}
    {% set columns = "array(select attname from pg_attribute where attrelid = to_regclass(?) and attnum > 0 and not attisdropped order by attnum)" %}
    {% set view_name, table_name = seawall.literal(view), seawall.literal(table) %}
    {% set query %}
        select count(*) as found
        from pg_rewrite
        inner join pg_depend on classid = 'pg_rewrite'::regclass and objid = pg_rewrite.oid
        where ev_class = to_regclass({{ view_name }}) and refobjid = to_regclass({{ table_name }})
            and {{ columns.replace("?", view_name) }} = {{ columns.replace("?", table_name) }}
    {% endset %}
    {% do return(seawall.fetch(query)[0].found > 0) %}
{% endmacro %}
