"""One `seawall fix` over many changed tables, and then one build of what it wrote."""

import re
from types import SimpleNamespace

import pytest
import yaml

from tests.conftest import warehouse_fixture
from tests.respond.fix.cases import CASES, COLUMNS, ROWS
from tests.support.stories import time_of

pytestmark = pytest.mark.dbt2
warehouse = warehouse_fixture("duckdb", "postgres", "dbt2")

VENDOR = {
    "name": "vendor",
    "config-version": 2,
    "models": {
        "vendor": {
            "+materialized": "table",
            "+schema": "vendor",
            "tmp_in_a_package": {"+materialized": "view"},
        }
    },
    "vars": {"vendor": {"rows": "{{ source('s', 'in_a_package') }}", "rate": 3}},
}


def filled(text, name):
    text = text.replace("{s}", "{{ source('s', '{name}') }}").replace("{t}", "raw.{name}")
    return text.replace("{name}", name)


def contents(warehouse):
    """Every model's rows, with its columns in their order."""
    tables = warehouse.rows("""
        select table_schema, table_name from information_schema.tables
        where table_schema not in ('raw', 'information_schema', 'pg_catalog') and table_schema not like '%seawall%'
    """)
    return {
        table["table_name"]: sorted(
            repr(list(row.items()))
            for row in warehouse.rows(f"select * from {table['table_schema']}.{table['table_name']}")
        )
        for table in tables
    }


@pytest.fixture(scope="module")
def story(warehouse, new_project):
    project = new_project(warehouse)
    cases = {name: case for name, case in CASES.items() if warehouse.name in case.on}
    project.set_sources(
        {f"s.{name}": {"slo_tier": 1, "owner": "shop"} | case.entry for name, case in cases.items()}
    )
    project.set_models(prices="select 10 as amount, 'ten' as label union all select 20, 'twenty'")
    project.write("macros/doubled.sql", "{% macro doubled(name) %}2 * {{ name }}{% endmacro %}")
    project.write("dbt_packages/vendor/dbt_project.yml", VENDOR)
    project.write(
        "dbt_packages/vendor/macros/everything.sql",
        "{% macro everything_in(name) %} select * from {{ source('s', name) }} {% endmacro %}",
    )
    if not project.is_on_dbt2:
        packages = yaml.safe_load((project.path / "packages.yml").read_text())["packages"]
        project.write("packages.yml", {"packages": [*packages, {"local": "dbt_packages/vendor"}]})
    for name, case in cases.items():
        warehouse.execute(f"create table raw.{name} ({COLUMNS})", f"insert into raw.{name} values {ROWS}")
        files = case.files | ({"models/{name}.sql": case.sql} if case.sql else {})
        for path, text in files.items():
            project.write(filled(path, name).replace("vendor/", "dbt_packages/vendor/"), filled(text, name))
    project.dbt("build", now=time_of(0)).succeeded()
    before = contents(warehouse)

    for name, case in cases.items():
        warehouse.execute(
            *(filled(sql, name) for sql in ([case.change] if isinstance(case.change, str) else case.change))
        )
    project.set_models(**{name: filled(case.edit, name) for name, case in cases.items() if case.edit})
    project.run_operation("seawall.detect", now=time_of(1)).succeeded()
    fixed = project.seawall(
        "fix", "source:s", now=time_of(2), env={"COLUMNS": "400", "DBT_WARN_ERROR": "true"}
    )
    assert fixed.exit_code == 1, fixed.stdout + fixed.stderr
    print(fixed.stdout)
    early = project.dbt("run", "--select", "beside_its_view", now=time_of(3))
    built = project.dbt("build", now=time_of(4))
    later = project.dbt("run", "--select", "beside_its_view", now=time_of(5))
    refused = [name for name, case in cases.items() if case.refusal]
    warehouse.execute(*(f"drop table raw.{name} cascade" for name in refused))
    return SimpleNamespace(
        project=project,
        cases=cases,
        said=fixed.stdout,
        early=early,
        built=built,
        later=later,
        before=before,
        after=contents(warehouse),
        events=project.events(),
    )


def own(names, case):
    return [
        name for name in names if re.fullmatch(rf"(?:(?:below|view|history|copy|tmp|stg|sum)_)?{case}", name)
    ]


@pytest.mark.parametrize("name", CASES)
def test_a_case_is_patched_and_builds_as_before_or_is_left_alone_and_held(story, name):
    case = story.cases.get(name)
    if case is None:
        assert name not in story.said
        return
    section = re.search(rf"(?ms)^s\.{name}( is left alone)?\n(.*?)(?=^s\.|\Z)", story.said)
    events = [e for e in story.events if e["source_id"] == f"s.{name}" and e["change_type"] != "column_add"]
    text = (story.project.path / f"models/{name}.sql").read_text() if case.sql else None
    models = own(story.before, name)
    assert models and events
    assert bool(section[1]) == bool(case.refusal), section[0]

    if case.refusal:
        assert [words for words in case.refusal if words not in section[2]] == [], section[0]
        assert text == (case.sql and filled(case.edit or case.sql, name))
        assert all(event["is_pausing"] for event in events)
        assert {story.built.statuses[model] for model in models} <= {"error", "skipped"}
        return
    assert {story.built.statuses[model] for model in models} == {"success"}, story.built.output
    assert {model: story.after[model] for model in models} == {model: story.before[model] for model in models}
    assert {(event["resolution"], event["resolved_by"]) for event in events} == {("accepted", "seawall fix")}
    becomes = (
        case.becomes.get(story.project.warehouse.name) if isinstance(case.becomes, dict) else case.becomes
    )
    assert becomes is None or text == filled(becomes, name)


def test_only_the_refused_sources_fail_anything(story):
    refused = [name for name, case in story.cases.items() if case.refusal]
    failed = {
        name
        for name, status in story.built.statuses.items()
        if status in ("error", "fail", "skipped") and name in story.before
    }
    assert failed == {model for name in refused for model in own(story.before, name)}


def test_a_dropped_column_leaves_the_yaml_with_its_tests(story):
    tables = yaml.safe_load((story.project.path / "models/sources.yml").read_text())["sources"][0]["tables"]
    assert next(table for table in tables if table["name"] == "dropped_unread")["columns"] == [{"name": "id"}]


def test_a_model_waits_until_the_view_above_it_is_built_with_the_patch(story):
    assert story.early.statuses["beside_its_view"] == "error"
    assert "the view view_beside_its_view has not been built since" in story.early.output
    assert story.later.statuses["beside_its_view"] == "success"


def test_a_macro_that_no_reader_calls_stays_as_it_is(story):
    text = (story.project.path / "macros/behind_a_macro.sql").read_text()
    assert text.endswith(filled("{% macro purge() %} delete from {s} {% endmacro %}", "behind_a_macro"))


def test_an_installed_package_is_not_edited(story):
    for path, text in CASES["in_a_package"].files.items():
        written = story.project.path / "dbt_packages" / filled(path, "in_a_package")
        assert written.read_text() == filled(text, "in_a_package")
