"""One log passes between dbt-core and dbt 2."""

import re

from tests.support.stories import contract, describe, time_of

GATED = {"quality_gates": [{"name": "id_not_null", "mode": "block"}, {"name": "kind_accepted_values"}]}
SOURCES = {
    "s.promised": {"slo_tier": 1} | contract("1.0", id="integer!", fee="decimal(10,2)"),
    "s.renamed": {"slo_tier": 1, "ignore_columns": ["_*"], "notify": [{"channel": "slack"}]},
    "s.gated": GATED,
}
NAMES = [source_id.removeprefix("s.") for source_id in SOURCES]


def test_each_engine_goes_on_where_the_other_stopped(dbt2_project):
    project, execute = dbt2_project, dbt2_project.warehouse.execute
    for name in NAMES:
        execute(f"create table raw.{name} as select 1 as id, 2.5::decimal(10,2) as fee, 'a' as kind")
    project.set_sources(SOURCES)
    project.set_models(**{n: f"select id, fee from {{{{ seawall.source('s', '{n}') }}}}" for n in NAMES})

    def build(number):
        project.is_on_dbt2 = number % 2 == 1
        result = project.dbt("build", now=time_of(number))
        assert "was edited" not in result.output
        return {name for name in NAMES if result.statuses[name] != "success"}

    assert build(0) == build(1) == set()
    execute(
        "alter table raw.promised drop fee",
        "alter table raw.renamed rename fee to charge",
        "insert into raw.gated values (null, 1, 'a')",
    )
    assert build(2) == build(3) == set(NAMES)
    project.run_operation("seawall.resolve", source_id="s.renamed", resolution="remapped").succeeded()
    assert build(4) == {"promised", "gated"}
    execute("alter table raw.promised add fee decimal(10,2)", "delete from raw.gated where id is null")
    assert build(5) == set()

    assert [describe(event) for event in project.events() if event["change_type"] != "column_reorder"] == [
        "gate_failure id: recovered",
        "column_drop fee: reverted",
        "column_rename fee>charge: remapped",
    ]
    assert len(project.rows("seawall_log_contracts")) == 1
    assert project.rows("registry_changes", f"recorded_at > '{time_of(0)}'") == []


def test_a_key_that_dbt_2_hides_never_calms_a_table(dbt2_project):
    project = dbt2_project
    own = {"config": {"meta": {"seawall": {"runbook": "wiki"}}}}
    shared = {"meta": {"seawall": {"slo_tier": 1}}}
    tables = {"known": [], "likely": [{"name": "b"}, {"name": "c"}], "plain": [{"name": "b"}]}
    sources = [
        {
            "name": name,
            "tables": [{"name": name, **own}, *others],
            "config": shared if name != "plain" else {},
        }
        for name, others in tables.items()
    ]
    project.warehouse.execute(*(f"create table raw.{name} (id int, fee int)" for name in [*tables, "b", "c"]))
    project.set_sources(sources[:1])
    project.is_on_dbt2 = False
    project.dbt("run").succeeded()

    project.is_on_dbt2 = True
    project.set_sources(sources)
    project.set_models(**{name: f"select id from {{{{ source('{name}', '{name}') }}}}" for name in tables})
    warned = re.findall(r"source (\S+) lacks slo_tier", project.dbt("run").succeeded().output)
    assert warned == ["known.known", "likely.likely"]
    project.warehouse.execute(*(f"alter table raw.{name} drop fee" for name in tables))
    statuses = project.dbt("run").statuses
    assert [statuses[name] for name in tables] == ["error", "error", "success"]


def test_a_mark_on_a_table_opens_no_column_on_dbt_2(dbt2_project):
    project = dbt2_project
    project.warehouse.execute("create table raw.t as select 'hidden' as secret, 'shown' as plain")
    columns = [
        {"name": "secret"},
        {"name": "plain", "config": {"meta": {"seawall": {"sensitivity": "public"}}}},
    ]
    gates = [{"name": f"{column['name']}_pattern", "pattern": "^[0-9]$"} for column in columns]
    entry = {"contract_version": "1", "sensitivity": "public", "quality_gates": gates, "columns": columns}
    project.set_sources({"s.t": entry})
    project.set_models(reader="select * from {{ source('s', 't') }}")
    project.dbt("run").succeeded()
    details = " ".join(row["detail"] for row in project.rows("gate_results"))
    assert ("shown" in details, "hidden" in details) == (True, False)


def test_a_projects_own_ref_is_a_doubt_on_dbt_2(dbt2_project):
    project = dbt2_project
    project.warehouse.execute("create table raw.t (id int, fee int)")
    project.set_sources({"s.t": {"slo_tier": 1, "pause_scope": "readers"}})
    project.set_models(reader="select id from {{ source('s', 't') }}")
    project.write("macros/ref.sql", "{% macro ref() %}{{ return(builtins.ref(*varargs)) }}{% endmacro %}")
    project.dbt("run", "--select", "reader").succeeded()
    project.warehouse.execute("alter table raw.t drop fee")
    assert "reader calls consumer.ref()" in project.dbt("run", "--select", "reader").messages["reader"]
