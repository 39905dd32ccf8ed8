"""`seawall init` in a project that the released Seawall set up, and in one that is made of packages."""

import os
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from seawall.dbt_project.package import read_package
from tests.support.checkout import ROOT, copy_dbt_package
from tests.support.project import GATE, Project
from tests.support.release import unpack_release
from tests.support.running import seawall

VENDORED, INSTALLED = "vendor/seawall", "dbt_packages/seawall"


@pytest.fixture(scope="module")
def release(tmp_path_factory) -> Path:
    return unpack_release(tmp_path_factory.mktemp("release"), "analyzer")


def released_project(path, warehouse, release) -> Project:
    project = Project(path, warehouse, gate=False, install=False)
    project.set_sources({"shop.orders": {"slo_tier": 1}})
    project.set_models(orders="select id from {{ source('shop', 'orders') }}")
    variables = {"PYTHONPATH": str(release / "analyzer")}
    project.run_program(sys.executable, "-m", "seawall", "init", env=variables).succeeded()
    assert read_package(path / VENDORED) == read_package(release) != read_package(ROOT)
    return project


@pytest.fixture(scope="module")
def original(tmp_path_factory, duckdb_warehouse, release) -> Project:
    return released_project(tmp_path_factory.mktemp("original"), duckdb_warehouse, release)


@pytest.fixture
def old(original, tmp_path) -> Project:
    project = Project(tmp_path, original.warehouse, install=False)
    shutil.copytree(original.path, tmp_path, symlinks=True, dirs_exist_ok=True)
    return project


def files(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def install_as_copy(project: Project) -> None:
    (project.path / INSTALLED).unlink()
    shutil.copytree(project.path / VENDORED, project.path / INSTALLED)


def test_a_pause_from_the_release_outlives_the_upgrade(warehouse, new_warehouse, release, tmp_path):
    project = released_project(tmp_path, new_warehouse(warehouse.name), release)
    project.warehouse.execute("create table raw.orders (id integer, total integer)")
    project.dbt("run", "--select", "orders").succeeded()
    project.warehouse.execute("alter table raw.orders drop column total")
    assert project.dbt("run").statuses["orders"] == "error"
    (event,) = project.events()

    said = seawall(project, "init").succeeded().stdout

    assert "dbt build " in said and "dbt run --select package:seawall" in said
    flags = yaml.safe_load((tmp_path / "dbt_project.yml").read_text())["flags"]
    assert flags == {"state_modified_compare_more_unrendered_values": True}
    assert "1 source paused" in seawall(project, "digest").succeeded().stdout
    project.dbt("run", "--select", "package:seawall").succeeded()
    assert max(row["format_version"] for row in project.rows("seawall_log_format")) > 1
    assert [(e["event_id"], e["is_pausing"]) for e in project.events()] == [(event["event_id"], True)]
    assert project.dbt("run", "--select", "orders").statuses["orders"] == "error"


@pytest.mark.parametrize("is_copy", [False, True])
def test_the_package_is_replaced_and_nothing_of_the_users_is_lost(old, is_copy):
    old.write(f"{VENDORED}/macros/ours/mine.sql", "{% macro mine() %}{% endmacro %}")
    old.write(f"{VENDORED}/macros/gate.sql", "edited")
    old.write(f"{VENDORED}/NOTES.md", "ours")
    if is_copy:
        install_as_copy(old)
    before = files(old.path)

    planned = seawall(old, "init", "--dry-run").succeeded()
    assert f"# {VENDORED}/: upgrades the package" in planned.stdout
    assert "macros/ours/mine.sql" in planned.stderr
    assert files(old.path) == before

    done = seawall(old, "init").succeeded()
    assert read_package(old.path / VENDORED) == read_package(old.path / INSTALLED) == read_package(ROOT)
    assert (old.path / INSTALLED).is_symlink() != is_copy
    assert not (old.path / VENDORED / "macros/ours").exists()
    assert (old.path / VENDORED / "NOTES.md").read_text() == "ours"
    (backup,) = (old.path / "target/seawall_replaced").iterdir()
    assert (backup / "macros/gate.sql").read_text() == "edited"
    assert "macro mine" in (backup / "macros/ours/mine.sql").read_text()
    assert done.stderr.count(backup.name) == done.stderr.count("macros/ours/mine.sql") == 1
    assert seawall(old, "init").stdout == "Seawall is already set up. Nothing changed.\n"


@pytest.mark.parametrize("step", ["replace", "unlink"])
def test_a_failure_half_way_leaves_every_file_as_it_was(old, monkeypatch, step):
    for name in ("macros/a_stale.sql", "macros/gate.sql", "macros/z_stale.sql"):
        old.write(f"{VENDORED}/{name}", "old")
    old.configure(models={})
    install_as_copy(old)
    before, usual = files(old.path), getattr(Path, step)
    locked = old.path / INSTALLED / "macros" / ("gate.sql" if step == "replace" else "z_stale.sql")

    def failing(path, *others, **options):
        if locked in (path, *others):
            raise PermissionError(13, "Permission denied")
        return usual(path, *others, **options)

    monkeypatch.setattr(Path, step, failing)
    result = seawall(old, "init")

    assert (result.exit_code, "Permission denied" in result.stderr) == (2, True)
    assert files(old.path) == before


@pytest.mark.parametrize("folder", [VENDORED, INSTALLED])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("dbt_project.yml", 'name: seawall\nversion: "10.0.0"\n'),
        ("macros/moved.sql", "{% macro log_format_version() %} {% do return(99) %} {% endmacro %}"),
    ],
)
def test_a_downgrade_is_refused(old, folder, name, text):
    install_as_copy(old)
    old.write(f"{folder}/{name}", text)
    before = files(old.path)

    result = seawall(old, "init")

    assert (result.exit_code, files(old.path)) == (2, before)
    assert f"{folder} holds Seawall" in result.stderr and "Upgrade the Python package" in result.stderr


