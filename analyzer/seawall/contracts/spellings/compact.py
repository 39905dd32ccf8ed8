"""The compact spelling, which is the model's own. The other spellings are translated into it."""

import dataclasses
from functools import cache
from typing import Any, TypeVar, cast

from seawall.contracts.spellings.gate_names import name_gate
from seawall.contracts.spellings.values import BadValue, plain, read_value
from seawall.contracts.yaml_reader import YamlMap
from seawall.core.definitions import (
    Announcement,
    Change,
    Consumer,
    Definition,
    EmergencyBypass,
    Field,
    Gate,
    SignOff,
    Spelling,
    Written,
)
from seawall.core.errors import did_you_mean
from seawall.core.problems import Place, Problem
from seawall.core.rules import rule_table

Record = TypeVar("Record", bound=Written)
_REQUIRED_KEY: dict[type, str] = {
    Definition: "source",
    Field: "name",
    Change: "version",
    Consumer: "name",
    Announcement: "version",
    SignOff: "consumer",
    EmergencyBypass: "fix_by",
}
_NOUNS: dict[type, str] = {
    Definition: "entry",
    Field: "field",
    Gate: "gate",
    Change: "change",
    Consumer: "consumer",
    Announcement: "announcement",
    SignOff: "sign-off",
    EmergencyBypass: "bypass",
}
# Keys of other formats, which no spelling distance would find.
_MISTAKEN_FOR = {
    "required": "nullable",
    "version": "contract_version",
    "columns": "fields",
    "tier": "slo_tier",
}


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
    document: YamlMap, problems: list[Problem], spelling: Spelling = "compact"
) -> Definition | None:
    """Whatever is wrong is left out and added to `problems`."""
    definition = read_record(Definition, document, problems)
    if definition is None:
        return None
    if "contract_version" not in definition.places and "fields" in definition.places:
        message = f"{definition.source} has fields but no version, so nothing is enforced"
        problems.append(Problem(definition.place, "missing-key", message, 'Add contract_version: "1.0.0".'))
    gates = tuple(name_gate(gate, problems) for gate in definition.quality_gates)
    return dataclasses.replace(definition, spelling=spelling, quality_gates=gates)


def to_compact(record: Written) -> dict[str, Any]:
    """Plain data that reads back as an equal record. Defaults are left out."""
    document: dict[str, Any] = {}
    for attribute in dataclasses.fields(record):
        value = getattr(record, attribute.name)
        if attribute.name == "registry":
            document |= {name: plain(value[name]) for name in registry_keys() if name in value}
        elif "kind" in attribute.metadata and value != {} and not _is_default(value, attribute.default):
            is_records = _item_type(attribute) is not None
            document[attribute.name] = [to_compact(item) for item in value] if is_records else plain(value)
    return document


def with_mode(gate: dict[str, Any]) -> dict[str, Any]:
    """A gate in a file says whether it blocks, even by default: that is the word a reviewer changes."""
    return gate | {"mode": gate.get("mode", Gate.mode)}


def _is_default(value: Any, default: Any) -> bool:
    return type(value) is type(default) and bool(value == default)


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
                problems.append(unknown_key(written_name, place, [*known, *entry_keys]))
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

    if (required := _REQUIRED_KEY.get(record_type)) and required not in values:
        if required not in places:
            message = f"this {_NOUNS[record_type]} has no `{required}`"
            problems.append(Problem(document.place, "missing-key", message, f"Add `{required}:`."))
        return None
    if entry_keys:
        entry = {name: values.pop(name) for name in entry_keys if name in values}
        values["registry"] = {name: value for name, value in entry.items() if value is not None}
    return record_type(place=document.place, places=places, **values)


def _read_records(
    item_type: type[Record], items: Any, place: Place, problems: list[Problem]
) -> tuple[Record, ...]:
    shape = f"Write each {_NOUNS[item_type]} as `- {{{_REQUIRED_KEY.get(item_type, 'name')}: ..., ...}}`."
    if not isinstance(items, list):
        if not isinstance(items, str) or item_type is not Consumer:
            raise BadValue("is not a list", shape)
        items = [items]
    records = []
    for item in items:
        if isinstance(item, str) and item_type not in (Change, Announcement, EmergencyBypass):
            name, item = item, YamlMap(place)
            item.put(_REQUIRED_KEY.get(item_type, "name"), name)
        if not isinstance(item, YamlMap):
            problems.append(Problem(place, "bad-value", f"an item is not a {_NOUNS[item_type]}", shape))
        elif (record := read_record(item_type, item, problems)) is not None:
            records.append(record)
    return tuple(records)


def unknown_key(name: str, place: Place, known: list[str]) -> Problem:
    meant = _MISTAKEN_FOR.get(name.lower())
    guess = f"Did you mean '{meant}'?" if meant in known else did_you_mean(name, known).strip()
    return Problem(place, "unknown-key", f"unknown key '{name}'", guess or f"Use one of {', '.join(known)}.")
