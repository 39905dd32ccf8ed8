"""What only Postgres has: its kinds of relation and type, column identity, and grants."""

import pytest

from tests.support.running import seawall, words
from tests.support.stories import WAIT, Step, Story, alter, contract, describe, play, rebuild

TABLE = "id integer, a text, b text, z date"
# Roles belong to the server, which other modules share.
GROUP = "seawall_test_readers"
DBT = "seawall_dbt"

SET_UP = [
    "create materialized view raw.materialized as select 1 as id, 2 as total",
    "create materialized view raw.refreshed as select 1 as id",
    "create view raw.replaced_view as select 1 as id",
    "create table raw.partitioned (id integer, day date, note text) partition by range (day)",
    "create table raw.rotated (id integer, day date) partition by range (day)",
    "create table raw.rotated_old partition of raw.rotated for values from (minvalue) to ('2026-01-01')",
    "create foreign data wrapper nowhere",
    "create server remote foreign data wrapper nowhere",
    "create foreign table raw.foreign_table (id integer, code varchar(20)) server remote",
    "create type raw.grown as enum ('ok', 'it''s')",
    "create type raw.reworded as enum ('ok', 'sad')",
    "create type raw.listed as enum ('ok')",
    "create type raw.moved as enum ('ok')",
    "create type raw.address as (city text, zip integer)",
    "create domain raw.short_code as varchar(8)",
    "create domain raw.long_code as varchar(24)",
    "create domain raw.required as integer not null",
    "create domain raw.inner_required as integer not null",
    "create domain raw.outer_required as raw.inner_required",
    f"create table raw.gapped (gone integer, {TABLE})",
    "alter table raw.gapped drop column gone",
    f"create table raw.never_readable ({TABLE})",
    f"revoke select on raw.never_readable from {DBT}",
    f"create table raw.some_columns ({TABLE})",
    f"revoke select on raw.some_columns from {DBT}",
    f"grant select (id, a) on raw.some_columns to {DBT}",
    f"create role {GROUP} role {DBT}",
]


def sql(*statements):
    return Step(list(statements))


def story(steps, *expected, columns=TABLE):
    return Story(columns, steps, list(expected))


def retype(old, new, *expected):
    return story([alter(f"alter c type {new} using null")], *expected, columns=f"id integer, c {old}")


REVOKE = sql(f"revoke select on {{t}} from {DBT}")
GRANT = sql(f"grant select on {{t}} to {DBT}")
TO_GROUP = sql(f"grant select on {{t}} to {GROUP}", *REVOKE.sql)

STORIES = {
    "materialized": story(
        [sql("drop materialized view {t}", "create materialized view {t} as select 1 as id")],
        "column_drop total: paused",
        columns=None,
    ),
    "refreshed": story([sql("refresh materialized view {t}")], columns=None),
    "replaced_view": story(
        [sql("create or replace view {t} as select 1 as id, 2 as more")],
        "column_add more: auto_migrated",
        columns=None,
    ),
    "partitioned": story([alter("drop note")], "column_drop note: paused", columns=None),
    "rotated": story(
        [sql("drop table raw.rotated_old", "create table raw.rotated_new partition of {t} default")],
        columns=None,
    ),
    "foreign_table": story([alter("alter code type varchar(5)")], "type_change code: paused", columns=None),
    "array_element": retype("text[]", "integer[]", "type_change c: paused"),
    "array_of_shorter_text": retype("varchar(8)[]", "varchar(4)[]", "type_change c: paused"),
    "array_to_element": retype("text[]", "text", "type_change c: paused"),
    "label_added": story(
        [sql("alter type raw.grown add value 'new' before 'ok'")],
        "type_change c: open",
        columns="c raw.grown",
    ),
    "label_reworded": story(
        [sql("alter type raw.reworded rename value 'sad' to 'blue'")],
        "type_change c: paused",
        columns="c raw.reworded",
    ),
    "label_added_in_array": story(
        [sql("alter type raw.listed add value 'new'")], "type_change c: open", columns="c raw.listed[]"
    ),
    "type_moved": story([sql("alter type raw.moved set schema public")], columns="c raw.moved"),
    "composite_field_dropped": story(
        [sql("alter type raw.address drop attribute zip")],
        "column_drop c.zip: paused",
        columns="c raw.address",
    ),
    "domain_widened": retype("raw.short_code", "raw.long_code", "type_change c: open"),
    "domain_narrowed": retype("raw.long_code", "raw.short_code", "type_change c: paused"),
    "domain_made_nullable": story(
        [sql("alter domain raw.required drop not null")],
        "nullability_change c: paused",
        columns="c raw.required",
    ),
    "inner_domain_made_nullable": story(
        [sql("alter domain raw.inner_required drop not null")],
        "nullability_change c: paused",
        columns="c raw.outer_required",
    ),
    "name_reused": story(
        [alter("rename a to a_old", "add a text")],
        "column_add a: auto_migrated",
        "column_rename a>a_old: paused",
    ),
    "names_swapped": story(
        [alter("rename a to spare", "rename b to a", "rename spare to b")],
        "column_rename b>a: paused",
        "column_rename a>b: paused",
    ),
    "names_swapped_and_back": story(
        [alter("rename a to spare", "rename b to a", "rename spare to b")] * 2,
        "column_rename b>a: reverted",
        "column_rename a>b: reverted",
    ),
    "renamed_and_retyped": story(
        [alter("rename z to day", "alter day type text")],
        "column_rename z>day: paused",
        "type_change day: paused",
    ),
    "dropped_and_another_added": story(
        [alter("drop z", "add y date")], "column_add y: auto_migrated", "column_drop z: paused"
    ),
    "gapped": story([rebuild(TABLE), alter("rename b to c")], "column_rename b>c: paused", columns=None),
    "swapped_in": story(
        [
            sql(
                "create table raw.staged (like {t})",
                "drop table {t}",
                "alter table raw.staged rename to swapped_in",
            )
        ]
    ),
    "revoked": Story(TABLE, [REVOKE, WAIT], ["access_lost: paused"], entry=contract("1.0", id="integer")),
    "granted_again": story([REVOKE, GRANT], "access_lost: recovered"),
    "changed_while_revoked": story(
        [sql(*REVOKE.sql, "alter table {t} rename a to c"), GRANT],
        "access_lost: recovered",
        "column_rename a>c: paused",
    ),
    "reloaded_without_its_grant": story(
        [sql(*rebuild(TABLE).sql, *REVOKE.sql), GRANT], "access_lost: recovered"
    ),
    "never_readable": story([alter("drop b"), GRANT], columns=None),
    "some_columns": story([alter("drop a")], "column_drop a: paused", columns=None),
    "narrowed_to_columns": story([sql(*REVOKE.sql, f"grant select (id, z) on {{t}} to {DBT}")]),
    "through_a_group": story([TO_GROUP, alter("drop b")], "column_drop b: paused"),
    "group_revoked": story([TO_GROUP, sql(f"revoke select on {{t}} from {GROUP}")], "access_lost: paused"),
}


