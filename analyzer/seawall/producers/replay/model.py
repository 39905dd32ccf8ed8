"""What the replay keeps. All of it is immutable, so that a snapshot for ROLLBACK copies only a few dicts."""

from collections.abc import Mapping
from itertools import count
from typing import Literal, NamedTuple

from seawall.core.errors import Place
from seawall.producers.statements import Statement

new_id = count(1).__next__

Values = tuple[str | int, ...]
"""All that an expression may give. True and false are 1 and 0."""
UNREAD = "\0"
"""Stands for a value, or a piece of a text, that is known only when the migration runs."""
CURRENT_SCHEMA = f"{UNREAD}schema"
NULL = f"{UNREAD}null"


class Doubt(NamedTuple):
    statement: Statement
    reason: str
    is_broken: bool = False


class ColumnType(NamedTuple):
    text: str | None
    user_type: int | None = None
    """The id of an enum, a domain or a composite type, which may change after the column is made."""
    array_suffix: str = ""


UNKNOWN = ColumnType(None)


class Column(NamedTuple):
    id: int
    name: str
    type: ColumnType
    is_nullable: bool
    place: Place
    former_names: tuple[str, ...] = ()
    is_local: bool = True
    """False if the table has it only by inheritance."""
    computed_from: frozenset[int] = frozenset()
    calls: frozenset[str] = frozenset()
    """The names in a generated column's expression."""
    former_shapes: frozenset[tuple[ColumnType, bool]] = frozenset()
    """Each type that it has had, with whether it was nullable then."""


class ViewQuery(NamedTuple):
    text: str
    names: tuple[str, ...]
    """Of the columns that it gave when the view was made."""
    statement: Statement
    search_path: tuple[str | None, ...]


class Table(NamedTuple):
    id: int
    name: str
    schema: str | None
    place: Place
    columns: tuple[Column, ...] = ()
    kind: Literal["table", "view", "partition"] = "table"
    database: str | None = None
    former_names: tuple[str, ...] = ()
    dropped_columns: Mapping[str, Place] = {}
    primary_key: tuple[str, ...] = ()
    primary_key_name: str | None = None
    parents: tuple[int, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    query: ViewQuery | None = None
    reads: frozenset[int] = frozenset()
    """For a view, the ids of the tables and columns that its query names."""

    def shape(self) -> object:
        return (
            self.name,
            self.schema,
            [(column.name, column.type, column.is_nullable) for column in self.columns],
        )

    def with_column(self, column: Column) -> "Table":
        def successor(old: Column) -> Column:
            if (shape := (old.type, old.is_nullable)) == (column.type, column.is_nullable):
                return column
            return column._replace(former_shapes=old.former_shapes | {shape})

        columns = (successor(old) if old.id == column.id else old for old in self.columns)
        return self._replace(columns=tuple(columns))


class UserType(NamedTuple):
    id: int
    name: str
    schema: str | None
    labels: tuple[str, ...] | None = None
    base: ColumnType | None = None
    """What a domain stands for."""
    is_nullable: bool = True
    fields: tuple[tuple[str, ColumnType], ...] | None = None
