"""A baseline and a pause belong to the table, whatever a checkout calls it, or if it does not declare it."""

from types import SimpleNamespace

import pytest

from tests.support.alert_servers import AlertServers
from tests.support.running import seawall, words
from tests.support.stories import contract, describe, time_of

TIER_1 = {"slo_tier": 1, "owner": "shop"}
TABLES = ["lacked", "off", "renamed", "renamed_later", "repointed", "spare", "left", "right", "twin", "gone"]
TABLES += ["remapped"]
LONG_NAME = "a_table_whose_name_is_longer_than_the_sixty_three_bytes_that_postgres_keeps"
FEE = contract("1.0", id="integer", fee="decimal(10,2)")


def table(name, identifier=None, entry=TIER_1):
    entry = dict(entry)
    columns = {"columns": entry.pop("columns")} if "columns" in entry else {}
    return {"name": name, "identifier": identifier or name, "config": {"meta": {"seawall": entry}}, **columns}


def deploy(project, **tables_by_source):
    """A checkout with these sources, and for each a model named after its label."""
    for model in project.path.glob("models/*.sql"):
        model.unlink()
    project.set_sources([{"name": source, "tables": tables} for source, tables in tables_by_source.items()])
    project.set_models(unrelated="select 1 as one")
    for source, tables in tables_by_source.items():
        for name in (declared["name"] for declared in tables):
            project.set_models(
                **{f"{source}_{name}": f"select * from {{{{ seawall.source('{source}', '{name}') }}}}"}
            )


def narrow(project, *names):
    """Snowflake cannot narrow a column in place."""
    for name in names:
        project.warehouse.execute(
            f"drop table raw.{name}", f"create table raw.{name} (id integer, fee decimal(10,0), z date)"
        )


def held(result):
    return {name for name, status in result.statuses.items() if status == "error"}


def states(project):
    return {
        row["source_id"]: (row["pipeline_status"], row["check_status"])
        for row in project.rows("pipeline_status")
    }


@pytest.fixture(scope="module")
def story(warehouse, new_project):
    project = new_project(warehouse)
    seen, clock = SimpleNamespace(project=project), map(time_of, range(100))

    def run(*arguments):
        return project.dbt("run", *(arguments or ["--exclude", "package:seawall"]), now=next(clock))

    def notify(now=None):
        seawall(project, "notify", now=str(now or next(clock)), **servers.variables()).succeeded()
        return sorted(
            incident.status for incident in servers.incidents if "escalated" not in incident.dedup_key
        )

    warehouse.execute(
        *(f"create table raw.{name} (id integer, fee decimal(10,2), z date)" for name in TABLES)
    )
    steady = [table("lacked"), table("off"), table("spare", entry={})]
    first = [table("renamed", entry=TIER_1 | FEE), table("renamed_later"), table("remapped")]
    pointers = [table("repointed"), table("left"), table("right"), table("twin"), table("alias", "twin", {})]
    deploy(project, shop=[*steady, *pointers, table("gone")], old=first)
    run("--select", "*").succeeded()

    with AlertServers() as servers:
        narrow(project, "lacked", "renamed_later", "repointed", "twin", "gone")
        warehouse.execute("alter table raw.remapped rename column fee to charge")
        seen.first, seen.paged = run(), notify()
        seawall(project, "resolve", "old.remapped", "--as", "remapped").succeeded()
        seen.ids = {event["source_id"]: event["event_id"] for event in project.events()}
        seen.before = notify()

        deploy(project, old=first)
        project.set_models(by_name="select * from raw.lacked", unaware="select * from raw.off")
        narrow(project, "off")
        seen.older, seen.older_states, seen.older_pages = run(), states(project), notify()

    # As two tables change, one deploy renames a source, swaps two labels, repoints one and removes one.
    narrow(project, "renamed", "left")
    pointers[:3] = [table("repointed", "spare"), table("left", "right"), table("right", "left")]
    deploy(project, shop=[*steady[:2], *pointers], new=first)
    project.set_models(by_name="select * from raw.repointed")
    seen.main, seen.main_states = run(), states(project)
    seen.events = project.events()
    seen.remaps = seawall(project, "remaps", "--format", "json").succeeded().json()
    seen.commands = [
        seawall(project, *command.split())
        for command in (
            "override new.renamed_later --for 1h --reason why",
            "override new.renamed_later --end",
            "ack new.renamed",
            "events new.renamed",
            "violations",
            "gates",
            "digest",
            "backfill new.remapped --skip --reason why",
            "remaps new.remapped --remove fee",
            "prune",
            "report",
        )
    ]

    warehouse.execute("drop table raw.gone")
    seen.closing = seawall(project, "resolve", "shop.gone", "new.renamed_later", "--note", "why").succeeded()
    seen.closed = run()

    deploy(project, old=first)
    seen.back = run()
    return seen


def told(events, source_id):
    return [describe(event) for event in events if event["source_id"] == source_id]


def test_a_checkout_that_lacks_the_source_ends_no_event_and_no_page(story):
    assert story.older_states["shop.lacked"] == ("paused", "not_declared")
    assert "no longer declared: shop.alias, shop.gone, shop.lacked" in story.older.output
    assert story.before.count("triggered") == 2
    assert story.older_pages == sorted([*story.before, "triggered"])
    assert "shop_lacked" in held(story.main)
    assert [event["event_id"] for event in story.events if event["source_id"] == "shop.lacked"] == [
        story.ids["shop.lacked"]
    ]


