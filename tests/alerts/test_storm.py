"""One connector renames a column in 40 tables. Each case starts from a copy of that real record."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.alert_servers import API_KEY, slack_text
from tests.support.pristine import keep_pristine, pristine_fixture
from tests.support.project import SCRIPTS
from tests.support.running import seawall, words
from tests.support.waiting import wait_until

STORM = [f"stripe.table_{number:02}" for number in range(40)]
PAYMENTS = {"slo_tier": 1, "owner": "payments"}
OTHERS = {
    "stripe.ledger": PAYMENTS | {"owner": "finance"},
    "stripe.coupons": PAYMENTS | {"slo_tier": 2},
    "stripe.plans": PAYMENTS | {"slo_tier": 2},
    "stripe_eu.payouts": PAYMENTS,
}


def record_storm(project, others):
    sources = dict.fromkeys(STORM, PAYMENTS) | others
    # A lower tier on the same pager is in the same incident.
    sources[STORM[-1]] = PAYMENTS | {"slo_tier": 2, "notify": "pagerduty"}
    tables = [f"raw.{name.split('.')[1]}" for name in sources]
    project.warehouse.execute(
        *(
            f"create table {table} (id integer, amount numeric(10,2), memo varchar, day date)"
            for table in tables
        )
    )
    project.set_sources({name: entry | {"watch_loads": False} for name, entry in sources.items()})
    reads = (f"select amount from {{{{ source{tuple(name.split('.'))} }}}}" for name in sources)
    project.set_models(revenue=" union all ".join(reads))
    project.dbt("run", now="2031-04-07T09:00").succeeded()
    project.warehouse.execute(
        *(f"alter table {table} rename column amount to amount_usd" for table in tables)
    )
    assert project.dbt("run", "--select", "revenue", now="2031-04-07T09:10").statuses["revenue"] == "error"


@pytest.fixture(scope="module")
def recorded(duckdb_warehouse, new_project):
    project = new_project(duckdb_warehouse)
    record_storm(project, OTHERS)
    return keep_pristine(project)


project = pristine_fixture()


@pytest.fixture
def run(project, servers):
    def run(time, *arguments, **variables):
        return seawall(project, *arguments, now=f"2031-04-07T{time}", **servers.bot_variables() | variables)

    return run


@pytest.fixture
def notify(run):
    def notify(time, **variables):
        reports = run(time, "notify", "-f", "json", **variables).succeeded().json()
        return sorted(f"{each['kind']} {each['route']} {each['source_id']}" for each in reports)

    return notify


def of_storm(servers):
    return [each for each in servers.incidents if each.triggers[0]["payload"]["source"] in STORM]


def name_of(incident):
    return incident.triggers[0]["payload"]["custom_details"]["Next, to say that you are on it"].split()[2]


def having(project, column):
    return [event["source_id"] for event in project.events() if event[column]]


def resolve_all_but(project, *source_ids):
    project.warehouse.execute(f"""
        insert into analytics_seawall.seawall_log_actions (event_id, action, resolution, acted_at, acted_by)
        select event_id, 'resolve', 'accepted', detected_at, 'ann'
        from analytics_seawall.seawall_log_events where source_id not in {source_ids}
    """)


def killed_at(project, servers, time, is_last):
    """Runs `notify` until the service has a request that it will never hear the answer to."""
    servers.on_request = lambda request: is_last(request) and (process.kill(), process.wait())
    environment = project.environment(f"2031-04-07T{time}", servers.bot_variables())
    process = subprocess.Popen([SCRIPTS / "seawall", "notify"], cwd=project.path, env=environment)
    assert process.wait(120) < 0
    servers.on_request = lambda request: None
    wait_until(lambda: all(request.status for request in servers.requests))


def is_storm_page(request):
    return request.body.get("payload", {}).get("source") in STORM


def test_one_page_one_escalation_and_one_command(project, run, notify, servers):
    assert notify("09:11") == [
        "trigger pagerduty stripe.ledger",
        "trigger pagerduty stripe.table_00",
        "trigger pagerduty stripe_eu.payouts",
        "trigger slack stripe.coupons",
    ]
    (page,) = of_storm(servers)
    name, details = name_of(page), page.triggers[0]["payload"]["custom_details"]
    assert len(details["Changes"]) == 40
    assert details["To fix the dbt project"] == f"seawall fix {name} --target prod"
    assert [event["source_id"] for event in run("09:12", "events", name, "-f", "json").json()] == STORM

    run("09:12", "resolve", "stripe.ledger", "source:stripe_eu", STORM[1]).succeeded()
    assert notify("09:13") == ["resolve pagerduty stripe.ledger", "resolve pagerduty stripe_eu.payouts"]
    assert notify("09:41") == ["escalate pagerduty (escalation) stripe.table_00"]
    assert name_of(of_storm(servers)[1]) == name
    assert notify("13:11") == ["escalate slack stripe.coupons"]

    said = words(run("13:12", "ack", name).succeeded().stdout)
    assert having(project, "acknowledged_at") == [STORM[0], *STORM[2:]]
    assert f"To accept and resume: seawall resolve {name}" in said
    run("13:13", "resolve", name, "--as", "remapped").succeeded()
    assert having(project, "resolved_at") == ["stripe.ledger", *STORM, "stripe_eu.payouts"]
    notify("13:14")
    assert [each.status for each in of_storm(servers)] == ["resolved", "resolved"]


def test_a_dbt_source_names_all_its_tables_and_a_wrong_name_changes_nothing(project, run):
    refused = run("09:11", "resolve", "stripe", "inc-00000000")
    assert refused.exit_code == 2 and "There is no incident 'inc-00000000'" in refused.stderr
    assert having(project, "resolved_at") == []
    run("09:11", "resolve", "stripe").succeeded()
    assert set(having(project, "resolved_at")) == {*STORM, *OTHERS} - {"stripe_eu.payouts"}


def test_a_later_check_updates_what_it_supersedes_and_pages_for_what_is_new(project, run, notify, servers):
    notify("09:11")
    name = name_of(of_storm(servers)[0])
    run("09:12", "ack", name)
    project.warehouse.execute(
        "alter table raw.table_00 rename column amount_usd to amount_cents",
        *(f"alter table raw.table_0{number} drop column day" for number in (1, 2)),
    )
    project.dbt("run", "--select", "revenue", now="2031-04-07T09:15")
    assert notify("09:16") == ["trigger pagerduty stripe.table_01", "update pagerduty stripe.table_00"]
    run("09:17", "resolve", name).succeeded()
    unresolved = [e for e in project.events() if e["source_id"] in STORM and not e["resolved_at"]]
    assert [(e["source_id"], e["column_name"]) for e in unresolved] == [(STORM[1], "day"), (STORM[2], "day")]
    assert notify("09:18") == ["resolve pagerduty stripe.table_00"]


def test_kills_leave_one_page_and_one_escalation(project, notify, servers):
    killed_at(project, servers, "09:11", is_storm_page)
    notify("09:12")
    killed_at(project, servers, "09:41", is_storm_page)
    notify("09:42")
    assert [len(each.triggers) for each in of_storm(servers)] == [2, 2]


def test_overlapping_runs_on_postgres_page_once_even_if_one_is_killed(postgres_project, servers):
    project = postgres_project
    record_storm(project, {})

    def overlapping(time):
        with ThreadPoolExecutor() as pool:
            now, variables = f"2031-04-07T{time}", servers.variables()
            jobs = [pool.submit(project.seawall, "notify", now=now, env=variables) for _ in "abc"]
        return [job.result().exit_code for job in jobs]

    killed_at(project, servers, "09:11", is_storm_page)
    assert overlapping("09:12") == overlapping("09:41") == [0, 0, 0]
    assert [len(each.triggers) for each in servers.incidents] == [2, 1]
    seawall(project, "ack", name_of(servers.incidents[0])).succeeded()
    assert having(project, "acknowledged_at") == STORM


@pytest.mark.parametrize("status", ["acknowledged", "resolved"])
def test_an_answer_in_pagerduty_reaches_seawall_and_is_not_echoed(project, run, notify, servers, status):
    resolve_all_but(project, *STORM)
    notify("09:11")
    servers.incidents[0].answer(status, "Ana O'Neil", "2031-04-07T11:14:00+02:00")
    for time in ("09:45", "09:46"):
        assert notify(time, SEAWALL_PAGERDUTY_API_KEY=API_KEY) == []
    answers = [(e["source_id"], e["acknowledged_by"], str(e["acknowledged_at"])) for e in project.events()]
    assert [each for each in answers if each[1]] == [
        (name, "Ana O'Neil", "2031-04-07 09:14:00") for name in STORM
    ]
    assert [each.service for each in servers.requests] == ["pagerduty", "pagerduty_api"]


def test_a_failing_api_stops_no_escalation_and_its_answer_later_quiets_both_pages(
    project, notify, run, servers
):
    resolve_all_but(project, *STORM)
    notify("09:11")
    result = run("09:41", "notify", SEAWALL_PAGERDUTY_API_KEY="wrong-key").succeeded()
    assert "could not be read: HTTP 401" in result.stderr and "wrong-key" not in result.stderr
    servers.incidents[1].answer("acknowledged", "Bo", "2031-04-07T09:42:00Z")
    assert notify("09:43", SEAWALL_PAGERDUTY_API_KEY=API_KEY) == ["acknowledge pagerduty stripe.table_00"]
    assert [each.status for each in servers.incidents] == ["acknowledged"] * 2


@pytest.fixture
def only_chat(project):
    resolve_all_but(project, "stripe.coupons", "stripe.plans")


def shown(servers):
    """Each message's first word, and where it is seen."""
    places = {None: "channel", False: "thread", True: "both"}
    return [(each["text"].split()[0], places[each.get("reply_broadcast")]) for each in servers.chat]


