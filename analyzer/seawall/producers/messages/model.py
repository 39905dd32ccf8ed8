"""What the three formats have in common."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from seawall.core.errors import Place
from seawall.warehouse.syntax import single_quoted


@dataclass(frozen=True)
class Message:
    """A top-level record, schema or message."""

    name: str
    namespace: str | None
    path: Path
    place: Place
    definition: Any
    """In its format's own model."""
    former_names: tuple[str, ...] = ()


class Member(NamedTuple):
    name: str
    shape: "Shape"
    is_nullable: bool
    place: Place
    former_names: tuple[str, ...] = ()


class Struct(NamedTuple):
    identity: object
    """Equal for each use of one definition, which shows recursion."""
    members: Callable[[], Iterable[Member]]


class ListOf(NamedTuple):
    identity: object
    item: Callable[[], "Shape"]


class MapOf(NamedTuple):
    identity: object
    key: str
    value: Callable[[], "Shape"]


class OneOf(NamedTuple):
    branches: tuple[tuple[str, "Shape"], ...]


Shape = str | Struct | ListOf | MapOf | OneOf | None
"""Text is a DuckDB type with no parts. None is a type that cannot be known."""


class Direction(NamedTuple):
    """Which version writes the data, and which reads it."""

    writer: str
    reader: str

    def order(self, old: Any, new: Any) -> tuple[Any, Any]:
        """The writer, then the reader."""
        return (old, new) if self.writer == "old" else (new, old)

    def in_new(self, writer: Place, reader: Place) -> Place:
        return reader if self.writer == "old" else writer


BACKWARD = Direction("old", "new")
FORWARD = Direction("new", "old")


class Break(NamedTuple):
    place: Place
    """In the new version."""
    code: str
    column: str
    """Empty for the message as a whole."""
    cause: str
    fix: str


def enum_type(labels: Iterable[str]) -> str:
    quoted = ", ".join(map(single_quoted, labels))
    return f"enum({quoted})" if quoted else "varchar"


def child(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name
