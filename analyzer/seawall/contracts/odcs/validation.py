"""Checks a contract against the standard's JSON Schema, and reads each value as the type that it gives.

The validator is jsonschema's Rust build. The Python one takes 2 ms a column over this schema, which is
80 times as long.
"""

import json
import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, reduce
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jsonschema_rs
from jsonschema_rs import ValidationError

from seawall.contracts.formats.keys import BadValue, read_value
from seawall.contracts.values import as_number
from seawall.core.errors import Place, Problem, did_you_mean
from seawall.yaml.reading import YamlList, YamlMap, as_yaml, mapping_at

API_VERSIONS = {"v3.0.0": 0, "v3.0.1": 0, "v3.0.2": 0, "v3.1.0": 1, "v3.2.0": 2}
"""Each with its minor number."""
_WORDS = {
    **{"string": "text", "boolean": "true or false", "integer": "a whole number", "number": "a number"},
    **{"object": "a mapping of `key: value` lines", "array": "a list", "null": "nothing"},
}
_FOUND = {str: "text", bool: "true or false", YamlMap: "a mapping", YamlList: "a list", type(None): "nothing"}
_FIXES = {
    "pattern": "Use letters, digits, _ and -, as in table.column.",
    "minimum": "Use {limit} or more.",
    "exclusiveMinimum": "Use more than {limit}.",
    "minItems": "Give it at least {limit}.",
    "maxItems": "Give it at most {limit}.",
    "uniqueItems": "Make the items differ.",
}
_OF_KEYS = ("required", "oneOf", "not", "additionalProperties", "unevaluatedProperties")
_OPEN_IN_FIRST_VERSION = (
    *("Server", "DataQuality", "AuthoritativeDefinitions", "SupportItem", "Pricing", "TeamMember", "Role"),
    *("ServiceLevelAgreementProperty", "CustomProperty"),
)
# The minor version that brought a key, or a logical type.
_SINCE = {
    **dict.fromkeys(("metric", "arguments", "relationships", "members", "timezone", "defaultTimezone"), 1),
    **dict.fromkeys(("enum", "context", "synonyms", "semanticType", "deprecated", "vendor"), 2),
}
_TYPES_SINCE = {"timestamp": 1, "time": 1, "map": 2, "vector": 2}
_FREE_FORM = ("value", "arguments", "examples", "implementation")
_MISTAKEN_FOR = {"nullable": "required", "type": "logicalType", "fields": "properties", "rule": "metric"}
_RULE_IS_METRIC = "ODCS 3.1 replaced `rule` by `metric`: rename it, or set apiVersion: v3.0.2."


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
    contract: YamlMap = as_yaml(document)
    contract.put("apiVersion", version, document.places["apiVersion"])
    minor, dropped = API_VERSIONS[version], dict[tuple[Any, ...], Any]()
    # One value, such as a logical type, decides what the others and the keys may be. So values go first.
    while True:
        causes = (cause for error in _validator(minor).iter_errors(contract) for cause in _causes(error))
        errors = [error for error in causes if tuple(error.instance_path) not in dropped]
        values = {tuple(error.instance_path): error for error in errors if error.kind.name not in _OF_KEYS}
        if not values:
            break
        # Inner values first, as what holds them may be dropped.
        for path in sorted(values, reverse=True):
            holder = _at(contract, path[:-1])
            if problem := _mend(holder, values[path]):
                problems.append(problem)
                dropped[path] = holder
    for error in errors:
        problems += _key_problems(contract, error, minor, dropped)
    # A faulty item has stayed in its list until now, so that messages count the items as the file does.
    for path in sorted((path for path in dropped if isinstance(path[-1], int)), reverse=True):
        del dropped[path][path[-1]]
    for what, (since, place) in dict(reversed(list(_newer(contract, minor)))).items():
        message = f"ODCS {version} lacks {what}, so other tools may refuse this contract"
        problems.append(Problem(place, "newer-odcs", message, f"Set apiVersion: v3.{since}.0.", "warning"))
    return contract


def packaged_schema() -> dict[str, Any]:
    # Importing the package would import pydantic, which takes longer than all the rest.
    package = find_spec("open_data_contract_standard")
    assert package is not None and package.origin is not None
    return dict(json.loads(Path(package.origin).with_name("schema.json").read_bytes()))


