"""The released Seawall, from this repository's history."""

import subprocess
from pathlib import Path

import pytest

from tests.support.checkout import ROOT

RELEASE = "794b17e"


def unpack_release(folder: Path, *parts: str) -> Path:
    """Its dbt package, and any other `parts`."""
    command = ["git", "archive", RELEASE, "dbt_project.yml", "macros", "models", "seeds", *parts]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout's history does not have commit {RELEASE}")
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder
