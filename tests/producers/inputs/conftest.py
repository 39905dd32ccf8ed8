import sys
from pathlib import Path

import pytest

from seawall.cli.main import main
from tests.support.project import CliResult


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Moves into an empty folder, and writes files there."""
    monkeypatch.chdir(tmp_path)

    def write_files(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return write_files


@pytest.fixture
def run(write, monkeypatch, capsys):
    def run_seawall(*arguments):
        monkeypatch.setattr(sys, "argv", ["seawall", *arguments])
        with pytest.raises(SystemExit) as exited:
            main()
        out, err = capsys.readouterr()
        assert "unexpectedly" not in err, err
        return CliResult(int(exited.value.code or 0), out, err)

    return run_seawall
