"""Running dbt in the demo's project, through one worker process or the program of dbt 2."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

_WORKER_SETTINGS = {
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DBT_USE_COLORS": "false",
    # The debug log and the JSON artifacts are slow to write, and only the last manifest is read.
    "DBT_LOG_LEVEL_FILE": "none",
    "DBT_WRITE_JSON": "false",
    "PYTHONUTF8": "1",
}


@dataclass(frozen=True)
class DbtRun:
    output: str
    is_success: bool
    crash: str | None
    """Why dbt stopped before it had a result for each node."""
    failures: dict[str, str]
    """dbt's message for each node that failed."""


class DbtSession:
    def __init__(self, worker: "subprocess.Popen[str]", printed: IO[str]) -> None:
        self._worker = worker
        self._printed = printed

    def run(self, arguments: list[str], now: datetime | None) -> DbtRun:
        """With no `now`, dbt uses the real clock. The DuckDB file is free again when this returns."""
        assert self._worker.stdin and self._worker.stdout
        request = {"arguments": arguments, "now": now and now.isoformat()}
        with suppress(BrokenPipeError):
            print(json.dumps(request), file=self._worker.stdin, flush=True)
        if reply := self._worker.stdout.readline():
            return DbtRun(self._printed.read(), **json.loads(reply))
        crash = f"dbt's process ended with exit code {self._worker.wait()}"
        return DbtRun(self._printed.read(), is_success=False, crash=crash, failures={})


@dataclass(frozen=True)
class Dbt2Session:
    program: Path
    project_dir: Path

    def run(self, arguments: list[str], now: datetime | None) -> DbtRun:
        results = self.project_dir / "target" / "run_results.json"
        results.unlink(missing_ok=True)
        environment = {
            name: value for name, value in demo_environment().items() if name not in _WORKER_SETTINGS
        }
        done = subprocess.run(
            [self.program, *arguments, "--no-send-anonymous-usage-stats"],
            cwd=self.project_dir,
            env=environment | {"SEAWALL_NOW": now.isoformat() if now else ""},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        rows = json.loads(results.read_bytes())["results"] if results.exists() else []
        failed = [row for row in rows if row["status"] in ("error", "fail")]
        failures = {row["unique_id"].split(".")[2]: row.get("message") or "" for row in failed}
        crash = f"dbt ended with exit code {done.returncode}" if done.returncode and not failures else None
        return DbtRun(done.stdout, done.returncode == 0, crash, failures)


def demo_environment() -> dict[str, str]:
    """A DBT_TARGET or DBT_PROFILES_DIR that is meant for a real project must never steer the demo."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
    return inherited | _WORKER_SETTINGS


@contextmanager
def dbt_session(project_dir: Path) -> Iterator[DbtSession]:
    with tempfile.TemporaryDirectory(prefix="seawall-dbt-") as scratch:
        output = Path(scratch, "output")
        with output.open("ab") as sink, output.open(encoding="utf-8", errors="replace") as printed:
            worker = subprocess.Popen(
                [sys.executable, "-m", "seawall.demo.dbt_worker"],
                cwd=project_dir,
                env=demo_environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=sink,
                encoding="utf-8",
            )
            try:
                yield DbtSession(worker, printed)
            finally:
                worker.kill()
                worker.communicate()
