{# These spare the table a lock on every run, or would not be errors at all. #}
{% macro postgres__migration_obstacles(steps) %}
    {% set place = "current_database()::text, nspname::text, relname::text" %}
    with
        destinations as (
            select class.oid, nspname, relname, relkind, relowner
            from pg_catalog.pg_class as class
            inner join pg_catalog.pg_namespace as namespace on class.relnamespace = namespace.oid
            where
                lower(relname)
                in ({{ seawall.literal_list(steps | map(attribute="table_name") | map("lower") | unique) }})
                and relkind in ('r', 'p', 'v', 'm', 'f')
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


{# The log describes a domain, an enum or a composite, but DDL needs its name. The column is read again under the table's
   lock, as another job may have changed it since the plan. #}
{% macro postgres__prepare_migration(step) %}
    {% set column = " from pg_catalog.pg_attribute where attname = " ~ seawall.literal(step.column_name) ~ " and attrelid = " %}
    {% set source = "to_regclass(" ~ seawall.literal(seawall.quoted_name(step.source_schema) ~ "." ~ seawall.quoted_name(step.source_table)) ~ ")" %}
    {% set is_named = step.operation == "add" and " AS " in step.new_type %}
    {% set found = seawall.fetch("select format_type(atttypid, atttypmod) as data_type" ~ column ~ source) if is_named else [{"data_type": step.new_type}] %}
    {% set held = "(select " ~ seawall.postgres_type_name("atttypid", "atttypmod") ~ column ~ seawall.literal(step.relation) ~ "::regclass)" %}
    {% set guard = "begin if " ~ seawall.literal(step.held_type) ~ " is distinct from " ~ held
        ~ " then raise exception 'the column changed while this job waited for the table'; end if; end" %}
    {% if not seawall.run_state().get("has_plpgsql") %}
        {% do return({"problem": "this role may not use PL/pgSQL, which is needed to catch a failure"}) %}
    {% endif %}
    {% do return(
        dict(found[0], before=["lock table " ~ step.relation ~ " in access exclusive mode", "do " ~ seawall.literal(guard)])
        if found else {"problem": "the source's column has changed again"}
    ) %}
{% endmacro %}
