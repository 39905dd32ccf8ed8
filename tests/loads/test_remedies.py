"""What models get after a person has answered a hidden change."""

from types import SimpleNamespace

import pytest

from tests.conftest import warehouse_fixture
from tests.support.running import seawall
from tests.support.stories import describe, time_of

pytestmark = pytest.mark.dbt2
warehouse = warehouse_fixture("duckdb", "postgres", "dbt2")

# By source, the column that each of three loads fills.
FILLED = {
    "twice": ["amount", "total", "total_sum"],
    "undone": ["amount", "total", "amount"],
    "plain": ["amount", "total", "total"],
    "pinned": ["amount", None, None],
}
MODELS = {
    "twice": "select amount from {{ seawall.source('s', 'twice') }}",
    "undone": "select amount from {{ seawall.source('s', 'undone') }}",
    "new_name": "select total as amount from {{ source('s', 'plain') }}",
    "both_names": "select coalesce(total, amount) as amount from {{ source('s', 'plain') }}",
    "pinned": "select amount from {{ seawall.source('s', 'pinned', version=1) }}",
}
CONTRACT = """
source: s.pinned
contract_version: "1.0"
slo_tier: 1
fields: [{name: id, type: integer}, {name: amount, type: integer}]
"""


@pytest.fixture(scope="module")
def story(warehouse, new_project):
    project = new_project(warehouse)
    project.set_sources({f"s.{name}": None if name == "pinned" else {"slo_tier": 1} for name in FILLED})
    project.write("contracts/pinned.yml", CONTRACT)
    seawall(project, "sync").succeeded()
    warehouse.execute(
        *(f"create table raw.{name} (id integer, _fivetran_synced timestamp)" for name in FILLED)
    )
    for number in range(3):
        for name, columns in FILLED.items():
            column, rows = columns[number], f"n, date '2026-03-0{number + 1}'"
            if column:
                warehouse.execute(f"alter table raw.{name} add column if not exists {column} integer")
            names, values = (f", {column}", ", n") if column else ("", "")
            warehouse.execute(
                f"insert into raw.{name} (id, _fivetran_synced{names}) "
                f"select {rows}{values} from generate_series(1, 100) as ids (n)"
            )
        project.run_operation("seawall.detect", now=time_of(number)).succeeded()
        if number == 1:
            project.dbt("run", "--select", "package:seawall", now=time_of(1)).succeeded()
            for source_id in ("s.undone", "s.plain"):
                seawall(project, "resolve", source_id, "--as", "remapped", now=time_of(1)).succeeded()
            bump = ("contract", "bump", "s.pinned", "--keep-old", "--sunset", "2099-01-01")
            seawall(project, *bump, now=time_of(1)).succeeded()
    seawall(project, "resolve", "s.twice", "--as", "remapped", now=time_of(2)).succeeded()
    project.set_models(**MODELS)
    run = project.dbt("run", "--exclude", "package:seawall", now=time_of(3))
    return SimpleNamespace(project=project, warehouse=warehouse, run=run)


@pytest.mark.parametrize("model", ["twice", "undone", "both_names"])
def test_every_row_has_its_value(story, model):
    assert story.warehouse.value(f"select count(amount) from analytics.{model}") == 300


def test_going_back_after_a_remap_is_no_event(story):
    assert sorted(map(describe, story.project.events("s.undone"))) == [
        "column_add total: auto_migrated",
        "column_rename amount>total: remapped",
    ]


def test_the_new_name_alone_lacks_the_earlier_rows_so_its_reader_is_held(story):
    assert "select coalesce(total, amount)" in story.run.messages["new_name"]


def test_a_pin_on_a_column_that_was_left_empty_fails_as_on_one_that_is_gone(story):
    assert "amount is not in the table" in story.run.output
