"""A YAML text as nodes that know their span, and as a draft: plain data that remembers its nodes."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from ruamel.yaml import YAML, events

from seawall.contracts.yaml_reader import quote_bare_types, scalar_value

MERGE_KEY = "<<"
_COLON = re.compile(r"[ \t]*:?")


@dataclass(frozen=True)
class Bare:
    """A number, a boolean or null with its text, because the version `1.10` is not `1.1`."""

    value: Any
    text: str


@dataclass(eq=False)
class Node:
    kind: Literal["scalar", "alias", "mapping", "sequence"]
    start: int
    end: int
    line: int
    column: int
    anchor: str | None = None
    value: Any = None
    """With aliases and merges resolved."""
    is_flow: bool = False
    quote: str = ""
    keys: list["Node"] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)
    target: "Node | None" = None


class DraftMap(dict[str, Any]):
    node: Node | None = None


class DraftList(list[Any]):
    node: Node | None = None


def parse(text: str) -> list[Node]:
    """The root of each document."""
    masked, bare_types = _mask_bare_types(text)
    top = Node("sequence", 0, 0, 0, 0)
    open_nodes, anchors = [top], dict[str, Node]()
    for event in YAML(typ="safe", pure=True).parse(masked):
        if isinstance(event, events.CollectionEndEvent):
            _close(node := open_nodes.pop(), event, text)
        elif isinstance(event, events.NodeEvent):
            node = _node(event, text)
            if isinstance(event, events.CollectionStartEvent):
                open_nodes.append(node)
                continue
            if node.kind == "alias":
                node.target = anchors[event.anchor]
                node.anchor, node.value = None, node.target.value
            node.value = bare_types.get(node.start, node.value)
        else:
            continue
        if node.anchor:
            anchors[node.anchor] = node
        _attach(node, open_nodes[-1], text)
    return top.children


def draft_of(node: Node) -> Any:
    """A copy to change. Each alias gets its own, so a change never reaches an anchor's other users."""
    draft: DraftMap | DraftList
    if isinstance(node.value, dict):
        own = {name_of(key): child for key, child in zip(node.keys, node.children, strict=True)}
        draft = DraftMap({n: draft_of(own[n]) if n in own else _copy(v) for n, v in node.value.items()})
    elif isinstance(node.value, list):
        draft = DraftList(map(_copy, node.value) if node.target else map(draft_of, node.children))
    else:
        return node.value
    draft.node = node
    return draft


def name_of(key: Node) -> str:
    return text_of(key.value)


def text_of(value: Any) -> str:
    return value.text if isinstance(value, Bare) else str(value)


def same(one: Any, other: Any) -> bool:
    """Equality in which `true` is not 1, and the order of keys does not count."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[name], other[name]) for name in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    one, other = (value.value if isinstance(value, Bare) else value for value in (one, other))
    return isinstance(one, bool) == isinstance(other, bool) and bool(one == other)


def inherited_by(mapping: Node) -> dict[str, Any]:
    inherited: dict[str, Any] = {}
    for key, child in zip(mapping.keys, mapping.children, strict=True):
        if key.value == MERGE_KEY:
            for defaults in child.value if isinstance(child.value, list) else [child.value]:
                inherited |= {name: value for name, value in defaults.items() if name not in inherited}
    return inherited


def line_end(text: str, position: int) -> int:
    found = text.find("\n", position)
    return len(text) if found < 0 else found


def _copy(value: Any) -> Any:
    if isinstance(value, dict):
        return DraftMap({name: _copy(item) for name, item in value.items()})
    return DraftList(map(_copy, value)) if isinstance(value, list) else value


def _node(event: Any, text: str) -> Node:
    mark = event.start_mark
    node = Node("alias", mark.index, event.end_mark.index, mark.line + 1, mark.column + 1, event.anchor)
    if isinstance(event, events.CollectionStartEvent):
        node.kind = "mapping" if isinstance(event, events.MappingStartEvent) else "sequence"
        node.is_flow = bool(event.flow_style)
    elif isinstance(event, events.ScalarEvent):
        value = scalar_value(event)
        node.kind, node.quote = "scalar", event.style or ""
        node.value = value if isinstance(value, str) else Bare(value, event.value)
        # The span of a block scalar takes in the blank lines after it.
        node.end = node.start + len(text[node.start : node.end].rstrip())
    return node


def _attach(node: Node, parent: Node, text: str) -> None:
    if parent.kind == "mapping" and len(parent.keys) == len(parent.children):
        parent.keys.append(node)
        return
    if parent.kind == "mapping" and node.start == node.end:
        colon = _COLON.match(text, parent.keys[-1].end)
        node.start = node.end = colon.end() if colon else node.end
    parent.children.append(node)


def _close(node: Node, event: Any, text: str) -> None:
    node.end = event.end_mark.index if node.is_flow else line_end(text, node.children[-1].end)
    if node.kind == "sequence":
        node.value = [child.value for child in node.children]
        return
    node.value = {}
    for key, child in zip(node.keys, node.children, strict=True):
        if key.value == MERGE_KEY:
            node.value = node.value | inherited_by(node) | node.value
        else:
            node.value[name_of(key)] = child.value


def _mask_bare_types(text: str) -> tuple[str, dict[int, str]]:
    """Strict YAML of the same length, and the type that stood at each masked position."""
    quoted, types, pieces, done = quote_bare_types(text), dict[int, str](), list[str](), 0
    position = 0
    while len(text) + 2 * len(types) < len(quoted):
        shifted = position + 2 * len(types)
        if text[position : position + 1] == quoted[shifted]:
            position += 1
            continue
        types[position] = written = quoted[shifted + 1 : quoted.index('"', shifted + 1)]
        pieces += [text[done:position], "x" * len(written)]
        done = position = position + len(written)
    return "".join([*pieces, text[done:]]), types
