"""Profiles a relation inside the warehouse.

The first statement only counts. Values are asked for afterwards, and only where the user allows it.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import unquote

from seawall.contracts.definitions import Scalar
from seawall.core.tables import LiveTable
from seawall.onboarding.infer.aggregates import Aggregator, Group, count_where, finite
from seawall.onboarding.infer.column_names import (
    is_about_time,
    is_arrival_time,
    is_identifier,
    load_time_candidates,
)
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

MAX_SET_SIZE = 20
_MAX_VALUE_LENGTH = 64
UNIX_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001
_DAY = 86400
_FEW_DAYS = 5
_LONGEST_PACE = 35 * _DAY


def profile_table(
    warehouse: Warehouse,
    table: LiveTable,
    now: datetime,
    *,
    personal: Collection[str] = (),
    shown: Collection[str] = (),
    with_values: bool = False,
    loaded_at: str | None = None,
) -> TableProfile:
    """Values are read of the columns in `shown`, and `with_values` of all that do not look personal.

    Columns are named as the catalog does. Raises `QueryFailed`.
    """
    aggregator = Aggregator(warehouse, table.relation)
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

    load_time = choose_load_time(kinds, columns, counted.rows, loaded_at)
    history = read_history(aggregator, load_time, kinds, columns, now, loaded_at) if load_time else None
    return TableProfile(counted.rows, columns, history, aggregator.failures)


def _counts(column: str, kind: Kind, sql: Syntax) -> dict[str, str]:
    text = sql.as_text(column)
    counts = {"filled": f"count({column})"}
    if kind in ("text", "label", "integer"):
        counts["distinct"] = f"count(distinct {column})"
    if kind in ("text", "label", "json"):
        counts["personal"] = count_where(sql.matches.format(text, PERSONAL))
    if kind == "integer":
        counts["personal"] = count_where(f"{sql.as_float(column)} between 4e15 and 7e15")  # cards
    if kind in ("text", "label"):
        counts["longest"] = f"max(length({text}))"
    if kind == "text":
        counts |= {name: count_where(sql.matches.format(text, pattern)) for name, pattern in FORMATS.items()}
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
    is_few = 0 < counts.get("distinct", 0) <= min(MAX_SET_SIZE, counts["filled"] / 2)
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
        number = finite(sql.epoch.format(column) if kind in ("date", "timestamp") else column, sql)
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
        moment = UNIX_EPOCH + timedelta(seconds=float(value))
    except OverflowError:
        return None
    return moment.date().isoformat() if kind == "date" else moment.isoformat(timespec="seconds") + "Z"


def choose_load_time(
    kinds: Mapping[str, Kind], columns: Mapping[str, ColumnProfile], rows: int, declared: str | None
) -> str | None:
    times = [name for name in columns if kinds[name] in ("timestamp", "date")]
    if declared in times:
        return declared
    return next(
        iter(load_time_candidates(name for name in times if columns[name].filled >= 0.9 * rows)), None
    )


def read_history(
    aggregator: Aggregator,
    name: str,
    kinds: Mapping[str, Kind],
    columns: Mapping[str, ColumnProfile],
    now: datetime,
    declared: str | None,
) -> History:
    is_arrival = kinds[name] == "timestamp" and (name == declared or is_arrival_time(name))
    sql = aggregator.warehouse.syntax
    seconds = sql.epoch.format(sql.name(name))
    end = int((now - UNIX_EPOCH).total_seconds())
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
                from (select {finite(seconds, sql)} as seconds from {aggregator.relation}) as times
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
            {"mean": f"avg({sql.as_float(finite(sql.name(other), sql))})"}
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
            _day(number, groups.get(number, Group(0))) for number in range(first_whole_day, today)
        ),
        busy_days=tuple(_day(number, groups[number]) for number in sorted(groups)),
        age_minutes=age_minutes,
        longest_gap_minutes=None if gap is None else float(gap) / 60,
    )


def _day(number: int, group: Group) -> Day:
    measured = group.columns.items()
    return Day(
        (UNIX_EPOCH + timedelta(days=number)).date(),
        group.rows,
        {name: found["rows"] - int(found["filled"]) for name, found in measured},
        {name: float(found["mean"]) for name, found in measured if found.get("mean") is not None},
    )
