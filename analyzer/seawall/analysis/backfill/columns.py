"""Which column of the destination holds each column of the source, and which of them tells the time."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from seawall.core.errors import InputError, did_you_mean
from seawall.core.names import names_in, resolve_names
from seawall.core.schemas import Column
from seawall.core.types import parse_type

_ARRIVAL = re.compile(r"(?<![a-z])(?:load|sync|ingest|extract|emit|batch|receiv|insert|import)")
_NO_LOAD_TIME = re.compile(r"birth|expir|due|delet|cancel|schedul|valid|until|(?<![a-z])end")


class Side(NamedTuple):
    name: str
    data_type: str
    family: str
    is_single_precision: bool = False

    @property
    def is_number(self) -> bool:
        return self.family in ("exact_number", "float")

    @property
    def is_time(self) -> bool:
        return self.family in ("date", "timestamp", "timestamptz", "timestampltz")


class Pair(NamedTuple):
    source: Side
    destination: Side

    @property
    def is_renamed(self) -> bool:
        return self.source.name.lower() != self.destination.name.lower()

    @property
    def is_time(self) -> bool:
        return self.source.is_time and self.destination.is_time


def sides(columns: Iterable[Column], dialect: str) -> dict[str, Side]:
    found = {}
    for name, data_type, _, parent in columns:
        if parent is None:
            parsed = parse_type(data_type or "", dialect)
            family = "array" if parsed.array_shape else parsed.family
            found[name] = Side(name, data_type or "", family, parsed.type_name == "real")
    return found


class Pairing:
    def __init__(
        self, source: dict[str, Side], destination: dict[str, Side], renames: Sequence[tuple[str, str]]
    ) -> None:
        self.source, self.destination, self._renames = source, destination, renames
        partners = resolve_names(source, destination)
        for name in source:
            free = [other for other in destination if other not in partners.values()] if renames else []
            if name not in partners and (partner := self.find(name, free)):
                partners[name] = partner
        self.pairs = {n: Pair(side, destination[partners[n]]) for n, side in source.items() if n in partners}

    def find(self, written: str, names: Collection[str]) -> str | None:
        """The column that has this name, or the nearest one that it was renamed from or to."""
        spellings = [written]
        for spelling in spellings:
            if found := resolve_names([spelling], names):
                return found[spelling]
            for rename in self._renames:
                if spelling.lower() in map(str.lower, rename):
                    spellings += [name for name in rename if name not in spellings]
        return None

    def named_time(self, written: str) -> Pair:
        """`loaded_at`, or `_synced=loaded_at` where the destination has another name for it."""
        own, _, other = (written, "", "") if written in self.source else written.partition("=")
        return Pair(
            self._time_side(own.strip(), self.source, "source"),
            self._time_side(other.strip() or own.strip(), self.destination, "destination"),
        )

    def _time_side(self, written: str, columns: dict[str, Side], which: str) -> Side:
        times = [name for name, side in columns.items() if side.is_time]
        if (name := self.find(written.strip('"'), columns)) is None:
            raise InputError(
                f"--time-column: the {which} has no column '{written}'.{did_you_mean(written, times)} "
                "Where its name differs, write SOURCE_COLUMN=DESTINATION_COLUMN."
            )
        if name not in times:
            raise InputError(
                f"--time-column: {name} is {columns[name].data_type} in the {which}, not a timestamp or a "
                "date. Name another column, or pass --whole-tables."
            )
        return columns[name]

    def declared_time(self, expression: str) -> Pair | None:
        """A `loaded_at_field` can be SQL around the column, such as a cast."""
        for candidates in ([expression], names_in(expression)):
            names = {name for written in candidates if (name := self.find(written, self.source))}
            if len(names) == 1 and (pair := self.pairs.get(names.pop())) and pair.is_time:
                return pair
        return None

    def plausible_time(self) -> Pair | None:
        times = [pair for pair in self.pairs.values() if pair.is_time]
        arrivals = [pair for pair in times if _ARRIVAL.search(pair.source.name.lower())]
        others = [
            pair
            for pair in times
            if pair.source.family != "date" and not _NO_LOAD_TIME.search(pair.source.name.lower())
        ]
        candidates = arrivals or others
        return candidates[0] if len(candidates) == 1 else None
