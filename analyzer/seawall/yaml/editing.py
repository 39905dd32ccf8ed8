"""Editing YAML through a draft of its data. Whatever still holds is copied from the text as it stands."""

import re
from collections import ChainMap
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from seawall.core.errors import Problem
from seawall.yaml.reading import MERGE_KEY, Node, Tree, line_end, mapping_at, merged_into, read_tree
from seawall.yaml.writing import Bare, block_entry, inline

_BEFORE_MARK = re.compile(r"(?:\s|#.*|[&!]\S*)*")
_BLOCK_SCALAR_COMMENT = re.compile(r"[|>]\S*([ \t]+#.*)")
_UNINDENTED_LIST = re.compile(r"(?m)^( *)\w+:\n\1- ")


class _DraftMap(dict[str, Any]):
    node: Node | None = None


class _DraftList(list[Any]):
    node: Node | None = None


def draft_of(node: Node) -> Any:
    """A copy to change. Each alias gets its own, so a change never reaches an anchor's other users."""
    draft: _DraftMap | _DraftList
    if isinstance(node.value, dict):
        own = {key.name: draft_of(child) for key, child in zip(node.keys, node.children, strict=True)}
        draft = _DraftMap(
            {name: item for name, item in (own | _inherited(node) | own).items() if name != MERGE_KEY}
        )
    elif isinstance(node.value, list):
        draft = _DraftList(map(draft_of, node.children))
    else:
        return node.value if node.written is None else Bare(node.value, node.written)
    draft.node = node
    return draft


def _inherited(mapping: Node) -> dict[str, Any]:
    return dict(ChainMap(*map(draft_of, merged_into(mapping))))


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


class _Entry(NamedTuple):
    position: int | None
    """Among the entries that the text has. None for a new one."""
    key: str | None
    value: Any


def splice(tree: Tree, drafts: list[Any], *, is_json: bool = False) -> str:
    """The text that says what the drafts say, one for each document."""
    text, splicer, pieces, done = tree.text, _Splicer(tree.text, is_json), list[str](), 0
    for root, draft in zip(tree.roots, drafts, strict=True):
        if root.height:
            pieces += [text[done : root.start], splicer.kept(root, draft) or inline(draft, is_json=is_json)]
            done = root.end
    return "".join([*pieces, text[done:]])


def with_new_key(tree: Tree, keys: Sequence[str], value: Any, comment: str) -> str | None:
    """The text with only some lines added. None if the key is there, or its place is no block of keys.

    They go first in a section and last in the file, so that no comment parts from what it is about.
    """
    text, node, end = tree.text, tree.roots[0] if tree.roots else Node(None, 0, 0), None
    keys = list(keys)
    while keys and (found := [at for at, key in enumerate(node.keys) if key.name == keys[0]]):
        end, node, keys = node.keys[found[-1]].end, node.children[found[-1]], keys[1:]
    if not keys or node.is_flow or node.target or not (node.keys or end is None):
        return None
    for key in reversed(keys[1:]):
        value = {key: value}
    indent = " " * (node.keys[0].start - text.rfind("\n", 0, node.keys[0].start) - 1) if node.keys else ""
    lines = (
        f"{indent}# {comment}\n" * bool(comment) + indent + block_entry(f"{keys[0]}:", value, len(indent), 2)
    )
    if end is None:
        return (text.removesuffix("\n") + "\n\n" if text.strip() else "") + lines + "\n"
    return f"{text[: line_end(text, end)]}\n{lines}{text[line_end(text, end) :]}"


def with_value(
    text: str, name: str, keys: Sequence[Any], change: Callable[[Any], Any], comment: str = ""
) -> str | None:
    """The text with the value at these keys changed. None if that would change anything else that dbt reads.

    `change` takes and gives None for a key that is absent. `comment` goes above a new key.
    """
    duplicates: list[Problem] = []
    tree = read_tree(text, name, duplicates)
    expected = changed_at(yaml.safe_load(text), keys, change)
    value = mapping_at(expected, *keys[:-1]).get(keys[-1])
    result = None if value is None else with_new_key(tree, keys, value, comment)
    # dbt reads only the last of two equal keys, and a splice would delete the text of the first.
    if result is None and not duplicates:
        result = splice(tree, [changed_at(draft_of(root), keys, change) for root in tree.roots])
    with suppress(yaml.YAMLError):
        if result and yaml.safe_load(result) == expected:
            return result
    return None


