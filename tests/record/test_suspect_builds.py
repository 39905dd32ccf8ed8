"""A table is narrowed in the middle of the 11:00 build, after its check and before its models."""

import shlex
from decimal import Decimal
from types import SimpleNamespace

import pytest

from tests.conftest import warehouse_fixture
from tests.support.running import seawall, words

warehouse = warehouse_fixture("duckdb", "postgres")

SOURCE = "{{ source('shop', 'orders') }}"
OTHER = "{{ ref('other') }}"
NEW_ROWS = "{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"
NARROW = "{{ 'alter table raw.orders alter column fee type numeric(10,0)' if var('narrow', false) }}"
SNAPSHOT = {"strategy": "timestamp", "unique_key": "id", "updated_at": "loaded_at"}


def at(time):
    return f"2031-04-09T{time}:00Z"


@pytest.fixture(scope="module")
def story(warehouse, new_project):
    project, seen = new_project(warehouse), SimpleNamespace()

    def load(number, time):
        warehouse.execute(f"insert into raw.orders values ({number}, {number}.25, '2031-04-09 {time}:00')")

    def run(time, *arguments):
        return seawall(project, *arguments, now=at(time)).succeeded()

    def fees(table):
        return [row["fee"] for row in warehouse.rows(f"select fee from analytics.{table} order by id")]

    warehouse.execute("create table raw.orders (id integer, fee numeric(10,2), loaded_at timestamp)")
    if warehouse.name == "postgres":
        warehouse.execute(f"alter table raw.orders owner to {warehouse.profile_output()['user']}")
    project.set_sources({"shop.orders": {"slo_tier": 1}})
    project.set_models(
        other=f'{{{{ config(post_hook="{NARROW}") }}}} select 1 as one',
        orders=f"select id, cast(fee as numeric(10,2)) as fee, loaded_at from {SOURCE}, {OTHER}",
        fees=f"{{{{ config(materialized='incremental') }}}} select * from {{{{ ref('orders') }}}} {NEW_ROWS}",
    )
    history = {"name": "history", "relation": "ref('orders')", "config": SNAPSHOT}
    project.write("snapshots/history.yml", {"snapshots": [history]})
    load(1, "08:30")
    project.dbt("build", now=at("09:00")).succeeded()
    project.dbt("run", "--select", "other", now=at("10:00")).succeeded()
    load(2, "10:30")
    project.dbt(
        "build", "--exclude", "package:seawall", "--vars", "{narrow: true}", now=at("11:00")
    ).succeeded()
    seen.taken = fees("fees"), fees("history")
    seen.detection = project.dbt("run", "--select", "other", now=at("12:00")).succeeded()
    seen.builds = project.rows("seawall_log_builds", order_by="check_number")
    (event,) = project.events()
    seen.event = run("12:01", "events", event["event_id"]).stdout
    seen.plan = run("12:01", "backfill", "shop.orders", "-f", "json").json()
    seen.text = run("12:01", "backfill", "shop.orders").stdout
    seen.cleared = run("12:01", "backfill", "shop.orders", "--changed-at", at("11:30"), "-f", "json").json()

    warehouse.execute(
        "alter table raw.orders alter column fee type numeric(10,2)",
        "update raw.orders set fee = id + 0.25",
        *(statement for rewind in seen.plan["rewinds"] for statement in rewind["to_rewind"].split("; ")),
    )
    for command in seen.plan["commands"]:
        project.dbt(*shlex.split(command)[1:], now=at("13:00")).succeeded()
    seen.repaired = fees("fees"), fees("history")

    run("14:00", "prune", "--older-than", "1")
    seen.before_pruning = project.rows("seawall_log_builds", order_by="check_number")
    seen.project, seen.run, seen.event_id = project, run, event["event_id"]
    return seen


def test_a_set_of_models_is_stored_once(story):
    everything = (
        '["model.consumer.fees", "model.consumer.orders", "model.consumer.other", '
        '"snapshot.consumer.history"]'
    )
    assert [row["models"] for row in story.builds] == [everything, '["model.consumer.other"]', None, None]
    assert [row["model_set"] for row in story.builds[2:]] == [row["model_set"] for row in story.builds[:2]]
    assert [row["finished_at"].hour for row in story.builds] == [9, 10, 11, 12]


