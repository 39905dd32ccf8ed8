"""The macros that list the queries kept in a warehouse, and the schemas of its search path."""

import json
import re

import pytest

MACRO = """{% macro show() %}
{% set found = [seawall.stored_queries([target.database, "absent"]), seawall.search_schemas()] %}
{% do log("found " ~ tojson(found), true) %}
{% endmacro %}"""
QUERY = "select id from raw.orders"
# Name: its statement, and the one flag that is true.
OBJECTS = {
    "duckdb": {"listed": (f"create macro raw.listed() as table {QUERY}", "is_function")},
    "postgres": {
        "kept": (f"create materialized view raw.kept as {QUERY}", "is_stored"),
        "listed": (f"create function raw.listed() returns int language sql as '{QUERY}'", "is_function"),
        "parsed": (f"create function raw.parsed() returns int return ({QUERY})", "is_function"),
    },
    "snowflake": {
        "kept": (f"create materialized view raw.kept as {QUERY}", "is_self_refreshing"),
        "listed": (f"create function raw.listed() returns table (id int) as '{QUERY}'", "is_function"),
        "moving": (
            f"create dynamic table raw.moving target_lag = '1 hour' warehouse = w as {QUERY}",
            "is_self_refreshing",
        ),
    },
}
SEARCH_PATHS = {"duckdb": ["main"], "postgres": ["public"], "snowflake": ["ANALYTICS", "PUBLIC"]}


def prepare(project):
    objects = {"plain": (f"create view raw.plain as {QUERY}", None)} | OBJECTS[project.warehouse.name]
    project.warehouse.execute(
        "create table raw.orders (id int)",
        *(statement for statement, _ in objects.values()),
    )
    project.write("macros/show.sql", MACRO)
    return {name: [flag] if flag else [] for name, (_, flag) in objects.items()}


def show(project):
    found, schemas = json.loads(re.search("found (.*)", project.run_operation("show").succeeded().output)[1])
    for row in found:
        assert (row["database_name"], row["schema_name"].lower()) == (project.warehouse.database, "raw")
        assert "raw.orders" in row["definition"].lower().replace('"', "")
    flags = {
        row["object_name"].lower(): [key for key in row if row[key] is True and key != "is_outline"]
        for row in found
    }
    return flags, schemas


def test_each_kind_of_object_is_listed_with_its_text(project):
    if "host" not in getattr(project.warehouse, "login", {"host": ""}):
        pytest.skip("a dynamic table needs the name of one of the account's warehouses")
    expected = prepare(project)
    assert show(project) == (expected, SEARCH_PATHS[project.warehouse.name])


def test_a_lock_on_a_table_hides_none_of_its_readers(postgres_project):
    expected = prepare(postgres_project)
    with postgres_project.warehouse.cursor() as loader:
        loader.execute("begin; lock table raw.orders")
        assert show(postgres_project)[0] == expected
