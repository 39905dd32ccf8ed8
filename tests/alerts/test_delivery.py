"""Services that fail, runs that die, and settings. Each case starts from a copy of one real record."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.alert_servers import BOT_TOKEN, HOOK_SECRET, OTHER_ROUTING_KEY, ROUTING_KEY, slack_text
from tests.support.project import SCRIPTS
from tests.support.running import seawall, words

CHATTY = [f"chat.table_{number}" for number in range(4)]
AWKWARD = '"driver\'s fee € <@here> ```"'


@pytest.fixture(scope="module")
def recorded(duckdb_warehouse, new_project):
    project = new_project(duckdb_warehouse)
    tiers = dict.fromkeys(CHATTY, 2) | {"shop.orders": 1}
    sources = {
        name: {"slo_tier": tier, "owner": name, "destination": "lake.copy"} for name, tier in tiers.items()
    }
    tables = [f"raw.{name.split('.')[1]}" for name in sources]
    duckdb_warehouse.execute(*(f"create table {table} (id date, {AWKWARD} integer)" for table in tables))
    project.set_sources(sources)
    project.dbt("run", now="2031-04-07T09:00").succeeded()
    duckdb_warehouse.execute(*(f"alter table {table} drop column {AWKWARD}" for table in tables))
    project.dbt("run", "--select", "source_registry", now="2031-04-07T09:10").succeeded()
    database = Path(duckdb_warehouse.profile_output()["path"])
    return project, database, shutil.copy(database, project.path / "pristine")


@pytest.fixture
def project(recorded, waits):
    project, database, pristine = recorded
    shutil.copy(pristine, database)
    (project.path / "seawall.yml").unlink(missing_ok=True)
    waits.clear()
    return project


@pytest.fixture
def run(project, servers):
    def run(time, *arguments, **variables):
        return seawall(project, *arguments, now=f"2031-04-07T{time}", **servers.variables() | variables)

    return run


def undelivered(run, time):
    return run(time, "digest", "-f", "json").json()["undelivered_alerts"]


def test_a_dry_run_needs_no_credentials_and_records_nothing(project):
    result = seawall(project, "notify", "--dry-run", now="2031-04-07T09:11", TZ="America/Denver").succeeded()
    assert result.stdout.count("Would send to") == 5
    assert '"routing_key": "$SEAWALL_PAGERDUTY_ROUTING_KEY"' in result.stdout
    assert "driver's fee € <@here> ``` dropped" in result.stdout and "2031-04-07 09:10 UTC" in result.stdout
    assert project.rows("seawall_log_deliveries") == []


def test_a_dry_run_of_the_digest_posts_nothing(run, servers):
    result = run("09:11", "digest", "--send", "--dry-run").succeeded()
    assert "Would send the digest to slack" in result.stderr and '"blocks"' in result.stderr
    assert servers.requests == [] and HOOK_SECRET not in result.stderr


def test_alerts_show_an_override_and_say_once_that_it_ran_out(run, servers):
    run("09:11", "notify").succeeded()
    started = run("09:12", "override", "shop.orders", "--for", "1h", "--reason", "close", "--by", "ana")
    assert "still escalates" in started.stdout
    (escalation,) = run("09:45", "notify", "-f", "json").json()
    assert escalation["title"].endswith("Pause overridden until 2031-04-07 10:12 UTC")
    details = escalation["payload"]["payload"]["custom_details"]
    assert details["Override"] == "until 2031-04-07 10:12 UTC, by ana: close"
    assert "is overridden until 2031-04-07 10:12" in words(run("09:46", "ack", "shop.orders").stdout)
    assert {each["kind"] for each in run("09:47", "notify", "-f", "json").json()} == {"acknowledge"}

    updates = run("10:13", "notify", "-f", "json").json()
    assert {each["title"].split(":")[0] for each in updates} == {"Paused again, as its override ran out"}
    assert len(servers.incidents) == 2
    assert run("10:14", "notify", "-f", "json").json() == []


def test_a_team_without_alerts_gets_one_quiet_line(run):
    assert undelivered(run, "10:00") == []
    assert run("10:00", "digest").stdout.lower().count("alert") == 1


def test_missing_credentials_are_loud_and_lose_nothing(project, run, servers):
    first = run("09:11", "notify", SEAWALL_PAGERDUTY_ROUTING_KEY="")
    assert first.exit_code == 3 and "SEAWALL_PAGERDUTY_ROUTING_KEY is not set" in first.stderr
    assert len(servers.accepted("slack")) == 4
    rows = project.rows("seawall_log_deliveries")
    assert run("09:12", "notify", SEAWALL_PAGERDUTY_ROUTING_KEY="").exit_code == 3
    assert project.rows("seawall_log_deliveries") == rows
    assert "1 undelivered alert shop.orders to pagerduty, for 2m" in words(run("09:13", "digest").stdout)
    run("09:14", "notify").succeeded()
    assert (len(servers.incidents), len(servers.accepted("slack")), undelivered(run, "09:15")) == (1, 4, [])


def test_slack_is_paced_and_retry_after_is_honoured(run, servers, waits):
    servers.faults["slack"] = [None, None, (429, {"Retry-After": 7})]
    run("09:11", "notify").succeeded()
    assert waits == [1, 1, 7, 1]
    assert len({message["text"] for message in servers.accepted("slack")}) == 4


def test_a_long_retry_after_holds_over_runs(run, servers):
    servers.faults["slack"] = [(429, {"Retry-After": 600})]
    assert run("09:11", "notify").exit_code == run("09:20", "notify").exit_code == 3
    assert [each.status for each in servers.requests if each.service == "slack"] == [429]
    run("09:22", "notify").succeeded()
    assert len(servers.accepted("slack")) == 4


def test_an_outage_is_retried_within_bounds_and_holds_up_no_other_route(run, servers):
    servers.faults["slack"] = [503] * 9
    result = run("09:11", "notify")
    assert result.exit_code == 3 and "4 alerts for" in result.stderr and "HTTP 503" in result.stderr
    assert (len(servers.faults["slack"]), len(servers.incidents)) == (5, 1)
    assert "hook-secret" not in result.stderr + str(undelivered(run, "09:12"))


def test_a_refused_alert_stays_visible_and_is_not_hammered(run, servers):
    servers.faults["pagerduty"] = [400]
    results = [run(time, "notify") for time in ("09:11", "09:12")]
    assert [(each.exit_code, "HTTP 400" in each.stderr) for each in results] == [(3, True)] * 2
    assert [each.status for each in servers.requests if each.service == "pagerduty"] == [400]
    (alert,) = undelivered(run, "09:13")
    assert alert["source_id"] == "shop.orders" and ROUTING_KEY not in alert["reason"]
    run("09:14", "notify", "--retry").succeeded()
    assert len(servers.incidents) == 1


def test_an_alert_that_never_went_out_is_dropped_with_its_event(run, servers):
    run("09:11", "notify", SEAWALL_PAGERDUTY_ROUTING_KEY="")
    run("09:12", "resolve", "shop.orders")
    assert undelivered(run, "09:12") == []
    run("09:13", "notify").succeeded()
    assert servers.accepted("pagerduty") == undelivered(run, "09:14") == []


@pytest.mark.parametrize("is_resolved_meanwhile", [False, True])
def test_a_run_killed_after_sending_leaves_one_incident(project, run, servers, is_resolved_meanwhile):
    for source_id in CHATTY:
        run("09:11", "resolve", source_id)

    def kill(request):
        process.kill()
        servers.on_request = lambda request: None

    servers.on_request = kill
    environment = project.environment("2031-04-07T09:11", servers.variables())
    process = subprocess.Popen([SCRIPTS / "seawall", "notify"], cwd=project.path, env=environment)
    assert process.wait(60) < 0
    if is_resolved_meanwhile:
        run("09:12", "resolve", "shop.orders")
    run("09:12", "notify").succeeded()
    assert len(servers.accepted("pagerduty")) == 2
    assert [each.status for each in servers.incidents] == [
        "resolved" if is_resolved_meanwhile else "triggered"
    ]


def test_a_killed_run_repeats_only_the_message_in_flight(project, run, servers):
    run("09:11", "resolve", "shop.orders")

    def kill(request):
        if len(servers.requests) == 3:
            process.kill()

    servers.on_request = kill
    environment = project.environment("2031-04-07T09:11", servers.variables())
    process = subprocess.Popen([SCRIPTS / "seawall", "notify"], cwd=project.path, env=environment)
    assert process.wait(60) < 0
    run("09:12", "notify").succeeded()
    told = [next(name for name in CHATTY if name in each.body["text"]) for each in servers.requests]
    assert told == [*CHATTY[:3], *CHATTY[2:]]


def test_a_second_run_can_open_the_file_meanwhile_and_sends_nothing_twice(project, run, servers):
    others = []

    def overlap(request):
        if request.service == "pagerduty" and len(servers.accepted("pagerduty")) == len(others) == 0:
            others.append(project.seawall("notify", now="2031-04-07T09:11", env=servers.variables()))

    servers.on_request = overlap
    run("09:11", "notify").succeeded()
    assert "another run is sending" in others[0].succeeded().stderr
    assert len(servers.requests) == 5


def test_a_first_alert_after_the_deadline_is_not_escalated_at_once(run, servers):
    for time in ("12:00", "12:29"):
        run(time, "notify").succeeded()
    assert len(servers.incidents) == 1
    run("12:31", "notify").succeeded()
    assert len(servers.incidents) == 2


def test_an_acknowledged_event_pages_nobody(run, servers):
    run("09:11", "ack", "shop.orders")
    run("09:12", "notify").succeeded()
    assert (servers.incidents, len(servers.accepted("slack"))) == ([], 5)


def test_the_config_chooses_variables_links_and_escalation(project, run, servers):
    settings = {
        "channels": {"slack": {"bot_token_env": "TEAM_BOT", "channel": "#finance"}},
        "escalation_policies": {"managers": "MANAGERS_KEY"},
        "escalate_to": "managers",
        "runbook": "https://wiki.example.com/drift",
        "diff_url": "https://seawall.example.com/events/{event_id}",
        "dashboard_url": "https://reports.example.com/",
    }
    project.write("seawall.yml", {"alerts": settings, "other_feature": 1})
    for time in ("09:11", "13:11", "13:12"):
        run(time, "notify", TEAM_BOT=BOT_TOKEN, MANAGERS_KEY=OTHER_ROUTING_KEY).succeeded()
    assert [each.routing_key for each in servers.incidents] == [ROUTING_KEY] + [OTHER_ROUTING_KEY] * 5
    messages = servers.accepted("slack_bot")
    assert [message["text"].startswith("ESCALATED") for message in messages] == [False] * 4 + [True] * 4
    event_id = project.events(CHATTY[0])[0]["event_id"]
    links = f"<https://seawall.example.com/events/{event_id}|Diff>\n<https://wiki.example.com/drift|Runbook>"
    assert links in slack_text(messages[0])


def test_alerts_and_the_digest_link_to_the_dashboard(project, run, servers):
    report = "https://reports.example.com/seawall-report.html?team=data"
    settings = {"dashboard_url": f"{report}#/events", "escalate_to": "webhook"}
    project.write("seawall.yml", {"alerts": settings})
    for time in ("09:11", "09:45"):
        run(time, "notify").succeeded()
    run("09:46", "digest", "--send").succeeded()
    paged, chatted = (
        f"{report}#/events/{project.events(source_id)[0]['event_id']}"
        for source_id in ("shop.orders", CHATTY[0])
    )
    assert servers.incidents[0].triggers[0]["links"] == [{"href": paged, "text": "Diff"}]
    escalation, digest = servers.accepted("webhook")
    assert (escalation["diff"], digest["dashboard"]) == (paged, report)
    assert f"<{chatted}|Diff>" in slack_text(servers.accepted("slack")[0])
    assert f"<{report}|Dashboard>" in slack_text(servers.accepted("slack")[-1])


def test_slack_can_refuse_with_status_200(run):
    bot = {"SEAWALL_SLACK_BOT_TOKEN": BOT_TOKEN, "SEAWALL_SLACK_CHANNEL": "#nowhere"}
    result = run("09:11", "notify", SEAWALL_SLACK_WEBHOOK_URL="", **bot)
    assert result.exit_code == 3 and "channel_not_found. Invite the bot to #nowhere" in result.stderr


def test_the_digest_notices_that_notify_has_stopped(project, run):
    run("09:11", "notify").succeeded()
    project.warehouse.execute("alter table raw.orders alter column id type varchar")
    project.dbt("run", "--select", "source_registry", now="2031-04-07T09:20").succeeded()
    assert undelivered(run, "09:21") == []
    assert [(each["source_id"], each["route"]) for each in undelivered(run, "09:30")] == [
        ("shop.orders", None)
    ]


def test_a_digest_with_nowhere_to_go_is_an_error(project):
    result = seawall(project, "digest", "--send")
    assert result.exit_code == 3 and "SEAWALL_SLACK_WEBHOOK_URL is not set" in result.stderr


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"escalation_policies:\n    night: {ROUTING_KEY}", "seawall.yml:3:5: `night` is not the name of an"),
        (f"channels: {{slack: 'https://hooks.example.com/{HOOK_SECRET}'}}", "`slack` is not a mapping"),
        (f"channels: {{slack: {{bot_token_env: {BOT_TOKEN}}}}}", "may be a secret"),
        (f"channels: {{slack: {{url: 'https://hooks.example.com/{HOOK_SECRET}'}}}}", "unknown key"),
        ("second_look_minutes: soon", "second_look_minutes is no number from 0 to 30"),
        ("chanels: {}", "Did you mean 'channels'?"),
        ("digest_to: pagerduty", "digest_to cannot go to `pagerduty`"),
        ("diff_url: https://seawall.example.com", "{event_id}"),
        ("dashboard_url: reports/seawall.html", "seawall.yml:2:3: dashboard_url is no http or https address"),
        ("dashboard_url: 'https://[reports.example.com'", "no http or https address"),
        ("dashboard_url: https://reports.example.com:port", "no http or https address"),
        (f"dashboard_url: https://me:{BOT_TOKEN}@reports.example.com", "holds credentials"),
        (f"dashboard_url: https://reports.example.com/?token={BOT_TOKEN}", "holds credentials"),
        ("dashboard_url: https://reports.example.com/#/events/{event_id}", "template under diff_url"),
    ],
)
def test_a_bad_config_is_refused_without_echoing_it(project, run, servers, text, expected):
    project.write("seawall.yml", f"\ufeffalerts:\r\n  {text}\r\n")
    result = run("09:11", "notify")
    assert (result.exit_code, servers.requests) == (2, [])
    assert expected in result.stderr
    assert not any(secret in result.stderr for secret in (ROUTING_KEY, HOOK_SECRET, BOT_TOKEN))
