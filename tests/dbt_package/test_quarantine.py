"""Certification and row quarantine: a source for each case, and two dbt runs."""

import csv
import json
from types import SimpleNamespace

import pytest

from tests.support.running import seawall, words
from tests.support.stories import describe, time_of
from tests.support.warehouses import SEAWALL_SCHEMA

pytestmark = pytest.mark.dbt2


def block(name, **settings):
    return {"name": name, "mode": "block", **settings}


def filtering(*gates, share=0.5, **more):
    entry = {"on_gate_failure": "quarantine_rows", "max_quarantine_share": share}
    return entry | {"quality_gates": list(gates)} | more


SIZES = block("size_accepted_values", values=["small", "o'dd"])
TODAY, LONG_AGO = "'2026-03-02 08:00:00'", "'2025-01-01 00:00:00'"
GOOD = ", ".join(f"({n}, 'small', {TODAY})" for n in range(1, 7))
HUGE = f"(7, 'huge', {TODAY})"
# Each table has the six good rows, and then these.
CASES = {
    "spoilt": (
        filtering(SIZES, block("id_not_null"), block("id_range", max=50)),
        f"{HUGE}, {HUGE}, (null, 'vast', null), (99, null, null), (8, null, null), (9, 'o''dd', null)",
    ),
    "keys": (
        filtering(block("id_unique"), SIZES, load_time_column="loaded_at"),
        f"(1, 'small', {TODAY}), (2, 'huge', {LONG_AGO}), (3, 'o''dd', {LONG_AGO}), (null, null, null)",
    ),
    "windowed": (
        filtering(SIZES, load_time_column="loaded_at", gate_window="1 day"),
        f"(7, 'old', {LONG_AGO})",
    ),
    "tolerated": (
        filtering(SIZES | {"threshold": 1}, block("id_not_null", columns=["size", "id"])),
        f"{HUGE}, (null, 'small', null)",
    ),
    "refused": (filtering(block("size_pattern", pattern="("), block("id_not_null")), "(null, 'small', null)"),
    "late": (filtering(SIZES), None),
    "worsening": (filtering(SIZES, share="20%"), HUGE),
    "too_many": (filtering(SIZES, block("id_not_null"), share=0.2), f"{HUGE}, (null, 'small', null)"),
    "too_few": (filtering(SIZES, block("row_count", min=100)), HUGE),
    "uncopied": (filtering(SIZES), None),
    "misspelt": (filtering(SIZES, on_gate_failure="quarantine"), HUGE),
    "observed": ({"quality_gates": [SIZES | {"mode": "observe"}, block("id_not_null")]}, HUGE),
    "drifting": ({"slo_tier": 1, "quality_gates": [block("id_not_null")]}, None),
    "secret": (None, f"(7, 'hunter2', {TODAY})"),
}
SECRET_CONTRACT = """
source: s.secret
contract_version: "1.2"
owner: identity
contact: "#identity"
on_gate_failure: quarantine-rows
max_quarantine_share: 20%
fields:
  - {name: id, type: integer}
  - {name: size, type: varchar, accepted_values: [small], sensitivity: pii}
quality_gates: [{name: size_accepted_values, mode: block}]
"""
SELECT_LATE = "select * from {{ seawall.source('s', 'late') }}"
SHIELDED = ("spoilt", "keys", "windowed", "tolerated", "refused", "late", "too_many")


def kept(warehouse, name):
    rows = warehouse.rows(f"select * from {SEAWALL_SCHEMA}.seawall_quarantine_s__{name}")
    for row in rows:
        data = json.loads(row["row_data"]) if isinstance(row["row_data"], str) else row["row_data"]
        row |= {key.lower(): value for key, value in data.items()}
    return sorted(rows, key=lambda row: (row["id"] or "", row["quarantined_at"]))


def passed(warehouse, name):
    rows = warehouse.rows(f"select id, size from analytics.good_{name}")
    return sorted((row["id"] or 0, row["size"] or "") for row in rows)


