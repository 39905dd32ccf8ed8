"""Which sources are due, worked out from the log alone, so that it needs no view and no state of its own."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from seawall.core.rules import rule_table
from seawall.record.scopes import Scope, read_scopes
from seawall.warehouse.record import Record

_MOST_SLACK = timedelta(seconds=45)


@dataclass(frozen=True)
class Schedule:
    intervals: list[float]
    """The poll intervals in use, in minutes."""
    scopes: list[Scope]

    def longest_due(self, now: datetime) -> float:
        """The `max_poll_minutes` that covers every due source, or 0 if there is none."""
        return max((minutes for minutes in self.intervals if self._is_due(minutes, now)), default=0)

    def next_due(self, now: datetime) -> datetime | None:
        return min((self._due_at(minutes, now) for minutes in self.intervals), default=None)

    def _is_due(self, minutes: float, now: datetime) -> bool:
        # A check is stamped seconds after its cron tick. Without slack, the next tick would be too early.
        return self._due_at(minutes, now) - min(timedelta(minutes=minutes) / 4, _MOST_SLACK) <= now

    def _due_at(self, minutes: float, now: datetime) -> datetime:
        covering = [scope for scope in self.scopes if scope.covers(minutes)]
        completed = [(s.completed, s.completed_at) for s in covering if s.completed and s.completed_at]
        if not completed:
            return now
        number, checked_at = max(completed)
        is_unfinished = any(scope.started > number for scope in covering)
        # A check from a machine whose clock is ahead must not put off the next one.
        if is_unfinished or checked_at > now + _MOST_SLACK:
            return now
        return checked_at + timedelta(minutes=minutes)


def read_schedule(record: Record) -> Schedule:
    defaults = {int(tier["slo_tier"]): float(tier["poll_minutes"]) for tier in rule_table("tiers")}
    is_declared = "not coalesce(is_undeclared, false)" if record.format_version >= 2 else "true"
    rows = record.query(f"""
        select distinct poll_minutes, coalesce(slo_tier, case when problems is null then 3 else 1 end)
        from (
            select *, row_number() over (partition by source_id order by revision desc) as recency
            from {record.log("sources")}
        ) as entries
        where recency = 1 and is_watched and {is_declared}
    """)
    intervals = {float(minutes or defaults[int(tier)]) for minutes, tier in rows}
    return Schedule(sorted(intervals), read_scopes(record))
