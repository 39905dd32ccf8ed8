"""The package on dbt-core 1.12, which the other tests' environment cannot hold."""

from pathlib import Path

import pytest

from tests.support.servers import tool_environment


@pytest.fixture
def dbt_next() -> Path:
    return tool_environment("SEAWALL_DBT_NEXT_PYTHON", ".venv-dbt-next", "dbt-next").with_name("dbt")


def test_a_dropped_column_pauses_its_model_until_resolved(dbt_next, duckdb_project):
    project = duckdb_project
    project.warehouse.execute("create table raw.orders (id integer, total decimal(10,2))")
    project.set_sources({"shop.orders": {"slo_tier": 1, "owner": "shop"}})
    project.set_models(stg_orders="select id from {{ source('shop', 'orders') }}")
    baseline = project.run_program(dbt_next, "build", "--warn-error").succeeded()
    assert "dbt=1.12." in baseline.stdout
    assert project.events() == []

    project.warehouse.execute("alter table raw.orders drop column total")
    paused = project.run_program(dbt_next, "run", "--select", "stg_orders")
    (event,) = project.events()
    assert (event["change_type"], event["column_name"]) == ("column_drop", "total")
    assert event["pipeline_status"] == "paused"
    assert paused.exit_code == 1
    assert "shop.orders" in paused.stdout

    arguments = f"{{event_id: '{event['event_id']}', note: no model reads it}}"
    project.run_program(dbt_next, "run-operation", "seawall.resolve", "--args", arguments).succeeded()
    project.run_program(dbt_next, "run", "--select", "stg_orders").succeeded()
    assert [(e["resolution"], e["pipeline_status"]) for e in project.events()] == [("accepted", "running")]
