"""`seawall status --compare`: prod and staging have records in one DuckDB file, and dev has none."""

import csv

import duckdb
import pytest

from seawall.core.tables import Column, LiveTable
from seawall.record.comparing import Environment, compare_environments
from tests.support.running import seawall, words


def declare(project, version):
    contract = {"config": {"meta": {"seawall": {"contract_version": version}}}}
    orders = {"name": "orders", **contract, "columns": [{"name": "id", "data_type": "integer"}]}
    tables = [orders, {"name": "refunds"}, {"name": "users"}]
    project.set_sources([{"name": "shop", "schema": "raw_{{ target.name }}", "tables": tables}])


@pytest.fixture(scope="module")
def targets(duckdb_warehouse, new_project):
    project = new_project(duckdb_warehouse)
    for name in ("staging", "dev", "empty"):
        project.set_target(name, schema=name)
    project.warehouse.execute(
        *(f"create schema raw_{name}" for name in ("prod", "staging", "dev")),
        "create table raw_prod.orders (id integer not null, total decimal(10,2), note text)",
        "create table raw_staging.orders (ID int4, total decimal(12,2), coupon text)",
        "create table raw_dev.orders (id integer not null, total numeric(10,2), note varchar)",
        "create table raw_prod.refunds (id integer)",
        "create table raw_dev.refunds (id integer)",
        *(f"create table raw_{name}.users (id integer)" for name in ("prod", "staging", "dev")),
    )
    for target, version in (("prod", "1.0.0"), ("staging", "1.1.0")):
        declare(project, version)
        project.dbt("run", "--target", target, "--select", "+source_registry", "+contracts").succeeded()
    return project


def test_every_kind_of_difference_is_listed(targets):
    rows = seawall(targets, "status", "--compare", "staging", "-f", "json").succeeded().json()
    assert [tuple(row.values())[:5] for row in rows] == [
        ("shop.orders", "nullability", "id", "not null", "nullable"),
        ("shop.orders", "type", "total", "DECIMAL(10,2)", "DECIMAL(12,2)"),
        ("shop.orders", "missing_column", "note", "VARCHAR", "missing"),
        ("shop.orders", "missing_column", "coupon", "missing", "VARCHAR"),
        ("shop.orders", "contract_version", None, "1.0.0", "1.1.0"),
        ("shop.refunds", "missing_table", None, "present", "missing"),
    ]
    as_csv = seawall(targets, "status", "--compare", "staging", "-f", "csv").stdout
    assert [row["kind"] for row in csv.DictReader(as_csv.splitlines())] == [row["kind"] for row in rows]
    markdown = seawall(targets, "status", "--compare", "staging", "-f", "markdown").stdout
    assert "prod and staging: 3 sources, 2 different, 1 the same." in markdown
    assert "| shop.orders | contract version | - | 1.0.0 | 1.1.0 |" in markdown


def test_a_target_without_a_record_has_only_its_schemas_compared(targets):
    text = words(seawall(targets, "status", "--compare", "dev").succeeded().stdout)
    assert "3 sources, 3 with the same schema." in text
    assert "Every source, contract versions: No check has run yet" in text
    assert "dbt build" not in text


def test_what_cannot_be_seen_is_not_the_same(targets):
    text = words(seawall(targets, "status", "--compare", "empty").succeeded().stdout)
    assert "3 sources, 3 not compared." in text
    assert "raw_empty does not exist" in text


def test_postgres_is_compared_with_duckdb(postgres_project):
    project, file = postgres_project, str(postgres_project.path / "local.duckdb")
    outputs = {"prod": project.warehouse.profile_output(), "local": {"type": "duckdb", "path": file}}
    project.write("profiles.yml", {"consumer": {"target": "prod", "outputs": outputs}})
    project.set_sources({"shop.orders": None})
    table = "create table raw.orders (id {}, note text, total numeric(10,2), at_utc timestamptz, f float8)"
    project.warehouse.execute(table.format("bigint"))
    with duckdb.connect(file) as local:
        local.execute("create schema raw; " + table.format("integer"))
    rows = seawall(project, "status", "--compare", "local", "-f", "json").succeeded().json()
    assert [tuple(row.values())[:5] for row in rows] == [
        ("shop.orders", "type", "id", "bigint", "INTEGER"),
        *[(None, "not_compared", None, None, None)] * 2,
    ]


@pytest.mark.parametrize(("other", "cause"), [("prod", "the current target"), ("stagin", "staging")])
def test_a_wrong_target_is_refused(targets, other, cause):
    result = seawall(targets, "status", "--compare", other)
    assert (result.exit_code, cause in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("in_duckdb", "dialect", "other", "expected"),
    [
        ("VARCHAR", "postgres", "text", []),
        ("TIMESTAMP", "postgres", "timestamp without time zone", []),
        ("DECIMAL(10,2)", "snowflake", "NUMBER(10,2)", []),
        ("INTEGER", "postgres", "bigint", [("type", "a")]),
        (
            "STRUCT(x INTEGER, y DATE)",
            "duckdb",
            "STRUCT(x BIGINT)",
            [("type", "a.x"), ("missing_column", "a.y")],
        ),
        ("STRUCT(x INTEGER)", "postgres", "jsonb", [("type", "a")]),
    ],
)
def test_types_are_compared_after_each_adapters_aliases(in_duckdb, dialect, other, expected):
    ours = Environment("dev", "duckdb", {"s.t": LiveTable("t", (Column("a", in_duckdb),))})
    theirs = Environment("prod", dialect, {"s.t": LiveTable("t", (Column("A", other),))})
    assert [(row.kind, row.column_name) for row in compare_environments(ours, theirs)] == expected
