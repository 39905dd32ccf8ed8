"""Edits a YAML file by splicing its text, so that every other character stays where the user put it.

A YAML library that writes the whole file back would re-indent and re-quote it.
"""

import json
import re
from collections.abc import Callable
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

KeyPath = tuple[Any, ...]
"""Keys, and for `remove` perhaps a last position in a list."""


class CannotSplice(Exception):
    pass


def put(text: str, path: KeyPath, value: Any, comment: str = "") -> str:
    """Sets a key, and adds those above it that are missing."""
    parent, key, node, missing = _find(text, path)
    if not missing:
        assert key and node
        start = node.start_mark.index if _is_flow(node) or _is_written(node) else _after_colon(text, key)
        gap = "" if text[start - 1].isspace() else " "
        return text[:start] + gap + flow(value) + text[max(start, _end(text, node)) :]
    for name in reversed(missing[1:]):
        value = {name: value}
    if isinstance(node, MappingNode) and node.flow_style:
        return _open_with(text, node, f"{missing[0]}: {flow(value)}")
    if key and parent and parent.flow_style:
        return put(text, path[: -len(missing)], {missing[0]: value})
    column = node.value[0][0].start_mark.column if isinstance(node, MappingNode) else None
    if key is None:
        lines = _block(missing[0], value, column or 0, comment)
        return (text.removesuffix("\n") + "\n\n" if text.strip() else "") + lines
    assert node
    if column is None:
        text, column = _without_null(text, node), key.start_mark.column + 2
    return _below(text, key.end_mark.index, _block(missing[0], value, column, comment))


def prepend(text: str, path: KeyPath, item: str) -> str:
    """Makes `item` the first of a list. A single value becomes the second."""
    parent, key, node, missing = _find(text, path)
    if missing or not parent or not key or not node:
        raise CannotSplice
    if isinstance(node, SequenceNode):
        if node.flow_style:
            return _open_with(text, node, flow(item))
        return _below(text, key.end_mark.index, f"{_dash(text, key)}{flow(item)}\n")
    start, end = node.start_mark.index, _end(text, node)
    if parent.flow_style:
        return f"{text[:start]}[{flow(item)}, {text[start:end]}]{text[end:]}"
    is_beside_key = node.start_mark.line == key.start_mark.line
    indent = " " * (key.start_mark.column + 2 if is_beside_key else node.start_mark.column)
    before = f"{text[:start].rstrip(' ')}\n{indent}" if is_beside_key else text[:start]
    old_value = re.sub(r"\n(?=.)", "\n  ", text[start:end])
    return f"{before}- {flow(item)}\n{indent}- {old_value}{text[end:]}"


def append(text: str, name: str, item: dict[str, Any]) -> str:
    """Adds a mapping to the list under a top-level key."""
    parent, key, node, missing = _find(text, (name,))
    if missing or not parent or not key or not node or (parent.flow_style and not _is_flow(node)):
        return put(text, (name,), [item])
    if isinstance(node, SequenceNode) and node.flow_style and node.value:
        end = _end(text, node.value[-1])
        return f"{text[:end]}, {flow(item)}{text[end:]}"
    if isinstance(node, SequenceNode) and node.flow_style:
        return _open_with(text, node, flow(item))
    if isinstance(node, SequenceNode):
        return _below(text, _end(text, node), _block_item(item, _dash(text, key)))
    dash = " " * key.start_mark.column + "  - "
    return _below(_without_null(text, node), key.end_mark.index, _block_item(item, dash))


def remove(text: str, path: KeyPath) -> str:
    """Takes a key or a list's item out of a collection that holds something else too."""
    _, _, holder, missing = _find(text, path[:-1])
    if missing or not isinstance(holder, MappingNode | SequenceNode):
        raise CannotSplice
    is_list = isinstance(holder, SequenceNode)
    pairs = [(item, item) for item in holder.value] if is_list else holder.value
    names = list(range(len(pairs))) if is_list else [key.value for key, _ in pairs]
    if path[-1] not in names or len(names) < 2:
        raise CannotSplice
    spans, at = [(key.start_mark.index, _end(text, value)) for key, value in pairs], names.index(path[-1])
    start, end = spans[at]
    if holder.flow_style:
        return text[: spans[at - 1][1]] + text[end:] if at else text[:start] + text[spans[1][0] :]
    return text[: text.rfind("\n", 0, start) + 1] + text[end:].partition("\n")[2]


