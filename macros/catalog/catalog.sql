{# What each warehouse's reader gives: a row per column, and a row with no table for each schema that can be seen.
   `problem` is 'no_access' for a table that exists and cannot be read; `detail` says why, or names the columns
   that cannot be read where the rest can. #}
{% macro catalog_columns() %}
    {% do return("database_name text, schema_name text, table_name text, table_identity text, problem text,
        detail text, column_name text, column_number integer, data_type text, is_nullable boolean") %}
{% endmacro %}


{# Queries whose rows together are the catalog of these sources. Only with `is_recording` is anything written: what was
   learnt of their files. #}
{% macro catalog_queries(sources, is_recording=false) %}
    {% set schemas = {} %}
    {% for source in sources if not source.external_location %}
        {% do schemas.setdefault(source.database_name, {}).update({source.schema_name: true}) %}
    {% endfor %}
    {% set listed = adapter.dispatch("catalog_queries", "seawall")(schemas, sources) %}
    {% do return(listed + adapter.dispatch("described_queries", "seawall")(sources, is_recording)) %}
{% endmacro %}


{# Queries for the sources that no catalog lists. #}
{% macro default__described_queries(sources, is_recording) %} {% do return([]) %} {% endmacro %}


{# Statements that copy that catalog into the scratch table. #}
{% macro read_catalog_sql(sources) %}
    {% set statements = [] %}
    {% for query in seawall.catalog_queries(sources, is_recording=true) %}
        {% do statements.append("insert into " ~ seawall.scratch_relation("catalog") ~ " " ~ query) %}
    {% endfor %}
    {% do return(statements) %}
{% endmacro %}


{# That catalog as one query, for a caller that has no scratch table. #}
{% macro catalog_rows(sources) %}
    {{ seawall.no_rows(seawall.catalog_columns()) }}
    {% for query in seawall.catalog_queries(sources) %}
        union all
        ({{ query }})
    {% endfor %}
{% endmacro %}


{% macro literal_catalog_queries(rows) %}
    {% do return(seawall.row_queries(seawall.catalog_columns(), rows)) %}
{% endmacro %}


{% macro unreadable_table(table, reason) %}
    {% do return(dict(table, problem="no_access", detail=reason)) %}
{% endmacro %}
