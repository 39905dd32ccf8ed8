"""Real dlt, which has a virtualenv of its own."""

import json
import os
import subprocess

from tests.support.checkout import ROOT
from tests.support.servers import Unavailable

PYTHON = ROOT / ".venv-dlt" / "bin" / "python"


def load_with_dlt(project, tables):
    """Each of `tables` has its `records`, and the arguments of `dlt.resource`."""
    if not PYTHON.exists():
        raise Unavailable("dlt is not installed: run `make dlt`")
    warehouse, folder = project.warehouse, project.path.parent / f"{project.path.name}-dlt"
    output = warehouse.profile_output()
    credentials = output.get("path") or (
        f"postgresql://{output['user']}:unused@{output['host']}:{output['port']}/{output['dbname']}"
    )
    folder.mkdir(exist_ok=True)
    job = {"destination": warehouse.name, "credentials": credentials, "folder": str(folder), "tables": tables}
    (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")
    env = os.environ | {"RUNTIME__DLTHUB_TELEMETRY": "false", "DLT_DATA_DIR": str(folder), "PYTHONPATH": ""}
    command = [PYTHON, "-P", ROOT / "tests" / "support" / "dlt_load.py", folder / "job.json"]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
