"""The record is found wherever it is and is each project's own. Where none can be kept, that is no pass."""

import pytest

from tests.support.project import GATE, PROJECT_NAME, TARGET_NAME, Project
from tests.support.running import seawall
from tests.support.stories import describe
from tests.support.warehouses import SEAWALL_SCHEMA

on_real_engines = pytest.mark.parametrize("project", ["duckdb", "postgres"], indirect=True)

TIER_1 = {"slo_tier": 1, "owner": "shop"}
PLAIN_NAMES = "{% macro generate_schema_name(custom, node) %}{{ custom or target.schema }}{% endmacro %}"
OURS = ("--exclude", "package:seawall")


def set_up(project, table="orders"):
    project.warehouse.execute(
        f"create table raw.{table} (id integer, fee decimal(10,2))",
        "create table if not exists raw.visits (id integer)",
    )
    project.set_sources({"shop.orders": TIER_1 | {"identifier": table}, "web.visits": None})
    project.set_models(
        orders="select * from {{ source('shop', 'orders') }}",
        visits="select * from {{ source('web', 'visits') }}",
    )
    return project


def narrow(project, table="orders"):
    project.warehouse.execute(
        f"drop table raw.{table}", f"create table raw.{table} (id integer, fee decimal(10,0))"
    )


def held(result):
    return {name for name, status in result.statuses.items() if status != "success"}


def unresolved(project):
    events = seawall(project, "events", "--format", "json").succeeded().json()
    return [event["summary"].split()[1] for event in events if not event["resolution"]]


def rename(project, name):
    project.configure(name=name, models={name: {"+materialized": "table"}, "+pre-hook": GATE})


@on_real_engines
def test_two_projects_in_one_schema_keep_their_own_records(project, tmp_path):
    other = Project(tmp_path, project.warehouse)
    rename(other, "other")
    other.set_target(TARGET_NAME, schema="other")
    for each, table in ((project, "orders"), (other, "sales")):
        set_up(each, table).write("macros/names.sql", PLAIN_NAMES)
        first = each.dbt("run").succeeded()
    assert f"project {PROJECT_NAME} keeps its record in the same schema" in first.output

    narrow(project)
    project.warehouse.execute("alter table raw.sales drop column fee")
    for _ in range(2):
        assert [held(each.dbt("run")) for each in (project, other)] == [{"orders"}, {"orders"}]
        assert (unresolved(project), unresolved(other)) == (["changed"], ["dropped"])

    other.set_models(report="select count(*) as n from {{ ref('seawall', 'drift_events') }}")
    assert (
        f"the drift_events of project {PROJECT_NAME}"
        in other.dbt("run", "--select", "report").messages["report"]
    )
    seawall(other, "resolve", "shop.orders").succeeded()
    other.configure(models={"+pre-hook": GATE, "seawall": {"+schema": "seawall_other"}})
    other.dbt("run").succeeded()
    assert project.warehouse.value("select resolution from seawall_other.drift_events") == "accepted"
    assert (unresolved(project), unresolved(other)) == (["changed"], [])


def test_a_renamed_project_stays_paused_and_can_take_its_history_back(duckdb_project):
    project = set_up(duckdb_project)
    project.dbt("run").succeeded()
    narrow(project)
    project.dbt("run", *OURS)
    (event,) = project.events()

    rename(project, "renamed")
    assert held(project.dbt("run")) == {"orders"}
    assert held(project.dbt("run", "--vars", f"{{seawall_renamed_from: {PROJECT_NAME}}}")) == {"orders"}
    assert "same schema" not in project.dbt("run", *OURS).output
    assert [each["event_id"] for each in seawall(project, "events", "--format", "json").json()] == [
        event["event_id"]
    ]


