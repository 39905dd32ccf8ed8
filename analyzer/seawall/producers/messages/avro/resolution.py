"""Avro's rules for whether one schema can read what another wrote."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from avro.compatibility import (
    ReaderWriterCompatibilityChecker,
    SchemaCompatibilityType,
    lookup_writer_field,
    schema_name_equals,
)
from avro.constants import NAMED_TYPES, PRIMITIVE_TYPES

from seawall.core.errors import Place
from seawall.producers.messages.avro.schemas import (
    branches,
    logical_type,
    place_of,
    type_name,
)
from seawall.producers.messages.model import (
    BACKWARD,
    Break,
    Direction,
    Message,
    child,
)

_DEFAULT_TYPES: dict[str, tuple[type, ...]] = {
    "null": (type(None),),
    "boolean": (bool,),
    **dict.fromkeys(("int", "long"), (int,)),
    **dict.fromkeys(("float", "double"), (int, float)),
    **dict.fromkeys(("string", "bytes", "fixed"), (str,)),
    **dict.fromkeys(("record", "error", "map"), (dict,)),
    "array": (list,),
}

_NEW_FIELD = "Keep the type, and add a field with a default for the new one."


def breaks(old: Message, new: Message, direction: Direction) -> list[Break]:
    return list(_Resolution(direction).run(*direction.order(old.definition, new.definition), new.place))


class _Resolution:
    """Apache's checker decides promotions, names, sizes, symbols and which field is which.

    The walk is done here, because that checker gives no place inside a union, and accepts a default or a
    decimal that cannot be read.
    """

    def __init__(self, direction: Direction) -> None:
        self.direction = direction
        self.writer, self.reader = (f"the {side} schema" for side in direction)
        self.pending: deque[tuple[Any, Any, str, Place]] = deque()
        self.seen: set[tuple[int, int]] = set()

    def run(self, writer: Any, reader: Any, place: Place) -> Iterator[Break]:
        self.pending.append((writer, reader, "", place))
        while self.pending:
            writer, reader, path, place = self.pending.popleft()
            for written in branches(writer):
                if (read := _branch_for(written, reader)) is not None:
                    yield from self._matched(written, read, path, place)
                    continue
                accepted = " or ".join(map(type_name, branches(reader))) or "nothing"
                cause = f"{self.writer} writes {type_name(written)}, and {self.reader} reads {accepted}"
                if written.type in NAMED_TYPES and written.type in (one.type for one in branches(reader)):
                    fix = (
                        f"Keep the name. For backward compatibility, the alias '{written.fullname}' will do."
                    )
                    yield Break(place, "avro-name-mismatch", path, cause, fix)
                else:
                    yield Break(place, "avro-type-mismatch", path, cause, _NEW_FIELD)

    def _matched(self, writer: Any, reader: Any, path: str, place: Place) -> Iterator[Break]:
        if writer.type in ("record", "error"):
            yield from self._fields(writer, reader, path)
        elif writer.type == "array":
            self.pending.append((writer.items, reader.items, path, place))
        elif writer.type == "map":
            self.pending.append((writer.values, reader.values, child(path, "value"), place))
        elif writer.type == "enum" and not _apache_accepts(writer, reader):
            missing = ", ".join(symbol for symbol in writer.symbols if symbol not in reader.symbols)
            cause = f"{self.writer} writes {missing}, which {self.reader} lacks, and its enum has no default"
            fix = "Keep the symbols, or give the enum a default."
            if self.direction != BACKWARD:
                fix = "Release a default for the enum first, and the new symbols after it."
            yield Break(place, "avro-enum-symbol", path, cause, fix)
        elif writer.type == "fixed" and not _apache_accepts(writer, reader):
            cause = f"{self.writer} writes {writer.size} bytes, and {self.reader} reads {reader.size}"
            yield Break(place, "avro-fixed-size", path, cause, _NEW_FIELD)
        elif (written := logical_type(writer)) and (read := logical_type(reader)) and written != read:
            cause = f"{self.writer} writes {written}, which {self.reader} would take for {read}"
            yield Break(place, "avro-logical-type", path, cause, _NEW_FIELD)

    def _fields(self, writer: Any, reader: Any, path: str) -> Iterator[Break]:
        if (id(writer), id(reader)) in self.seen:
            return
        self.seen.add((id(writer), id(reader)))
        for field in reader.fields:
            if (written := lookup_writer_field(writer, field)) is not None:
                place = self.direction.in_new(place_of(written), place_of(field))
                self.pending.append((written.type, field.type, child(path, field.name), place))
            elif not (field.has_default and _is_value(field.default, field.type)):
                lack = "its default does not fit its type" if field.has_default else "it has no default"
                cause = f"{self.reader} needs this field, {self.writer} does not write it, and {lack}"
                fix = "Give it a default of its type. If it was renamed, list the old name under `aliases`."
                if self.direction != BACKWARD:
                    fix = "Keep the field. It can go once a released version has given it a default."
                place = self.direction.in_new(place_of(writer), place_of(field))
                yield Break(place, "avro-missing-default", child(path, field.name), cause, fix)


def _branch_for(writer: Any, reader: Any) -> Any:
    """The branch that a reader takes: the same type if there is one, else the first that matches."""
    options = branches(reader)
    same = [option for option in options if option.type == writer.type]
    if writer.type in NAMED_TYPES:
        same = [option for option in same if schema_name_equals(option, writer)]
        same.sort(key=lambda option: option.fullname != writer.fullname)
    elif not same and writer.type in PRIMITIVE_TYPES:
        same = [option for option in options if _apache_accepts(writer, option)]
    return same[0] if same else None


def _apache_accepts(writer: Any, reader: Any) -> bool:
    if reader.type == "error":
        return False
    result = ReaderWriterCompatibilityChecker().get_compatibility(reader, writer)  # type: ignore[no-untyped-call]
    return result.compatibility is SchemaCompatibilityType.compatible


def _is_value(default: Any, schema: Any) -> bool:
    if schema.type == "union":
        return any(_is_value(default, branch) for branch in schema.schemas)
    if schema.type == "enum":
        return default in schema.symbols
    if schema.type in ("float", "double") and default in ("NaN", "Infinity", "-Infinity"):
        return True
    is_boolean_as_number = isinstance(default, bool) and schema.type != "boolean"
    return isinstance(default, _DEFAULT_TYPES[schema.type]) and not is_boolean_as_number
