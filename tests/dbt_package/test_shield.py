"""Remaps and seawall.source(). Each source is a case, and each round is one dbt run for them all."""

import json
import shutil
from types import SimpleNamespace

import pytest

from tests.dbt_package.test_unit_tests import NO_TEMPORARY_TABLES
from tests.support.running import seawall, words
from tests.support.stories import contract, describe
from tests.support.warehouses import EmulatedSnowflake

pytestmark = pytest.mark.dbt2

BEFORE = "1 as id, 10 as amount, 'x' as note"
MIDDLE = "1 as id, 10 as total, 'x' as note"
AT_END = "1 as id, 'x' as note, 10 as total"
# name: the table in each round. None leaves it alone.
TABLES = {
    "reverted": [BEFORE, MIDDLE, BEFORE],
    "readded": [BEFORE, AT_END, BEFORE],
    "chained": [BEFORE, MIDDLE, "1 as id, 'x' as note, 10 as price"],
    "reused": [BEFORE, MIDDLE, MIDDLE + ", 20 as amount"],
    "bumped": [BEFORE + ", 5 as unlisted", AT_END + ", 5 as unlisted, true as fresh", None],
    "removed": [BEFORE, MIDDLE, None],
    "two": ["1 as id, 10 as a, 20 as b", "1 as id, 20 as y, 10 as x", None],
    "odd": ['1 as id, 10 as "Net ""%s"" {{ x }}", 2 as z', '1 as id, 10 as "it\'s.new", 2 as z', None],
    "lenient": [BEFORE, "1 as id, 'x' as note, true as unaccepted", None],
    "declared": [BEFORE, AT_END, None],
    "plain": [BEFORE, None, None],
}
ENTRIES = {
    "readded": {"on_column_add": "pause_and_alert"},
    "lenient": {"drift_policy": "alert_continue", "on_column_add": "alert_continue"},
    "declared": {"on_column_rename": "auto_migrate"} | contract("1.0", id="number", amount="number"),
    "plain": contract("1.0", id="number", note="string"),
}
CONTRACTS = """
source: s.bumped
contract_version: "1.0"
fields:
  - {name: id, type: number}
  - {name: amount, type: number}
  - {name: note, type: string}
---
source: s.declared
contract_version: "2.0"
status: draft
fields:
  - {name: id, type: number}
  - {name: total, type: number, renamed_from: amount}
"""
ORIGINAL = {"id": 1, "amount": 10, "note": "x"}


def shield(name):
    return f"{{{{ seawall.source('s', '{name}') }}}}"


def rebuild(project, number):
    for name, rounds in TABLES.items():
        if rounds[number]:
            columns = rounds[number].replace("'x'", "cast('x' as text)")
            project.warehouse.execute(
                f"drop table if exists raw.{name}", f"create table raw.{name} as select {columns}"
            )


def built(project, names, schema=None):
    schema = schema or project.warehouse.profile_output()["schema"]
    return {name: project.warehouse.rows(f"select * from {schema}.{name}")[0] for name in names}


def remaps(project):
    rows = seawall(project, "remaps", "--format", "json").succeeded().json()
    return {(row["source_id"], row["old_name"].lower()): row["new_name"].lower() for row in rows}


def remap(project, *arguments):
    return seawall(project, "resolve", *arguments, "--as", "remapped")


