"""Many aggregates of one table in few statements."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from seawall.warehouse.base import QueryFailed, Warehouse
from seawall.warehouse.syntax import Syntax

# Some warehouses return at most 1,664 values in a row.
_MEASURES_PER_STATEMENT = 1500

Measures = Mapping[str, Mapping[str, str]]
"""For each column, the name and the SQL of its aggregates."""


def count_where(condition: str) -> str:
    return f"count(case when {condition} then 1 end)"


def finite(number: str, sql: Syntax) -> str:
    """NaN sorts above every number. The bound also keeps the squares in an average from overflowing."""
    return f"case when abs({sql.as_float(number)}) < 1e100 then {number} end"


@dataclass
class Group:
    rows: int
    columns: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass
class Aggregator:
    warehouse: Warehouse
    relation: str
    failures: dict[str, str] = field(default_factory=dict)

    def whole(self, measures: Measures) -> Group:
        return self.grouped(measures, "0", "")[0]

    def grouped(self, measures: Measures, key: str, clauses: str) -> dict[int, Group]:
        """A column that cannot be measured goes into `failures`. A table that cannot be read raises."""
        groups: dict[int, Group] = {}
        for batch in _batches(measures):
            try:
                self._run(batch, key, clauses, groups)
            except QueryFailed as failure:
                self._run({}, key, clauses, groups)
                self._narrow(batch, failure, key, clauses, groups)
        return groups

    def _narrow(
        self, batch: Measures, failure: QueryFailed, key: str, clauses: str, groups: dict[int, Group]
    ) -> None:
        items = list(batch.items())
        if len(items) <= 1:
            self.failures |= dict.fromkeys(batch, failure.reason)
            return
        for half in (dict(items[: len(items) // 2]), dict(items[len(items) // 2 :])):
            try:
                self._run(half, key, clauses, groups)
            except QueryFailed as smaller:
                self._narrow(half, smaller, key, clauses, groups)

    def _run(self, batch: Measures, key: str, clauses: str, groups: dict[int, Group]) -> None:
        selected = [key, "count(*)", *(sql for measures in batch.values() for sql in measures.values())]
        listed = ", ".join(f"{sql} as seawall_{number}" for number, sql in enumerate(selected))
        for group_key, rows, *rest in self.warehouse.query(f"select {listed} from {self.relation} {clauses}"):
            group, values = groups.setdefault(int(group_key), Group(int(rows))), iter(rest)
            # Each statement has its own count of rows, as a loader may write between two of them.
            for column, measures in batch.items():
                group.columns[column] = {name: next(values) for name in measures} | {"rows": int(rows)}


def _batches(measures: Measures) -> Iterator[Measures]:
    batch: dict[str, Mapping[str, str]] = {}
    size = 0
    for column, own in measures.items():
        if size + len(own) > _MEASURES_PER_STATEMENT:
            yield batch
            batch, size = {}, 0
        batch[column] = own
        size += len(own)
    yield batch
