"""What profiling learns about a table. The default of each attribute means that nothing is known."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple

from seawall.core.definitions import Scalar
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
