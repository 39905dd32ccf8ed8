"""Runs dbt in a process of its own, forked from one that has already paid for importing it."""

import json
import multiprocessing
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# Only a guard against a hang; no test depends on how long a run takes.
TIMEOUT_SECONDS = 1800

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.dbt_preload"])


@dataclass(frozen=True)
class DbtResult:
    exit_code: int
    output: str
    # By node name, in dbt's words: success, error, skipped, pass, fail, warn.
    statuses: dict[str, str] = field(default_factory=dict)
    messages: dict[str, str] = field(default_factory=dict)

    def succeeded(self) -> "DbtResult":
        assert self.exit_code == 0, f"dbt exited with {self.exit_code}:\n{self.output}"
        return self


class DbtProcess:
    """A dbt invocation that is under way."""

    def __init__(self, arguments: list[str], folder: Path, env: dict[str, str]) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="seawall-dbt-"))
        (self._scratch / "output").touch()
        self._process = _forks.Process(target=_invoke, args=(arguments, folder, env, self._scratch))
        self._process.start()

    def is_running(self) -> bool:
        return self._process.is_alive()

    def output_so_far(self) -> str:
        return (self._scratch / "output").read_text(errors="replace")

    def kill(self) -> DbtResult:
        """SIGKILL, so that dbt has no chance to tidy up."""
        self._process.kill()
        return self.wait()

    def wait(self) -> DbtResult:
        self._process.join(TIMEOUT_SECONDS)
        if self._process.exitcode is None:
            raise TimeoutError(f"dbt hangs:\n{self.kill().output}")
        nodes_path = self._scratch / "nodes.json"
        nodes = json.loads(nodes_path.read_text()) if nodes_path.exists() else {}
        result = DbtResult(self._process.exitcode, self.output_so_far(), **nodes)
        shutil.rmtree(self._scratch)
        return result


def _invoke(arguments: list[str], folder: Path, env: dict[str, str], scratch: Path) -> None:
    from dbt.cli.main import dbtRunner

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["dbt", *arguments]
    with (scratch / "output").open("ab") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    outcome = dbtRunner().invoke(arguments)
    if outcome.exception:
        print(outcome.exception)
    # Renamed into place, so that a kill never leaves half a file.
    (scratch / "nodes.tmp").write_text(json.dumps(_node_outcomes(outcome.result)))
    (scratch / "nodes.tmp").rename(scratch / "nodes.json")
    sys.exit(0 if outcome.success else 2 if outcome.exception else 1)


def _node_outcomes(result: Any) -> dict[str, dict[str, str]]:
    by_name = {row.node.name: row for row in getattr(result, "results", []) if hasattr(row, "node")}
    return {
        "statuses": {name: str(row.status) for name, row in by_name.items()},
        "messages": {name: str(row.message or "") for name, row in by_name.items()},
    }
