"""Checks a contract against the standard, and reads each value as the type that the standard gives it."""

import re
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from seawall.contracts.odcs.standard import DECIDING_KEYS, Rules, Shape, contract_shape
from seawall.contracts.spellings.values import BadValue, read_value
from seawall.contracts.yaml_reader import YamlList, YamlMap
from seawall.core.errors import did_you_mean
from seawall.core.problems import Place, Problem

API_VERSIONS = {"v3.0.0": 0, "v3.0.1": 0, "v3.0.2": 0, "v3.1.0": 1, "v3.2.0": 2}
"""Each with its minor number."""
_KINDS: dict[type, str] = {
    **{str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"},
    **{YamlMap: "object", YamlList: "array"},
}
_WORDS = {
    **{"string": "text", "boolean": "true or false", "integer": "a whole number", "number": "a number"},
    **{"object": "a mapping of `key: value` lines", "array": "a list", "null": "nothing"},
}
# The minor version that brought a key, or a logical type.
_KEYS_SINCE = {
    **dict.fromkeys(("metric", "arguments", "relationships", "members", "timezone", "defaultTimezone"), 1),
    **dict.fromkeys(("enum", "context", "synonyms", "semanticType", "deprecated", "vendor"), 2),
}
_TYPES_SINCE = {"timestamp": 1, "time": 1, "map": 2, "vector": 2}
_MISTAKEN_FOR = {"nullable": "required", "type": "logicalType", "fields": "properties", "rule": "metric"}
_RULE_IS_METRIC = "ODCS 3.1 replaced `rule` by `metric`: rename it, or set apiVersion: v3.0.2."
_INVALID: Any = object()


def conform(document: YamlMap, problems: list[Problem]) -> YamlMap | None:
    """A copy without what is wrong, which goes to `problems`. None if its version cannot be read."""
    written = str(document.text("apiVersion") or "")
    version = "v" + written.strip().lower().removeprefix("v")
    version += ".0" * (version.count(".") == 1)
    if version not in API_VERSIONS:
        message = f"apiVersion is '{written}'" if written else "this contract has no `apiVersion`"
        place = document.places.get("apiVersion", document.place)
        fix = f"Use `apiVersion:` with one of {', '.join(API_VERSIONS)}."
        problems.append(Problem(place, "bad-value" if written else "missing-key", message, fix))
        return None
    document.put("apiVersion", version, document.places["apiVersion"])
    checker = _Checker(version, problems)
    return checker.mapping(document, contract_shape(checker.minor), "")


class _Checker:
    def __init__(self, version: str, problems: list[Problem]) -> None:
        self.version, self.minor, self.problems = version, API_VERSIONS[version], problems
        self.newer: set[str] = set()

    def value(self, value: Any, written: str | None, shape: Shape, path: str, place: Place) -> Any:
        kind = _KINDS[type(value)]
        rules = shape.rules(kind)
        if rules.types and kind not in rules.types:
            converted = _converted(value, written, rules.types)
            if converted is _INVALID or _is_exclusive_flag(value, path):
                return self._wrong_type(value, rules, path, place)
            value, rules = converted, shape.rules(_KINDS[type(converted)])
        if kind == "object" and rules.keys:
            return self.mapping(value, shape, path)
        if rules.limits and (value := self._within_limits(value, rules.limits, path, place)) is _INVALID:
            return _INVALID
        return self._items(value, rules.items, path) if kind == "array" and rules.items else value

    def mapping(self, mapping: YamlMap, shape: Shape, path: str) -> YamlMap:
        deciders = [mapping.get(name) for name in DECIDING_KEYS]
        rules = shape.rules("object", *(d.strip().lower() if isinstance(d, str) else None for d in deciders))
        # Without a logical type, the options of one type would be held to the rules of all.
        if deciders[0] is None and "logicalTypeOptions" in mapping and "logicalTypeOptions" in rules.keys:
            rules.keys["logicalTypeOptions"] = shape.rules("object", "").keys["logicalTypeOptions"]
        result, prefix = YamlMap(mapping.place), f"{path}." if path else ""
        for name, value in mapping.items():
            place, written = mapping.places[name], mapping.written.get(name)
            if (inner := rules.keys.get(name)) is None and rules.is_closed:
                self._unknown_key(name, mapping, rules, path)
                continue
            if inner is None and rules.closed_later:
                self._note_if_misspelt(name, mapping, rules, path)
            # A column may be named null.
            if inner and value is None and not (written and name == "name") and _is_blank(inner):
                continue
            if inner and (value := self.value(value, written, inner, prefix + name, place)) is _INVALID:
                continue
            if inner and name in _KEYS_SINCE:
                self._note_if_newer(f"`{name}`", _KEYS_SINCE[name], place)
            elif name == "logicalType":
                self._note_if_newer(f"the logical type {value}", _TYPES_SINCE.get(value, 0), place)
            result[name], result.places[name] = value, place
            if written is not None and not isinstance(value, str):
                result.written[name] = written
        self._check_needed_keys(mapping, result, rules, path or "the contract")
        return result

    def _items(self, items: YamlList, shape: Shape, path: str) -> YamlList:
        result = YamlList(items.place)
        for index, item in enumerate(items):
            place = getattr(item, "place", items.place)
            item = self.value(item, items.written.get(index), shape, f"{path}[{index}]", place)
            if item is not _INVALID:
                result.append(item)
        return result

    def _check_needed_keys(self, mapping: YamlMap, result: YamlMap, rules: Rules, path: str) -> None:
        for name in rules.required:
            if name not in result and mapping.get(name) is None:
                fix = f"Add `{name}:`."
                if name == "metric" and "rule" in mapping:
                    fix = _RULE_IS_METRIC
                self.problems.append(Problem(mapping.place, "missing-key", f"{path} has no `{name}`", fix))
        if rules.one_of and (count := sum(name in mapping for name in rules.one_of)) != 1:
            fix = f"Give it exactly one of {', '.join(rules.one_of)}."
            self.problems.append(Problem(mapping.place, "bad-value", f"{path} has {count} operators", fix))

    def _unknown_key(self, name: str, mapping: YamlMap, rules: Rules, path: str) -> None:
        if not path and name.startswith(("x-", "x_", "_")):
            return
        meant = _MISTAKEN_FOR.get(name)
        fix = f"Did you mean '{meant}'?" if meant in rules.keys else did_you_mean(name, rules.keys).strip()
        if name == "rule" and self.minor:
            fix = _RULE_IS_METRIC
        elif name in ("properties", "items") and "logicalType" in mapping:
            fix = f"It needs logicalType: {'array' if name == 'items' else 'object'}."
        elif not fix and "customProperties" in rules.keys:
            fix = f"Remove it, or put it under customProperties as {{property: {name}, value: ...}}."
        message = f"unknown key '{name}'" + (f" in {path}" if path else "")
        fix = fix or f"Use one of {', '.join(rules.keys)}."
        self.problems.append(Problem(mapping.places[name], "unknown-key", message, fix))

    def _note_if_misspelt(self, name: str, mapping: YamlMap, rules: Rules, path: str) -> None:
        if meant := get_close_matches(name, rules.keys.keys() - mapping.keys(), n=1, cutoff=0.8):
            message, fix = f"the key '{name}' in {path} has no effect", f"Did you mean '{meant[0]}'?"
            self.problems.append(Problem(mapping.places[name], "unknown-key", message, fix, "warning"))

    def _wrong_type(self, value: Any, rules: Rules, path: str, place: Place) -> Any:
        fix = f"Use {' or '.join(_WORDS[name] for name in rules.types)}."
        if _is_exclusive_flag(value, path):
            fix = "Since ODCS 3.1 it is the bound itself: write that, or set apiVersion: v3.0.2."
        # The value is not repeated: under `servers` it could be a secret.
        found = "a mapping" if isinstance(value, dict) else _WORDS[_KINDS[type(value)]]
        return self._bad(place, f"{path} is {found}", fix)

    def _within_limits(self, value: Any, limits: dict[str, Any], path: str, place: Place) -> Any:
        if choices := limits.get("enum"):
            for choice in choices:
                if choice == value or choice.lower() == value.strip().lower():
                    return choice
            fix = f"Use one of {', '.join(choices)}.{did_you_mean(value, choices)}"
            return self._bad(place, f"{path} is '{value}'", fix)
        if isinstance(value, str) and not re.search(limits.get("pattern", ""), value):
            fix = "Use letters, digits, _ and -" + ("." if path.endswith(".id") else ", as in table.column.")
            return self._bad(place, f"{path} is '{value}'", fix)
        if isinstance(value, int | float):
            if value < limits.get("minimum", value):
                return self._bad(place, f"{path} is {value}", f"Use {limits['minimum']} or more.")
            if "exclusiveMinimum" in limits and value <= limits["exclusiveMinimum"]:
                return self._bad(place, f"{path} is {value}", f"Use more than {limits['exclusiveMinimum']}.")
        if isinstance(value, list):
            fewest, most = limits.get("minItems", 0), limits.get("maxItems", len(value))
            if not fewest <= len(value) <= most:
                fix = f"Give it {fewest}." if fewest == most else f"Give it at least {fewest}."
                return self._bad(place, f"{path} has {len(value)} items", fix)
            if limits.get("uniqueItems") and len(set(map(repr, value))) < len(value):
                return self._bad(place, f"{path} repeats an item", "Make the items differ.")
        return value

    def _bad(self, place: Place, message: str, fix: str) -> Any:
        self.problems.append(Problem(place, "bad-value", message, fix))
        return _INVALID

    def _note_if_newer(self, what: str, since: int, place: Place) -> None:
        if since > self.minor and what not in self.newer:
            self.newer.add(what)
            message = f"ODCS {self.version} lacks {what}, so other tools may refuse this contract"
            fix = f"Set apiVersion: v3.{since}.0."
            self.problems.append(Problem(place, "newer-odcs", message, fix, "warning"))


def _is_exclusive_flag(value: Any, path: str) -> bool:
    return isinstance(value, bool) and path.endswith(("exclusiveMinimum", "exclusiveMaximum"))


def _is_blank(shape: Shape) -> bool:
    """Whether a key with no value is as good as absent."""
    types = shape.rules("null").types
    return bool(types) and "null" not in types


def _converted(value: Any, written: str | None, types: list[str]) -> Any:
    """What `version: 1.10`, `required: yes` and `maxLength: "18"` mean."""
    if isinstance(value, dict | list):
        return _INVALID
    if "number" in types and type(value) is int:
        return value
    if "string" in types and written:
        return written
    with suppress(BadValue):
        if "boolean" in types and isinstance(value, str):
            return read_value("boolean", value)
    with suppress(BadValue):
        if {"number", "integer"} & set(types) and not isinstance(value, bool):
            number = read_value("number", str(value).replace("%", "?"))
            return int(number) if number.is_integer() else number if "number" in types else _INVALID
    return _INVALID
