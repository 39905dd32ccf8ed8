"""Runs that overlap on Postgres with no lock, each halted just after it has scanned."""

import pytest

from tests.support.dbt_process import DbtProcess
from tests.support.stories import time_of
from tests.support.warehouses import SEAWALL_SCHEMA

GATE = {"quality_gates": [{"name": "id_not_null", "mode": "block"}]}
QUARANTINING = GATE | {"on_gate_failure": "quarantine_rows", "max_quarantine_share": 1}


def start(project, tables, **entries):
    project.warehouse.execute(
        *(f"create table raw.{name} (id integer)" for name in tables),
        *(f"insert into raw.{name} values (1)" for name in tables),
    )
    project.set_sources({f"s.{name}": entries.get(name, GATE) for name in tables})
    project.set_models(**{f"on_{n}": f"select * from {{{{ seawall.source('s', '{n}') }}}}" for n in tables})
    project.set_traits(lock="")
    project.dbt("run", now=time_of(0)).succeeded()


def halted(project, name, table, now):
    """A run that has just scanned `table`, and a function that lets it finish."""
    arguments = ["run", "--select", f"on_{table}", "--target-path", f"target_{name}"]
    scan = rf'as scanned_at from \S*"{table}"'
    process = DbtProcess(arguments, project.path, project.environment(now), halt_after=scan)
    halts = process.halts()
    next(halts)

    def finish():
        list(halts)
        return process.wait()

    return finish


def test_every_run_that_measures_a_failure_is_held_by_the_one_event(postgres_project):
    project = postgres_project
    start(project, ["t"])
    project.warehouse.execute("insert into raw.t values (null)")
    runs = [halted(project, number, "t", time_of(1)) for number in range(3)]
    assert [runs[number]().statuses["on_t"] for number in (1, 0, 2)] == ["error"] * 3
    assert [event["resolution"] for event in project.events()] == [None]


@pytest.fixture(scope="module")
def overtaken(postgres_warehouse, new_project):
    """The slow run's own clock is ahead, and counts for nothing."""
    project = new_project(postgres_warehouse)
    start(project, ["spoilt", "mended", "unclean"], unclean=QUARANTINING)
    project.warehouse.execute("insert into raw.mended values (null)", "insert into raw.unclean values (null)")
    project.dbt("run", "--select", "on_unclean", now=time_of(1)).succeeded()
    project.warehouse.execute("delete from raw.unclean where id is null")
    slow = {name: halted(project, name, name, time_of(9)) for name in ("spoilt", "mended", "unclean")}
    project.warehouse.execute(
        "insert into raw.spoilt values (null)",
        "insert into raw.unclean values (null)",
        "delete from raw.mended where id is null",
    )
    quick = project.dbt("run", "--exclude", "package:seawall", now=time_of(2))
    return project, quick, {name: finish() for name, finish in slow.items()}


def test_an_older_pass_ends_nothing_and_its_run_is_held(overtaken):
    project, quick, slow = overtaken
    outcomes = project.rows("seawall_log_gate_results", "source_id = 's.spoilt'", "scanned_at")
    assert [row["outcome"] for row in outcomes] == ["pass", "pass", "fail"]
    assert [event["resolution"] for event in project.events("s.spoilt")] == [None]
    assert (quick.statuses["on_spoilt"], slow["spoilt"].statuses["on_spoilt"]) == ("error", "error")


def test_an_older_failure_opens_nothing_and_holds_only_its_own_run(overtaken):
    project, quick, slow = overtaken
    assert "id_not_null failed: id is null in 1 of 2 rows" in slow["mended"].messages["on_mended"]
    assert (project.events("s.mended"), quick.statuses["on_mended"]) == ([], "success")


def test_an_older_scan_releases_no_row(overtaken):
    rows = overtaken[0].warehouse.rows(f"select * from {SEAWALL_SCHEMA}.seawall_quarantine_s__unclean")
    assert [(row["quarantined_at"], row["released_at"]) for row in rows] == [(time_of(1), None)]
