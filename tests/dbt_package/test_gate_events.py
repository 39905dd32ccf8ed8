"""Blocking gates over three weeks: a source for each case, and a dbt run for each Monday."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.support.running import seawall
from tests.support.stories import START, describe

BLOCK = {"mode": "block"}
GATES = {
    "new_value": [{"name": "size_accepted_values", "threshold": "enum_present_in_recent_history"} | BLOCK],
    "learnt": [{"name": "size_accepted_values"} | BLOCK],
    "observed": [{"name": "size_accepted_values"}],
    "halved": [{"name": "row_count_within_baseline", "threshold": "0.60_to_2.00_of_dow_baseline"} | BLOCK],
    "daily": [{"name": "row_count_within_baseline"} | BLOCK],
    "renamed": [{"name": "size_not_null"} | BLOCK, {"name": "size_null_rate", "threshold": 0.1} | BLOCK],
    "ungated_rename": [{"name": "id_not_null"}],
    "accepted": [{"name": "id_unique"} | BLOCK],
    "removed": [{"name": "id_unique"} | BLOCK],
    "keys": [{"name": "payload_json_keys"} | BLOCK],
    "curated": [{"name": "id_unique", "layer": "curated"} | BLOCK],
}
PUBLIC = {"config": {"meta": {"seawall": {"sensitivity": "public"}}}}
ENTRIES = {
    "curated": {"destination": "stg_curated"},
    "daily": {"load_time_column": "loaded_at"},
    "new_value": {"columns": [{"name": "size"} | PUBLIC]},
    "keys": {"columns": [{"name": "payload"} | PUBLIC]},
}


def monday(week):
    return START + timedelta(weeks=week)


def sundays_rows(week, count):
    day = monday(week) - timedelta(days=1)
    return f"insert into raw.daily (loaded_at) values {', '.join([f'({str(day)!r})'] * count)}"


@pytest.fixture(scope="module")
def weeks(warehouse, new_project):
    project = new_project(warehouse)
    json_type, as_json = {"snowflake": ("variant", "parse_json('{}')")}.get(warehouse.name, ("json", "'{}'"))
    columns = f"id integer, size varchar, loaded_at timestamp, payload {json_type}"

    def set_payload(document):
        return f"update raw.keys set payload = {as_json.replace('{}', document)}"

    def run(week, *selection, minutes=0):
        project.set_sources(
            {f"s.{name}": {"quality_gates": gates[name], **ENTRIES.get(name, {})} for name in gates}
        )
        return project.dbt("run", *selection, now=monday(week) + timedelta(minutes=minutes))

    gates = dict(GATES)
    warehouse.execute(
        *(f"create table raw.{name} ({columns})" for name in gates),
        *(f"insert into raw.{n} (id, size) values (1, 'small'), (2, 'large')" for n in gates),
        *(sundays_rows(week, 10) for week in (-2, -1, 0, 1)),
        sundays_rows(2, 3),
        set_payload('{"kept": 1, "lost": 2}'),
    )
    # The destination's reader depends on every source, so that few models make all of them upstream.
    sources = "\n".join(f"-- {{{{ source('s', '{name}') }}}}" for name in gates if name != "curated")
    project.set_models(
        reader=f"{sources}\nselect 1 as one",
        stg_curated="select id from {{ source('s', 'curated') }}",
        report="select * from {{ ref('stg_curated') }}",
    )
    ours = ("--exclude", "package:seawall")
    seen = SimpleNamespace(project=project, runs=[run(0).succeeded(), run(1, *ours).succeeded()])

    warehouse.execute(
        *(f"insert into raw.{n} (id, size) values (3, 'huge')" for n in ("new_value", "learnt", "observed")),
        *(f"insert into raw.{n} (id) values (1)" for n in ("accepted", "removed", "curated")),
        *(f"alter table raw.{n} add column size_name varchar" for n in ("renamed", "ungated_rename")),
        *(f"insert into raw.{n} (id, size_name) values (3, 'small')" for n in ("renamed", "ungated_rename")),
        "delete from raw.halved where id = 2",
        set_payload('{"kept": 1, "new": 2}'),
    )
    seen.runs.append(run(2, *ours))
    seen.at_failure = project.events()
    for source_id in ("s.accepted", "s.learnt"):
        seawall(project, "resolve", source_id, now=f"{monday(2):%F} 09:05").succeeded()
    gates["removed"] = []
    seen.runs.append(run(2, *ours, minutes=10))

    warehouse.execute(
        "delete from raw.new_value where id = 3",
        "delete from raw.curated where size is null",
        sundays_rows(2, 7),
    )
    seen.runs.append(run(2, *ours, minutes=30))
    return seen


def results(weeks, source):
    return weeks.project.rows("gate_results", f"source_id = 's.{source}'", "check_number, gate_name")


def outcomes(weeks, source):
    return [row["outcome"] for row in results(weeks, source)]


def events(weeks, source):
    return [describe(event) for event in weeks.project.events(f"s.{source}")]


def test_a_new_value_is_named_pauses_at_any_tier_and_recovers(weeks):
    assert outcomes(weeks, "new_value") == ["not_evaluated", "pass", "fail", "fail", "pass"]
    (event,) = weeks.project.events("s.new_value")
    assert event["summary"] == "gate size_accepted_values failed: size has values not seen lately: 'huge'"
    assert (event["change_type"], event["resolution"], event["ttr_minutes"]) == (
        "gate_failure",
        "recovered",
        30,
    )
    assert (event["action"], event["slo_tier"], event["counts_toward_mttr"]) == ("pause_and_alert", 3, True)
    assert "failed its gates" in weeks.runs[2].messages["reader"]


def test_an_observed_failure_opens_nothing_and_stays_out_of_the_baseline(weeks):
    assert (outcomes(weeks, "observed")[2:], events(weeks, "observed")) == (["fail"] * 3, [])


def test_an_accepted_value_joins_the_baseline(weeks):
    assert outcomes(weeks, "learnt")[2:] == ["fail", "pass", "pass"]


def test_an_accepted_failure_opens_no_second_event(weeks):
    assert (outcomes(weeks, "accepted")[2:], events(weeks, "accepted")) == (
        ["fail"] * 3,
        ["gate_failure id: accepted"],
    )


def test_removing_a_gate_leaves_its_event_to_a_person(weeks):
    assert events(weeks, "removed") == ["gate_failure id: paused"]


def test_volume_is_held_to_the_same_weekday(weeks):
    assert outcomes(weeks, "halved") == ["not_evaluated", "not_evaluated", "fail", "fail", "fail"]
    assert results(weeks, "halved")[2]["detail"] == "1 rows, 0.50 times the usual 2 of this weekday"
    assert events(weeks, "halved") == ["gate_failure: paused"]


def test_with_a_load_time_it_judges_the_last_whole_day_from_the_first_run(weeks):
    assert [(row["outcome"], row["score"]) for row in results(weeks, "daily")] == [
        *[("pass", 1)] * 2,
        *[("fail", pytest.approx(0.3))] * 2,
        ("pass", 1),
    ]
    assert results(weeks, "daily")[2]["detail"].startswith("3 rows on 2026-03-15")


def test_a_silent_rename_is_one_finding_that_names_both_columns(weeks):
    assert sorted(events(weeks, "renamed")) == [
        "column_add size_name: auto_migrated",
        "gate_failure size: paused",
    ]
    assert "size is null in 1 of 3 rows. the new column size_name" in str(weeks.at_failure).lower()
    found = [row for row in results(weeks, "ungated_rename") if row["outcome"] != "pass"]
    assert {(row["gate_name"].lower(), row["stand_in_name"].lower()) for row in found} == {
        ("size_silent_rename", "size_name")
    }


def test_keys_that_appear_or_vanish_are_named(weeks):
    assert results(weeks, "keys")[2]["detail"] == "payload gained the keys 'new' and lost the keys 'lost'"


def test_a_curated_gate_holds_only_what_is_after_the_destination(weeks):
    assert outcomes(weeks, "curated") == ["pass", "pass", "fail", "fail", "pass"]
    statuses = [[run.statuses[name] for name in ("stg_curated", "report")] for run in weeks.runs[2:]]
    assert statuses == [["success", "error"], ["success", "error"], ["success", "success"]]
    assert events(weeks, "curated") == ["gate_failure id: recovered"]
