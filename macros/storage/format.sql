{% macro log_format_version() %} {% do return(2) %} {% endmacro %}


{# {format version: statements that bring the format before it up to that one}. Snowflake commits each DDL
   statement by itself, so every step must be safe to run twice. #}
{% macro log_migrations() %} {% do return(adapter.dispatch("log_migrations", "seawall")()) %} {% endmacro %}

{% macro default__log_migrations() %}
    {% set steps = {} %}
    {% for version, tables in seawall.format_additions().items() %}
        {% set statements = steps.setdefault(version, []) %}
        {% for table, added in tables.items() %}
            {% do statements.append(seawall.create_log_table_sql(table)) if added == "all" %}
            {% for name, kind in modules.re.findall("(\\w+) (\\w+)", seawall.log_tables()[table]) if added != "all" and name in added %}
                {% do statements.append(
                    "alter table " ~ seawall.log_relation(table) ~ " add column if not exists " ~ seawall.column_definitions(name ~ " " ~ kind)
                ) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% do return(steps) %}
{% endmacro %}


{# The tables and columns that a log of this format lacks, in the shape of format_additions(). #}
{% macro columns_added_after(format) %}
    {% set added = {} %}
    {% for version, tables in seawall.format_additions().items() if version > format %}
        {% for table, names in tables.items() if added.get(table) != "all" %}
            {% do added.update({table: names if names == "all" else added.get(table, []) + names}) %}
        {% endfor %}
    {% endfor %}
    {% do return(added) %}
{% endmacro %}


{% macro require_known_format(format) %}
    {% if format > seawall.log_format_version() %}
        {% do seawall.fail(
            "The log in " ~ seawall.log_schema() ~ " has format " ~ format ~ ", and this Seawall reads up to format "
            ~ seawall.log_format_version() ~ ". Nothing was written. Upgrade Seawall: run seawall init, or raise it in packages.yml and run dbt deps."
        ) %}
    {% endif %}
{% endmacro %}


{# Creates the log or brings it up to this format, outside any check's transaction. #}
{% macro prepare_log(now) %}
    {% set place = seawall.log_place() %}
    {% do seawall.require_known_format(place.format) %}
    {% if place.format == seawall.log_format_version() %} {% do return(none) %} {% endif %}

    {% set stored = place.format %}
    {% do seawall.begin_transaction() %}
    {% if adapter.type() == "postgres" %}
        {% do seawall.lock_log() %}
        {# Another job may have done the work while this one waited, which dbt's cache would not show. #}
        {% set table = seawall.log_relation("format") %}
        {% set lookup = "select 1 as found from pg_catalog.pg_tables where tablename = 'seawall_log_format" ~ place.suffix ~ "' and schemaname = "
            ~ seawall.literal(seawall.stored_names([place.schema.schema], place.schema.include(database=false) | string)[0]) %}
        {% set stored = (seawall.fetch("select max(format_version) as version from " ~ table)[0].version or 0) | int if seawall.fetch(lookup) else 0 %}
        {% do seawall.require_known_format(stored) %}
        {# Altering a table waits for its readers, and every later reader waits behind it. #}
        {% do run_query("set local lock_timeout = '30s'") %}
    {% endif %}
    {% if stored == 0 %} {% do seawall.create_log() %}
    {% else %}
        {% for version, statements in seawall.log_migrations() | dictsort if version > stored %}
            {% for statement in statements %} {% do run_query(statement) %} {% endfor %}
        {% endfor %}
    {% endif %}
    {% if stored < seawall.log_format_version() %}
        {% do seawall.append_rows("format", [{"format_version": seawall.log_format_version(), "applied_at": now | string}]) %}
    {% endif %}
    {% do seawall.commit_transaction() %}
    {% do place.update({"format": seawall.log_format_version()}) %}
    {% do seawall.run_state().pop("labels", none) %}
{% endmacro %}


{% macro create_log() %}
    {% set schema = seawall.log_schema() %}
    {# Asking to create a schema needs a privilege even when the schema is there. #}
    {% if not seawall.schema_exists(schema) %}
        {% do run_query("create schema if not exists " ~ schema.include(database=adapter.type() != "postgres")) %}
    {% endif %}

    {# Views built before the log existed, as by --empty, select from no table and would stay empty for ever. #}
    {% for node in graph.nodes.values() | selectattr("package_name", "eq", "seawall") if node.resource_type == "model" and node.relation_name %}
        {% set view = adapter.get_relation(node.database, node.schema, seawall.view_name(node.alias)) %}
        {% if view and view.is_view %}
            {% do run_query("drop view if exists " ~ view ~ (" cascade" if adapter.type() == "postgres" else "")) %}
            {% do adapter.cache_dropped(view) %}
        {% endif %}
    {% endfor %}

    {% for name in seawall.log_tables() | reverse %}
        {% do run_query(seawall.create_log_table_sql(name)) %}
    {% endfor %}
{% endmacro %}


{% macro create_log_table_sql(name) %}
    {% do return("create table if not exists " ~ seawall.log_relation(name) ~ " (" ~ seawall.column_definitions(seawall.log_tables()[name]) ~ ")") %}
{% endmacro %}


{% macro schema_exists(schema) %}
    {% set catalog = schema.include(schema=false) ~ "." if adapter.type() == "snowflake" else "" %}
    {% set query %}
        select schema_name
        from {{ catalog }}information_schema.schemata
        where
            lower(catalog_name) = {{ seawall.literal(schema.database | lower) }}
            and lower(schema_name) = {{ seawall.literal(schema.schema | lower) }}
    {% endset %}
    {% do return(seawall.fetch(query) | length > 0) %}
{% endmacro %}
