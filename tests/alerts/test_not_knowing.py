"""Checks that do not complete, a schema that was never seen, and one table under two names."""

from types import SimpleNamespace

import pytest

from tests.conftest import warehouse_fixture
from tests.support.alert_servers import AlertServers, slack_text
from tests.support.running import seawall

warehouse = warehouse_fixture("duckdb", "postgres")
CHECKS = "analytics_seawall.seawall_log_checks"


def source(name, schema, **tiers):
    tables = [
        {
            "name": table,
            "config": {"meta": {"seawall": {"slo_tier": tier, "owner": name, "destination": "lake.copy"}}},
        }
        for table, tier in tiers.items()
    ]
    return {"name": name, "schema": schema, "tables": tables}


@pytest.fixture(scope="module")
def day(warehouse, new_project):
    project, seen = new_project(warehouse), SimpleNamespace()

    def check(time, *selection):
        project.dbt("run", *selection, now=f"2031-04-07T{time}").succeeded()

    def start_check(time):
        """What a check that is running, or was killed, has written."""
        warehouse.execute(
            f"insert into {CHECKS} (check_id, check_number, stage, checked_at, is_build) select '{time}', "
            f"max(check_number) + 1, 'started', timestamp '2031-04-07 {time}:00', true from {CHECKS}"
        )

    def notify(time, **variables):
        variables = servers.variables() | variables
        result = seawall(project, "notify", "-f", "json", now=f"2031-04-07T{time}", **variables)
        return result.succeeded().json()

    warehouse.execute("create table raw.orders (id integer, fee integer)")
    twins = [source("shop", "raw", orders=1), source("finance", "raw", orders=1)]
    project.set_sources([*twins, source("crm", "misspelt", deals=1, leads=2, clicks=3)])
    project.set_models(other="select 1 as one")
    with AlertServers() as servers:
        check("09:00")
        seen.unseen = notify("09:01")
        start_check("09:10")
        seen.running = notify("09:11")
        start_check("09:20")
        seen.unfinished, seen.again = notify("09:21"), notify("09:50")

        warehouse.execute("alter table raw.orders drop column fee")
        warehouse.execute(*(f"create table raw.{name} (id integer)" for name in ("deals", "leads", "clicks")))
        project.set_sources([*twins, source("crm", "raw", deals=1, leads=1, clicks=3)])
        check("10:00", "--select", "other")
        start_check("10:01")
        seen.recovered = notify("10:02")
        seen.without_chat = notify("10:12", SEAWALL_SLACK_WEBHOOK_URL="")
        check("10:20", "--select", "other")
        seen.end = notify("10:21") + notify("10:22")
    seen.servers = servers
    return seen


def titles(reports):
    return sorted(f"{report['route']}: {report['title']}" for report in reports)


def test_a_schema_that_was_never_seen_is_told_once_for_tiers_1_and_2(day):
    (report,) = day.unseen
    assert (report["kind"], report["route"]) == ("unchecked", "slack")
    assert report["title"].startswith("[Tier 1] Never seen, so no change would be noticed: 2 sources (schema")
    assert "*Sources:* crm.deals, crm.leads\n" in slack_text(report["payload"])


def test_a_check_that_may_be_running_alarms_nobody_and_one_that_is_over_is_told_once(day):
    assert day.running == day.again == []
    assert titles(day.unfinished) == [
        "slack: [Tier 1] Not checked: 4 sources (the latest check did not complete)"
    ]


def test_each_ends_when_the_sources_are_known_even_if_another_check_is_running(day):
    assert titles(report for report in day.recovered if report["route"] == "slack") == [
        "slack: Resolved (a check has completed): 4 sources",
        "slack: Resolved (now seen, or no longer watched): 2 sources",
    ]


def test_with_no_chat_it_is_a_page_that_ends_by_itself(day):
    sent = [(report["kind"], report["route"]) for report in day.without_chat + day.end]
    assert sent == [("unchecked", "pagerduty"), ("resolve", "pagerduty")]
    assert [incident.status for incident in day.servers.incidents] == ["triggered", "resolved"]


def test_one_change_to_a_table_with_two_names_is_one_page(day):
    (page,) = [report for report in day.recovered if report["route"] == "pagerduty"]
    assert (
        page["title"].lower().startswith("[tier 1] finance.orders, shop.orders: fee dropped (was integer).")
    )
    details = page["payload"]["payload"]["custom_details"]
    assert (len(page["event_ids"]), details["Owner"]) == (2, "finance; shop")
    assert details["Next, to say that you are on it"].startswith("seawall ack inc-")