@pytest.fixture(scope="module")
def story(warehouse, new_project):
    project = new_project(warehouse)
    warehouse.execute(
        *(f"create table raw.{name} (id integer, size varchar, loaded_at timestamp)" for name in CASES),
        *(
            f"insert into raw.{name} values {GOOD}{f', {extra}' if extra else ''}"
            for name, (_, extra) in CASES.items()
        ),
    )
    json_type = "variant" if warehouse.name == "snowflake" else "json"
    warehouse.execute(f"""alter table raw.keys add column "Payload's {{kind}}" {json_type}""")
    entries = {f"s.{name}": entry for name, (entry, _) in CASES.items()}
    project.set_sources({"s.secret": None})
    project.write("contracts/secret.yml", SECRET_CONTRACT)
    # Before the faulty entries are there, which `sync` would refuse.
    seawall(project, "sync").succeeded()
    project.set_sources(entries | {"s.missing": {"quality_gates": [block("id_not_null")]}})
    project.write("macros/own.sql", "{% macro own(name) %}{{ seawall.source('s', name) }}{% endmacro %}")
    others = [*(name for name in CASES if name not in SHIELDED), "missing"]
    project.set_models(
        **{f"good_{name}": f"select * from {{{{ seawall.source('s', '{name}') }}}}" for name in SHIELDED},
        plain="{{ config(materialized='ephemeral') }} select * from {{ source('s', 'spoilt') }}",
        after_plain="select * from {{ ref('plain') }}",
        others="".join(f"-- {{{{ source('s', '{name}') }}}}\n" for name in others) + "select 1 as one",
    )
    project.set_models(good_keys="select * from {{ own('keys') }}")
    arrival = f"insert into raw.late values {HUGE}"
    project.set_models(good_late=f'{{{{ config(pre_hook="{arrival}") }}}} {SELECT_LATE}')
    obstacle = f"create table {SEAWALL_SCHEMA}.seawall_quarantine_s__uncopied (other integer)"
    if warehouse.name == "postgres":
        warehouse.execute(f"grant insert on raw.late to {warehouse.dbt_role}")
    project.configure({"on-run-start": [obstacle]})

    seen = SimpleNamespace(project=project, warehouse=warehouse, runs=[project.dbt("run", now=time_of(0))])
    seen.passed = {name: passed(warehouse, name) for name in SHIELDED if name not in ("too_many", "refused")}
    seen.kept = kept(warehouse, "spoilt")
    seen.report = {
        output: seawall(project, "quarantine", "--format", output).succeeded().stdout
        for output in ("table", "json", "csv")
    }

    project.configure({"on-run-start": []})
    project.set_models(good_late=SELECT_LATE)
    warehouse.execute(
        "alter table raw.spoilt add column note varchar",
        "insert into raw.spoilt (id, size, note) values (10, 'huge', 'new'), (11, 'small', 'new')",
        "delete from raw.spoilt where id = 99",
        "alter table raw.secret drop column loaded_at",
        f"insert into raw.worsening values {HUGE}",
        f"insert into raw.uncopied values {HUGE}",
        "alter table raw.drifting drop column size",
        "delete from raw.windowed where id = 7",
    )
    for source_id in ("s.too_many", "s.worsening", "s.refused"):
        seawall(project, "resolve", source_id, now=f"{time_of(0):%F} 09:05").succeeded()
    selection = ("--select", "good_spoilt", "good_windowed", "good_late", "good_too_many", "others")
    seen.runs.append(project.dbt("run", *selection, "good_refused", now=time_of(1)))
    return seen


def certified(story, name):
    rows = story.project.rows("certifications", f"source_id = 's.{name}'", "check_number")
    return [(row["status"], row["good_row_count"], row["quarantined_row_count"]) for row in rows]


def events(story, name):
    return [describe(event) for event in story.project.events(f"s.{name}")]


def small(*ids):
    return [(number, "small") for number in ids]


SIX = small(1, 2, 3, 4, 5, 6)


def test_good_and_quarantined_rows_make_up_the_input(story):
    assert story.passed["spoilt"] == [*SIX, (8, ""), (9, "o'dd")]
    assert [(row["id"], row["size"], row["broken_rules"]) for row in story.kept] == [
        (None, "vast", "size_accepted_values, id_not_null"),
        ("7", "huge", "size_accepted_values"),
        ("7", "huge", "size_accepted_values"),
        ("99", None, "id_range"),
    ]
    assert certified(story, "spoilt") == [("quarantined", 8, 4), ("quarantined", 9, 4)]
    assert story.warehouse.value("select count(*) from raw.spoilt") == 13


def test_rows_are_kept_once_across_runs_and_a_new_column(story):
    first, second = time_of(0), time_of(1)
    rows = kept(story.warehouse, "spoilt")
    assert [(row["id"], row.get("note"), row["quarantined_at"], row["released_at"]) for row in rows] == [
        (None, None, first, None),
        ("10", "new", second, None),
        ("7", None, first, None),
        ("7", None, first, None),
        ("99", None, first, second),
    ]


def test_a_row_that_loses_a_column_is_released_and_kept_anew(story):
    rows = kept(story.warehouse, "secret")
    assert [("loaded_at" in row, row["released_at"]) for row in rows] == [(True, time_of(1)), (False, None)]


def test_the_owner_gets_one_event_a_gate_which_does_not_pause_and_recovers(story):
    assert sorted(events(story, "spoilt")) == [
        "column_add note: auto_migrated",
        "gate_failure id: open",
        "gate_failure id: recovered",
        "gate_failure size: open",
    ]
    event = story.project.events("s.secret")[0]
    assert (event["action"], event["change_class"]) == ("alert_continue", "non_breaking")


def test_of_rows_with_one_key_the_first_good_one_stays(story):
    assert story.passed["keys"] == [(0, ""), *small(1, 2), (3, "o'dd"), *small(4, 5, 6)]
    assert [(row["id"], row["size"]) for row in kept(story.warehouse, "keys")] == [
        ("1", "small"),
        ("2", "huge"),
        ("3", "small"),
    ]