def test_the_run_that_pauses_names_the_build(story):
    assert (
        "Seawall: 1 earlier build may have taken the change: 2031-04-09 11:00 UTC (built fees, orders, "
        "history). To repair, see: seawall backfill shop.orders --target prod"
    ) in story.detection.output


def test_the_event_names_the_build_and_its_models(story):
    assert words(story.event).count("Invocation") == 1
    assert (
        f"Invocation {story.builds[2]['check_id'][:8]} ran from 2031-04-09 11:00 UTC "
        "to 2031-04-09 11:00 UTC: built fees, orders, history"
    ) in words(story.event)


def test_the_backfill_starts_at_the_last_sound_build_of_those_models_and_repairs_them(story):
    assert story.plan["window_start"] == at("09:00")
    needs = {model["name"]: model["need"] for model in story.plan["models"]}
    assert needs == {"orders": "build", "fees": "full_refresh", "history": "rewind"}
    assert story.plan["rewinds"][0]["to_rewind"] in story.text
    assert story.taken == ([Decimal("1.25"), Decimal("2.00")],) * 2
    assert story.repaired == ([Decimal("1.25"), Decimal("2.25")],) * 2


def test_a_known_time_of_change_clears_the_builds_before_it(story):
    cleared = story.cleared
    assert (cleared["suspect_builds"], cleared["rewinds"], cleared["window_start"]) == ([], [], at("11:00"))
    assert cleared["commands"] == ["dbt build --select source:shop.orders+"]


def test_pruning_keeps_a_doubtful_build_and_every_set_that_is_named(story):
    project = story.project
    # The first check has a revision, which would keep its build by itself.
    project.warehouse.execute("delete from analytics_seawall.seawall_log_checks where check_number = 1")
    story.run("13:00", "prune", "--older-than", "0")
    rows = project.rows("seawall_log_builds", order_by="check_number")
    assert {row["model_set"] for row in rows} == {row["model_set"] for row in rows if row["models"]}
    assert "built fees, orders, history" in words(story.run("13:00", "events", story.event_id).stdout)

    story.run("14:00", "prune", "--older-than", "0")
    hours = [row["finished_at"].hour for row in project.rows("seawall_log_builds", order_by="check_number")]
    assert (len(story.before_pruning), hours) == (6, [10, 12, 13, 13])
    assert "Invocation" not in story.run("14:00", "events", story.event_id).stdout


def test_a_build_at_whose_end_nothing_had_changed_is_not_in_doubt(story):
    assert [row["is_unchanged"] for row in story.builds] == [True, True, False, True]
    project = story.project
    project.warehouse.execute("alter table raw.orders drop column loaded_at")
    result = project.dbt("run", "--select", "other", now=at("15:00")).succeeded()
    assert ("1 new change" in result.output, "may have taken" in result.output) == (True, False)
    assert story.run("15:01", "backfill", "shop.orders", "-f", "json").json()["suspect_builds"] == []


def test_a_build_that_cannot_be_recorded_succeeds_and_stays_in_doubt(project):
    warehouse = project.warehouse
    warehouse.execute("create table raw.orders (id integer, fee integer)")
    project.set_sources({"shop.orders": {"slo_tier": 1}})
    renaming = "alter table analytics_seawall.seawall_log_builds rename column {} to {}"
    hook = renaming.format("finished_at", "broken")
    project.set_models(
        orders=f"{{{{ config(post_hook='{hook}') }}}} select id from {SOURCE}", other="select 1 as one"
    )
    assert "could not be written" in project.dbt("run", now=at("09:00")).succeeded().output
    warehouse.execute(renaming.format("broken", "finished_at"), "alter table raw.orders drop column fee")
    pausing = project.dbt("run", "--select", "other", now=at("10:00")).succeeded()
    assert "may have taken the change: 2031-04-09 09:00 UTC (has not finished)" in pausing.output
    plan = seawall(project, "backfill", "shop.orders", "-f", "json", now=at("10:01")).json()
    found = [(build["started_at"], build["finished_at"], build["models"]) for build in plan["suspect_builds"]]
    assert found == [(at("09:00"), None, None)]
    assert [row["models"] for row in project.rows("seawall_log_builds")] == ['["model.consumer.other"]']
    seawall(project, "prune", "--older-than", "0", now=at("10:02")).succeeded()
