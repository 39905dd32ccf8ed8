"""Differences in which values are allowed."""

from collections.abc import Iterator
from typing import Any

from seawall.contracts.changes.kinds import Difference, difference, shown, transition
from seawall.contracts.changes.types import type_change
from seawall.contracts.scalars import order, value_key
from seawall.core.definitions import Field
from seawall.core.problems import Place

# Each limit's keys, and which way it moves to allow less.
_LIMITS = (
    ("min", "exclusive_min", 1),
    ("max", "exclusive_max", -1),
    ("min_length", "", 1),
    ("max_length", "", -1),
)
# The same for ODCS's options, by how their names begin.
_TIGHTER = {"min": 1, "max": -1}


def constraint_differences(path: str, old: Field, new: Field) -> Iterator[Difference]:
    yield from _value_sets(path, old, new)
    for name, exclusive_name, tighter in _LIMITS:
        (old_key, before), (key, after) = (_limit(f, name, exclusive_name, tighter) for f in (old, new))
        if before is None or after is None:
            movement: int | None = (after is not None) - (before is not None)
        elif (movement := order(after, before)) is not None:
            movement = movement * tighter or (key == exclusive_name) - (old_key == exclusive_name)
        if movement != 0:
            text = transition(old_key if after is None else key, before, after)
            if key != old_key and before is not None and after is not None:
                text = f"{old_key} {before} -> {key} {after}"
            yield difference(_code(movement), path, f"{path}: {text}", new.place_of(key))
    if old.pattern != new.pattern:
        code = _code(1 if old.pattern is None else -1 if new.pattern is None else None)
        text = f"{path}: {transition('pattern', old.pattern, new.pattern)}"
        yield difference(code, path, text, new.place_of("pattern"))


def odcs_differences(path: str, old: Any, new: Any, place: Place) -> Iterator[Difference]:
    """The constraints that only ODCS has, such as `multipleOf`, and what it says of a list's items."""
    olds, news = (_mapping(_mapping(element).get("logicalTypeOptions")) for element in (old, new))
    for name in olds | news:
        before, after = (
            options.get(name) if options.get(name) is not False else None for options in (olds, news)
        )
        if before is None or after is None:
            movement: int | None = (after is not None) - (before is not None)
        elif movement := order(after, before):
            tighter = _TIGHTER.get(name.lower().removeprefix("exclusive")[:3])
            movement = tighter and movement * tighter
        if movement != 0:
            yield difference(_code(movement), path, f"{path}: {transition(name, before, after)}", place)
    old_items, new_items = (_mapping(_mapping(element).get("items")) for element in (old, new))
    if old_items and new_items:
        key = "physicalType" if "physicalType" in old_items and "physicalType" in new_items else "logicalType"
        before, after = old_items.get(key), new_items.get(key)
        if before and after and (code := type_change(str(before), str(after))):
            yield difference(code, f"{path}[]", f"{path}[]: {transition('type', before, after)}", place)
        yield from odcs_differences(f"{path}[]", old_items, new_items, place)


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _code(tightening: int | None) -> str:
    return {None: "constraint-changed", 1: "constraint-tightened", -1: "constraint-loosened"}[tightening]


def _limit(field: Field, name: str, exclusive_name: str, tighter: int) -> tuple[str, Any]:
    """The stricter of the inclusive and the exclusive limit."""
    inclusive, exclusive = getattr(field, name), getattr(field, exclusive_name, None)
    if exclusive is None or (inclusive is not None and order(inclusive, exclusive) == tighter):
        return name, None if name == "min_length" and not inclusive else inclusive
    return exclusive_name, exclusive


def _value_sets(path: str, old: Field, new: Field) -> Iterator[Difference]:
    before, after, place = old.accepted_values, new.accepted_values, new.place_of("accepted_values")
    if before is None or after is None:
        if before != after:
            text = f"{path}: {transition('accepted_values', before, after)}"
            yield difference(_code(1 if before is None else -1), path, text, place)
        return
    for code, verb, values, others in (
        ("values-removed", "no longer allows", before, after),
        ("values-added", "now allows", after, before),
    ):
        known = set(map(value_key, others))
        # Whether null is allowed is for `nullable` to say.
        if moved := [value for value in values if value is not None and value_key(value) not in known]:
            yield difference(code, path, f"{path} {verb} {shown(moved)}", place)
