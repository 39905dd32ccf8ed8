"""A whole incident, from the producer's rename to the standup's MTTR."""

import json
import shlex
from decimal import Decimal

import pytest

from tests.support.alert_servers import AlertServers
from tests.support.running import seawall

SOURCE = "billing.invoices"
CONTRACT = {
    "source": SOURCE,
    "slo_tier": 1,
    "owner": "billing-platform",
    "destination": "invoices",
    "contract_version": "1.0",
    "load_time_column": "loaded_at",
    "fields": [
        {"name": "id", "type": "integer"},
        {"name": "amount", "type": "decimal(10,2)"},
        {"name": "loaded_at", "type": "timestamp"},
    ],
}


def at(time):
    return f"2025-03-04T{time}:00"


def load(project, number, time):
    project.warehouse.execute(f"insert into raw.invoices values ({number}, {number}0.25, '{at(time)}')")


def hourly_run(project, hour):
    """dbt takes its batches from the real clock, so the hour that a scheduled run would build is given."""
    start, end = at(f"{hour - 1:02}:00"), at(f"{hour:02}:00")
    later = ("--select", "+invoices") if hour > 9 else ()
    return project.dbt("run", *later, "--event-time-start", start, "--event-time-end", end, now=end)


def set_up(project):
    project.warehouse.execute(
        "create table raw.invoices (id integer, amount numeric(10,2), loaded_at timestamp)"
    )
    project.set_sources({SOURCE: None})
    project.write("contracts/invoices.yml", CONTRACT)
    key = ", unique_key='id'" if project.warehouse.name == "postgres" else ""
    project.set_models(
        stg_invoices="{{ config(event_time='loaded_at') }} "
        "select id, amount, loaded_at from {{ seawall.source('billing', 'invoices') }}",
        invoices="{{ config(materialized='incremental', incremental_strategy='microbatch', lookback=0, "
        f"batch_size='hour', event_time='loaded_at', begin='2025-03-04'{key}) }}}} "
        "select * from {{ ref('stg_invoices') }}",
    )
    seawall(project, "sync").succeeded()


@pytest.mark.parametrize("project", ["duckdb", "postgres"], indirect=True)
def test_a_tier_1_rename_from_the_page_to_the_standup(project):
    with AlertServers() as servers:

        def run(time, *arguments):
            return seawall(project, *arguments, now=at(time), **servers.variables())

        def pages(time):
            run(time, "notify").succeeded()
            return [incident.status for incident in servers.incidents]

        def digest(time):
            return run(time, "digest", "--format", "json").succeeded().json()

        set_up(project)
        load(project, 1, "08:30")
        hourly_run(project, 9).succeeded()
        assert pages("09:01") == []

        # The rename pauses the models in the run that finds it, and pages once.
        project.warehouse.execute("alter table raw.invoices rename column amount to amount_usd")
        load(project, 2, "09:30")
        paused = hourly_run(project, 10)
        assert (paused.statuses["stg_invoices"], paused.statuses["invoices"]) == ("error", "skipped")
        (event,) = project.events()
        event_id = event["event_id"][:8]
        assert (event["change_type"], event["is_contract_violation"]) == ("column_rename", True)
        assert pages("10:01") == pages("10:02") == ["triggered"]
        (page,) = servers.incidents[0].triggers
        for fact in (SOURCE, "billing-platform", "amount_usd", "stg_invoices", event_id, "runbook"):
            assert fact in json.dumps(page)

        run("10:05", "ack", event_id, "--note", "asking billing").succeeded()
        assert pages("10:06") == ["acknowledged"]
        assert [source["source_id"] for source in digest("10:07")["paused"]] == [SOURCE]

        # The models build again unchanged, but only for the last hour.
        run("10:24", "resolve", event_id, "--as", "remapped").succeeded()
        load(project, 3, "10:30")
        hourly_run(project, 11).succeeded()
        assert [pause["outcome"] for pause in digest("11:01")["unverified_backfills"]] == ["unverified"]
        failed = run("11:02", "backfill", SOURCE, "--verify", "--format", "json")
        rows = failed.json()["measures"][0]
        assert (failed.exit_code, rows["source"], rows["destination"]) == (1, 2, 1)
        assert failed.json()["time_origin"] == "the contract's load_time_column"
        assert [pause["outcome"] for pause in digest("11:03")["unverified_backfills"]] == ["failed"]

        (command,) = run("11:04", "backfill", SOURCE, "--format", "json").succeeded().json()["commands"]
        project.dbt(*shlex.split(command)[1:], now=at("11:05")).succeeded()
        passed = run("11:06", "backfill", SOURCE, "--verify").succeeded().stdout
        assert "PASSED" in passed and "amount_usd > amount" in passed

        # After the bump the contract holds again, and the models still get the old name.
        assert run("11:10", "violations").exit_code == 1
        run("11:11", "contract", "bump", SOURCE, "--reason", "amount is now amount_usd").succeeded()
        hourly_run(project, 12).succeeded()
        assert run("12:01", "violations", "--format", "json").succeeded().json() == []
        assert [row["contract_version"] for row in project.rows("contracts", "is_current")] == ["2.0"]
        assert project.warehouse.value("select sum(amount) from analytics.invoices") == Decimal("60.75")

        assert pages("12:02") == ["resolved"]
        standup = digest("12:03")
        assert (standup["paused"], standup["unverified_backfills"]) == ([], [])
        assert [event["resolution"] for event in standup["events"]] == ["remapped"]
        measures = ("slo_tier", "resolved", "open", "mean_minutes", "mean_tta_minutes", "breaches")
        assert [standup["mttr"][0][name] for name in measures] == [1, 1, 0, 24, 5, 0]
