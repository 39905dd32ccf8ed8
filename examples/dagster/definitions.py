"""A code location for Dagster with dagster-dbt: an hourly build with an asset for each model, and a poll.

Each deploy must run `dbt deps` and `dbt parse --profile analytics --target prod` in the project. Runs need
`dbt` and `seawall` on their PATH, and the secrets of the warehouse and of the alert routes in their
environment.
"""

import os
import subprocess

import dagster as dg
from dagster_dbt import DbtCliResource, DbtProject, dbt_assets

PROJECT = DbtProject(os.environ.get("ANALYTICS_DIR", "/srv/analytics"), profile="analytics", target="prod")


def seawall(*arguments: str) -> None:
    subprocess.run(["seawall", *arguments, "--target", PROJECT.target], cwd=PROJECT.project_dir, check=True)


@dbt_assets(manifest=PROJECT.manifest_path, project=PROJECT, exclude="package:seawall")
def models(context: dg.AssetExecutionContext, dbt: DbtCliResource):
    # `notify` reads Seawall's views, whichever assets were selected. A failure here must stop no model.
    dbt.cli(["run", "--select", "package:seawall"], raise_on_error=False).wait()
    try:
        yield from dbt.cli(["build"], context=context).stream()
    finally:
        seawall("notify")


@dg.op
def watch() -> None:
    seawall("watch", "--once")


@dg.job
def seawall_watch() -> None:
    watch()


analytics = dg.define_asset_job("analytics", selection=[models])

defs = dg.Definitions(
    assets=[models],
    jobs=[analytics, seawall_watch],
    schedules=[
        dg.ScheduleDefinition(job=analytics, cron_schedule="0 * * * *"),
        dg.ScheduleDefinition(job=seawall_watch, cron_schedule="*/5 * * * *"),
    ],
    resources={"dbt": DbtCliResource(project_dir=PROJECT)},
)