def checked(text: str, edit: Callable[[str], str], expected: Any) -> str | None:
    """The edited text, or None unless it reads back as exactly `expected`."""
    try:
        edited = edit(text)
        return edited if yaml.safe_load(edited) == expected else None
    except (CannotSplice, yaml.YAMLError):
        return None


def flow(value: Any) -> str:
    """On one line, with quotes only where they are needed."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {flow(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(r"[A-Za-z_][\w./-]*", value) and yaml.safe_load(value) == value:
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=2**30).strip()


class _Composer(yaml.SafeLoader):
    """Gives an alias its own place in the text, and not that of its anchor."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        is_alias = isinstance(event, yaml.AliasEvent)
        marks = event.start_mark, event.end_mark
        node = super().compose_node(parent, index)
        return ScalarNode("alias", "", *marks) if is_alias else node


def _find(text: str, path: KeyPath) -> tuple[MappingNode | None, Node | None, Node | None, KeyPath]:
    """The deepest key of `path` that exists: its mapping, itself and its value, and the rest of the path."""
    parent, key, node = None, None, yaml.compose(text, _Composer)
    for depth, name in enumerate(path):
        if not isinstance(node, MappingNode) or not (pairs := [p for p in node.value if p[0].value == name]):
            return parent, key, node, path[depth:]
        parent, (key, node) = node, pairs[-1]
    return parent, key, node, ()


def _is_flow(node: Node) -> bool:
    return bool(getattr(node, "flow_style", False))


def _is_written(node: Node) -> bool:
    return isinstance(node, ScalarNode) and bool(node.start_mark.index < node.end_mark.index)


def _end(text: str, node: Node) -> int:
    """Where a value's own text ends. The parser's mark for a block lies past the comments below it."""
    if isinstance(node, ScalarNode) or _is_flow(node):
        return len(text[: node.end_mark.index].rstrip("\n"))
    return _end(text, node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])


def _after_colon(text: str, key: Node) -> int:
    return text.index(":", key.end_mark.index) + 1


def _without_null(text: str, node: Node) -> str:
    if not node.tag.endswith(":null"):
        raise CannotSplice
    return text[: node.start_mark.index].rstrip(" ") + text[node.end_mark.index :]


def _open_with(text: str, collection: Node, item: str) -> str:
    at = text.index("{" if isinstance(collection, MappingNode) else "[", collection.start_mark.index) + 1
    comma = "" if not collection.value else "," if text[at].isspace() else ", "
    return text[:at] + item + comma + text[at:]


def _dash(text: str, key: Node) -> str:
    """How the items of the list under a key begin."""
    if not (found := re.compile(r"^( *)-(?: +(?=\S)|\s)", re.MULTILINE).search(text, key.end_mark.index)):
        raise CannotSplice
    return found[0] if found[0].endswith(" ") else f"{found[1]}- "


def _below(text: str, index: int, lines: str) -> str:
    line_end = text.find("\n", index)
    return f"{text}\n{lines}" if line_end < 0 else text[: line_end + 1] + lines + text[line_end + 1 :]


def _block(name: str, value: Any, column: int, comment: str) -> str:
    indent = " " * column
    if isinstance(value, dict):
        return f"{indent}{name}:\n" + "".join(_block(*pair, column + 2, comment) for pair in value.items())
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return f"{indent}{name}:\n" + "".join(_block_item(item, f"{indent}  - ") for item in value)
    return (f"{indent}# {comment}\n" if comment else "") + f"{indent}{name}: {flow(value)}\n"


def _block_item(item: dict[str, Any], dash: str) -> str:
    return dash + (" " * len(dash)).join(f"{name}: {flow(value)}\n" for name, value in item.items())
