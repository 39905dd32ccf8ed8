"""How drift has gone over the last weeks. The warehouse counts, so a long history costs nothing here."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple

from seawall.warehouse.record import Record

DETECTION_BOUNDS = (5, 15, 60, 240, 1440)
"""In minutes. One more bucket holds what took longer."""


class Week(NamedTuple):
    slo_tier: int
    monday: date


@dataclass(frozen=True)
class Trends:
    mondays: list[date]
    resolved: Counter[Week]
    """The events that count toward MTTR, by the week of their resolution."""
    minutes_to_resolve: dict[Week, float]
    by_type: Counter[tuple[str, int]]
    """Detected events, by change type and tier."""
    by_detection_time: Counter[tuple[int, int]]
    """Detected events, by the bucket of their longest possible time to detect, and by tier."""

    def mttr(self, week: Week) -> float | None:
        return self.minutes_to_resolve[week] / self.resolved[week] if self.resolved[week] else None


def measure_trends(record: Record, now: datetime, days: int) -> Trends:
    events, start = record.view("drift_events"), now - timedelta(days=days)
    since, first_monday = record.warehouse.literal(start), _monday(start.date())
    mondays = [first_monday + timedelta(weeks=n) for n in range((now.date() - first_monday).days // 7 + 1)]
    trends = Trends(mondays, Counter(), {}, Counter(), Counter())
    # By day, because a warehouse's week may start where a session parameter says.
    for tier, day, count, minutes in record.query(f"""
        select slo_tier, cast(resolved_at as date), count(*), sum(ttr_minutes)
        from {events} as events
        where counts_toward_mttr and resolved_at >= {since}
        group by 1, 2
    """):
        week = Week(tier, min(_monday(day), mondays[-1]))
        trends.resolved[week] += count
        trends.minutes_to_resolve[week] = trends.minutes_to_resolve.get(week, 0) + float(minutes)

    # In whole minutes: a check every five never starts on the very second.
    buckets = (f"when max_ttd_minutes < {bound + 0.5} then {n}" for n, bound in enumerate(DETECTION_BOUNDS))
    for change_type, tier, bucket, count in record.query(f"""
        select change_type, slo_tier,
            case {" ".join(buckets)} when max_ttd_minutes is not null then {len(DETECTION_BOUNDS)} end,
            count(*)
        from {events} as events
        where detected_at >= {since}
        group by 1, 2, 3
    """):
        trends.by_type[change_type, tier] += count
        if bucket is not None:
            trends.by_detection_time[bucket, tier] += count
    return trends


def _monday(day: date) -> date:
    return day - timedelta(days=day.weekday())
