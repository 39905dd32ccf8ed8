"""What profiling learns about a table. The default of each attribute means that nothing is known."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple

from seawall.contracts.definitions import Scalar
from seawall.core.types import parse_type

HISTORY_DAYS = 30
Kind = Literal["text", "label", "integer", "decimal", "date", "timestamp", "json", "other"]
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("timestamp", "timestamptz", "timestampltz"), "timestamp"),
    **dict.fromkeys(("json", "jsonb", "variant"), "json"),
    "text": "text",
    "enum": "label",
    "uuid": "label",
    "date": "date",
    "float": "decimal",
}

_DATE = "[0-9]{4}-[01][0-9]-[0-3][0-9]"
_LOCAL_DATE = "[0-9]{1,2}[/.-][0-9]{1,2}[/.-][0-9]{4}|[0-9]{4}/[0-9]{1,2}/[0-9]{1,2}"
_CLOCK = "[ T][0-9]{1,2}:[0-9]{2}[0-9:.,]* ?(Z|UTC|[AP]M|[+-][0-9:]{2,5})?"

FORMATS = {
    "iso_timestamp": _DATE + _CLOCK,
    "iso_date": _DATE,
    "local_date": f"({_LOCAL_DATE})({_CLOCK})?",
    "epoch_seconds": "[12][0-9]{9}",
    "epoch_millis": "[12][0-9]{12}",
    "integer": "[+-]?[0-9]+",
    "decimal": "[+-]?[0-9]*[.][0-9]+([eE][+-]?[0-9]+)?",
    "boolean": "true|false|True|False|TRUE|FALSE",
    "uuid": "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    "json": "[{].*[}]|[{[].*[]]",
    "blank": " *",
}
"""Only the epochs overlap with another: each is also an integer."""
EPOCHS = ("epoch_seconds", "epoch_millis")
DATES = ("iso_timestamp", "iso_date", "local_date")

PERSONAL = "|".join(
    (
        ".*[^ @]@[^ @.]+[.][^ @0-9].*",  # e-mail address
        "(.*[^0-9])?[+][1-9][0-9 ()-]{7,18}[0-9]([^0-9].*)?",  # international phone number
        "(.*[^0-9a-zA-Z-])?(1[ .-])?([(][0-9]{3}[)] ?|[0-9]{3}[ .-])[0-9]{3}[ .-][0-9]{4}([^0-9a-fA-F-].*)?",
        "[(]?0[1-9][0-9]{0,3}[)]?[ /-]?[0-9]{3,4}[ -]?[0-9]{4}|0[1-9]([ .][0-9]{2}){4}|[0-9]{3}-[0-9]{4}",
        "[2-9][0-9]{9}",  # North American phone number without separators
        "[0-9]{3}-[0-9]{2}-[0-9]{4}",  # US social security number
        "[3-6][0-9]{3}([ -]?[0-9]{4}){2}[ -]?[0-9]{3,4}",  # payment card
        "[A-Z]{2}[0-9]{2}( ?[A-Z0-9]{4}){3,7}( ?[A-Z0-9]{1,3})?",  # IBAN
        "[0-9]{1,3}([.][0-9]{1,3}){3}|([0-9a-fA-F]{0,4}:){3,7}[0-9a-fA-F]{1,4}",  # IP address
    )
)


def kind_of(data_type: str | None, dialect: str) -> Kind:
    """Decides what is measured. Of `other`, only the nulls are."""
    parsed = parse_type(data_type or "", dialect)
    if parsed.array_shape:
        return "other"
    if parsed.family == "exact_number":
        return "integer" if parsed.scale <= 0 else "decimal"
    return _KINDS.get(parsed.family, "other")


class Day(NamedTuple):
    """The rows that arrived on one UTC day."""

    day: date
    rows: int
    null_counts: Mapping[str, int]
    means: Mapping[str, float]


@dataclass(frozen=True)
class History:
    column: str
    is_arrival_time: bool
    """False for an event's time or a date, which hides how long its row took to arrive."""
    whole_days: tuple[Day, ...] = ()
    """With the days on which nothing came, and without the table's first day, which may be partial."""
    busy_days: tuple[Day, ...] = ()
    """Every day with rows, today too."""
    age_minutes: float | None = None
    longest_gap_minutes: float | None = None


@dataclass(frozen=True)
class ColumnProfile:
    rows: int
    filled: int
    distinct: int | None = None
    is_personal: bool = False
    formats: Mapping[str, int] = field(default_factory=dict)
    is_small_set: bool = False
    """Whether it holds a few short values that repeat."""
    values: tuple[Scalar, ...] | None = None
    min: Scalar = None
    max: Scalar = None

    @property
    def null_rate(self) -> float | None:
        return (self.rows - self.filled) / self.rows if self.rows else None

    @property
    def is_unique(self) -> bool:
        return self.rows > 1 and self.distinct == self.rows


@dataclass(frozen=True)
class TableProfile:
    rows: int = 0
    columns: Mapping[str, ColumnProfile] = field(default_factory=dict)
    history: History | None = None
    failures: Mapping[str, str] = field(default_factory=dict)
    """Why a column could not be measured."""