def test_a_link_into_another_checkout_is_mended_and_that_checkout_is_left_alone(old, original):
    (old.path / INSTALLED).unlink()
    (old.path / INSTALLED).symlink_to(original.path / VENDORED)
    before = files(original.path)

    seawall(old, "init").succeeded()

    assert (old.path / INSTALLED).resolve() == old.path / VENDORED
    assert files(original.path) == before


def test_other_line_ends_and_hidden_files_are_no_upgrade(old):
    seawall(old, "init").succeeded()
    gate = old.path / VENDORED / "macros/gate.sql"
    gate.write_bytes(gate.read_bytes().replace(b"\n", b"\r\n"))
    old.write(f"{VENDORED}/macros/.#gate.sql", "")

    assert "Nothing changed" in seawall(old, "init").stdout


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ({"git": "https://git.example.com/seawall.git"}, "to this release, and run `dbt deps --upgrade`"),
        ({"local": VENDORED}, "Update that folder"),
    ],
)
def test_a_git_package_or_a_submodule_is_not_touched_and_gets_its_steps(old, entry, advice):
    install_as_copy(old)
    old.write(f"{VENDORED}/.git", "gitdir: ../../.git/modules/seawall")
    old.write("packages.yml", {"packages": [entry]})
    before = files(old.path)

    said = seawall(old, "init").succeeded().stderr

    assert advice in said and "dbt run --select package:seawall" in said
    # It gains the flag for Slim CI.
    assert {path for path, _ in files(old.path).items() ^ before.items()} == {old.path / "dbt_project.yml"}
    for folder in (VENDORED, INSTALLED):
        shutil.rmtree(old.path / folder)
        copy_dbt_package(old.path / folder)
    assert seawall(old, "init").stderr == ""


def test_a_packages_sources_get_their_real_readers_and_its_models_the_gate(duckdb_project):
    project = duckdb_project
    project.configure(models={"consumer": {"+pre-hook": GATE}})
    project.warehouse.execute(*(f"create table raw.{name} (id int, n int)" for name in ("fees", "spare")))
    for name, content in {
        "dbt_project.yml": {"name": "pay", "models": {"pay": {"+materialized": "table"}}},
        "models/src.yml": "sources: [{name: pay, schema: raw, tables: [{name: fees}, {name: spare}]}]",
        "macros/read.sql": "{% macro read(name) %}select id from {{ source('pay', name) }}{% endmacro %}",
        "models/stg_fees.sql": "{{ pay.read('fees') }}",
        "models/fees.sql": "select * from {{ ref('stg_fees') }}",
    }.items():
        project.write(f"dbt_packages/pay/{name}", content)
    project.write("packages.yml", {"packages": [{"local": os.fspath(ROOT)}, {"local": "dbt_packages/pay"}]})
    draft = project.path / "contracts/registry/pay.yml"

    assert "Only dbt can tell what reads 2 of the sources" in seawall(project, "init").succeeded().stdout
    assert "perhaps" not in draft.read_text()
    project.dbt("parse").succeeded()
    seawall(project, "init").succeeded()

    advice = [line.partition("# ")[2] for line in draft.read_text().splitlines() if "perhaps" in line]
    assert advice == ["perhaps 2: feeds 2 models", "perhaps 3: no model reads it"]
    assert yaml.safe_load((project.path / "dbt_project.yml").read_text())["models"] == {"+pre-hook": GATE}

    draft.write_text(draft.read_text().replace("slo_tier:  # perhaps 2", "slo_tier: 2 #"))
    seawall(project, "sync").succeeded()
    project.dbt("run", "--select", "package:pay").succeeded()
    project.warehouse.execute("alter table raw.fees drop column n")
    assert project.dbt("run", "--select", "package:pay").statuses["stg_fees"] == "error"
