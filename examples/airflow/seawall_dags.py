"""Two DAGs for Airflow 3 with Cosmos: an hourly build with a task for each model, and a poll.

Each deploy must run `dbt deps` and `dbt parse --profile analytics --target prod` in the project. The workers
need `seawall` on their PATH, and the secrets of the warehouse and of the alert routes in their environment.
"""

import os
from datetime import datetime, timezone
from pathlib import Path

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
from cosmos import DbtRunLocalOperator, DbtTaskGroup, ProfileConfig, ProjectConfig, RenderConfig, settings

PROJECT = Path(os.environ.get("ANALYTICS_DIR", "/srv/analytics"))
# A file, and not a mapping of an Airflow connection, because `seawall` reads it too.
PROFILE = ProfileConfig("analytics", "prod", profiles_yml_filepath=PROJECT / "profiles.yml")
ONE_AT_A_TIME = {"start_date": datetime(2026, 1, 1, tzinfo=timezone.utc), "max_active_runs": 1}

with DAG("analytics", schedule="@hourly", **ONE_AT_A_TIME):
    models = DbtTaskGroup(
        group_id="models",
        project_config=ProjectConfig(
            PROJECT, manifest_path=PROJECT / "target" / "manifest.json", install_dbt_deps=False
        ),
        profile_config=PROFILE,
        render_config=RenderConfig(exclude=["package:seawall"]),
    )
    # `notify` reads Seawall's views. One task builds them all, and no model waits for it.
    views = DbtRunLocalOperator(
        task_id="seawall_views",
        project_dir=PROJECT,
        profile_config=PROFILE,
        select="package:seawall",
        install_deps=False,
        # Without one, it would parse the whole project each time.
        cache_dir=settings.cache_dir / "seawall_views",
    )
    notify = BashOperator(
        task_id="notify", bash_command="seawall notify --target prod", cwd=PROJECT, trigger_rule="all_done"
    )
    # A run takes its state from its last tasks. Without this one, a sent alert would hide a failed model.
    done = EmptyOperator(task_id="done")

    # After every task, not just the group's last ones: below a pause those end while others still run.
    [views, *models] >> notify
    [views, models, notify] >> done

with DAG("seawall_watch", schedule="*/5 * * * *", **ONE_AT_A_TIME):
    BashOperator(task_id="watch", bash_command="seawall watch --once --target prod", cwd=PROJECT)
