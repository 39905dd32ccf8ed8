"""dbt 2, which is one program and no Python package."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from tests.support.checkout import ROOT
from tests.support.dbt_process import TIMEOUT_SECONDS, DbtResult
from tests.support.servers import Unavailable

INSTALL = ROOT / ".venv-dbt2"
DRIVER = """
manifest_version = 1
name = "DuckDB"
[Driver]
entrypoint = "duckdb_adbc_init"
[Driver.shared]
linux_amd64 = {library}
"""


@cache
def program() -> Path:
    """A `dbt` with no network, or it would download a driver. SEAWALL_TEST_DBT2 names another build."""
    binary = Path(os.environ.get("SEAWALL_TEST_DBT2", INSTALL / "bin" / "dbt"))
    library = INSTALL / "driver" / "lib" / "libduckdb.so"
    if not (binary.exists() and library.exists() and shutil.which("unshare")):
        raise Unavailable("dbt 2 is not installed: run `make dbt2`, which needs Linux and micromamba")
    folder = Path(tempfile.mkdtemp(prefix="seawall-dbt2-"))
    (folder / "duckdb.toml").write_text(DRIVER.format(library=json.dumps(str(library))))
    settings = f"ADBC_DRIVER_PATH={shlex.quote(str(folder))} DBT_DISABLE_VERSION_CHECK=1 RUST_BACKTRACE=0"
    script = folder / "dbt"
    script.write_text(f'#!/bin/sh\n{settings} exec unshare -rn {shlex.quote(str(binary))} "$@"\n')
    script.chmod(0o755)
    return script


def run(arguments: list[str], folder: Path, env: dict[str, str]) -> DbtResult:
    target = arguments[arguments.index("--target-path") + 1] if "--target-path" in arguments else "target"
    results = folder / target / "run_results.json"
    written_at = results.stat().st_mtime_ns if results.exists() else None
    done = subprocess.run(
        [program(), *arguments],
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    is_new = results.exists() and results.stat().st_mtime_ns != written_at
    rows = json.loads(results.read_text(encoding="utf-8"))["results"] if is_new else []
    by_name = {_name(row["unique_id"]): row for row in rows}
    return DbtResult(
        done.returncode,
        done.stdout,
        {name: row["status"] for name, row in by_name.items()},
        {name: row.get("message") or "" for name, row in by_name.items()},
    )


def _name(unique_id: str) -> str:
    parts = unique_id.split(".")
    return parts[2] if parts[0] in ("model", "test") else parts[-1]
