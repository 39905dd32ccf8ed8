"""Rules that both the macros and Python hold give one answer. The macros run in plain Jinja."""

from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import product
from random import Random
from types import SimpleNamespace

import duckdb
import pytest
import yaml

from seawall.contracts.comparison import Contract, compare
from seawall.contracts.definitions import Definition, Field
from seawall.contracts.editing.editor import edit_text
from seawall.contracts.formats.keys import BadValue, read_value
from seawall.contracts.loading import Loaded
from seawall.contracts.versions import version_numbers
from seawall.core.errors import InputError
from seawall.core.events import SourceStatus, with_override_at
from seawall.core.rules import rule_table
from seawall.core.tables import Column, TableAddress
from seawall.dbt_project.macros import Macros
from seawall.gates.rules import gates_of, implied_gates
from seawall.gates.runner import GateRunner
from seawall.respond.override import parse_length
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
LISTED_GATES = [
    "id_not_null",
    "ID_Unique",
    "id_line_unique",
    {"name": "id_not_null", "mode": " Block "},
    {"name": "id_not_null", "layer": "Curated"},
    {"name": "own", "check": "Not Null", "column": "id"},
    {"name": "lenient", "check": "not-null", "column": "id", "threshold": 3},
    {"check": "unique", "columns": ["id", "line"]},
    {"name": "freshness", "threshold": "1h"},
]
ODD_VALUES = [
    *("", " ", "?", "é", True, False, 0, 1, 4, -5, 1.0, 2.5, 0.001, 0.0001, 999999, 10**6),
    *("5", "+5", ".5", "5.", "1e3", "1_000", "_5", "5%", "5 min", "inf", "nan", "0x10"),
    *("v1.2", "V1-2", "1.2.3.4", "1.2.3.4.5", "1.", "1234567890", "2031-04-09", "https://example.com"),
    *([], ["a*", 1], [["a"]], [{"a": 1}], {}, {"a": 1}, {"chanel": None}, {"channel": None}),
    *({"channel": ["a"]}, {"severity": "loud"}, ["a", {"channel": " b ", "severity": " Info"}]),
]
# A name or a path, with the types that a contract or a table may give it.
COLUMN_TYPES = {
    "id": ["INTEGER", "BIGINT", "VARCHAR"],
    "ID": ["INTEGER"],
    "Id": ["INTEGER"],
    "fee": ["DECIMAL(9,2)", "DECIMAL(9,0)", "DOUBLE"],
    "to": [
        "STRUCT(zip VARCHAR, city VARCHAR)",
        "STRUCT(zip INTEGER)",
        "STRUCT(zip VARCHAR)[]",
        "JSON",
        "DATE",
    ],
    "_loaded": ["DATE"],
}
PROMISED_TYPES = COLUMN_TYPES | {
    "fee": [*COLUMN_TYPES["fee"], None, "number", "union[date, double]", "varchr"],
    "to.zip": ["VARCHAR"],
}
COMPARED_COLUMNS = """source_id text, contract_id text, previous_contract_id text, new_fingerprint text,
    ignore_pattern text, allows_additional_fields boolean, is_first_sight boolean,
    has_column_identity boolean"""
DETECTED_AT = datetime.fromisoformat("2031-04-09 09:00:00")


@pytest.fixture(scope="module")
def runner():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield GateRunner(connection)


@pytest.fixture
def macros():
    def fail(message):
        raise InputError(message)

    with duckdb.connect(config={"threads": 1}) as connection:
        made = Macros(connection)
        made.fail, made.log_schema = fail, lambda: "main"
        yield made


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


def test_listed_gates_take_the_place_of_the_same_implied_ones(macros):
    rng = Random(0)
    for _ in range(100):
        details = {
            "primary_key": rng.choice([["id"], ["id", "line"]]),
            "guarantees": rng.choice([{}, {"freshness": "2h"}]),
            "quality_gates": rng.sample(LISTED_GATES, rng.randrange(4)),
        }
        *_, contract = dbt_table({}, details)
        held = gates_of(SimpleNamespace(live_contracts=[contract], definitions=[contract]))
        in_python = {name: (gate.check, gate.layer, gate.mode) for name, (_, gate, _) in held.items()}
        rules = macros.gate_rules(details, [])
        assert {r["name"]: (r["check"], r["layer"], r["mode"]) for r in rules} == in_python, details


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


def test_a_remap_chooses_the_same_pairs_or_refuses_alike(macros):
    def pairs_in_jinja(history, chosen, live, renames):
        rows = ([event._asdict() for event in events] for events in (history, chosen))
        pairs = macros.rename_pairs(*rows, live, renames)
        return [(pair["event"]["event_id"], pair["old"], pair["new"]) for pair in pairs]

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


def or_refusal(read, *arguments):
    try:
        return read(*arguments)
    except (BadValue, InputError):
        return "refused"


# dbt stores a `detail` as it is written, and leaves its faults to `seawall contract lint`.
@pytest.mark.parametrize(
    "kind", sorted({row["value_kind"] for row in rule_table("registry_keys")} - {"detail"})
)
def test_a_registry_value_is_read_or_refused_alike(macros, kind):
    seeded = rule_table("registry_values")
    for row in seeded:
        word = row["written"]
        for text in (word, f" {word.upper()} ", word.replace("_", "-"), word.replace("_", " ").title()):
            read = macros.read_value(kind, text)
            assert read.get("value", "refused") == or_refusal(read_value, kind, text), text
            assert row["value_kind"] != kind or str(read["value"]).lower() == row["meaning"]
    for value in ODD_VALUES:
        read = macros.read_value(kind, value)
        assert read.get("value", "refused") == or_refusal(read_value, kind, value), value


