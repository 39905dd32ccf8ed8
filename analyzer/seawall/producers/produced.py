"""The schema that a producer's branch would give. Every kind of input is read into this."""

from collections.abc import Callable
from dataclasses import dataclass, field

from seawall.contracts.definitions import Field
from seawall.contracts.odcs.vocabulary import checked_type, foreign_type
from seawall.core.errors import NOWHERE, Place
from seawall.core.tables import Column
from seawall.core.types import ParsedType, matches, parse_type
from seawall.producers.data.kinds import kind_of_type
from seawall.producers.data.tables import DataTable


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