def changed_at(holder: Any, keys: Sequence[Any], change: Callable[[Any], Any]) -> Any:
    """In plain data or in a draft. A mapping that is left empty goes too."""
    if not keys:
        return change(None if same(holder, None) else holder)
    holder = holder if isinstance(holder, dict) else {}
    holder[keys[0]] = changed_at(holder.get(keys[0]), keys[1:], change)
    if holder[keys[0]] in (None, {}):
        del holder[keys[0]]
    return holder


class _Splicer:
    def __init__(self, text: str, is_json: bool) -> None:
        self.text, self.is_json = text, is_json
        self.dash_indent = 0 if _UNINDENTED_LIST.search(text) else 2
        self.intact: set[Node] = set()
        """The anchors written so far with their old value. An alias of any other is written out."""

    def kept(self, node: Node, value: Any) -> str | None:
        """The new text of the node's span. None if the value has to be written afresh."""
        if node.target or not node.children:
            is_kept = same(draft_of(node), value) and (node.target is None or node.target in self.intact)
            result = self.text[node.start : node.end] if is_kept else None
        elif value and isinstance(value, dict if node.keys else list):
            entries = self._pairs(node, value) if node.keys else _items(node, value)
            result = self._flow(node, entries) if node.is_flow else self._block(node, entries)
        else:
            result = None
        if node.anchor and result is not None and same(draft_of(node), value):
            self.intact.add(node)
        return result

    def _pairs(self, node: Node, value: dict[str, Any]) -> list[_Entry]:
        positions = {key.name: position for position, key in enumerate(node.keys)}
        entries = [_Entry(positions.get(name), name, item) for name, item in value.items()]
        if (merge_at := positions.get(MERGE_KEY)) is None:
            return entries
        inherited, aliases = _inherited(node), merged_into(node)
        if inherited.keys() - value.keys() or any(a.target and a.target not in self.intact for a in aliases):
            return entries
        own = [e for e in entries if e.position is not None] + [
            _Entry(merge_at, MERGE_KEY, draft_of(node.children[merge_at]))
        ]
        added = [e for e in entries if e.position is None]
        return sorted(own, key=lambda entry: entry.position or 0) + [
            e for e in added if e.key not in inherited or not same(inherited[e.key or ""], e.value)
        ]

    def _flow(self, node: Node, entries: list[_Entry]) -> str:
        text, children = self.text, node.children
        starts = [first.start for first in node.keys or children]
        gaps = [text[child.end : start] for child, start in zip(children, starts[1:], strict=False)]
        opening, closing = text[node.start : starts[0]], text[children[-1].end : node.end]
        if node.keys and "{" not in opening and entries[1:]:
            # In a list, a mapping of one key needs no braces: `[type: not_null]`.
            opening, closing = "{", "}" + closing
        last_gap = gaps[-1] if gaps else opening
        usual_gap = ",\n" + last_gap.rpartition("\n")[2] if "\n" in last_gap else ", "
        pieces = [opening]
        for position, key, value in entries:
            if position is None:
                head = "" if key is None else f"{inline(key, is_json=self.is_json)}: "
                pieces.append(head + inline(value, is_json=self.is_json))
            else:
                child = children[position]
                head, body = text[starts[position] : child.start], self.kept(child, value)
                if body is None and child.start == child.end:
                    head = head.rstrip(": ") + ": "
                pieces.append(head + (self._inline(child, value) if body is None else body))
            gap = gaps[position] if position is not None and position < len(gaps) else usual_gap
            # The colon of a blank key must not touch the comma.
            pieces.append(" " + gap if pieces[-1].endswith(":") and gap.startswith(",") else gap)
        last_gap = pieces.pop()
        return "".join(pieces) + (last_gap + closing.lstrip(", ") if "#" in last_gap else closing)

    def _block(self, node: Node, entries: list[_Entry]) -> str:
        text = self.text
        ends = [line_end(text, child.end) for child in node.children]
        marks = [self._mark_after(position) for position in (node.start, *ends[:-1])]
        starts = [min(mark, key.start) for mark, key in zip(marks, node.keys, strict=False)] or marks
        column = starts[0] - text.rfind("\n", 0, starts[0]) - 1
        # The comments and blank lines above each entry. They move with it, and outlast it.
        above = ["", *(text[end + 1 : start - column] for end, start in zip(ends, starts[1:], strict=False))]
        staying, orphans = {entry.position for entry in entries}, ""
        for at, lines_above in enumerate(above):
            if at in staying:
                above[at], orphans = orphans + lines_above, ""
            else:
                orphans += lines_above if lines_above.strip() else ""
                beside = (
                    "" if node.keys or node.children[at].height else text[node.children[at].end : ends[at]]
                )
                orphans += f"{' ' * column}{beside.strip()}\n" if beside.strip() else ""
        lines = []
        for position, key, value in entries:
            if position is None:
                lines.append(" " * column + self._new_entry(node, key, value, column))
            else:
                body = self._old_entry(node, position, value, starts[position], ends[position], column)
                lines.append(above[position] + " " * column + body)
        lines += [orphans.rstrip("\n")] if orphans else []
        return text[node.start : starts[0]] + "\n".join(lines).lstrip()

    def _old_entry(self, node: Node, position: int, value: Any, start: int, end: int, column: int) -> str:
        text, child = self.text, node.children[position]
        before, after = text[start : child.start], text[child.end : end]
        if (body := self.kept(child, value)) is not None:
            return before + body + after
        if not child.height and child.start < child.end and not isinstance(value, dict | list):
            beside = _BLOCK_SCALAR_COMMENT.match(text, child.start)
            return before + self._inline(child, value) + (beside[1] if beside else after)
        if isinstance(value, list) and value[1:] and (last := self.kept(child, value[-1])):
            # A single value has become the last of a list, and keeps its text.
            indent = "\n" + " " * (column + 2) if "\n" not in before else "\n" + before.rpartition("\n")[2]
            items = [*map(inline, value[:-1]), re.sub(r"\n(?=.)", "\n  ", last) + after]
            return before.rstrip() + "".join(f"{indent}- {item}" for item in items)
        head = text[start : node.keys[position].end] + ":" if node.keys else "-"
        first, new_line, rest = block_entry(head, value, column, self.dash_indent).partition("\n")
        comment = re.search(r"\s+#.*", text[start + len(head) : child.start])
        return first + (after or (comment[0] if comment else "")) + new_line + rest

    def _new_entry(self, node: Node, key: str | None, value: Any, column: int) -> str:
        last = node.children[-1]
        if key is None and last.is_flow and last.keys and isinstance(value, dict):
            return "- " + inline(value, padding=" " if self.text.startswith("{ ", last.start) else "")
        return block_entry("-" if key is None else f"{inline(key)}:", value, column, self.dash_indent)

    def _inline(self, old: Node, value: Any) -> str:
        return inline(value, quote=old.quote, is_json=self.is_json)

    def _mark_after(self, position: int) -> int:
        """Where the next dash or key stands, or the `?` before a key."""
        found = _BEFORE_MARK.match(self.text, position)
        return found.end() if found else position


def _items(node: Node, values: list[Any]) -> list[_Entry]:
    """A draft is paired with the node that it came from, and any other item with an equal one."""
    unclaimed = {child: position for position, child in enumerate(node.children)}
    positions = [unclaimed.pop(getattr(value, "node", node), None) for value in values]
    for index, value in enumerate(values):
        if positions[index] is None:
            equal = next((child for child in unclaimed if same(draft_of(child), value)), node)
            positions[index] = unclaimed.pop(equal, None)
    return [_Entry(position, None, value) for position, value in zip(positions, values, strict=True)]
