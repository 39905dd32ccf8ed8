"""What only DuckDB has: attached databases, views that keep stale columns, and sources that are files."""

from dataclasses import dataclass

import duckdb
import pytest

from tests.support.project import TARGET_NAME
from tests.support.running import seawall, words
from tests.support.stories import contract, describe, time_of

WHOLE = "select 1::bigint as id, 'a' as note"
NO_NOTE = "select 1::bigint as id"
TEXT_ID = "select 'x' as id, 'a' as note"
PROMISE = contract("1.0", id="bigint", note="varchar")
ENTRY = {"slo_tier": 1, "owner": "producers", "contract_version": PROMISE["contract_version"]}


@dataclass
class Case:
    """The one event of a change, and what `seawall violations` says while it lasts."""

    event: str | None = None
    violation: str | None = None
    location: str | None = None
    ending: str = "reverted"


LOST_NOTE = ("column_drop note", "missing_column")
GONE = ("table_drop", "missing_table")
UNREADABLE = {"event": "access_lost", "violation": "unchecked", "ending": "recovered"}

CASES = {
    "main.twin": Case(),
    "attached.twin": Case(*LOST_NOTE),
    "main.twin_view": Case(*LOST_NOTE),
    "attached.twin_view": Case(),
    "main.broken_view": Case(**UNREADABLE),
    "main.file_view": Case("type_change id", "type_mismatch"),
    "main.vanished_file_view": Case(**UNREADABLE),
    "main.table_then_view": Case(),
    "files.parquet": Case(*LOST_NOTE, "data/changed.parquet"),
    "files.csv": Case("type_change id", "type_mismatch", "data/changed.csv"),
    "files.json": Case(*LOST_NOTE, "data/changed.json"),
    "files.function": Case(*LOST_NOTE, "read_csv('data/piped.txt', delim = '|', header = true)"),
    "files.same_file": Case(*LOST_NOTE, "data/changed.parquet"),
    "files.unchanged": Case(location="data/kept.parquet"),
    "files.vanished": Case(*GONE, "data/vanished.parquet"),
    "files.vanished_csv": Case(*GONE, "data/vanished.csv"),
    "files.vanished_json": Case(*GONE, "read_json('data/vanished.json')"),
    "files.emptied_glob": Case(*GONE, "data/part_*.parquet"),
    "files.half_written": Case(location="data/half.parquet", **UNREADABLE),
    "templated.by_name": Case(*LOST_NOTE),
}
FILES = "changed.parquet changed.csv changed.json kept.parquet half.parquet by_name.parquet viewed.parquet"
VANISHING_FILES = "vanished.parquet vanished.csv vanished.json part_1.parquet"


def declare_sources(project):
    sources = {
        "main": {},
        "attached": {"database": "landing"},
        "files": {},
        "templated": {"config": {"meta": {"external_location": "data/{name}.parquet"}}},
    }
    for source_id, case in CASES.items():
        source, name = source_id.split(".")
        meta = {"seawall": ENTRY} | ({"external_location": case.location} if case.location else {})
        table = {"name": name, "columns": PROMISE["columns"], "config": {"meta": meta}}
        sources[source].setdefault("tables", []).append(table)
    sources["detached"] = {"database": "elsewhere", "tables": [{"name": "twin"}]}
    project.set_sources([{"name": name, **source} for name, source in sources.items()])


def load(project, *statements):
    project.warehouse.execute(f"attach '{project.path}/landing.duckdb'", *statements, "detach landing")


def write_files(project, names, query, options=""):
    for name in names.split():
        duckdb.execute(f"copy ({query}) to '{project.path}/data/{name}' {options}")


def restore(project):
    write_files(project, f"{FILES} {VANISHING_FILES}", WHOLE)
    write_files(project, "piped.txt", WHOLE, "(delimiter '|')")
    tables = ("warehouse.raw.twin", "landing.raw.twin", "raw.behind_view", "raw.behind_broken_view")
    load(project, *(f"create or replace table {table} as {WHOLE}" for table in tables))


