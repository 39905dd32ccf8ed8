"""An ODCS contract as one definition for each object of its schema.

`Definition.odcs` keeps what has no key of its own: the contract's under `contract`, the object's under
`object`. What the writer would say anyway is left out.
"""

from dataclasses import replace
from typing import Any

from seawall.contracts.odcs import vocabulary
from seawall.contracts.odcs.custom_properties import read_custom
from seawall.contracts.odcs.properties import PropertyReader, move
from seawall.contracts.odcs.validation import API_VERSIONS, conform
from seawall.contracts.spellings.compact import read_compact
from seawall.contracts.yaml_reader import YamlMap
from seawall.core.definitions import Definition
from seawall.core.errors import did_you_mean
from seawall.core.problems import Problem

_STATUSES = ("draft", "proposed", "active", "deprecated", "retired")


def read_odcs(document: YamlMap, problems: list[Problem]) -> list[Definition]:
    found: list[Problem] = []
    definitions = _read_contract(document, found)
    # What the objects share is read once for each.
    problems += dict.fromkeys(found)
    return definitions


def _read_contract(document: YamlMap, problems: list[Problem]) -> list[Definition]:
    contract = conform(document, problems)
    if contract is None or "version" not in contract:
        return []
    objects = [element for element in contract.pop("schema", ()) if "name" in element]
    shared = _shared_keys(contract, problems)
    custom = read_custom(contract, Definition, problems)
    if len(objects) > 1 and "source" in custom:
        # It cannot name each of several objects, so it is another tool's.
        entry = {"property": "source", "value": custom.pop("source")}
        contract["customProperties"] = [*contract.get("customProperties", ()), entry]
    tables = {name for element in objects for name in _names(element)}
    definitions = []
    for element in objects or [YamlMap(contract.place)]:
        compact = YamlMap(element.place)
        compact.take_all(shared)
        _add_object(compact, contract, element, problems)
        levels = _service_levels(contract, _names(element), tables)
        _add_guarantees(compact, contract, levels)
        own = YamlMap(element.place)
        own.take_all(custom)
        own.take_all(read_custom(element, Definition, problems))
        _add_custom(compact, own)
        if rest := _rest({**contract, "slaProperties": levels}, element, compact):
            compact.put("odcs", rest)
        if definition := read_compact(compact, problems, "odcs"):
            is_implied = "owner" in compact and "owner" not in own
            definitions.append(replace(definition, implied_keys=frozenset(["owner"] if is_implied else [])))
    return definitions


def _names(element: YamlMap) -> set[str]:
    return {element[key].lower() for key in ("name", "physicalName") if key in element}


def _shared_keys(contract: YamlMap, problems: list[Problem]) -> YamlMap:
    shared = YamlMap(contract.place)
    move(contract, "version", shared, "contract_version")
    move(contract, "domain", shared)
    shared.take(contract, "tags")
    if (description := contract.get("description")) is not None:
        shared.take(description, "purpose", "description")
        move(description, "usage", shared)
        move(description, "limitations", shared)
        if not description:
            del contract["description"]
    if (word := contract.get("status")) is not None:
        status, place = vocabulary.status_of(word), contract.places["status"]
        shared.put("status", status or "published", place)
        if word in _STATUSES:
            del contract["status"]
        elif status is None:
            message = f"the status '{word}' is none of the standard's, so the contract is enforced"
            fix = f"Use one of {', '.join(_STATUSES)}.{did_you_mean(word, _STATUSES)}"
            problems.append(Problem(place, "unknown-status", message, fix, "warning"))
    if owner := vocabulary.owner_of(contract.get("team")):
        shared.put("owner", owner, contract.places["team"])
    return shared


def _service_levels(contract: YamlMap, names: set[str], tables: set[str]) -> list[YamlMap]:
    """The entries about this object, then those that name none of the contract's objects."""
    own, general = [], []
    for entry in contract.get("slaProperties", ()):
        named = vocabulary.tables_of(entry, contract)
        if named & names:
            own.append(entry)
        elif not named & tables:
            general.append(entry)
    return own + general


def _add_guarantees(compact: YamlMap, contract: YamlMap, entries: list[YamlMap]) -> None:
    guarantees: dict[str, Any] = {}
    for entry in entries:
        name, value = vocabulary.guarantee_of(entry)
        if name == "retention" and name not in compact:
            compact.put(name, value, entry.place)
        elif name != "retention" and name not in guarantees:
            guarantees[name] = value
            if name == "freshness":
                _add_load_time(compact, entry.get("element", contract.get("slaDefaultElement", "")), entry)
    if guarantees:
        compact.put("guarantees", guarantees, contract.places["slaProperties"])


def _add_load_time(compact: YamlMap, element: str, entry: YamlMap) -> None:
    column = element.rpartition(".")[2].strip().lower()
    for field in compact.get("fields", ()):
        if column in (field["name"].lower(), field.get("odcs", {}).get("name", field["name"]).lower()):
            compact.put("load_time_column", field["name"], entry.place)


def _add_object(compact: YamlMap, contract: YamlMap, element: YamlMap, problems: list[Problem]) -> None:
    if "name" not in element:
        # It describes no table, so its name must not be taken for one.
        compact.put("source", f"odcs:{contract.get('id', '')}")
        return
    compact.take(element, "physicalName" if element.get("physicalName") else "name", "source")
    move(element, "description", compact)
    if tags := element.pop("tags", None):
        compact.put("tags", list(dict.fromkeys([*compact.get("tags", ()), *tags])), element.places["tags"])
    reader = PropertyReader(API_VERSIONS[contract["apiVersion"]], problems)
    reader.add_gates(element.pop("quality", []))
    if fields := reader.fields(element):
        compact.put("fields", fields, element.places["properties"])
    if reader.key_columns:
        compact.put("primary_key", [name for _, name in sorted(reader.key_columns, key=lambda key: key[0])])
    if reader.gates:
        compact.put("quality_gates", reader.gates, reader.gates[0].place)


def _add_custom(compact: YamlMap, custom: YamlMap) -> None:
    for name, value in custom.items():
        native = compact.get(name)
        # ODCS calls a legacy contract active. Once it says otherwise, the contract has moved on.
        if name == "status" and native not in (None, "published"):
            continue
        compact.take(custom, name)
        if name == "quality_gates" and native and isinstance(value, list):
            compact[name] = [*native, *value]
        elif name == "guarantees" and native and isinstance(value, dict):
            compact[name] = native | value


def _rest(contract: dict[str, Any], element: YamlMap, compact: YamlMap) -> dict[str, Any]:
    source = str(compact.text("source"))
    usual: dict[str, Any] = {"apiVersion": vocabulary.DEFAULT_API_VERSION, "kind": "DataContract"}
    promises = dict(map(vocabulary.guarantee_of, contract["slaProperties"]))
    usual["slaProperties"] = [vocabulary.sla_entry(*promise) for promise in promises.items()]
    usual |= {"id": vocabulary.contract_id(source), "team": {"name": compact.get("owner")}}
    rest: dict[str, Any] = {}
    if said := {name: value for name, value in contract.items() if usual.get(name) != value}:
        rest["contract"] = said
    if "name" not in element:
        rest["object"] = None
    elif "physicalName" in element or element["name"] != vocabulary.table_name(source):
        rest["object"] = dict(element)
    elif len(element) > 1:
        rest["object"] = {name: value for name, value in element.items() if name != "name"}
    return rest