def test_the_bot_keeps_one_message_current_and_what_follows_is_in_its_thread(run, notify, servers, only_chat):
    notify("09:11")
    run("09:12", "resolve", "stripe.plans")
    assert (notify("09:13"), notify("09:14")) == (["refresh slack stripe.coupons"], [])
    assert "*Unresolved:* 1 of 2 changes" in slack_text(servers.chat[0]) and len(servers.chat) == 1
    notify("13:11")
    assert shown(servers) == [("ESCALATED,", "channel"), ("ESCALATED,", "both")]
    run("13:12", "ack", "stripe.coupons", "--by", "<!here>")
    notify("13:13")
    assert "*By:* &lt;!here&gt;" in slack_text(servers.chat[0]) and "seawall fix" in slack_text(
        servers.chat[0]
    )
    run("13:14", "resolve", "stripe.coupons")
    notify("13:15")
    assert shown(servers) == [
        ("Resolved", "channel"),
        ("ESCALATED,", "both"),
        ("Acknowledged:", "thread"),
        ("Resolved", "thread"),
    ]
    assert {each["thread_ts"] for each in servers.chat[1:]} == {servers.chat[0]["ts"]}


def test_a_deleted_message_is_posted_again_and_one_that_is_locked_gets_a_reply(
    run, notify, servers, only_chat
):
    notify("09:11")
    servers.chat.clear()
    run("09:12", "ack", "stripe")
    notify("09:13")
    servers.slack_errors["slack_update"] = "edit_window_closed"
    run("09:14", "resolve", "stripe")
    notify("09:15")
    assert shown(servers) == [("Acknowledged:", "channel"), ("Resolved", "both")]
    assert servers.chat[1]["thread_ts"] == servers.chat[0]["ts"]


@pytest.mark.parametrize("is_resolved_meanwhile", [False, True])
def test_a_kill_between_the_post_and_its_record_leaves_one_message(
    project, run, notify, servers, only_chat, is_resolved_meanwhile
):
    killed_at(project, servers, "09:11", lambda request: True)
    if is_resolved_meanwhile:
        run("09:12", "resolve", "stripe")
    notify("09:13")
    assert shown(servers) == [("Resolved" if is_resolved_meanwhile else "[Tier", "channel")]
    assert servers.chat[0]["ts"].endswith(".000001")