def test_a_pause_outlasts_a_change_of_seawalls_schema(project):
    set_up(project).dbt("run").succeeded()
    narrow(project)
    project.set_target("hourly")
    project.dbt("run", *OURS, "--target", "hourly")

    project.configure(models={"+materialized": "table", "+pre-hook": GATE, "seawall": {"+schema": "moved"}})
    result = project.dbt("run")
    assert (held(result), "the log is still in" in result.output) == ({"orders"}, True)
    assert project.warehouse.value("select pipeline_status from analytics_moved.drift_events") == "paused"
    seawall(project, "resolve", "shop.orders").succeeded()
    project.dbt("run", *OURS).succeeded()


def test_a_new_log_says_that_it_is_a_first_baseline(postgres_project):
    project = postgres_project
    set_up(project).dbt("run", *OURS).succeeded()
    assert "checked 2 sources, no new change" in project.dbt("run", *OURS).output
    project.warehouse.execute(f"drop schema {SEAWALL_SCHEMA} cascade")
    output = project.dbt("run", *OURS).succeeded().output
    assert ("taking a first baseline" in output, "no new change" in output) == (True, False)


def test_a_database_in_memory_holds_what_could_be_paused_until_the_log_has_a_file(duckdb_project, tmp_path):
    project = duckdb_project
    project.set_target(TARGET_NAME, path=":memory:")
    files = {name: project.write(f"{name}.csv", "id,fee\n1,2.5\n") for name in ("orders", "visits")}
    tables = [
        {
            "name": name,
            "config": {
                "meta": {"external_location": str(file), "seawall": TIER_1 if name == "orders" else {}}
            },
        }
        for name, file in files.items()
    ]
    project.set_sources([{"name": "lake", "tables": tables}])
    project.set_models(**{name: f"select * from {{{{ source('lake', '{name}') }}}}" for name in files})
    project.set_models(by_path=f"select * from read_csv('{files['orders']}')")
    result = project.dbt("run")
    assert (held(result), "no new change" in result.output) == ({"orders", "by_path"}, False)
    assert "can keep no history. Give it a file" in result.messages["orders"]
    assert project.run_operation("seawall.detect").exit_code == 1

    project.set_target(TARGET_NAME, path=":memory:", attach=[{"path": str(tmp_path / "kept.duckdb")}])
    project.configure(models={"+pre-hook": GATE, "seawall": {"+database": "kept"}})
    project.dbt("run").succeeded()
    files["orders"].write_text("id\n1\n")
    assert "fee dropped" in project.dbt("run", *OURS).messages["by_path"]


def test_a_log_that_cannot_be_written_holds_only_what_could_be_paused(postgres_project):
    project = set_up(postgres_project)
    project.dbt("run").succeeded()
    for privilege in ("insert", "select"):
        project.warehouse.execute(
            f"revoke {privilege} on all tables in schema {SEAWALL_SCHEMA} from {project.warehouse.dbt_role}"
        )
        result = project.dbt("run", *OURS)
        assert (held(result), result.statuses["visits"]) == ({"orders"}, "success")
        assert (
            f'the log in "{project.warehouse.database}"."{SEAWALL_SCHEMA}" cannot be read'
            in result.messages["orders"]
        )

    assert project.dbt("run", "--select", "pipeline_status").statuses["pipeline_status"] == "error"
    project.warehouse.execute(
        f"grant select on all tables in schema {SEAWALL_SCHEMA} to {project.warehouse.dbt_role}"
    )
    assert len(project.rows("pipeline_status")) == 2


def test_a_production_job_in_dbt_cloud_records_under_the_name_default(duckdb_project):
    project = set_up(duckdb_project)
    project.set_target("default")
    project.set_vars(seawall_targets=["prod"])

    def run(context):
        variables = {"DBT_CLOUD_ENVIRONMENT_TYPE": "prod", "DBT_CLOUD_INVOCATION_CONTEXT": context}
        return project.dbt("run", "--target", "default", env=variables)

    run("prod").succeeded()
    narrow(project)
    assert "off in target 'default'" in run("ci").succeeded().output
    assert held(run("prod")) == {"orders"}
    assert list(map(describe, project.events())) == ["type_change fee: paused"]
