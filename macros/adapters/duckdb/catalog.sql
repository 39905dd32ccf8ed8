{% macro duckdb__catalog_queries(sources, is_recording) %}
    {% set listed = sources | rejectattr("external_location") | list %}
    {% set keys = zip(listed | map(attribute="database_name"), listed | map(attribute="schema_name")) | map("join", ".") | map("lower") | unique | list %}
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
    {% set views = seawall.fetch("select database_name, schema_name, view_name as table_name, sql from duckdb_views() where " ~ is_watched) %}
    {% do return([tables] + (seawall.duckdb_described_queries(sources, views, is_recording) if views or listed | length < sources | length else [])) %}
{% endmacro %}


{# Watched views and files. DuckDB's catalog keeps a view's columns as they were when it was last bound, so only
   DESCRIBE is current. #}
{% macro duckdb_described_queries(sources, views, is_recording) %}
    {% set wanted, tables, queries = {}, {}, {} %}
    {% for source in sources %}
        {% set location = source.external_location %}
        {% if location %}
            {% do tables.update({location: {"database_name": "", "schema_name": "", "table_name": location}}) %}
            {% do queries.update({location: "select * from " ~ location}) %}
        {% else %}
            {% do wanted.update({(source.database_name ~ "." ~ source.schema_name ~ "." ~ source.table_name) | lower: true}) %}
        {% endif %}
    {% endfor %}
    {% for view in views if (view.database_name ~ "." ~ view.schema_name ~ "." ~ view.table_name) | lower in wanted %}
        {% set relation = seawall.quoted_relation(view) %}
        {% do tables.update({relation: dict(view, sql=none)}) %}
        {% do queries.update({relation: modules.re.sub('^CREATE (?:TEMP )?VIEW (?:"[^"]*"|[^ "])+ AS |;\\s*$', "", view.sql)}) %}
    {% endfor %}

    {% set found, rows = {}, [] %}
    {% for relation, table in tables.items() %}
        {% do found.update({relation: seawall.describe_over_files(queries[relation], table.table_name, is_recording)}) %}
    {% endfor %}
    {% do found.update(seawall.duckdb_describe(found.items() | rejectattr(1) | map(attribute=0) | list)) %}
    {% for relation, table in tables.items() %}
        {% set seen = found[relation] %}
        {% if "error" not in seen %}
            {% do rows.append(dict(table, detail=seen.get("detail"))) if not seen.columns %}
            {% for name, data_type in seen.columns.items() %}
                {% do rows.append(dict(
                    table, detail=seen.get("detail"), column_name=name, column_number=loop.index, data_type=data_type, is_nullable=true
                )) %}
            {% endfor %}
        {% elif table.database_name or not seen.error.startswith("No files found") %}
            {% do rows.append(dict(table, problem="no_access", detail="cannot be read: " ~ seen.error)) %}
        {% endif %}
    {% endfor %}
    {% do return(seawall.row_queries(seawall.catalog_columns(), rows)) %}
{% endmacro %}


{# {relation: {columns: {name: type}} or {error}}. One that fails would take the others with it, so each is tried first. #}
{% macro duckdb_describe(relations) %}
    {% set found = {} %}
    {% for batch in relations | batch(100) %}
        {% set trial %}
            select json_serialize_plan('describe select * from ' || relation) ->> 'error_message' as error
            from unnest([{{ seawall.literal_list(batch) }}]) as candidates(relation)
        {% endset %}
        {% set queries = [] %}
        {% for tried in seawall.fetch(trial) %}
            {% set relation = batch[loop.index0] %}
            {% do found.update({relation: {"error": tried.error.splitlines()[0]} if tried.error else {"columns": {}}}) %}
            {% do queries.append(
                "select " ~ loop.index0 ~ " as item, row_number() over () as place, column_name, column_type"
                ~ " from (describe select * from " ~ relation ~ ")"
            ) if not tried.error %}
        {% endfor %}
        {% for row in (seawall.fetch(queries | join(" union all ") ~ " order by place") if queries else []) %}
            {% do found[batch[row.item | int]].columns.update({row.column_name: row.column_type}) %}
        {% endfor %}
    {% endfor %}
    {% do return(found) %}
{% endmacro %}
