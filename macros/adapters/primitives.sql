{# All that Seawall asks of a warehouse. A folder beside this file answers for one: with its traits, and with the macros
   below that it needs. tests/dbt_package/test_conformance.py shows whether it is right.

   A trait with {0} in it is a piece of SQL for dialect(). One that is none here has no portable default. #}
{% macro default__traits() %}
    {% do return({
        "name": none,

        "quote": '"',
        "stored_as_written": "^$",
        "ignores_case": false,
        "resolves_to": "{1} = {0}",
        "spelled_like": "{0}",
        "catalog_of": "{0}.information_schema",
        "default_schema": "",
        "missing_note": "",
        "mixed_files_note": ".",

        "has_backslash_escapes": false,
        "strings_and_comments": "'(?:[^']|'')*'",
        "types": {},
        "stored_types": {},
        "cast_types": {},
        "from_item": "({0})",
        "first_column_alias": "",
        "left_join": "left join",
        "where_joined": "where {0}",
        "literal_rows": "select * from (values {0}) as literal_rows ({1})",

        "script": "",
        "catches_errors": false,
        "temporary_name": "",
        "create_temporary": "",
        "create_work": "create table {0} {1} {2}",
        "analyze": "",
        "lock": "",
        "short_wait": "select 1 as one",
        "create_schema": "create schema if not exists {0}.{1}",
        "drop_view": "drop view if exists {0}",
        "replace_view": "create or replace view {0} as {1}",
        "comments_after_hooks": false,
        "can_widen": "({0}.own_name = '' and {1}.own_name = '')",
        "is_denied": "false",
        "last_modified": "",
        "zone_check": none,
        "pattern_check": "",

        "md5": "md5({0})",
        "split_part": "split_part({0}, {1}, {2})",
        "replace_matches": none,
        "first_match": none,
        "matches_pattern": none,
        "has_match": none,
        "has_all_labels": none,
        "ordered_concat": none,
        "distinct_texts": none,
        "count_distinct_rows": "count(distinct case when {1} then row({0}) end)",
        "median": "percentile_cont(0.5) within group (order by {0})",
        "binary_order": "{0}",
        "safe_cast": "cast({0} as {1})",
        "row_document": none,

        "timestamp": "cast('{0}' as timestamp)",
        "now": none,
        "seconds_between": none,
        "add_seconds": none,
        "iso_weekday": none,
        "epoch_seconds": none,
        "epoch_micros": none,
        "from_epoch": none,
    }) %}
{% endmacro %}


{# This target's traits. Its `name` is none where no folder answers for it, even if dbt would take its parent's. #}
{% macro warehouse() %}
    {% set state = seawall.run_state() if execute else {} %}
    {% if "warehouse" not in state %}
        {% set own = adapter.dispatch("traits", "seawall")() %}
        {% do state.update({"warehouse": dict(seawall.default__traits(), **(own if own.name == adapter.type() else {}))}) %}
    {% endif %}
    {% do return(state.warehouse) %}
{% endmacro %}


{% macro require_supported_adapter() %}
    {% if not seawall.warehouse().name %}
        {% do seawall.fail(
            "The " ~ adapter.type() ~ " adapter of target '" ~ target.name ~ "' is not supported; docs/warehouses.md lists those that are."
            ~ " To switch Seawall off for this target, list only the others in dbt_project.yml: vars: {seawall_targets: [prod]}, or [] for none."
        ) %}
    {% endif %}
{% endmacro %}


{# A trait's SQL, with each {n} replaced by that argument. #}
{% macro dialect(trait) %}
    {% set template = seawall.warehouse()[trait] %}
    {% if template is none %}
        {% do [seawall.require_supported_adapter(), seawall.lacks(trait)] if execute and seawall.is_recording_target() %}
        {% do return("null") %}
    {% endif %}
    {% do return(seawall.fill(template, varargs)) %}
{% endmacro %}


{# Not format(), which on dbt 2 also fills the braces inside an argument. #}
{% macro fill(template, arguments) %}
    {% set parts = template.split("{") %}
    {% set filled = [parts[0]] %}
    {% for part in parts[1:] %} {% do filled.append(arguments[part[0] | int] ~ part[2:]) %} {% endfor %}
    {% do return(filled | join) %}
{% endmacro %}


{% macro lacks(primitive) %}
    {% do seawall.fail("The folder for " ~ adapter.type() ~ " under macros/adapters has no " ~ primitive ~ ".") %}
{% endmacro %}


{# Runs the statements and then the query, and returns {rows} or the {error} that the warehouse foresaw or caught, which
   `is_busy` if it waited too long for a lock. Any other error is raised. `options`: wait_seconds, is_read_only, and
   reads_rows, under which an error may not quote a value. #}
{% macro default__try_script(statements, query, options) %}
    {% do return({"rows": seawall.run_script(statements, query)}) %}
{% endmacro %}


{# A query over a JSON list of objects, given as a literal. `columns` is {key: type}. #}
{% macro default__json_rows(columns, document) %} {% do seawall.lacks("json_rows") %} {% endmacro %}

{# Queries whose rows together are the catalog of these sources, as catalog_columns(). Only with `is_recording` may it write. #}
{% macro default__catalog_queries(sources, is_recording) %}
    {% do seawall.lacks("catalog_queries") %}
{% endmacro %}

{# The views and functions in these databases, as stored_objects() describes them. #}
{% macro default__stored_queries(databases) %} {% do seawall.lacks("stored_queries") %} {% endmacro %}

{# The schemas in which an unqualified name is looked for, in order. #}
{% macro default__search_schemas() %} {% do return([target.schema]) %} {% endmacro %}

{# One part of a name as the warehouse stores it. #}
{% macro default__stored_name(name, is_quoted) %} {% do return(name) %} {% endmacro %}

{# What a dbt source that is files selects from, or none. #}
{% macro default__source_location(node) %} {% do return(none) %} {% endmacro %}

{# A query for the table_catalog, table_schema and table_name of the tables with these names, wherever a log may be. #}
{% macro default__tables_named(names, usual) %}
    select table_catalog, table_schema, table_name
    from information_schema.tables
    where table_name in ({{ names }})
{% endmacro %}

{# Why a new log would not outlast this invocation, or none. #}
{% macro default__why_no_history(schema) %} {% do return(none) %} {% endmacro %}

{# A column of any type as text. #}
{% macro default__cast_to_text(sql, family) %}
    {% do return("cast(" ~ sql ~ " as " ~ dbt.type_string() ~ ")") %}
{% endmacro %}

{# For a column of JSON objects: {joined: its top-level keys, joined by the unit separator; listed: a query with a `value` for
   each key of `rows`, which is a FROM and a WHERE}. None where its type cannot be read safely. #}
{% macro default__json_keys(column, rows) %} {% do return(none) %} {% endmacro %}

{# For a query of `loaded_at` and `document`, a row for each value at any depth: loaded_at, full_path (`$.lines[0].sku`, with quotes
   around a key that has a dot) and json_type (object, array, string, number, boolean or null). `column` is where the documents are from. #}
{% macro default__json_nodes(documents, column) %} {% do seawall.lacks("json_nodes") %} {% endmacro %}


{# A query for each table's table_identity and a `stamp` that changes with any write to it, for those where that can be told. None
   where asking the table for its new rows is as cheap. #}
{% macro default__load_stamps(tables) %} {% do return(none) %} {% endmacro %}


{# `value` cast to a promised type, which is `target` here, so that it fails and does not cut a value. None if it cannot be. #}
{% macro default__checked_cast(value, target, type, field) %}
    {% do return("cast(" ~ value ~ " as " ~ target ~ ")") %}
{% endmacro %}

{# A query for migration_obstacle_columns(), of the tables that these steps would alter. #}
{% macro default__migration_obstacles(steps) %} {% do seawall.lacks("migration_obstacles") %} {% endmacro %}

{# {data_type: how DDL spells the step's new type, before: statements to run ahead of it}, or {problem}. #}
{% macro default__prepare_migration(step) %} {% do return({"data_type": step.new_type}) %} {% endmacro %}

{# Why replacing this model would destroy one that is held, or none. #}
{% macro default__harm_of_replacing(node, holds) %} {% do return(none) %} {% endmacro %}

{# Called before the pause hook writes. What it writes must outlast the model's failure. #}
{% macro default__end_transaction() %} {% endmacro %}
{# Called when the pause hook has sent scripts on a model's connection, and at the end of a run that held something. #}
{% macro default__after_pause_hook() %} {% endmacro %}

{% macro default__after_holds() %} {% endmacro %}


{# Whether an existing `select *` view has nothing left of the table as it was. Most warehouses resolve it on each query. #}
{% macro default__view_follows_table(view, table) %} {% do return(true) %} {% endmacro %}
