{% macro duckdb__catalog_queries(schemas, sources) %}
    {% set keys = [] %}
    {% for database, names in schemas.items() %}
        {% for name in names %} {% do keys.append((database ~ "." ~ name) | lower) %} {% endfor %}
    {% endfor %}
    {% set is_watched = "lower(database_name || '.' || schema_name) in (" ~ seawall.literal_list(keys or [none]) ~ ")" %}
    {% set definition = seawall.catalog_columns() %}

    {% set tables %}
        select {{ seawall.select_list(definition, {"database_name": "database_name", "schema_name": "schema_name"}) }}
        from (select database_name, schema_name from duckdb_schemas() where {{ is_watched }} union all select '', '')
        union all
        select database_name, schema_name, table_name, null, null, null, column_name, column_index, data_type, is_nullable
        from duckdb_columns()
        semi join duckdb_tables() using (database_name, schema_name, table_name)
        where {{ is_watched }}
    {% endset %}
    {% set queries = [tables] %}
    {% for batch in seawall.duckdb_described_relations(is_watched, sources) | batch(100) %}
        {% do queries.append(batch | join(" union all ")) %}
    {% endfor %}
    {% do return(queries) %}
{% endmacro %}


{# A query for each watched view and file. DuckDB's catalog keeps a view's columns as they were when it was last
   bound, so only DESCRIBE is current. That fails on a broken view, and would take the other views with it; so each is first
   tried through json_serialize_plan, which returns the error as a value. #}
{% macro duckdb_described_relations(is_watched, sources) %}
    {% set wanted, candidates = {}, {} %}
    {% for source in sources %}
        {% if source.external_location %}
            {% do candidates.update({source.external_location: {
                "database_name": "", "schema_name": "", "table_name": source.external_location
            }}) %}
        {% else %} {% do wanted.update({(source.schema_name ~ "." ~ source.table_name) | lower: true}) %}
        {% endif %}
    {% endfor %}
    {% set views = "select database_name, schema_name, view_name as table_name from duckdb_views() where " ~ is_watched %}
    {% for view in seawall.fetch(views) if (view.schema_name ~ "." ~ view.table_name) | lower in wanted %}
        {% do candidates.update({seawall.quoted_relation(view): view}) %}
    {% endfor %}
    {% do return(seawall.duckdb_describe_queries(candidates) if candidates else []) %}
{% endmacro %}


{% macro duckdb_describe_queries(candidates) %}
    {% set trial %}
        select relation, json_serialize_plan('describe select * from ' || relation) ->> 'error_message' as error
        from unnest([{{ seawall.literal_list(candidates) }}]) as candidates(relation)
    {% endset %}
    {% set queries = [] %}
    {% for tried in seawall.fetch(trial) %}
        {% set candidate = candidates[tried.relation] %}
        {% set names = seawall.literal_list(candidate.values()) %}
        {% if tried.error is none %}
            {% do queries.append(
                "select " ~ names ~ ", null, null, null, column_name, row_number() over (), column_type, true"
                ~ " from (describe select * from " ~ tried.relation ~ ")"
            ) %}
        {% elif candidate.database_name or not tried.error.startswith("No files found") %}
            {% set reason = seawall.literal("cannot be read: " ~ tried.error.splitlines()[0]) %}
            {% do queries.append("select " ~ names ~ ", null, 'no_access', " ~ reason ~ ", null, null, null, null") %}
        {% endif %}
    {% endfor %}
    {% do return(queries) %}
{% endmacro %}
