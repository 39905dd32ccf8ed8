"""A change's class is written in one place: seeds/seawall_change_kinds.csv."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.checkout import ROOT
from tests.support.producer_repo import DROP_FAX, INPUTS

WITH_OTHER_SEEDS = """
import pathlib, sys
from seawall.core import rules
package = pathlib.Path(sys.argv.pop(1))
rules.dbt_package_dir = lambda: package
from seawall.cli.main import main
main()
"""


@pytest.mark.parametrize(
    ("kind", "edited", "sql", "contract_edit", "notice", "version"),
    [
        (
            "column_drop",
            "non_breaking",
            DROP_FAX,
            ("  - {name: fax, type: string}\n", ""),
            ("--drop", "fax"),
            "1.1.0",
        ),
        (
            "not_null_added",
            "breaking",
            "alter table orders alter total set not null;",
            ("nullable: true", "nullable: false"),
            ("--not-null", "total"),
            "2.0.0",
        ),
    ],
)
def test_every_command_follows_an_edit_of_the_seed(
    repo, tmp_path, kind, edited, sql, contract_edit, notice, version
):
    seed = shutil.copytree(ROOT / "seeds", tmp_path / "package" / "seeds") / "seawall_change_kinds.csv"
    shipped = seed.read_text()
    seed.write_text(re.sub(rf"(?m)^({kind},\w+),\w+", rf"\1,{edited}", shipped))
    assert seed.read_text() != shipped

    def run(*arguments):
        command = [sys.executable, "-c", WITH_OTHER_SEEDS, tmp_path / "package", *arguments]
        environment = repo.environment(
            variables={"PYTHONPATH": str(ROOT / "analyzer"), "SEAWALL_USER": "ann"}
        )
        done = subprocess.run(command, cwd=repo.path, env=environment, capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stderr
        return done.stdout

    assert f"announces {version}" in run("contract", "announce", "orders", *notice, "--dry-run")

    repo.migrate(sql)
    findings = json.loads(run("check", *INPUTS, "--against", "main", "--format", "json"))["findings"]
    assert [finding["change_class"] for finding in findings] == [edited]

    repo.edit(*contract_edit)
    changes = json.loads(run("contract", "diff", "--against", "main", "--format", "json"))["changes"]
    assert [change["change_class"] for change in changes] == [edited]