@pytest.fixture(scope="module")
def story(new_project, warehouse):
    project, seen = new_project(warehouse), SimpleNamespace()
    seen.project = project
    project.set_vars(seawall_targets=["prod"])
    project.set_target("dev", schema="dev")
    project.set_sources({f"s.{name}": {"slo_tier": 1} | ENTRIES.get(name, {}) for name in TABLES})
    project.write("contracts/s.yml", CONTRACTS)
    project.set_models(
        **{name: f"select * from {shield(name)}" for name in TABLES},
        joined=f"select a.amount, b.id from {shield('removed')} as a join {shield('plain')} b on a.id = b.id",
        unshielded="select id, 0 as amount from {{ source('s', 'reverted') }}",
    )
    seawall(project, "sync").succeeded()
    rebuild(project, 0)
    project.dbt("run").succeeded()

    rebuild(project, 1)
    seen.paused = project.dbt("run", "--select", "reverted", "lenient", "declared").statuses
    seen.refusals = {
        "no rename": remap(project, "s.lenient", "--rename", "amount=id"),
        "a drop": remap(project, project.events("s.lenient")[1]["event_id"]),
        "two readings": remap(project, "s.two"),
        "misspelt": remap(project, "s.two", "--rename", "a=xx"),
        "one for two": remap(project, "s.two", "--rename", "a=x", "--rename", "b=x"),
        "no pair": remap(project, "s.two", "--rename", "a"),
    }
    seen.said = {
        name: words(remap(project, f"s.{name}").succeeded().stdout)
        for name in ("reverted", "chained", "reused", "removed", "odd")
    }
    drop = next(e for e in project.events("s.bumped") if e["change_type"] == "column_drop")
    seen.said["bumped"] = words(remap(project, drop["event_id"][:8]).succeeded().stdout)
    seen.said["again"] = words(remap(project, drop["event_id"][:8]).succeeded().stdout)
    project.write(
        "macros/respond.sql",
        """{% macro respond_all() %}
        {% do seawall.resolve(source_id='s.readded', **{'as': 'remapped'}) %}
        {% do seawall.resolve(source_id='s.two', resolution='remapped', renames={'a': 'x', 'b': 'y'}) %}
        {% do seawall.resolve(source_id='s.lenient', resolution='remapped', renames={'amount': 'id'}) %}
        {% endmacro %}""",
    )
    seen.operation = project.run_operation("respond_all")
    seen.violations = seawall(project, "violations")
    unit_test = {
        "name": "fixtures_are_shielded",
        "model": "joined",
        "given": [
            {"input": "source('s', 'removed')", "rows": [{"id": 7, "total": 70}]},
            {"input": "source('s', 'plain')", "rows": [{"id": 7}]},
        ],
        "expect": {"rows": [{"id": 7, "amount": 70}]},
    }
    project.write("models/unit.yml", {"unit_tests": [unit_test]})
    if isinstance(warehouse, EmulatedSnowflake):
        project.write("macros/emulator.sql", NO_TEMPORARY_TABLES)
    seen.resumed = project.dbt("build", "--exclude", "package:seawall", "--log-path", "resumed").succeeded()
    seen.remapped, seen.first_remaps = built(project, [*TABLES, "joined"]), remaps(project)

    rebuild(project, 2)
    seawall(project, "contract", "bump", "s.bumped", "--reason", "renamed").succeeded()
    seawall(project, "sync").succeeded()
    seawall(project, "remaps", "--remove", "amount", "s.removed").succeeded()
    seen.second = project.dbt("run", "--select", *TABLES).statuses
    seen.later = built(project, TABLES)
    remap(project, "s.chained").succeeded()
    seen.last_remaps = remaps(project)
    shutil.copy(project.path / "target/manifest.json", project.path / "resumed")
    deferring = ["--target", "dev", "--defer", "--state", "resumed"]
    project.dbt("run", "--select", "bumped", "plain", "removed", *deferring).succeeded()
    seen.dev = built(project, ["bumped", "plain", "removed"], "dev")
    project.dbt("run", "--select", "chained", "--empty").succeeded()
    seen.empty = next((project.path / "target/compiled").rglob("chained.sql")).read_text().lower()
    return seen


def events(story, name):
    return [describe(event) for event in story.project.events(f"s.{name}")]


def test_shielded_models_build_unchanged_after_a_remap(story):
    assert (story.paused["reverted"], story.paused["lenient"]) == ("error", "success")
    for name in ("reverted", "readded", "chained", "reused", "removed"):
        assert story.remapped[name] == ORIGINAL
    assert story.remapped["two"] == {"id": 1, "a": 10, "b": 20}
    assert story.remapped["odd"] == {"id": 1, 'net "%s" {{ x }}': 10, "z": 2}
    assert story.remapped["joined"] == {"amount": 10, "id": 1}


def test_a_contract_gives_its_columns_in_order_and_then_the_auto_migrated_ones(story):
    assert list(story.remapped["bumped"].items()) == [*ORIGINAL.items(), ("fresh", True)]
    assert story.remapped["plain"] == {"id": 1, "note": "x"}


def test_an_unaccepted_add_is_hidden_and_a_drop_is_not_filled_in(story):
    assert story.remapped["lenient"] == {"id": 1, "note": "x"}


def test_a_certain_rename_that_is_auto_migrated_is_remapped_by_itself(story):
    assert story.paused["declared"] == "success"
    assert story.remapped["declared"] == {"id": 1, "amount": 10}
    assert story.first_remaps["s.declared", "amount"] == "total"


def test_a_revert_ends_the_remap_and_opens_no_event(story):
    assert events(story, "reverted") == ["column_rename amount>total: remapped"]
    assert events(story, "readded") == ["column_drop amount: remapped", "column_add total: remapped"]
    for name in ("reverted", "readded"):
        assert (story.second[name], story.later[name]) == ("success", ORIGINAL)
        assert (f"s.{name}", "amount") not in story.last_remaps


