import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.checkout import ROOT, copy_dbt_package

PACKAGE_IN_WHEEL = "seawall/dbt_package/"


@pytest.fixture(scope="module")
def wheel_files(tmp_path_factory) -> dict[str, bytes]:
    """Built by way of the sdist, so that a file that either one leaves out is missed."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT], check=True)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def files_under(folder: Path, prefix: str) -> dict[str, bytes]:
    files = (file for file in folder.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    return {f"{prefix}{file.relative_to(folder).as_posix()}": file.read_bytes() for file in files}


def test_the_wheel_holds_the_dbt_package_and_the_analyzer_and_nothing_else(wheel_files, tmp_path):
    copy_dbt_package(tmp_path / "package")
    expected = files_under(tmp_path / "package", PACKAGE_IN_WHEEL)
    expected |= files_under(ROOT / "analyzer" / "seawall", "seawall/")
    expected[f"{PACKAGE_IN_WHEEL}docs/runbook.md"] = (ROOT / "docs" / "runbook.md").read_bytes()

    assert {name: content for name, content in wheel_files.items() if ".dist-info/" not in name} == expected


def test_the_base_install_needs_no_dbt(wheel_files):
    (metadata,) = (text.decode() for name, text in wheel_files.items() if name.endswith("/METADATA"))
    needs_dbt = [line for line in metadata.splitlines() if line.startswith("Requires-Dist: dbt")]

    assert needs_dbt
    assert [line for line in needs_dbt if "extra ==" not in line] == []
