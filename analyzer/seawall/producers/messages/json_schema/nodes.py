"""A schema of any draft, in the words of 2020-12. References are followed, to local files only."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from seawall.core.errors import NOWHERE, Place, UnreadableFile, did_you_mean
from seawall.producers.messages.files import Files, read_json, real
from seawall.yaml.reading import YamlMap, read_documents

UNRESOLVED = "unresolvedRef"
"""Stands for a reference to an address that no local file has. It is never fetched."""

_TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")
_ONE_SCHEMA = (
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("items", "unevaluatedItems", "contains", "not", "if", "then", "else"),
)
_SCHEMA_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_SCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas")
_NUMBERS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *(end + what for end in ("min", "max") for what in ("Length", "Items", "Properties", "Contains")),
)
_FORMS: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys((*_SCHEMA_LISTS, "required", "enum"), ((list,), "a list")),
    **dict.fromkeys((*_SCHEMA_MAPS, "dependentRequired"), ((dict,), "an object")),
    **dict.fromkeys(_NUMBERS, ((int, float), "a number")),
    **dict.fromkeys(("pattern", "format"), ((str,), "text")),
    "uniqueItems": ((bool,), "true or false"),
    "type": ((str, list), "a type's name, or a list of them"),
}
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")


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


def _applied_in_place(node: Node) -> Iterator[Node]:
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


class _Scope(NamedTuple):
    path: Path
    address: str
    ignores_siblings: bool
    """Up to draft 7, keywords beside a `$ref` have no effect."""


class Library:
    def __init__(self, files: Files) -> None:
        self.files = files
        self._documents: dict[Path, Any] = {}
        self._addresses: dict[str, list[YamlMap]] = {}
        self._scopes: dict[int, _Scope] = {}
        self._nodes: dict[int, Node] = {}
        self._unfilled: list[tuple[Node, YamlMap]] = []
        self._loop_free: set[Node] = set()

    def document(self, path: Path) -> Any:
        if path not in self._documents:
            text, name = self.files.text(path), self.files.shown(path)
            if path.suffix.lower() in (".yaml", ".yml"):
                root = next(iter(read_documents(text, name, [])), None)
            else:
                root = read_json(text, name)
            self._documents[path] = root
            if isinstance(root, YamlMap):
                self._addresses.setdefault(path.as_uri(), []).append(root)
                self._index(root, _Scope(path, path.as_uri(), "draft-0" in str(root.get("$schema"))))
        return self._documents[path]

    def node(self, schema: Any, place: Place) -> Node:
        root, filled = self._node(schema, place), []
        while self._unfilled:
            node, written = self._unfilled.pop()
            self._fill(node, written)
            filled.append(node)
        for node in filled:
            self._refuse_loops(node, ())
        return root

    def _index(self, value: Any, scope: _Scope) -> None:
        if isinstance(value, YamlMap):
            own = value.get("$id", value.get("id") if scope.ignores_siblings else None)
            anchors = [f"#{value[key]}" for key in ("$anchor", "$dynamicAnchor") if key in value]
            for name in [own, *anchors] if isinstance(own, str) else anchors:
                address = _joined(scope.address, name).rstrip("#")
                self._addresses.setdefault(address, []).append(value)
                scope = scope._replace(address=address.partition("#")[0])
            self._scopes[id(value)] = scope
            value = list(value.values())
        for inner in value if isinstance(value, list) else ():
            self._index(inner, scope)

    def _node(self, schema: Any, place: Place) -> Node:
        if isinstance(schema, bool):
            return Node(place) if schema else Node(place, enum=[])
        if not isinstance(schema, YamlMap):
            raise UnreadableFile(place, "this is no schema", 'Write an object, such as {"type": "string"}.')
        if id(schema) not in self._nodes:
            self._nodes[id(schema)] = Node(place)
            self._unfilled.append((self._nodes[id(schema)], schema))
        return self._nodes[id(schema)]

    def _fill(self, node: Node, written: YamlMap) -> None:
        scope = self._scopes[id(written)]
        node.is_marked_nullable = written.get("nullable") is True
        schema = {} if "$ref" in written and scope.ignores_siblings else _in_todays_words(written)
        for keyword, value in schema.items():
            place = written.places.get(keyword, written.place)
            if keyword in _FORMS:
                _check_form(keyword, value, place)
            if keyword in _ONE_SCHEMA:
                node[keyword] = self._node(value, place)
            elif keyword in _SCHEMA_LISTS:
                node[keyword] = [self._node(item, getattr(item, "place", place)) for item in value]
            elif keyword in _SCHEMA_MAPS:
                places = getattr(value, "places", {})
                node[keyword] = {
                    name: self._node(one, places.get(name, place)) for name, one in value.items()
                }
            elif keyword in _FORMS:
                node[keyword] = [value] if keyword == "type" and isinstance(value, str) else value
        also = [Node(node.place, enum=[schema["const"]])] if "const" in schema else []
        for keyword in _REFERENCES:
            if keyword in written:
                also.append(self._target(str(written[keyword]), scope, written.places[keyword]))
        if also:
            node["allOf"] = [*also, *node.get("allOf", ())]
        if not any(True for _ in _applied_in_place(node)) and "unevaluatedProperties" in node:
            node.setdefault("additionalProperties", node.pop("unevaluatedProperties"))

    def _target(self, reference: str, scope: _Scope, place: Place) -> Node:
        address, _, fragment = _joined(scope.address, reference).partition("#")
        found = self._at(address, scope)
        if found is None:
            relative = reference.partition("#")[0]
            if re.match(r"[A-Za-z][\w+.-]+:|//", relative):
                return Node(place, **{UNRESOLVED: reference})
            path = real(scope.path.parent / unquote(relative).replace("\0", ""))
            if not self.files.exists(path):
                raise UnreadableFile(place, f"the $ref '{reference}' names no file", "Correct the path.")
            found = self.document(path)
        if fragment and not fragment.startswith("/") and isinstance(found, YamlMap):
            found, fragment = self._at(f"{self._scopes[id(found)].address}#{fragment}", scope), ""
        for step in unquote(fragment).split("/")[1:]:
            step = step.replace("~1", "/").replace("~0", "~")
            if isinstance(found, list):
                found = {str(position): item for position, item in enumerate(found)}
            found = found.get(step) if isinstance(found, dict) else None
        if found is None:
            raise UnreadableFile(place, f"the $ref '{reference}' points at nothing", "Correct it.")
        return self._node(found, getattr(found, "place", place))

    def _at(self, address: str, scope: _Scope) -> Any:
        """Copies of a file often keep its `$id`, so the nearest one wins."""

        def distance(schema: YamlMap) -> tuple[bool, bool]:
            path = self._scopes[id(schema)].path
            return path != scope.path, path.parent != scope.path.parent

        return min(self._addresses.get(address, ()), key=distance, default=None)

    def _refuse_loops(self, node: Node, above: tuple[Node, ...]) -> None:
        if node in above:
            raise UnreadableFile(node.place, "this $ref leads back to itself", "Point it at a definition.")
        if node not in self._loop_free:
            for inner in _applied_in_place(node):
                self._refuse_loops(inner, (*above, node))
            self._loop_free.add(node)


def _joined(base: str, reference: str) -> str:
    try:
        # urljoin drops the base for schemes that it does not know, such as urn.
        return base + reference if reference.startswith("#") else urlsplit(urljoin(base, reference)).geturl()
    except ValueError:
        return reference


def _in_todays_words(written: YamlMap) -> dict[str, Any]:
    schema = dict(written)
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
        schema["items"] = schema.get("additionalItems", True)
    if isinstance(needs := schema.get("dependencies"), dict):
        schema["dependentRequired"] = {name: one for name, one in needs.items() if isinstance(one, list)}
        schema["dependentSchemas"] = {name: one for name, one in needs.items() if not isinstance(one, list)}
    return schema


def _check_form(keyword: str, value: Any, place: Place) -> None:
    kinds, form = _FORMS[keyword]
    is_wrong = not isinstance(value, kinds) or (isinstance(value, bool) and bool not in kinds)
    if is_wrong or (isinstance(value, float) and not math.isfinite(value)):
        raise UnreadableFile(place, f"'{keyword}' must be {form}", "Correct it.")
    if keyword == "multipleOf" and value <= 0:
        raise UnreadableFile(place, "'multipleOf' must be above 0", "Correct it.")
    if keyword in ("required", "dependentRequired"):
        for names in [value] if keyword == "required" else value.values():
            if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
                raise UnreadableFile(place, f"'{keyword}' must list names", "Put each in quotes.")
    if keyword == "type":
        for name in [value] if isinstance(value, str) else value:
            if name not in _TYPES:
                fix = f"Use {', '.join(_TYPES)}, in quotes.{did_you_mean(str(name), _TYPES)}"
                raise UnreadableFile(place, f"unknown type '{name}'", fix)
