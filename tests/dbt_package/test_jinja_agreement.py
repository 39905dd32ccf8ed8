"""Rules that both the macros and Python hold give one answer, on seeded random input."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from random import Random

import duckdb
import pytest
import yaml

from seawall.contracts.definitions import Definition, Field
from seawall.contracts.editing.editor import edit_text
from seawall.contracts.loading import Loaded
from seawall.core.errors import InputError
from seawall.gates.rules import implied_gates
from seawall.gates.runner import GateRunner
from seawall.respond.remaps import LoggedEvent, rename_pairs

NAMES = ["a", "b", "B", "c", "d"]
FIELD_KEYS = {
    "type": ["integer", "VARCHAR(8)", "string", "union[timestamp, string]", "date[]"],
    "nullable": [False],
    "unique": [True],
    "accepted_values": [(), ("x", 0)],
    "min": [0, "2031-01-01"],
    "exclusive_max": [0, 9.5],
    "min_length": [0, 2],
    "max_length": [8],
    "pattern": ["", "^x"],
}
REFUSALS = [
    "has no",
    "more than one reading",
    "was renamed to",
    "no added column",
    "cannot both",
    "now called",
]
DETECTED_AT = datetime.fromisoformat("2031-04-09 09:00:00")


@pytest.fixture(scope="module")
def runner():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield GateRunner(connection)


def random_fields(rng, depth=0):
    fields = []
    for name in rng.sample(["id", "Line", "seen at", "total"], rng.randrange(5 - depth)):
        keys = {key: rng.choice(values) for key, values in FIELD_KEYS.items() if rng.random() < 0.3}
        if depth < 2 and rng.random() < 0.2:
            keys |= {"type": rng.choice([None, "object", "struct(n integer, m date)"])}
            keys |= {"fields": random_fields(rng, depth + 1)}
        fields.append(Field(name=name, **keys))
    return tuple(fields)


def random_contract(rng):
    return Definition(
        source="t",
        contract_version="1",
        fields=random_fields(rng),
        primary_key=tuple(rng.sample(["ID", "Line", "total.id", "unlisted"], rng.randrange(3))),
        guarantees=rng.choice([{}, *({"freshness": text} for text in ("2 h", "PT5M", 30, 0, "best effort"))]),
    )


def test_a_contract_implies_the_same_gates(runner):
    rng, checks = Random(0), set()
    for _ in range(150):
        contract = random_contract(rng)
        in_python = {(gate.name, gate.check, gate.columns) for gate in implied_gates(contract)}
        promises = runner.promises(contract)
        gates = runner.macros.implied_gates(promises.details, promises.fields)
        assert {(gate["name"], gate["check"], tuple(gate["columns"])) for gate in gates} == in_python, (
            contract
        )
        checks |= {check for _, check, _ in in_python}
    assert len(checks) == 8


def dbt_table(constraints, entry):
    columns = [{"name": name, "constraints": [{"type": kind}]} for name, kind in constraints.items()]
    meta = {"seawall": {"contract_version": "1", **entry}}
    text = yaml.safe_dump(
        {"sources": [{"name": "s", "tables": [{"name": "t", "meta": meta, "columns": columns}]}]}
    )
    loaded = Loaded()
    loaded.add_text(text, "sources.yml")
    (contract,) = loaded.definitions
    return text, columns, contract


@pytest.mark.parametrize(
    ("constraints", "entry", "key", "unique"),
    [
        ({"id": "primary_key", "code": "unique", "n": "check"}, {}, ["id"], ["code"]),
        ({'"Order Id"': "primary_key", "line": "primary_key"}, {}, ["Order Id", "line"], []),
        ({"id": "primary_key", "code": "not_null"}, {"primary_key": ["code"]}, ["code"], []),
        ({"to": "not_null", "to.id": "primary_key", "to.zip": "unique"}, {}, ["to.id"], ["to.zip"]),
    ],
)
def test_dbt_s_constraints_give_the_same_keys(runner, constraints, entry, key, unique):
    _, columns, contract = dbt_table(constraints, entry)
    assert list(contract.primary_key) == key
    assert [path for path, field in contract.field_paths() if field.unique] == unique

    as_parsed = {c["name"]: c | {"data_type": None, "description": "", "meta": {}} for c in columns}
    declared = runner.macros.dbt_contract({"columns": as_parsed}, entry | {"contract_version": "1"})
    assert declared["details"]["primary_key"] == key
    assert [column["name"] for column in declared["columns"] if column["details"].get("unique")] == unique


def test_a_column_with_a_key_constraint_can_be_renamed_or_dropped():
    text, _, old = dbt_table({"id": "primary_key", "code": "unique"}, {})
    key, code = old.fields
    renamed = replace(old, primary_key=("pk",), fields=(replace(key, name="pk", renamed_from="id"), code))
    dropped = replace(old, primary_key=(), fields=(code,))
    for new, expected in [(renamed, {"pk": "primary_key", "code": "unique"}), (dropped, {"code": "unique"})]:
        columns = yaml.safe_load(edit_text(text, old, new))["sources"][0]["tables"][0]["columns"]
        assert {column["name"]: column["constraints"][0]["type"] for column in columns} == expected


def random_event(rng, number):
    kind = rng.choice(["column_add", "column_add", "column_drop", "likely_rename", "contract_mismatch"])
    name, other = rng.sample(NAMES, 2)
    has_new_type = kind != "column_drop" and (kind != "contract_mismatch" or rng.random() < 0.5)
    return LoggedEvent(
        event_id=f"e{number}",
        revision=rng.choice([1, 1, 2]),
        change_kind=kind,
        column_name=name,
        old_column_name=other if kind == "likely_rename" else None,
        partner_name=rng.choice([other, other, None]) if kind == "column_drop" else None,
        old_type=None if kind == "column_add" else rng.choice(["int", "text"]),
        new_type=rng.choice(["int", "text"]) if has_new_type else None,
        detected_at=DETECTED_AT,
        is_open=rng.random() < 0.8,
    )


def pairs_in_python(history, chosen, live, renames):
    pairs = rename_pairs(history, [event.event_id for event in chosen], live, renames)
    return [(pair.event.event_id, pair.old_name, pair.new_name) for pair in pairs]


def answer(choose, *case):
    """The pairs, or the kind of refusal: its advice differs between dbt and the command line."""
    try:
        return choose(*case)
    except InputError as error:
        return next(words for words in REFUSALS if words in str(error))


def test_a_remap_chooses_the_same_pairs_or_refuses_alike(runner, monkeypatch):
    def fail(message):
        raise InputError(message)

    def pairs_in_jinja(history, chosen, live, renames):
        rows = ([event._asdict() for event in events] for events in (history, chosen))
        pairs = runner.macros.rename_pairs(*rows, live, renames)
        return [(pair["event"]["event_id"], pair["old"], pair["new"]) for pair in pairs]

    monkeypatch.setattr(runner.macros, "fail", fail)
    rng, seen = Random(0), Counter()
    for _ in range(1500):
        history = [random_event(rng, number) for number in range(rng.randint(1, 5))]
        chosen = rng.choice([history, [rng.choice(history)]])
        renames = {rng.choice(NAMES): rng.choice([*NAMES, "C"]) for _ in range(rng.choice([0, 0, 1, 2]))}
        case = (history, chosen, rng.sample(NAMES, 3), renames)
        expected = answer(pairs_in_python, *case)
        assert answer(pairs_in_jinja, *case) == expected, case
        seen[expected if isinstance(expected, str) else len(expected)] += 1
    assert set(seen) >= {0, 1, 2, *REFUSALS}
