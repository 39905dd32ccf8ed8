"""Runs `seawall` inside the test's process, which spares each call the import of a driver."""

import io
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest

from seawall.cli.main import main
from tests.support.project import CliResult, Project


def seawall(project: Project, *arguments: str, now: str | None = None, **variables: str) -> CliResult:
    environment = project.environment(now, {"COLUMNS": "80", "SEAWALL_USER": "ann"} | variables)
    environment.pop("FORCE_COLOR", None)
    stdout, stderr = io.StringIO(), io.StringIO()
    with (
        pytest.MonkeyPatch.context() as monkeypatch,
        patch.dict(os.environ, environment, clear=True),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
        pytest.raises(SystemExit) as exited,
    ):
        monkeypatch.chdir(project.path)
        monkeypatch.setattr(sys, "argv", ["seawall", *arguments])
        main()
    assert "unexpectedly" not in stderr.getvalue(), stderr.getvalue()
    return CliResult(int(exited.value.code or 0), stdout.getvalue(), stderr.getvalue())


def words(text: str) -> str:
    """The text without its line breaks, which depend on the terminal."""
    return " ".join(text.split())
