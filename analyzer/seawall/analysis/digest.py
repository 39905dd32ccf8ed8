"""Everything that a standup needs to know about drift."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from seawall.analysis.avoided_breaks import read_avoided_breaks
from seawall.analysis.backfill.pauses import Pause, unverified_backfills
from seawall.analysis.events import URGENT_FIRST, VIEW_FIELDS, event_columns, event_filter, events_of
from seawall.analysis.recovery import Recovery, recoveries_of, recovery_sql
from seawall.analysis.registry import read_registry
from seawall.analysis.status import latest_overrides, read_statuses, stale_sources
from seawall.analysis.violations import ContractReport, check_contracts, with_gates
from seawall.core.events import Event, Override, SourceStatus
from seawall.warehouse.record import Record

TREND_DAYS = 90


@dataclass(frozen=True)
class Digest:
    """Events and MTTR are of the chosen tiers. Pauses, overdue checks and violations are of every tier."""

    generated_at: datetime
    days: int
    tiers: Sequence[int]
    events: list[Event]
    sources: list[SourceStatus]
    contracts: ContractReport
    mttr: list[Recovery]
    other_tiers: list[Recovery]
    unowned_sources: list[str]
    unverified_backfills: list[Pause]
    breaks_avoided: int

    @property
    def unresolved(self) -> list[Event]:
        return [event for event in self.events if not event.is_resolved]

    @property
    def most_urgent_first(self) -> list[Event]:
        """The unresolved events."""
        return sorted(self.unresolved, key=_urgency)

    @property
    def unacknowledged(self) -> list[Event]:
        return [event for event in self.events if event.is_unacknowledged]

    @property
    def unacknowledged_24h(self) -> list[Event]:
        since = self.generated_at - timedelta(hours=24)
        return [event for event in self.unacknowledged if event.detected_at >= since]

    @property
    def oldest_unacknowledged(self) -> Event | None:
        return min(self.unacknowledged, key=lambda event: (event.detected_at, event.slo_tier), default=None)

    @property
    def paused(self) -> list[SourceStatus]:
        return [source for source in self.sources if source.is_paused]

    @property
    def held(self) -> list[SourceStatus]:
        """Not paused, and yet holding models."""
        return [source for source in self.sources if source.holds_unshielded]

    @property
    def overrides(self) -> list[Override]:
        return latest_overrides(self.sources, since=self.generated_at - timedelta(days=self.days))

    @property
    def stale_sources(self) -> list[SourceStatus]:
        return stale_sources(self.sources)

    @property
    def declared(self) -> list[SourceStatus]:
        return [source for source in self.sources if source.is_declared]

    @property
    def not_declared(self) -> list[SourceStatus]:
        return [source for source in self.sources if not source.is_declared]

    @property
    def misses_slo(self) -> bool:
        return any(row.is_above_slo or row.open_past_slo for row in self.mttr if row.days == self.days)


def _urgency(event: Event) -> tuple[object, ...]:
    is_breaking = event.change_class == "breaking"
    return (
        not event.is_pausing,
        event.slo_tier,
        not event.is_unacknowledged,
        not is_breaking,
        event.detected_at,
    )


def build_digest(record: Record, now: datetime, days: int, tiers: Sequence[int]) -> Digest:
    events, recoveries = _read_history(record, now, days, tiers)
    sources = read_statuses(record, now)
    registry = read_registry(record, undeclared=frozenset(s.source_id for s in sources if not s.is_declared))
    return Digest(
        generated_at=now,
        days=days,
        tiers=tiers,
        events=events,
        sources=sources,
        contracts=with_gates(record, check_contracts(record, registry, scan_data=False)),
        mttr=[row for row in recoveries if row.slo_tier in tiers],
        other_tiers=[row for row in recoveries if row.slo_tier not in tiers and row.days == days],
        unowned_sources=registry.unowned_sources,
        unverified_backfills=unverified_backfills(record, now - timedelta(days=days), sources),
        breaks_avoided=len(read_avoided_breaks(record, now - timedelta(days=days), now)),
    )


def _read_history(
    record: Record, now: datetime, days: int, tiers: Sequence[int]
) -> tuple[list[Event], list[Recovery]]:
    """Both in one statement, because each read of the view works through every event."""
    windows = {days, TREND_DAYS}
    earliest = record.warehouse.literal(now - timedelta(days=max(windows)))
    is_recent = event_filter(record, detected_since=now - timedelta(days=days))
    rows = record.query(f"""
        with
            recent as (
                select counts_toward_mttr, {", ".join(VIEW_FIELDS)}
                from {record.view("drift_events")}
                where resolved_at is null or resolved_at >= {earliest}
            ),
            listed as (
                select row_number() over (order by {URGENT_FIRST}) as place, {event_columns(record, now)}
                from recent as e
                where {event_filter(record, tiers=tiers)} and ({is_recent} or e.resolved_at is null)
            ),
            recoveries as ({recovery_sql(record, "recent", now, windows)})
        select listed.*, recoveries.* from listed full join recoveries on 1 = 0 order by place
    """)
    end = 1 + len(VIEW_FIELDS)
    events = events_of(record, now, [row[1:end] for row in rows if row[0]])
    return events, recoveries_of([row[end:] for row in rows if not row[0]], now, windows)
