"""What is particular to Snowflake, over a few dbt runs against the emulator."""

import re
from datetime import datetime
from types import SimpleNamespace

import pytest

from seawall.core.tables import LiveTable, TableAddress, UnreadableTable
from seawall.dbt_project.profiles import load_target
from seawall.warehouse.base import connect
from seawall.warehouse.catalog import read_tables
from tests.support.running import seawall
from tests.support.warehouses import EmulatedSnowflake

CHANGED_AT = "2026-03-02T09:10:11.123456"
ODD_SCHEMA = "It's; --odd"
LONG_TEXT = 'a \\ "quoted" it\'s; ' * 500
WIDE_COLUMNS = [f"c{number}" for number in range(75)]
LONG_NAMES = [f"{number:X>255}" for number in range(1100)]

# Column: its type before and after, the types that the event gives, and the change's class.
RETYPED = {
    "longer": ("varchar(10)", "varchar(20)", "TEXT(10)", "TEXT(20)", "non_breaking"),
    "shorter": ("varchar", "varchar(20)", "TEXT(16777216)", "TEXT(20)", "breaking"),
    "wider": ("number(10,2)", "number(12,2)", "NUMBER(10,2)", "NUMBER(12,2)", "non_breaking"),
    "rounded": ("number(10,2)", "number(10,0)", "NUMBER(10,2)", "NUMBER(10,0)", "breaking"),
    "coarser": ("timestamp_ntz", "timestamp_ntz(0)", "TIMESTAMP_NTZ(9)", "TIMESTAMP_NTZ(0)", "breaking"),
    "finer": ("timestamp_ntz(3)", "timestamp_ntz", "TIMESTAMP_NTZ(3)", "TIMESTAMP_NTZ(9)", "non_breaking"),
    "zoned": ("timestamp_ntz", "timestamp_ltz", "TIMESTAMP_NTZ(9)", "TIMESTAMP_LTZ(9)", "breaking"),
    "embedding": ("vector(float, 3)", "vector(float, 4)", "VECTOR(FLOAT, 3)", "VECTOR(FLOAT, 4)", "breaking"),
    "listed": ("array(date)", "array(float)", "ARRAY(DATE)", "ARRAY(FLOAT)", "breaking"),
}
SYNONYMS = ("whole int, words string", "whole bigint, words varchar(16777216)")


def typed_table(side):
    columns = ", ".join(f"{name} {types[side]}" for name, types in RETYPED.items())
    return f"create or replace table raw.typed ({columns}, {SYNONYMS[side]})"


def declare_sources(project, other_database):
    tier_1 = {"meta": {"seawall": {"slo_tier": 1, "owner": "producers"}}}
    wide = {
        "name": "wide",
        "config": {"meta": {"seawall": {"contract_version": "1"}}},
        "columns": [{"name": name, "data_type": "int", "description": LONG_TEXT} for name in WIDE_COLUMNS],
    }
    promised = {"home": "object", "stops": "array(object)", "fees": "map"}
    nested = {**wide, "name": "nested", "columns": [{"name": n, "data_type": t} for n, t in promised.items()]}
    quoted = {"schema": ODD_SCHEMA, "quoting": {"schema": True, "identifier": True}}
    project.set_sources(
        [
            {"name": "s", "config": tier_1, "tables": [{"name": "typed"}, {"name": "steady"}, nested, wide]},
            {"name": "v", "config": tier_1, "tables": [{"name": "broken"}, {"name": "sound"}]},
            {"name": "q", "config": tier_1, **quoted, "tables": [{"name": "t", "identifier": "Mixed Case"}]},
            {"name": "far", "config": tier_1, "database": other_database.lower(), "tables": [{"name": "t"}]},
        ]
    )


