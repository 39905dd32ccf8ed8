"""How quickly each tier recovers from drift. The warehouse aggregates, in one pass over the events."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from seawall.core.clock import minutes_between
from seawall.core.rules import rule_table
from seawall.warehouse.base import Row
from seawall.warehouse.record import Record

_IS_COUNTED = "e.counts_toward_mttr and e.resolved_at >= w.starts_at"
_IS_OPEN = "e.resolved_at is null"
_IS_NEW = "e.detected_at >= w.starts_at"
_COUNTS = {
    "resolved": f"count(case when {_IS_COUNTED} then 1 end)",
    "open": f"count(case when {_IS_OPEN} then 1 end)",
    "breaches": f"count(case when {_IS_COUNTED} and e.resolved_at > e.slo_due_at then 1 end)",
    "open_past_slo": f"count(case when {_IS_OPEN} and e.slo_due_at < w.ends_at then 1 end)",
    "detected": f"count(case when {_IS_NEW} then 1 end)",
    "changed_sources": f"count(distinct case when {_IS_NEW} then e.source_id end)",
    "auto_migrated": f"count(case when {_IS_NEW} and e.resolution = 'auto_migrated' then 1 end)",
}
_MINUTES = ("mean_minutes", "median_minutes", "p90_minutes", "mean_tta_minutes", "max_ttd_minutes")


class Recovery(NamedTuple):
    """One tier over the last `days`. A time is None when there was nothing to measure."""

    slo_tier: int
    days: int
    slo_minutes: int | None
    """None for a tier that has until the end of the next business day."""
    resolved: int = 0
    open: int = 0
    breaches: int = 0
    open_past_slo: int = 0
    detected: int = 0
    changed_sources: int = 0
    auto_migrated: int = 0
    mean_minutes: float | None = None
    median_minutes: float | None = None
    p90_minutes: float | None = None
    mean_tta_minutes: float | None = None
    max_ttd_minutes: float | None = None
    oldest_open_minutes: float | None = None
    is_above_slo: bool = False


def recovery_sql(record: Record, events: str, now: datetime, windows: Collection[int]) -> str:
    """`events` has the rows of `drift_events` that are unresolved, or were resolved in the longest window."""
    literal, syntax = record.warehouse.literal, record.warehouse.syntax
    ttr = f"case when {_IS_COUNTED} then {syntax.as_float('e.ttr_minutes')} end"
    minutes = {
        "mean_minutes": f"avg({ttr})",
        "median_minutes": syntax.percentile.format(0.5, ttr),
        "p90_minutes": syntax.percentile.format(0.9, ttr),
        "mean_tta_minutes": "avg(case when e.acknowledged_at >= w.starts_at then e.tta_minutes end)",
        "max_ttd_minutes": f"max(case when {_IS_NEW} then e.max_ttd_minutes end)",
    }
    measures = _COUNTS | {name: minutes[name] for name in _MINUTES}
    window_rows = (
        f"select {days} as window_days, {literal(now - timedelta(days=days))} as starts_at, "
        f"{literal(now)} as ends_at"
        for days in windows
    )
    return f"""
        select e.slo_tier as tier, w.window_days,
            min(case when {_IS_OPEN} then e.detected_at end) as oldest_open,
            {", ".join(f"{sql} as of_{name}" for name, sql in measures.items())}
        from {events} as e
        cross join ({" union all ".join(window_rows)}) as w
        group by e.slo_tier, w.window_days
    """


def recoveries_of(rows: Iterable[Row], now: datetime, windows: Collection[int]) -> list[Recovery]:
    """One for every tier and window, also where `recovery_sql` found nothing."""
    slos = {int(row["slo_tier"]): int(row["slo_minutes"] or 0) or None for row in rule_table("tiers")}
    recoveries = {(tier, days): Recovery(tier, days, slos[tier]) for tier in slos for days in sorted(windows)}
    for tier, days, oldest_open, *values in rows:
        measured = dict(zip([*_COUNTS, *_MINUTES], values, strict=True))
        mean, slo = measured["mean_minutes"], slos[tier]
        measured |= {name: round(float(measured[name]), 2) for name in _MINUTES if measured[name] is not None}
        recoveries[tier, days] = recoveries[tier, days]._replace(
            **measured,
            oldest_open_minutes=oldest_open and round(minutes_between(oldest_open, now), 2),
            is_above_slo=mean is not None and slo is not None and mean > slo,
        )
    return list(recoveries.values())
