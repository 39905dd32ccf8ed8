"""What opens and ends a gate's event: a source and a model for each case, and four dbt runs."""

from copy import deepcopy
from types import SimpleNamespace

import pytest

from tests.conftest import ADAPTERS
from tests.support.running import seawall
from tests.support.stories import time_of


def gated(*gates, **entry):
    return {"quality_gates": [{"mode": "block", **gate} for gate in gates], **entry}


def versioned(version, *gates):
    return gated(*gates, contract_version=version, columns=[{"name": "id"}])


UNIQUE, CURATED = {"name": "id_unique"}, {"name": "id_unique", "layer": "curated"}
OBSERVED = UNIQUE | {"mode": "observe"}
BROKEN = {"name": "rule", "check": "sql", "query": "select nothing from {object}"}
ON_FEE = (
    {"name": "fee_range", "max": 5},
    {"name": "low", "check": "sql", "query": "select count(*) from {object} as t where t.fee > 5"},
    {
        "name": "top",
        "check": "sql",
        "column": "fee",
        "query": "select max({property}) from {object}",
        "max": 5,
    },
)
# source: (its entry, the cause of its one event)
UNRUN = {
    "refused": (gated(BROKEN), "the warehouse refused its query"),
    "no_column": (gated({"name": "lost_not_null"}, {"name": "lost_unique"}), "the table has no column lost"),
    "no_limit": (gated({"name": "id_null_rate"}), "its threshold is missing"),
    "bad_zone": (gated(UNIQUE, {"name": "id_not_null"}, load_time_zone="Mars"), "load_time_zone is 'Mars'"),
    "no_table": (gated(UNIQUE, identifier="absent"), ""),
    "too_many": (gated({"name": "id_accepted_values"}), "more than 500 distinct values"),
    "mode_typo": (gated(UNIQUE | {"mode": "blok"}), "mode is 'blok'"),
    "mode_word": (gated(UNIQUE | {"mode": "enforce"}), "mode is 'enforce'"),
    "key_typo": ({"quality_gates": [UNIQUE | {"mdoe": "block"}]}, "unknown key 'mdoe'"),
    "no_destination": (gated(CURATED), "needs the source's `destination`"),
    "bad_destination": (gated(CURATED, destination="raw.nowhere"), "does not exist"),
}
QUIET = {
    "observed_typo": gated(UNIQUE | {"mode": "obsreve"}),
    "observed_error": gated(BROKEN | {"mode": "observe"}),
    "no_history": gated({"name": "row_count_within_baseline"}),
    "no_value": gated(BROKEN | {"query": "select max(id) from {object} where false"}),
    "unbuilt": gated(CURATED, destination="later"),
}
# source: its entry in each run. From the second on, its ids repeat.
CHECKOUTS = {
    "was_observed": [gated(OBSERVED), gated(UNIQUE), gated(OBSERVED), gated(UNIQUE)],
    "was_looser": [gated(UNIQUE | {"threshold": 9}), gated(UNIQUE)] * 2,
    "was_absent": [versioned("1.0"), versioned("1.1", UNIQUE)] * 2,
    "loosened": [gated(UNIQUE)] * 2 + [gated(UNIQUE | {"threshold": 9})] * 2,
    "demoted": [versioned("1.0", OBSERVED), versioned("1.1", UNIQUE), *[versioned("2.0", OBSERVED)] * 2],
    "withdrawn": [versioned("1.0", UNIQUE)] * 2 + [versioned("2.0")] * 2,
    "mended": [gated(BROKEN)] * 2 + [gated(BROKEN | {"query": "select count(*) from {object}"})] * 2,
}
CHANGING = {"renamed": gated(*ON_FEE, slo_tier=1), "dropped": gated(ON_FEE[0], slo_tier=1)}

# The others differ from one of these only in what Jinja decides, so DuckDB and Postgres are enough for them.
ON_EVERY_WAREHOUSE = {
    *("refused", "no_column", "too_many", "no_table", "bad_destination", "no_value", "no_history"),
    *("was_looser", "withdrawn", "renamed"),
}

on_real_engines = pytest.mark.parametrize("warehouse", ["duckdb", "postgres"], indirect=True, scope="module")


def is_played(name, adapter):
    return adapter in ("duckdb", "dbt2", "postgres") or name in ON_EVERY_WAREHOUSE


def for_each(*names):
    pairs = [(adapter, name) for adapter in ADAPTERS for name in names if is_played(name, adapter)]
    return pytest.mark.parametrize(("warehouse", "name"), pairs, indirect=["warehouse"], scope="module")


