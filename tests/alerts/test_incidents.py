"""A morning of drift through real dbt on DuckDB and Postgres, and what each route hears of it."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests.conftest import warehouse_fixture
from tests.support.alert_servers import HOOK_SECRET, OTHER_ROUTING_KEY, ROUTING_KEY, AlertServers, slack_text
from tests.support.running import seawall
from tests.support.stories import contract

INVOICES = {
    "slo_tier": 1,
    "owner": "billing",
    "contact": "#billing-eng",
    "pipeline": "billing_cdc",
    "destination": "analytics.invoices",
    "runbook": "https://wiki.example.com/drift?a=1&b=2",
    "notify": [{"channel": "pagerduty", "escalation_policy": "data-oncall"}, "webhook"],
} | contract("1.0", id="int", amount="decimal(10,2)", memo="string")
SOURCES = {
    "billing.invoices": INVOICES,
    "depot.couriers": {"slo_tier": 1, "owner": "depot", "notify": "pagerduty"},
    "depot.vans": {"slo_tier": 1},
    "depot.depots": {"slo_tier": 1},
    "depot.parcels": {"slo_tier": 1},
    "crm.deals": {"slo_tier": 2, "owner": "<!channel> & sales"},
    "crm.leads": {"slo_tier": 2} | contract("1.0", id="int"),
    "web.clicks": None,
}

warehouse = warehouse_fixture("duckdb", "postgres")


@pytest.fixture(scope="module")
def morning(warehouse, new_project):
    project, seen = new_project(warehouse), SimpleNamespace()

    def check(time, **tables):
        for name, columns in tables.items():
            warehouse.execute(f"drop table if exists raw.{name}", f"create table raw.{name} ({columns})")
        selection = [] if time == "09:00" else ["--select", "stg_invoices"]
        project.dbt("run", *selection, now=f"2031-04-07T{time}:00Z")

    def run(time, *arguments):
        variables = servers.variables() | {"SEAWALL_PAGERDUTY_ROUTING_KEY_DATA_ONCALL": OTHER_ROUTING_KEY}
        return seawall(project, *arguments, now=f"2031-04-07T{time}:00Z", **variables).succeeded()

    def notify(time):
        return run(time, "notify", "--format", "json").json()

    project.set_sources(SOURCES)
    project.set_models(stg_invoices="select id from {{ source('billing', 'invoices') }}")
    usual = "id integer, amount numeric(10,2), memo varchar"
    with AlertServers() as servers:
        check("09:00", **{name.split(".")[1]: usual for name in SOURCES} | {"leads": "id integer"})
        check(
            "09:10",
            invoices="id integer, amount numeric(10,0), added date",
            couriers="id integer, amount numeric(10,2)",
            vans="id integer, amount numeric(12,2), memo varchar",
            depots=f"{usual}, added date",
            parcels="id integer",
            deals="id integer, amount numeric(10,2)",
            clicks="id integer",
        )
        run("09:11", "resolve", "depot.parcels")
        seen.first, seen.again = notify("09:12"), notify("09:13")

        rerouted = INVOICES | {"notify": ["pagerduty", "webhook"]}
        bumped = {"slo_tier": 2} | contract("1.1", id="int")
        project.set_sources(SOURCES | {"billing.invoices": rerouted, "crm.leads": bumped})
        check("09:15", invoices="id integer, amount varchar, added date")
        project.write("seawall.yml", {"alerts": {"dashboard_url": "https://seawall.example.com/"}})
        seen.changed_again = notify("09:16")
        run("09:20", "ack", "billing.invoices", "--note", "on it")
        seen.acknowledged = notify("09:21")
        seen.late, seen.later = notify("09:41"), notify("10:30")

        memo = next(e for e in project.events("billing.invoices") if e["column_name"].lower() == "memo")
        run("10:40", "resolve", memo["event_id"])
        seen.partly_resolved = notify("10:41")
        for source_id in ("billing.invoices", "depot.couriers", "crm.deals"):
            run("10:50", "resolve", source_id, "--note", "agreed")
        if warehouse.name == "postgres":
            variables = servers.variables() | {"SEAWALL_PAGERDUTY_ROUTING_KEY_DATA_ONCALL": OTHER_ROUTING_KEY}
            with ThreadPoolExecutor() as pool:
                overlapping = [
                    pool.submit(
                        project.seawall, "notify", "-f", "json", now="2031-04-07T10:51", env=variables
                    )
                    for _ in range(2)
                ]
            reports = [report for job in overlapping for report in job.result().succeeded().json()]
            seen.resolved = [report for report in reports if report["outcome"] != "claimed"]
        else:
            seen.resolved = notify("10:51")
        seen.end, seen.digest = notify("10:52"), run("11:00", "digest", "--send", "-f", "json").json()
    seen.servers, seen.log = servers, project.rows("seawall_log_deliveries")
    return seen


def brief(reports):
    assert all(report["outcome"] == "sent" for report in reports)
    return sorted(f"{report['kind']} {report['source_id']} {report['route']}" for report in reports)


def test_only_unresolved_breaking_changes_page_and_each_check_alerts_once(morning):
    assert brief(morning.first) == [
        "trigger billing.invoices pagerduty/data-oncall",
        "trigger billing.invoices webhook",
        "trigger crm.deals slack",
        "trigger depot.couriers pagerduty",
        "trigger depot.vans slack",
    ]
    assert morning.again == morning.later == morning.end == []


def test_the_page_is_enough_to_decide_from(morning):
    (incident,) = [each for each in morning.servers.incidents if each.routing_key == OTHER_ROUTING_KEY]
    page = incident.triggers[0]
    details = page["payload"]["custom_details"]
    assert page["payload"]["summary"].startswith("[Tier 1] billing.invoices: ")
    assert page["payload"]["summary"].endswith("and 2 more changes. 1 model paused")
    assert (page["payload"]["severity"], page["payload"]["timestamp"]) == ("critical", "2031-04-07T09:10:00Z")
    amount, memo, added = (line.lower() for line in details["Changes"])
    assert "(10,2) → amount " in amount and "(10,0) (breaking, violates the contract). values are" in amount
    assert "memo dropped" in memo and added.endswith("(additive, auto migrated)")
    name = details["Next, to say that you are on it"].split()[2]
    assert re.fullmatch("inc-[0-9a-f]{8}", name)
    expected = {
        "Status": "paused",
        "Models paused": "stg_invoices",
        "Contract": "1.0, VIOLATED",
        "Owner": "billing, #billing-eng",
        "Pipeline": "billing_cdc",
        "Destination": "analytics.invoices",
        "Recovery due": "2031-04-07 09:40 UTC (in 28m)",
        "Next, to say that you are on it": f"seawall ack {name} --target prod",
        "To fix the dbt project": f"seawall fix {name} --target prod",
        "If it was renamed, to keep the old name": f"seawall resolve {memo[:8]} --as remapped --target prod",
        "Diff": f"seawall events {amount[:8]} --target prod",
    }
    assert {name: details[name] for name in expected} == expected
    assert details["Action and rule"].startswith("pause_and_alert (")
    assert page["links"] == [{"href": INVOICES["runbook"], "text": "Runbook"}]


def test_a_superseded_event_is_the_same_incident_on_its_first_route(morning):
    assert brief(morning.changed_again) == [
        "contract crm.leads slack",
        "update billing.invoices pagerduty/data-oncall",
        "update billing.invoices webhook",
    ]
    assert brief(morning.acknowledged) == [
        "acknowledge billing.invoices pagerduty/data-oncall",
        "acknowledge billing.invoices webhook",
    ]


def test_an_announcement_links_to_the_contract(morning):
    (announcement,) = [report for report in morning.changed_again if report["kind"] == "contract"]
    assert "<https://seawall.example.com/#/catalog/crm.leads|Contract>" in slack_text(announcement["payload"])


def test_an_unacknowledged_page_escalates_once_as_an_incident_of_its_own(morning):
    assert brief(morning.late) == ["escalate depot.couriers pagerduty (escalation)"]
    assert morning.late[0]["title"].startswith("ESCALATED, unacknowledged for 31m")


def test_an_incident_ends_with_its_last_change_and_once_even_if_runs_overlap(morning):
    assert morning.partly_resolved == []
    assert brief(morning.resolved) == [
        "resolve billing.invoices pagerduty/data-oncall",
        "resolve billing.invoices webhook",
        "resolve crm.deals slack",
        "resolve depot.couriers pagerduty",
        "resolve depot.couriers pagerduty (escalation)",
    ]
    assert [incident.status for incident in morning.servers.incidents] == ["resolved"] * 3


def test_slack_gets_names_as_text_and_a_runbook(morning):
    alert, ending = (m for m in morning.servers.accepted("slack")[:-1] if "crm.deals" in m["text"])
    assert "*Owner:* &lt;!channel&gt; &amp; sales" in slack_text(alert)
    assert "*Runbook:* `seawall runbook`" in slack_text(alert)
    assert ending["text"].startswith("Resolved (accepted)") and "*Note:* agreed" in slack_text(ending)


def test_the_sent_digest_has_tier_3(morning):
    assert "web.clicks" in slack_text(morning.servers.accepted("slack")[-1])
    assert morning.servers.accepted("webhook")[-1]["digest"] == morning.digest
    assert (morning.digest["tiers"], morning.digest["undelivered_alerts"]) == ([1, 2, 3], [])


def test_deliveries_are_kept_on_snowflake(snowflake_project, servers):
    project, warehouse = snowflake_project, snowflake_project.warehouse
    warehouse.execute("create table raw.leads (id integer)")
    # A table that breaks its contract when first seen needs only one dbt run.
    project.set_sources(
        {"crm.leads": {"slo_tier": 1, "consumers": ["ml"]} | contract("1.0", id="int", email="string")}
    )
    project.dbt("run", now="2031-04-07T09:00").succeeded()

    def run(*arguments):
        return seawall(project, *arguments, now="2031-04-07T09:01", **servers.variables()).succeeded()

    assert brief(run("notify", "-f", "json").json()) == ["trigger crm.leads pagerduty"]
    run("resolve", "crm.leads")
    assert brief(run("notify", "-f", "json").json()) == ["resolve crm.leads pagerduty"]
    assert run("digest", "-f", "json").json()["undelivered_alerts"] == []
    assert [incident.status for incident in servers.incidents] == ["resolved"]


def test_no_secret_is_recorded_or_printed(morning):
    everything = json.dumps([morning.log, morning.first], default=str)
    assert "SEAWALL_PAGERDUTY_ROUTING_KEY_DATA_ONCALL" in everything
    assert not any(secret in everything for secret in (ROUTING_KEY, OTHER_ROUTING_KEY, HOOK_SECRET))
