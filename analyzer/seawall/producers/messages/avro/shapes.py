"""Avro's types as DuckDB's."""

from collections.abc import Iterator
from typing import Any

from seawall.producers.messages.avro.loading import place_of
from seawall.producers.messages.model import ListOf, MapOf, Member, Message, OneOf, Shape, Struct, enum_type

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
