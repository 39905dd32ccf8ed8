"""Two DAGs for Airflow 3: an hourly build with alerts, and a poll every five minutes.

The workers need dbt and Seawall on their PATH, and the warehouse's and alert routes' secrets in their
environment.
"""

from datetime import datetime, timezone

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

IN_PROJECT = {"cwd": "/srv/analytics", "env": {"DBT_TARGET": "prod"}, "append_env": True}
ONE_AT_A_TIME = {
    "start_date": datetime(2026, 1, 1, tzinfo=timezone.utc),
    "catchup": False,
    "max_active_runs": 1,
}

with DAG("dbt_build", schedule="@hourly", **ONE_AT_A_TIME):
    build = BashOperator(task_id="build", bash_command="dbt build", **IN_PROJECT)
    notify = BashOperator(
        task_id="notify", bash_command="seawall notify", trigger_rule="all_done", **IN_PROJECT
    )
    # A run takes its state from its last tasks. Without this one, a sent alert would hide a failed build.
    done = EmptyOperator(task_id="done")
    build >> notify
    [build, notify] >> done

with DAG("seawall_watch", schedule="*/5 * * * *", **ONE_AT_A_TIME):
    BashOperator(task_id="watch", bash_command="seawall watch --once", **IN_PROJECT)
