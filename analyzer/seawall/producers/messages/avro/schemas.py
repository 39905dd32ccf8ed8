"""Avro files, and their types as DuckDB's."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from avro.constants import NAMED_TYPES, PRIMITIVE_TYPES
from avro.errors import AvroException
from avro.schema import RecordSchema, make_avsc_object

from seawall.core.errors import Place, UnreadableFile, did_you_mean
from seawall.producers.messages.files import Files, read_json
from seawall.producers.messages.model import (
    ListOf,
    MapOf,
    Member,
    Message,
    OneOf,
    Shape,
    Struct,
    enum_type,
)
from seawall.producers.produced import too_deep
from seawall.yaml.reading import YamlMap

_PLACE = "seawall.place"
_PARTS = {"array": "items", "map": "values"}
_Definitions = dict[str, tuple[YamlMap, str]]
"""By full name, each with the namespace around it."""

_PLAIN = {
    "boolean": "boolean",
    "int": "integer",
    "long": "bigint",
    "float": "real",
    "double": "double",
    "string": "varchar",
    "bytes": "blob",
    "fixed": "blob",
}
_LOGICAL = {
    ("date", "int"): "date",
    ("time-millis", "int"): "time",
    ("time-micros", "long"): "time",
    ("timestamp-millis", "long"): "timestamptz",
    ("timestamp-micros", "long"): "timestamptz",
    ("timestamp-nanos", "long"): "timestamptz",
    ("local-timestamp-millis", "long"): "timestamp",
    ("local-timestamp-micros", "long"): "timestamp",
    ("local-timestamp-nanos", "long"): "timestamp_ns",
    ("uuid", "string"): "uuid",
    ("uuid", "fixed"): "uuid",
    ("duration", "fixed"): "interval",
}


def place_of(field_or_named_type: Any) -> Place:
    place: Place = field_or_named_type.props[_PLACE]
    return place


def load(files: Files) -> list[Message]:
    """Apache Avro parses each schema, after names from other files have been filled in."""
    tops = {path: _top_level(files, path) for path in files.listed()}
    own = {path: _definitions(*top) for path, top in tops.items()}
    everywhere = {name: found for known in reversed(own.values()) for name, found in known.items()}
    beside: dict[Path, _Definitions] = {}
    for path, known in reversed(own.items()):
        beside.setdefault(path.parent, {}).update(known)
    messages = []
    for path, (schemas, namespace) in tops.items():
        for schema in schemas:
            place = getattr(schema, "place", Place(files.shown(path), 1))
            try:
                whole = _Inliner([own[path], beside[path.parent], everywhere]).type(schema, namespace, place)
                parsed = _parse(whole, place)
            except RecursionError:
                raise too_deep(place) from None
            if isinstance(parsed, RecordSchema) and isinstance(schema, dict):
                aliases = tuple(alias.rpartition(".")[2] for alias in whole["aliases"])
                messages.append(Message(parsed.name, parsed.namespace or None, path, place, parsed, aliases))
    return messages


def _top_level(files: Files, path: Path) -> tuple[list[Any], str]:
    if path.suffix.lower() in (".avdl", ".avro"):
        tool = "idl2schemata" if path.suffix.lower() == ".avdl" else "getschema"
        raise UnreadableFile(
            Place(files.shown(path)), "is not Avro's JSON form", f"Convert it with `avro-tools {tool}`."
        )
    document = read_json(files.text(path), files.shown(path))
    if isinstance(document, dict) and "protocol" in document and isinstance(document.get("types"), list):
        return document["types"], str(document.get("namespace") or "")
    return document if isinstance(document, list) else [document], ""


def _full_name(name: str, namespace: str) -> str:
    return name if "." in name or not namespace else f"{namespace}.{name}"


def _name_of(schema: YamlMap, around: str) -> str:
    return _full_name(str(schema["name"]), str(schema.get("namespace", around) or ""))


def _definitions(schemas: list[Any], namespace: str) -> _Definitions:
    def walk(schema: Any, around: str) -> Iterator[tuple[str, YamlMap, str]]:
        if isinstance(schema, list):
            for item in schema:
                yield from walk(item, around)
        elif isinstance(schema, YamlMap):
            if schema.get("type") in NAMED_TYPES and "name" in schema:
                yield (name := _name_of(schema, around)), schema, around
                around = name.rpartition(".")[0]
            for key in ("type", "fields", "items", "values"):
                yield from walk(schema.get(key), around)

    found: _Definitions = {}
    for name, schema, around in walk(schemas, namespace):
        if name in found:
            raise UnreadableFile(schema.place, f"'{name}' is defined twice", "Refer to it by name here.")
        found[name] = schema, around
    return found


class _Inliner:
    """Makes a schema stand alone, with full names throughout and places as properties."""

    def __init__(self, scopes: list[_Definitions]) -> None:
        self.scopes = scopes
        self.defined: set[str] = set()

    def type(self, schema: Any, namespace: str, place: Place) -> Any:
        if isinstance(schema, list):
            return [self.type(branch, namespace, place) for branch in schema]
        if isinstance(schema, str):
            return schema if schema in PRIMITIVE_TYPES else self._reference(schema, namespace, place)
        if not isinstance(schema, YamlMap):
            raise UnreadableFile(place, "this is no Avro type", 'Write a name in quotes, such as "null".')
        kind = _needed(schema, "type", object)
        if kind in NAMED_TYPES:
            return self._named(schema, namespace)
        if kind in PRIMITIVE_TYPES:
            return schema
        if isinstance(kind, str) and (part := _PARTS.get(kind)):
            return {**schema, part: self.type(_needed(schema, part, object), namespace, schema.place)}
        return self.type(kind, namespace, schema.place)

    def _reference(self, name: str, namespace: str, place: Place) -> Any:
        for full_name in (_full_name(name, namespace), name):
            for scope in self.scopes:
                if full_name in scope:
                    return self._named(*scope[full_name])
        hint = did_you_mean(name, [*PRIMITIVE_TYPES, *self.scopes[-1]])
        raise UnreadableFile(place, f"unknown type '{name}'", f"Give the file that defines it too.{hint}")

    def _named(self, schema: YamlMap, around: str) -> Any:
        _needed(schema, "name", str)
        name = _name_of(schema, around)
        if name in self.defined:
            return name
        self.defined.add(name)
        namespace = name.rpartition(".")[0]
        # Apache's Python checker looks for the writer's full name only, so it misses a relative alias.
        aliases = [_full_name(alias, namespace) for alias in _aliases(schema)]
        whole = {**schema, "name": name, "namespace": namespace, "aliases": aliases, _PLACE: schema.place}
        if schema["type"] in ("record", "error"):
            fields = _needed(schema, "fields", list)
            whole["fields"] = [self._field(field, namespace, schema.place) for field in fields]
        return whole

    def _field(self, field: Any, namespace: str, place: Place) -> dict[str, Any]:
        if not isinstance(field, YamlMap):
            raise UnreadableFile(place, "a field is not an object", 'Write {"name": ..., "type": ...}.')
        _needed(field, "name", str)
        kind = self.type(_needed(field, "type", object), namespace, field.places["type"])
        return {**field, "type": kind, "aliases": _aliases(field), _PLACE: field.places["name"]}


def _needed(schema: YamlMap, key: str, kind: type) -> Any:
    if key not in schema or not isinstance(schema[key], kind):
        form = {"str": " as text", "list": " as a list"}.get(kind.__name__, "")
        raise UnreadableFile(schema.places.get(key, schema.place), f"needs '{key}'{form}", "Add it.")
    return schema[key]


def _aliases(schema: YamlMap) -> list[str]:
    return list(map(str, _needed(schema, "aliases", list))) if "aliases" in schema else []


def _parse(whole: Any, place: Place) -> Any:
    try:
        with warnings.catch_warnings():
            # The library warns of logical types that it does not know; they are kept as properties.
            warnings.simplefilter("ignore")
            return make_avsc_object(whole)
    except (AvroException, TypeError, AttributeError) as error:
        # Each level wraps the error in a dump of its schema. The innermost one is the cause.
        cause: BaseException = error
        while True:
            trace = cause.__traceback__
            while trace:
                props = trace.tb_frame.f_locals.get("other_props")
                place = props.get(_PLACE, place) if isinstance(props, dict) else place
                trace = trace.tb_next
            if cause.__context__ is None:
                break
            cause = cause.__context__
        if isinstance(cause, RecursionError):
            raise too_deep(place) from None
        message = f"not valid Avro: {str(cause).rstrip('.')[:200]}"
        raise UnreadableFile(place, message, "Correct the definition.") from None


def shape(message: Message) -> Struct:
    return _record(message.definition)


def logical_type(schema: Any) -> str | None:
    """None for one that is unknown or invalid, which the specification says to ignore."""
    name = str(schema.props.get("logicalType"))
    if name == "decimal" and schema.type in ("bytes", "fixed"):
        precision, scale = schema.props.get("precision"), schema.props.get("scale", 0)
        is_valid = isinstance(precision, int) and isinstance(scale, int) and 0 <= scale <= precision > 0
        return f"decimal({precision},{scale})" if is_valid else None
    return name if (name, schema.type) in _LOGICAL else None


def branches(schema: Any) -> list[Any]:
    return list(schema.schemas) if schema.type == "union" else [schema]


def type_name(schema: Any) -> str:
    return str(getattr(schema, "name", schema.type))


def _record(record: Any) -> Struct:
    def members() -> Iterator[Member]:
        for field in record.fields:
            is_nullable = any(branch.type == "null" for branch in branches(field.type))
            aliases = tuple(field.props["aliases"])
            yield Member(field.name, _shape(field.type), is_nullable, place_of(field), aliases)

    return Struct(id(record), members)


def _shape(schema: Any) -> Shape:
    match schema.type:
        case "record" | "error":
            return _record(schema)
        case "array":
            return ListOf(id(schema), lambda: _shape(schema.items))
        case "map":
            return MapOf(id(schema), "varchar", lambda: _shape(schema.values))
        case "enum":
            return enum_type(schema.symbols)
        case "union":
            parts = tuple((type_name(one), _shape(one)) for one in schema.schemas if one.type != "null")
            return OneOf(parts) if len(parts) > 1 else parts[0][1] if parts else None
    if logical := logical_type(schema):
        return _LOGICAL.get((logical, schema.type), logical)
    return _PLAIN.get(schema.type)
