"""Real dlt loads a producer's records, which then change. A source for each case, and four dbt runs."""

import re
from types import SimpleNamespace

import pytest

from tests.conftest import warehouse_fixture
from tests.support.loaders import load_with_dlt
from tests.support.running import seawall
from tests.support.stories import describe, time_of

pytestmark = pytest.mark.dbt2
warehouse = warehouse_fixture("duckdb", "postgres", "dbt2")


def order(number, **changes):
    """A change to None leaves the key out."""
    record = {"id": number, "amount": number * 7 % 90, "city": ("Oslo", "Lima", "Pune")[number % 3]} | changes
    return {key: value for key, value in record.items() if value is not None}


def orders(load, count=120, change=lambda number: {}):
    return [order(number, **change(number)) for number in range(load * 1000, load * 1000 + count)]


def renamed(number):
    return {"amount": None, "total": number * 7 % 90}


def dropped(number):
    return {"amount": None}


def payload(**keys):
    return lambda number: {"payload": {"kind": "card", "lines": [{"sku": "a"}]} | keys}


BEFORE = payload(zip="0150", fee=1, note=["x"], card={"last4": "4242"})
AFTER = payload(postcode="0150", fee="1.00", rush=True, card={"last4": "4242"})
# The records of the four loads.
LOADS = {
    "steady": [orders(0), orders(1), orders(2), []],
    "renamed": [orders(0), orders(1, change=renamed), orders(2, change=renamed), []],
    "replaced": [orders(0), orders(0, change=renamed), [], []],
    "merged": [orders(0), orders(0, 60, renamed), [], []],
    "midway": [orders(0), orders(1, change=lambda n: renamed(n) if n % 1000 >= 60 else {}), [], []],
    "dropped": [orders(0), orders(1, change=dropped), orders(2), []],
    "trickle": [orders(0), orders(1, 10, dropped), orders(2, 45, dropped), []],
    "swapped_key": [orders(0), orders(1, change=lambda n: {"city": None, "shop": f"s{n % 4}"}), [], []],
    "retyped": [
        orders(0),
        orders(1, change=lambda n: {"amount": f"{n} EUR"} if n % 4 else {}),
        orders(2),
        [],
    ],
    "tier_3": [orders(0), orders(1, change=lambda n: {"amount": "free"}), [], []],
    "declared": [orders(0), orders(1, change=renamed), orders(2, change=renamed), []],
    "documents": [orders(0, change=BEFORE), orders(1, change=AFTER), [], []],
}
SETTINGS = {
    "replaced": {"write_disposition": "replace"},
    "merged": {"write_disposition": "merge", "primary_key": "id"},
    "documents": {"columns": {"payload": {"data_type": "json"}}},
}
CONTRACT = """
source: s.declared
contract_version: "1.0"
slo_tier: 1
additional_fields: false
fields:
  - {name: id, type: bigint}
  - {name: amount, type: bigint, nullable: false}
  - {name: city, type: string}
quality_gates: [{name: amount_not_null, mode: block}]
"""
DOCUMENTS = """
source: s.documents
contract_version: "1.0"
slo_tier: 1
fields:
  - {name: payload, type: object, fields: [{name: zip, type: string}, {name: fee, type: number}]}
"""


@pytest.fixture(scope="module")
def story(warehouse, new_project):
    project, runs = new_project(warehouse), []
    if warehouse.name == "postgres":
        warehouse.execute(f"grant create on schema raw to {warehouse.dbt_role}")
    entries = {f"s.{name}": {"slo_tier": 1} for name in LOADS}
    project.set_sources(entries | {"s.tier_3": {"slo_tier": 3}, "s.declared": None, "s.documents": None})
    project.write("contracts/declared.yml", CONTRACT)
    project.write("contracts/documents.yml", DOCUMENTS)
    project.set_models(**{name: f"select * from {{{{ source('s', '{name}') }}}}" for name in LOADS})
    project.set_models(
        renamed="select id, amount from {{ seawall.source('s', 'renamed') }}",
        declared="select * from {{ seawall.source('s', 'declared') }}",
    )
    seawall(project, "sync").succeeded()
    seen = SimpleNamespace(project=project, warehouse=warehouse, runs=runs)
    for number in range(4):
        tables = [
            {"name": name, "records": loads[number], **SETTINGS.get(name, {})}
            for name, loads in LOADS.items()
            if loads[number]
        ]
        if tables:
            load_with_dlt(project, tables)
        if number == 2:
            seen.violations = seawall(project, "violations", "-f", "json").json()
            seawall(project, "resolve", "s.renamed", "--as", "remapped", now=time_of(1)).succeeded()
            seen.bump = seawall(project, "contract", "bump", "s.declared", now=time_of(1)).succeeded()
            seawall(project, "contract", "bump", "s.documents", now=time_of(1)).succeeded()
        runs.append(
            project.dbt("run", *(["--exclude", "package:seawall"] if number else []), now=time_of(number))
        )
    return seen


