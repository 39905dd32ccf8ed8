"""A gate is measured in a model's own thread and connection, and what it finds outlasts that model."""

import pytest

from tests.support.stories import describe

pytestmark = pytest.mark.dbt2

BLOCK = {"name": "id_not_null", "mode": "block"}
NAMES = ("in_transaction", "curated")


def source(name):
    return f"{{{{ source('s', '{name}') }}}}"


@pytest.fixture(scope="module")
def spoilt(warehouse, new_project):
    project = new_project(warehouse)
    warehouse.execute(*(f"create table raw.{name} as select 1 as id" for name in NAMES))
    project.set_sources(
        {
            "s.in_transaction": {"quality_gates": [BLOCK]},
            "s.curated": {"destination": "dest", "quality_gates": [BLOCK | {"layer": "curated"}]},
        }
    )
    begins = "{% call statement('early') %} select 1 {% endcall %}"
    project.set_models(
        in_transaction=f"{begins} select id from {source('in_transaction')}",
        before_dest=f"select id from {source('curated')}",
        dest="select id from {{ ref('before_dest') }}",
        after_dest="select id from {{ ref('dest') }}",
    )
    project.dbt("run").succeeded()
    warehouse.execute(*(f"insert into raw.{name} values (null)" for name in NAMES))
    project.set_models(
        before_dest=f"select id from {source('curated')} where exists (select 1 from analytics.dest)"
    )
    return project, project.dbt("run", "--exclude", "package:seawall")


def test_an_event_is_not_rolled_back_with_the_model_that_it_holds(spoilt):
    project, result = spoilt
    assert result.statuses["in_transaction"] == "error"
    assert [describe(event) for event in project.events("s.in_transaction")] == ["gate_failure id: paused"]


def test_a_model_that_names_the_old_destination_does_not_use_up_its_measurement(spoilt):
    assert [spoilt[1].statuses[name] for name in ("dest", "after_dest")] == ["success", "error"]


def test_a_mode_that_is_no_text_holds_the_first_reader(duckdb_project):
    project = duckdb_project
    project.warehouse.execute("create table raw.t as select 1 as id")
    project.set_sources({"s.t": {"quality_gates": [BLOCK | {"mode": True}]}})
    project.set_models(reader=f"select id from {source('t')}")
    assert project.dbt("run", "--select", "reader").statuses["reader"] == "error"


def test_readers_do_not_wait_for_ever_for_a_thread_that_has_failed(postgres_project):
    project = postgres_project
    project.warehouse.execute("create table raw.t as select 1 as id")
    entry = {"quality_gates": [{"name": "freshness", "threshold": "1 hour", "mode": "block"}]}
    config = {"loaded_at_query": "select {{ 1 // 0 }}", "meta": {"seawall": entry}}
    project.set_sources([{"name": "s", "tables": [{"name": "t", "config": config}]}])
    readers = {f"reader_{number}": f"select id from {source('t')}" for number in range(4)}
    project.set_models(**readers, unrelated="select 1 as one")
    # A shorter turn, so that the test need not wait half a minute.
    timing = project.path / "dbt_packages/seawall/macros/quality/timing.sql"
    before, after = timing.read_text(encoding="utf-8").split("if is_in_query else 30 ")
    timing.write_text(f"{before}if is_in_query else 2 {after}", encoding="utf-8")
    statuses = project.dbt("run", "--exclude", "package:seawall", "--threads", "2").statuses
    assert [statuses[name] for name in [*readers, "unrelated"]] == ["error"] * 4 + ["success"]
