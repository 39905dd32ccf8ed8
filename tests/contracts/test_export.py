import json
import os
import subprocess
import sys

import pytest
import yaml

from tests.support.project import Project
from tests.support.running import seawall
from tests.support.warehouses import DuckDB

TEXT = "{{ env_var('NO_SUCH') }} {% endraw %} {# ref"
CONTRACT = {
    "source": "shop.orders",
    "contract_version": "1.10",
    "description": TEXT,
    "usage": TEXT,
    "fields": [
        {"name": "no", "type": "varchar", "nullable": False, "description": TEXT, "accepted_values": [TEXT]},
        {"name": "address", "type": "object", "fields": [{"name": "zip", "type": "string"}]},
    ],
}


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project", DuckDB(tmp_path))
    project.set_sources({"shop.orders": {"slo_tier": 2, "owner": "shop"}})
    project.write(
        "contracts/orders.yml", [CONTRACT, CONTRACT | {"contract_version": "2.0", "status": "draft"}]
    )
    return project


def test_a_source_is_exported_with_its_entry_one_file_per_version(project):
    result = seawall(project, "contract", "export", "orders", "--out", "out").succeeded()
    assert (result.stdout, result.stderr) == ("", "Wrote out (2 files).\n")
    contract = yaml.safe_load((project.path / "out/shop.orders.odcs.yaml").read_text())
    assert (contract["version"], contract["team"]) == ("1.10", {"name": "shop"})
    assert {"property": "slo_tier", "value": 2} in contract["schema"][0]["customProperties"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shop.ordrs"], "Did you mean 'shop.orders'?"),
        (["absent.yml"], "absent.yml: no such file"),
        (["contracts", "--out", "contracts/orders.yml"], "one of the files that were read"),
    ],
)
def test_bad_input_changes_nothing(project, arguments, message):
    before = (project.path / "contracts/orders.yml").read_text()
    result = seawall(project, "contract", "export", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert (project.path / "contracts/orders.yml").read_text() == before


def test_dbt_parses_the_export_and_keeps_its_text(project):
    result = seawall(project, "contract", "export", "--to", "dbt").succeeded()
    assert result.stderr == "Warning: shop.orders 2.0 is left out: a dbt source holds one contract.\n"
    project.write("models/sources.yml", result.stdout)
    project.set_models(one="select 1 as id")
    parsed = project.dbt("parse", "--show-all-deprecations").succeeded()
    assert "WARN" not in parsed.output
    [source] = json.loads((project.path / "target/manifest.json").read_text())["sources"].values()
    column = source["columns"]["no"]
    assert list(source["columns"]) == ["no", "address", "address.zip"]
    assert (
        source["description"] == column["description"] == source["config"]["meta"]["seawall"]["usage"] == TEXT
    )
    assert column["config"]["meta"]["seawall"] == {"accepted_values": [TEXT]}


def test_printed_yaml_is_utf_8_in_any_locale(tmp_path):
    file = tmp_path / "a.yml"
    file.write_text("source: shop.café\nowner: 数据\n", encoding="utf-8")
    command = [sys.executable, "-c", "from seawall.cli.main import main; main()", "contract", "export"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([*command, file, "--to", "compact"], env=environment)
    assert printed == file.read_bytes()
