"""Airflow's API server and scheduler on loopback, driven through the REST API that its web pages use."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import requests

from tests.support.servers import LOOPBACK, Server
from tests.support.waiting import WAIT_SECONDS


class Airflow(Server):
    def __init__(self, program: Path, dags: Path, env: dict[str, str]) -> None:
        super().__init__("airflow")
        self._program, self._url = program, f"http://{LOOPBACK}:{self.port}"
        self._services: list[subprocess.Popen] = []
        self._http = requests.Session()
        self._http.trust_env = False
        settings = {
            "CORE__DAGS_FOLDER": dags,
            "CORE__LOAD_EXAMPLES": False,
            "CORE__DAGS_ARE_PAUSED_AT_CREATION": False,
            "CORE__PARALLELISM": 3,
            "CORE__HOSTNAME_CALLABLE": "socket.gethostname",
            "CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": True,
            # On a busy machine, a slow import or answer must fail nothing.
            "CORE__DAGBAG_IMPORT_TIMEOUT": WAIT_SECONDS,
            "WORKERS__EXECUTION_API_TIMEOUT": WAIT_SECONDS,
            "API__BASE_URL": self._url,
            "API_AUTH__JWT_SECRET": "for-tests-" * 8,
            "SCHEDULER__USE_JOB_SCHEDULE": False,
            "COSMOS__CACHE_DIR": self.folder / "cosmos",
            "COSMOS__ENABLE_TELEMETRY": False,
        }
        self._env = env | {f"AIRFLOW__{name}": str(value) for name, value in settings.items()}
        self._env |= {"AIRFLOW_HOME": str(self.folder), "SCARF_NO_ANALYTICS": "true"}

    @contextmanager
    def running(self) -> Iterator["Airflow"]:
        with self.log_path.open("ab") as log, ExitStack() as stack:
            options = {"env": self._env, "cwd": self.folder, "stdout": log, "stderr": log}
            for command in ("db migrate", "dags reserialize"):
                done = subprocess.run([self._program, *command.split()], **options)
                assert done.returncode == 0, self.log_path.read_text()
            for command in (
                f"api-server --host {LOOPBACK} --port {self.port}",
                "scheduler --skip-serve-logs",
            ):
                service = subprocess.Popen(
                    [self._program, *command.split()], start_new_session=True, **options
                )
                stack.callback(_stop, service)
                self._services.append(service)
            self._wait_until(lambda: "Uvicorn running" in self.log_path.read_text())
            token = self._http.get(f"{self._url}/auth/token").json()["access_token"]
            self._http.headers["Authorization"] = f"Bearer {token}"
            yield self

    def call(self, path: str, **body: Any) -> Any:
        answer = self._http.request(
            "POST" if body else "GET", f"{self._url}/api/v2/{path}", json=body or None
        )
        assert answer.ok, answer.text
        return answer.json()

    def trigger(self, dag: str) -> None:
        self.call(f"dags/{dag}/dagRuns", dag_run_id="test", logical_date=None)

    def clear_with_downstream(self, dag: str, task: str) -> None:
        choice = {"task_ids": [task], "include_downstream": True, "only_failed": False}
        self.call(f"dags/{dag}/clearTaskInstances", dag_run_id="test", dry_run=False, **choice)

    def outcome(self, dag: str) -> tuple[str, dict[str, str]]:
        """The run's state once it has ended, and each task's."""
        run = f"dags/{dag}/dagRuns/test"
        self._wait_until(lambda: self.call(run)["state"] in ("success", "failed"))
        tasks = self.call(f"{run}/taskInstances")["task_instances"]
        return self.call(run)["state"], {task["task_id"]: task["state"] for task in tasks}

    def task_log(self, task: str) -> str:
        return "".join(
            file.read_text() for file in sorted(self.folder.glob(f"logs/*/*/task_id={task}/*.log"))
        )

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + WAIT_SECONDS
        while not condition():
            is_up = all(service.poll() is None for service in self._services)
            assert is_up and time.monotonic() < deadline, self.log_path.read_text()
            time.sleep(1)


def _stop(service: subprocess.Popen) -> None:
    """With its workers, which share its process group."""
    with suppress(ProcessLookupError):
        os.killpg(service.pid, signal.SIGKILL)
    service.wait()
