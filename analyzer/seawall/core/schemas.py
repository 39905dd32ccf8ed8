"""Tables and columns, as a catalog or a contract describes them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from seawall.core.errors import InputError
from seawall.core.types import parse_type

MAX_NESTING = 64


class TableAddress(NamedTuple):
    database: str
    schema: str
    name: str
    external_location: str | None = None
    """The file expression that stands in for the table, if one does."""

    def __str__(self) -> str:
        return self.external_location or f"{self.database}.{self.schema}.{self.name}"


class Column(NamedTuple):
    name: str
    """A nested field is named by its path: `address.zip`."""
    data_type: str | None
    """None in a contract that promises only that the column exists."""
    is_nullable: bool = True
    parent: str | None = None


@dataclass(frozen=True)
class LiveTable:
    relation: str
    """SQL that reads the table, with the catalog's own spelling."""
    columns: tuple[Column, ...]


@dataclass(frozen=True)
class MissingTable:
    """The schema can be seen, and the table is not in it."""

    detail: str = "no such table"


@dataclass(frozen=True)
class UnreadableTable:
    """The table may well exist, but nothing can be said about it."""

    reason: str


TableState = LiveTable | MissingTable | UnreadableTable


def with_nested_fields(columns: Iterable[Column], dialect: str, depth: int = 0) -> list[Column]:
    """Each column, followed by the fields that its type shows."""
    flattened = []
    for column in columns:
        flattened.append(column)
        if column.data_type and (fields := parse_type(column.data_type, dialect).fields):
            if depth == MAX_NESTING:
                raise InputError(f"a column's type is nested deeper than the limit of {MAX_NESTING} levels")
            children = (
                Column(f"{column.name}.{name}", text or None, True, column.name) for name, text in fields
            )
            flattened += with_nested_fields(children, dialect, depth + 1)
    return flattened
