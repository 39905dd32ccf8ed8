import json
import random
from dataclasses import replace

import pytest
import yaml

from seawall.contracts.export import losses
from seawall.contracts.loading import Loaded, load_paths
from seawall.contracts.writing import to_yaml
from tests.support.odcs import EXAMPLES, standard_errors

FORMATS = ("odcs", "compact", "legacy", "dbt")
TEXTS = (
    *("no", "on", "y", "1.10", "007", "1e3", "2031-04-09", "12:30", "nULL", "~", "<<", "a: b # c", "é😀"),
    *("{{ 1 + 1 }}", "{% endraw %} {#", "two\nlines", 'it\'s "q" \\d', "a\u2028b", "{a: 1, type: int[]}"),
)
TYPES = (
    *(None, "string", "varchar(18)", "DECIMAL(10,2)", "bigint", "any_integer", "any_date", "any_timestamp"),
    *(
        "date",
        "timestamp",
        "boolean",
        "float",
        "union[timestamp, string]",
        "int[]",
        "json",
        '"mood"',
        "array",
    ),
)


def read(text):
    loaded = Loaded()
    loaded.add_text(text, "c.yml")
    assert [problem for problem in loaded.problems if problem.severity == "error"] == []
    return loaded.definitions


def some(chance, **keys):
    return {name: value for name, value in keys.items() if chance.random() < 0.4}


def random_fields(chance, depth=0):
    def text():
        return chance.choice(TEXTS)

    return [
        {"name": name, "type": chance.choice(TYPES)}
        | some(chance, nullable=False, unique=True, description=text(), accepted_values=[text(), 1, None])
        | some(chance, min=chance.choice([0, 1e-7, "2020-01-01"]), exclusive_max=9.5, max_length=0)
        | some(chance, pattern="^\\d{2}$", observed_null_rate=0.0, sensitivity=text(), examples=[text(), 0])
        | some(chance, renamed_from=text(), business_rules=[text()], observed_formats={"iso": 0.5})
        | some(chance, derived_from=chance.choice([text(), {"value": chance.choice([text(), 0, None])}]))
        | (some(chance, fields=random_fields(chance, depth + 1)) if depth < 1 else {})
        for name in chance.sample(["id", "a.b", "a", "Order Id", "on", "1.10", "null"], chance.randint(1, 3))
    ]


def random_contract(chance):
    def text():
        return chance.choice(TEXTS)

    fields = random_fields(chance)
    rule = {"metric": "rowCount", "mustBeGreaterThan": 1}
    gates = [
        {"name": "rows", "check": "odcs", "mode": "block", "odcs": rule},
        {"name": "id_null_rate", "threshold": 0},
    ]
    status = chance.choice(["draft", "review", "documented_legacy", "deprecated", "retired"])
    document = (
        {
            "source": "shop.orders",
            "contract_version": chance.choice(["1", "1.10", "v2.0.1"]),
            "fields": fields,
        }
        | some(chance, status=status, sunset_date="2031-04-09", slo_tier=1, owner=text(), kind="vendor")
        | some(chance, description=text(), domain=text(), tags=[text()], retention="3 y", usage=text())
        | some(chance, guarantees=some(chance, freshness="45 minutes", volume=text(), other={"min": 1}))
        | some(chance, primary_key=[fields[-1]["name"]], quality_gates=gates, additional_fields=False)
        | some(chance, changes=[{"version": "1.0", "date": "2026-02-03", "change": text()}], enabled=False)
        | some(chance, notify={"channel": "slack"}, consumers=[text()], examples=[{"id": text()}])
    )
    return read(json.dumps(document, ensure_ascii=False).replace("\u2028", "\\u2028"))


@pytest.mark.parametrize("seed", range(21))
def test_a_contract_survives_any_chain_of_formats(seed):
    chance = random.Random(seed)
    original = current = random_contract(chance)
    for format in chance.sample(FORMATS, 4):
        text = to_yaml(current, format)
        assert list(losses(current, format, text)) == []
        # PyYAML reads YAML 1.1, as dbt does.
        assert (
            read(json.dumps(yaml.safe_load(text), ensure_ascii=False).replace("\u2028", "\\u2028"))
            == original
        )
        current = read(text)
        assert current == original
        assert to_yaml(current, format) == text
        if format == "odcs" and seed < 10:
            assert standard_errors(yaml.safe_load(text)) == []


def facts(value, path=()):
    """Each value with its path, apart from defaults. Items that have a name go by it."""
    if isinstance(value, dict):
        if value.get("physicalName") == value.get("name"):
            value = {name: item for name, item in value.items() if name != "physicalName"}
        return {fact for name, item in value.items() for fact in facts(item, (*path, name))}
    if isinstance(value, list):
        labels = [item.get("name") if isinstance(item, dict) else None for item in value]
        return {
            fact for label, item in zip(labels, value, strict=True) for fact in facts(item, (*path, label))
        }
    return set() if value is False or value == -1 else {(path, str(value).strip())}


@pytest.mark.skipif(not EXAMPLES, reason="needs ../shared/odcs-examples")
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name.partition(".")[0])
def test_the_standards_examples_come_back_whole(path):
    definitions = load_paths([path]).definitions
    assert definitions == read(path.read_text())
    written = facts(yaml.load(path.read_text(), yaml.CSafeLoader))
    for format in ("compact", "dbt"):
        again = yaml.load(to_yaml(read(to_yaml(definitions, format)), "odcs"), yaml.CSafeLoader)
        lost = {(where[-1], value) for where, value in written - facts(again)}
        # This example says 3.0 and has the exclusive bounds of 3.1, which are written the 3.0 way.
        respelt = {("exclusiveMinimum", "2020-01-01"), ("exclusiveMaximum", "100")}
        assert lost == (respelt if path.name.startswith("all-data-types") else set())


def test_odcs_says_what_an_edited_definition_says():
    [old] = read("""{apiVersion: v3.1.0, kind: DataContract, id: c, version: 1, status: production,
      slaProperties: [{property: latency, value: 4, unit: d, driver: x},
        {property: retention, value: 1}],
      schema: [{name: t, properties: [{name: c, logicalType: string, quality: [
        {metric: nullValues, mustBe: 0},
        {metric: invalidValues, arguments: {validValues: [a]}, mustBe: 0, severity: error}]}]}]}""")
    field = replace(old.fields[0], nullable=True, accepted_values=("a", "b"))
    new = replace(old, status="retired", retention=None, guarantees={"freshness": "2 h"}, fields=(field,))
    contract = yaml.safe_load(to_yaml([new]))
    assert contract["status"] == "retired"
    assert contract["slaProperties"] == [{"property": "latency", "value": 2, "unit": "h", "driver": "x"}]
    [rule] = contract["schema"][0]["properties"][0]["quality"]
    assert (rule["arguments"], rule["severity"]) == ({"validValues": ["a", "b"]}, "error")


def test_an_entry_without_a_contract_stays_one():
    entry = read("{source: shop.orders, slo_tier: 1, description: Orders}")
    assert all(read(to_yaml(entry, format)) == entry for format in FORMATS)


def test_what_odcs_refuses_is_reported():
    contract = read("{source: a.b, contract_version: 1, fields: [{name: c, odcs: {colour: red}}]}")
    [loss] = losses(contract, "odcs", to_yaml(contract))
    assert loss == "a.b 1: odcs cannot hold fields[c].odcs as written."
