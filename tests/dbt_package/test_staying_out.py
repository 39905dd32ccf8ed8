"""Where Seawall has no job it writes and blocks nothing; where it is set up wrongly it says so."""

import shutil

import pytest

SOURCES = {"shop.orders": {"slo_tier": 1, "owner": "shop"}}
ORDERS = "select id from {{ source('shop', 'orders') }}"

ONE_SCHEMA_IN_DEV = "{{ target.schema }}{{ '_' ~ custom if custom and target.name != 'dev' }}{% endmacro %}"


def set_up(project):
    project.warehouse.execute("create table raw.orders (id integer, total integer, z date)")
    project.set_sources(SOURCES)
    project.set_models(orders=ORDERS, unrelated="select 1 as one")
    return project


def seawall_tables(project):
    query = "select table_name from information_schema.tables where lower(table_schema) like '%seawall'"
    return sorted(row["table_name"].lower() for row in project.warehouse.rows(query))


def log_contents(project):
    return {name: project.rows(name) for name in seawall_tables(project) if name.startswith("seawall_log_")}


@pytest.fixture(scope="module")
def paused(duckdb_warehouse, new_project):
    project = set_up(new_project(duckdb_warehouse))
    project.dbt("build", "--warn-error").succeeded()
    project.warehouse.execute("alter table raw.orders drop column total")
    assert project.dbt("run", "--select", "orders").statuses["orders"] == "error"
    project.warehouse.execute("alter table raw.orders add column unseen integer")
    return project


@pytest.mark.parametrize("command", ["compile", "docs generate", "ls", "test", "build --empty", "seed"])
def test_commands_that_build_no_data_write_nothing_and_block_nothing(paused, command):
    paused.write("tests/passes.sql", "select * from {{ ref('orders') }} where 1 = 0")
    before = log_contents(paused)
    paused.dbt(*command.split()).succeeded()
    assert log_contents(paused) == before
    assert [event["change_type"] for event in paused.events()] == ["column_drop"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"event_id": "ffffffff"}, "There is no event or source 'ffffffff'"),
        ({"source_id": "shop.order"}, "Did you mean 'shop.orders'?"),
        ({"source_id": "shop.orders", "as": "fixed"}, "cannot be resolved as 'fixed'"),
        ({"source_id": "shop.orders", "notes": "x"}, "no argument 'notes'. Did you mean 'note'?"),
        ({}, "Name an event or a source"),
    ],
)
def test_a_wrong_response_is_refused(paused, arguments, message):
    result = paused.run_operation("seawall.resolve", **arguments)
    assert (result.exit_code, message in result.output) == (1, True)
    assert paused.events()[0]["status"] == "open"


def test_a_clock_that_cannot_be_read_is_named(paused):
    assert "SEAWALL_NOW is 'Friday', which is not an ISO 8601 time" in paused.dbt("run", now="Friday").output


def test_a_target_outside_seawall_targets_is_left_alone(duckdb_project):
    project = set_up(duckdb_project)
    project.set_target("dev", schema="dev")
    project.set_vars(seawall_targets=["prod"])
    project.set_models(my_report="select count(*) as events from {{ ref('seawall', 'drift_events') }}")
    project.set_models(contracts="select 1 as one")
    project.write("macros/names.sql", "{% macro generate_schema_name(custom, node) %}" + ONE_SCHEMA_IN_DEV)
    project.dbt("build", "--target", "dev").succeeded()
    assert seawall_tables(project) == []

    project.dbt("run", "--select", "orders").succeeded()
    project.warehouse.execute("alter table raw.orders drop column total")
    assert project.dbt("run", "--select", "orders").exit_code == 1
    before = log_contents(project)
    assert project.dbt("build", "--target", "dev").succeeded().statuses["orders"] == "success"
    assert log_contents(project) == before


