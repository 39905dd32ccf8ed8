"""Released Seawalls, from this repository's history."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.checkout import ROOT, copy_dbt_package
from tests.support.project import Project

RELEASE = "794b17e"
WRITERS = {1: RELEASE, 2: "cb3ae7c", 4: "f45154f"}
"""For earlier formats of the log, a commit that writes it."""


def unpack_release(folder: Path, *parts: str, commit: str = RELEASE) -> Path:
    """Its dbt package, and any other `parts`."""
    command = ["git", "archive", commit, "dbt_project.yml", "macros", "models", "seeds", *parts]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout's history does not have commit {commit}")
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder


def install(project: Project, log_format: int | None = None) -> None:
    """Replaces the project's Seawall with one that writes this format, or else with today's."""
    installed = project.path / "dbt_packages/seawall"
    shutil.rmtree(installed)
    if log_format:
        unpack_release(installed, commit=WRITERS[log_format])
    else:
        copy_dbt_package(installed)