def change(project):
    write_files(project, "changed.parquet changed.json by_name.parquet piped.txt", NO_NOTE, "")
    write_files(project, "changed.csv viewed.parquet", TEXT_ID)
    (project.path / "data/half.parquet").write_bytes(b"PAR1 and no more")
    for name in VANISHING_FILES.split():
        (project.path / "data" / name).unlink()
    load(
        project,
        "alter table landing.raw.twin drop note",
        "alter table raw.behind_view drop note",
        "drop table raw.behind_broken_view",
        "drop table raw.table_then_view",
        f"create view raw.table_then_view as {WHOLE}",
    )


@dataclass
class Round:
    output: str
    statuses: dict
    events: list
    violations: object


def check(project, number):
    result = project.dbt("run", *(["--exclude", "package:seawall"] if number else []), now=time_of(number))
    assert "Seawall: checked" in result.output, result.output
    return Round(
        result.output, result.statuses, project.events(), seawall(project, "violations", "--format", "json")
    )


@pytest.fixture(scope="module")
def rounds(duckdb_warehouse, new_project):
    project = new_project(duckdb_warehouse)
    data = project.path / "data"
    data.mkdir()
    project.set_target(
        TARGET_NAME, attach=[{"path": str(project.path / "landing.duckdb"), "read_only": True}]
    )
    declare_sources(project)
    project.set_models(
        **{
            f"from_{source}_{name}": f"select id from {{{{ source('{source}', '{name}') }}}}"
            for source, name in [("main", "twin"), ("attached", "twin"), ("files", "parquet")]
        }
    )
    load(project, "create schema landing.raw")
    restore(project)
    load(
        project,
        "create view raw.twin_view as select * from raw.behind_view",
        f"create view landing.raw.twin_view as {WHOLE}",
        "create view raw.broken_view as select * from raw.behind_broken_view",
        f"create view raw.file_view as select * from '{data}/viewed.parquet'",
        f"create view raw.vanished_file_view as select * from '{data}/vanished.parquet'",
        f"create table raw.table_then_view as {WHOLE}",
    )
    first = check(project, 0)
    change(project)
    changed = check(project, 1)
    restore(project)
    return first, changed, check(project, 2)


def told(played, source_id):
    return [describe(event) for event in played.events if event["source_id"] == source_id]


def test_every_source_is_found_and_keeps_its_contract_at_first(rounds):
    first = rounds[0]
    assert f"checked {len(CASES)} sources, taking a first baseline" in first.output
    assert (first.events, first.violations.succeeded().json()) == ([], [])


@pytest.mark.parametrize("source_id", CASES)
def test_a_change_pauses_until_it_is_undone(rounds, source_id):
    case, (_, changed, restored) = CASES[source_id], rounds
    assert told(changed, source_id) == ([f"{case.event}: paused"] if case.event else [])
    assert told(restored, source_id) == ([f"{case.event}: {case.ending}"] if case.event else [])


@pytest.mark.parametrize("source_id", CASES)
def test_violations_agree(rounds, source_id):
    result = rounds[1].violations
    found = [row["kind"] for row in result.json() if row["source_id"] == source_id]
    if source_id in words(result.stderr).replace(":", " ").replace(",", " ").split():
        found.append("unchecked")
    assert found == ([CASES[source_id].violation] if CASES[source_id].violation else [])


def test_only_the_readers_of_what_changed_are_paused(rounds):
    models = ("from_main_twin", "from_attached_twin", "from_files_parquet")
    assert [rounds[1].statuses[model] for model in models] == ["success", "error", "error"]
    assert [rounds[2].statuses[model] for model in models] == ["success"] * 3
    assert rounds[2].violations.succeeded().json() == []


def test_a_broken_view_gives_the_reason(rounds):
    assert (
        "not checked: main.broken_view (cannot be read: Table with name behind_broken_view"
        in rounds[1].output
    )


def test_a_database_that_is_not_attached_is_not_mistaken_for_another(rounds):
    assert "not checked: detached.twin (schema elsewhere.raw does not exist" in rounds[0].output
