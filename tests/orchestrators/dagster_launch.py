"""Launches the jobs of a Dagster code location through the calls that its web server makes.

It runs in Dagster's virtualenv, with the file of definitions as its argument. Each line of input is
`JOB [FAILED_RUN_ID]`, and is answered by a line of JSON.
"""

import json
import os
import sys

from dagster import DagsterInstance
from dagster._core.execution.plan.resume_retry import ReexecutionStrategy
from dagster._core.test_utils import create_run_for_test, in_process_test_workspace
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin


def launch(definitions: str, job_name: str, failed_run_id: str | None = None) -> dict:
    instance = DagsterInstance.get()
    origin = LoadableTargetOrigin(executable_path=sys.executable, python_file=definitions)
    with in_process_test_workspace(instance, origin) as workspace:
        (location,) = workspace.code_locations
        (repository,) = location.get_repositories().values()
        job = repository.get_full_job(job_name)
        if failed_run_id:
            run = instance.create_reexecuted_run(
                request_context=workspace,
                parent_run=instance.get_run_by_id(failed_run_id),
                code_location=location,
                remote_job=job,
                strategy=ReexecutionStrategy.FROM_ASSET_FAILURE,
            )
        else:
            config = {"execution": {"config": {"in_process": {}}}}
            plan = location.get_execution_plan(job, config, None, None, instance)
            run = create_run_for_test(
                instance,
                job_name,
                run_config=config,
                job_snapshot=job.job_snapshot,
                execution_plan_snapshot=plan.execution_plan_snapshot,
                remote_job_origin=job.get_remote_origin(),
                job_code_origin=job.get_python_origin(),
                asset_graph=repository.asset_graph,
            )
        instance.launch_run(run.run_id, workspace)

    events = [entry.dagster_event for entry in instance.all_logs(run.run_id) if entry.dagster_event]
    assets: dict[str, str] = {}
    for event in events:
        if event.asset_key:
            assets[event.asset_key.to_user_string()] = event.event_type_value
    return {
        "run_id": run.run_id,
        "status": instance.get_run_by_id(run.run_id).status.value,
        "assets": assets,
        "error": "".join(e.step_failure_data.error.to_string() for e in events if e.is_step_failure),
    }


if __name__ == "__main__":
    # What the jobs print goes to standard error.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        print(json.dumps(launch(sys.argv[1], *line.split())), file=answers, flush=True)
