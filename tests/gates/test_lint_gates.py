"""Lint names, before any run, exactly the blocking gates that dbt then cannot evaluate."""

import re
from types import SimpleNamespace

import pytest

from tests.conftest import warehouse_fixture
from tests.support.project import Project
from tests.support.running import seawall

warehouse = warehouse_fixture("duckdb", "postgres")

FIELDS = [
    {"name": "n", "type": "integer", "exclusive_min": 0},
    {"name": "word", "type": "string", "pattern": "^a"},
    {"name": "seen", "type": "timestamp"},
    {"name": "doc", "type": "json"},
    {"name": "home", "type": "struct", "fields": [{"name": "zip", "type": "integer"}]},
    {"name": "stops", "type": "array", "fields": [{"name": "zip", "type": "integer"}]},
]


def odcs(column=None, **rule):
    return {"check": "odcs", "column": column, "odcs": rule}


RUNNING = {
    "n_range": {},
    "word_pattern": {},
    "seen_range": {"min": "2020-01-01"},
    "seen_freshness": {"threshold": "2 hours"},
    "word_length": {"max": 3},
    "word_parses": {"type": "date"},
    "n_distribution_z_shift": {},
    "doc_json_keys": {},
    "home.zip_not_null": {},
    "counted": {"check": "sql", "query": "-- all\n(select count(*) from {object});"},
    "nulls": odcs("n", metric="nullValues", mustBe=0),
    "pairs": odcs(metric="duplicateValues", arguments={"properties": ["n", "word"]}, mustBe=0),
}
NEVER = {
    "absent_not_null": {},
    "freshness": {"threshold": "2 hours"},
    "word_freshness": {"threshold": "2 hours"},
    "word_distribution_z_shift": {},
    "word_range": {"min": 1},
    "dated": {"check": "range", "column": "n", "max": "2020-01-01"},
    "numbered": {"check": "range", "column": "seen", "max": 5},
    "doc_range": {},
    "n_length": {"max": "few"},
    "n_pattern": {},
    "untyped": {"check": "parses", "column": "word", "type": "text"},
    "stops.zip_not_null": {},
    "doc.key_not_null": {},
    "two": {"check": "accepted_values", "columns": ["n", "word"]},
    "keyless": {"check": "unique"},
    "late": {"check": "not_null", "column": "n", "layer": "curated"},
    "statements": {"check": "sql", "query": "select 1; select 2"},
    "no_select": {"check": "sql", "query": "call f()"},
    "in_words": odcs("n", type="text"),
    "by_soda": odcs(type="custom", engine="soda"),
    "unknown_metric": odcs("n", metric="median", mustBe=1),
    "no_number": odcs("n", metric="nullValues", mustBe="none"),
    "no_operator": odcs(metric="rowCount"),
    "no_column": odcs(metric="nullValues", mustBe=0),
    "no_values": odcs("word", metric="invalidValues", mustBe=0),
    "too_long": {"check": "pattern", "column": "word", "pattern": "a{1001}"},
}
BY_WAREHOUSE = {
    "duckdb": {"ahead": {"check": "pattern", "column": "word", "pattern": "^(?!b)"}},
    "postgres": {
        "word_json_keys": {},
        "named": {"check": "pattern", "column": "word", "pattern": "(?P<first>a)"},
    },
}


def contract(table, gates, mode="block", **more):
    listed = [{"name": name, "mode": mode, **settings} for name, settings in gates.items()]
    head = {"source": f"s.{table}", "contract_version": "1.0", "owner": "shop", "fields": FIELDS}
    return head | {"quality_gates": listed} | more


def findings(project, *arguments):
    found = seawall(project, "contract", "lint", "-f", "json", *arguments).json()
    return {(re.search(r"gate (\S+)", row["message"])[1], row["severity"]) for row in found}


