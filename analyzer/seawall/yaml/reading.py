"""YAML as one tree, which keeps the place of every key and the span of every value.

Only `true`, `false`, `null` and plain decimal numbers are anything but text, so `on`, `no`, `007` and
`2031-04-09` stay text. PyYAML parses; the tree is built here, which lets the limits stop a file early.
"""

import json
import os
import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from seawall.core.errors import NOWHERE, InputError, Place, Problem, UnreadableFile
from seawall.core.files import read_file
from seawall.core.tables import MAX_NESTING

MAX_NODES = 1_000_000
MERGE_KEY = "<<"
_COLON = re.compile(r"[ \t]*:?")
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

SUFFIXES = (".yml", ".yaml", ".json")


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


def mapping_at(value: Any, *keys: Any) -> dict[Any, Any]:
    """The mapping under these keys. It is empty where anything on the way is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def as_yaml(value: Any, change: Callable[[Any], Any] = lambda scalar: scalar) -> Any:
    """A copy that shares nothing, as aliases do. Plain dicts and lists become as if they had been read."""
    if not isinstance(value, dict | list | tuple):
        return change(value)
    copy = (YamlMap if isinstance(value, dict) else YamlList)(getattr(value, "place", NOWHERE))
    copy.written = copy.written | getattr(value, "written", {})
    if isinstance(copy, YamlList):
        copy.extend(as_yaml(item, change) for item in value)
    elif isinstance(value, dict):
        copy.places = dict.fromkeys(value, copy.place) | getattr(value, "places", {})
        copy.update({name: as_yaml(item, change) for name, item in value.items()})
    return copy


def plain(value: Any) -> Any:
    """The same value in Python's own dicts and lists."""
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


@dataclass(eq=False, slots=True)
class Node:
    value: Any
    """With aliases and merges resolved."""
    start: int
    end: int
    written: str | None = None
    """The text of a number, a boolean or null."""
    quote: str = ""
    is_flow: bool = False
    anchor: str | None = None
    target: "Node | None" = None
    """What an alias stands for."""
    keys: list["Node"] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)
    size: int = 1
    height: int = 0

    @property
    def name(self) -> str:
        """Of a key."""
        return str(self.value) if self.written is None else self.written

    def child(self, name: str) -> "Node":
        """The value under a key, through an alias. An empty node if there is none."""
        own = self.target or self
        found = (child for key, child in zip(own.keys, own.children, strict=False) if key.name == name)
        node = next(found, Node(None, 0, 0))
        return node.target or node


class Tree(NamedTuple):
    text: str
    """What the spans refer to."""
    roots: list[Node]


def read_documents(text: str, name: str, problems: list[Problem]) -> list[Any]:
    """The documents that are not empty."""
    return [root.value for root in read_tree(text, name, problems).roots if root.value is not None]


def read_tree(text: str, name: str, problems: list[Problem]) -> Tree:
    """Duplicate keys go to `problems`; worse raises `UnreadableFile`."""
    try:
        return _Builder(_join_surrogates(text), name, problems).build()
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


def line_end(text: str, position: int) -> int:
    found = text.find("\n", position)
    return len(text) if found < 0 else found


def _masked(text: str, starts: Container[int]) -> str:
    """Strict YAML of the same length."""
    return _BARE_TYPE.sub(lambda m: m[1] + "x" * len(m[2]) if m.start(2) in starts else m[0], text)


def _bare_types(text: str) -> dict[int, str]:
    """By position. They let `{type: union[a, b]}` and `{type: decimal(10,2)}` mean what was meant."""
    candidates = {found.start(2): found[2] for found in _BARE_TYPE.finditer(text)}
    # A description may hold the same words, so only those that start a value count.
    types, depth = {}, 0
    for count, event in enumerate(yaml.parse(_masked(text, candidates), _PARSER) if candidates else ()):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING or count > 2 * MAX_NODES:
            break
        if isinstance(event, yaml.ScalarEvent) and event.start_mark and event.start_mark.index in candidates:
            types[event.start_mark.index] = candidates[event.start_mark.index]
    return types


