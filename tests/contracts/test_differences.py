import random

import pytest

from seawall.contracts.changes.differences import differences, needed_bump
from seawall.contracts.changes.evolution import incompatibilities, judge, judge_all
from seawall.contracts.loading import Loaded


def contract(body, version="1.0.0", source="shop.orders"):
    return read(f"{{source: {source}, contract_version: {version}, {body}}}")


def read(text):
    loaded = Loaded()
    loaded.add_text(text, "orders.yml")
    assert not loaded.problems
    return loaded.definitions[0]


def codes(old, new):
    return [found.code for found in differences(contract(old), contract(new))]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("type: varchar(8)", "type: varchar(24)", "type-widened"),
        ("type: varchar(24)", "type: varchar(8)", "type-narrowed"),
        ("type: 'numeric(9,2)'", "type: 'DECIMAL(9, 2)'", ""),
        ("type: 'numeric(9,2)'", "type: 'numeric(9,3)'", "type-changed"),
        ("type: string", "type: TEXT", ""),
        ("type: int4", "type: bigint", "type-widened"),
        ("type: timestamp", "type: timestamptz", "type-changed"),
        ("type: 'text[]'", "type: 'integer[]'", "type-changed"),
        ("type: any_integer", "type: bigint", "type-restated"),
        ("type: any_integer", "type: number", "type-widened"),
        ("type: number", "type: any_integer", "type-narrowed"),
        ("type: any_integer", "type: string", "type-changed"),
        ("type: timestamp", "type: union[timestamp, string]", "type-mixed"),
        ("type: union[text, date]", "type: union[date, string]", ""),
        ("type: struct(a int)", "type: 'struct(a bigint, b text)'", "type-widened field-added"),
        ("type: struct(a int)", "type: object, fields: [{name: A, type: integer}]", ""),
        ("nullable: true", "nullable: false", "not-null-added"),
        ("nullable: false", "nullable: true", "not-null-dropped"),
        ("unique: true", "unique: false", "unique-dropped"),
        ("accepted_values: [a, b]", "accepted_values: [c, a]", "values-removed values-added"),
        ("accepted_values: [1, 2]", "accepted_values: ['2', 1.0]", ""),
        ("min: 0", "min: 1", "constraint-tightened"),
        ("min: 0", "exclusive_min: 0", "constraint-tightened"),
        ("max: 2030-01-01", "max: 2031-01-01", "constraint-loosened"),
        ("max_length: 9", "max_length: 10", "constraint-loosened"),
        ("pattern: a", "pattern: b", "constraint-changed"),
        ("note: a", "note: b", "documentation"),
    ],
)
def test_a_change_to_one_field(old, new, expected):
    assert codes(*(f"fields: [{{name: x, {side}}}]" for side in (old, new))) == expected.split()


def gate(settings, name="x_null_rate"):
    return f"quality_gates: [{{name: {name}, {settings}}}]"


@pytest.mark.parametrize(
    ("old", "new", "expected", "bump"),
    [
        ("fields: [a]", "fields: [n, A]", "field-added", "minor"),
        ("fields: [a, b]", "fields: [b, a]", "fields-reordered", "minor"),
        ("fields: [a]", "fields: [b]", "field-removed field-added", "major"),
        (
            "fields: [a], primary_key: a",
            "fields: [{name: b, renamed_from: a}], primary_key: b",
            "field-renamed",
            "major",
        ),
        ("fields: [{name: a, fields: [z]}]", "fields: [a, a.z]", "", None),
        ("primary_key: a", "primary_key: [a, b]", "key-changed", "major"),
        (
            "guarantees: {freshness: <= 45 minutes}",
            "guarantees: {freshness: 2h}",
            "guarantee-loosened",
            "major",
        ),
        (
            "guarantees: {freshness: daily}",
            "guarantees: {freshness: PT1H30M}",
            "guarantee-tightened",
            "minor",
        ),
        ("guarantees: {freshness: 1h 30m}", "guarantees: {freshness: 90 min}", "documentation", "patch"),
        (
            "guarantees: {availability: 99.9%}",
            "guarantees: {availability: 99%}",
            "guarantee-loosened",
            "major",
        ),
        ("guarantees: {volume: no enforced bound}", "guarantees: {}", "documentation", "patch"),
        ("retention: 3 years", "retention: 90 days", "guarantee-loosened", "major"),
        (gate("threshold: 0.1"), gate("threshold: 0.2"), "gate-changed", "minor"),
        (gate("mode: block, threshold: 0.1"), gate("mode: block, threshold: 20%"), "gate-loosened", "major"),
        (gate("mode: block"), gate("mode: observe"), "gate-loosened", "major"),
        (
            gate("values: [a, b]", "x_accepted_values"),
            gate("values: [a]", "x_accepted_values"),
            "values-removed",
            "major",
        ),
        ("owner: a", "owner: b, status: deprecated", "administration administration", None),
    ],
)
def test_a_change_to_the_contract(old, new, expected, bump):
    assert codes(old, new) == expected.split()
    assert needed_bump(differences(contract(old), contract(new))) == bump


