"""docs/settings.md has a row for every setting that the code reads."""

import re
from dataclasses import fields

import pytest

from seawall.alerts.config import load_config
from seawall.contracts.definitions import Field, Gate
from seawall.core.errors import InputError
from seawall.core.rules import rule_table
from seawall.producers.inputs import load_inputs
from tests.docs.pages import PAGES
from tests.support.checkout import ROOT


def listed(*headings: str) -> list[str]:
    """The names in the first column of the tables under these headings."""
    parts = re.split(r"^#+ (.*)\n", PAGES["settings.md"].path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    text = "".join(parts[parts.index(heading) + 1] for heading in headings)
    return re.findall(r"`([^`]+)`", "".join(re.findall(r"^\|[^|]*", text, re.MULTILINE)))


def found_in_code(pattern: str) -> list[str]:
    globs = ("analyzer/**/*.py", "macros/**/*.sql", "models/**/*.*", "seeds/*.yml", "dbt_project.yml")
    code = "\n".join(file.read_text(encoding="utf-8") for glob in globs for file in ROOT.glob(glob))
    return sorted(set(re.findall(pattern, code)))


def test_each_environment_variable_is_listed_once():
    names = [name for name in listed("Environment variables") if not name.endswith("_<POLICY>")]

    assert sorted(names) == found_in_code(r"""["'](SEAWALL_[A-Z_]+)["']""")


def test_each_dbt_var_is_listed_once():
    assert sorted(listed("dbt vars")) == found_in_code(r"""\bvar\(\s*["'](seawall_\w+)""")


def test_each_key_of_an_entry_a_field_and_a_gate_is_listed():
    keys = {row["registry_key"] for row in rule_table("registry_keys")}
    keys |= {key.name for key in (*fields(Field), *fields(Gate)) if "kind" in key.metadata}

    assert keys - set(listed("Registry keys", "Contract keys")) == set()


@pytest.mark.parametrize(
    ("section", "settings"),
    [
        ("alerts", "{qqq: 1}"),
        ("alerts", "{channels: {pagerduty: {qqq: 1}}}"),
        ("alerts", "{channels: {slack: {qqq: 1}}}"),
        ("alerts", "{channels: {webhook: {qqq: 1}}}"),
        ("check", "{qqq: 1}"),
    ],
)
def test_each_key_of_seawall_yml_is_listed(section, settings, tmp_path):
    """The refusal of an unknown key names the known ones."""
    file = tmp_path / "seawall.yml"
    file.write_text(f"{section}: {settings}")

    with pytest.raises(InputError) as refusal:
        load_config(file, tmp_path) if section == "alerts" else load_inputs(file, set())

    keys = re.search(r"The keys are ([\w, ]+)\.", str(refusal.value))[1].split(", ")
    assert set(keys) - set(listed(section)) == set()
