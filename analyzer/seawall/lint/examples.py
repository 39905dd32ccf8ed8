"""Examples that break their own contract."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from seawall.contracts.adoption import with_field
from seawall.contracts.changes.fields import NO_DIALECT, members
from seawall.contracts.changes.kinds import shown
from seawall.contracts.definitions import Definition, Field
from seawall.contracts.values import as_number, as_time, order, value_key
from seawall.core.errors import Problem
from seawall.core.types import ParsedType, parse_type

_FIX = "Correct the example, or the contract."
_INTEGER_BITS = {"tinyint": 8, "smallint": 16, "integer": 32, "bigint": 64}
_BOOLEANS = ("true", "false", "t", "f", "yes", "no", "y", "n", "on", "off", "1", "0")
# The orders against each limit that break it.
_LIMITS = {"min": (-1,), "max": (1,), "exclusive_min": (-1, 0), "exclusive_max": (0, 1)}


def example_problems(contract: Definition) -> Iterator[Problem]:
    for path, field in contract.field_paths():
        for value in field.examples:
            for fault in _faults(field, value, path):
                yield Problem(field.place_of("examples"), "bad-example", f"in an example, {fault}", _FIX)
    if not contract.examples or not contract.fields:
        return
    place = contract.place_of("examples")
    names = {field.name.lower().partition(".")[0] for field in contract.fields}
    names |= {field.name.lower() for field in contract.fields}
    for number, row in enumerate(contract.examples, 1):
        for fault in _row_faults(contract.fields, row, ""):
            yield Problem(place, "bad-example", f"in example {number}, {fault}", _FIX)
        for name in (name for name in row if name.lower() not in names):
            problem = Problem(place, "bad-example", f"in example {number}, {name} is no field", _FIX)
            yield problem._replace(severity="warning") if contract.additional_fields else problem
    keys = {contract.primary_key, *((field.name,) for field in contract.fields if field.unique)}
    rows = [{name.lower(): value for name, value in row.items()} for row in contract.examples]
    for key in filter(None, keys):
        first_seen: dict[tuple[str, ...], int] = {}
        for number, row in enumerate(rows, 1):
            values = [row.get(name.lower()) for name in key]
            first = first_seen.setdefault(tuple(map(value_key, values)), number)
            if first != number and None not in values:
                message = f"examples {first} and {number} have the same {shown(key)}, which must be unique"
                yield Problem(place, "bad-example", message, _FIX)


def with_fitting_examples(contract: Definition) -> Definition:
    """Without the examples that break its fields, as some may once a type has changed."""
    for path, field in contract.field_paths():
        kept = tuple(value for value in field.examples if not any(_faults(field, value, path)))
        if kept != field.examples:
            contract = with_field(contract, path, partial(replace, examples=kept))
    rows = tuple(row for row in contract.examples if not any(_row_faults(contract.fields, row, "")))
    return replace(contract, examples=rows)


def _row_faults(fields: Sequence[Field], row: Mapping[str, Any], prefix: str) -> Iterator[str]:
    values = {name.lower(): value for name, value in row.items()}
    for field in fields:
        if field.name.lower() in values:
            yield from _faults(field, row.get(field.name, values[field.name.lower()]), prefix + field.name)
        elif not field.nullable and "." not in field.name:
            yield f"{prefix}{field.name} is missing, but is not nullable"


def _faults(field: Field, value: Any, path: str) -> Iterator[str]:
    if value is None:
        yield from [] if field.nullable else [f"{path} is null, but is not nullable"]
    elif field.type and not _is_of_type(value, parsed := parse_type(field.type, NO_DIALECT)):
        # One example of a list is often one of its items.
        if not parsed.array_shape or isinstance(value, list) or not _is_of_type([value], parsed):
            yield f"{path} is {_quoted(value)}, which does not fit the type {field.type}"
    elif isinstance(value, dict | list):
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and not (field.type or "").lower().startswith("map"):
                yield from _row_faults(members(field), item, f"{path}.")
    elif cause := _broken_constraint(field, value):
        yield f"{path} is {_quoted(value)}, which {cause}"


def _broken_constraint(field: Field, value: Any) -> str | None:
    text = value_key(value)
    if field.accepted_values is not None and text not in map(value_key, field.accepted_values):
        return f"is not one of {shown(field.accepted_values)}"
    for name, breaking_orders in _LIMITS.items():
        if (limit := getattr(field, name)) is not None and order(value, limit) in breaking_orders:
            return f"breaks {name} {limit}"
    if field.min_length is not None and len(text) < field.min_length:
        return f"breaks min_length {field.min_length}"
    if field.max_length is not None and len(text) > field.max_length:
        return f"breaks max_length {field.max_length}"
    if field.pattern and not _may_match(field.pattern, str(value)):
        return f"does not match {field.pattern}"
    return None


def _may_match(pattern: str, text: str) -> bool:
    """True also where Python cannot tell: it lacks some classes, and can take ages over nested repeats."""
    if re.search(r"\[:\w+:\]|\\[pP]\{", pattern) or (
        len(text) > 20 and re.search(r"[+*|][^()]*\)[+*{]", pattern)
    ):
        return True
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return re.search(pattern, text) is not None


def _is_of_type(value: Any, parsed: ParsedType) -> bool:
    if value is None or not parsed.is_known:
        return True
    if parsed.alternatives:
        return any(_is_of_type(value, alternative) for alternative in parsed.alternatives)
    if parsed.array_shape:
        inner = parsed._replace(array_shape=parsed.array_shape[1:])
        return isinstance(value, list) and all(_is_of_type(item, inner) for item in value)
    text = value_key(value)
    is_scalar = not isinstance(value, dict | list)
    match parsed.family:
        case "exact_number" | "any_integer":
            return _is_exact_number(value, parsed)
        case "float":
            return as_number(value) is not None or text.lower().lstrip("+-.") in ("nan", "inf", "infinity")
        case "text":
            return is_scalar and (not parsed.has_parameters or len(text) <= parsed.capacity)
        case "boolean":
            return text.lower() in _BOOLEANS
        case "enum":
            return not parsed.labels or text in parsed.labels
        case "uuid":
            return re.fullmatch("[0-9a-fA-F]{32}", text.strip("{}").replace("-", "")) is not None
        case "date" | "timestamp" | "timestamptz" | "timestampltz" | "any_timestamp" | "any_date":
            # Other layouts than ISO's are for the warehouse to judge.
            is_iso = re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text)
            return as_time(is_iso[0]) is not None if is_iso else is_scalar and bool(re.search("[0-9]", text))
    return True


def _is_exact_number(value: Any, parsed: ParsedType) -> bool:
    if (number := as_number(value)) is None:
        return False
    if parsed.type_name == "decimal":
        is_whole_enough = parsed.scale > 0 or number == int(number)
        return is_whole_enough and (
            not parsed.has_parameters or abs(number) < 10 ** min(parsed.capacity, 300)
        )
    bits = _INTEGER_BITS.get(parsed.type_name)
    is_in_range = bits is None or -(2 ** (bits - 1)) <= number < 2 ** (bits - 1)
    return number == int(number) and is_in_range and (parsed.is_signed or number >= 0)


def _quoted(value: Any) -> str:
    text = shown(value)
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"