@pytest.fixture(scope="module")
def runs(snowflake_warehouse, new_project):
    warehouse = snowflake_warehouse
    if not isinstance(warehouse, EmulatedSnowflake):
        pytest.skip("faults cannot be injected into a real Snowflake account")
    project, other = new_project(warehouse), warehouse.add_database()
    project.set_target("prod", reuse_connections=False)
    quoted = f'"{ODD_SCHEMA}"."Mixed Case"'
    warehouse.execute(
        typed_table(0),
        "create table raw.steady (id int)",
        "create table raw.behind (id int)",
        "create table raw.nested (home object(city varchar not null, zip int),"
        " stops array(object(day date)), fees map(varchar, int))",
        "create view raw.broken as select id from raw.behind",
        "create view raw.sound as select id from raw.steady",
        f"create table raw.wide ({', '.join(f'{name} int' for name in WIDE_COLUMNS)})",
        f"create table {other}.raw.t (id int)",
        f'create schema "{ODD_SCHEMA}"',
        f'create table {quoted} (id int, "Unit Price" int)',
        f"use schema {warehouse.database}.raw",
    )
    declare_sources(project, other)
    project.set_models(reader="select id from {{ source('s', 'steady') }}")
    project.write(
        "models/many_schemas.sql",
        f"""{{% if execute %}}
        {{% set tables = [] %}}
        {{% for name in {LONG_NAMES} %}}
        {{% do tables.append(dict(database_name=target.database, schema_name=name, table_name=name)) %}}
        {{% endfor %}}
        {{{{ log("sizes " ~ seawall.catalog_queries(tables) | map("length") | list, true) }}}}
        {{% endif %}} select 1 as one""",
    )

    def run(*selection, now):
        result = project.dbt("run", *selection, now=now)
        statuses = {row["source_id"]: row for row in project.rows("pipeline_status")}
        sent = [
            re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL).strip() for text in warehouse.take_statements()
        ]
        return SimpleNamespace(result=result, statements=sent, events=project.events(), statuses=statuses)

    with warehouse.crowding(other):
        first = run(now="2026-03-02T09:00:00")
    first.result.succeeded()
    warehouse.execute(
        typed_table(1), f'alter table {quoted} drop column "Unit Price"', "drop table raw.behind"
    )
    warehouse.execute(
        "create or replace table raw.nested (home object(city varchar),"
        " stops array(object(day date, note varchar)), fees map(varchar, float))"
    )
    with warehouse.revoking(other):
        changed = run("--select", "reader", "drift_events", now=CHANGED_AT)
    with warehouse.failing(r"insert into \S+scratch_catalog"):
        failed = run("--select", "reader", now="2026-03-02T09:20:00")
    return SimpleNamespace(project=project, other=other, first=first, changed=changed, failed=failed)


def read_live(runs, *addresses):
    with connect(load_target(runs.project.path, runs.project.path, target_name="prod")) as warehouse:
        states = read_tables(warehouse, [TableAddress(*address) for address in addresses])
    return [states[TableAddress(*address)] for address in addresses]


def test_a_catalog_too_large_to_read_whole_is_read_by_table(runs):
    assert runs.first.statuses["far.t"]["check_status"] == "checked"
    with runs.project.warehouse.crowding(runs.other):
        (table,) = read_live(runs, (runs.other, "raw", "t"))
    assert [column.name for column in table.columns] == ["ID"]


def test_the_analyzer_reads_the_same_types_and_views(runs):
    database = runs.project.warehouse.database
    typed, broken, sound = read_live(
        runs, *((database, "raw", name) for name in ("typed", "broken", "sound"))
    )
    assert [column.data_type for column in typed.columns[:-2]] == [types[3] for types in RETYPED.values()]
    assert (type(broken), type(sound)) == (UnreadableTable, LiveTable)


def test_a_structured_type_is_compared_field_by_field(runs):
    found = {
        (e["column_name"], e["change_type"]) for e in runs.changed.events if e["source_id"] == "s.nested"
    }
    assert found == {("HOME.ZIP", "column_drop"), ("STOPS.NOTE", "column_add"), ("FEES.value", "type_change")}


def test_a_broken_view_is_lost_though_the_catalog_lists_its_columns(runs):
    views = [
        (e["source_id"], e["change_type"]) for e in runs.changed.events if e["source_id"].startswith("v.")
    ]
    assert views == [("v.broken", "access_lost")]


def test_length_precision_and_scale_are_compared_and_synonyms_are_not_changes(runs):
    found = {
        event["column_name"]: (event["old_type"], event["new_type"], event["change_class"])
        for event in runs.changed.events
        if event["source_id"] == "s.typed"
    }
    assert found == {name.upper(): types[2:] for name, types in RETYPED.items()}


def test_unquoted_names_fold_to_upper_case_and_quoted_ones_are_kept(runs):
    assert runs.first.events == []
    assert {row["check_status"] for row in runs.first.statuses.values()} == {"checked"}
    tables = {
        row["source_id"]: (row["database_name"], row["schema_name"], row["table_name"])
        for row in runs.project.rows("source_registry")
    }
    assert tables["far.t"] == (runs.other, "RAW", "T")
    assert tables["q.t"][1:] == (ODD_SCHEMA, "Mixed Case")
    assert [e["summary"] for e in runs.project.events("q.t")] == ["Unit Price dropped (was NUMBER(38,0))"]


def test_a_registry_of_over_1_mb_arrives_whole_in_smaller_statements(runs):
    sizes = [len(text.encode()) for text in runs.first.statements if "it\\\\u0027s" in text]
    assert max(sizes) < 1_000_000 < sum(sizes)
    stored = runs.project.rows("contract_fields", "source_id = 's.wide'")
    assert [row["description"].strip() for row in stored] == [LONG_TEXT.strip()] * len(WIDE_COLUMNS)


