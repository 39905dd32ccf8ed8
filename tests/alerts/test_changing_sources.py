"""Sources are renamed, left out and lose their schema, through real dbt, while their pages are open."""

import shlex
from types import SimpleNamespace

import pytest

from tests.conftest import warehouse_fixture
from tests.support.alert_servers import AlertServers
from tests.support.running import seawall
from tests.support.stories import contract

warehouse = warehouse_fixture("duckdb", "postgres")
TIER_1 = {"slo_tier": 1, "notify": "pagerduty"}
STRIPE = {
    "name": "stripe",
    "schema": "stripe",
    "tables": [{"name": f"table_{n:02}", "config": {"meta": {"seawall": TIER_1}}} for n in range(27)],
}


@pytest.fixture(scope="module")
def day(warehouse, new_project):
    project, seen = new_project(warehouse), SimpleNamespace()

    def check(time, name, version, *tables):
        leads = contract(version, id="int")
        declared = [
            {"name": table, "config": {"meta": {"seawall": TIER_1 | {"owner": table}}}} for table in tables
        ]
        meta = {"seawall": {"slo_tier": 2, "contract_version": version}}
        declared.append({"name": "leads", "config": {"meta": meta}, "columns": leads["columns"]})
        project.set_sources([{"name": name, "tables": declared}, STRIPE])
        selection = [] if time == "09:00" else ["--select", "other"]
        project.dbt("run", *selection, now=f"2031-04-07T{time}").succeeded()

    def run(time, *arguments):
        return seawall(project, *arguments, now=f"2031-04-07T{time}", **servers.variables()).succeeded()

    def notify(time):
        return sorted(
            f"{each['kind']} {each['source_id']}" for each in run(time, "notify", "-f", "json").json()
        )

    warehouse.execute(
        "create schema stripe",
        *(f"create table stripe.{table['name']} (id integer)" for table in STRIPE["tables"]),
        *(f"create table raw.{name} (id integer, fee integer)" for name in ("orders", "refunds", "carts")),
        "create table raw.leads (id integer)",
    )
    if warehouse.name == "postgres":
        user = warehouse.profile_output()["user"]
        warehouse.execute(
            f"grant usage on schema stripe to {user}",
            f"grant select on all tables in schema stripe to {user}",
        )
    project.set_models(other="select 1 as one")
    with AlertServers() as servers:
        check("09:00", "shop", "1.0", "orders", "refunds", "carts")
        warehouse.execute(*(f"alter table raw.{name} drop column fee" for name in ("orders", "refunds")))
        check("09:10", "shop", "1.1", "orders", "refunds", "carts")
        seen.first = notify("09:11")

        warehouse.execute("alter table raw.carts drop column fee")
        check("09:15", "store", "1.1", "orders", "refunds", "carts")
        check("09:20", "store", "1.1", "orders")
        seen.renamed, seen.late = notify("09:21"), notify("10:00")
        run("10:01", "resolve", "store.refunds")
        seen.closed = notify("10:02")

        warehouse.execute("drop schema stripe cascade")
        check("10:10", "store", "1.1", "orders", "carts")
        seen.schema_gone = notify("10:11")
        (seen.page,) = [
            each for each in servers.incidents if "schema" in each.triggers[0]["payload"]["summary"]
        ]
        command = seen.page.triggers[0]["payload"]["custom_details"]["Next, to say that you are on it"]
        run("10:12", *shlex.split(command)[1:])
        seen.acknowledged = notify("10:13")
    return seen


def test_a_rename_repeats_nothing_and_an_undeclared_source_is_still_told_once(day):
    assert day.first == ["contract shop.leads", "trigger shop.orders", "trigger shop.refunds"]
    assert day.renamed == ["trigger store.carts"]


def test_an_undeclared_source_is_escalated_only_once_it_is_declared_again(day):
    assert day.late == ["escalate store.orders"]
    assert "escalate store.carts" in day.schema_gone


def test_closing_an_undeclared_source_resolves_its_page(day):
    assert day.closed == ["resolve store.refunds"]


def test_a_lost_schema_is_one_page_whose_command_acknowledges_it(day):
    assert day.schema_gone == ["escalate store.carts", "trigger stripe.table_00"]
    assert (
        ".stripe is gone, or this role cannot see it: 27 sources"
        in day.page.triggers[0]["payload"]["summary"]
    )
    assert (day.acknowledged, day.page.status) == (["acknowledge stripe.table_00"], "acknowledged")