def test_lint_and_dbt_agree(warehouse, new_project):
    project, home = new_project(warehouse), "struct(zip integer)"
    if warehouse.name == "postgres":
        warehouse.execute("create type raw.home as (zip integer)")
        home = "raw.home"
    warehouse.execute(
        f"create table raw.t (n integer, word text, seen timestamp, doc json, home {home}, stops {home}[])",
        """insert into raw.t (n, word, seen, doc) values (1, 'a', '2031-01-01', '{"key": 1}')""",
        "create table raw.timed as select * from raw.t",
    )
    project.set_sources({"s.t": None, "s.timed": None})
    project.set_models(m="select 1 as n from {{ source('s', 't') }}, {{ source('s', 'timed') }}")
    project.write(
        "contracts/t.yml", contract("t", RUNNING | NEVER | BY_WAREHOUSE["duckdb"] | BY_WAREHOUSE["postgres"])
    )
    timed = {"row_count_within_baseline": {}}
    project.write("contracts/timed.yml", contract("timed", timed, load_time_column="word"))
    expected = {*NEVER, *BY_WAREHOUSE[warehouse.name], *timed}
    assert findings(project) == {(name, "error") for name in expected}

    # Observed, so that the model builds and the curated gate has its turn.
    for file in (project.path / "contracts").iterdir():
        file.write_text(file.read_text().replace("mode: block", "mode: observe"))
    seawall(project, "sync").succeeded()
    project.dbt("run", now="2031-01-01T01:00:00Z").succeeded()
    unjudged = project.rows("gate_results", "outcome in ('error', 'not_evaluated')")
    is_waiting = re.compile("too little history|no data").match
    assert {row["gate_name"] for row in unjudged if not is_waiting(row["detail"])} == expected


def offline(tmp_path, dialect, table=None):
    project = Project(
        tmp_path, SimpleNamespace(is_on_dbt2=False, profile_output=lambda: {"type": dialect}), install=False
    )
    project.set_sources([{"name": "s", "tables": [{"name": "t", **(table or {})}]}])
    return project


@pytest.mark.parametrize(
    ("dialect", "table", "in_project", "expected"),
    [
        ("postgres", {}, {}, {("freshness", "error")}),
        ("snowflake", {}, {}, set()),
        ("postgres", {"config": {"loaded_at_field": "cast(word as timestamp)"}}, {}, set()),
        ("postgres", {"config": {"loaded_at_query": "select max(seen) from {{ this }}"}}, {}, set()),
        ("postgres", {}, {"consumer": {"s": {"+loaded_at_field": "seen"}}}, set()),
        ("postgres", {}, {"consumer": {"other": {"+loaded_at_field": "seen"}}}, {("freshness", "error")}),
        ("postgres", {}, {"a_package": {"+loaded_at_field": "seen"}}, {("freshness", "error")}),
        ("{{ env_var('NOT_SET') }}", {}, {}, {("freshness", "warning")}),
    ],
)
def test_freshness_may_use_whatever_dbt_can(tmp_path, dialect, table, in_project, expected):
    project = offline(tmp_path, dialect, table)
    project.configure(sources=in_project)
    project.write("contracts/t.yml", contract("t", {"freshness": {"threshold": "2h"}}))
    assert findings(project) == expected


def test_patterns_are_linted_for_the_targets_that_record(tmp_path):
    project = offline(tmp_path, "duckdb")
    project.set_target("live", type="snowflake")
    fields = [{"name": name, "type": "string", "pattern": "^(?:a|b)$"} for name in ("held", "seen")]
    project.write("contracts/t.yml", contract("t", {"held_pattern": {}}, fields=fields))
    on_snowflake = {("held_pattern", "error"), ("seen_pattern", "warning")}
    assert (findings(project), findings(project, "--target", "live")) == (set(), on_snowflake)
    project.set_vars(seawall_targets=["live"])
    assert findings(project) == findings(project, "contracts/t.yml") == on_snowflake


def test_an_entrys_gates_are_held_to_the_contract_and_observed_ones_only_warn(tmp_path):
    gates = [{"name": "absent_not_null", "mode": "block"}, {"name": "word_range", "min": 1}]
    project = offline(tmp_path, "duckdb", {"config": {"meta": {"seawall": {"quality_gates": gates}}}})
    assert findings(project) == set()
    project.write("contracts/t.yml", contract("t", {"in_words": NEVER["in_words"]}, "observe"))
    assert findings(project) == {("absent_not_null", "error"), ("word_range", "warning")}
