"""Each kind of gate on good and bad rows, in one run per warehouse."""

import re

import duckdb
import pytest

from tests.support.running import seawall

pytestmark = pytest.mark.dbt2

NOW = "2026-03-02T09:00:00Z"
ODD = ["driver's fee €", "order", "2nd leg", "trackingRef"]
ROWS = """
    (1, 1, 'small', 5, 'AB-1', '2026-03-01T08:00:00Z', 'a@example.com', '2026-03-02 08:30:00'),
    (2, 1, null, 0, 'AB-22', '1772352000000', 'b@example.com', '2026-03-02 07:00:00'),
    (2, 2, 'huge', -1, 'x', 'soon', 'nonsense', '2026-02-01 07:00:00'),
    (null, 2, 'large', null, null, null, null, '2099-01-01 00:00:00')
"""
COLUMNS = """id integer, line integer, size varchar, weight numeric(8,2), code varchar, seen varchar,
    email varchar, loaded_at timestamp"""


def odcs(column=None, **rule):
    return {
        "check": "sql" if "query" in rule else "odcs",
        "column": column,
        "odcs": rule,
        "query": rule.get("query"),
    }


# gate name: (the gate, if the fields do not imply it; its outcome; words of its detail)
PARCELS = {
    "id_not_null": (None, "fail", "id is null in 1 of 4 rows"),
    "line_not_null": (None, "pass", "in 0 of 4 rows"),
    "id_unique": (None, "fail", "a repeat of another in 1 of 4 rows"),
    "id_line_unique": ({}, "pass", "in 0 of 4"),
    "both_set": (
        {"check": "not_null", "columns": ["line", "size"]},
        "fail",
        "line or size is null in 1 of 4",
    ),
    "both_known": ({"check": "accepted_values", "columns": ["size", "code"]}, "error", "only one column"),
    "few_row_count": ({"threshold": 2, "warn_threshold": 5}, "warn", "4 rows"),
    "sql_warns": (
        {"check": "sql", "query": "select count(email) from {object}", "threshold": 9, "warn_threshold": 2},
        "warn",
        "gave 3",
    ),
    "sql_private": (
        {"check": "sql", "query": "select max(length(EMAIL)) from {object}"},
        "fail",
        "not shown",
    ),
    "size_accepted_values": (None, "fail", "in 1 of 4 rows, such as 'huge'"),
    "weight_range": (None, "fail", "at or below 0 or above 5 in 2 of 4 rows"),
    "code_length": (None, "fail", "of a length below 2 in 1 of 4"),
    "code_pattern": (None, "fail", "such as 'x'"),
    "email_pattern": (None, "fail", "in 1 of 4 rows"),
    "lost_not_null": (None, "not_evaluated", "the table has no column lost"),
    "seen_parses": (
        {},
        "fail",
        "in 1 of 4 rows. To see the values: seawall gates values s.parcels seen_parses",
    ),
    "size_null_rate": ({"threshold": "30%", "warn_threshold": 0.2}, "warn", "1 of 4"),
    "weight_null_rate": ({"threshold": 0.2}, "fail", "1 of 4"),
    "with_null": (
        {"check": "accepted_values", "column": "size", "values": ["small", "large", None]},
        "fail",
        "'huge'",
    ),
    "line_accepted_values": ({"values": [1, 2, "it's"]}, "pass", "0 of 4"),
    "loaded_at_range": ({"max": "2030-01-01"}, "fail", "1 of 4"),
    "size_range": ({"min": 1}, "not_evaluated", "cannot be compared with '1'"),
    "freshness": ({"threshold": "45 minutes"}, "pass", "30 minutes old"),
    "row_count": ({"min": 5}, "fail", "4 rows"),
    "row_count_within_baseline": ({}, "not_evaluated", "too little history"),
    "weight_distribution_z_shift": ({}, "not_evaluated", "no data"),
    "broken_pattern": (
        {
            "check": "odcs",
            "column": "code",
            "odcs": {"metric": "invalidValues", "arguments": {"pattern": "(["}},
        },
        "error",
        "refused",
    ),
    "few_nulls": (odcs("size", metric="nullValues", unit="percent", mustBeLessThan=25), "fail", "1 of 4"),
    "enough_rows": (odcs(metric="rowCount", mustBeBetween=[3, 5]), "pass", "4 rows"),
    "no_gaps": (
        odcs("code", metric="missingValues", arguments={"missingValues": [None, "x"]}, mustNotBe=2),
        "fail",
        "2 of 4",
    ),
    "engine": (odcs(type="custom", engine="soda"), "not_evaluated", "cannot run the engine 'soda'"),
    "sql_rule": (
        odcs("weight", type="sql", query="select min({property}) from ${table};", mustBe=-1),
        "pass",
        "gave -1",
    ),
    "sql_broken": ({"check": "sql", "query": "select nope from nowhere"}, "error", "refused"),
    "sql_writes": ({"check": "sql", "query": "delete from {object}"}, "error", "one SELECT"),
    "sql_escapes": (
        {"check": "sql", "query": "select 1) as x; delete from {object}; select * from (select 1"},
        "error",
        "one SELECT",
    ),
}
FIELDS = [
    {"name": "id", "unique": True},
    {"name": "LINE"},
    {"name": "size", "accepted_values": ["small", "large"], "sensitivity": "public"},
    {"name": "weight", "type": "number", "exclusive_min": 0, "max": 5, "sensitivity": "internal"},
    {"name": "code", "min_length": 2, "pattern": r"^[A-Z]+-\d+$", "sensitivity": "internal"},
    {"name": "seen", "type": "union[timestamp, string]"},
    {"name": "email", "pattern": "@", "sensitivity": "personal"},
    {"name": "lost", "nullable": False},
]
KEYED = {
    "contract_version": "1",
    "columns": [
        {"name": name, "constraints": [{"type": kind}]}
        for name, kind in {"id": "primary_key", "line": "primary_key", "code": "unique"}.items()
    ],
}


