"""Protobuf's rules for the binary encoding, as strict as buf's WIRE category."""

from collections import deque
from collections.abc import Iterator

from seawall.core.errors import NOWHERE, Place
from seawall.producers.messages.model import Break, Direction, Message, child
from seawall.producers.messages.protobuf.descriptors import Definition, Field

_SAME_ENCODING = (
    {"int32", "int64", "uint32", "uint64", "bool"},
    {"sint32", "sint64"},
    {"fixed32", "sfixed32"},
    {"fixed64", "sfixed64"},
)
_NEW_NUMBER = "Undo it, or reserve this number and add a field with a new one."


def breaks(old: Message, new: Message, direction: Direction) -> list[Break]:
    if old.namespace != new.namespace:
        cause = f"its package changed from {old.namespace or 'none'} to {new.namespace or 'none'}"
        return [Break(new.place, "protobuf-package", "", cause, "Keep the old package beside the new one.")]
    return list(_Comparison(direction).run(old.definition, new.definition))


class _Comparison:
    def __init__(self, direction: Direction) -> None:
        self.direction = direction
        self.pending: deque[tuple[Definition, Definition, str, Place]] = deque()

    def run(self, old: Definition, new: Definition) -> Iterator[Break]:
        self.pending.append((old, new, "", new.place))
        seen = set()
        while self.pending:
            old, new, path, used_at = self.pending.popleft()
            if new in seen:
                continue
            seen.add(new)
            place = used_at if new.place == NOWHERE else new.place
            yield from _reservations(old, new, path, place)
            yield from self._fields(old, new, path, place)
            # After the fields, so that a nested type is named by the field that uses it, if one does.
            for name, inner in old.nested.items():
                if name in new.nested and bool(inner.values) == bool(new.nested[name].values):
                    self.pending.append((inner, new.nested[name], child(path, name), place))

    def _fields(self, old: Definition, new: Definition, path: str, place: Place) -> Iterator[Break]:
        for number in sorted({*old.fields, *new.fields}):
            before, after = old.fields.get(number), new.fields.get(number)
            if before and after:
                at = place if after.place == NOWHERE else after.place
                yield from self._field(before, after, child(path, after.name), at)
            elif after and after.cardinality == "required":
                cause = f"field {number} is new and required, so older messages cannot be parsed"
                yield Break(
                    after.place, "protobuf-required", child(path, after.name), cause, "Make it optional."
                )
            elif before and before.cardinality == "required":
                cause = f"required field {number} was removed, so older readers cannot parse the message"
                yield Break(place, "protobuf-required", child(path, before.name), cause, "Keep the field.")
            elif before and not _is_reserved(number, new):
                cause = f"field {number} was removed or renumbered, and its number is not reserved"
                fix = f"Restore it, or add `reserved {number};` to {new.full_name}."
                yield Break(place, "protobuf-field-removed", child(path, before.name), cause, fix)

    def _field(self, old: Field, new: Field, path: str, place: Place) -> Iterator[Break]:
        def changed(rule: str, before: str, after: str) -> Break:
            return Break(place, f"protobuf-{rule}", path, f"it changed from {before} to {after}", _NEW_NUMBER)

        if old.cardinality != new.cardinality:
            yield changed("cardinality", old.cardinality, new.cardinality)
        if old.oneof != new.oneof:
            yield changed("oneof", *(f"oneof {one.oneof}" if one.oneof else "no oneof" for one in (old, new)))
        if not _can_read(*self.direction.order(old, new)):
            yield changed("type", _type_text(old), _type_text(new))
            return
        if old.cardinality == new.cardinality != "repeated" and _default(old) != _default(new):
            yield changed("default", f"the default {_default(old) or 'zero'}", _default(new) or "zero")
        if old.type_name and old.type_name == new.type_name:
            self.pending.append((old.target, new.target, path, place))


def _can_read(writer: Field, reader: Field) -> bool:
    if writer.kind != reader.kind:
        kinds = {writer.kind, reader.kind}
        # Bytes need not be valid UTF-8, so this goes one way only.
        return (writer.kind, reader.kind) == ("string", "bytes") or any(
            kinds <= one for one in _SAME_ENCODING
        )
    if writer.type_name == reader.type_name:
        return True
    is_moved = writer.type_name.rpartition(".")[2] == reader.type_name.rpartition(".")[2]
    return writer.kind == "enum" and is_moved and writer.target.values.items() <= reader.target.values.items()


def _type_text(field: Field) -> str:
    return f"{field.kind} {field.type_name}".strip()


def _default(field: Field) -> str:
    """In a form that compares across compatible types. Empty for the zero value."""
    text = field.default or ""
    if field.kind == "enum":
        values = field.target.values
        text = str(values[text] if text else next(iter(values.values())))
    elif field.kind == "bytes":
        return text.encode().decode("unicode_escape").encode("latin-1").decode(errors="backslashreplace")
    elif field.kind == "string":
        return text
    return {"0": "", "false": "", "true": "1"}.get(text, text)


def _reservations(old: Definition, new: Definition, path: str, place: Place) -> Iterator[Break]:
    kept = set(new.values.values())
    for name, number in old.values.items():
        if number not in kept and not _is_reserved(number, new):
            cause = f"the value {name} = {number} was removed, and its number is not reserved"
            fix = f"Restore it, or add `reserved {number};` to {new.full_name}."
            yield Break(place, "protobuf-enum-value-removed", path, cause, fix)
    freed = [f'"{name}"' for name in old.reserved_names if name not in new.reserved_names]
    for numbers in old.reserved_numbers:
        # A gap can only begin where this range begins, or where one of the new ranges ends.
        starts = [numbers.start, *(one.stop for one in new.reserved_numbers if one.stop in numbers)]
        freed += [str(number) for number in starts if not _is_reserved(number, new)]
    if freed:
        cause = f"{new.full_name} no longer reserves {', '.join(freed)}, which old data may still use"
        yield Break(place, "protobuf-reserved", path, cause, "Keep it reserved, and take an unused one.")


def _is_reserved(number: int, definition: Definition) -> bool:
    return any(number in numbers for numbers in definition.reserved_numbers)
