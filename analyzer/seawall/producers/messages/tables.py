"""Avro, JSON Schema and Protobuf behind one interface, and their definitions as tables."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from seawall.core.errors import InputError, Place
from seawall.core.tables import MAX_NESTING
from seawall.producers.messages.files import Files
from seawall.producers.messages.model import (
    Break,
    Direction,
    ListOf,
    MapOf,
    Member,
    Message,
    OneOf,
    Shape,
    Struct,
    child,
)
from seawall.producers.produced import ProducedColumn, ProducedSchema, ProducedTable, missing_extra, too_deep
from seawall.warehouse.syntax import double_quoted

# Types that refer to each other can spell out to millions of paths.
MAX_NESTED_COLUMNS = 10_000


class MessageFormat(NamedTuple):
    title: str
    suffixes: tuple[str, ...]
    load: Callable[[Files], list[Message]]
    shape: Callable[[Message], Struct]
    breaks: Callable[[Message, Message, Direction], list[Break]]
    """Takes the old message, then the new one."""

    def messages(self, files: Files) -> list[Message]:
        """Never empty: a wrong path must not pass for a clean check."""
        if found := self.load(files):
            return found
        raise InputError(
            f"{', '.join(map(files.shown, files.given))}: holds no {self.title} definition with fields. "
            f"Give a file, or a folder with {' or '.join(self.suffixes)} files."
        )


def message_format(kind: str) -> MessageFormat:
    if kind == "avro":
        _require("avro", "avro")
        from seawall.producers.messages.avro import resolution, schemas

        return MessageFormat("Avro", (".avsc", ".avpr"), schemas.load, schemas.shape, resolution.breaks)
    if kind == "protobuf":
        _require("grpc_tools", "protobuf")
        from seawall.producers.messages.protobuf import descriptors, wire

        return MessageFormat("Protobuf", (".proto",), descriptors.load, descriptors.shape, wire.breaks)
    from seawall.producers.messages.json_schema import inclusion, tables

    suffixes = (".json", ".jsonschema", ".yaml", ".yml")
    return MessageFormat("JSON Schema", suffixes, tables.load, tables.shape, inclusion.breaks)


def _require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise missing_extra(extra)


def read_messages(paths: Sequence[Path], kind: str) -> ProducedSchema:
    """Each path is a file or a folder."""
    form = message_format(kind)
    messages = form.messages(Files(paths, form.suffixes))
    return ProducedSchema("duckdb", tuple(_table(message, form.shape(message)) for message in messages))


def _table(message: Message, root: Struct) -> ProducedTable:
    try:
        columns = _Flattener(MAX_NESTING + 1).columns(root)
    except _TooManyColumns:
        with suppress(_TooManyColumns):
            for depth in range(1, MAX_NESTING + 1):
                columns = _Flattener(depth).columns(root)
    return ProducedTable(message.name, message.namespace, tuple(columns), message.place, message.former_names)


class _TooManyColumns(Exception):
    pass


class _Flattener:
    """Spells out nested fields down to `depth`. What lies deeper, or contains itself, is `json`."""

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.nested = 0
        self.open: list[object] = []

    def columns(self, root: Struct) -> list[ProducedColumn]:
        self.open.append(root.identity)
        return [column for member in root.members() for column in self._column(member, None)]

    def _column(self, member: Member, parent: str | None) -> list[ProducedColumn]:
        self.nested += parent is not None
        if self.nested > MAX_NESTED_COLUMNS:
            raise _TooManyColumns
        path = child(parent or "", member.name)
        text, below = self._type(member.shape, path, member.place)
        former_names = tuple(child(parent or "", name) for name in member.former_names)
        return [ProducedColumn(path, text, member.is_nullable, member.place, former_names, parent), *below]

    def _type(self, shape: Shape, path: str, place: Place) -> tuple[str | None, list[ProducedColumn]]:
        if shape is None or isinstance(shape, str):
            return shape, []
        if isinstance(shape, OneOf):
            # DuckDB's catalog shows no fields below a union.
            parts = [(tag, self._type(branch, path, place)[0]) for tag, branch in shape.branches]
            return f"union({', '.join(_field(*part) for part in parts)})", []
        if shape.identity in self.open or len(self.open) >= self.depth:
            return "json", []
        if len(self.open) >= MAX_NESTING:
            raise too_deep(place)
        self.open.append(shape.identity)
        try:
            return self._container(shape, path, place)
        finally:
            self.open.pop()

    def _container(
        self, shape: Struct | ListOf | MapOf, path: str, place: Place
    ) -> tuple[str, list[ProducedColumn]]:
        if isinstance(shape, ListOf):
            item, below = self._type(shape.item(), path, place)
            return f"{item or 'json'}[]", below
        if isinstance(shape, MapOf):
            key = self._column(Member("key", shape.key, False, place), path)
            value = self._column(Member("value", shape.value(), True, place), path)
            return f"map({shape.key}, {value[0].data_type or 'json'})", key + value
        members = [(member.name, self._column(member, path)) for member in shape.members()]
        fields = ", ".join(_field(name, columns[0].data_type) for name, columns in members)
        return f"struct({fields})" if fields else "json", [one for _, columns in members for one in columns]


def _field(name: str, data_type: str | None) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)
    return f"{name if is_plain else double_quoted(name)} {data_type or 'json'}"
