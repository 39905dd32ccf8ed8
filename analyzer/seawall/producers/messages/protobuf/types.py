"""Protobuf's types as DuckDB's."""

from collections.abc import Iterator

from seawall.core.errors import NOWHERE, Place
from seawall.producers.messages.model import ListOf, MapOf, Member, Message, Shape, Struct, enum_type
from seawall.producers.messages.protobuf.descriptors import Definition, Field

_SCALARS = {
    **dict.fromkeys(("int32", "sint32", "sfixed32"), "integer"),
    **dict.fromkeys(("int64", "sint64", "sfixed64"), "bigint"),
    **dict.fromkeys(("uint32", "fixed32"), "uinteger"),
    **dict.fromkeys(("uint64", "fixed64"), "ubigint"),
    "float": "real",
    "double": "double",
    "bool": "boolean",
    "string": "varchar",
    "bytes": "blob",
}
_WELL_KNOWN = {
    "google.protobuf.Timestamp": "timestamptz",
    "google.protobuf.Duration": "interval",
    "google.protobuf.FieldMask": "varchar",
    "google.type.Date": "date",
    "google.type.TimeOfDay": "time",
    **{f"google.protobuf.{name}": "json" for name in ("Any", "Struct", "Value", "ListValue")},
    **{
        f"google.protobuf.{name}Value": _SCALARS[name.lower()]
        for name in ("Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes")
    },
}


def shape(message: Message) -> Struct:
    return _struct(message.definition, message.place)


def _struct(message: Definition, used_at: Place) -> Struct:
    def members() -> Iterator[Member]:
        for field in message.fields.values():
            place = used_at if field.place == NOWHERE else field.place
            is_nullable = field.cardinality == "optional" and field.has_presence
            yield Member(field.name, _shape(field, place), is_nullable, place)

    return Struct(message, members)


def _shape(field: Field, place: Place) -> Shape:
    if field.cardinality != "repeated":
        return _item(field, place)
    if field.type_name and field.target.is_map_entry:
        key, value = field.target.fields.values()
        return MapOf(field, _SCALARS[key.kind], lambda: _item(value, place))
    return ListOf(field, lambda: _item(field, place))


def _item(field: Field, place: Place) -> Shape:
    if field.kind == "enum":
        return enum_type(field.target.values)
    return _SCALARS.get(field.kind) or _WELL_KNOWN.get(field.type_name) or _struct(field.target, place)
