"""Jinja finds a macro only when it is called, so a wrong name on a rare path would go unnoticed."""

import re

from tests.support.checkout import ROOT

FILES = [
    file
    for folder in ("macros", "models", "unit_tests", "unit_test_macros")
    for file in (ROOT / folder).rglob("*.sql")
]
CODE = "\n".join(file.read_text(encoding="utf-8") for file in [*FILES, ROOT / "dbt_project.yml"])
DEFINED = re.findall(r"\{%-? macro (\w+)", CODE)


def test_every_macro_that_is_called_is_defined_once():
    assert set(re.findall(r"\bseawall[.](\w+)[(]", CODE)) - set(DEFINED) == set()
    assert len(set(DEFINED)) == len(DEFINED)


def test_every_primitive_has_a_default_and_is_dispatched():
    dispatched = set(re.findall(r'dispatch[(]"(\w+)"', CODE))
    assert {name.removeprefix("default__") for name in DEFINED if name.startswith("default__")} == dispatched
    assert {name.partition("__")[2] for name in DEFINED if "__" in name} == dispatched
