"""`seawall check --data` runs a contract's gates on fixtures."""

import json

import duckdb
import pytest

from tests.support.project import Project
from tests.support.running import seawall
from tests.support.warehouses import DuckDB

FIELDS = [
    {"name": "id", "type": "bigint", "unique": True},
    {"name": "zip", "type": "varchar", "min_length": 5},
    {"name": "status", "accepted_values": ["paid"]},
    {"name": "total", "type": "decimal(8,2)", "min": 0},
    {"name": "at", "type": "timestamptz"},
]
GATES = [
    {"name": "status_accepted_values", "mode": "block"},
    {"name": "freshness", "threshold": "1 hour", "mode": "block"},
    {"name": "row_count_within_baseline"},
    {"name": "id_not_null", "layer": "curated"},
]
ROWS = [
    {"id": 1, "zip": "01234", "status": "paid", "total": 1.5, "at": "2020-01-01T10:00:00+02:00"},
    {"id": 2, "zip": "00501", "status": "lost", "total": -2.5, "at": "2020-01-01T07:00:00Z"},
]
CSV = "\ufeff" + "".join(";".join(map(str, row)) + "\r\n" for row in [ROWS[0], *map(dict.values, ROWS)])


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "producer", DuckDB(tmp_path), install=False)


def check(project, file, gates=GATES, fields=FIELDS, now=None):
    contract = {"source": "orders", "contract_version": "1", "load_time_column": "at", "gate_window": "1 day"}
    project.write("contracts/orders.yml", contract | {"fields": fields, "quality_gates": gates})
    result = seawall(project, "check", "--data", file, "--format", "json", now=now)
    findings = result.json()["findings"]
    return result.exit_code, {
        f["message"].split()[1]: (f["severity"], f["code"], f["message"]) for f in findings
    }


@pytest.mark.parametrize("file", ["orders.csv", "orders.json", "orders.parquet"])
def test_only_a_blocking_gate_fails_the_check_in_any_format(project, file):
    project.write("orders.csv", CSV)
    rows = project.write("orders.json", json.dumps(ROWS))
    typed = 'id::bigint as id, zip, status, total::decimal(8,2) as total, "at"::timestamptz as "at"'
    duckdb.connect().execute(f"copy (select {typed} from '{rows}') to '{rows.with_suffix('.parquet')}'")
    exit_code, found = check(project, file)
    assert exit_code == 1
    assert {name: finding[:2] for name, finding in found.items()} == {
        "status_accepted_values": ("error", "gate-failed"),
        "total_range": ("warning", "gate-observed"),
        "freshness": ("note", "gate-not-evaluated"),
        "row_count_within_baseline": ("note", "gate-not-evaluated"),
        "id_not_null": ("note", "gate-not-evaluated"),
    }
    assert "in 1 of 2 rows, such as 'lost'" in found["status_accepted_values"][2]


@pytest.mark.parametrize(("now", "exit_code"), [("2020-01-01T08:30:00Z", 0), ("2020-01-01T09:30:00Z", 1)])
def test_freshness_is_judged_at_a_stated_time(project, now, exit_code):
    project.write("orders.csv", CSV)
    result, found = check(project, "orders.csv", GATES[1:2], now=now)
    assert (result, "freshness" in found) == (exit_code, bool(exit_code))


def test_nested_fields_and_partitions_are_measured(project):
    project.write("orders/day=7/part-0.json", '{"address": {"zip": "1"}}')
    fields = [{"name": "day", "max": 6}, {"name": "address", "fields": [{"name": "zip", "min_length": 5}]}]
    _, found = check(project, "orders", [], fields)
    assert {name: code for name, (_, code, _) in found.items()} == dict.fromkeys(
        ["day_range", "address.zip_length"], "gate-observed"
    )


def test_an_sql_rule_reads_the_fixture_and_no_other_file(project):
    project.write("orders.csv", CSV)
    other = project.write("other.csv", "word\nunseen\n")
    queries = {
        "own": "select count(*) from {object} where total < 0",
        "file": f"select cast(word as integer) from read_csv('{other}')",
        "bare": "select count(*) from 'other.csv'",
        "listing": "select count(*) from glob('*')",
    }
    _, found = check(
        project, "orders.csv", [{"name": n, "check": "sql", "query": q} for n, q in queries.items()]
    )
    assert found["own"][2] == "gate own would fail: its query gave 1"
    for name in ("file", "bare", "listing"):
        assert found[name][:2] == ("warning", "gate-error")
        assert "disabled by configuration" in found[name][2]
    assert "unseen" not in str(found)