@pytest.fixture(scope="module")
def run(warehouse, new_project):
    project = new_project(warehouse)
    odd = ", ".join(f'"{name}" integer' for name in ODD)
    warehouse.execute(
        *(f"create table raw.{name} ({COLUMNS})" for name in ("parcels", "emptied", "windowed", "unread")),
        *(f"insert into raw.{name} values {ROWS}" for name in ("parcels", "windowed", "unread")),
        f"create table raw.odd ({odd})",
        "insert into raw.odd values (1, 1, null, 1)",
        "create table raw.keyed (id integer, line integer, code varchar)",
        "insert into raw.keyed values (1, 1, 'a'), (1, 2, 'a'), (2, null, 'b')",
        "create table raw.sydney (seen_at timestamp, at_utc timestamptz, driver varchar)",
        "insert into raw.sydney values ('2026-03-02 15:00:00', '2026-03-02 19:30:00+11:00', 'nonsense')",
    )
    gates = [{"name": name, **gate} for name, (gate, _, _) in PARCELS.items() if gate is not None]
    timed = {"contract_version": "1", "load_time_column": "loaded_at"}
    fresh = {"name": "freshness", "threshold": "2 hours"}
    project.write(
        "contracts/all.yml",
        [
            timed
            | {"source": "parcels", "primary_key": ["id", "LINE"], "fields": FIELDS, "quality_gates": gates},
            timed | {"source": "emptied", "fields": FIELDS[:1], "guarantees": {"freshness": "6 h"}},
            timed
            | {
                "source": "windowed",
                "gate_window": "3 hours",
                "quality_gates": [
                    {"name": "weight_range", "min": 0},
                    {"name": "row_count", "max": 3},
                    {"name": "row_count_within_baseline"},
                ],
            },
            timed | {"source": "unread", "fields": FIELDS[:1]},
            {
                "source": "odd",
                "contract_version": "1",
                "fields": [{"name": n, "nullable": False} for n in ODD],
            },
        ],
    )
    in_meta = [fresh, fresh | {"name": "at_utc_freshness"}]
    sydney = {"load_time_column": "seen_at", "load_time_zone": "Australia/Sydney", "quality_gates": in_meta}
    read = ["parcels", "emptied", "windowed", "odd", "sydney", "keyed"]
    sources = {f"s.{name}": None for name in [*read, "unread"]} | {"s.sydney": sydney, "s.keyed": KEYED}
    project.set_sources(sources)
    project.set_models(
        **{f"stg_{n}": f"select 1 as one from {{{{ source('s', '{n}') }}}}" for n in [*read, "unread"]}
    )
    seawall(project, "sync").succeeded()
    in_meta += [{"name": "seen_at_not_null", "mode": "obsrve"}, {"name": "driver_pattern", "pattern": "@"}]
    sydney["columns"] = [{"name": "driver", "config": {"meta": {"seawall": {"sensitivity": "personal"}}}}]
    project.set_sources(sources)
    result = project.dbt(
        "run", "--exclude", "stg_unread", now=NOW, env={"TZ": "America/Denver", "PGTZ": "Asia/Tokyo"}
    )
    results = {(row["source_id"], row["gate_name"].lower()): row for row in project.rows("gate_results")}
    return project, result.succeeded(), results


