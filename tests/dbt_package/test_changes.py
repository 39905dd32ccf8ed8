"""Each kind of schema change gives exactly its events, once, on every warehouse."""

import re

import pytest

from tests.support.running import seawall, words
from tests.support.stories import Step, Story, alter, cases, describe, drop_table, play, rebuild

pytestmark = pytest.mark.dbt2

TABLE = (
    "id integer not null, a varchar, b varchar, amount decimal(10,2), seen_at timestamp, qty integer, z date"
)
DUCKDB, POSTGRES, SNOWFLAKE = ("duckdb",), ("postgres",), ("snowflake",)


def reloaded(old, new):
    assert old in TABLE
    return rebuild(TABLE.replace(old, new))


def change(step, *expected, columns=TABLE, **options):
    return Story(columns, [step], list(expected), **options)


def retype(old, new, state, **options):
    step = rebuild(f"id integer, c {new}")
    return change(step, f"type_change c: {state}", columns=f"id integer, c {old}", **options)


STRUCT = "id integer, addr struct(city varchar, geo struct(lat double)), z date"

STORIES = {
    "unchanged": change(Step()),
    "recreated_alike": change(rebuild(TABLE)),
    "add_nullable": change(alter("add column note varchar"), "column_add note: auto_migrated"),
    "add_not_null": change(reloaded("z date", "z date, n integer not null"), "column_add n: auto_migrated"),
    "add_in_the_middle": change(reloaded("a varchar", "n date, a varchar"), "column_add n: auto_migrated"),
    "drop_one": change(alter("drop column b"), "column_drop b: paused"),
    "rename_one": change(alter("rename column amount to total"), "column_rename amount>total: paused"),
    "rename_first": change(alter("rename column id to pk"), "column_rename id>pk: paused"),
    "rename_two_alike": change(
        alter("rename column a to x", "rename column b to y"),
        "column_rename a>x: paused",
        "column_rename b>y: paused",
    ),
    "rename_in_a_rebuild": change(reloaded("amount", "total"), "column_rename amount>total: paused"),
    "replace_last": change(
        reloaded("z date", "y date"), "column_add y: auto_migrated", "column_drop z: paused"
    ),
    "two_readings": change(
        reloaded("a varchar, b varchar", "x varchar"),
        "column_drop a: paused",
        "column_drop b: paused",
        "column_add x: auto_migrated",
    ),
    "replace_with_other_type": change(
        reloaded("qty integer", "flag boolean"), "column_add flag: auto_migrated", "column_drop qty: paused"
    ),
    "int_to_bigint": retype("integer", "bigint", "open", on=DUCKDB + POSTGRES),
    "bigint_to_int": retype("bigint", "integer", "paused", on=DUCKDB + POSTGRES),
    "int_is_bigint": change(reloaded("qty integer", "qty bigint"), on=SNOWFLAKE),
    "wider_decimal": retype("decimal(10,2)", "decimal(12,2)", "open"),
    "cents_lost": retype("decimal(10,2)", "decimal(10,0)", "paused"),
    "digits_lost_to_scale": retype("decimal(10,2)", "decimal(10,4)", "paused"),
    "int_to_text": retype("integer", "varchar", "paused"),
    "zone_gained": retype("timestamp", "timestamptz", "paused"),
    "coarser_time": retype("timestamp(6)", "timestamp(0)", "paused"),
    "longer_text": retype("varchar(8)", "varchar(24)", "open", on=POSTGRES + SNOWFLAKE),
    "shorter_text": retype("varchar(24)", "varchar(8)", "paused", on=POSTGRES + SNOWFLAKE),
    "array_element": retype("text[]", "integer[]", "paused", on=DUCKDB + POSTGRES),
    "wider_element": retype("integer[]", "bigint[]", "open", on=DUCKDB + POSTGRES),
    "label_added": retype("enum('a', 'it''s')", "enum('new', 'it''s', 'a')", "open", on=DUCKDB),
    "label_lost": retype("enum('a', 'b')", "enum('a', 'B')", "paused", on=DUCKDB),
    "not_null_dropped": change(alter("alter column id drop not null"), "nullability_change id: paused"),
    "not_null_added": change(reloaded("qty integer", "qty integer not null"), "nullability_change qty: open"),
    "reorder": change(reloaded("a varchar, b varchar", "b varchar, a varchar"), "column_reorder: open"),
    "retype_and_nullable": change(
        reloaded("id integer not null", "id varchar"),
        "nullability_change id: paused",
        "type_change id: paused",
    ),
    "table_dropped": change(drop_table(), "table_drop: paused"),
    "field_added": change(
        rebuild(STRUCT.replace("city varchar", "city varchar, zip varchar")),
        "column_add addr.zip: auto_migrated",
        columns=STRUCT,
        on=DUCKDB,
    ),
    "struct_field_dropped": change(
        rebuild(STRUCT.replace(", geo struct(lat double)", "")),
        "column_drop addr.geo: paused",
        columns=STRUCT,
        on=DUCKDB,
    ),
    "deep_field_narrowed": change(
        rebuild(STRUCT.replace("double", "real")),
        "type_change addr.geo.lat: paused",
        columns=STRUCT,
        on=DUCKDB,
    ),
    "struct_renamed": change(
        alter("rename column addr to home"), "column_rename addr>home: paused", columns=STRUCT, on=DUCKDB
    ),
    "struct_to_text": retype("struct(x integer)", "varchar", "paused", on=DUCKDB),
    "struct_to_list": retype("struct(x integer)", "struct(x integer)[]", "paused", on=DUCKDB),
    "map_value_widened": change(
        rebuild("m map(varchar, bigint)"),
        "type_change m.value: open",
        columns="m map(varchar, int)",
        on=DUCKDB,
    ),
    "odd_field_names": change(
        rebuild('s struct("a, (b" int)[]'),
        'column_drop s.x"y: paused',
        columns='s struct("a, (b" int, "x""y" enum(\')\', \',\'))[]',
        on=DUCKDB,
    ),
    "ignored_columns": change(
        rebuild("id integer, _loader_new date"),
        columns="_loader_old text, id integer",
        entry={"ignore_columns": ["_LOADER_*"]},
    ),
}


