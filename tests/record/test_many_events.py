"""A Friday on which twelve sources lose 25 columns each, recorded by real dbt on DuckDB."""

import random
import statistics
from datetime import datetime, timedelta

import pytest

from tests.support.running import seawall

DETECTED = datetime.fromisoformat("2031-04-11T16:00:00")
MONDAY_NOON = "2031-04-14T12:00:00"
TIERS = {f"shop.table_{number}": 1 + number % 3 for number in range(12)}


@pytest.fixture(scope="module")
def shop(duckdb_warehouse, new_project):
    project = new_project(duckdb_warehouse)
    tables = [source_id.replace("shop", "raw") for source_id in TIERS]
    columns = ", ".join(f"column_{number} integer" for number in range(25))
    duckdb_warehouse.execute(*(f"create table {table} (id date, {columns})" for table in tables))
    project.set_sources({source_id: {"slo_tier": tier, "owner": "shop"} for source_id, tier in TIERS.items()})
    project.dbt("run", now=DETECTED - timedelta(hours=1)).succeeded()
    duckdb_warehouse.execute(*(f"create or replace table {table} (id date)" for table in tables))
    project.dbt("run", "--select", "source_registry", now=DETECTED).succeeded()
    return project


@pytest.fixture(scope="module")
def minutes_to_resolve(shop):
    """Resolves some of Tier 1's events after random times, and two Tier 3 sources around their deadline."""
    chance = random.Random(7)
    taken = [chance.randrange(1, 90) for _ in range(9)]
    for event, minutes in zip(shop.events("shop.table_0"), taken, strict=False):
        resolved_at = DETECTED + timedelta(minutes=minutes)
        seawall(shop, "resolve", event["event_id"], now=resolved_at.isoformat()).succeeded()
    seawall(shop, "resolve", "shop.table_2", now="2031-04-14T23:59:00").succeeded()
    seawall(shop, "resolve", "shop.table_5", now="2031-04-15T00:01:00").succeeded()
    return taken


def test_mttr_agrees_with_plain_statistics(shop, minutes_to_resolve):
    digest = seawall(shop, "digest", "--tiers", "all", "--days", "90", "-f", "json", now="2031-04-16").json()
    tier_1, _, tier_3 = digest["mttr"]
    p90 = statistics.quantiles(minutes_to_resolve, n=10, method="inclusive")[-1]
    assert [tier_1["mean_minutes"], tier_1["median_minutes"], tier_1["p90_minutes"]] == pytest.approx(
        [statistics.mean(minutes_to_resolve), statistics.median(minutes_to_resolve), p90], abs=0.01
    )
    assert tier_1["breaches"] == sum(minutes > 30 for minutes in minutes_to_resolve)
    assert (tier_1["resolved"], tier_1["open"], tier_1["open_past_slo"]) == (9, 91, 91)
    assert [tier_3[key] for key in ("resolved", "breaches", "slo_minutes", "open")] == [50, 25, None, 50]


def test_unresolved_events_outlive_the_window(shop, minutes_to_resolve):
    digest = seawall(shop, "digest", "--format", "json", now="2032-01-01").json()
    assert len(digest["events"]) == 200 - len(minutes_to_resolve)
    assert digest["unacknowledged_24h"] == []
    assert digest["oldest_unacknowledged"]["detected_at"] == "2031-04-11T16:00:00Z"
    assert [row["mean_minutes"] for row in digest["mttr"]] == [None] * 4


@pytest.mark.usefixtures("minutes_to_resolve")
@pytest.mark.parametrize("width", [80, 120])
def test_reports_stay_short_and_say_what_they_leave_out(shop, width):
    for command, longest, left_out in [("digest", 50, "and 3 more sources"), ("events", 105, "and 250 more")]:
        text = seawall(shop, command, now=MONDAY_NOON, COLUMNS=str(width)).succeeded().stdout
        assert len(text.splitlines()) <= longest
        assert max(map(len, text.splitlines())) <= width
        assert left_out in text
        assert "Next: seawall events " in text


def test_an_ambiguous_prefix_changes_nothing(shop):
    prefix = statistics.mode(event["event_id"][0] for event in shop.events())
    actions = shop.rows("seawall_log_actions")
    result = seawall(shop, "resolve", prefix)
    assert result.exit_code == 2
    assert f"'{prefix}' starts several event ids" in result.stderr
    assert shop.rows("seawall_log_actions") == actions


def test_a_slow_clock_gives_no_negative_time(shop):
    event_id = shop.events("shop.table_1")[0]["event_id"]
    seawall(shop, "ack", event_id, now=(DETECTED - timedelta(minutes=5)).isoformat()).succeeded()
    assert seawall(shop, "events", event_id, "--format", "json").json()[0]["tta_minutes"] == 0


def test_no_contract_is_not_called_a_pass(shop):
    assert "nothing was compared" in seawall(shop, "violations").succeeded().stdout