@cache
def _schema(minor: int) -> dict[str, Any]:
    """For ODCS 3.`minor`. What came later is allowed too, since the standard's own examples use it."""
    schema = packaged_schema()
    definitions = schema["$defs"]
    quality, library, operators = (definitions[f"DataQuality{name}"] for name in ("", "Library", "Operators"))
    operators["properties"] = {k: v for each in operators["oneOf"] for k, v in each.pop("properties").items()}
    # With no logical type, a property would be held to the rules of every type at once.
    by_type = [part for part in definitions["SchemaBaseProperty"]["allOf"] if "if" in part]
    of_any = {key: rule for part in by_type for key, rule in part["then"]["properties"].items()}
    untyped = {"if": {"not": {"required": ["logicalType"]}}, "then": {"properties": of_any}}
    definitions["SchemaBaseProperty"]["allOf"].append(untyped)
    del of_any["logicalTypeOptions"]
    for part in by_type:
        part["if"]["required"] = ["logicalType"]
    # The base property has this rule too, and checking it twice doubles the time at each level of lists.
    del definitions["SchemaItemProperty"]["properties"]
    if minor < 2:
        schema["required"].append("status")
        definitions["SchemaObject"]["properties"]["logicalType"]["enum"].append("blob")
    if minor == 0:
        # It has free-form rules that need no operator, and `exclusiveMinimum: true` beside a `minimum`.
        del operators["oneOf"], library["required"]
        del definitions["TeamMember"]["required"], definitions["CustomProperty"]["required"]
        quality["properties"] |= operators["properties"] | library["properties"]
        quality["properties"]["validValues"] = {"type": "array"}
        for part in by_type:
            options = mapping_at(part["then"]["properties"], "logicalTypeOptions", "properties")
            for name, rule in options.items():
                rule["type"] = [rule["type"], "boolean"] if name.startswith("exclusive") else rule["type"]
    return schema


@cache
def _validator(minor: int) -> Any:
    return jsonschema_rs.validator_for(_schema(minor), validate_formats=False)


def _causes(error: ValidationError) -> Iterator[ValidationError]:
    """Where a value may have one of several shapes, the faults under the shape that it has."""
    choices = getattr(error.kind, "context", None)
    if not choices or not all(choices) or "DataQualityOperators" in error.schema_path:
        yield error
        return
    causes = [[cause for each in choice for cause in _causes(each)] for choice in choices]
    yield from max(causes, key=_depth_of_misfit)


def _depth_of_misfit(errors: list[ValidationError]) -> float:
    """How far down a value has the types that a shape asks for."""
    return min((len(error.instance_path) for error in errors if error.kind.name == "type"), default=math.inf)


def _at(value: Any, path: Iterable[Any]) -> Any:
    return reduce(lambda holder, key: holder[key], path, value)


def _shown(path: Iterable[Any]) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)[1:]


def _mend(holder: Any, error: ValidationError) -> Problem | None:
    """Gives a value the type or the letter case that was meant, or else drops its key."""
    *above, key = error.instance_path
    details = error.kind.as_dict()
    value, types, choices = holder[key], details.get("types", []), details.get("options", [])
    written = holder.written.pop(key, None)
    is_flag = isinstance(value, bool) and str(key).startswith("exclusive")
    # A key with no value is as good as absent, but a column may be named null.
    is_blank = value is None and isinstance(key, str) and not (written and key == "name")
    meant = [choice for choice in choices if choice.lower() == str(value).strip().lower()]
    for mended in [] if is_flag or is_blank else [*meant, *_converted(value, written, types)]:
        holder[key] = mended
        return None
    if isinstance(key, str):
        del holder[key]
    may_be_secret = types or "://" in str(value) or ("servers" in above and not choices)
    is_shown = not may_be_secret and not isinstance(value, dict | list)
    found = repr(value) if is_shown else _FOUND.get(type(value), "a number")
    fix = _FIXES.get(error.kind.name, "Look it up in the standard.").format(**details)
    if is_flag:
        fix = "Since ODCS 3.1 it is the bound itself: write that, or set apiVersion: v3.0.2."
    elif choices:
        fix = f"Use one of {', '.join(choices)}.{did_you_mean(str(value), choices)}"
    elif types:
        fix = f"Use {' or '.join(_WORDS[name] for name in types)}."
    elif key == "location":
        fix = "Start it with sftp://, or give the server another type."
    place = holder.places[key] if isinstance(key, str) else getattr(value, "place", holder.place)
    return None if is_blank else Problem(place, "bad-value", f"{_shown([*above, key])} is {found}", fix)


