"""The compact format, which is the model's own, and the legacy one, which only nests its keys."""

import dataclasses
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar, cast

from seawall.contracts.definitions import (
    Announcement,
    Change,
    Consumer,
    ContractFormat,
    Definition,
    EmergencyBypass,
    Field,
    Gate,
    SignOff,
    Written,
)
from seawall.contracts.formats.keys import CHECKS, BadValue, read_value
from seawall.core.errors import Place, Problem, did_you_mean
from seawall.core.rules import rule_table
from seawall.yaml.reading import YamlMap, plain

# What a message calls each record, and the key that names it. Only a gate may lack that key.
_RECORDS: dict[type, tuple[str, str]] = {
    Definition: ("entry", "source"),
    Field: ("field", "name"),
    Gate: ("gate", "name"),
    Change: ("change", "version"),
    Consumer: ("consumer", "name"),
    Announcement: ("announcement", "version"),
    SignOff: ("sign-off", "consumer"),
    EmergencyBypass: ("bypass", "fix_by"),
}
# Keys of other formats, which no spelling distance would find.
_MISTAKEN_FOR = {
    "required": "nullable",
    "version": "contract_version",
    "columns": "fields",
    "tier": "slo_tier",
}

_TABLE_CHECKS = ("row_count", "row_count_within_baseline", "sql", "odcs")
LEGACY_NAMES = {"name": "source", "version": "contract_version"}
"""The compact name of each key that the legacy format calls otherwise."""

Record = TypeVar("Record", bound=Written)


@cache
def keys_of(record_type: type) -> dict[str, dataclasses.Field[Any]]:
    """Each key and alias, with its attribute."""
    return {
        name: attribute
        for attribute in dataclasses.fields(record_type)
        if "kind" in attribute.metadata
        for name in (attribute.name, *attribute.metadata["aliases"])
    }


@cache
def registry_keys() -> dict[str, str]:
    """The keys of a registry entry, with their kinds. The rule table also lists a contract's, for dbt."""
    kinds = {row["registry_key"]: row["value_kind"] for row in rule_table("registry_keys")}
    return {name: kind for name, kind in kinds.items() if name not in keys_of(Definition)}


def read_compact(
    document: YamlMap, problems: list[Problem], format: ContractFormat = "compact"
) -> Definition | None:
    """Whatever is wrong is left out and added to `problems`."""
    definition = read_record(Definition, document, problems)
    if definition is None:
        return None
    if "contract_version" not in definition.places and "fields" in definition.places:
        message = f"{definition.source} has fields but no version, so nothing is enforced"
        problems.append(Problem(definition.place, "missing-key", message, 'Add contract_version: "1.0.0".'))
    gates = tuple(name_gate(gate, problems) for gate in definition.quality_gates)
    return replace(definition, format=format, quality_gates=gates)


def to_compact(record: Written) -> dict[str, Any]:
    """Plain data that reads back as an equal record. Defaults are left out."""
    document: dict[str, Any] = {}
    for attribute in dataclasses.fields(record):
        value = getattr(record, attribute.name)
        is_default = type(value) is type(attribute.default) and value == attribute.default
        if attribute.name == "registry":
            document |= {name: plain(value[name]) for name in registry_keys() if name in value}
        elif "kind" in attribute.metadata and value != {} and not is_default:
            is_records = _item_type(attribute) is not None
            document[attribute.name] = [to_compact(item) for item in value] if is_records else plain(value)
    return document


def with_mode(gate: dict[str, Any]) -> dict[str, Any]:
    """A gate in a file says whether it blocks, even by default: that is the word a reviewer changes."""
    return gate | {"mode": gate.get("mode", Gate.mode)}


def _item_type(attribute: dataclasses.Field[Any]) -> type[Written] | None:
    kind = attribute.metadata["kind"]
    return Field if kind == "fields" else None if isinstance(kind, str) else kind