@pytest.mark.parametrize(
    ("template", "old", "new", "expected"),
    [
        ("logicalType: array, items: {logicalType: @}", "string", "integer", "type-changed"),
        ("logicalType: array, logicalTypeOptions: {maxItems: @}", "5", "3", "constraint-tightened"),
        ("quality: [{metric: nullValues, mustBeLessThan: 5, description: @}]", "a", "b", "documentation"),
        (
            "quality: [{metric: invalidValues, mustBeLessThan: 5, arguments: {validValues: [@]}}]",
            "a, b",
            "a",
            "values-removed",
        ),
    ],
)
def test_what_only_odcs_can_say(template, old, new, expected):
    head = "apiVersion: v3.1.0, kind: DataContract, id: o, version: 1.0.0, status: active"
    text = f"{{{head}, schema: [{{name: orders, properties: [{{name: x, {template}}}]}}]}}"
    found = differences(*(read(text.replace("@", side)) for side in (old, new)))
    assert [difference.code for difference in found] == [expected]


CHOICES = {
    "type": [
        "int",
        "bigint",
        "text",
        "varchar(8)",
        "number",
        "any_integer",
        "union[int, text]",
        "struct(a int)",
    ],
    "nullable": ["true", "false"],
    "unique": ["true", "false"],
    "min": ["0", "5", "2030-01-01"],
    "exclusive_min": ["0", "5"],
    "max_length": ["3", "9"],
    "accepted_values": ["[a]", "[a, b]", "[c]"],
    "pattern": ["a", "b"],
}


def random_contract(chance):
    fields = []
    for name in chance.sample("abc", chance.randint(1, 3)):
        keys = [f"{key}: {chance.choice(CHOICES[key])}" for key in CHOICES if chance.random() < 0.3]
        fields.append("{" + ", ".join([f"name: {name}", *keys]) + "}")
    rest = chance.choice(["primary_key: a", "primary_key: b", "additional_fields: false", "owner: o"])
    return contract(f"fields: [{', '.join(fields)}], {rest}")


def test_no_contract_differs_from_itself_and_backward_mirrors_forward():
    chance = random.Random(4)
    counts = set()
    for _ in range(400):
        a, b = random_contract(chance), random_contract(chance)
        assert differences(a, a) == []
        backward = sorted(found.path for found in incompatibilities(a, b, "backward"))
        assert backward == sorted(found.path for found in incompatibilities(b, a, "forward"))
        counts.add(len(backward))
    assert {0, 1, 2, 3} <= counts


@pytest.mark.parametrize(
    ("mode", "passes"),
    [(None, True), ("none", True), ("forward", True), ("backward", False), ("full", False)],
)
def test_a_mode_can_forbid_an_additive_change(mode, passes):
    old, body = contract("fields: [a]"), "fields: [a, {name: b, nullable: false}]"
    assert judge(old, contract(body, "1.1.0"), mode).passes is passes
    assert judge(old, contract(body, "2.0.0"), mode).passes


@pytest.mark.parametrize(
    ("olds", "news", "expected"),
    [
        (["1.9 a"], ["1.10 a,b"], "ok"),
        (["1.0 a"], ["1.0.1 a,b"], "not_raised_enough"),
        (["2.0 a"], ["1.0 a"], "lowered"),
        (["1.0 a", "1.1 a,b"], ["1.0 a"], "ok removed"),
        (["1.0 a"], ["1.0 a", "2.0 b"], "ok ok"),
        (["1.0 a", "2.0 b"], ["1.1 a,c", "2.0 b"], "ok ok"),
        (["1.0 a", "2.0 b"], ["2.0 b"], "removed ok"),
        (["1.0 a retired", "2.0 b"], ["2.0 b"], "ok ok"),
        (["2.0 b"], ["1.0 a retired", "2.0 b"], "added ok"),
        (["1.0 a draft"], [], "ok"),
        (["1.0 a draft"], ["1.0 b draft"], "draft"),
        (["1.0 a", "1.1 b draft"], ["1.0 a", "1.1 b"], "ok not_raised_enough"),
    ],
)
def test_which_version_follows_which(olds, news, expected):
    def version(text):
        number, fields, status = [*text.split(), "published"][:3]
        return contract(f"fields: [{fields}], status: {status}", number)

    assert [v.outcome for v in judge_all(map(version, olds), map(version, news))] == expected.split()


def test_a_table_name_pairs_with_its_id_but_two_ids_do_not():
    def outcomes(old, new):
        return [
            v.outcome for v in judge_all(*([contract("fields: [a]", source=name)] for name in (old, new)))
        ]

    assert outcomes("orders", "Shop.Orders") == ["ok"]
    assert outcomes("erp.orders", "shop.orders") == ["removed", "added"]


@pytest.mark.parametrize(("version", "expected"), [("1.1.0", "removed"), ("2.0.0", "ok")])
def test_an_odcs_contract_may_drop_a_table_in_a_new_major(version, expected):
    def tables(version, *names):
        loaded, schema = Loaded(), ", ".join(f"{{name: {name}}}" for name in names)
        head = f"apiVersion: v3.1.0, kind: DataContract, id: o, version: {version}, status: active"
        loaded.add_text(f"{{{head}, schema: [{schema}]}}", "shop.yml")
        return loaded.definitions

    assert [v.outcome for v in judge_all(tables("1.0.0", "a", "b"), tables(version, "a"))] == ["ok", expected]