def test_a_name_that_is_back_in_the_table_is_that_column(story):
    assert story.later["reused"] == {"id": 1, "total": 10, "note": "x", "amount": 20}
    assert ("s.reused", "amount") not in story.last_remaps


def test_a_chain_leads_to_todays_name_also_under_empty(story):
    assert story.second["chained"] == "error"
    assert story.last_remaps["s.chained", "amount"] == story.last_remaps["s.chained", "total"] == "price"
    assert '"price" as "amount"' in story.empty
    assert "limit 0" in story.empty


def test_a_bump_declares_the_rename_and_the_old_name_stays_beside_the_new(story):
    assert story.violations.exit_code == 1
    assert "remapped" in story.violations.stdout
    assert "seawall contract bump s.bumped" in words(story.violations.stdout)
    assert "seawall contract bump s.bumped" in story.said["bumped"]
    assert "renamed_from: amount" in (story.project.path / "contracts/s.yml").read_text().split("---")[0]
    assert story.later["bumped"] == ORIGINAL | {"total": 10, "unlisted": 5, "fresh": True}


def test_a_removed_remap_gives_the_new_name(story):
    assert story.later["removed"] == {"id": 1, "total": 10, "note": "x"}


def test_a_target_with_no_record_goes_by_the_projects_contract(story):
    assert story.dev == {name: story.later[name] for name in story.dev}


def test_a_users_unit_test_reads_its_fixtures_through_the_remap(story):
    assert story.resumed.statuses["fixtures_are_shielded"] == "pass"
    manifest = json.loads((story.project.path / "target/manifest.json").read_text())
    assert manifest["parent_map"]["model.consumer.chained"] == ["source.consumer.s.chained"]


def test_one_query_serves_every_shielded_model_and_unit_test(story):
    assert (story.project.path / "resumed/dbt.log").read_text().count("as column_plan") == 1


def test_resolve_names_the_models_that_a_remap_does_not_help(story):
    assert "so they will break: unshielded" in story.said["reverted"]
    assert "will break" not in story.said["removed"]
    assert "was already resolved (remapped) by ann" in story.said["again"]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("no rename", "id is no added column"),
        ("a drop", "is no rename of a top-level column"),
        ("two readings", "more than one reading of what became of a"),
        ("misspelt", "has no column 'xx'"),
        ("one for two", "cannot both have become x"),
        ("no pair", "write it like --rename old_name=new_name"),
    ],
)
def test_what_is_no_rename_is_refused(story, case, message):
    assert story.refusals[case].exit_code == 2
    assert message in words(story.refusals[case].stderr).lower()


def test_the_operation_refuses_it_too(story):
    assert story.operation.exit_code == 1
    assert "id is no added column" in story.operation.output.lower()
    assert events(story, "lenient") == ["column_drop amount: open", "column_add unaccepted: open"]


def test_swapped_and_reused_names_where_columns_have_an_identity(postgres_project):
    project = postgres_project
    swap = ["rename a to t", "rename b to a", "rename t to b"]
    changes = {"swapped": swap, "by_hand": swap, "reused": ["rename a to old_a", "add a integer default 3"]}
    project.set_sources(
        {
            f"s.{n}": {"slo_tier": 1} | ({} if n == "by_hand" else {"on_column_rename": "auto_migrate"})
            for n in changes
        }
    )
    project.set_models(**{name: f"select {name}.* from {shield(name)}" for name in changes})
    project.warehouse.execute(*(f"create table raw.{name} as select 1 as a, 2 as b" for name in changes))
    project.dbt("run").succeeded()

    project.warehouse.execute(
        *(f"alter table raw.{n} {step}" for n, steps in changes.items() for step in steps)
    )
    project.dbt("run", "--select", "swapped", "reused").succeeded()
    assert built(project, ["swapped", "reused"]) == {
        "swapped": {"a": 1, "b": 2},
        "reused": {"old_a": 1, "b": 2, "a": 3},
    }
    half = remap(project, project.events("s.by_hand")[0]["event_id"])
    assert "name the source" in words(half.stderr)
    remap(project, "s.by_hand").succeeded()
    assert len(remaps(project)) == 4

    project.warehouse.execute(*(f"alter table raw.by_hand {step}" for step in swap))
    project.dbt("run", "--select", "by_hand").succeeded()
    assert built(project, ["by_hand"]) == {"by_hand": {"a": 1, "b": 2}}
    assert len(project.events("s.by_hand")) == 2
    seawall(project, "remaps", "--remove", "a").succeeded()
    assert remaps(project) == {}