def test_that_checkout_holds_its_own_readers_of_the_table(story):
    assert held(story.older) == {"by_name", "unaware", "old_renamed_later"}
    assert "This checkout does not declare the source" in story.older.messages["by_name"]
    assert told(story.events, "shop.off") == ["type_change fee: paused"]


def test_a_renamed_source_keeps_its_baseline_events_and_remaps(story):
    assert told(story.events, "new.renamed") == ["type_change fee: paused"]
    (event,) = (event for event in story.events if event["source_id"] == "new.renamed_later")
    assert (event["event_id"], event["detected_at"]) == (story.ids["old.renamed_later"], time_of(1))
    assert [(row["source_id"], row["old_name"].lower()) for row in story.remaps] == [("new.remapped", "fee")]
    assert not [source_id for source_id in story.main_states if source_id.startswith("old.")]


def test_a_pause_follows_the_table_and_not_the_label(story):
    assert held(story.main) == {
        *("shop_lacked", "shop_off", "shop_right", "shop_twin", "shop_alias", "by_name"),
        *("new_renamed", "new_renamed_later"),
    }
    assert story.main_states["shop.repointed"] == ("running", "checked")
    parked = {source_id.lower(): state for source_id, state in story.main_states.items() if "@" in source_id}
    assert parked == {"shop.repointed@raw.repointed": ("paused", "not_declared")}


def test_a_second_label_of_a_paused_table_holds_its_readers_too(story):
    assert "because source shop.twin changed" in story.first.messages["shop_alias"]


def test_the_commands_work_under_the_new_name(story):
    assert [(result.exit_code, result.stderr) for result in story.commands if result.exit_code > 1] == []
    assert "Acknowledged" in story.commands[2].stdout
    assert "fee changed from" in words(story.commands[3].stdout).lower()
    assert (
        story.project.rows("pipeline_status", "source_id = 'old.renamed_later'")[0]["override_ended_by"]
        == "ann"
    )
    assert story.project.rows("remaps") == []


def test_a_source_that_is_really_gone_is_closed_in_one_command(story):
    assert story.main_states["shop.gone"] == ("paused", "not_declared")
    assert "Closed shop.gone, which is no longer declared, and ended 1 event" in words(story.closing.stdout)
    assert "shop.gone" not in story.closed.output
    assert "shop.gone" not in states(story.project)
    assert told(story.project.events(), "shop.gone") == ["type_change fee: unwatched"]


def test_the_old_name_finds_what_was_done_under_the_new_one(story):
    assert held(story.back) == {"old_renamed"}
    assert told(story.project.events(), "old.renamed_later") == ["type_change fee: accepted"]


def test_an_entry_that_a_deploy_leaves_behind_still_applies(postgres_project):
    project = postgres_project
    project.warehouse.execute(
        *(f"create table raw.{name} (id integer, fee decimal(10,2), z date)" for name in ("orders", "gone"))
    )
    gate = {"name": "id_not_null", "mode": "block"}
    project.write("contracts/shop.yml", {"source": "shop.orders", **TIER_1, "quality_gates": [gate]})
    deploy(project, shop=[{"name": "orders"}, table("gone")])
    seawall(project, "sync").succeeded()
    project.dbt("run").succeeded()

    narrow(project, "orders", "gone")
    deploy(project, store=[{"name": "orders"}])
    project.set_models(hidden="select * from {{ var('place', 'raw') }}.gone")
    result = project.dbt("run", "--exclude", "package:seawall")
    assert held(result) == {"store_orders", "hidden"}
    assert "still calls source store.orders by its former name, shop.orders" in result.output
    assert "fee changed" in result.messages["hidden"]

    seawall(project, "resolve", "shop.orders").succeeded()
    project.warehouse.execute(
        "insert into raw.orders values (null, 1, null)", "alter table raw.gone alter fee type decimal(10,2)"
    )
    result = project.dbt("run", "--exclude", "package:seawall")
    assert (held(result), "failed its gates" in result.messages["store_orders"]) == ({"store_orders"}, True)


def test_a_name_is_the_table_that_postgres_resolves_it_to(postgres_project):
    project = postgres_project
    project.warehouse.execute(
        f"create table raw.{LONG_NAME} (id integer, fee decimal(10,2), z date)",
        'create table raw."Cased" (id integer)',
        'create table raw."Folded" (id integer, fee decimal(10,2))',
        "create table raw.folded (id integer, fee decimal(10,2), z date)",
    )
    unquoted = {"quoting": {"identifier": False}}
    deploy(
        project,
        shop=[table("long", LONG_NAME), table("cased", "Cased"), table("folded", "Folded") | unquoted],
    )
    project.set_models(other_case='select * from raw."Folded"', by_name=f"select * from RAW.{LONG_NAME[:70]}")
    project.dbt("run").succeeded()

    narrow(project, LONG_NAME, "folded")
    project.warehouse.execute('alter table raw."Cased" rename to cased')
    assert held(project.dbt("run", "--exclude", "package:seawall")) == {
        "shop_long",
        "by_name",
        "shop_cased",
        "shop_folded",
    }
    assert sorted(map(describe, project.events())) == ["table_drop: paused", *["type_change fee: paused"] * 2]