def test_a_bad_row_outside_the_window_is_kept_and_released_when_it_goes(story):
    assert story.passed["windowed"] == SIX
    assert [row["released_at"] for row in kept(story.warehouse, "windowed")] == [time_of(1)]
    assert certified(story, "windowed") == [("quarantined", 6, 1), ("certified", 6, 0)]


def test_a_gate_within_its_tolerance_takes_no_row(story):
    assert story.passed["tolerated"] == [*SIX, (7, "huge")]
    assert certified(story, "tolerated") == [("quarantined", 7, 1)]


def test_a_refused_rule_holds_the_table_until_that_is_accepted(story):
    assert (
        "size_pattern could not run: the warehouse refused its query"
        in story.runs[0].messages["good_refused"]
    )
    assert passed(story.warehouse, "refused") == SIX
    assert certified(story, "refused") == [("uncertified", 0, 7), ("uncertified", 6, 1)]


def test_a_bad_row_that_arrives_after_the_scan_is_left_out_and_kept_by_the_next_run(story):
    assert story.passed["late"] == SIX
    assert certified(story, "late") == [("certified", 6, 0), ("quarantined", 6, 1)]


def test_past_the_share_the_table_is_held_and_accepting_that_passes_only_good_rows(story):
    assert (
        "2 of 8 rows are bad, which is above max_quarantine_share" in story.runs[0].messages["good_too_many"]
    )
    assert certified(story, "too_many") == [("quarantined", 0, 8), ("uncertified", 6, 2)]
    assert passed(story.warehouse, "too_many") == SIX
    assert [row["quarantined_at"] for row in kept(story.warehouse, "too_many")] == [time_of(1)] * 2


def test_accepting_quarantined_rows_does_not_accept_a_later_hold(story):
    assert events(story, "worsening") == ["gate_failure size: accepted", "gate_failure size: paused"]


@pytest.mark.parametrize("name", ["too_few", "uncopied", "misspelt", "drifting"])
def test_these_hold_the_whole_table(story, name):
    (latest,) = story.project.rows("certifications", f"source_id = 's.{name}' and is_latest")
    assert (latest["status"], latest["is_held"], latest["good_row_count"]) == ("quarantined", True, 0)
    assert latest["quarantined_row_count"] == story.warehouse.value(f"select count(*) from raw.{name}")


def test_a_hold_says_what_went_wrong(story):
    assert "refused to copy" in story.project.events("s.uncopied")[0]["summary"]
    assert "s.misspelt: on_gate_failure is 'quarantine'" in story.runs[0].output


def test_a_plain_reader_is_held_and_told_what_to_use(story):
    assert "In models/plain.sql, use seawall.source('s', 'spoilt')" in story.runs[0].messages["after_plain"]


def test_an_observed_failure_is_counted_and_an_unread_table_is_not_certified(story):
    row = story.project.rows("certifications", "source_id = 's.observed'")[0]
    assert (row["status"], row["row_count"], row["pass_count"], row["fail_count"]) == ("certified", 7, 1, 1)
    assert (row["failed_gates"], bool(row["schema_fingerprint"])) == ("size_accepted_values", True)
    assert certified(story, "missing") == [("uncertified", None, None)] * 2


def test_the_report_names_the_owner_and_leaves_out_sensitive_values(story):
    reports = {report["source_id"]: report for report in json.loads(story.report["json"])}
    secret = reports["s.secret"]
    assert (secret["owner"], secret["contact"], secret["contract_version"]) == (
        "identity",
        "#identity",
        "1.2",
    )
    assert [(g["gate_name"], g["failing_rows"], g["judged_rows"]) for g in secret["gates"]] == [
        ("size_accepted_values", 1, 7)
    ]
    assert "hunter2" in str(story.warehouse.rows(f"select * from {secret['quarantine_table']}"))
    assert "hunter2" not in str(story.report) + story.runs[0].output
    assert "s.observed" not in reports
    assert "8 good and 4 quarantined, of 12" in words(story.report["table"])
    lines = list(csv.DictReader(story.report["csv"].splitlines()))
    assert [line["failing_rows"] for line in lines if line["source_id"] == "s.spoilt"] == ["1", "1", "3"]


def test_snowflake_types_with_no_cast_to_text_are_kept(snowflake_project):
    project, warehouse = snowflake_project, snowflake_project.warehouse
    warehouse.execute(
        "create table raw.t (id integer, place geography, shape geometry, point vector(float, 2), "
        "tags array(varchar), sizes map(varchar, float), box object(width float))",
        "insert into raw.t (id) values (1), (2)",
        "insert into raw.t (id, place, tags) select null, to_geography('POINT(1 2)'), ['a']::array(varchar)",
    )
    project.set_sources({"s.t": filtering(block("id_not_null"))})
    project.set_models(good="select id from {{ seawall.source('s', 't') }}")
    project.dbt("run", "--select", "good").succeeded()
    (row,) = kept(warehouse, "t")
    assert row["place"].endswith("POINT(1 2)")
    assert (json.loads(row["tags"]), row["point"]) == (["a"], None)
