"""Everything that the report shows, read in one go so that the warehouse can be closed before it is drawn."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from seawall.alerts.undelivered import Undelivered, check_deliveries
from seawall.consumers.pinned import PinnedVersion, pinned_versions
from seawall.core.events import TIERS, Event
from seawall.core.tables import Column
from seawall.digest.digest import TREND_DAYS, AvoidedBreak, Digest, build_digest, read_avoided_breaks
from seawall.gates.review import GateDays, read_gate_days
from seawall.record.contract_versions import ContractVersion, read_contract_versions
from seawall.record.events import event_filter, read_events
from seawall.record.histories import Histories, read_histories
from seawall.record.registry import RegistryEntry, Remap, read_entries, read_remaps
from seawall.warehouse.record import Record

RECENT_DAYS = 7
GATE_DAYS = 28
OLDER_EVENTS = 15_000

DETECTION_BOUNDS = (5, 15, 60, 240, 1440)
"""In minutes. One more bucket holds what took longer."""


class Certification(NamedTuple):
    status: str
    reason: str | None
    measured_at: datetime
    row_count: int | None
    quarantined_row_count: int | None
    contract_version: str | None


@dataclass(frozen=True)
class SourceFacts:
    """Each is by source id."""

    entries: dict[str, RegistryEntry]
    columns: dict[str, list[Column]]
    certifications: dict[str, Certification]
    readers: dict[str, dict[str, datetime | None]]
    """When each team was last seen reading it, in a build or a query log."""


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


@dataclass(frozen=True)
class Report:
    project_name: str
    project_dir: Path
    target_name: str
    digest: Digest
    """Of every tier."""
    events: list[Event]
    """The unresolved ones by urgency, and then the newest."""
    events_left_out: int
    histories: Histories
    trends: Trends
    gates: GateDays
    avoided_breaks: list[AvoidedBreak]
    facts: SourceFacts
    versions: dict[str, list[ContractVersion]]
    pins: list[PinnedVersion]
    remaps: list[Remap]
    undelivered: list[Undelivered]

    @property
    def now(self) -> datetime:
        return self.digest.generated_at

    @property
    def recent_events(self) -> list[Event]:
        since = self.now - timedelta(days=RECENT_DAYS)
        return [event for event in self.digest.events if event.detected_at >= since]

    @property
    def watched(self) -> set[str]:
        """Events outlive a source that was removed from the project."""
        return {source.source_id for source in self.digest.sources}

    @property
    def contracted(self) -> set[str]:
        live = {source for source, versions in self.versions.items() if any(v.is_live for v in versions)}
        return live & {source.source_id for source in self.digest.declared}


def read_report(record: Record, now: datetime, older_events: int | None = OLDER_EVENTS) -> Report:
    """Unresolved and recent events are always there. `older_events` limits the rest; None is no limit."""
    digest = build_digest(record, now, RECENT_DAYS, TIERS)
    is_recent = event_filter(record, detected_since=now - timedelta(days=RECENT_DAYS))
    older = read_events(record, now, f"e.resolved_at is not null and not ({is_recent})", older_events)
    # On a server, an old event may have been resolved between the two reads.
    events = {event.event_id: event for event in [*digest.most_urgent_first, *digest.events, *older.events]}
    target = record.warehouse.target
    return Report(
        project_name=target.project_name,
        project_dir=target.project_dir,
        target_name=record.target_name,
        digest=digest,
        events=list(events.values()),
        events_left_out=older.total - len(older.events),
        histories=read_histories(record),
        trends=measure_trends(record, now, TREND_DAYS),
        gates=read_gate_days(record, now, GATE_DAYS),
        avoided_breaks=read_avoided_breaks(record, now - timedelta(days=TREND_DAYS), now),
        facts=read_source_facts(record),
        versions=read_contract_versions(record),
        pins=pinned_versions(record, None, now.date()),
        remaps=read_remaps(record),
        undelivered=check_deliveries(record, now, digest.unresolved).undelivered,
    )


def read_source_facts(record: Record) -> SourceFacts:
    certifications = record.query(f"""
        select source_id, {", ".join(Certification._fields)} from {record.view("certifications")}
        where is_latest
    """)
    columns: dict[str, list[Column]] = defaultdict(list)
    for source_id, *column in record.query(f"""
        select source_id, column_name, data_type, is_nullable from {record.view("current_columns")}
        order by ordinal_position
    """):
        columns[source_id].append(Column(*column))
    readers: dict[str, dict[str, datetime | None]] = defaultdict(dict)
    for source_id, team, last_seen in record.query(f"""
        select source_id, min(consumer_team), max(last_seen) from {record.log("sightings")}
        group by source_id, lower(consumer_team)
    """):
        readers[source_id][team] = last_seen
    return SourceFacts(
        entries=read_entries(record),
        columns=dict(columns),
        certifications={row[0]: Certification._make(row[1:]) for row in certifications},
        readers=dict(readers),
    )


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
