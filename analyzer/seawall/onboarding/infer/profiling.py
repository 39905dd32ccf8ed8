"""Profiles a relation inside the warehouse.

The first statement only counts. Values are asked for afterwards, and only where the user allows it.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import unquote

from seawall.contracts.definitions import Scalar
from seawall.core.tables import LiveTable
from seawall.onboarding.infer.notes import is_about_time, is_arrival_time, is_identifier, load_time_candidates
from seawall.onboarding.infer.profile import (
    DATES,
    EPOCHS,
    FORMATS,
    HISTORY_DAYS,
    PERSONAL,
    ColumnProfile,
    Day,
    History,
    Kind,
    TableProfile,
    kind_of,
)
from seawall.warehouse.base import QueryFailed, Warehouse
from seawall.warehouse.syntax import Syntax

_MAX_SET_SIZE = 20
_MAX_VALUE_LENGTH = 64
_UNIX_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001
_DAY = 86400
_FEW_DAYS = 5
_LONGEST_PACE = 35 * _DAY

# Some warehouses return at most 1,664 values in a row.
_MEASURES_PER_STATEMENT = 1500

_Measures = Mapping[str, Mapping[str, str]]
"""For each column, the name and the SQL of its aggregates."""


@dataclass
class _Group:
    rows: int
    columns: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass
class _Aggregator:
    warehouse: Warehouse
    relation: str
    failures: dict[str, str] = field(default_factory=dict)

    def whole(self, measures: _Measures) -> _Group:
        return self.grouped(measures, "0", "")[0]

    def grouped(self, measures: _Measures, key: str, clauses: str) -> dict[int, _Group]:
        """A column that cannot be measured goes into `failures`. A table that cannot be read raises."""
        groups: dict[int, _Group] = {}
        for batch in _batches(measures):
            try:
                self._run(batch, key, clauses, groups)
            except QueryFailed as failure:
                self._run({}, key, clauses, groups)
                self._narrow(batch, failure, key, clauses, groups)
        return groups

    def _narrow(
        self, batch: _Measures, failure: QueryFailed, key: str, clauses: str, groups: dict[int, _Group]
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

    def _run(self, batch: _Measures, key: str, clauses: str, groups: dict[int, _Group]) -> None:
        selected = [key, "count(*)", *(sql for measures in batch.values() for sql in measures.values())]
        listed = ", ".join(f"{sql} as seawall_{number}" for number, sql in enumerate(selected))
        for group_key, rows, *rest in self.warehouse.query(f"select {listed} from {self.relation} {clauses}"):
            group, values = groups.setdefault(int(group_key), _Group(int(rows))), iter(rest)
            # Each statement has its own count of rows, as a loader may write between two of them.
            for column, measures in batch.items():
                group.columns[column] = {name: next(values) for name in measures} | {"rows": int(rows)}


def _batches(measures: _Measures) -> Iterator[_Measures]:
    batch: dict[str, Mapping[str, str]] = {}
    size = 0
    for column, own in measures.items():
        if size + len(own) > _MEASURES_PER_STATEMENT:
            yield batch
            batch, size = {}, 0
        batch[column] = own
        size += len(own)
    yield batch


def profile_table(
    warehouse: Warehouse,
    table: LiveTable,
    now: datetime,
    *,
    personal: Collection[str],
    shown: Collection[str],
    with_values: bool,
    loaded_at: str | None,
) -> TableProfile:
    """Values are read of the columns in `shown`, and `with_values` of all that do not look personal.

    Columns are named as the catalog does. Raises `QueryFailed`.
    """
    aggregator = _Aggregator(warehouse, table.relation)
    sql = warehouse.syntax
    kinds = {column.name: kind_of(column.data_type, warehouse.dialect) for column in table.columns}
    counted = aggregator.whole({name: _counts(sql.name(name), kind, sql) for name, kind in kinds.items()})
    if kinds and not counted.columns:
        raise QueryFailed(next(iter(aggregator.failures.values())))
    columns = {
        name: _from_counts(
            name, counts, name not in shown and (name in personal or bool(counts.get("personal")))
        )
        for name, counts in counted.columns.items()
    }

    wanted = {
        name: _values(name, kinds[name], column, sql)
        for name, column in columns.items()
        if column.filled and (name in shown or (with_values and not column.is_personal))
    }
    if wanted := {name: measures for name, measures in wanted.items() if measures}:
        for name, found in aggregator.whole(wanted).columns.items():
            columns[name] = _with_values(columns[name], kinds[name], found)

    load_time = _load_time(kinds, columns, counted.rows, loaded_at)
    history = _history(aggregator, load_time, kinds, columns, now, loaded_at) if load_time else None
    return TableProfile(counted.rows, columns, history, aggregator.failures)


def _counts(column: str, kind: Kind, sql: Syntax) -> dict[str, str]:
    text = sql.as_text(column)
    counts = {"filled": f"count({column})"}
    if kind in ("text", "label", "integer"):
        counts["distinct"] = f"count(distinct {column})"
    if kind in ("text", "label", "json"):
        counts["personal"] = _count_where(sql.matches.format(text, PERSONAL))
    if kind == "integer":
        counts["personal"] = _count_where(f"{sql.as_float(column)} between 4e15 and 7e15")  # cards
    if kind in ("text", "label"):
        counts["longest"] = f"max(length({text}))"
    if kind == "text":
        counts |= {name: _count_where(sql.matches.format(text, pattern)) for name, pattern in FORMATS.items()}
    return counts


def _from_counts(name: str, counts: dict[str, Any], is_personal: bool) -> ColumnProfile:
    formats = {form: int(counts[form]) for form in FORMATS if form in counts}
    if formats:
        is_time = is_about_time(name) or any(formats[form] for form in DATES)
        epochs = {form: formats.pop(form) for form in EPOCHS}
        if is_time:
            formats |= epochs | {"integer": formats["integer"] - sum(epochs.values())}
        formats["text"] = int(counts["filled"]) - sum(formats.values())
    # Values that do not repeat are records, not categories.
    is_few = 0 < counts.get("distinct", 0) <= min(_MAX_SET_SIZE, counts["filled"] / 2)
    return ColumnProfile(
        rows=counts["rows"],
        filled=int(counts["filled"]),
        distinct=int(counts["distinct"]) if "distinct" in counts else None,
        is_personal=is_personal,
        is_small_set=is_few and (counts.get("longest") or 0) <= _MAX_VALUE_LENGTH and not is_identifier(name),
        formats={form: count for form, count in formats.items() if count},
    )


def _values(name: str, kind: Kind, profile: ColumnProfile, sql: Syntax) -> dict[str, str]:
    column, measures = sql.name(name), {}
    if kind in ("integer", "decimal", "date", "timestamp"):
        number = _finite(sql.epoch.format(column) if kind in ("date", "timestamp") else column, sql)
        measures = {"min": f"min({number})", "max": f"max({number})"}
    if profile.is_small_set:
        text = sql.as_text(column)
        measures["values"] = sql.joined.format(f"replace(replace({text}, '%', '%25'), ',', '%2C')")
    return measures


def _with_values(profile: ColumnProfile, kind: Kind, found: dict[str, Any]) -> ColumnProfile:
    values: tuple[Scalar, ...] | None = None
    if found.get("values") is not None:
        texts = [unquote(text) for text in found["values"].split(",")]
        values = tuple(sorted(map(int, texts))) if kind == "integer" else tuple(sorted(texts))
    return replace(
        profile, values=values, min=_bound(found.get("min"), kind), max=_bound(found.get("max"), kind)
    )


def _bound(value: Any, kind: Kind) -> Scalar:
    if value is None or not math.isfinite(float(value)):
        return None
    if kind in ("integer", "decimal"):
        return int(value) if kind == "integer" else float(value)
    try:
        moment = _UNIX_EPOCH + timedelta(seconds=float(value))
    except OverflowError:
        return None
    return moment.date().isoformat() if kind == "date" else moment.isoformat(timespec="seconds") + "Z"


def _load_time(
    kinds: Mapping[str, Kind], columns: Mapping[str, ColumnProfile], rows: int, declared: str | None
) -> str | None:
    times = [name for name in columns if kinds[name] in ("timestamp", "date")]
    if declared in times:
        return declared
    candidates = load_time_candidates(name for name in times if columns[name].filled >= 0.9 * rows)
    return candidates[0] if candidates else None


def _history(
    aggregator: _Aggregator,
    name: str,
    kinds: Mapping[str, Kind],
    columns: Mapping[str, ColumnProfile],
    now: datetime,
    declared: str | None,
) -> History:
    is_arrival = kinds[name] == "timestamp" and (name == declared or is_arrival_time(name))
    sql = aggregator.warehouse.syntax
    seconds = sql.epoch.format(sql.name(name))
    end = int((now - _UNIX_EPOCH).total_seconds())
    today = end // _DAY
    start = (today - HISTORY_DAYS) * _DAY
    # All that is older shares one minute, which shows whether the table was there before the window.
    ((age, first, gap, gap_from_before),) = aggregator.warehouse.query(f"""
        select {end} - max(latest), min(latest),
            max(case when previous >= {start} then latest - previous end), max(latest - previous)
        from (
            select latest, lag(latest) over (order by latest) as previous
            from (
                select max(seconds) as latest
                from (select {_finite(seconds, sql)} as seconds from {aggregator.relation}) as times
                where seconds < {end + 1}
                group by floor(greatest(seconds, {start - 1}) / 60)
            ) as minutes
        ) as gaps
    """)
    age_minutes = None if age is None else max(float(age), 0) / 60
    if age is None or end - age < start:
        return History(name, is_arrival, age_minutes=age_minutes)

    measures = {
        other: {"filled": f"count({sql.name(other)})"}
        | (
            {"mean": f"avg({sql.as_float(_finite(sql.name(other), sql))})"}
            if kinds[other] in ("integer", "decimal") and not profile.is_personal
            else {}
        )
        for other, profile in columns.items()
    }
    clauses = f"where {seconds} >= {start} and {seconds} < {end + 1} group by 1"
    groups = aggregator.grouped(measures, f"floor({seconds} / {_DAY})", clauses)
    # A weekly or monthly load shows its pace only with the one before the window.
    if len(groups) <= _FEW_DAYS and gap_from_before is not None and gap_from_before <= _LONGEST_PACE:
        gap = gap_from_before
    first_whole_day = max(int(first // _DAY) + 1, today - HISTORY_DAYS)
    return History(
        name,
        is_arrival,
        whole_days=tuple(
            _day(number, groups.get(number, _Group(0))) for number in range(first_whole_day, today)
        ),
        busy_days=tuple(_day(number, groups[number]) for number in sorted(groups)),
        age_minutes=age_minutes,
        longest_gap_minutes=None if gap is None else float(gap) / 60,
    )


def _day(number: int, group: _Group) -> Day:
    measured = group.columns.items()
    return Day(
        (_UNIX_EPOCH + timedelta(days=number)).date(),
        group.rows,
        {name: found["rows"] - int(found["filled"]) for name, found in measured},
        {name: float(found["mean"]) for name, found in measured if found.get("mean") is not None},
    )


def _count_where(condition: str) -> str:
    return f"count(case when {condition} then 1 end)"


def _finite(number: str, sql: Syntax) -> str:
    """NaN sorts above every number. The bound also keeps the squares in an average from overflowing."""
    return f"case when abs({sql.as_float(number)}) < 1e100 then {number} end"
