"""Users install the whole repository as the dbt package, tests and virtualenvs included."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.checkout import ROOT
from tests.support.servers import Unavailable

TAG = "v0.0.1"
# dbt warns about the gate's `snapshots:` setting in a project that has none.
SNAPSHOT = {
    "name": "orders_history",
    "relation": "ref('stg_orders')",
    "config": {"unique_key": "id", "strategy": "check", "check_cols": "all"},
}


def git(folder: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    command = ["git", *identity, *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def local_package() -> dict[str, str]:
    return {"local": str(ROOT)}


@pytest.fixture
def git_package(tmp_path) -> dict[str, str]:
    """A repository of the files as they are now, committed or not."""
    if not shutil.which("git") or not (ROOT / ".git").exists():
        raise Unavailable("this test needs git, and a checkout made with it")
    repository = tmp_path / "seawall"
    for name in git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    for step in (["init"], ["add", "."], ["commit", "-m", "Release"], ["tag", TAG]):
        git(repository, *step)
    return {"git": repository.as_uri(), "revision": TAG}


@pytest.fixture(params=["local_package", "git_package"])
def package(request) -> dict[str, str]:
    return request.getfixturevalue(request.param)


def test_it_installs_builds_cleanly_and_brings_only_the_package(package, new_project, new_warehouse):
    project = new_project(new_warehouse("duckdb"), install=False)
    project.write("packages.yml", {"packages": [package]})
    project.warehouse.execute("create table raw.orders (id integer)")
    project.set_sources({"shop.orders": {"slo_tier": 1, "owner": "shop"}})
    project.set_models(stg_orders="select id from {{ source('shop', 'orders') }}")
    project.write("snapshots/orders_history.yml", {"snapshots": [SNAPSHOT]})

    project.dbt("deps", "--warn-error").succeeded()
    project.dbt("build", "--warn-error").succeeded()

    assert [row["column_name"] for row in project.rows("current_columns")] == ["id"]
    manifest = json.loads((project.path / "target" / "manifest.json").read_text())
    installed = {
        Path(node["original_file_path"]).parts[0]
        for section in ("nodes", "macros", "docs", "sources")
        for node in manifest[section].values()
        if node["package_name"] == "seawall"
    }
    assert installed == {"dbt_project.yml", "macros", "models"}
    assert manifest["unit_tests"] == {}