@pytest.fixture(scope="module")
def played(postgres_warehouse, new_project):
    postgres_warehouse.execute(*SET_UP)
    project = new_project(postgres_warehouse)
    play(project, STORIES)
    return project


@pytest.mark.parametrize("name", STORIES)
def test_story(played, name):
    assert [describe(event) for event in played.events(f"s.{name}")] == STORIES[name].expected


def test_every_source_was_found(played):
    assert played.rows("pipeline_status", where="check_status = 'missing'") == []


def test_every_rename_in_place_is_certain(played):
    assert {e["rename_confidence"] for e in played.events() if e["change_type"] == "column_rename"} == {
        "certain"
    }


def test_a_revoked_table_keeps_its_baseline_and_is_not_checked(played):
    (status,) = played.rows("pipeline_status", where="source_id = 's.revoked'")
    assert (status["check_status"], status["check_detail"]) == (
        "not_checked",
        "this role has no SELECT on raw.revoked",
    )
    assert len(played.rows("schema_snapshots", where="source_id = 's.revoked'")) == 4

    result = seawall(played, "violations", "--format", "json")
    assert (result.exit_code, result.json()) == (3, [])
    assert "may not read" in words(result.stderr)


def test_columns_without_a_grant_are_named(played):
    (status,) = played.rows("pipeline_status", where="source_id = 's.narrowed_to_columns'")
    assert (status["check_status"], status["check_detail"]) == (
        "checked",
        "this role has no SELECT on columns a, b",
    )


def test_revoked_usage_is_lost_access_until_it_is_granted_again(postgres_project):
    project, execute = postgres_project, postgres_project.warehouse.execute
    execute(f"create table raw.orders ({TABLE})")
    project.set_sources({"shop.orders": {"slo_tier": 1, "owner": "shop"}})
    project.set_models(orders="select id from {{ source('shop', 'orders') }}")
    project.dbt("run").succeeded()

    execute(f"revoke usage on schema raw from {DBT}")
    message = project.dbt("run", "--select", "orders").messages["orders"]
    assert "Seawall paused orders" in message
    assert "this role has no USAGE on schema raw" in message

    execute(f"grant usage on schema raw to {DBT}", "alter schema raw rename to elsewhere")
    assert "shop.orders: table dropped" in project.run_operation("seawall.detect").succeeded().output

    execute("alter schema elsewhere rename to raw")
    project.dbt("run", "--select", "orders").succeeded()
    assert [describe(event) for event in project.events()] == [
        "access_lost: superseded",
        "table_drop: reverted",
    ]
