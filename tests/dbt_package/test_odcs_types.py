"""ODCS contracts that say little, or use types that Seawall does not know, through sync and real dbt."""

from tests.support.running import seawall
from tests.support.stories import describe

# By column: its logicalType and physicalType, and its real type on Postgres. The others get the last.
COLUMNS = {
    "python": ("string", "str", "text", "varchar"),
    "protobuf": ("integer", "3", "bigint", "bigint"),
    "bigquery": ("number", "BIGNUMERIC", "numeric(30,9)", "decimal(30,9)"),
    "spark": ("array", "array<string>", "text[]", "varchar[]"),
    "built_in": ("string", "name", "name", "varchar"),
    "domain": ("boolean", "Flag", "raw.flag", "boolean"),
    "enum": ("string", "mood", "raw.mood", "varchar"),
}


def contract(name, schema):
    return {
        "apiVersion": "v3.1.0",
        "kind": "DataContract",
        "id": name,
        "version": "1",
        "status": "active",
    } | {"schema": schema}


def test_only_a_column_of_another_kind_is_a_mismatch(warehouse, new_project):
    project, is_postgres = new_project(warehouse), warehouse.name == "postgres"
    if is_postgres:
        warehouse.execute("create domain raw.flag as boolean", "create type raw.mood as enum ('ok')")
    columns = {
        name: types for name, types in COLUMNS.items() if name != "spark" or warehouse.name != "snowflake"
    }
    definitions = ", ".join(f"c_{name} {types[2 if is_postgres else 3]}" for name, types in columns.items())
    warehouse.execute(
        f"create table raw.kept ({definitions}, untyped date)",
        *(f"create table raw.{name} (id integer)" for name in ("broken", "bare")),
    )
    properties = [{"name": f"c_{n}", "logicalType": t[0], "physicalType": t[1]} for n, t in columns.items()]
    objects = [
        {"name": "kept", "properties": [*properties, {"name": "untyped"}]},
        {"name": "broken", "properties": [{"name": "id", "logicalType": "string", "physicalType": "str"}]},
        {"name": "bare"},
    ]
    project.set_sources({f"s.{item['name']}": {"slo_tier": 1, "owner": "shop"} for item in objects})
    project.write("contracts/shop.yml", contract("shop", objects))
    project.write("contracts/empty.yml", contract("empty", []))

    assert "goes by the logical type string" in seawall(project, "sync").succeeded().stderr
    project.dbt("run").succeeded()

    events = [(event["source_id"], describe(event)) for event in project.events()]
    assert events == [("s.broken", "contract_mismatch id: paused")]
    violations = seawall(project, "violations", "--format", "json").json()
    assert [v["source_id"] for v in violations if v["severity"] == "error"] == ["s.broken"]
