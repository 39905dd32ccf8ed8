import json
import os
import shlex
import sys
from importlib.metadata import PackageNotFoundError, distribution
from types import SimpleNamespace

import pytest

from seawall.core import requirements as dbt_requirement
from seawall.core.errors import CouldNotCheck
from seawall.core.requirements import install_advice
from seawall.demo.command import demo
from tests.support import dbt2

PIP = [sys.executable, "-m", "pip", "install"]


def command(installer: str, origin: dict | None) -> list[str]:
    return shlex.split(install_advice(installer, origin and json.dumps(origin)).splitlines()[-1])


def test_a_missing_adapter_stops_the_demo_before_it_writes(tmp_path, monkeypatch):
    def without_adapter(name):
        if name == "dbt-duckdb":
            raise PackageNotFoundError(name)
        return distribution(name)

    monkeypatch.setattr(dbt_requirement, "distribution", without_adapter)

    with pytest.raises(
        CouldNotCheck, match=r"(?s)dbt-duckdb is not installed.*no dbt 2.*pip install.*\[dbt\]"
    ):
        demo(tmp_path / "demo")
    assert list(tmp_path.iterdir()) == []


def test_the_command_names_the_path_that_seawall_came_from(tmp_path):
    checkout = tmp_path / "my checkout"
    checkout.mkdir()
    origin = {"url": checkout.as_uri(), "dir_info": {}}

    assert command("pip\n", origin) == [*PIP, f"{checkout}[dbt]"]
    assert command("pip\n", origin | {"dir_info": {"editable": True}}) == [*PIP, "-e", f"{checkout}[dbt]"]
    assert command("uv", origin) == ["uv", "pip", "install", "--python", sys.executable, f"{checkout}[dbt]"]


def test_the_command_names_the_commit_that_seawall_came_from():
    origin = {"url": "https://git.example.com/seawall", "vcs_info": {"vcs": "git", "commit_id": "1a2b"}}

    assert command("pip", origin) == [*PIP, "dbt-seawall[dbt] @ git+https://git.example.com/seawall@1a2b"]


def test_with_no_usable_origin_the_command_is_for_a_checkout(tmp_path):
    assert command("pip", None) == [*PIP, ".[dbt]"]
    assert command("pip", {"url": (tmp_path / "deleted.whl").as_uri()}) == [*PIP, ".[dbt]"]


@pytest.mark.parametrize("version", ["2.0.0a4", None], ids=["dbt-core 2 is installed", "none is"])
def test_without_dbt_core_to_import_the_program_of_dbt_2_will_do(monkeypatch, version):
    def installed(name):
        if name == "dbt-core" and version is None:
            raise PackageNotFoundError(name)
        return SimpleNamespace(version=version)

    monkeypatch.setattr(dbt_requirement, "distribution", installed)
    monkeypatch.setenv("PATH", f"{dbt2.program().parent}{os.pathsep}{os.environ['PATH']}")

    assert dbt_requirement.require_dbt("It runs dbt", "duckdb", "dbt") == dbt2.program()
