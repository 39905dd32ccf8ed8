"""seawall.source(version=...). Each source is a case, and each round is one dbt run for them all."""

import json
from decimal import Decimal
from types import SimpleNamespace

import pytest
import yaml

from seawall.contracts.formats.keys import BadValue, read_value
from tests.dbt_package.test_unit_tests import NO_TEMPORARY_TABLES
from tests.support.running import seawall
from tests.support.warehouses import EmulatedSnowflake

pytestmark = pytest.mark.dbt2

OLD, NEW = 'Net "%s" {{ x }}', "it's.new"
SUNSET = {"status": "deprecated", "sunset_date": "2099-06-30"}


def version(number, *fields, **keys):
    """A field is `name`, `name<former name` or a dict. It is a number unless it says otherwise."""
    listed = [
        field
        if isinstance(field, dict)
        else dict(zip(("name", "renamed_from"), field.split("<"), strict=False))
        for field in fields
    ]
    return {"contract_version": number, "fields": [{"type": "number"} | field for field in listed], **keys}


def typed(name, kind, **keys):
    return {"name": name, "type": kind, **keys}


RENAMING = [version("1.2", "amount", "id", **SUNSET), version("2.0", "id", "total<amount")]
REUSING = [version("1.0", "id", "amount"), version("2.0", "id", "total<amount", "amount")]
FILTERING = {
    "on_gate_failure": "quarantine_rows",
    "max_quarantine_share": 0.9,
    "quality_gates": [{"name": "total_range", "mode": "block", "max": 50}],
}
# name: the table, and its contracts
CASES = {
    "moved": ("1 as id, 10 as total, 5 as extra", RENAMING),
    "waiting": ("10 as amount, 1 as id", RENAMING),
    "reused": ("1 as id, 10 as total, 20 as amount", REUSING),
    "unreused": ("1 as id, 10 as amount", REUSING),
    "chained": ("1 as id, 10 as total", RENAMING),
    "unresolved": (
        "1 as id, 10 as total, 2 as z",
        [version("1.0", "id", "amount"), version("2.0", "id", "total<amount", "z")],
    ),
    "swapped": ("10 as b, 20 as a", [version("1.0", "a", "b"), version("2.0", "b<a", "a<b")]),
    "minor": ("1 as id, 10 as amount", [version("1.0", "id", "amount")]),
    "remapped": ("1 as id, 10 as amount", [version("1.0", "id", "amount", on_column_rename="auto_migrate")]),
    "odd": (f'1 as id, 10 as "{NEW}"', [version("1.0", "id", OLD), version("2.0", "id", f"{NEW}<{OLD}")]),
    "retyped": (
        "7 as id, cast('12.50' as text) as total, 3 as code, 4 as n",
        [
            version(
                "1.0",
                typed("id", "string"),
                typed("amount", "decimal(12,2)"),
                typed("code", "varchar(3)"),
                "n",
            ),
            version("2.0", "id", typed("total", "string", renamed_from="amount"), "code", "n"),
        ],
    ),
    "derived": (
        "1 as id, 10 as total",
        [
            version(
                "1.0",
                typed("legacy_id", "varchar", derived_from="id"),
                typed("fax", "string", derived_from={"value": "it's {{ gone }}"}),
                typed("fee", "integer", derived_from={"value": 0}),
                typed("memo", "string", derived_from={"value": None}),
            ),
            version("2.0", "id", "total"),
        ],
    ),
    "dropped": ("1 as id", [version("1.0", "id", "fax", "telex"), version("2.0", "id")]),
    "uncastable": ("1 as id", [version("1.0", typed("id", '"int) as id, (1"')), version("2.0", "id")]),
    "closed": (
        "1 as id",
        [version("1.0", "id", status="retired"), version("2.0", "id"), version("3.0", "id", status="draft")],
    ),
    "filtered": (
        "1 as id, 10 as total union all select 2, 99",
        [version("1.0", "id", "amount"), version("2.0", "id", "total<amount", **FILTERING)],
    ),
}


def pinned(name, pin=1):
    return f"{{{{ seawall.source('s', '{name}', version={pin!r}) }}}}"


