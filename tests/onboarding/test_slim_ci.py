"""After `seawall init`, Slim CI selects what a pull request changed, and no more."""

import pytest

from tests.support.project import Project
from tests.support.running import seawall

EARLY_HOOK = "{{ config(pre_hook={'sql': 'select 1', 'transaction': false}) }}"


@pytest.mark.dbt2
def test_only_the_edited_model_differs_from_productions_last_run(duckdb_warehouse, tmp_path):
    project = Project(tmp_path, duckdb_warehouse, gate=False, install=False)
    project.set_target("ci", schema="ci")
    duckdb_warehouse.execute("create table raw.orders (id integer)")
    project.set_sources({"shop.orders": None})
    project.set_models(
        plain="select id from {{ source('shop', 'orders') }}",
        shielded="select id from {{ seawall.source('shop', 'orders') }}",
        # Seawall reorders its hooks while dbt runs.
        hooked=EARLY_HOOK + " select id from {{ ref('plain') }}",
        edited="select 1 as id",
    )
    seawall(project, "init").succeeded()
    project.dbt("run", "--exclude", "package:seawall", "--target-path", "production").succeeded()

    project.set_models(edited="select 2 as id")
    project.write("contracts/registry/shop.yml", {"source": "shop.orders", "slo_tier": 1})
    seawall(project, "sync").succeeded()
    listed = project.dbt("ls", "-q", "--select", "state:modified", "--state", "production", "--target", "ci")

    assert listed.succeeded().output.split() == ["consumer.edited"]
