import random
from dataclasses import replace
from pathlib import Path

import pytest

from seawall.contracts.adoption import dropped, renamed
from seawall.contracts.definitions import Change, Consumer, Field, Gate
from seawall.contracts.editing.editor import edit_text, edited_files
from seawall.contracts.loading import Loaded, load_paths
from seawall.core.errors import InputError

COMPACT = """\
# keep: top
x-shared: &text {type: string, nullable: false}
source: shop.orders
Contract_Version: 1.10   # keep: version
owner: 'billing'
description: |
  Two lines
  of text.

primary_key: id
fields: &columns
  - name: id  # the key
    <<: *text
  # keep: between fields
  - {name: seen,   type: union[timestamp, string], note: "When"}
  - name: total
    type: decimal(10,2)
    accepted_values: &few [1.50, 2]
quality_gates:
  - total_null_rate
  - {check: unique, column: id}
guarantees:
---
- source: shop.twin  # keep: twin
  contract_version: "3"
  fields: [{name: id, type: int}, {name: seen, accepted_values: *few}, {name: total, <<: *text}]
"""
LEGACY = """\
contract:
    name: orders   # keep: name
    version: 1.0.0
    schema:
        primary_key: [id]
        fields:
        - { name: id, type: string, nullable: false }
        - { name: seen, type: union[timestamp, string], notes: 'It''s text' }
        - { name: total, type: float }
    guarantees: {freshness: 'best effort', volume: none}
    consumers_known: [growth]
# keep: gates
quality_gates:
    - {name: total_null_rate, layer: raw, mode: observe, threshold: 0.03}"""
DBT = """\
version: 2
sources:
  - name: shop
    config:
      meta:
        seawall: {owner: billing, slo_tier: 2}  # keep: shared
    tables:
      - name: orders
        description: Orders
        config:
          meta:
            seawall: &entry
              contract_version: "1.0"
        columns: &columns
          - name: id
            data_type: varchar
            constraints: [{type: not_null}]
            data_tests: [unique]
          - {name: seen, data_type: timestamp}
          - {name: total, data_type: decimal(10,2)}
      # keep: twin
      - name: twin
        meta: {seawall: *entry}
        columns: *columns
"""
ODCS = """\
apiVersion: v3.0.2  # keep: standard
kind: DataContract
id: shop
version: 1.0.0
status: active
domain: sales
team:
  - {username: billing, role: owner}
schema:
  - name: orders
    description: Orders  # keep: object
    properties:
      - name: id
        logicalType: string
        primaryKey: true
        required: true
        businessName: Key
      # keep: between fields
      - name: Seen at
        physicalName: seen
        logicalType: date
      - name: total
        logicalType: number
        physicalType: decimal(10,2)
        logicalTypeOptions: {minimum: 0}
  # keep: twin
  - name: twin
    properties:
      - {name: id, logicalType: integer}
      - {name: seen, logicalType: string}
      - {name: total, logicalType: number}
"""
JSON = """\
{
  "source": "shop.orders",
  "contract_version": "1.0",
  "fields": [
    {"name": "id", "type": "string"},
    {"name": "seen"},
    {"name": "total", "type": "float"}
  ]
}
"""
FILES = {"compact.yml": COMPACT, "legacy.yml": LEGACY, "dbt.yml": DBT, "odcs.yml": ODCS, "compact.json": JSON}
TEXTS = (
    "plain",
    "no",
    "1.10",
    "a: b # c",
    'it\'s "so"',
    "two\nlines",
    "größe 🌊",
    "{{ x }}",
    "[a, b]",
    "*x",
    "a\u2028b",
)


def load(text, name):
    loaded = Loaded()
    loaded.add_text(text, name)
    assert [problem for problem in loaded.problems if problem.severity == "error"] == []
    return loaded.definitions


def said(contract):
    return replace(contract, odcs={}) if contract.format == "odcs" else contract


