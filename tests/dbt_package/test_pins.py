"""Pins through real dbt: where they come from, what refreshes them, and how they end."""

from datetime import datetime

import pytest

from seawall.consumers.pins import contract_pins, declared_pins
from seawall.contracts.loading import load_paths
from seawall.dbt_project.project import DbtProject
from tests.support.running import seawall

pytestmark = pytest.mark.dbt2

PINNED = "select id from {{ seawall.source('shop', 'orders', version=1) }}"


def day(number):
    return datetime(2031, 4, number, 9)  # noqa: DTZ001


def exposure(name, pins, /, **owner):
    return {
        "name": name,
        "type": "dashboard",
        "owner": owner,
        "depends_on": ["ref('plain')"],
        "config": {"meta": {"seawall": {"pins": pins}}},
    }


def set_contract(project, consumers):
    contract = {"source": "shop.orders", "contract_version": "1.2.0", "consumers": consumers}
    project.write("contracts/orders.yml", contract | {"fields": [{"name": "id", "type": "number"}]})
    seawall(project, "sync").succeeded()


def pins(project):
    rows = project.rows("pins")
    assert {(row["contract_name"], row["contract_version"]) for row in rows} <= {("shop.orders", "1.2.0")}
    return {row["consumer_team"]: (row["pinned_in"], row["first_seen"], row["last_seen"]) for row in rows}


@pytest.mark.parametrize("project", ["duckdb", "postgres"], indirect=True)
def test_builds_refresh_the_pins_that_they_select_and_removed_pins_end(project):
    project.warehouse.execute("create table raw.orders (id integer)")
    project.set_sources({"shop.orders": None})
    set_contract(project, [{"name": "finance", "version": 1}, {"name": "O'Hara", "version": "1.0"}, "free"])
    project.set_models(
        plain="select 1 as id",
        ledger="{{ config(meta={'owner': 'finance'}) }}" + PINNED,
        inlined="{{ config(materialized='ephemeral') }}" + PINNED,
        reader="select * from {{ ref('inlined') }}",
    )
    exposures = [
        exposure("board", {"shop.orders": 1}, name="execs"),
        exposure("typo", {"shop.order": 1, "shop.orders": "latest"}, email="a@example.com"),
    ]
    project.write("models/exposures.yml", {"exposures": exposures})

    first = project.dbt("run", "--select", "pins", "ledger", "plain", now=day(1)).succeeded()
    assert "the pin of typo on shop.order is ignored, because no watched source" in first.output
    assert "'latest' is no version" in first.output
    project.dbt("run", "--select", "ledger", "reader", now=day(2)).succeeded()
    assert pins(project) == {
        "finance": ("contract, model", day(1), day(2)),
        "O'Hara": ("contract", None, None),
        "execs": ("exposure", day(1), day(1)),
        "inlined": ("model", day(2), day(2)),
    }
    assert len(project.rows("seawall_log_pins")) == 5, "an unchanged set is logged once"
    in_python = declared_pins(DbtProject.find(project.path)).pins
    in_python += contract_pins("shop.orders", load_paths([project.path / "contracts"]).definitions)
    assert {(p.team, str(p.major), p.pinned_in) for p in in_python if p.source_id == "shop.orders"} == {
        (row["consumer_team"], row["contract_version"], row["pinned_in"])
        for row in project.rows("seawall_log_pins")
    }

    set_contract(project, ["finance"])
    project.set_models(ledger="select 1 as id", inlined="select 1 as id")
    project.write("models/exposures.yml", {"exposures": []})
    project.run_operation("seawall.detect", now=day(2)).succeeded()
    assert pins(project) == {}
