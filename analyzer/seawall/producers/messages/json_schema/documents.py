"""The documents that a schema allows, cut into cases of one type each.

A case may describe more documents than the schema allows, never fewer. So what holds for every case holds
for the schema.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from seawall.producers.messages.json_schema.nodes import (
    UNRESOLVED,
    Node,
    conjuncts,
    is_same,
    property_schemas,
)

MAX_ALTERNATIVES = 1000
# `number` stands here for the numbers that are not whole.
KINDS = ("object", "array", "string", "integer", "number", "boolean", "null")
SIZES = {"string": "Length", "array": "Items", "object": "Properties"}
_SMALL_RANGE = 64
_CONTEXTUAL = ("allOf", "unevaluatedProperties", "unevaluatedItems")

Limit = tuple[float, int]
"""A value, and -1 or 1 if the limit lies just below or just above it."""


class Undecided(Exception):
    """The text says what stood in the way."""


def _unresolved(_validator: Any, address: str, *_: Any) -> None:
    raise Undecided(f"the $ref '{address}' is not a local file, and is never fetched")


def _enum(_validator: Any, values: list[Any], value: Any, _schema: Any) -> Iterator[ValidationError]:
    """The library's own is too slow for thousands of labels."""
    if not (value in values if isinstance(value, str) else any(is_same(value, one) for one in values)):
        yield ValidationError("not listed")


_Validator = validators.extend(Draft202012Validator, {UNRESOLVED: _unresolved, "enum": _enum})  # type: ignore[no-untyped-call]


def allows(node: Node, value: Any) -> bool:
    return bool(_Validator(node).is_valid(value))


def _kind_of(value: Any) -> str:
    if isinstance(value, float):
        return "integer" if value.is_integer() else "number"
    kinds = {bool: "boolean", int: "integer", str: "string", list: "array", dict: "object"}
    return next((name for kind, name in kinds.items() if isinstance(value, kind)), "null")


def has_kind(node: Node, kind: str) -> bool:
    return "type" not in node or kind in node["type"] or (kind == "integer" and "number" in node["type"])


def limits(nodes: Sequence[Node], kind: str) -> tuple[Limit, Limit]:
    """The lowest and highest value of a number, or size of anything else."""
    if size := SIZES.get(kind):
        lows = [(0, 0), *((node[f"min{size}"], 0) for node in nodes if f"min{size}" in node)]
        highs = [(node[f"max{size}"], 0) for node in nodes if f"max{size}" in node]
    else:
        below, above = (("minimum", 0), ("exclusiveMinimum", 1)), (("maximum", 0), ("exclusiveMaximum", -1))
        lows = [(node[word], side) for node in nodes for word, side in below if word in node]
        highs = [(node[word], side) for node in nodes for word, side in above if word in node]
    if kind == "integer":
        lows = [(math.floor(value) + 1 if side else math.ceil(value), 0) for value, side in lows]
        highs = [(math.ceil(value) - 1 if side else math.floor(value), 0) for value, side in highs]
    return max(lows, default=(-math.inf, 0)), min(highs, default=(math.inf, 0))


def divides(divisor: float, multiple: float) -> bool:
    return Fraction(str(multiple)) % Fraction(str(divisor)) == 0


@dataclass(frozen=True)
class Case:
    kind: str
    nodes: tuple[Node, ...]
    """Each document satisfies all of these,"""
    excluded: tuple[Node, ...]
    """and none of these."""

    def each(self, keyword: str) -> list[Any]:
        return [node[keyword] for node in self.nodes if keyword in node]

    @cached_property
    def required(self) -> set[str]:
        return {name for names in self.each("required") for name in names}

    @cached_property
    def limits(self) -> tuple[Limit, Limit]:
        low, high = limits(self.nodes, self.kind)
        for node in self.nodes:
            if self.kind == "array" and is_nothing(node.get("items")):
                high = min(high, (len(node.get("prefixItems", ())), 0))
            is_closed = is_nothing(node.get("additionalProperties")) and not node.get("patternProperties")
            if self.kind == "object" and is_closed:
                high = min(high, (len(node.get("properties", ())), 0))
        return max(low, (len(self.required), 0)) if self.kind == "object" else low, high

    @cached_property
    def values(self) -> list[Any] | None:
        """Every document, where there are few enough to list."""
        if not all(has_kind(node, self.kind) for node in self.nodes):
            return []
        if self.kind == "number" and any(divides(1, step) for step in self.each("multipleOf")):
            return []
        (low, _), (high, _) = self.limits
        if enums := self.each("enum"):
            values = [value for value in enums[0] if _kind_of(value) == self.kind]
        elif self.kind in ("null", "boolean"):
            values = [None] if self.kind == "null" else [False, True]
        elif self.kind == "integer" and -math.inf < low and high < math.inf and high - low < _SMALL_RANGE:
            values = list(range(int(low), int(high) + 1))
        else:
            return [] if self.limits[0] > self.limits[1] else None
        # Looking each value up in its own enum would take quadratic time.
        source = enums[0] if enums else None
        rest = [
            Node(**{key: one for key, one in node.items() if key not in _CONTEXTUAL and one is not source})
            for node in self.nodes
        ]
        try:
            return [value for value in values if all(allows(node, value) for node in rest if node)]
        except (Undecided, re.error):
            return values

    def property(self, name: str) -> tuple[Node, ...]:
        return tuple(one for node in self.nodes for one in property_schemas(node, name))


def is_nothing(node: Node | None) -> bool:
    return node is not None and node.get("enum") == []


def cases(nodes: Sequence[Node]) -> Iterator[Case]:
    for count, (together, excluded) in enumerate(_alternatives(conjuncts(*nodes), (), frozenset())):
        if count == MAX_ALTERNATIVES:
            raise Undecided(f"its anyOf and oneOf combine in more than {MAX_ALTERNATIVES:,} ways")
        negated = tuple(node["not"] for node in together if "not" in node)
        for kind in KINDS:
            if all(has_kind(node, kind) for node in together):
                case = Case(kind, tuple(together), excluded + negated)
                if case.values != []:
                    yield case


def _alternatives(
    nodes: list[Node], excluded: tuple[Node, ...], chosen: frozenset[tuple[Node, str]]
) -> Iterator[tuple[list[Node], tuple[Node, ...]]]:
    for node in nodes:
        for keyword in ("anyOf", "oneOf"):
            if keyword in node and (node, keyword) not in chosen:
                for branch in node[keyword]:
                    others = [one for one in node[keyword] if keyword == "oneOf" and one is not branch]
                    yield from _alternatives(
                        conjuncts(*nodes, branch), (*excluded, *others), chosen | {(node, keyword)}
                    )
                return
    yield nodes, excluded


def are_disjoint(case: Case, node: Node, depth: int = 3) -> bool:
    """True only if no document of the case can satisfy the node."""
    if case.values is not None:
        return not any(allows(node, value) for value in case.values)
    others = [other for other in cases([node]) if other.kind == case.kind]
    if all(_cases_are_disjoint(case, other, depth) for other in others):
        return True
    return any(is_same(node, excluded) for excluded in case.excluded)


def _cases_are_disjoint(one: Case, other: Case, depth: int) -> bool:
    both = Case(one.kind, one.nodes + other.nodes, ())
    if both.values == []:
        return True
    if both.kind != "object" or not depth:
        return False
    return any(
        all(
            are_disjoint(case, Node(allOf=list(other.property(name))), depth - 1)
            for case in cases(one.property(name))
        )
        for name in sorted(both.required)
    )
