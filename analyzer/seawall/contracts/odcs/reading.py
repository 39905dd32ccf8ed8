"""An ODCS contract as one definition for each object of its schema.

`Definition.odcs` keeps what has no key of its own: the contract's under `contract`, the object's under
`object`. What the writer would say anyway is left out.
"""

from collections import Counter
from dataclasses import replace
from typing import Any

from seawall.contracts.definitions import Definition, Field, Gate
from seawall.contracts.formats.compact import read_compact
from seawall.contracts.odcs import vocabulary
from seawall.contracts.odcs.custom_properties import read_custom
from seawall.contracts.odcs.validation import API_VERSIONS, conform
from seawall.core.errors import Problem, did_you_mean
from seawall.yaml.reading import YamlMap, as_yaml, plain

_STATUSES = ("draft", "proposed", "active", "deprecated", "retired")

_SAME_MEANING = {
    **{"description": "description", "unique": "unique"},
    **{"classification": "sensitivity", "examples": "examples"},
}
_DEFAULTS = {
    **{"primaryKey": False, "primaryKeyPosition": -1, "partitioned": False, "partitionKeyPosition": -1},
    **{"criticalDataElement": False, "tags": [], "quality": [], "logicalTypeOptions": {}},
}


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
    _move(contract, "version", shared, "contract_version")
    _move(contract, "domain", shared)
    shared.take(contract, "tags")
    if (description := contract.get("description")) is not None:
        shared.take(description, "purpose", "description")
        _move(description, "usage", shared)
        _move(description, "limitations", shared)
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
    _move(element, "description", compact)
    if tags := element.pop("tags", None):
        compact.put("tags", list(dict.fromkeys([*compact.get("tags", ()), *tags])), element.places["tags"])
    reader = _PropertyReader(API_VERSIONS[contract["apiVersion"]], problems)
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


def _move(source: YamlMap, name: str, target: YamlMap, new_name: str | None = None) -> None:
    target.take(source, name, new_name)
    source.pop(name, None)


class _PropertyReader:
    def __init__(self, minor: int, problems: list[Problem]) -> None:
        self.minor, self.problems = minor, problems
        self.gates: list[YamlMap] = []
        self.key_columns: list[tuple[float, str]] = []
        self._gate_names: Counter[str] = Counter()

    def fields(self, parent: YamlMap, prefix: str = "") -> list[YamlMap]:
        return [self._field(item, prefix) for item in parent.pop("properties", ()) if "name" in item]

    def add_gates(self, rules: list[YamlMap], column: str | None = None) -> None:
        for rule in rules:
            gate = read_custom(rule, Gate, self.problems)
            is_sql = rule.get("type") == "sql" and "query" in rule
            what = rule.get("metric") or rule.get("rule") or rule.get("engine") or rule.get("type") or "rule"
            name = rule.get("name", "").strip() or rule.get("id") or "_".join(filter(None, [column, what]))
            self._gate_names[name] += 1
            count = self._gate_names[name]
            said = {
                "name": name if count == 1 else f"{name}_{count}",
                "check": "sql" if is_sql else "odcs",
                "columns": [column] if column else None,
                "query": rule["query"] if is_sql else None,
                "description": rule.get("description"),
                "odcs": rule,
            }
            for key in (key for key in said if key not in gate):
                gate.put(key, said[key], rule.places.get(key))
            self.gates.append(gate)

    def _field(self, element: YamlMap, prefix: str) -> YamlMap:
        field = YamlMap(element.place)
        if element.get("physicalName") in (element["name"], ""):
            del element["physicalName"]
        _move(element, "physicalName" if "physicalName" in element else "name", field, "name")
        path = prefix + field["name"]
        for name, key in _SAME_MEANING.items():
            _move(element, name, field, key)
        if "required" in element:
            field.put("nullable", not element.pop("required"), element.places["required"])
        if not prefix and element.pop("primaryKey", False):
            position = element.pop("primaryKeyPosition", -1)
            self.key_columns.append((position if position >= 0 else float("inf"), path))
        self._options(element, field)
        self._value_rules(element, field, path)
        self._members(element, field, path)
        self._type(element, field)
        if "customProperties" in element:
            field.take_all(read_custom(element, Field, self.problems))
        if rest := {name: value for name, value in element.items() if _DEFAULTS.get(name) != value}:
            field.put("odcs", rest)
        return field

    def _type(self, element: YamlMap, field: YamlMap) -> None:
        logical, physical = element.get("logicalType"), element.get("physicalType")
        if (text := vocabulary.type_of(logical, physical, self.minor)) is None:
            return
        field.put("type", text, element.places["physicalType" if physical else "logicalType"])
        if vocabulary.stand_in(logical, physical or ""):
            return
        usual = vocabulary.logical_type_of(text, self.minor, "fields" in field)
        if physical == text and vocabulary.needs_physical_type(text, logical or usual, self.minor):
            del element["physicalType"]
        if logical and logical == usual:
            del element["logicalType"]

    def _options(self, element: YamlMap, field: YamlMap) -> None:
        if not (options := element.get("logicalTypeOptions")):
            return
        for bound in ("min", "max"):
            flag, name = vocabulary.OPTIONS[f"exclusive_{bound}"], vocabulary.OPTIONS[bound]
            if isinstance(options.get(flag), bool) and options.pop(flag):
                _move(options, name, field, f"exclusive_{bound}")
        for key, name in vocabulary.OPTIONS.items():
            _move(options, name, field, key)

    def _value_rules(self, element: YamlMap, field: YamlMap, path: str) -> None:
        if "enum" in element:
            values = [entry.get("value") for entry in element["enum"]]
            field.put("accepted_values", values, element.places["enum"])
            if self.minor >= 2 and all(len(entry) == 1 for entry in element["enum"]):
                del element["enum"]
        kept = []
        for rule in element.pop("quality", ()):
            listed = None if "accepted_values" in field else vocabulary.listed_values(rule)
            # A rule with a mode or a layer of its own is a gate.
            if rule.get("customProperties") and read_custom(as_yaml(rule), Gate, []):
                self.add_gates([rule], path)
            elif listed is not None:
                field.put("accepted_values", listed, rule.place)
                is_usual = {"type": "library", **rule} == vocabulary.value_set_rule(listed)
                kept += [] if is_usual and self.minor == 1 else [rule]
            elif vocabulary.forbids_nulls(rule):
                field.put("nullable", False, rule.place)
                kept.append(rule)
            else:
                self.add_gates([rule], path)
        element["quality"] = kept

    def _members(self, element: YamlMap, field: YamlMap, path: str) -> None:
        items: Any = element.get("items")
        if items is not None:
            self.add_gates(items.pop("quality", []), f"{path}[]")
        parent = items if items is not None and "properties" not in element else element
        if members := self.fields(parent, f"{path}."):
            field.put("fields", members, parent.places["properties"])
            if plain(items) == {"logicalType": "object"} and element.get("logicalType") == "array":
                del element["items"]
