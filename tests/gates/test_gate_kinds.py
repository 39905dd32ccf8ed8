"""The kinds of gate are listed in one place: seeds/seawall_gate_kinds.csv."""

import duckdb
import pytest

from seawall.contracts.definitions import Gate
from seawall.contracts.formats.compact import name_gate
from seawall.core.rules import rule_table
from seawall.dbt_project.macros import Macros
from seawall.gates.lint import gate_problems

KINDS = {row["check_kind"]: row for row in rule_table("gate_kinds")}


@pytest.fixture(scope="module")
def macros():
    with duckdb.connect() as connection:
        yield Macros(connection)


def is_quarantining(macros, kind):
    rule = {"check": kind, "mode": "block", "unit": "rows", "high": 0}
    macros.mark_row_rules([rule])
    return rule.get("judges_rows", False)


@pytest.mark.parametrize("kind", KINDS)
def test_dbt_and_python_follow_the_seed(macros, kind):
    in_dbt, in_python = macros.named_gate(f"fee_{kind}"), name_gate(Gate(name=f"fee_{kind}"), [])
    assert (in_dbt["check"], in_python.check) == (kind, kind)
    assert tuple(in_dbt["columns"]) == in_python.columns
    assert is_quarantining(macros, kind) == (KINDS[kind]["judges_rows"] == "true")
    lacks_column = any("names no column" in p.message for p in gate_problems(Gate(name=kind, check=kind)))
    assert lacks_column == (KINDS[kind]["needs_column"] == "true")


@pytest.mark.parametrize("kind", ["missing_values", "invalid_values"])
def test_an_odcs_rule_s_own_kinds_quarantine_and_cannot_be_written(macros, kind):
    assert is_quarantining(macros, kind)
    assert macros.named_gate({"check": kind, "column": "fee"})["skip"][0] == "error"
