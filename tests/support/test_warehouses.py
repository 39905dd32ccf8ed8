"""The harness itself: every warehouse takes DDL, and dbt builds on it."""

from tests.support.project import Project


def test_dbt_builds_a_model_from_a_source(warehouse, new_project):
    project: Project = new_project(warehouse, gate=False, install=False)
    warehouse.execute("create table raw.orders (id integer)", "insert into raw.orders values (7)")
    project.set_sources({"shop.orders": None})
    project.set_models(
        orders="select id from {{ source('shop', 'orders') }}",
        broken="select no_such_column from {{ ref('orders') }}",
        downstream="select * from {{ ref('broken') }}",
    )

    result = project.dbt("build")

    assert result.exit_code == 1, result.output
    assert result.statuses == {"orders": "success", "broken": "error", "downstream": "skipped"}, result.output
    assert warehouse.rows("select id from analytics.orders") == [{"id": 7}]
