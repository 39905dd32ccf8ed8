"""Contracts that are awkward to check, recorded by real dbt on DuckDB."""

import duckdb
import pytest

from tests.support.running import seawall

REQUIRED = {"constraints": [{"type": "not_null"}]}


def table(name, columns, entry=None, **meta):
    seawall_meta = {"contract_version": "1.0", "owner": "depot", **(entry or {})}
    return {"name": name, "columns": columns, "config": {"meta": {"seawall": seawall_meta, **meta}}}


def one_id(name, **keys):
    return table(name, [{"name": "id", "data_type": "int"}], **keys)


def reported(project, *arguments):
    result = seawall(project, "violations", "--format", "json", *arguments)
    found = {(row["source_id"], row["kind"], row["column_name"], row["severity"]) for row in result.json()}
    return result, found


@pytest.fixture(scope="module")
def depot(duckdb_warehouse, new_project):
    """Checks `violations` at each step, because the steps change the tables under it."""
    project = new_project(duckdb_warehouse)
    fees = project.path / "fees.parquet"
    with duckdb.connect(project.path / "lake.duckdb") as lake:
        lake.execute("create schema raw; create table raw.loads (id integer)")
    duckdb_warehouse.execute(
        f"copy (select 1 as id) to '{fees}'",
        """create table raw."Odd Names" ("driver's fee €" integer, "order" integer)""",
        "create table raw.parcels (address struct(zip varchar, city varchar))",
        "create table raw.closed (id integer)",
        "create table raw.doomed (id integer)",
        "create schema south; create table south.hubs (id integer)",
    )
    parcels = [
        {"name": "address", "data_type": "struct(zip varchar, city varchar)"},
        {"name": "address.zip", **REQUIRED},
    ]
    odd = [{"name": "driver's fee €", **REQUIRED}, {"name": "ORDER", "data_type": "int", **REQUIRED}]
    tables = [
        one_id("fees", external_location="fees.parquet"),
        one_id("closed", entry={"additional_fields": False, "ignore_columns": ["_loader_*"]}),
        one_id("doomed"),
        table("odd", odd) | {"identifier": "odd names"},
        table("parcels", parcels),
    ]
    sources = [
        {"name": "depot", "tables": tables},
        {"name": "lake", "database": "lake", "tables": [one_id("loads")]},
        {"name": "south", "schema": "south", "tables": [one_id("hubs")]},
    ]
    project.set_target("prod", attach=[{"path": "lake.duckdb"}])
    project.set_sources(sources)
    project.dbt("run").succeeded()
    steps = {"clean": reported(project)}

    duckdb_warehouse.execute("drop schema south cascade", "alter table raw.doomed add column note varchar")
    steps["unseen"] = reported(project)
    steps["unseen_digest"] = seawall(project, "digest", "--fail-on", "violations")

    with duckdb.connect(project.path / "lake.duckdb") as lake:
        lake.execute("alter table raw.loads alter id type bigint")
    duckdb_warehouse.execute(
        f"copy (select 'x' as id) to '{fees}'",
        """insert into raw."Odd Names" values (null, 1)""",
        "alter table raw.parcels alter address type struct(zip varchar, city integer)",
        "insert into raw.parcels values ({'zip': null, 'city': 1})",
        "alter table raw.closed add column _loader_at date; alter table raw.closed add column extra date",
        "drop table raw.doomed",
    )
    steps["broken"] = reported(project)

    duckdb_warehouse.execute("create table raw.typo (id integer)")
    tables.append(table("typo", [{"name": "id", "data_type": "integr"}], {"slo_teir": 1}))
    project.set_sources(sources)
    project.dbt("run", "--select", "source_registry").succeeded()
    steps["faulty"] = reported(project)
    return steps


def test_contracts_that_are_kept_give_nothing(depot):
    result, found = depot["clean"]
    assert (result.exit_code, found, result.stderr) == (0, set(), "")


def test_a_schema_that_cannot_be_seen_is_neither_a_pass_nor_a_missing_table(depot):
    result, found = depot["unseen"]
    assert (result.exit_code, found) == (3, {("depot.doomed", "unexpected_column", "note", "warning")})
    assert "Could not check south.hubs: schema warehouse.south does not exist" in result.stderr
    assert depot["unseen_digest"].exit_code == 3


def test_files_attachments_nested_fields_and_odd_names(depot):
    result, found = depot["broken"]
    assert result.exit_code == 1
    assert found == {
        ("depot.closed", "unexpected_column", "extra", "error"),
        ("depot.doomed", "missing_table", None, "error"),
        ("depot.fees", "type_mismatch", "id", "error"),
        ("depot.odd", "nullability", "driver's fee €", "error"),
        ("depot.parcels", "nullability", "address.zip", "error"),
        ("depot.parcels", "type_mismatch", "address.city", "error"),
        ("lake.loads", "type_mismatch", "id", "error"),
    }


def test_a_faulty_entry_is_an_error_after_the_other_results(depot):
    result, found = depot["faulty"]
    assert result.exit_code == 2
    assert found == depot["broken"][1] | {("depot.typo", "type_mismatch", "id", "error")}
    assert "models/sources.yml: column 'id' of depot.typo has the unknown type 'integr'" in result.stderr
    assert "Did you mean 'integer'?" in result.stderr
    assert "slo_teir" in result.stderr and "slo_tier" in result.stderr