MODELS = {name: f"select * from {pinned(name)}" for name in CASES} | {
    "moved_v2": f"select * from {pinned('moved', 'v2')}",
    "waiting_v2": f"select * from {pinned('waiting', '2.0')}",
    "joined": f"select a.amount, b.id, c.total from {pinned('moved', '1.2')} a, {pinned('moved', 'v1')} b,"
    f" {pinned('waiting', 2)} c {{{{ config(meta={{'team': 'finance'}}, tags=['own']) }}}}",
    "minor_exactly": f"select * from {pinned('minor', '1.0')}",
    "draft": f"select * from {pinned('closed', 3)}",
    "unknown": f"select * from {pinned('moved', '1.7')}",
    "nonsense": f"select * from {pinned('moved', 'latest')}",
}
FAILING = {
    "dropped": ["fax is not in the table", "telex is not in the table", "derived_from"],
    "uncastable": ["Seawall has no cast to"],
    "closed": ["Version 1 of s.closed is retired. Live: 2.0.", "version=2"],
    "draft": ["Version 3 of s.closed is not published yet (draft). Live: 2.0."],
    "unknown": ["Version 1.7 of s.moved is unknown. Live: 1.2 and 2.0."],
    "nonsense": ["is 'latest'. Write it like version=1"],
}
V1 = [("id", 1), ("amount", 10)]
SHAPES = {
    "moved": V1[::-1],
    "waiting": V1[::-1],
    "moved_v2": [("id", 1), ("total", 10)],
    "waiting_v2": [("id", 1), ("total", 10)],
    "reused": V1,
    "unreused": V1,
    "chained": V1[::-1],
    "unresolved": V1,
    "remapped": V1,
    "minor": V1,
    "minor_exactly": V1,
    "swapped": [("a", 10), ("b", 20)],
    "filtered": V1,
    "odd": [("id", 1), (OLD.lower(), 10)],
    "retyped": [("id", "7"), ("amount", Decimal("12.50")), ("code", "3"), ("n", 4)],
    "derived": [("legacy_id", "1"), ("fax", "it's {{ gone }}"), ("fee", 0), ("memo", None)],
    "joined": [("amount", 10), ("id", 1), ("total", 10)],
}
UNIT_TEST = {
    "name": "fixtures_get_the_old_shape",
    "model": "moved",
    "given": [{"input": "source('s', 'moved')", "rows": [{"id": 7, "total": 70}]}],
    "expect": {"rows": [{"id": 7, "amount": 70}]},
}


def publish(project, name, contracts):
    entries = [{"source": f"s.{name}", "drift_policy": "alert_continue"} | entry for entry in contracts]
    project.write(f"contracts/{name}.json", json.dumps(entries))


def create(project, name, columns):
    project.warehouse.execute(
        f"drop table if exists raw.{name}", f"create table raw.{name} as select {columns}"
    )


def shapes(project, names, schema=None):
    schema = schema or project.warehouse.profile_output()["schema"]
    tables = {name: project.warehouse.rows(f"select * from {schema}.{name}") for name in names}
    return {name: [item for row in rows for item in row.items()] for name, rows in tables.items()}


@pytest.fixture(scope="module")
def story(new_project, warehouse):
    project, seen = new_project(warehouse), SimpleNamespace()
    seen.project = project
    project.set_vars(seawall_targets=["prod"])
    project.set_target("dev", schema="dev")
    project.set_sources({f"s.{name}": None for name in CASES})
    project.set_models(**MODELS)
    project.write("models/unit.yml", {"unit_tests": [UNIT_TEST]})
    if isinstance(warehouse, EmulatedSnowflake):
        project.write("macros/emulator.sql", NO_TEMPORARY_TABLES)
    for name, (columns, contracts) in CASES.items():
        create(project, name, columns)
        publish(project, name, contracts)
    seawall(project, "sync").succeeded()
    seen.first = project.dbt("--warn-error", "run", "--log-path", "first", "--exclude", "package:seawall")
    assert {
        name: seen.first.messages.get(name, seen.first.output)
        for name in SHAPES
        if seen.first.statuses.get(name) != "success"
    } == {}
    seen.shapes = shapes(project, SHAPES)

    create(project, "chained", "1 as id, 10 as price")
    publish(project, "chained", [RENAMING[0], version("2.1", "id", "price<total")])
    project.warehouse.execute(
        "alter table raw.unresolved rename column total to cost", "update raw.retyped set code = 3000"
    )
    project.warehouse.execute("alter table raw.remapped rename column amount to cost")
    create(project, "minor", "1 as id, 5 as tax")
    gone = {"name": "amount", "derived_from": {"value": 0}}
    publish(project, "minor", [version("1.1", "id", gone, "tax")])
    seawall(project, "sync").succeeded()
    changed = ["chained", "unresolved", "remapped", "retyped", "minor", "minor_exactly"]
    seen.second = project.dbt("build", "--select", "moved", *changed)
    return seen


