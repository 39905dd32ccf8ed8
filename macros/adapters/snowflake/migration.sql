{# These would not be errors, or would give one that does not say why. #}
{% macro snowflake__migration_obstacles(steps) %}
    {% set tables = "select distinct database_name, schema_name, table_name from (" ~ seawall.catalog_rows(steps) ~ ") as seen where column_name is not null" %}
    {{ seawall.no_rows(seawall.migration_obstacle_columns()) }}
    {% for database, rows in seawall.fetch(tables) | groupby("database_name") %}
        {% set views = seawall.quoted_name(database) ~ ".information_schema" %}
        {% set is_wanted = "table_schema in (" ~ seawall.literal_list(rows | map(attribute="schema_name") | unique(case_sensitive=true))
            ~ ") and table_name in (" ~ seawall.literal_list(rows | map(attribute="table_name")) ~ ")" %}
        {% set reason = "case when table_type like '%VIEW' then 'is a view, not a table' else 'is not a standard table' end" %}
        union all
        select table_catalog, table_schema, table_name, null, null, {{ reason }}
        from {{ views }}.tables
        where {{ is_wanted }} and (table_type <> 'BASE TABLE' or 'YES' in (is_dynamic, is_iceberg, is_hybrid))
        union all
        select table_catalog, table_schema, table_name, column_name, 'widen', 'has a collation on the column'
        from {{ views }}.columns
        where {{ is_wanted }} and collation_name <> ''
    {% endfor %}
{% endmacro %}


{% macro snowflake__prepare_migration(step) %}
    {% set is_safe = step.new_type not in ["VECTOR", "MAP", "UNKNOWN"] and modules.re.search("^[A-Z_]+([(][A-Za-z0-9_,() ]+[)])?$", step.new_type) %}
    {% do return({"data_type": step.new_type} if is_safe else {"problem": "Seawall cannot safely write the type " ~ step.new_type ~ " in a statement"}) %}
{% endmacro %}