@pytest.fixture(scope="module")
def story(warehouse, new_project):
    project = new_project(warehouse)
    steady = {name: entry for name, (entry, _) in UNRUN.items()} | QUIET | CHANGING
    names = [name for name in (*steady, *CHECKOUTS) if is_played(name, warehouse.name)]
    warehouse.execute(
        *(f"create table raw.{name} (id integer, fee integer, note varchar)" for name in names),
        *(f"insert into raw.{name} values (1, 1, 'a')" for name in names),
        "insert into raw.too_many (id) values " + ", ".join(f"({n})" for n in range(2, 502)),
    )
    project.set_models(
        **{f"on_{n}": f"-- {{{{ source('s', '{n}') }}}}\nselect 1 as id" for n in names if n != "renamed"},
        later="select 1 as id",
    )
    project.set_models(on_renamed="select fee from {{ seawall.source('s', 'renamed') }}")
    seen = SimpleNamespace(project=project, runs=[])

    def run(*selection):
        number = len(seen.runs)
        entries = steady | {name: entries[number] for name, entries in CHECKOUTS.items()}
        project.set_sources({f"s.{name}": deepcopy(entries[name]) for name in names})
        seen.runs.append(project.dbt("run", *selection, now=time_of(number)))

    def resolve(name, *arguments):
        if name in names:
            seawall(project, "resolve", f"s.{name}", *arguments, now=f"{time_of(1):%F %H}:05").succeeded()

    changing = ("--select", *(f"on_{name}" for name in names if name in [*CHECKOUTS, *CHANGING, "no_column"]))
    run("--exclude", "later")
    warehouse.execute(
        *(f"insert into raw.{name} values (1, 1, 'b')" for name in CHECKOUTS if name in names),
        "alter table raw.renamed rename column fee to fee_amount",
        *(["alter table raw.dropped drop column fee"] if "dropped" in names else []),
    )
    run(*changing, "on_no_destination")
    resolve("renamed", "--as", "remapped")
    resolve("mended")
    resolve("no_column")
    run(*changing)
    warehouse.execute("update raw.renamed set fee_amount = 9")
    resolve("dropped")
    run(*changing)
    return seen


def events(story, name):
    found = story.project.events(f"s.{name}")
    return [(e["change_type"], e["resolution"]) for e in found]


def built(story, name):
    return [run.statuses[f"on_{name}"] == "success" for run in story.runs]


@for_each(*UNRUN)
def test_a_blocking_gate_that_cannot_run_holds_its_readers_with_one_event(story, name):
    (event,) = story.project.rows("seawall_log_events", f"source_id = 's.{name}'")
    assert (event["action"], event["is_unrun"]) == ("pause_and_alert", True)
    assert UNRUN[name][1] in event["gate_detail"]
    if "destination" not in name:
        assert event["gate_detail"] in story.runs[0].messages[f"on_{name}"]
    assert story.project.rows("certifications", f"source_id = 's.{name}'")[0]["status"] == "uncertified"


@on_real_engines
def test_a_curated_gate_with_no_destination_holds_from_the_next_run(story):
    assert story.runs[1].statuses["on_no_destination"] == "error"


@for_each(*QUIET)
def test_waiting_and_observing_hold_nothing(story, name):
    assert (story.runs[0].statuses[f"on_{name}"], events(story, name)) == ("success", [])
    assert story.project.rows("gate_results", f"source_id = 's.{name}'")[0]["outcome"] != "pass"


def test_accepting_a_cause_accepts_it_for_all_of_its_gates(story):
    assert built(story, "no_column") == [False, False, True, True]


@on_real_engines
def test_accepting_that_a_gate_cannot_run_excuses_no_failure(story):
    assert events(story, "mended") == [("gate_failure", "accepted"), ("gate_failure", None)]
    assert built(story, "mended") == [False] * 4


@on_real_engines
def test_a_dropped_column_pages_once_and_its_gate_holds_once_the_drop_is_accepted(story):
    assert events(story, "dropped") == [("column_drop", "accepted"), ("gate_failure", None)]
    assert story.project.events("s.dropped")[1]["recorded_at"] == time_of(3)


def test_gates_follow_a_remap(story):
    assert built(story, "renamed") == [True, False, True, False]
    rows = story.project.rows("gate_results", "source_id = 's.renamed'", "check_number")
    assert [row["outcome"] for row in rows[6:]] == ["pass"] * 3 + ["fail"] * 3


@for_each("was_observed", "was_looser", "was_absent")
def test_an_older_checkout_ends_nothing(story, name):
    assert (events(story, name), built(story, name)) == ([("gate_failure", None)], [True, *[False] * 3])


def test_the_run_says_why_a_pass_ended_nothing(story):
    assert "s.was_looser id_unique ran under an earlier rule" in story.runs[2].output


ENDINGS = {"loosened": "recovered", "demoted": "contract_updated", "withdrawn": "contract_updated"}


@for_each(*ENDINGS)
def test_a_new_edit_ends_the_event(story, name):
    assert events(story, name) == [("gate_failure", ENDINGS[name])]
    assert built(story, name) == [True, False, True, True]
