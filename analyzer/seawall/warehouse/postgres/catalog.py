"""The query on `pg_catalog`, which also shows materialized views and what the role may not read.

Types are spelt as `macros/adapters/postgres/catalog.sql` spells them.
"""


def columns_query(schemas: str) -> str:
    """Schema, table, whether it is readable, column, type and nullability. `schemas` is an SQL list.

    Each type in use is unwrapped, array by array and domain by domain, down to its base type.
    """
    return f"""
        with recursive
            columns as (
                select n.nspname, c.oid, c.relname, a.attnum, a.attname, a.atttypid, a.atttypmod, a.attnotnull
                from pg_catalog.pg_namespace as n
                left join pg_catalog.pg_class as c
                    on c.relnamespace = n.oid and c.relkind in ('r', 'p', 'v', 'm', 'f')
                left join pg_catalog.pg_attribute as a
                    on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
                where lower(n.nspname) in ({schemas}) and has_schema_privilege(n.oid, 'usage')
            ),
            layers as (
                select distinct atttypid, atttypmod, atttypid as inner_id, atttypmod as inner_mod,
                    cast(null as oid) as domain_id, '' as suffix, 0 as depth
                from columns
                union all
                select l.atttypid, l.atttypmod,
                    case when t.typtype = 'd' then t.typbasetype else t.typelem end,
                    case when t.typtype = 'd' then t.typtypmod else l.inner_mod end,
                    coalesce(l.domain_id, case when t.typtype = 'd' then t.oid end),
                    l.suffix || case when t.typtype = 'd' then '' else '[]' end,
                    l.depth + 1
                from layers as l
                join pg_catalog.pg_type as t on t.oid = l.inner_id
                where t.typtype = 'd' or (t.typcategory = 'A' and t.typlen = -1)
            ),
            types as materialized (
                select l.atttypid, l.atttypmod,
                    coalesce(d.typnotnull and d.oid = l.atttypid, false) as is_not_null,
                    concat(
                        quote_ident(coalesce(d.typname, case when t.typtype in ('e', 'c') then t.typname end))
                            || ' AS ',
                        case t.typtype
                            when 'e' then concat('ENUM(', ({_ENUM_LABELS}), ')')
                            when 'c' then concat('STRUCT(', ({_COMPOSITE_FIELDS}), ')')
                            else {_type_name("l.inner_id", "l.inner_mod")}
                        end,
                        l.suffix
                    ) as data_type
                from (
                    select distinct on (atttypid, atttypmod) * from layers
                    order by atttypid, atttypmod, depth desc
                ) as l
                join pg_catalog.pg_type as t on t.oid = l.inner_id
                left join pg_catalog.pg_type as d on d.oid = l.domain_id
            )
        select nspname, relname, has_any_column_privilege(oid, 'select'),
            attname, data_type, not (attnotnull or is_not_null)
        from columns
        left join types using (atttypid, atttypmod)
        order by attnum
    """


def view_reads_query(schema: str, name: str) -> str:
    """Each relation that a plain view reads, and a null for a function of the user's, which may read any.

    A printed definition would leave out the schemas on the search path, and wait for locks.
    """
    return f"""
        select distinct quote_ident(rn.nspname) || '.' || quote_ident(r.relname)
        from pg_catalog.pg_class as v
        join pg_catalog.pg_namespace as n on n.oid = v.relnamespace
        join pg_catalog.pg_rewrite as w on w.ev_class = v.oid
        left join pg_catalog.pg_depend as d
            on d.classid = 'pg_rewrite'::regclass and d.objid = w.oid and d.refobjid <> v.oid
            and d.refclassid in ('pg_class'::regclass, 'pg_proc'::regclass)
        left join pg_catalog.pg_class as r on r.oid = d.refobjid and d.refclassid = 'pg_class'::regclass
        left join pg_catalog.pg_namespace as rn on rn.oid = r.relnamespace
        where v.relkind = 'v' and n.nspname = {schema} and v.relname = {name}
    """


def _type_name(type_id: str, modifier: str) -> str:
    """Without the schema, which `format_type` adds only when it is off this role's search path."""
    return f"""regexp_replace(format_type({type_id}, {modifier}), '^("[^"]*"|[^."( ]+)[.]', '')"""


_ENUM_LABELS = """
    select string_agg('''' || replace(enumlabel, '''', '''''') || '''', ', ' order by enumsortorder)
    from pg_catalog.pg_enum where enumtypid = t.oid
"""

_COMPOSITE_FIELDS = f"""
    select string_agg(
        quote_ident(f.attname) || ' ' || {_type_name("f.atttypid", "f.atttypmod")}, ', ' order by f.attnum
    )
    from pg_catalog.pg_attribute as f where f.attrelid = t.typrelid and f.attnum > 0 and not f.attisdropped
"""
