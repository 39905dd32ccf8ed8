"""One morning of narrow and full checks, on every warehouse."""

from datetime import datetime
from types import SimpleNamespace

import pytest

from seawall.terminal.options import ProjectFlags
from seawall.watch.watcher import read_schedule
from tests.support.running import seawall
from tests.support.warehouses import SEAWALL_SCHEMA

SOURCES = {"shop.orders": {"slo_tier": 1}, "shop.notes": {"slo_tier": 3}}


def at(time: str) -> datetime:
    return datetime.fromisoformat(f"2031-04-07 {time}")


def last_checks(project) -> dict:
    return {row["source_id"]: row["last_checked_at"] for row in project.rows("pipeline_status")}


@pytest.fixture(scope="module")
def morning(new_project, warehouse):
    project, seen = new_project(warehouse), SimpleNamespace()
    warehouse.execute(
        *(f"create table raw.{name} (id integer, total integer)" for name in ("orders", "notes"))
    )
    project.set_sources(SOURCES)
    project.dbt("run", "--select", "pipeline_status", "drift_events", now=at("08:00")).succeeded()
    # The heartbeat of a later full check that found nothing, and of a narrow one after it.
    warehouse.execute(f"""
        insert into {SEAWALL_SCHEMA}.seawall_log_checks (check_number, stage, checked_at, max_poll_minutes)
        values (2, 'completed', '{at("08:30")}', null), (3, 'completed', '{at("08:45")}', null),
            (4, 'completed', '{at("08:55")}', 5)
    """)

    warehouse.execute(*(f"alter table raw.{name} drop column total" for name in ("orders", "notes")))
    seen.narrow = project.run_operation("seawall.detect", at("09:00"), max_poll_minutes=5).succeeded()
    seen.events_after_narrow = project.events()
    seen.last_checks = last_checks(project)
    seen.pruned = seawall(project, "prune", "--older-than", "0", now="2031-04-07T09:01:00Z").succeeded()
    seen.last_checks_after_prune = last_checks(project)
    with ProjectFlags(project.path, project.path, "consumer", "prod").open_record() as record:
        seen.schedule = read_schedule(record)

    project.set_sources(SOURCES | {"shop.notes": {"slo_tier": 3, "poll_minutes": 2}})
    seen.promoted = project.run_operation("seawall.detect", at("09:05"), max_poll_minutes=2).succeeded()
    seen.project = project
    return seen


def test_a_narrow_check_leaves_the_other_sources_alone(morning):
    assert "checked 1 source, 1 new change" in morning.narrow.output
    assert [(event["source_id"], event["last_unchanged_at"]) for event in morning.events_after_narrow] == [
        ("shop.orders", at("08:55"))
    ]
    assert morning.last_checks == {"shop.orders": at("09:00"), "shop.notes": at("08:45")}


def test_prune_keeps_the_last_check_that_covered_each_source(morning):
    # The start of the first check, and the heartbeats of 08:30 and 08:55.
    assert "Deleted 3 heartbeat rows" in morning.pruned.stdout
    assert morning.last_checks_after_prune == morning.last_checks


def test_the_schedule_is_read_from_the_log(morning):
    due = [morning.schedule.longest_due(at(time)) for time in ("09:01", "09:05", "12:40", "12:45")]

    assert due == [0, 5, 5, 240]


def test_a_changed_registry_makes_the_check_full(morning):
    assert "checked 2 sources, 1 new change" in morning.promoted.output
    assert set(last_checks(morning.project).values()) == {at("09:05")}
    # Its new interval would have been covered at 09:00, but the one that it had then was not.
    assert morning.project.events("shop.notes")[0]["last_unchanged_at"] == at("08:45")
