"""examples/airflow and examples/dagster, each in its real orchestrator, from a pause to a green run."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.orchestrators.airflow_server import Airflow
from tests.support.alert_servers import AlertServers
from tests.support.checkout import ROOT
from tests.support.project import Project
from tests.support.running import seawall
from tests.support.servers import tool_environment

PAUSE = "Seawall paused stg_orders because source shop.orders changed:"
DAGSTER_SETTINGS = """
telemetry: {enabled: false}
run_launcher: {module: dagster._core.launcher.sync_in_memory_run_launcher, class: SyncInMemoryRunLauncher}
"""
# dagster-dbt asks dbt for its version, and dbt would then ask a registry for the latest.
OFFLINE_DBT = """#!/bin/sh
[ "$1" = --version ] && exec {python} -c 'import importlib.metadata as m; print(m.version("dbt-core"))'
exec {dbt} "$@"
"""
# An asset's last event in a run.
BUILT, HELD = "ASSET_MATERIALIZATION", "ASSET_MATERIALIZATION_PLANNED"


@pytest.fixture(scope="module")
def python() -> Path:
    return tool_environment("SEAWALL_ORCHESTRATORS_PYTHON", ".venv-orchestrators", "orchestrators")


@pytest.fixture(scope="module")
def deployed(python, postgres_warehouse, new_project) -> Project:
    """Two sources, and a mart over both. The tests share it, so that dbt parses it in full only once."""
    project = new_project(postgres_warehouse, gate=False, install=False)
    prod = postgres_warehouse.profile_output()
    outputs = {"dev": prod | {"schema": "dev"}, "prod": prod}
    project.write("profiles.yml", {"analytics": {"target": "dev", "outputs": outputs}})
    project.configure(name="analytics", profile="analytics", models={"analytics": {"+materialized": "table"}})
    project.set_sources(
        {f"shop.{name}": {"slo_tier": 1, "owner": "shop"} for name in ("orders", "customers")}
    )
    project.set_models(
        stg_orders="select * from {{ source('shop', 'orders') }}",
        stg_customers="select * from {{ source('shop', 'customers') }}",
        sales="select order_id from {{ ref('stg_orders') }} natural join {{ ref('stg_customers') }}",
    )
    seawall(project, "init").succeeded()
    return project


@pytest.fixture
def shop(deployed) -> Project:
    """It has a baseline, but no model and none of Seawall's views. Then `total` is dropped."""
    deployed.warehouse.execute(
        "drop schema if exists analytics, analytics_seawall cascade",
        # dbt runs that start together would race to create it.
        f"create schema analytics authorization {deployed.warehouse.profile_output()['user']}",
        "drop table if exists raw.orders, raw.customers",
        "create table raw.orders as select 1 as order_id, 7 as customer_id, 5 as total",
        "create table raw.customers as select 7 as customer_id",
    )
    # It also writes the manifest, as a deploy's `dbt parse` would.
    deployed.dbt("run-operation", "seawall.detect", "--profile", "analytics", "--target", "prod").succeeded()
    deployed.warehouse.execute("alter table raw.orders drop column total")
    return deployed


@pytest.fixture
def alerts():
    with AlertServers() as servers:
        yield servers


@pytest.fixture
def worker_env(python, deployed, alerts) -> dict[str, str]:
    """`dbt` is the orchestrator's own, and `seawall` is from another virtualenv."""
    env = deployed.environment(env=alerts.variables() | {"ANALYTICS_DIR": str(deployed.path)})
    env = {name: value for name, value in env.items() if not name.startswith(("AIRFLOW", "DAGSTER"))}
    return env | {"PATH": f"{python.parent}{os.pathsep}{env['PATH']}"}


def tables(shop) -> dict[str, int]:
    """A table that is built again gets another oid."""
    query = "select relname, oid from pg_class where relnamespace = to_regnamespace('analytics')"
    return {row["relname"]: row["oid"] for row in shop.warehouse.rows(query)}


def check_the_pause_and_resolve(shop, alerts, log: str) -> dict[str, int]:
    assert PAUSE in log and "seawall fix shop.orders" in log and "called by" not in log
    assert tables(shop).keys() == {"stg_customers"}
    assert [event["change_type"] for event in shop.events()] == ["column_drop"]
    (incident,) = alerts.incidents
    page = incident.triggers[0]["payload"]
    assert incident.status == "triggered" and "total dropped" in page["summary"]
    # This line is from the manifest.
    assert page["custom_details"]["Impact"].startswith("2 models")
    seawall(shop, "resolve", "shop.orders", "--note", "gone for good").succeeded()
    return tables(shop)


def check_that_only_the_held_were_built(shop, alerts, before: dict[str, int]) -> None:
    assert dict(tables(shop).items() - before.items()).keys() == {"stg_orders", "sales"}
    assert [incident.status for incident in alerts.incidents] == ["resolved"]


def test_in_airflow_a_pause_fails_its_tasks_and_pages_and_a_clear_resumes(python, shop, alerts, worker_env):
    with Airflow(python.with_name("airflow"), ROOT / "examples/airflow", worker_env).running() as airflow:
        assert airflow.call("importErrors")["import_errors"] == []
        airflow.trigger("analytics")
        state, tasks = airflow.outcome("analytics")

        assert tasks == {
            "seawall_views": "success",
            "models.stg_customers_run": "success",
            "models.stg_orders_run": "failed",
            "models.sales_run": "upstream_failed",
            "notify": "success",
            "done": "upstream_failed",
        }
        assert state == "failed"
        built = check_the_pause_and_resolve(shop, alerts, airflow.task_log("models.stg_orders_run"))

        airflow.clear_with_downstream("analytics", "models.stg_orders_run")
        assert airflow.outcome("analytics") == ("success", dict.fromkeys(tasks, "success"))
        check_that_only_the_held_were_built(shop, alerts, built)

        airflow.trigger("seawall_watch")
        assert airflow.outcome("seawall_watch") == ("success", {"watch": "success"})


def test_in_dagster_a_pause_fails_its_assets_and_pages_and_a_reexecution_resumes(
    python, shop, alerts, worker_env, tmp_path
):
    (tmp_path / "dagster.yaml").write_text(DAGSTER_SETTINGS)
    programs = {name: shlex.quote(str(python.with_name(name))) for name in ("python", "dbt")}
    (tmp_path / "dbt").write_text(OFFLINE_DBT.format(**programs))
    (tmp_path / "dbt").chmod(0o755)
    command = [
        python,
        Path(__file__).with_name("dagster_launch.py"),
        ROOT / "examples/dagster/definitions.py",
    ]
    env = worker_env | {"DAGSTER_HOME": str(tmp_path), "DAGSTER_DISABLE_TELEMETRY": "1"}
    env["PATH"] = f"{tmp_path}{os.pathsep}{env['PATH']}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, env=env, **pipes) as dagster:

        def launch(*words: str) -> dict:
            print(*words, file=dagster.stdin, flush=True)
            return json.loads(dagster.stdout.readline())

        paused = launch("analytics")
        assert paused["assets"] == {"stg_customers": BUILT, "stg_orders": HELD, "sales": HELD}
        assert paused["status"] == "FAILURE"
        built = check_the_pause_and_resolve(shop, alerts, paused["error"])

        resumed = launch("analytics", paused["run_id"])
        assert (resumed["status"], resumed["assets"]) == ("SUCCESS", {"stg_orders": BUILT, "sales": BUILT})
        check_that_only_the_held_were_built(shop, alerts, built)

        assert launch("seawall_watch")["status"] == "SUCCESS"
