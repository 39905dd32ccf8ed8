"""Running dbt in the demo's project, through the program of dbt 2 or through one worker process.

The worker is this module: a JSON request to a line in, a JSON reply to a line out. It lives for the whole
week, so dbt is imported, and each macro compiled, only once.
"""

import gc
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

_WORKER_SETTINGS = {
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DBT_USE_COLORS": "false",
    # The debug log and the JSON artifacts are slow to write, and only the last manifest is read.
    "DBT_LOG_LEVEL_FILE": "none",
    "DBT_WRITE_JSON": "false",
    "PYTHONUTF8": "1",
}


class DbtRun(NamedTuple):
    output: str
    is_success: bool
    crash: str | None
    """Why dbt stopped before it had a result for each node."""
    failures: dict[str, str]
    """dbt's message for each node that failed."""


RunDbt = Callable[[list[str], datetime | None], DbtRun]
"""Takes the arguments, and the time or None for the real one. The DuckDB file is free again afterwards."""


def demo_environment() -> dict[str, str]:
    """A DBT_TARGET or DBT_PROFILES_DIR that is meant for a real project must never steer the demo."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
    return inherited | _WORKER_SETTINGS


def run_dbt2(program: Path, project_dir: Path, arguments: list[str], now: datetime | None) -> DbtRun:
    results = project_dir / "target" / "run_results.json"
    results.unlink(missing_ok=True)
    environment = {name: value for name, value in demo_environment().items() if name not in _WORKER_SETTINGS}
    done = subprocess.run(
        [program, *arguments, "--no-send-anonymous-usage-stats"],
        cwd=project_dir,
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


@contextmanager
def dbt_session(project_dir: Path) -> Iterator[RunDbt]:
    with tempfile.TemporaryDirectory(prefix="seawall-dbt-") as scratch:
        output = Path(scratch, "output")
        with output.open("ab") as sink, output.open(encoding="utf-8", errors="replace") as printed:
            worker = subprocess.Popen(
                [sys.executable, "-m", __name__],
                cwd=project_dir,
                env=demo_environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=sink,
                encoding="utf-8",
            )
            try:
                yield partial(_ask, worker, printed)
            finally:
                worker.kill()
                worker.communicate()


def _ask(
    worker: subprocess.Popen[str], printed: IO[str], arguments: list[str], now: datetime | None
) -> DbtRun:
    assert worker.stdin and worker.stdout
    request = {"arguments": arguments, "now": now and now.isoformat()}
    with suppress(BrokenPipeError):
        print(json.dumps(request), file=worker.stdin, flush=True)
    if reply := worker.stdout.readline():
        return DbtRun(printed.read(), **json.loads(reply))
    crash = f"dbt's process ended with exit code {worker.wait()}"
    return DbtRun(printed.read(), is_success=False, crash=crash, failures={})


def _serve() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    # dbt prints to standard output, which must not mix with the replies.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    for line in sys.stdin:
        print(json.dumps(_invoke(**json.loads(line))), file=replies, flush=True)


def _invoke(arguments: list[str], now: str | None) -> dict[str, Any]:
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager
    from dbt.cli.main import dbtRunner

    os.environ["SEAWALL_NOW"] = now or ""
    outcome = dbtRunner().invoke(arguments)
    # dbt-duckdb would keep the file open, and so locked, until this process ends.
    DuckDBConnectionManager.close_all_connections()  # type: ignore[no-untyped-call]
    gc.collect()
    sys.stdout.flush()
    nodes = [row for row in getattr(outcome.result, "results", []) if hasattr(row, "node")]
    return {
        "is_success": outcome.success,
        "crash": str(outcome.exception) if outcome.exception else None,
        "failures": {row.node.name: row.message or "" for row in nodes if row.status in ("error", "fail")},
    }


if __name__ == "__main__":
    _serve()
