"""protoc's descriptors, linked to each other and to their lines."""

from dataclasses import dataclass, field
from typing import Any

from google.protobuf.descriptor_pb2 import FeatureSet, FieldDescriptorProto  # type: ignore[import-untyped]

from seawall.core.errors import NOWHERE, Place
from seawall.producers.messages.files import Files
from seawall.producers.messages.model import Message, child
from seawall.producers.messages.protobuf.compiling import compile_files

# Field numbers in descriptor.proto, by which protoc names a declaration's place.
_FILE_MESSAGES, _FILE_ENUMS, _FIELDS, _NESTED_MESSAGES, _NESTED_ENUMS = 4, 5, 2, 3, 4


@dataclass(eq=False)
class Definition:
    """A message or an enum."""

    full_name: str
    place: Place
    reserved_numbers: list[range]
    reserved_names: list[str]
    fields: dict[int, "Field"] = field(default_factory=dict)
    values: dict[str, int] = field(default_factory=dict)
    nested: dict[str, "Definition"] = field(default_factory=dict)
    is_map_entry: bool = False


@dataclass(eq=False)
class Field:
    name: str
    place: Place
    kind: str
    """A scalar's name, `enum`, `message` or `group`."""
    cardinality: str
    """`optional`, `required` or `repeated`."""
    has_presence: bool
    oneof: str | None
    default: str | None
    type_name: str
    definitions: dict[str, Definition]

    @property
    def target(self) -> Definition:
        return self.definitions[self.type_name]


def load(files: Files) -> list[Message]:
    descriptors, paths = compile_files(files)
    listed = set(files.listed())
    definitions: dict[str, Definition] = {}
    messages = []
    for file in descriptors:
        path = paths.get(file.name)
        reader = _FileReader(file, files.shown(path) if path else None, definitions)
        for at, enum in enumerate(file.enum_type):
            reader.enum(enum, file.package, (_FILE_ENUMS, at))
        for at, message in enumerate(file.message_type):
            found = reader.message(message, file.package, (_FILE_MESSAGES, at))
            if path is not None and path in listed:
                messages.append(Message(message.name, file.package or None, path, found.place, found))
    return messages


class _FileReader:
    def __init__(self, file: Any, shown: str | None, definitions: dict[str, Definition]) -> None:
        self.file, self.definitions = file, definitions
        self.places = {
            tuple(location.path): Place(shown, location.span[0] + 1)
            for location in file.source_code_info.location
            if shown and len(location.path) % 2 == 0
        }

    def enum(self, enum: Any, scope: str, at: tuple[int, ...]) -> Definition:
        found = self._define(enum, scope, at, [range(one.start, one.end + 1) for one in enum.reserved_range])
        found.values = {value.name: value.number for value in enum.value}
        return found

    def message(self, message: Any, scope: str, at: tuple[int, ...]) -> Definition:
        found = self._define(
            message, scope, at, [range(one.start, one.end) for one in message.reserved_range]
        )
        found.is_map_entry = message.options.map_entry
        for position, enum in enumerate(message.enum_type):
            found.nested[enum.name] = self.enum(enum, found.full_name, (*at, _NESTED_ENUMS, position))
        for position, inner in enumerate(message.nested_type):
            found.nested[inner.name] = self.message(inner, found.full_name, (*at, _NESTED_MESSAGES, position))
        for position, member in enumerate(message.field):
            place = self.places.get((*at, _FIELDS, position), NOWHERE)
            found.fields[member.number] = self._field(member, message, place)
        return found

    def _define(self, proto: Any, scope: str, at: tuple[int, ...], reserved: list[range]) -> Definition:
        name = child(scope, proto.name)
        self.definitions[name] = Definition(
            name, self.places.get(at, NOWHERE), reserved, [*proto.reserved_name]
        )
        return self.definitions[name]

    def _field(self, member: Any, message: Any, place: Place) -> Field:
        own, inherited = member.options.features, self.file.options.features
        kind = FieldDescriptorProto.Type.Name(member.type).removeprefix("TYPE_").lower()
        cardinality = FieldDescriptorProto.Label.Name(member.label).removeprefix("LABEL_").lower()
        type_name = member.type_name.lstrip(".")
        presence = own.field_presence or inherited.field_presence
        if presence == FeatureSet.LEGACY_REQUIRED:
            cardinality = "required"
        if kind == "message" and (own.message_encoding or inherited.message_encoding) == FeatureSet.DELIMITED:
            target = self.definitions.get(type_name)
            kind = kind if message.options.map_entry or (target and target.is_map_entry) else "group"
        in_oneof = member.HasField("oneof_index")
        is_implicit = self.file.syntax == "proto3" or presence == FeatureSet.IMPLICIT
        return Field(
            name=member.name,
            place=place,
            kind=kind,
            cardinality=cardinality,
            has_presence=in_oneof or kind in ("message", "group") or not is_implicit,
            oneof=message.oneof_decl[member.oneof_index].name
            if in_oneof and not member.proto3_optional
            else None,
            default=member.default_value if member.HasField("default_value") else None,
            type_name=type_name,
            definitions=self.definitions,
        )
