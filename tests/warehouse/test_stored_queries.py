"""The macros that list the queries kept in a warehouse, and the schemas of its search path."""

import json
import re

import pytest

MACRO = """{% macro show() %}
{% set found = [
    adapter.dispatch("stored_queries", "seawall")([target.database, "absent"]),
    adapter.dispatch("search_schemas", "seawall")(),
] %}
{% do log("found " ~ tojson(found), true) %}
{% endmacro %}"""
QUERY = "select id from raw.orders"
# Name: its statement, and its kind.
OBJECTS = {
    "duckdb": {"listed": (f"create macro raw.listed() as table {QUERY}", "function")},
    "postgres": {
        "kept": (f"create materialized view raw.kept as {QUERY}", "stored"),
        "listed": (f"create function raw.listed() returns int language sql as '{QUERY}'", "function"),
        "parsed": (f"create function raw.parsed() returns int return ({QUERY})", "function"),
    },
    "snowflake": {
        "kept": (f"create materialized view raw.kept as {QUERY}", "self_refreshing"),
        "listed": (f"create function raw.listed() returns table (id int) as '{QUERY}'", "function"),
        "moving": (
            f"create dynamic table raw.moving target_lag = '1 hour' warehouse = w as {QUERY}",
            "self_refreshing",
        ),
    },
}
SEARCH_PATHS = {"duckdb": ["main"], "postgres": ["public"], "snowflake": ["ANALYTICS", "PUBLIC"]}


def prepare(project):
    objects = {"plain": (f"create view raw.plain as {QUERY}", "view")} | OBJECTS[project.warehouse.name]
    project.warehouse.execute(
        "create table raw.orders (id int)",
        *(statement for statement, _ in objects.values()),
    )
    project.write("macros/show.sql", MACRO)
    return {name: kind for name, (_, kind) in objects.items()}


def show(project):
    found, schemas = json.loads(re.search("found (.*)", project.run_operation("show").succeeded().output)[1])
    for row in found:
        assert (row["database_name"], row["schema_name"].lower()) == (project.warehouse.database, "raw")
        assert "raw.orders" in row["definition"].lower().replace('"', "")
    return {row["object_name"].lower(): row["kind"] for row in found}, schemas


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
