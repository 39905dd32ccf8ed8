"""Everything that the report shows, read in one go so that the warehouse can be closed before it is drawn."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from seawall.alerts.undelivered import Undelivered, check_deliveries
from seawall.analysis.avoided_breaks import AvoidedBreak, read_avoided_breaks
from seawall.analysis.contract_versions import ContractVersion, read_contract_versions
from seawall.analysis.digest import TREND_DAYS, Digest, build_digest
from seawall.analysis.events import event_filter, read_events
from seawall.analysis.gates.days import GateDays, read_gate_days
from seawall.analysis.histories import Histories, read_histories
from seawall.analysis.pins import PinnedVersion, pinned_versions
from seawall.analysis.remaps import Remap, read_remaps
from seawall.analysis.source_facts import SourceFacts, read_source_facts
from seawall.analysis.trends import Trends, measure_trends
from seawall.core.events import TIERS, Event
from seawall.warehouse.record import Record

RECENT_DAYS = 7
GATE_DAYS = 28
OLDER_EVENTS = 15_000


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
