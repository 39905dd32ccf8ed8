{# pg_catalog, because information_schema hides what the role may not read, omits materialized views and does not
   name the element of an array. #}
{% macro postgres__catalog_queries(sources, is_recording) %}
    {% set names = sources | map(attribute="schema_name") | map("lower") | unique | list %}
    {% set query %}
        with recursive
            watched_schemas as (
                select oid, nspname from pg_catalog.pg_namespace where lower(nspname) = any(array[{{ seawall.literal_list(names or [none]) }}]::name[])
            ),

            relations as materialized (
                select
                    watched_schemas.nspname,
                    class.oid,
                    class.relname,
                    case
                        when not has_schema_privilege(watched_schemas.oid, 'usage')
                        then 'this role has no USAGE on schema ' || watched_schemas.nspname
                        when not has_any_column_privilege(class.oid, 'select')
                        then 'this role has no SELECT on ' || watched_schemas.nspname || '.' || class.relname
                    end as denial,
                    case
                        when not has_table_privilege(class.oid, 'select')
                        then (
                            select 'this role has no SELECT on columns ' || string_agg(attname, ', ' order by attnum)
                            from pg_catalog.pg_attribute
                            where attrelid = class.oid and attnum > 0 and not has_column_privilege(class.oid, attnum, 'select')
                        )
                    end as partial_denial
                from watched_schemas
                inner join pg_catalog.pg_class as class on watched_schemas.oid = class.relnamespace
                where class.relkind in ('r', 'p', 'v', 'm', 'f')
            ),

            attributes as (
                select attrelid, attname, attnum, atttypid, atttypmod, attnotnull
                from pg_catalog.pg_attribute
                where attrelid in (select oid from relations) and attnum > 0 and not attisdropped
            ),

            {{ seawall.postgres_type_ctes("attributes") }}

        select current_database(), nspname, null, null, null, null, null, null, null, null
        from watched_schemas
        union all
        select
            current_database(),
            relations.nspname,
            relations.relname::text,
            relations.oid::text,
            case when relations.denial is not null then 'no_access' end,
            coalesce(relations.denial, relations.partial_denial),
            attributes.attname::text,
            attributes.attnum::integer,
            type_texts.data_type,
            not (attributes.attnotnull or type_texts.is_not_null)
        from relations
        left join attributes on relations.oid = attributes.attrelid
        left join type_texts on attributes.atttypid = type_texts.atttypid and attributes.atttypmod = type_texts.atttypmod
    {% endset %}
    {% do return([query]) %}
{% endmacro %}


{# type_texts: each type in use, with domains and arrays unwrapped, as in `mood AS ENUM('ok', 'sad')[]`. #}
{% macro postgres_type_ctes(attributes) %}
    unwrapped as (
        select distinct
            atttypid,
            atttypmod,
            atttypid as type_id,
            atttypmod as modifier,
            '' as suffix,
            0::oid as domain_id,
            false as is_not_null,
            0 as depth
        from {{ attributes }}
        union all
        select
            atttypid,
            atttypmod,
            case when wrapper.typtype = 'd' then wrapper.typbasetype else wrapper.typelem end,
            case when wrapper.typtype = 'd' then wrapper.typtypmod else modifier end,
            case when wrapper.typtype = 'd' then suffix else suffix || '[]' end,
            case when wrapper.typtype = 'd' and domain_id = 0 then wrapper.oid else domain_id end,
            is_not_null or (wrapper.typnotnull and suffix = ''),
            depth + 1
        from unwrapped
        inner join pg_catalog.pg_type as wrapper on unwrapped.type_id = wrapper.oid
        where wrapper.typtype = 'd' or (wrapper.typcategory = 'A' and wrapper.typlen = -1)
    ),

    {% set own_name = "quote_ident(coalesce(domain.typname, case when base.typtype in ('e', 'c') then base.typname end))" %}
    {% set labels = "select string_agg('''' || replace(enumlabel, '''', '''''') || '''', ', ' order by enumsortorder) from pg_catalog.pg_enum where enumtypid = base.oid" %}
    {% set fields = "select string_agg(quote_ident(attname) || ' ' || " ~ seawall.postgres_type_name("field.atttypid", "field.atttypmod")
        ~ ", ', ' order by attnum) from pg_catalog.pg_attribute as field where attrelid = base.typrelid and attnum > 0 and not attisdropped" %}
    type_texts as materialized(
        select distinct
            on (atttypid, atttypmod)
            atttypid,
            atttypmod,
            is_not_null,
            coalesce({{ own_name }} || ' AS ', '')
            || {{ seawall.first_rule([
                ("base.typtype = 'e'", "'ENUM(' || coalesce((" ~ labels ~ "), '') || ')'"),
                ("base.typtype = 'c'", "'STRUCT(' || coalesce((" ~ fields ~ "), '') || ')'"),
                ("true", seawall.postgres_type_name("type_id", "modifier")),
            ]) }}
            || suffix as data_type
        from unwrapped
        inner join pg_catalog.pg_type as base on unwrapped.type_id = base.oid
        left join pg_catalog.pg_type as domain on unwrapped.domain_id = domain.oid
        order by atttypid, atttypmod, depth desc
    )
{% endmacro %}


{# format_type names a type's schema only when it is off the search path, which would differ between roles. #}
{% macro postgres_type_name(type_id, modifier) -%}
    regexp_replace(format_type({{ type_id }}, {{ modifier }}), '^("[^"]*"|[^."( ]+)[.]', '')
{%- endmacro %}