def read_record(record_type: type[Record], document: YamlMap, problems: list[Problem]) -> Record | None:
    known = keys_of(cast(type, record_type))
    entry_keys = registry_keys() if record_type is Definition else {}
    values: dict[str, Any] = {}
    places: dict[str, Place] = {}
    for written_name, value in document.items():
        name, place = written_name.lower().replace("-", "_"), document.places[written_name]
        attribute = known.get(name)
        if attribute is None and name not in entry_keys:
            # A key such as `x-defaults` only holds anchors.
            if not name.startswith(("x_", "_")):
                problems.append(_unknown_key(written_name, place, [*known, *entry_keys]))
            continue
        name, kind = (attribute.name, attribute.metadata["kind"]) if attribute else (name, entry_keys[name])
        written = document.written.get(written_name)
        if name in places:
            message = f"'{written_name}' repeats '{name}' on line {places[name].line}"
            problems.append(Problem(place, "duplicate-key", message, "Keep one of the two."))
        elif value is not None or (kind == "name" and written):
            places[name] = place
            try:
                if attribute and (item_type := _item_type(attribute)):
                    values[name] = _read_records(item_type, value, place, problems)
                else:
                    values[name] = read_value(kind, value, written)
            except BadValue as bad:
                problems.append(Problem(place, "bad-value", f"{written_name} {bad.cause}", bad.fix))

    noun, required = _RECORDS[record_type]
    if required not in values and record_type is not Gate:
        if required not in places:
            message = f"this {noun} has no `{required}`"
            problems.append(Problem(document.place, "missing-key", message, f"Add `{required}:`."))
        return None
    if entry_keys:
        entry = {name: values.pop(name) for name in entry_keys if name in values}
        values["registry"] = {name: value for name, value in entry.items() if value is not None}
    return record_type(place=document.place, places=places, **values)


def _read_records(
    item_type: type[Record], items: Any, place: Place, problems: list[Problem]
) -> tuple[Record, ...]:
    noun, first_key = _RECORDS[item_type]
    shape = f"Write each {noun} as `- {{{first_key}: ..., ...}}`."
    if not isinstance(items, list):
        if not isinstance(items, str) or item_type is not Consumer:
            raise BadValue("is not a list", shape)
        items = [items]
    records = []
    for item in items:
        if isinstance(item, str) and item_type not in (Change, Announcement, EmergencyBypass):
            name, item = item, YamlMap(place)
            item.put(first_key, name)
        if not isinstance(item, YamlMap):
            problems.append(Problem(place, "bad-value", f"an item is not a {noun}", shape))
        elif (record := read_record(item_type, item, problems)) is not None:
            records.append(record)
    return tuple(records)


def _unknown_key(name: str, place: Place, known: list[str]) -> Problem:
    meant = _MISTAKEN_FOR.get(name.lower())
    guess = f"Did you mean '{meant}'?" if meant in known else did_you_mean(name, known).strip()
    return Problem(place, "unknown-key", f"unknown key '{name}'", guess or f"Use one of {', '.join(known)}.")


def name_gate(gate: Gate, problems: list[Problem]) -> Gate:
    """The gate with its name, check and columns all filled in, as far as they can be told."""
    check, columns = gate.check, gate.columns
    for candidate in [check] if check else sorted(CHECKS, key=len, reverse=True):
        if f"_{gate.name}".lower().endswith(f"_{candidate}"):
            column = gate.name[: -len(candidate) - 1]
            check = candidate
            columns = columns or ((column,) if column and check not in _TABLE_CHECKS else ())
            break
    if not check and "check" not in gate.places:
        message = f"the name of gate '{gate.name}' does not say what it checks"
        fix = f"Add `check:` with one of {', '.join(c for c in CHECKS if c != 'odcs')}, and `column:`."
        problems.append(Problem(gate.place, "unknown-check", message, fix))
    return replace(gate, name=gate.name or "_".join([*columns, check]), check=check, columns=columns)


def legacy_to_compact(document: YamlMap, problems: list[Problem]) -> YamlMap:
    compact = YamlMap(document.place)
    _lift(document, compact, problems, ("contract", "schema"))
    return compact


def _lift(level: YamlMap, compact: YamlMap, problems: list[Problem], nested: tuple[str, ...]) -> None:
    # `source:` may bind a contract whose `name` is only a title.
    for name in sorted(level, key=lambda name: name.lower() != "source"):
        new_name = LEGACY_NAMES.get(name.lower(), name)
        if nested and name.lower() == nested[0] and isinstance(level[name], list):
            compact.take(level, name, "fields")
        elif nested and name.lower() == nested[0] and isinstance(level[name], YamlMap):
            _lift(level[name], compact, problems, nested[1:])
        elif new_name not in compact:
            compact.take(level, name, new_name)
        elif name.lower() != "name":
            message = f"'{name}' is also on line {compact.places[new_name].line}"
            problems.append(Problem(level.places[name], "duplicate-key", message, "Keep one of the two."))
