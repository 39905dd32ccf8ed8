"""`seawall watch` as a user runs it: one long process on DuckDB, then `--once`."""

import signal
from types import SimpleNamespace

import pytest

from seawall.core import requirements as dbt_requirement
from tests.conftest import warehouse_fixture
from tests.support.alert_servers import AlertServers
from tests.support.running import seawall
from tests.support.watching import watching

SOURCES = {"shop.orders": {"slo_tier": 1, "poll_minutes": 0.03}, "shop.notes": {"slo_tier": 3}}


pytestmark = pytest.mark.dbt2
warehouse = warehouse_fixture("duckdb", "dbt2")


@pytest.fixture(scope="module")
def day(new_project, warehouse):
    project = new_project(warehouse)
    warehouse.execute(
        "create table raw.orders (id int, total int)", "create table raw.notes (id int, body text)"
    )
    project.set_sources(SOURCES)
    project.set_models(stg_orders="select * from {{ source('shop', 'orders') }}")
    project.configure({"on-run-start": ["create table if not exists raw.made_by_hook (id int)"]})
    if not project.is_on_dbt2:
        project.configure({"target-path": "out"})

    with watching(project, "--no-notify") as watch:
        watch.read_until("checked 2 sources")
        # Between polls the file is free. Holding it is an outage.
        with warehouse.cursor() as cursor:
            cursor.execute("alter table raw.orders drop column total; alter table raw.notes drop column body")
            broken = project.write("models/broken.sql", "select {{ ref(")
            project.write("contracts/notes.yml", {"source": "shop.notes", "owner": "support"})
            watch.read_until("could not check")
        watch.read_until("recovered")
        broken.unlink()
        watch.read_until("parses again")
        exit_code = watch.stop(signal.SIGTERM)
    tables = {row["table_name"] for row in warehouse.rows("select table_name from duckdb_tables()")}
    files = {
        f"{name}/{path.name}" for name in ("logs", "target", "out") for path in project.path.glob(f"{name}/*")
    }
    return SimpleNamespace(
        project=project, lines=watch.lines, exit_code=exit_code, tables=tables, files=files
    )


def said(day, text):
    return [line for line in day.lines if text in line]


def test_it_records_only_the_due_source_and_needs_no_view(day):
    assert [event["source_id"] for event in day.project.rows("seawall_log_events")] == ["shop.orders"]
    assert len(said(day, "shop.orders: total dropped")) == 1


def test_it_builds_nothing_runs_no_hook_and_keeps_out_of_dbts_files(day):
    assert {name for name in day.tables if not name.startswith("seawall_log_")} == {"orders", "notes"}
    assert day.files == (set() if day.project.is_on_dbt2 else {"out/seawall_watch"})


def test_each_problem_is_reported_once(day):
    (outage,), (broken,), (stale,) = (said(day, t) for t in ("could not check", "cannot parse", "contracts/"))

    assert "lock" in outage
    assert "broken.sql" in broken
    assert "seawall sync" in stale


def test_a_signal_stops_it_cleanly(day):
    assert day.exit_code == 0
    assert day.lines[-1].endswith("stopped")
    assert not said(day, "Traceback")


def test_once_counts_an_earlier_check_and_builds_only_the_views_that_alerts_need(day, warehouse):
    day.project.dbt("run-operation", "seawall.detect", now="2099-04-07T09:00:00Z").succeeded()
    checks = day.project.rows("seawall_log_checks")

    with AlertServers() as servers:
        result = day.project.seawall("watch", "--once", now="2099-04-07T09:00:00Z", env=servers.variables())

    assert "nothing is due" in result.succeeded().stderr
    assert day.project.rows("seawall_log_checks") == checks
    assert "shop.orders" in servers.accepted("pagerduty")[0]["payload"]["summary"]
    built = {row["table_name"] for row in warehouse.rows("from information_schema.tables")}
    assert built & {"drift_events", "stg_orders", "made_by_hook"} == {"drift_events"}


@pytest.mark.dbt_core_only("dbt 2 is on the PATH")
def test_without_dbt_it_gives_the_install_command(duckdb_project, monkeypatch):
    installed = dbt_requirement.distribution
    monkeypatch.setattr(
        dbt_requirement, "distribution", lambda name: installed(name.replace("core", "absent"))
    )

    result = seawall(duckdb_project, "watch", "--once")

    assert result.exit_code == 3
    assert "dbt-core is not installed" in result.stderr
    assert "[dbt]" in result.stderr