def test_a_pin_gives_its_versions_columns_whichever_the_table_follows(story):
    assert story.shapes == SHAPES


def test_a_rename_is_followed_through_a_minor_version_that_only_the_record_has(story):
    assert story.second.statuses["chained"] == "success", story.second.output
    assert shapes(story.project, ["chained"]) == {"chained": SHAPES["chained"]}


def test_a_major_pin_moves_with_its_minor_versions_and_a_minor_pin_stays(story):
    assert shapes(story.project, ["minor", "minor_exactly"]) == {
        "minor": [("id", 1), ("amount", 0), ("tax", 5)],
        "minor_exactly": [("id", 1), ("amount", 0)],
    }


@pytest.mark.parametrize("name", ["unresolved", "remapped"])
def test_a_rename_that_no_contract_declares_counts_only_if_it_is_certain(story, name):
    if story.project.warehouse.name == "postgres":
        assert story.second.statuses[name] == "success"
        assert shapes(story.project, [name]) == {name: V1}
    else:
        assert "amount is not in the table" in story.second.messages[name]


def test_postgres_does_not_cut_a_text_to_fit(story):
    is_postgres = story.project.warehouse.name == "postgres"
    assert ("code does not fit varchar(3)" in story.second.messages["retyped"]) == is_postgres


def test_what_cannot_be_given_fails_that_model_alone(story):
    assert {name for name in MODELS if story.first.statuses[name] != "success"} == set(FAILING)
    for name, parts in FAILING.items():
        assert [part for part in parts if part not in story.first.messages[name]] == []


def test_a_deprecated_version_warns_once_a_model(story):
    warning = "reads version 1.2 of s.moved, which is deprecated."
    warning += " Its sunset date is 2099-06-30. Move to version 2.0."
    assert story.first.output.count(f"WARNING: joined {warning}") == 1
    assert story.first.output.count(warning) == 2


def test_a_matching_type_is_not_cast_and_one_statement_serves_all(story):
    assert "cast" not in next((story.project.path / "target/compiled").rglob("models/moved.sql")).read_text()
    assert (story.project.path / "first/dbt.log").read_text().count("as facts order by place\n") == 1


def test_a_users_unit_test_gets_the_pinned_shape(story):
    assert story.second.statuses["fixtures_get_the_old_shape"] == "pass"


def test_the_manifest_has_the_pins_beside_the_models_own_config(story):
    node = json.loads((story.project.path / "target/manifest.json").read_text())["nodes"][
        "model.consumer.joined"
    ]
    assert node["config"]["meta"] == {"team": "finance"}
    # On dbt 2, each seawall.source() call leaves a tag too.
    assert {tag for tag in node["tags"] if not tag.startswith("seawall_source:")} == {
        "own",
        "seawall_pin:s.moved=1.2",
        "seawall_pin:s.moved=1",
        "seawall_pin:s.waiting=2",
    }


@pytest.mark.parametrize("warehouse", ["duckdb"], indirect=True)
def test_a_target_with_no_record_compiles_the_same_shapes(story):
    project, names = story.project, ["moved", "waiting_v2", "reused", "unreused", "odd", "derived", "joined"]
    project.dbt("compile", "--target", "dev", "--target-path", "dev", "--select", *names).succeeded()
    for name in names:
        compiled = (project.path / f"dev/compiled/consumer/models/{name}.sql").read_text()
        assert list(project.warehouse.rows(compiled)[0].items()) == SHAPES[name]


@pytest.mark.parametrize("written", ["{sql: now()}", "[a, b]", "{value: [1]}"])
def test_derived_from_is_a_column_or_a_constant(written):
    with pytest.raises(BadValue) as refusal:
        read_value("derivation", yaml.safe_load(written))
    assert refusal.value.cause == "is neither a column nor a constant"