@pytest.fixture(scope="module")
def played(warehouse, new_project):
    project = new_project(warehouse)
    results = play(project, STORIES, quiet_rounds=2)
    return project, results, project.events()


def event_of(played, name):
    (event,) = [event for event in played[2] if event["source_id"] == f"s.{name}"]
    return event


@pytest.mark.parametrize(("warehouse", "name"), cases(STORIES), indirect=["warehouse"], scope="module")
def test_a_change_gives_exactly_its_events(played, name):
    found = [describe(event) for event in played[2] if event["source_id"] == f"s.{name}"]
    assert found == STORIES[name].expected


def test_an_event_holds_both_definitions_and_the_rule_that_fired(played, warehouse):
    event = event_of(played, "cents_lost")
    spelling = {"duckdb": "DECIMAL", "postgres": "numeric", "snowflake": "NUMBER"}[warehouse.name]
    assert (event["old_type"], event["new_type"]) == (f"{spelling}(10,2)", f"{spelling}(10,0)")
    assert (event["change_class"], event["action"]) == ("breaking", "pause_and_alert")
    assert (event["policy_rule"], event["pipeline_status"]) == ("tier 1 default", "paused")
    assert event["hint"] == "Values are now rounded to 0 decimal places."
    assert event["max_ttd_minutes"] == 10


def test_the_diff_of_a_reorder_is_the_two_orders(played):
    shown = words(seawall(played[0], "events", event_of(played, "reorder")["event_id"]).succeeded().stdout)

    assert re.search(r"diff - .*a, b.* \+ .*b, a.* timeline", shown.lower())


def test_a_rename_is_certain_only_where_columns_have_an_identity(played, warehouse):
    in_place = "certain" if warehouse.name == "postgres" else "likely"
    assert event_of(played, "rename_one")["rename_confidence"] == in_place
    assert event_of(played, "rename_in_a_rebuild")["rename_confidence"] == "likely"


def test_a_weak_pair_is_named_in_a_hint(played):
    (drop,) = [
        e for e in played[2] if (e["source_id"], e["change_type"]) == ("s.replace_last", "column_drop")
    ]
    assert drop["hint"].lower() == "it may have become y, which appeared at the same time."


def test_a_run_that_finds_nothing_new_logs_only_its_own_start_and_end(played):
    project, results, _ = played
    assert "no new change" in results[-1].output
    checks = project.rows("seawall_log_checks", where="check_number > 2")
    assert [check["revision"] for check in checks] == [None] * 4
    assert project.rows("seawall_log_tables", where="revision > 2") == []


def test_snapshots_keep_every_version_and_current_columns_the_last(played):
    project = played[0]

    def names(model, source, version="table_version"):
        where = f"source_id = 's.{source}' and table_version = {version}"
        rows = project.rows(model, where, order_by="ordinal_position")
        assert [row["ordinal_position"] for row in rows] == list(range(1, len(rows) + 1))
        return " ".join(row["column_name"].lower() for row in rows)

    assert names("schema_snapshots", "drop_one", 1) == "id a b amount seen_at qty z"
    assert names("schema_snapshots", "drop_one", 2) == "id a amount seen_at qty z"
    assert names("current_columns", "drop_one") == "id a amount seen_at qty z"
    assert names("schema_snapshots", "recreated_alike", 2) == ""
    assert names("current_columns", "table_dropped") == ""
