"""YAML that keeps the place of every key, and leaves names, versions and dates as they were written.

Only `true`, `false`, `null` and plain decimal numbers are anything but text, so `on`, `no`, `007` and
`2031-04-09` stay text. PyYAML parses; the values are built here, which lets the limits stop a file early.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

import yaml

from seawall.core.problems import NOWHERE, Place, Problem, UnreadableFile
from seawall.core.schemas import MAX_NESTING

MAX_NODES = 1_000_000
_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS: dict[str, bool | None] = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"[-+]?(?:(0|[1-9][0-9]{0,99})|(?:0|[1-9][0-9]*)?\.[0-9]+(?:[eE][-+]?[0-9]{1,2})?)")
# Strict YAML ends an unquoted value inside braces at a bracket or a comma.
_BARE_TYPE = re.compile(
    r"(?im)(?<=[{,])(\s*(?:data_|physical)?type:[ \t]+)"
    r"(union\[[^\n{}'\"]*\]|\w[\w ]*(?:\([\d, ]+\)[\w ]*(?:\[\d*\])*|(?:\[\d*\])+))(?=\s*[,}])"
)
_ESCAPE = re.compile(r"(?i)(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\.")
_USUAL_FIX = "Check the indentation (spaces, not tabs), and put quotes around a value that has punctuation."
# What pasting from a chat or a web page leaves behind, and the parser's own words do not name.
_STRAYS = (
    (r"^ *```", "a Markdown code fence", "Remove the lines with ```."),
    (r"^(?:<{7}|>{7}) ", "a merge conflict", "Resolve it, and remove its markers."),
    (r"(?:^[ -]*|:)\xa0", "a no-break space", "Replace it with a plain space."),
    (r"^\s*(?://|/\*)", "a // or /* comment", "Remove it: JSON has none, and YAML's start with #."),
)


class YamlMap(dict[str, Any]):
    __slots__ = ("filled", "place", "places", "written")

    def __init__(self, place: Place = NOWHERE) -> None:
        self.place = place
        self.filled: tuple[tuple[str, Place], ...] = ()
        """The blank keys that took their value from `<<`, which other YAML readers leave null."""
        self.places: dict[str, Place] = {}
        self.written: dict[str, str] = {}
        """The text of each value that was read as a number, a boolean or null."""

    def put(self, name: str, value: Any, place: Place | None = None) -> None:
        self[name] = value
        self.places[name] = place or self.place
        self.written.pop(name, None)

    def take(self, other: "YamlMap", name: str, new_name: str | None = None) -> None:
        """Copies a key with its place and its text, if `other` has it."""
        if name in other:
            self.put(new_name or name, other[name], other.places.get(name))
            if name in other.written:
                self.written[new_name or name] = other.written[name]

    def take_all(self, other: "YamlMap") -> None:
        for name in other:
            self.take(other, name)

    def is_blank(self, name: str) -> bool:
        """Nothing stands after its colon. `null` is a choice, and a blank is none."""
        return self.written.get(name) == ""

    def text(self, name: str) -> Any:
        """The value, with a number or a boolean as it was written."""
        return self.written.get(name) or self.get(name)


class YamlList(list[Any]):
    __slots__ = ("place", "written")

    def __init__(self, place: Place = NOWHERE) -> None:
        self.place = place
        self.written: dict[int, str] = {}


def mappings_in(items: Any) -> list[YamlMap]:
    """The items that are mappings, if it is a list at all."""
    return [item for item in items if isinstance(item, YamlMap)] if isinstance(items, list) else []


def as_yaml(value: Any) -> Any:
    """Plain dicts and lists, as if they had been read from a file."""
    if isinstance(value, dict):
        mapping = YamlMap()
        for name, item in value.items():
            mapping.put(name, as_yaml(item))
        return mapping
    if isinstance(value, list | tuple):
        items = YamlList()
        items.extend(map(as_yaml, value))
        return items
    return value


@dataclass
class _Node:
    value: Any
    written: str | None = None
    size: int = 1
    height: int = 0
    anchor: str | None = None
    key: str | None = None
    key_place: Place = NOWHERE
    merged: Any = None


def quote_bare_types(text: str) -> str:
    """Lets `{type: union[a, b]}` and `{type: decimal(10,2)}` mean what their writer meant."""
    masked = _BARE_TYPE.sub(lambda found: found[1] + "x" * len(found[2]), text)
    if masked == text:
        return text
    # A description may hold the same words, so only those that start a value are quoted.
    starts, depth = set(), 0
    for count, event in enumerate(yaml.parse(masked, _PARSER)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING or count > 2 * MAX_NODES:
            break
        if isinstance(event, yaml.ScalarEvent) and event.value.startswith("x") and event.start_mark:
            starts.add(event.start_mark.index)
    return _BARE_TYPE.sub(
        lambda found: f'{found[1]}"{found[2]}"' if found.start(2) in starts else found[0], text
    )


def join_surrogates(text: str) -> str:
    """JSON escapes an emoji as two halves, which YAML does not allow."""
    if not re.match(r"\s*[{[]", text):
        return text
    return _ESCAPE.sub(lambda found: json.loads(f'"{found[1]}"') if found[1] else found[0], text)


def read_documents(text: str, name: str, problems: list[Problem]) -> list[Any]:
    """The documents that are not empty. Duplicate keys go to `problems`; worse raises `UnreadableFile`."""
    try:
        return _Builder(name, problems).build(quote_bare_types(join_surrogates(text)))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        place = Place(name, mark.line + 1, mark.column + 1) if mark else Place(name)
        if "nesting depth" in str(error.problem):
            raise _too_deep(place) from None
        raise _not_yaml(text, place, str(error.problem)) from None
    except yaml.YAMLError:
        found = re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", text)
        place = Place(name, text.count("\n", 0, found.start()) + 1 if found else 0)
        raise UnreadableFile(
            place, "holds a control character", "Remove it, or save the file as UTF-8."
        ) from None


def _not_yaml(text: str, place: Place, problem: str) -> UnreadableFile:
    """The parser often stumbles one line after the cause."""
    lines = text.split("\n")
    for number in (place.line, place.line - 1):
        for pattern, cause, fix in _STRAYS:
            if 0 < number <= len(lines) and (found := re.search(pattern, lines[number - 1])):
                return UnreadableFile(Place(place.path, number, found.end()), f"not valid YAML: {cause}", fix)
    return UnreadableFile(place, f"not valid YAML: {problem}", _USUAL_FIX)


def _too_deep(place: Place) -> UnreadableFile:
    return UnreadableFile(place, f"nested deeper than the limit of {MAX_NESTING} levels", "Flatten it.")


class _Builder:
    def __init__(self, name: str, problems: list[Problem]) -> None:
        self.name, self.problems = name, problems
        self.documents: list[Any] = []
        self.open: list[_Node] = []
        self.anchors: dict[str, _Node] = {}
        self.node_count = 0

    def build(self, text: str) -> list[Any]:
        event: Any
        for event in yaml.parse(text, _PARSER):
            kind = type(event)
            if kind is yaml.ScalarEvent:
                self._count(event, 1, 0)
                self._add(_scalar(event), event)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                self._count(event, 1, 1)
                container = YamlMap if kind is yaml.MappingStartEvent else YamlList
                self.open.append(_Node(container(self._place(event)), height=1, anchor=event.anchor))
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                self._add(self._merged(self.open.pop()), event)
            elif kind is yaml.AliasEvent:
                if (node := self.anchors.get(event.anchor)) is None:
                    message = f"the alias *{event.anchor} has no complete anchor before it"
                    raise UnreadableFile(self._place(event), message, "Define it first, or quote the value.")
                self._count(event, node.size, node.height)
                self._add(node, event)
        return self.documents

    def _place(self, event: Any) -> Place:
        return Place(self.name, event.start_mark.line + 1, event.start_mark.column + 1)

    def _count(self, event: Any, size: int, height: int) -> None:
        self.node_count += size
        if self.node_count > MAX_NODES:
            message = "more than the limit of 1,000,000 (a million) YAML nodes, counting aliases"
            raise UnreadableFile(self._place(event), message, "Split the file, or use fewer aliases.")
        if len(self.open) + height > MAX_NESTING:
            raise _too_deep(self._place(event))

    def _add(self, node: _Node, event: Any) -> None:
        if node.anchor:
            self.anchors[node.anchor] = node
        if not self.open:
            self.documents += [] if node.value is None else [node.value]
            return
        parent = self.open[-1]
        parent.size += node.size
        if node.height >= parent.height:
            parent.height = node.height + 1
        container = parent.value
        if type(container) is YamlList:
            if node.written is not None:
                container.written[len(container)] = node.written
            container.append(node.value)
        elif parent.key is None:
            if node.height:
                fix = "Put quotes around a value that starts with {{ or [."
                raise UnreadableFile(node.value.place, "a key is a list or a mapping", fix)
            parent.key = node.value if node.written is None else node.written
            parent.key_place = self._place(event)
        else:
            self._set(parent, parent.key, node)
            parent.key = None

    def _set(self, parent: _Node, name: str, node: _Node) -> None:
        mapping = parent.value
        if name == "<<":
            parent.merged = [
                *(parent.merged or []),
                *(node.value if type(node.value) is YamlList else [node.value]),
            ]
        elif name in mapping:
            message = f"duplicate key '{name}', also on line {mapping.places[name].line}"
            self.problems.append(Problem(parent.key_place, "duplicate-key", message, "Keep one of the two."))
        else:
            mapping[name] = node.value
            mapping.places[name] = parent.key_place
            if node.written is not None:
                mapping.written[name] = node.written

    def _merged(self, node: _Node) -> _Node:
        for defaults in node.merged or ():
            if not isinstance(defaults, YamlMap):
                raise UnreadableFile(
                    node.value.place, "<< merges something that is no mapping", "Give it an alias of one."
                )
            for name in defaults:
                is_filled = node.value.is_blank(name) and defaults[name] is not None
                if is_filled:
                    node.value.filled += ((name, node.value.places[name]),)
                if is_filled or name not in node.value:
                    node.value.take(defaults, name)
        return node


def _scalar(event: Any) -> _Node:
    text: str = event.value
    # A long text counts as many nodes, because each alias of it is written out in full later.
    size = 1 + len(text) // 100
    if event.implicit[0] or (event.tag and not event.tag.endswith((":str", "!"))):
        if len(text) < 6 and text.lower() in _WORDS:
            return _Node(_WORDS[text.lower()], text, anchor=event.anchor)
        if number := _NUMBER.fullmatch(text):
            return _Node(int(text) if number[1] else float(text), text, size, anchor=event.anchor)
    return _Node(text, size=size, anchor=event.anchor)


def scalar_value(event: Any) -> Any:
    """What a parser's scalar event means in a contract file."""
    return _scalar(event).value
