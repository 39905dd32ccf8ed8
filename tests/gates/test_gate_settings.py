"""Gates' settings: dbt and Python read them alike, lint and diff know them, and promotion edits them."""

import itertools
import re
from types import SimpleNamespace

import jinja2
import pytest

from seawall.contracts.changes.differences import differences, needed_bump
from seawall.contracts.definitions import Gate
from seawall.contracts.loading import Loaded, load_paths
from seawall.contracts.values import plain_minutes
from seawall.gates.limits import gate_limits
from tests.support.checkout import ROOT
from tests.support.project import Project
from tests.support.running import seawall

DURATIONS = {
    **{"45 minutes": 45, "<= 6h": 360, "PT6H": 360, "P1DT12H": 2160, "1h 30m": 90, "1 hour and 5 min": 65},
    **{"2_hours": 120, "2-days": 2880, "1 wk": 10080, "90": 90, " Within 30 S ": 0.5},
    **dict.fromkeys(["P1M", "1 month", "daily", "5ms", "typically <= 45 minutes", "-3 days", "", "1e3"]),
}
THRESHOLDS = [None, 0, 1, 0.03, 7, "3%", "1 %", "1_000", "many", "0.5_to_2_of_dow_baseline", "50% - 200%"]
CHECKS = "not_null null_rate accepted_values freshness row_count json_keys sql range distribution_z_shift"


class Returned(Exception):
    pass


@pytest.fixture(scope="module")
def macros():
    """The package's own file, with dbt's `return`."""

    def give(value):
        raise Returned(value)

    def call(name):
        def called(*arguments):
            try:
                getattr(module, name)(*arguments)
            except Returned as returned:
                return returned.args[0]

        return called

    package = SimpleNamespace(
        **{name: call(name) for name in ("gate_limits", "as_number", "as_minutes", "as_band")}
    )
    context = {"seawall": package, "return": give, "modules": SimpleNamespace(re=re)}
    text = (ROOT / "macros/quality/limits.sql").read_text()
    module = jinja2.Environment(extensions=["jinja2.ext.do"]).from_string(text, globals=context).module
    return package


def test_dbt_and_python_read_durations_and_thresholds_alike(macros):
    assert {text: plain_minutes(text) for text in DURATIONS} == DURATIONS
    assert {text: macros.as_minutes(text) for text in DURATIONS} == DURATIONS
    for check, value, key, more in itertools.product(
        [*CHECKS.split(), "row_count_within_baseline"],
        [*THRESHOLDS, *DURATIONS],
        ("threshold", "block_threshold"),
        ({}, {"min": 0.2}, {"max": 9, "values": ("a",)}),
    ):
        rule = {"check": check, **({} if value is None else {key: value}), **more}
        read = macros.gate_limits(rule)
        assert gate_limits(Gate(**rule)) == (read["unit"], read.get("low"), read.get("high")), rule


@pytest.fixture
def project(tmp_path):
    created = Project(
        tmp_path, SimpleNamespace(is_on_dbt2=False, profile_output=lambda: {"type": "duckdb"}), install=False
    )
    created.set_sources({"s.orders": None})
    return created


COMPACT = """\
source: s.orders  # ours
contract_version: "1.0"
owner: shop
primary_key: [id, line]
fields: [{name: id, type: integer}, {name: line, type: integer}, {name: at, type: timestamp}]
"""
LEGACY = """\
contract:  # ours
  name: orders
  version: 1.0.0
  schema:
    fields:
      - { name: id, type: integer, nullable: false }
quality_gates:
  - {name: id_z, check: distribution_z_shift, column: id, mode: observe, block_threshold: 5.0}
"""
ODCS = """\
apiVersion: v3.1.0  # ours
kind: DataContract
id: orders
version: 1.0.0
status: active
schema:
  - name: orders
    properties:
      - name: id
        logicalType: integer
        required: true
        quality:
          - {metric: duplicateValues, mustBeLessThan: 3}
"""
NESTED = COMPACT.replace("at, type: timestamp", "address, type: object, fields: [{name: zip, max_length: 5}]")
ENTRY = "source: s.orders  # ours\nquality_gates: [{name: row_count, min: 1}]\n"