def _converted(value: Any, written: str | None, types: list[str]) -> Iterator[Any]:
    """What `version: 1.10`, `required: yes` and `maxLength: "18"` mean."""
    if "string" in types and written:
        yield written
    with suppress(BadValue):
        if "boolean" in types and isinstance(value, str):
            yield read_value("boolean", value)
    number = as_number(value) if isinstance(value, str) and "%" not in value else None
    if number is not None and ("number" in types or ("integer" in types and number.is_integer())):
        yield int(number) if number.is_integer() else number


def _key_problems(
    contract: YamlMap, error: ValidationError, minor: int, dropped: Collection[tuple[Any, ...]]
) -> Iterator[Problem]:
    mapping, path = _at(contract, error.instance_path), _shown(error.instance_path)
    details = error.kind.as_dict()
    rule = _at(_schema(minor), error.schema_path[:-1])
    if (name := details.get("property")) and (*error.instance_path, name) not in dropped:
        fix = _RULE_IS_METRIC if name == "metric" and "rule" in mapping else f"Add `{name}:`."
        yield Problem(mapping.place, "missing-key", f"{path or 'the contract'} has no `{name}`", fix)
    elif error.kind.name == "oneOf" and not any(at[:-1] == tuple(error.instance_path) for at in dropped):
        names = [name for choice in rule["oneOf"] for name in choice.get("required", ())]
        message = f"{path} has {sum(name in mapping for name in names)} operators"
        yield Problem(mapping.place, "bad-value", message, f"Give it exactly one of {', '.join(names)}.")
    # A key also counts as unevaluated when the part of the schema that knows it has failed.
    known = _keys(rule, mapping, minor)
    unknown = [name for name in details.get("unexpected", ()) if name not in known]
    for name in filter(mapping.__contains__, unknown + mapping_at(rule, "not").get("required", [])):
        place = mapping.places[name]
        if minor == 0 and set(error.schema_path[1:2]).intersection(_OPEN_IN_FIRST_VERSION):
            if fix := did_you_mean(name, set(known) - mapping.keys(), 0.8).strip():
                message = f"the key '{name}' in {path} has no effect"
                yield Problem(place, "unknown-key", message, fix, "warning")
            continue
        del mapping[name]
        if path or not name.startswith(("x-", "x_", "_")):
            message = f"unknown key '{name}'" + (f" in {path}" if path else "")
            yield Problem(place, "unknown-key", message, _fix_of_key(name, known, mapping, minor))


def _keys(rule: dict[str, Any], mapping: YamlMap, minor: int) -> list[str]:
    """Those that a part of the schema allows in this mapping."""
    parts = list(rule.get("allOf", ()))
    parts += [_at(_schema(minor), rule["$ref"].split("/")[1:])] if "$ref" in rule else []
    parts += [rule["then"]] if "if" in rule and jsonschema_rs.is_valid(rule["if"], mapping) else []
    return [*rule.get("properties", ()), *(key for part in parts for key in _keys(part, mapping, minor))]


def _fix_of_key(name: str, known: list[str], mapping: YamlMap, minor: int) -> str:
    if name == "rule" and minor:
        return _RULE_IS_METRIC
    if name in ("properties", "items") and "logicalType" in mapping:
        return f"It needs logicalType: {'array' if name == 'items' else 'object'}."
    meant = _MISTAKEN_FOR.get(name)
    guess = f"Did you mean '{meant}'?" if meant in known else did_you_mean(name, known).strip()
    if not guess and "customProperties" in known:
        return f"Remove it, or put it under customProperties as {{property: {name}, value: ...}}."
    return guess or f"Use one of {', '.join(dict.fromkeys(known))}."


def _newer(value: Any, minor: int) -> Iterator[tuple[str, tuple[int, Place]]]:
    """What came after this version, with the version that brought it and its place."""
    for name, item in value.items() if isinstance(value, dict) else enumerate(value):
        is_type = name == "logicalType"
        since = _TYPES_SINCE.get(str(item), 0) if is_type else _SINCE.get(str(name), 0)
        if since > minor:
            yield f"the logical type {item}" if is_type else f"`{name}`", (since, value.places[name])
        if isinstance(item, dict | list) and name not in _FREE_FORM:
            yield from _newer(item, minor)