def mutated(contract, rng):
    text, fresh = rng.choice(TEXTS), f"c{rng.randrange(10**6)}"
    fields, gates = list(contract.fields), list(contract.quality_gates)
    at = rng.randrange(len(fields))

    def with_field(**keys):
        return replace(contract, fields=(*fields[:at], replace(fields[at], **keys), *fields[at + 1 :]))

    gate = Gate(name=f"{fresh}_gate", check="null_rate", columns=(fields[at].name,), threshold=0.25)
    # A table cannot take away what its dbt source says.
    unset = None if contract.format == "dbt" else "slo_tier"
    change = Change(version="2.0", date="2031-04-09", reason=text, resolves=("12345678", "1e5"))
    return rng.choice(
        [
            replace(contract, contract_version=rng.choice(["2.10", "3.0.0", "4"])),
            replace(contract, status="deprecated", sunset_date="2031-06-30"),
            replace(contract, description=rng.choice([text, None])),
            replace(contract, registry={**contract.registry, "slo_tier": rng.choice([1, 3])}),
            replace(contract, registry={k: v for k, v in contract.registry.items() if k != unset}),
            replace(contract, guarantees={**contract.guarantees, "volume": text}),
            replace(contract, changes=(*contract.changes, change)),
            replace(contract, consumers=(*contract.consumers, Consumer(name=fresh, contact=text))),
            replace(contract, quality_gates=(*gates, gate)),
            replace(contract, quality_gates=tuple(replace(g, mode="block") for g in gates)),
            replace(contract, fields=tuple(rng.sample(fields, len(fields)))),
            replace(contract, fields=(*fields[:at], Field(name=fresh, type="numeric(9,2)"), *fields[at:])),
            dropped(contract, fields[at].name) if len(fields) > 1 else contract,
            renamed(contract, {fields[at].name: fresh}),
            with_field(type=rng.choice(["bigint", "union[string, float]", "varchar(9)[]"])),
            with_field(nullable=not fields[at].nullable),
            with_field(description=rng.choice([text, None])),
            with_field(accepted_values=rng.choice([None, (text, 1, 1e-7, True)])),
        ]
    )


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("seed", range(8))
def test_random_edits_read_back_and_keep_the_comments(name, seed):
    rng, text = random.Random(seed), FILES[name]
    for _ in range(6):
        before = load(text, name)
        at = rng.randrange(len(before))
        new = mutated(mutated(before[at], rng), rng)
        text = edit_text(text, before[at], new)
        after = load(text, name)
        assert said(after.pop(at)) == said(new)
        shared = {"contract_version": new.contract_version} if name == "odcs.yml" else {}
        assert after == [replace(d, **shared) for index, d in enumerate(before) if index != at]
        assert text.count("# keep") == FILES[name].count("# keep")


@pytest.mark.parametrize("name", FILES)
def test_one_value_changes_one_line(name):
    *_, old = load(FILES[name], name)[: 2 if name == "compact.yml" else 1]
    text = FILES[name].replace("*columns", "[]") if name == "dbt.yml" else FILES[name]
    new = replace(old, fields=(replace(old.fields[0], type="any_integer"), *old.fields[1:]))
    lines = zip(text.split("\n"), edit_text(text, old, new).split("\n"), strict=True)
    [(_, changed)] = [pair for pair in lines if pair[0] != pair[1]]
    assert "integer" in changed


def test_an_anchors_other_users_keep_the_old_value():
    old = load(DBT, "dbt.yml")[0]
    text = edit_text(DBT, old, replace(old, contract_version="2.0"))
    assert [d.contract_version for d in load(text, "dbt.yml")] == ["2.0", "1.0"]
    assert "columns: *columns" in text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_encoding_and_line_ends_are_kept(tmp_path, encoding):
    saved = LEGACY.replace("\n", "\r\n")
    (tmp_path / "a.yml").write_bytes(saved.encode(encoding))
    [old] = load_paths([tmp_path]).definitions
    assert edited_files([(old, replace(old, contract_version="1.1.0"))])[
        Path(old.place.path)
    ] == saved.replace("1.0.0", "1.1.0").encode(encoding)


def test_what_would_not_read_back_is_refused():
    [old] = load(LEGACY, "a.yml")
    with pytest.raises(InputError, match=r"a.yml:1:1: cannot be edited in place.*Change sunset_date"):
        edit_text(LEGACY, old, replace(old, sunset_date="soon"))
    with pytest.raises(InputError, match="has changed since it was read"):
        edit_text(LEGACY.replace("float", "int"), old, replace(old, domain="sales"))