@pytest.mark.parametrize(
    ("text", "arguments", "version", "settings"),
    [
        (COMPACT, ["id_line_unique"], "1.1", {"columns": ("id", "line")}),
        (COMPACT, ["id_not_null", "--threshold", "2%"], "1.1", {"threshold": "2%"}),
        (NESTED, ["address.zip_length"], "1.1", {"check": "length", "columns": ("address.zip",)}),
        (LEGACY, ["id_z", "--threshold", "8"], "1.1.0", {"block_threshold": 8}),
        (LEGACY, ["id_not_null"], "1.1.0", {}),
        (ODCS, ["id_duplicateValues"], "1.1.0", {"check": "odcs"}),
        (ODCS, ["id_not_null"], "1.1.0", {"check": "not_null"}),
        (ENTRY, ["row_count", "--threshold", "50"], None, {"min": 50}),
        (f"{COMPACT}---\n{ENTRY}", ["id_not_null", "row_count"], "1.1", {}),
    ],
)
def test_promotion_edits_every_spelling(project, text, arguments, version, settings):
    file = project.write("contracts/orders.yml", text)
    seawall(project, "gates", "promote", "orders", *arguments, "--force").succeeded()
    holder, *others = load_paths([file]).definitions
    (gate,) = (gate for gate in holder.quality_gates if gate.mode == "block")
    assert (gate.name, holder.contract_version) == (arguments[0], version)
    assert {name: getattr(gate, name) for name in settings} == settings
    assert [change.version for change in holder.changes] == ([version] if version else [])
    assert all(other.quality_gates[0].mode == "block" for other in others)
    assert "# ours" in file.read_text()
    assert (
        "Already in block mode" in seawall(project, "gates", "promote", "orders", gate.name, "--force").stdout
    )
    seawall(project, "gates", "demote", "orders", gate.name).succeeded()
    assert {gate.mode for gate in load_paths([file]).definitions[0].quality_gates} == {"observe"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["id_not_nul"], "Did you mean 'id_not_null'?"),
        (["id_not_null", "--threshold", "few"], "--threshold does not fit"),
        (["id_duplicateValues", "--threshold", "3"], "has its limits in its own rule"),
        (["--threshold", "3"], "--threshold is for one gate"),
    ],
)
def test_a_bad_promotion_changes_nothing(project, arguments, message):
    file = project.write("contracts/orders.yml", ODCS)
    result = seawall(project, "gates", "promote", "orders", *arguments, "--force")
    assert (result.exit_code, message in result.stderr, file.read_text()) == (2, True, ODCS)


@pytest.mark.parametrize(
    ("more", "codes"),
    [
        ("load_time_column: at\nload_time_zone: Asia/Tokyo\ngate_window: P3D", []),
        ("load_time_zone: Asia/Tokio", ["unknown-time-zone"]),
        ("load_time_column: at\ngate_window: 1 month", ["bad-window"]),
        ("quality_gates: [{name: freshness, threshold: 2h}]", ["no-load-time"]),
        ("quality_gates: [{name: at_freshness, warn_threshold: 1h, block_threshold: 90 minutes}]", []),
        ("quality_gates: [{name: at_freshness, threshold: daily}]", ["bad-threshold"]),
        ("quality_gates: [{name: id_null_rate}]", ["missing-key"]),
        ("quality_gates: [{name: id_line_unique, mode: block}]", []),
        ("quality_gates: [{name: id_parses, type: intger}]", ["unknown-type"]),
    ],
)
def test_lint_knows_the_settings_of_gates(project, more, codes):
    project.write("contracts/orders.yml", COMPACT + more)
    assert re.findall('"code": "(.+?)"', seawall(project, "contract", "lint", "-f", "json").stdout) == codes


@pytest.mark.parametrize(
    ("before", "after", "bump"),
    [
        ("gate_window: 1 day", "gate_window: 24h", None),
        ("gate_window: 1 day", "gate_window: 2 days", "minor"),
        ("", "load_time_zone: Asia/Tokyo", "minor"),
        ("quality_gates: [{name: id_unique}]", "quality_gates: [{name: id_unique, window: 1 day}]", "minor"),
        (
            "quality_gates: [{name: id_unique, window: 2 days}]",
            "quality_gates: [{name: id_unique, window: 1 day}]",
            "minor",
        ),
        ("quality_gates: [{name: id_parses}]", "quality_gates: [{name: id_parses, type: date}]", "minor"),
    ],
)
def test_diff_knows_them_too(before, after, bump):
    loaded = Loaded()
    loaded.add_text(f"{COMPACT}{before}\n---\n{COMPACT}{after}", "orders.yml")
    assert needed_bump(differences(*loaded.definitions)) == bump
