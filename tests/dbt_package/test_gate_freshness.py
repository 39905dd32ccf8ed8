"""A freshness gate takes its load time from wherever dbt's own freshness would."""

from datetime import UTC, datetime, timedelta

import pytest

NOW = "2026-03-02T09:00:00Z"
GATE = {"name": "freshness", "threshold": "2 hours"}
ONLY_SLOW = {"filter": "feed = 'slow'", "warn_after": {"count": 1, "period": "day"}}
# source: (dbt's config, more of its entry, outcome, age in minutes or words of the detail)
CASES = {
    "expression": ({"loaded_at_field": "cast(written as timestamp) -- text"}, {}, "pass", 45),
    "zoned": ({"loaded_at_field": "coalesce(at_utc, at_utc)"}, {"load_time_zone": "Asia/Tokyo"}, "pass", 15),
    "dated": ({"loaded_at_field": "cast(loaded_at as date)", "freshness": ONLY_SLOW}, {}, "fail", 540),
    "filtered": ({"loaded_at_field": "loaded_at", "freshness": ONLY_SLOW}, {}, "fail", 1980),
    "queried": (
        {"loaded_at_query": "select max(loaded_at) from {{ this }} where feed = '{{ 'QUICK' | lower }}';"},
        {},
        "pass",
        30,
    ),
    "parts": (
        {"loaded_at_query": "select min(loaded_at) from {{this.schema}}.{{ this.identifier }}"},
        {},
        "fail",
        1980,
    ),
    "own_column": ({"loaded_at_query": "select nothing"}, {"load_time_column": "loaded_at"}, "pass", 30),
    "far_ahead": ({"loaded_at_query": "select max(loaded_at) from {{ this }}"}, {}, "fail", "no data"),
    "no_time": ({"loaded_at_query": "select 'secret'"}, {}, "error", "must be one date or timestamp"),
    "refused": ({"loaded_at_field": "nothing(loaded_at)"}, {}, "error", "refused"),
    "templated": ({"loaded_at_query": "select {{ missing() }}"}, {}, "error", "cannot be rendered"),
}


def measure(project, cases, now):
    project.warehouse.execute(
        "create table raw.loads (feed varchar, loaded_at timestamp, written varchar, at_utc timestamptz)",
        """insert into raw.loads values
            ('quick', '2026-03-02 08:30:00', '2026-03-02 08:15:00', '2026-03-02 09:45:00+01:00'),
            ('slow', '2026-03-01 00:00:00', null, null),
            ('wrong', '2099-01-01 00:00:00', '2099-01-01 00:00:00', null)""",
        *(f"create table raw.{name} as select * from raw.loads" for name in cases),
    )
    tables = [
        {"name": name, "config": config | {"meta": {"seawall": entry | {"quality_gates": [GATE]}}}}
        for name, (config, entry, *_) in cases.items()
    ]
    project.set_sources([{"name": "s", "tables": tables}])
    project.set_models(
        reader="".join(f"-- {{{{ source('s', '{n}') }}}}\n" for n in cases) + "select 1 as one"
    )
    project.dbt("run", now=now, env={"TZ": "America/Denver", "PGTZ": "Asia/Tokyo"}).succeeded()
    return {row["source_id"][2:]: row for row in project.rows("gate_results")}


@pytest.fixture(scope="module")
def results(warehouse, new_project):
    return measure(new_project(warehouse), CASES, NOW)


@pytest.mark.parametrize("name", CASES)
def test_the_load_time_is_dbt_s(results, name):
    row, (_, _, outcome, expected) = results[name], CASES[name]
    assert row["outcome"] == outcome, row["detail"]
    assert expected in row["detail"] if isinstance(expected, str) else row["score"] == expected


def test_snowflake_s_metadata_stands_in_for_a_load_time(snowflake_project):
    row = measure(snowflake_project, {"bare": ({}, {})}, datetime.now(UTC) + timedelta(days=1))["bare"]
    assert row["outcome"] == "fail"
    assert row["detail"].startswith("the newest change to the table is ")
    assert row["score"] > 1400