def outcomes(run, source_id):
    return {name: row["outcome"] for (source, name), row in run[2].items() if source == source_id}


@pytest.mark.parametrize("name", PARCELS)
def test_each_gate_gets_its_outcome(run, name):
    row, (_, outcome, words) = run[2]["s.parcels", name], PARCELS[name]
    assert (row["outcome"], row["mode"]) == (outcome, "observe"), row["detail"]
    assert words in row["detail"]


def test_the_review_words_an_odcs_rule_s_operator(run):
    reviews = seawall(run[0], "gates", "-f", "json", now=NOW).succeeded().json()
    thresholds = {row["gate_name"]: row["threshold"] for row in reviews}
    assert [thresholds[name] for name in ("few_nulls", "enough_rows", "no_gaps", "sql_rule")] == [
        "below 25%",
        "between 3 and 5",
        "not 2",
        "exactly -1",
    ]


def test_check_gives_a_fixture_the_results_that_dbt_gave_the_table(run):
    project, _, results = run
    with duckdb.connect() as connection:
        connection.execute(f"create table parcels ({COLUMNS}); insert into parcels values {ROWS}")
        connection.execute(f"copy parcels to '{project.path / 'parcels.parquet'}'")
    report = seawall(project, "check", "--data", "parcels.parquet", "--format", "json", now=NOW).json()
    outcome_of = {"observed": "fail", "warning": "warn", "error": "error", "not-evaluated": "not_evaluated"}
    found = {
        finding["message"].split()[1].lower(): (outcome_of[finding["code"][5:]], finding["message"])
        for finding in report["findings"]
        if finding["code"].startswith("gate-")
    }
    assert {name: found.get(name, ["pass"])[0] for name in PARCELS} == outcomes(run, "s.parcels")
    for name, (outcome, message) in found.items():
        detail = results["s.parcels", name]["detail"].split(". To see the values")[0]
        assert outcome not in ("fail", "warn") or detail.lower() in message.lower()


def test_observing_opens_no_event_and_changes_no_row(run):
    project, result, _ = run
    assert outcomes(run, "s.parcels").keys() == PARCELS.keys()
    assert [event["change_type"] for event in project.events()] == ["contract_mismatch"]
    assert project.warehouse.value("select count(*) from raw.parcels") == 4
    assert re.search(r"ran \d+ gates: \d+ fail, \d+ error", result.output)


def test_a_sensitive_value_is_not_shown(run):
    assert "nonsense" not in str(run[2]) + run[1].output


def test_an_empty_table_is_not_fresh_and_passes_nothing(run):
    assert outcomes(run, "s.emptied") == {"freshness": "fail", "id_unique": "not_evaluated"}
    assert run[2]["s.emptied", "freshness"]["detail"].startswith("no data")


def test_a_window_leaves_out_older_rows(run):
    expected = {"weight_range": "pass", "row_count": "pass", "row_count_within_baseline": "not_evaluated"}
    assert outcomes(run, "s.windowed") == expected


def test_only_sources_upstream_of_the_selection_are_scanned(run):
    assert outcomes(run, "s.unread") == {}


def test_odd_names_work(run):
    expected = {f"{name.lower()}_not_null": "fail" if name == "2nd leg" else "pass" for name in ODD}
    assert outcomes(run, "s.odd") == expected


def test_dbt_s_key_constraints_imply_gates(run):
    assert outcomes(run, "s.keyed") == {
        "id_line_unique": "pass",
        "id_not_null": "pass",
        "line_not_null": "fail",
        "code_unique": "fail",
    }


def test_a_declared_zone_holds_under_any_session_zone_and_a_bad_gate_in_meta_is_an_error(run):
    assert outcomes(run, "s.sydney") == {
        "freshness": "fail",
        "at_utc_freshness": "pass",
        "seen_at_not_null": "error",
        "driver_pattern": "fail",
    }
    assert [run[2]["s.sydney", name]["score"] for name in ("freshness", "at_utc_freshness")] == [300, 30]
