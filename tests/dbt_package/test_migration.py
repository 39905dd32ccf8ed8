"""An added column or a widening reaches the destination, or the event says why not."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from tests.support.dbt_process import DbtProcess
from tests.support.running import seawall, words
from tests.support.stories import time_of

COLUMNS = "id int, fee decimal(8,2)"
ADD, WIDEN = "add column note varchar(20)", "alter column fee set data type decimal(12,2)"
# The log holds the statement too, but with its quotes escaped.
ALTER = 'alter table "'
ODD_NAME = "it's \"; $$ {{ x }} %s"
INCREMENTAL = "{{ config(materialized='incremental') }} select %s from {{ source('s', '%s') }}"


@dataclass
class Case:
    change: str
    # A part of the statement that was applied, or of the problem; neither if nothing was needed.
    statement: str | None = None
    problem: str | None = None
    # `{d}` is the destination.
    setup: tuple[str, ...] = (f"create table {{d}} ({COLUMNS})",)
    destination: str | None = "{d}"
    columns: str = COLUMNS
    on: tuple[str, ...] = ("duckdb", "postgres", "snowflake")


def table(columns, *more):
    return (f"create table {{d}} ({columns})", *more)


CASES = {
    "added": Case(ADD, 'add column if not exists "note"', destination="{database}.{d}"),
    "widened": Case(WIDEN, 'alter column "fee" set data type'),
    "odd_name": Case('add column "' + ODD_NAME.replace('"', '""') + '" int', "$$ {{ x }} %s"),
    "already_there": Case(ADD, setup=table("note text")),
    "already_wider": Case(WIDEN, setup=table("fee decimal(20,4)")),
    "incompatible": Case(WIDEN, problem="could lose values", setup=table("fee decimal(8,4)")),
    "no_column": Case(WIDEN, problem="has no column fee", setup=table("id int")),
    "late": Case(ADD, problem="does not exist", setup=()),
    "no_database": Case(ADD, problem="does not exist", setup=(), destination="nowhere.{d}"),
    "a_view": Case(ADD, problem="is a view", setup=("create view {d} as select 1 as id",)),
    "itself": Case(ADD, problem="is the source itself", setup=(), destination="RAW.itself"),
    "unnamed": Case(ADD, problem="no destination is registered", setup=(), destination=None),
    "misnamed": Case(ADD, problem="is no dbt model", setup=(), destination="the lake; drop"),
    "starred": Case(ADD, "add column", setup=(), destination="starred"),
    "listed": Case(ADD, problem="may not select note", setup=(), destination="listed"),
    "not_null_added": Case("alter column id set not null", on=("duckdb", "postgres")),
    "rescaled": Case(WIDEN, problem="cannot be altered", setup=table("fee decimal(6,0)"), on=("snowflake",)),
    "indexed": Case(
        WIDEN, problem="index", setup=table(COLUMNS, "create index i on {d} (id)"), on=("duckdb",)
    ),
    "keyed": Case(WIDEN, problem="primary key", setup=table("fee decimal(8,2) primary key"), on=("duckdb",)),
    "nested": Case(
        "add column home.zip int", problem="nested", columns="home struct(city text)", on=("duckdb",)
    ),
    "not_owned": Case(ADD, problem="only its owner", on=("postgres",)),
    "an_enum": Case(
        "add column mood raw.mood",
        "raw.mood",
        setup=table(COLUMNS, "create type raw.mood as enum ('ok')"),
        on=("postgres",),
    ),
    "viewed": Case(
        WIDEN,
        problem="read by the view",
        setup=table(COLUMNS, "create view out.v as select fee from {d}"),
        on=("postgres",),
    ),
    "generated": Case(
        WIDEN,
        problem="cannot alter type",
        setup=table(f"{COLUMNS}, twice numeric generated always as (fee * 2) stored"),
        on=("postgres",),
    ),
    "busy": Case(ADD, problem="another session", on=("postgres",)),
}


def prepare(project, cases):
    warehouse, entries = project.warehouse, {}
    warehouse.execute("create schema out")
    for name, case in cases.items():
        place = {"d": f"out.{name}", "database": warehouse.database}
        warehouse.execute(
            f"create table raw.{name} ({case.columns})", *(sql.format(**place) for sql in case.setup)
        )
        if warehouse.name == "postgres" and case.setup and name != "not_owned":
            warehouse.execute(f"alter table out.{name} owner to {warehouse.dbt_role}")
        entries[f"s.{name}"] = {"migrate_destination": True}
        if case.destination:
            entries[f"s.{name}"]["destination"] = case.destination.format(**place)
    project.set_sources(entries)
    project.dbt("run", now=time_of(0)).succeeded()
    warehouse.execute(*(f"alter table raw.{name} {case.change}" for name, case in cases.items()))


def events_of(project):
    return {event["source_id"][2:]: event for event in project.events()}


@pytest.fixture(scope="module")
def story(warehouse, new_project):
    project = new_project(warehouse)
    cases = {name: case for name, case in CASES.items() if warehouse.name in case.on}
    project.set_models(
        starred=INCREMENTAL % ("*", "starred"), listed=INCREMENTAL % ("id", "listed"), plain="select 1 as one"
    )
    prepare(project, cases)
    # The emulator cannot run an incremental model twice.
    models = ["plain"] if warehouse.name == "snowflake" else ["starred", "listed"]
    if warehouse.name == "postgres":
        with warehouse.cursor() as reader:
            reader.execute("begin; select * from out.busy")
            run = project.dbt("run", "--select", *models, now=time_of(1)).succeeded()
    else:
        run = project.dbt("run", "--select", *models, now=time_of(1)).succeeded()
    first = events_of(project)
    warehouse.execute(f"create table out.late ({COLUMNS})")
    if warehouse.name == "postgres":
        warehouse.execute(f"alter table out.late owner to {warehouse.dbt_role}")
    project.run_operation("seawall.detect", now=time_of(2)).succeeded()
    return SimpleNamespace(project=project, cases=cases, run=run, first=first, later=events_of(project))


def test_an_event_is_resolved_only_when_its_destination_has_the_change(story):
    assert set(story.first) == set(story.cases)
    for name, case in story.cases.items():
        event = story.first[name]
        assert event["resolution"] == (None if case.problem else "auto_migrated"), (
            name,
            event["migration_problem"],
        )
        assert (case.problem or "") in (event["migration_problem"] or "").lower(), name
        if not case.problem:
            assert bool(event["migration_statement"]) == bool(case.statement), name
            assert (case.statement or "") in (event["migration_statement"] or "").lower(), name


def test_the_tables_really_changed_and_none_was_narrowed(story):
    rows = story.project.warehouse.rows(
        "select * from information_schema.columns where lower(table_schema) = 'out'"
    )
    columns = {(row["table_name"].lower(), row["column_name"].lower()): row for row in rows}
    assert columns["added", "note"]["is_nullable"] == "YES"
    assert ("odd_name", ODD_NAME) in columns
    precisions = [
        columns[name, "fee"]["numeric_precision"] for name in ("widened", "already_wider", "incompatible")
    ]
    assert precisions == [12, 20, 8]


def test_a_later_check_tries_again_and_repeats_nothing(story):
    cured = {"late", "busy"} & set(story.cases)
    assert {name for name in story.cases if story.later[name] != story.first[name]} >= cured
    assert {n for n in story.cases if story.later[n]["resolution"] != story.first[n]["resolution"]} == cured
    assert story.later["late"]["migration_problem"] is None
    second = [
        row for row in story.project.rows("seawall_log_migrations") if row["attempted_at"] == time_of(2)
    ]
    assert {row["event_id"] for row in second} == {story.later[name]["event_id"] for name in cured}


def test_the_run_and_the_cli_show_the_statement_or_the_problem(story):
    for name, column in (("added", "migration_statement"), ("a_view", "migration_problem")):
        event = story.later[name]
        assert event[column] in story.run.output
        shown = seawall(story.project, "events", event["event_id"], COLUMNS="200").stdout
        assert event[column] in words(shown)


def test_a_statement_that_raised_or_was_not_recorded_stops_no_later_run(emulator_project):
    project = emulator_project
    project.set_models(plain="select 1 as one")
    prepare(project, {"killed": Case(ADD), "raised": Case(ADD), "spared": Case(ADD)})
    detect = ["run-operation", "seawall.detect"]
    process = DbtProcess(detect, project.path, project.environment(time_of(1)), halt_after=ALTER)
    next(process.halts())
    process.kill()

    with project.warehouse.failing('alter table .*"RAISED"'):
        project.dbt(*detect, now=time_of(2)).succeeded()
        project.dbt("run", "--select", "plain", now=time_of(3)).succeeded()
    events = events_of(project)
    assert [event["resolution"] for event in events.values()] == ["auto_migrated", None, "auto_migrated"]
    assert "asked for this statement to fail" in events["raised"]["migration_problem"]

    with project.warehouse.crowding(project.warehouse.database):
        project.dbt(*detect, now=time_of(4)).succeeded()
    assert events_of(project)["raised"]["resolution"] == "auto_migrated"


def test_where_no_error_is_caught_only_a_person_repeats_a_statement_that_began(duckdb_project):
    project = duckdb_project
    project.set_models(plain="select 1 as one")
    prepare(project, {"began": Case(ADD)})
    detect, began = ["run-operation", "seawall.detect"], r"insert into \S+seawall_log_migrations"
    process = DbtProcess(detect, project.path, project.environment(time_of(1)), halt_after=began)
    next(process.halts())
    process.kill()

    project.dbt("run", "--select", "plain", now=time_of(2)).succeeded()
    assert "seawall.migrate" in events_of(project)["began"]["migration_problem"]
    project.run_operation("seawall.migrate", now=time_of(3)).succeeded()
    assert events_of(project)["began"]["resolution"] == "auto_migrated"