def test_thousands_of_names_are_read_in_statements_under_1_mb(runs):
    sizes = [int(size) for size in re.search(r"sizes \[(.*)\]", runs.first.result.output)[1].split(",")]
    assert max(sizes) < 1_000_000 < sum(sizes)
    with connect(load_target(runs.project.path, runs.project.path, target_name="prod")) as warehouse:
        schemas = warehouse.read_schemas(runs.other, [*LONG_NAMES, "RAW"], [*LONG_NAMES, "T"])
    assert {name: list(tables) for name, tables in schemas.items()} == {"RAW": ["T"]}


def test_seawall_opens_no_transaction_and_changes_no_setting(runs):
    sent = runs.first.statements + runs.changed.statements
    assert not [text for text in sent if re.match(r"(?i)(begin|commit|alter session|set)\b", text)]


def test_no_account_parameter_decides_a_time_or_a_collation(runs):
    tables = [text for text in runs.first.statements if re.match(r"create[\w\s]* table .*seawall_", text)]
    tables = [text for text in tables if "default_ddl_collation = ''" not in text]
    assert {text_type for text in tables for text_type in re.findall(r" text\b[^,)]*", text)} == {
        " text collate ''"
    }
    assert not [text for text in runs.changed.statements if re.search(r"' as timestamp|current_time", text)]
    times = {(event["detected_at"], event["resolved_at"]) for event in runs.changed.events}
    moment = datetime.fromisoformat(CHANGED_AT)
    assert times == {(moment, None), (moment, moment)}


def test_a_new_view_takes_future_grants_and_a_replaced_one_keeps_its_own(runs):
    view = re.compile(r"create or replace view \S+\.drift_events\s+(copy grants|as) ")
    for run, clause in [(runs.first, "as"), (runs.changed, "copy grants")]:
        assert [match[1] for match in map(view.match, run.statements) if match] == [clause]


def test_a_database_that_the_role_can_list_and_not_read_is_lost_and_the_others_are_checked(runs):
    result = runs.changed.result.succeeded()
    assert f"far.t (this role can list database {runs.other}, but could not read" in result.output
    assert result.statuses["reader"] == "success"
    assert [e["change_type"] for e in runs.changed.events if e["source_id"] == "far.t"] == ["access_lost"]
    assert {event["source_id"] for event in runs.changed.events} == {
        "s.typed",
        "s.nested",
        "q.t",
        "v.broken",
        "far.t",
    }


def test_a_failing_catalog_query_holds_the_readers_and_records_no_drop(runs):
    assert runs.failed.result.statuses["reader"] == "error"
    assert "reading the catalog failed" in runs.failed.result.messages["reader"]
    assert runs.failed.events == runs.changed.events
    assert {row["check_status"] for row in runs.failed.statuses.values()} == {"not_checked"}


def test_the_analyzer_can_find_a_log_anywhere_in_the_account(runs):
    with connect(load_target(runs.project.path, runs.project.path, target_name="prod")) as warehouse:
        assert (warehouse.database, "ANALYTICS_SEAWALL") in warehouse.find_table("seawall_log_checks")


def test_the_analyzer_reads_the_record_and_the_live_tables(runs):
    now = "2026-03-02T10:00:00"
    digest = seawall(runs.project, "digest", "--format", "json", now=now).json()
    assert {event["event_id"] for event in digest["events"]} == {e["event_id"] for e in runs.changed.events}
    assert {event["resolved_at"] for event in digest["events"]} == {None, "2026-03-02T09:10:11Z"}

    runs.project.warehouse.execute("alter table raw.wide drop column c7")
    violations = seawall(runs.project, "violations", "--format", "json", now=now).json()
    assert [(row["kind"], row["column_name"]) for row in violations] == [("missing_column", "c7")]


def test_a_job_that_cannot_yet_see_the_last_commit_doubles_no_event(emulator_project):
    project, warehouse = emulator_project, emulator_project.warehouse
    other = warehouse.add_database()
    warehouse.execute("create table raw.t (id int, fee int)")
    hidden = {"name": "far", "database": other, "tables": [{"name": "t"}]}
    project.set_sources([{"name": "s", "tables": [{"name": "t"}]}, hidden])
    with warehouse.hiding(other):
        assert "not checked: far.t" in project.run_operation("seawall.detect").succeeded().output
        warehouse.execute("alter table raw.t drop column fee")
        project.run_operation("seawall.detect").succeeded()
        (event,) = project.rows("seawall_log_events")
        with warehouse.lagging(event["check_id"]):
            project.run_operation("seawall.detect").succeeded()
    assert [row["event_id"] for row in project.rows("seawall_log_events")] == [event["event_id"]] * 2
    project.dbt("run", "--select", "drift_events").succeeded()
    assert [row["event_id"] for row in project.events()] == [event["event_id"]]
