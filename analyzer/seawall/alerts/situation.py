"""The part of the record that alerts depend on: open incidents, and what has been said about them."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from typing import NamedTuple

from seawall.alerts.delivery_log import ANNOUNCEMENT_DAYS, Delivery, is_unresolved, live_rows, read_deliveries
from seawall.analysis.events import read_events
from seawall.analysis.status import read_statuses
from seawall.core.events import Event, SourceStatus
from seawall.warehouse.record import Record


class Source(NamedTuple):
    source_id: str
    slo_tier: int = 3
    owner: str | None = None
    pipeline_owner: str | None = None
    contact: str | None = None
    pipeline: str | None = None
    destination: str | None = None
    runbook: str | None = None
    notify: str | None = None


class NewVersion(NamedTuple):
    source_id: str
    old_version: str
    new_version: str
    published_at: datetime
    notes: list[str]


@dataclass(frozen=True)
class Incident:
    """The changes that one check found in one source, and those that superseded them."""

    key: str
    source_id: str
    events: list[Event]


@dataclass(frozen=True)
class Situation:
    identity: str
    """Tells this record from another project's, whose events may have the same ids."""
    target_name: str
    deliveries: list[Delivery]
    incidents: list[Incident]
    new_versions: list[NewVersion]
    sources: dict[str, Source]
    statuses: dict[str, SourceStatus]


def is_urgent(event: Event) -> bool:
    if event.resolution == "auto_migrated":
        return False
    had_paused = event.is_resolved and event.action == "pause_and_alert"
    return event.change_class == "breaking" or event.is_pausing or had_paused


def short_hash(*parts: str) -> str:
    return sha256(json.dumps(parts).encode()).hexdigest()[:20]


def read_situation(record: Record, now: datetime) -> Situation:
    identity = f"{record.warehouse.target.project_name} {record.schema}"
    deliveries = read_deliveries(record, now)
    incidents = _read_incidents(record, now, identity, deliveries)
    started_at = min(
        (each.first.recorded_at for each in deliveries if each.last.kind == "start"), default=now
    )
    since = max(started_at - timedelta(days=1), now - timedelta(days=ANNOUNCEMENT_DAYS))
    versions = _read_new_versions(record, since)
    sources, statuses = {}, {}
    if incidents or versions:
        rows = record.query(f"select {', '.join(Source._fields)} from {record.view('source_registry')}")
        sources = {row[0]: Source._make(row) for row in rows}
        statuses = {status.source_id: status for status in read_statuses(record, now)}
    return Situation(identity, record.target_name, deliveries, incidents, versions, sources, statuses)


def _read_incidents(record: Record, now: datetime, identity: str, told: list[Delivery]) -> list[Incident]:
    log = record.log("events")
    wanted = f"""
        with live_checks as (
            select source_id, revision from {log} as events where {is_unresolved(record, "events")}
            union
            select source_id, revision from {log}
            where event_id in (select event_id from ({live_rows(record, now)}) as live)
        )
        select event_id, revision from {log} inner join live_checks using (source_id, revision)
        union
        select event_id, revision from {log}
        where supersedes_event_id is not null and source_id in (select source_id from live_checks)
    """
    revisions: dict[str, int] = dict(record.query(wanted))
    if not revisions:
        return []
    found = read_events(record, now, f"e.event_id in (select event_id from ({wanted}) as wanted)").events
    events = {event.event_id: event for event in found if event.event_id in revisions}
    checks: dict[tuple[int, str], list[Event]] = {}
    for event in sorted(events.values(), key=lambda event: (event.column_name or "", event.event_id)):
        checks.setdefault((revisions[event.event_id], event.source_id), []).append(event)

    keys = {event_id: delivery.last.alert_key for delivery in told for event_id in delivery.event_ids}
    known, incidents = set(keys.values()), dict[str, Incident]()
    for (revision, source_id), changes in sorted(checks.items()):
        shared = f"seawall-{short_hash(identity, source_id, str(revision), str(changes[0].detected_at))}"
        fresh_keys = [keys[e.event_id] for e in changes if e.event_id in keys and not e.supersedes_event_id]
        for event in changes:
            earlier = events.get(event.supersedes_event_id or "")
            if earlier and keys.get(earlier.event_id) in known:
                keys.setdefault(event.event_id, keys[earlier.event_id])
                # A new change must not hide in an acknowledged incident, which notifies nobody.
                if not earlier.acknowledged_at:
                    fresh_keys.append(keys[event.event_id])
        for event in changes:
            key = keys.setdefault(event.event_id, fresh_keys[0] if fresh_keys else shared)
            incidents.setdefault(key, Incident(key, source_id, [])).events.append(event)
    return list(incidents.values())


def _read_new_versions(record: Record, since: datetime) -> list[NewVersion]:
    in_order = "over (partition by source_id order by published_at, contract_version)"
    rows = record.query(f"""
        select source_id, old_version, contract_version, published_at, details
        from (
            select source_id, contract_version, published_at, details,
                lag(contract_version) {in_order} as old_version,
                min(published_at) over (partition by source_id) as first_published_at
            from {record.view("contracts")}
            where published_at is not null
        ) as versions
        where published_at > first_published_at and published_at >= {record.warehouse.literal(since)}
        order by published_at
    """)
    return [NewVersion(source, old, new, at, _notes(details, new)) for source, old, new, at, details in rows]


def _notes(details: str | None, version: str) -> list[str]:
    changes = json.loads(details or "{}").get("changes")
    return [
        str(change[key])
        for change in (changes if isinstance(changes, list) else [])
        if isinstance(change, dict) and str(change.get("version")) == version
        for key in ("change", "reason")
        if change.get(key)
    ]
