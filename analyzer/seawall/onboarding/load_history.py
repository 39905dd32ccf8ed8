"""When a table's rows arrived: the load-time column, and the last 30 days by it."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from seawall.onboarding.aggregates import Aggregator, Group, finite
from seawall.onboarding.column_names import is_arrival_time, load_time_candidates
from seawall.onboarding.profile import HISTORY_DAYS, ColumnProfile, Day, History, Kind

UNIX_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001
_DAY = 86400
_FEW_DAYS = 5
_LONGEST_PACE = 35 * _DAY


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
