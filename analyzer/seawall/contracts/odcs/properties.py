"""An ODCS object's properties and quality rules, as compact fields and gates.

What has a compact key is taken out of the element. What is left becomes its `odcs`.
"""

from collections import Counter
from typing import Any

from seawall.contracts.odcs import vocabulary
from seawall.contracts.odcs.custom_properties import read_custom
from seawall.contracts.spellings.values import plain
from seawall.contracts.yaml_reader import YamlMap
from seawall.core.definitions import Field, Gate
from seawall.core.problems import Problem

_SAME_MEANING = {
    **{"description": "description", "unique": "unique"},
    **{"classification": "sensitivity", "examples": "examples"},
}
_DEFAULTS = {
    **{"primaryKey": False, "primaryKeyPosition": -1, "partitioned": False, "partitionKeyPosition": -1},
    **{"criticalDataElement": False, "tags": [], "quality": [], "logicalTypeOptions": {}},
}


def move(source: YamlMap, name: str, target: YamlMap, new_name: str | None = None) -> None:
    target.take(source, name, new_name)
    source.pop(name, None)


class PropertyReader:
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
        move(element, "physicalName" if "physicalName" in element else "name", field, "name")
        path = prefix + field["name"]
        for name, key in _SAME_MEANING.items():
            move(element, name, field, key)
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
                move(options, name, field, f"exclusive_{bound}")
        for key, name in vocabulary.OPTIONS.items():
            move(options, name, field, key)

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
            if rule.get("customProperties") and read_custom(_copy(rule), Gate, []):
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


def _copy(mapping: YamlMap) -> YamlMap:
    copy = YamlMap(mapping.place)
    copy.take_all(mapping)
    return copy
