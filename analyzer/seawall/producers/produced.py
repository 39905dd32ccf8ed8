"""The schema that a producer's branch would give, and what the readers of every kind of input share."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from seawall.contracts.definitions import Field
from seawall.contracts.odcs.vocabulary import checked_type, foreign_type
from seawall.core.errors import NOWHERE, CouldNotCheck, Place, UnreadableFile
from seawall.core.phrases import grouped
from seawall.core.tables import MAX_NESTING, Column, with_nested_fields
from seawall.core.types import ParsedType, matches, parse_type

_NULL_PARTITIONS = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")

_KIND_OF_FAMILY = {
    **{name: name for name in ("float", "boolean", "date", "uuid")},
    **dict.fromkeys(("timestamp", "timestamptz", "timestampltz", "any_timestamp", "any_date"), "timestamp"),
    **dict.fromkeys(("time", "timetz", "any_time"), "time"),
    **dict.fromkeys(("struct", "map"), "object"),
    **dict.fromkeys(("array", "vector"), "array"),
    **dict.fromkeys(("json", "jsonb", "variant", "union"), "any"),
    "any_integer": "integer",
}


class DataTable(NamedTuple):
    name: str
    path: Path
    files: list[Path]
    format: str

    def partition_of(self, file: Path) -> dict[str, str | None]:
        """The values in Hive's folder names, such as `day=2031-04-09`."""
        folders = file.relative_to(self.path).parts[:-1]
        pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
        return {name: None if value in _NULL_PARTITIONS else value for name, value in pairs}


@dataclass(frozen=True)
class ProducedColumn:
    name: str
    """A nested field is named by its path, and follows its parent: `address.zip`."""
    data_type: str | None
    """As `core.types.parse_type` reads it in the schema's dialect. None if it could not be worked out."""
    is_nullable: bool | None = True
    """None where the input does not say, as in a CSV file."""
    place: Place = NOWHERE
    """The statement or declaration that last set its name, type or nullability."""
    former_names: tuple[str, ...] = ()
    parent: str | None = None
    could_be: frozenset[str] | None = None
    """Set where `data_type` is only a guess from values (CSV, JSON): the kinds of type that they all fit.
    Ask `fits` then, instead of comparing types."""

    def fits(self, declared: ParsedType) -> bool:
        """Whether the values that the type was guessed from could be of the contract's type."""
        kinds = {kind_of_type(member) for member in declared.alternatives or (declared,)}
        return self.could_be is not None and bool(kinds & {"any", *self.could_be})

    def as_column(self) -> Column:
        return Column(self.name, self.data_type, self.is_nullable is not False, self.parent)


@dataclass(frozen=True)
class ProducedTable:
    name: str
    namespace: str | None
    """Its schema, or a message's package."""
    columns: tuple[ProducedColumn, ...]
    place: Place = NOWHERE
    former_names: tuple[str, ...] = ()
    dropped_columns: dict[str, Place] = field(default_factory=dict)
    """Where each name was last dropped, also one that a later column has taken."""
    primary_key: tuple[str, ...] = ()
    files: DataTable | None = None
    """Where its rows are, if it is a fixture."""

    def column(self, path: str) -> ProducedColumn | None:
        """In any case, unless two columns differ only in that."""
        alike = self._by_lower_name.get(path.lower(), [])
        return next((column for column in alike if column.name == path or len(alike) == 1), None)

    def dropped_at(self, path: str) -> Place | None:
        return next((at for name, at in self.dropped_columns.items() if name.lower() == path.lower()), None)

    @cached_property
    def _by_lower_name(self) -> dict[str, list[ProducedColumn]]:
        return grouped(self.columns, lambda column: column.name.lower())


@dataclass(frozen=True)
class Unverified:
    """A statement that was not understood."""

    place: Place
    text: str
    reason: str
    tables: frozenset[str] | None
    """Those that it may change, in lower case, by their final names and with no schema. None for any."""
    waiver: str | None = None
    """The reason given in the comment that waives it."""
    is_broken: bool = False
    """It is not valid SQL at all."""


@dataclass(frozen=True)
class ProducedSchema:
    dialect: str
    """For types: duckdb, postgres or snowflake. Other systems' types are translated into one of these."""
    tables: tuple[ProducedTable, ...]
    dropped_tables: dict[str, Place] = field(default_factory=dict)
    """By lower-case name, with no schema."""
    unverified: tuple[Unverified, ...] = ()
    translated: Callable[[str], str] = field(default=str, compare=False)
    """From a type as the producer's own system spells it to the one that its columns are given here."""
    left_out: tuple[Unverified, ...] = ()
    """Changes in files that lie among the migrations, but are not run."""

    def promised_type(self, field: Field) -> str | None:
        """A physical type that only the producer's own system knows, such as `mediumtext`, is exact here."""
        physical = foreign_type(field)
        is_native = physical and parse_type(self.translated(physical), self.dialect).is_known
        return physical if is_native else checked_type(field)

    def keeps(self, promised: str, column: ProducedColumn) -> bool:
        """A contract may spell a type as the migration does: MySQL's `timestamp` is one with a time zone."""
        actual = parse_type(column.data_type or "", self.dialect)
        spellings = (promised, self.translated(promised))
        return any(matches(parse_type(text, self.dialect), actual) for text in spellings)


def produced_columns(
    columns: Iterable[Column], dialect: str, place: Place, *, is_view: bool = False
) -> tuple[ProducedColumn, ...]:
    """A catalog calls every nested field and every column of a view nullable, which says nothing."""
    return tuple(
        ProducedColumn(
            c.name, c.data_type, None if c.parent or is_view else c.is_nullable, place, parent=c.parent
        )
        for c in with_nested_fields(columns, dialect)
    )


def kind_of_type(parsed: ParsedType) -> str:
    """Whatever has no form of its own in a text file, such as an enum or an address, is `text`."""
    if parsed.array_shape:
        return "array"
    if parsed.family == "exact_number":
        is_decimal = parsed.type_name == "decimal" and (parsed.scale > 0 or not parsed.has_written_parameters)
        return "decimal" if is_decimal else "integer"
    return _KIND_OF_FAMILY.get(parsed.family, "text")


def missing_extra(extra: str) -> CouldNotCheck:
    from seawall.core.requirements import how_to_install

    return CouldNotCheck(f"Reading {extra.title()} needs the `{extra}` extra. {how_to_install(extra)}")


def too_deep(place: Place) -> UnreadableFile:
    return UnreadableFile(place, f"nested deeper than the limit of {MAX_NESTING} levels", "Flatten it.")


@contextmanager
def reading_json(name: str) -> Iterator[None]:
    """Gives each way in which the decoder fails its place and its fix."""
    try:
        yield
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg.removesuffix(' at').lower()}"
        fix = "Look for a missing or trailing comma, a single quote, a comment or a merge conflict."
        raise UnreadableFile(Place(name, error.lineno, error.colno), cause, fix) from None
    except ValueError:
        fix = "Shorten it, or put it in quotes."
        raise UnreadableFile(Place(name), "holds a number that is too long", fix) from None
    except RecursionError:
        raise too_deep(Place(name)) from None
