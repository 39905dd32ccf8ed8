"""A schema of any draft, in the words of 2020-12 and with its references followed."""

import re
from collections.abc import Iterator
from typing import Any

from seawall.core.errors import NOWHERE, Place

UNRESOLVED = "unresolvedRef"
"""Stands for a reference to an address that no local file has. It is never fetched."""


class Node(dict[str, Any]):
    """Holds only keywords that constrain. Nodes may form cycles, so they compare by identity."""

    def __init__(self, place: Place = NOWHERE, **keywords: Any) -> None:
        super().__init__(keywords)
        self.place = place
        self.is_marked_nullable = False
        """OpenAPI's `nullable`, which validators ignore."""

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __repr__(self) -> str:
        return f"<schema at {self.place}>"


def conjuncts(*nodes: Node) -> list[Node]:
    """The nodes, and all that their `allOf` and `$ref` bring in."""
    found: dict[Node, None] = {}
    pending = list(reversed(nodes))
    while pending:
        if (node := pending.pop()) not in found:
            found[node] = None
            pending += reversed(node.get("allOf", ()))
    return list(found)


def applied_in_place(node: Node) -> Iterator[Node]:
    for keyword in ("allOf", "anyOf", "oneOf"):
        yield from node.get(keyword, ())
    yield from (node[keyword] for keyword in ("not", "if", "then", "else") if keyword in node)
    yield from node.get("dependentSchemas", {}).values()


def property_schemas(node: Node, name: str) -> list[Node]:
    found = [one for pattern, one in node.get("patternProperties", {}).items() if re.search(pattern, name)]
    if name in node.get("properties", ()):
        found.insert(0, node["properties"][name])
    return found or ([node["additionalProperties"]] if "additionalProperties" in node else [])


def item_schemas(node: Node, position: int) -> list[Node]:
    prefix = node.get("prefixItems", ())
    return [prefix[position]] if position < len(prefix) else [node["items"]] if "items" in node else []


def is_same(left: Any, right: Any) -> bool:
    """Whether two schemas, or two keywords' values, are written alike."""
    assumed: set[tuple[Node, Node]] = set()
    pending = [(left, right)]
    while pending:
        left, right = pending.pop()
        if isinstance(left, Node) and isinstance(right, Node):
            if (left, right) in assumed:
                continue
            assumed.add((left, right))
        if isinstance(left, dict) and isinstance(right, dict):
            if left.keys() != right.keys():
                return False
            pending += ((left[key], right[key]) for key in left)
        elif isinstance(left, list) and isinstance(right, list):
            if len(left) != len(right):
                return False
            pending += zip(left, right, strict=True)
        elif left != right or isinstance(left, bool) != isinstance(right, bool):
            return False
    return True
