"""What the scan of new rows reads, and what it does when it cannot."""

import re

import pytest

from tests.conftest import project_fixture
from tests.support.statements import sent_statements
from tests.support.stories import describe

project = project_fixture("duckdb", "postgres")
ROWS = "insert into raw.{} select n, {}, date '2026-03-0{}' from generate_series(1, 100) as ids (n)"
GATES = {"quality_gates": [{"name": "amount_not_null"}]}


def reads(project, *arguments):
    """By table, how many statements of a run read it. Asking DuckDB for a plan reads nothing."""
    sent = [sql for _, sql in sent_statements(project, "run", "--select", "staged", *arguments)]
    run = [sql for sql in sent if "json_serialize_plan" not in sql]
    return {
        name: sum(bool(re.search(rf'from \S*"raw"."{name}"', sql)) for sql in run)
        for name in ("plain", "gated")
    }


@pytest.fixture
def loaded(project):
    for name in ("plain", "gated"):
        project.warehouse.execute(
            f"create table raw.{name} (id integer, amount integer, _fivetran_synced timestamp)",
            ROWS.format(name, "n", 1),
        )
    project.set_sources({"s.plain": {"slo_tier": 1}, "s.gated": {"slo_tier": 1} | GATES})
    project.set_models(staged="-- {{ source('s', 'plain') }} {{ source('s', 'gated') }}\nselect 1 as one")
    project.dbt("run").succeeded()
    return project


def test_new_rows_are_read_once_and_in_the_scan_of_the_gates(loaded):
    asks = 1 if loaded.warehouse.name == "duckdb" else 0
    assert reads(loaded) == {"plain": asks, "gated": asks + 1}
    loaded.warehouse.execute(ROWS.format("plain", "n", 2), ROWS.format("gated", "n", 2))
    assert reads(loaded) == {"plain": asks + 1, "gated": asks + 1}
    loaded.warehouse.execute(ROWS.format("plain", "null", 3))
    assert reads(loaded, "--vars", "{seawall_gates: false}") == {"plain": 0, "gated": 0}
    loaded.run_operation("seawall.detect").succeeded()
    assert [describe(event) for event in loaded.events()] == ["column_drop amount: paused"]


def test_a_marker_that_cannot_be_read_is_said_and_holds_nothing(duckdb_project):
    project = duckdb_project
    project.warehouse.execute("create table raw.plain (id integer)")
    config = {"loaded_at_field": "date_trunc('day', nowhere)", "meta": {"seawall": {"slo_tier": 1}}}
    project.set_sources([{"name": "s", "tables": [{"name": "plain", "config": config}]}])
    project.set_models(staged="select * from {{ source('s', 'plain') }}")
    assert "WARNING: the new rows of s.plain were not checked" in project.dbt("run").succeeded().output
    (status,) = project.rows("pipeline_status")
    assert (status["check_status"], status["check_detail"][:29]) == (
        "not_checked",
        "its new rows were not checked",
    )
