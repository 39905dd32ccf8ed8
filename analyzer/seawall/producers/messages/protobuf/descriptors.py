"""Protobuf files as protoc compiles them, linked to each other and to their lines, with DuckDB's types."""

import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources import files as package_files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from google.protobuf.descriptor_pb2 import (  # type: ignore[import-untyped]
    FeatureSet,
    FieldDescriptorProto,
    FileDescriptorSet,
)

from seawall.core.errors import NOWHERE, CouldNotCheck, Place, UnreadableFile
from seawall.producers.messages.files import Files, real
from seawall.producers.messages.model import ListOf, MapOf, Member, Message, Shape, Struct, child, enum_type

# Field numbers in descriptor.proto, by which protoc names a declaration's place.
_FILE_MESSAGES, _FILE_ENUMS, _FIELDS, _NESTED_MESSAGES, _NESTED_ENUMS = 4, 5, 2, 3, 4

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

_BUNDLED_FILES = Path(str(package_files("grpc_tools") / "_proto"))
_TOKEN = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+|\S""", re.S)
_COPY = re.compile(r"seawall-\d+\.proto")
_ERROR = re.compile(rf"({_COPY.pattern}):(?:(\d+):(\d+):)? (?!warning)(.*)")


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
    descriptors, paths = _compile_files(files)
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


def shape(message: Message) -> Struct:
    return _struct(message.definition, message.place)


def _struct(message: Definition, used_at: Place) -> Struct:
    def members() -> Iterator[Member]:
        for one in message.fields.values():
            place = used_at if one.place == NOWHERE else one.place
            is_nullable = one.cardinality == "optional" and one.has_presence
            yield Member(one.name, _shape(one, place), is_nullable, place)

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


def _compile_files(files: Files) -> tuple[list[Any], dict[str, Path]]:
    """The descriptor of every file that is needed, and the path behind each descriptor's name.

    protoc runs on copies of the files, so that users need give no include paths.
    """
    copier = _Copier(files)
    if not copier.paths:
        return [], {}
    with TemporaryDirectory(prefix="seawall-") as folder:
        # The list grows as imports are found.
        for path in copier.paths:
            Path(folder, copier.names[path]).write_text(copier.text(path), encoding="utf-8")
        arguments = ["-I.", "--include_imports", "--include_source_info", "-oset", *copier.names.values()]
        Path(folder, "arguments").write_text("\n".join(arguments), encoding="utf-8")
        command = [sys.executable, "-m", "grpc_tools.protoc", "@arguments"]
        finished = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        paths = {name: path for path, name in copier.names.items()}
        if finished.returncode == 0:
            return list(FileDescriptorSet.FromString(Path(folder, "set").read_bytes()).file), paths

    output = finished.stderr.decode(errors="replace")
    errors = sorted(_ERROR.findall(output), key=lambda error: not error[1])
    if not errors:
        raise CouldNotCheck(f"protoc failed: {output.strip()[-300:]}. Reinstall the `protobuf` extra.")
    name, line, column, text = errors[0]
    text = _COPY.sub(lambda found: files.shown(paths.get(found[0], Path(found[0]))), text).rstrip(".")
    fix = "Correct the definition."
    if "not defined" in text and (missing := copier.missing.get(paths[name])):
        fix = f"The import {', '.join(missing)} was not found: give the folder that holds it too."
    place = Place(files.shown(paths[name]), int(line or 0), int(column or 0))
    raise UnreadableFile(place, f"not valid Protobuf: {text}", fix)


class _Copier:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.paths: list[Path] = []
        self.names: dict[Path, str] = {}
        self.missing: dict[Path, list[str]] = {}
        self.by_file_name: dict[str, list[Path]] = {}
        for path in files.listed():
            # A vendored copy of a well-known type would clash with protoc's own.
            if not _is_well_known("/".join(path.parts[-3:])):
                self._name(path)
                self.by_file_name.setdefault(path.name, []).append(path)

    def text(self, path: Path) -> str:
        """With imports pointed at the copies, and every line where it was."""
        text = self.files.text(path)
        tokens = [token for token in _TOKEN.finditer(text) if not token[0].startswith(("//", "/*"))]
        pieces, done = [], 0
        for first, last, replacement in self._edits(path, [token[0] for token in tokens]):
            start, end = tokens[first].start(), tokens[last].end()
            if start >= done:
                pieces += [text[done:start], replacement or re.sub(r"[^\n]", " ", text[start:end])]
                done = end
        return "".join([*pieces, text[done:]])

    def _edits(self, path: Path, words: list[str]) -> Iterator[tuple[int, int, str]]:
        for at, word in enumerate(words):
            if word == "import":
                name_at = at + 1 + (words[at + 1 : at + 2] in (["public"], ["weak"], ["option"]))
                if words[name_at + 1 : name_at + 2] != [";"] or words[name_at][0] not in "\"'":
                    continue
                if _is_well_known(name := words[name_at][1:-1]):
                    continue
                if found := self._find(name, path):
                    yield name_at, name_at, f'"{self._name(found)}"'
                else:
                    self.missing.setdefault(path, []).append(name)
                    yield at, name_at + 1, ""
            # Custom options say nothing of the wire, and often come from modules that only buf downloads.
            elif word == "option" and words[at + 1 : at + 2] == ["("] and words[at - 1] in "{};":
                if end := _next_outside_brackets(words, at, ";"):
                    yield at, end, ""
            elif word == "[":
                yield from _custom_field_options(words, at)

    def _find(self, name: str, importer: Path) -> Path | None:
        parts = Path(name).parts
        known = self.by_file_name.get(Path(name).name, [])
        given = [path for path in known if path.parts[-len(parts) :] == parts and path != importer]
        around = [real(folder / name) for folder in importer.parents]
        if given:
            return next((path for path in around if path in given), given[0])
        return next((path for path in around if path != importer and self.files.exists(path)), None)

    def _name(self, path: Path) -> str:
        if path not in self.names:
            self.names[path] = f"seawall-{len(self.paths)}.proto"
            self.paths.append(path)
        return self.names[path]


def _is_well_known(name: str) -> bool:
    return name.startswith("google/protobuf/") and (_BUNDLED_FILES / name).is_file()


def _custom_field_options(words: list[str], opening: int) -> Iterator[tuple[int, int, str]]:
    options, before = [], opening
    while words[before] != "]":
        if not (after := _next_outside_brackets(words, before + 1, ",]")):
            return
        options.append((before, after))
        before = after
    kept = [before for before, _ in options if words[before + 1] != "("]
    if not kept:
        yield opening, options[-1][1], ""
        return
    for before, after in options:
        if before < kept[0]:
            yield before + 1, after, ""
        elif before not in kept:
            yield before, after - 1, ""


def _next_outside_brackets(words: list[str], start: int, wanted: str) -> int | None:
    depth = 0
    for at in range(start, len(words)):
        if depth == 0 and words[at] in wanted:
            return at
        depth += (words[at] in "([{") - (words[at] in ")]}")
        if depth < 0 or (depth == 0 and words[at] == ";"):
            break
    return None
