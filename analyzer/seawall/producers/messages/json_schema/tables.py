"""Which schemas of a file are tables, and their types as DuckDB's."""

from collections.abc import Iterator, Sequence
from typing import Any

from seawall.core.errors import UnreadableFile
from seawall.producers.messages.files import Files
from seawall.producers.messages.json_schema.documents import KINDS, Case, Undecided, cases
from seawall.producers.messages.json_schema.nodes import UNRESOLVED, Library, Node, conjuncts
from seawall.producers.messages.model import ListOf, MapOf, Member, Message, OneOf, Shape, Struct, enum_type
from seawall.producers.produced import too_deep
from seawall.yaml.reading import YamlMap

_SIGNS = ("properties", "$defs", "definitions", "$ref", "allOf", "anyOf", "oneOf")
_PLAIN = {"string": "varchar", "integer": "bigint", "number": "double", "boolean": "boolean"}
_FORMATS = {
    ("string", "date-time"): "timestamptz",
    ("string", "date"): "date",
    ("string", "time"): "time",
    ("string", "duration"): "interval",
    ("string", "uuid"): "uuid",
    ("integer", "int32"): "integer",
    ("number", "float"): "real",
}
_Options = Sequence[Sequence[Node]]
"""A value satisfies all the nodes of at least one option."""


def load(files: Files) -> list[Message]:
    library = Library(files)
    # All are read first, since any may hold the `$id` that another refers to.
    documents = {path: library.document(path) for path in files.listed()}
    messages = []
    for path, root in documents.items():
        if not _is_schema(root):
            continue
        candidates = {path.stem.removesuffix(".schema"): root}
        try:
            if _record_of(library.node(root, root.place)) is None:
                bundle = root.get("$defs", root.get("definitions"))
                candidates = bundle if isinstance(bundle, dict) else {}
                candidates = {name: one for name, one in candidates.items() if isinstance(one, YamlMap)}
                # A titled root is a table even when it lists no properties, as a map does not.
                if not candidates and "title" in root and root.get("type") == "object":
                    candidates = {path.stem: root}
            for name, schema in candidates.items():
                node = library.node(schema, schema.place)
                if schema is root or _record_of(node):
                    title = str(schema.get("title") or name)
                    messages.append(Message(title, None, path, schema.places.get("title", node.place), node))
        except RecursionError:
            raise too_deep(root.place) from None
    return messages


def _is_schema(root: Any) -> bool:
    """A folder may hold examples and settings too."""
    if not isinstance(root, YamlMap):
        return False
    if "json-schema.org" in str(root.get("$schema")) or root.get("type") in ("object", "array"):
        return True
    is_data = isinstance(root.get("properties"), dict) and not all(
        isinstance(one, dict | bool) for one in root["properties"].values()
    )
    return any(sign in root for sign in _SIGNS) and ("title" in root or not is_data)


def shape(message: Message) -> Struct:
    return _record_of(message.definition) or Struct(None, tuple)


def _record_of(node: Node) -> Struct | None:
    """The object that a schema describes, alone or as the items of an array."""
    found = _cases([[node]])
    if found and all(case.kind == "array" for case in found):
        found = _cases([case.each("items") for case in found])
    objects = [case for case in found if case.kind == "object"]
    return _struct(objects) if any(_names(case) for case in objects) else None


def _cases(options: _Options) -> list[Case]:
    found: list[Case] = []
    for option in dict.fromkeys(map(tuple, options)):
        try:
            found += cases(option)
        except Undecided as error:
            raise UnreadableFile(option[0].place, str(error), "Simplify the schema.") from None
    return found


def _names(case: Case) -> list[str]:
    return [name for properties in case.each("properties") for name in properties]


def _identity(found: list[Case], *keywords: str) -> object:
    """The nodes that hold the parts. Those that only refer to them differ from use to use."""
    holders = (node for case in found for node in case.nodes if any(word in node for word in keywords))
    return keywords, frozenset(holders)


def _struct(objects: list[Case]) -> Struct:
    def members() -> Iterator[Member]:
        for name in dict.fromkeys(name for case in objects for name in _names(case)):
            declared = ([one[name] for one in case.each("properties") if name in one] for case in objects)
            options = [option for option in declared if option]
            if found := _cases(options):
                is_nullable = (
                    any(name not in case.required for case in objects)
                    or any(case.kind == "null" for case in found)
                    or any(node.is_marked_nullable for option in options for node in conjuncts(*option))
                )
                yield Member(name, _shape(found), is_nullable, options[0][0].place)

    return Struct(_identity(objects, "properties"), members)


def _shape(found: list[Case]) -> Shape:
    by_kind = {kind: some for kind in KINDS[:-1] if (some := [case for case in found if case.kind == kind])}
    if len(by_kind) == len(KINDS) - 1:
        # With no `type`, the other keywords show what was meant.
        for kind, keyword in (("object", "properties"), ("array", "items")):
            if all(case.each(keyword) for case in by_kind[kind]):
                return _of_kind(kind, by_kind[kind])
        return None if any(case.each(UNRESOLVED) for case in found) else "json"
    if "number" in by_kind:
        by_kind.pop("integer", None)
    parts = tuple((kind, _of_kind(kind, some)) for kind, some in by_kind.items())
    return OneOf(parts) if len(parts) > 1 else parts[0][1] if parts else None


def _of_kind(kind: str, found: list[Case]) -> Shape:
    if kind == "array":
        items = [[one] for case in found for prefix in case.each("prefixItems") for one in prefix]
        items += [case.each("items") for case in found]
        return ListOf(_identity(found, "items", "prefixItems"), lambda: _shape(_cases(items)))
    if kind == "object":
        if any(_names(case) for case in found):
            return _struct(found)
        values = [[one] for case in found for one in _map_values(case)]
        if not any(node and "enum" not in node for (node,) in values):
            return "json"
        identity = _identity(found, "additionalProperties", "patternProperties")
        return MapOf(identity, "varchar", lambda: _shape(_cases(values)))
    if kind == "string" and all(case.values for case in found):
        return enum_type(dict.fromkeys(label for case in found for label in case.values or ()))
    formats = {next(iter(case.each("format")), "") for case in found}
    return _FORMATS.get((kind, formats.pop() if len(formats) == 1 else ""), _PLAIN[kind])


def _map_values(case: Case) -> list[Any]:
    patterned = [one for patterns in case.each("patternProperties") for one in patterns.values()]
    return patterned + case.each("additionalProperties")