class _Builder:
    def __init__(self, text: str, name: str, problems: list[Problem]) -> None:
        self.text, self.name, self.problems = text, name, problems
        self.types = _bare_types(text)
        self.open = [Node(YamlList(), 0, 0)]
        self.anchors: dict[str, Node] = {}
        self.node_count = 0

    def build(self) -> Tree:
        event: Any
        for event in yaml.parse(_masked(self.text, self.types), _PARSER):
            kind, start, end = type(event), event.start_mark.index, event.end_mark.index
            if kind is yaml.ScalarEvent:
                self._count(event, 1, 0)
                self._add(self._scalar(event, start, end), event)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                self._count(event, 1, 1)
                value = (YamlMap if kind is yaml.MappingStartEvent else YamlList)(self._place(event))
                self.open.append(Node(value, start, end, None, "", event.flow_style, event.anchor, height=1))
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                node = self.open.pop()
                node.end = end if node.is_flow else line_end(self.text, node.children[-1].end)
                self._add(_merged(node), event)
            elif kind is yaml.AliasEvent:
                if (target := self.anchors.get(event.anchor)) is None:
                    message = f"the alias *{event.anchor} has no complete anchor before it"
                    raise UnreadableFile(self._place(event), message, "Define it first, or quote the value.")
                self._count(event, target.size, target.height)
                alias = replace(target, start=start, end=end, quote="", anchor=None, target=target)
                self._add(alias, event)
        return Tree(self.text, self.open[0].children)

    def _place(self, event: Any) -> Place:
        return Place(self.name, event.start_mark.line + 1, event.start_mark.column + 1)

    def _count(self, event: Any, size: int, height: int) -> None:
        self.node_count += size
        if self.node_count > MAX_NODES:
            message = "more than the limit of 1,000,000 (a million) YAML nodes, counting aliases"
            raise UnreadableFile(self._place(event), message, "Split the file, or use fewer aliases.")
        if len(self.open) - 1 + height > MAX_NESTING:
            raise _too_deep(self._place(event))

    def _scalar(self, event: Any, start: int, end: int) -> Node:
        text = self.types.get(start, event.value)
        # A long text counts as many nodes, because each alias of it is written out in full later.
        node = Node(text, start, end, None, event.style or "", False, event.anchor, size=1 + len(text) // 100)
        if event.style in ("|", ">"):
            # The span of a block scalar takes in the blank lines after it.
            node.end = start + len(self.text[start:end].rstrip())
        elif event.implicit[0] or (event.tag and not event.tag.endswith((":str", "!"))):
            if len(text) < 6 and text.lower() in _WORDS:
                node.value, node.written = _WORDS[text.lower()], text
            elif number := _NUMBER.fullmatch(text):
                node.value, node.written = int(text) if number[1] else float(text), text
        return node

    def _add(self, node: Node, event: Any) -> None:
        if node.anchor:
            self.anchors[node.anchor] = node
        parent = self.open[-1]
        parent.size += node.size
        parent.height = max(parent.height, node.height + 1)
        holder = parent.value
        if type(holder) is YamlList:
            if node.written is not None:
                holder.written[len(holder)] = node.written
            holder.append(node.value)
            parent.children.append(node)
        elif len(parent.keys) == len(parent.children):
            self._add_key(parent, node, self._place(event))
        else:
            if node.start == node.end and (colon := _COLON.match(self.text, parent.keys[-1].end)):
                node.start = node.end = colon.end()
            parent.children.append(node)
            if (name := parent.keys[-1].name) not in holder and name != MERGE_KEY:
                holder[name] = node.value
                if node.written is not None:
                    holder.written[name] = node.written

    def _add_key(self, mapping: Node, key: Node, place: Place) -> None:
        if key.height:
            fix = "Put quotes around a value that starts with {{ or [."
            raise UnreadableFile(key.value.place, "a key is a list or a mapping", fix)
        mapping.keys.append(key)
        if key.name != MERGE_KEY and (first := mapping.value.places.setdefault(key.name, place)) != place:
            message = f"duplicate key '{key.name}', also on line {first.line}"
            self.problems.append(Problem(place, "duplicate-key", message, "Keep one of the two."))


def merged_into(mapping: Node) -> Iterator[Node]:
    """What its `<<` keys name, the one that wins first."""
    for key, child in zip(mapping.keys, mapping.children, strict=False):
        if key.value == MERGE_KEY:
            yield from child.children if isinstance(child.value, list) else [child]


def _merged(node: Node) -> Node:
    mapping = node.value
    for defaults in (merged.value for merged in merged_into(node)):
        if not isinstance(defaults, YamlMap):
            fix = "Give it an alias of one."
            raise UnreadableFile(mapping.place, "<< merges something that is no mapping", fix)
        for name in defaults:
            if is_filled := mapping.is_blank(name) and defaults[name] is not None:
                mapping.filled += ((name, mapping.places[name]),)
            if is_filled or name not in mapping:
                mapping.take(defaults, name)
    return node


def _join_surrogates(text: str) -> str:
    """JSON escapes an emoji as two halves, which YAML does not allow."""
    if not re.match(r"\s*[{[]", text):
        return text
    return _ESCAPE.sub(lambda found: json.loads(f'"{found[1]}"') if found[1] else found[0], text)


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


def read_mapping(path: Path) -> dict[Any, Any]:
    """One of dbt's own files as dbt reads it, where `no` is false and a date is a date."""
    try:
        document = yaml.safe_load(read_file(path).text)
    except yaml.MarkedYAMLError as error:
        # The parser's own message quotes the line, which may hold a password.
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{line}: not valid YAML. Check the indentation (no tabs), "
            "and put quotes around a value that holds {{ }} or other punctuation."
        ) from None
    except (yaml.YAMLError, ValueError):
        raise InputError(
            f"{path}: holds a character or a date that YAML does not allow. Remove it."
        ) from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply. The limit is 64 levels.") from None
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected `key: value` lines, and found none. Check it with `dbt debug`.")
    return document


def yaml_files(path: Path, suffixes: tuple[str, ...] = SUFFIXES) -> Iterator[Path]:
    """A file as it is, or a folder's files in a fixed order, without hidden ones."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    if not path.is_dir():
        yield path
    seen = set()
    for folder, subfolders, names in os.walk(path, followlinks=True):
        is_new = (real := Path(folder).resolve()) not in seen
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if is_new and not name.startswith("."))
        for name in sorted(names) if is_new else ():
            if name.lower().endswith(suffixes) and not name.startswith("."):
                yield Path(folder, name)
