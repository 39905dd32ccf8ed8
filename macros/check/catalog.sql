{# What each warehouse's reader gives: a row per column, and a row with no table for each schema that can be seen.
   `problem` is 'no_access' for a table that exists and cannot be read; `detail` says why, or names the columns
   that cannot be read where the rest can. #}
{% macro catalog_columns() %}
    {% do return("database_name text, schema_name text, table_name text, table_identity text, problem text,
        detail text, column_name text, column_number integer, data_type text, is_nullable boolean") %}
{% endmacro %}


{% macro catalog_queries(sources, is_recording=false) %}
    {% do return(adapter.dispatch("catalog_queries", "seawall")(sources, is_recording)) %}
{% endmacro %}


{% macro catalog_rows(sources) %}
    {% do return(seawall.union_of(seawall.catalog_columns(), seawall.catalog_queries(sources))) %}
{% endmacro %}


{# A row for each table, with a fingerprint of its columns, and one for each schema. #}
{% macro catalog_tables(catalog) %}
    {% set column = seawall.text_of("column_number") ~ " || ':' || " ~ seawall.text_of("length(column_name)")
        ~ " || ':' || column_name || data_type || case when is_nullable then '?' else '!' end" %}
    select
        database_name,
        schema_name,
        table_name,
        max(table_identity) as table_identity,
        max(problem) as problem,
        max(detail) as detail,
        {{ seawall.dialect("md5", "coalesce(" ~ seawall.dialect("ordered_concat", column, "column_number") ~ ", '')") }}
        as fingerprint
    from {{ catalog }}
    group by database_name, schema_name, table_name
{% endmacro %}


{# One hash of all catalog_tables() that a source could name. #}
{% macro catalog_hash(tables) %}
    {% set parts = "coalesce(" ~ ["database_name", "schema_name", "table_name", "table_identity", "problem", "detail", "fingerprint"] | join(", '') || '/' || coalesce(") ~ ", '')" %}
    select
        {{ seawall.dialect("md5", "coalesce(" ~ seawall.dialect("ordered_concat", "table_hash", "table_hash") ~ ", '')") }}
        as catalog_hash
    from
        (
            select {{ seawall.dialect("md5", parts) }} as table_hash
            from {{ tables }}
            where
                table_name is null
                or lower(table_name) in (
                    select distinct lower(coalesce(external_location, table_name))
                    from {{ seawall.log_relation("sources") }}
                )
        ) as hashes
{% endmacro %}