def test_views_built_under_empty_before_any_check_never_pass_for_the_record(project):
    set_up(project).dbt("build", "--empty").succeeded()
    assert log_contents(project) == {}
    project.dbt("run", "--select", "orders").succeeded()
    assert "drift_events" not in seawall_tables(project)


def test_a_missing_pause_hook_is_announced(duckdb_project):
    project = set_up(duckdb_project)
    project.configure(models={})
    assert "THE PAUSE HOOK IS NOT INSTALLED on orders." in project.dbt("run", "--select", "orders").output
    project.set_sources({"shop.orders": None})
    assert "GATE" not in project.dbt("run", "--select", "orders").output


def test_a_project_may_run_the_check_after_its_own_hooks(duckdb_project):
    project = set_up(duckdb_project)
    project.set_vars(seawall_auto_detect=False)
    forgotten = project.dbt("run", "--exclude", "package:seawall")
    assert (forgotten.statuses["orders"], forgotten.statuses["unrelated"]) == ("error", "success")
    assert "no on-run-start hook called {{ seawall.detect() }}" in forgotten.messages["orders"]

    hooks = ["alter table raw.orders drop column if exists {{ var('lose') }}", "{{ seawall.detect() }}"]
    project.configure({"on-run-start": hooks})
    project.dbt("run", "--vars", "{lose: nothing_at_all}").succeeded()
    assert project.dbt("run", "--select", "orders", "--vars", "{lose: total}").statuses["orders"] == "error"
    assert [event["column_name"] for event in project.events()] == ["total"]


def test_project_wide_settings_neither_freeze_the_views_nor_lose_the_log(project):
    set_up(project).configure(models={"+materialized": "table", "+pre-hook": "{{ seawall.gate() }}"})
    project.dbt("run").succeeded()
    project.warehouse.execute("alter table raw.orders drop column total")
    assert project.dbt("run", "--full-refresh").statuses["orders"] == "error"
    project.run_operation("seawall.resolve", source_id="shop.orders").succeeded()
    assert [event["resolution"] for event in project.events()] == ["accepted"]


def test_views_that_would_go_stale_are_not_silent(postgres_project):
    project = set_up(postgres_project)
    assert "WARNING" not in project.dbt("run", "--select", "orders").succeeded().output
    settings = {"+materialized": "table", "+persist_docs": {"relation": True}}
    project.configure(models=settings | {"+pre-hook": "{{ seawall.gate() }}"})
    assert "+materialized: table also applies to Seawall's models" in project.dbt("run").succeeded().output


def test_the_record_follows_generate_schema_name(duckdb_project):
    project = set_up(duckdb_project)
    project.write(
        "macros/names.sql",
        "{% macro generate_schema_name(custom, node) %}"
        "{{ 'ops_' ~ custom if custom else 'main' }}{% endmacro %}",
    )
    project.dbt("run").succeeded()
    assert project.warehouse.value("select count(*) from ops_seawall.current_columns") == 3
    assert project.warehouse.value("select count(*) from ops_seawall.seawall_log_sources") == 1


def test_a_trait_that_an_adapter_leaves_out_is_named(duckdb_project):
    project = set_up(duckdb_project)
    traits = project.path / "dbt_packages/seawall/macros/adapters/duckdb/primitives.sql"
    traits.write_text(traits.read_text(encoding="utf-8").replace('"now":', '"not_now":'), encoding="utf-8")
    assert "under macros/adapters has no now." in project.dbt("run", "--select", "orders").output


def test_another_adapter_is_told_how_to_switch_seawall_off(duckdb_project):
    project = set_up(duckdb_project)
    shutil.rmtree(project.path / "dbt_packages/seawall/macros/adapters/duckdb")
    refused = project.dbt("run", "--select", "orders")
    assert "The duckdb adapter of target 'prod' is not supported" in refused.output
    assert "seawall_targets" in refused.output
    project.dbt("run", "--vars", "{seawall_targets: []}").succeeded()