EXPECTED = {
    "steady": [],
    "renamed": ["column_add total: auto_migrated", "column_rename amount>total: remapped"],
    "replaced": ["column_add total: auto_migrated", "column_rename amount>total: paused"],
    "merged": ["column_add total: auto_migrated", "column_rename amount>total: paused"],
    "midway": ["column_add total: auto_migrated", "column_rename amount>total: paused"],
    "dropped": ["column_drop amount: reverted"],
    "trickle": ["column_drop amount: paused"],
    "swapped_key": ["column_add shop: auto_migrated", "column_drop city: paused"],
    "retyped": ["type_change amount: reverted"],
    "tier_3": ["column_add amount__v_text: auto_migrated"],
    "declared": ["column_add total: auto_migrated", "column_rename amount>total: contract_updated"],
    "documents": [
        "column_add payload.rush: auto_migrated",
        "column_drop payload.note: contract_updated",
        "column_rename payload.zip>payload.postcode: contract_updated",
        "type_change payload.fee: contract_updated",
    ],
}


def hints(story, name):
    found = [event["hint"] for event in story.project.events(f"s.{name}") if event["hint"]]
    return [re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC", "TIME", hint) for hint in found]


@pytest.mark.parametrize("name", EXPECTED)
def test_each_source_gets_exactly_its_events(story, name):
    assert sorted(map(describe, story.project.events(f"s.{name}"))) == EXPECTED[name]


def test_the_run_that_finds_a_change_holds_its_readers(story):
    held = [{name for name in LOADS if run.statuses[name] == "error"} for run in story.runs]
    lasting = {"replaced", "merged", "midway", "swapped_key"}
    assert held == [set(), set(LOADS) - {"steady", "trickle", "tier_3"}, *[lasting | {"trickle"}] * 2]
    assert story.warehouse.value("select count(*) - count(amount) from analytics.merged") == 0


def test_each_event_gives_its_evidence(story):
    lost = "is null in all 120 rows loaded since TIME; it was 0% before."
    assert hints(story, "renamed") == [f"amount {lost} total is filled instead."]
    assert hints(story, "swapped_key") == [f"city {lost} It may have become shop, which is new."]
    assert hints(story, "trickle") == [f"amount {lost.replace('120', '55')}"]
    assert hints(story, "midway") == [
        "amount is null in all 60 rows loaded since TIME that have total; it was 0% before."
    ]
    assert hints(story, "retyped") == [
        "amount is null in 90 of 120 rows loaded since TIME, as its value is in amount__v_text."
    ]
    assert "payload.fee has the type string in 120 of 120 rows loaded since TIME." in hints(
        story, "documents"
    )
    assert "amount is null in all 120 rows" in story.runs[1].messages["renamed"]


def test_too_few_rows_are_not_yet_known(story):
    assert "s.trickle: no value for amount in its latest rows. They are too few" in story.runs[1].output


def test_a_remap_gives_old_and_new_rows_under_the_old_name(story):
    rows = story.warehouse.rows("select id, amount from analytics.renamed order by id")
    assert [(row["id"], row["amount"]) for row in rows] == [
        (record["id"], record["amount"]) for load in range(3) for record in orders(load)
    ]


def test_a_contract_declares_the_rename_while_the_old_column_exists(story):
    assert [
        (v["kind"], v["column_name"])
        for v in story.violations
        if v["source_id"] == "s.declared" and v["kind"] != "gate_failure"
    ] == [
        ("missing_column", "amount"),
        ("unexpected_column", "total"),
    ]
    assert "amount stays in the table" in story.bump.stdout
    assert "renamed_from: amount" in (story.project.path / "contracts/declared.yml").read_text(
        encoding="utf-8"
    )
    assert story.warehouse.rows("select count(*) as n, count(total) as filled from analytics.declared") == [
        {"n": 360, "filled": 360}
    ]
    assert [
        v for v in seawall(story.project, "violations", "-f", "json").json() if v["source_id"] == "s.declared"
    ] == []


def test_a_contract_follows_the_paths_inside_json(story):
    text = (story.project.path / "contracts/documents.yml").read_text(encoding="utf-8")
    assert "{name: postcode, type: string, renamed_from: zip}, {name: fee, type: string}" in text


def test_the_log_keeps_one_row_of_state_for_a_source(story):
    assert sorted(row["source_id"] for row in story.project.rows("seawall_log_loads")) == sorted(
        f"s.{name}" for name in LOADS if name != "tier_3"
    )
