"""No row's value leaves the warehouse unless its own field is marked for that."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.support.stories import START
from tests.support.warehouses import SEAWALL_SCHEMA

LOG = f"{SEAWALL_SCHEMA}.seawall_log"
SECRETS = ("ann@example.com", "bob@example.com", "cy@example.com", "old_secret_key", "new_secret_key")
GATES = {
    "email_pattern": {"pattern": "^ann", "mode": "block"},
    "listed": {"check": "accepted_values", "column": "email", "values": ["none"], "window": "1 hour"},
    "it's known": {"check": "accepted_values", "column": "email"},
    "salary_accepted_values": {},
    "payload_json_keys": {},
    "email_unique": {},
    "pair": {"check": "unique", "columns": ["email", "id"]},
    "id_range": {"max": 2, "threshold": 5, "warn_threshold": 1},
    "salary_distribution_z_shift": {},
    "top": {"check": "sql", "query": "select max(salary) as top, 1 as one from {object} -- the best paid"},
    "top_of_ids": {"check": "sql", "column": "id", "query": "select max(salary) from {object} where id > 0"},
    "last_id": {"check": "sql", "column": "id", "query": "select max({property}) from {object}"},
    "counted": {
        "check": "sql",
        "query": "with paid as (select salary from {object}) select count(*) from paid",
    },
    "size_pattern": {"pattern": "^s"},
    "size_accepted_values": {},
    "closing_accepted_values": {},
    "opening_accepted_values": {},
}


def marked(**marks):
    return [{"name": n, "config": {"meta": {"seawall": {"sensitivity": mark}}}} for n, mark in marks.items()]


@pytest.fixture(scope="module")
def story(warehouse, new_project):
    project = new_project(warehouse)
    json_type, as_json = {"snowflake": ("variant", "parse_json('%s')")}.get(warehouse.name, ("json", "'%s'"))
    gates = [{"name": name, **gate} for name, gate in GATES.items()]

    def add(number, email, salary, size, key):
        document = as_json % f'{{"{key}": 1}}'
        values = f"{number}, '{email}', {salary}, '{size}', 'same', 'same', {document}"
        warehouse.execute(f"insert into raw.people select {values}")

    def run(day, *arguments, **marks):
        columns = marked(id="public", size="Internal", salary="low", **marks)
        entry = {"sensitivity": "public", "quality_gates": gates, "columns": columns}
        project.set_sources({"s.people": entry})
        return project.dbt("run", *arguments, now=START + timedelta(days=day))

    warehouse.execute(
        "create table raw.people (id integer, email varchar, salary numeric(10,2), size varchar, "
        f"closing varchar, opening varchar, payload {json_type})"
    )
    add(1, "ann@example.com", 47110, "small", "old_secret_key")
    project.set_models(reader="select id from {{ source('s', 'people') }}")
    run(0, closing="public").succeeded()
    # Six more days like the first, which a mean needs before it is judged.
    for day in range(1, 7):
        moment = f"cast('{START - timedelta(days=day):%F}' as timestamp)"
        warehouse.execute(
            f"insert into {LOG}_gate_results (source_id, gate_name, unit, is_whole_day, outcome, "
            "check_kind, check_number, measured_day, measured_at, measured_value) "
            "select 's.people', 'salary_distribution_z_shift', 'z', false, 'pass', "
            f"'distribution_z_shift', 0, {moment}, {moment}, 47110"
        )
    warehouse.execute("update raw.people set payload = null")
    add(3, "bob@example.com", 98760.5, "huge", "new_secret_key")
    add(3, "bob@example.com", 98760.5, "small", "new_secret_key")
    add(2, "cy@example.com", 91230, "small", "new_secret_key")
    result = run(1, "--select", "reader", "--log-path", "logs", opening="public")
    results = {row["gate_name"]: row for row in project.rows("gate_results", "check_number = 2")}
    return SimpleNamespace(project=project, run=result, results=results)


@pytest.mark.parametrize(
    ("gate", "detail", "values"),
    [
        ("email_pattern", "email is not like ^ann in 3 of 4 rows", [(SECRETS[1], 2), (SECRETS[2], 1)]),
        (
            "listed",
            "email is not an accepted value in 4 of 4 rows",
            [(SECRETS[1], 2), (SECRETS[0], 1), (SECRETS[2], 1)],
        ),
        ("it's known", "email has 2 values not seen lately", [(SECRETS[1], 2), (SECRETS[2], 1)]),
        ("salary_accepted_values", "salary has 2 values not seen lately", [("98760.50", 2), ("91230.00", 1)]),
        ("payload_json_keys", "payload gained 1 key and lost 1 key", [("new_secret_key", 3)]),
        ("email_unique", "email is a repeat of another in 1 of 4 rows", [(SECRETS[1], 2)]),
        ("pair", "email, id is a repeat of another in 1 of 4 rows", [(f"{SECRETS[1]}, 3", 2)]),
        ("id_range", "id is above 2 in 2 of 4 rows", [("3", 2)]),
        (
            "salary_distribution_z_shift",
            "the mean of salary is 78.2 standard deviations from the usual one",
            [(83965.25, 4)],
        ),
        *(
            (name, "its query gave a number that is not shown, as it may be a row's value", [(98760.5, 1)])
            for name in ("top", "top_of_ids")
        ),
    ],
)
def test_a_detail_counts_and_its_query_gives_the_values(story, gate, detail, values):
    result = story.results[gate]
    word = {"it's known": "'it'\\''s known'"}.get(gate, gate)
    assert result["detail"] == f"{detail}. To see the values: seawall gates values s.people {word}"
    rows = story.project.warehouse.rows(result["values_query"])
    assert [(row["value"], row["row_count"]) for row in rows] == values


@pytest.mark.parametrize(
    ("gate", "detail"),
    [
        ("size_pattern", "size is not like ^s in 1 of 4 rows, such as 'huge'"),
        ("size_accepted_values", "size has values not seen lately: 'huge'"),
        ("last_id", "its query gave 3"),
        ("counted", "its query gave 4"),
        ("closing_accepted_values", "closing has nothing new"),
        ("opening_accepted_values", "opening has nothing new"),
    ],
)
def test_a_marked_field_and_a_count_are_shown_and_a_new_mark_is_no_new_value(story, gate, detail):
    result = story.results[gate]
    assert (result["detail"], result["values_query"], result["is_private"]) == (detail, None, False)


def test_no_value_is_in_the_log_or_in_dbt_s_output(story):
    project = story.project
    tables = [project.rows(f"seawall_log_{name}") for name in ("gate_results", "gate_values", "events")]
    from_dbt = story.run.output + (project.path / "logs" / "dbt.log").read_text()
    assert story.run.statuses["reader"] == "error"
    assert [secret for secret in SECRETS if secret in str(tables) + from_dbt] == []
    assert [number for number in ("98760.5", "83965.25") if number in from_dbt] == []


def test_the_view_gives_no_number_that_may_be_a_row_s(story):
    private = {name for name, row in story.results.items() if row["is_private"]}
    assert private == {"salary_distribution_z_shift", "top", "top_of_ids"}
    rows = story.project.rows("gate_results")
    numbers = {row[name] for row in rows for name in ("measured_value", "baseline", "score")}
    assert max(numbers - {None}) == pytest.approx(78.2, abs=0.1)