def test_versions_sort_alike(macros):
    for first, second in product(["1", "v1.0", "1.0.0.1", "1.9", "1.10", "1-10-1", "02", "10"], repeat=2):
        is_lower = version_numbers(first) < version_numbers(second)
        assert (macros.version_key(first) < macros.version_key(second)) == is_lower, (first, second)


def test_an_override_has_the_same_length(macros):
    amounts = ["", "0", "0.5", "1", "24", "24.01", "1440", "1441", "-1", "1e1", "9" * 10]
    units = ["", "m", " min", "minutes", "H", " hrs ", "hour", "d", " days", "s", "w", "h30m", "h 1 month"]
    lengths = {
        text: or_refusal(parse_length, text) for text in [None, *map("".join, product(amounts, units))]
    }
    for text, length in lengths.items():
        assert or_refusal(lambda text: timedelta(minutes=macros.override_minutes(text)), text) == length, text
    assert {"refused", timedelta(minutes=1), timedelta(days=1)} < set(lengths.values())


@pytest.mark.parametrize("seconds_left", [None, -1, 0, 1, 24 * 3600, 25 * 3600, 25 * 3600 + 1])
def test_an_override_runs_until_the_same_moment(macros, seconds_left):
    ends_at = None if seconds_left is None else DETECTED_AT + timedelta(seconds=seconds_left)
    times = [macros.timestamp_literal(at) if at else "null" for at in (ends_at, DETECTED_AT)]
    (row,) = macros.run_script([], f"select {macros.override_runs(*times)} as runs")
    status = SourceStatus(*[None] * 18, pause_lifted_until=ends_at)
    assert bool(row["runs"]) == (with_override_at(status, DETECTED_AT).pipeline_status == "degraded")


def random_columns(rng, types):
    names = rng.sample(list(types), rng.randint(1, 4))
    return [Column(name, rng.choice(types[name])) for name in names]


def violations_in_sql(macros, cases):
    """Each case is a source, with the rows that a check would have logged for it."""
    logged = {"compared": [], "fields": [], "columns": []}
    for contract, columns in cases:
        ids = {"source_id": contract.source_id, "contract_id": contract.source_id}
        logged["compared"].append(
            ids
            | {"new_fingerprint": "", "ignore_pattern": contract.ignore_pattern}
            | {"allows_additional_fields": contract.allows_additional_fields}
        )
        declared = {"contract_version": "1", "details": {}, "columns": [f._asdict() for f in contract.fields]}
        logged["fields"] += [
            ids | field for field in macros.contract_row("", declared | {"defined_in": ""})["fields"]
        ]
        for name, data_type, *_ in columns:
            row = ids | {"fingerprint": "", "column_name": name, "data_type": data_type}
            logged["columns"].append(row)
            for field in macros.nested_fields(data_type):
                names = {"column_name": name + field["suffix"], "parent_name": name + field["parent_suffix"]}
                logged["columns"].append(row | names | {"data_type": field["data_type"]})

    work, log = macros.new_work(), macros.log_tables()
    definitions = {"compared": COMPARED_COLUMNS, "fields": log["contract_fields"], "columns": log["columns"]}
    for name, definition in definitions.items():
        macros.step(work, name, macros.rows_query(definition, logged[name]))
    macros.step(work, "new_columns", macros.compared_columns(work["compared"], work["columns"], "new"))
    macros.parse_types(work, [f"select data_type from {work[name]}" for name in ("fields", "columns")])
    macros.contract_checks(work, work["compared"], work["fields"], work["new_columns"], work["types"])
    rows = macros.run_work(work, f"select * from {work['contract_checks']} where violation is not null")
    found = {contract.source_id: set() for contract, _ in cases}
    for row in rows:
        kind = row["violation"].replace("unknown_type", "type_mismatch")
        found[row["source_id"]].add((kind, row["column_name"] or row["field_name"]))
    return found


def test_a_table_breaks_its_contract_in_the_same_ways(macros):
    rng, cases = Random(0), []
    for number in range(600):
        contract = Contract(
            source_id=str(number),
            version="1",
            table=TableAddress("db", "raw", "t"),
            fields=tuple(random_columns(rng, PROMISED_TYPES)),
            allows_additional_fields=rng.random() < 0.5,
            ignore_pattern=rng.choice([None, macros.ignore_pattern(["_*"])]),
        )
        cases.append((contract, random_columns(rng, COLUMN_TYPES)))
    in_sql, differences = violations_in_sql(macros, cases), []
    for contract, columns in cases:
        violations = compare(contract, columns, "duckdb").violations
        in_python = {(v.kind, v.column_name) for v in violations if v.severity == "error"}
        if in_python != in_sql[contract.source_id]:
            differences.append((contract.fields, columns, in_python, in_sql[contract.source_id]))
    assert differences == []
    assert len({kind for found in in_sql.values() for kind, _ in found}) == 3
