"""The part of the record that alerts depend on: open incidents, and what has been said about them."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from seawall.alerts.delivery_log import ANNOUNCEMENT_DAYS, Delivery, read_deliveries
from seawall.alerts.gaps import Gap, read_gaps
from seawall.alerts.incidents import Incident, read_incidents
from seawall.core.events import Event, SourceStatus
from seawall.record.status import read_statuses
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
    former_ids: list[str]
    """What dbt has called the source. It may have been announced under one of them."""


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
    gaps: list[tuple[str, Gap]]

    def source(self, source_id: str, slo_tier: int = 3) -> Source:
        """`slo_tier` is for one that is no longer watched."""
        return self.sources.get(source_id) or Source(source_id, slo_tier)

    def is_declared(self, source_id: str) -> bool:
        return source_id not in self.statuses or self.statuses[source_id].check_status != "not_declared"


def is_urgent(event: Event) -> bool:
    if event.resolution == "auto_migrated":
        return False
    had_paused = event.is_resolved and event.action == "pause_and_alert"
    return event.change_class == "breaking" or event.is_pausing or had_paused


def read_situation(record: Record, now: datetime) -> Situation:
    identity = f"{record.warehouse.target.project_name} {record.schema}"
    deliveries = read_deliveries(record, now)
    rows = record.query(f"""
        select {", ".join(Source._fields)}, external_location, database_name, schema_name, table_name
        from {record.view("source_registry")}
    """)
    sources = {row[0]: Source._make(row[:-4]) for row in rows}
    relations = {row[0]: row[-4] or tuple(map(_caseless, row[-3:])) for row in rows}
    incidents = read_incidents(record, now, identity, deliveries, relations)
    started_at = min(
        (each.first.recorded_at for each in deliveries if each.last.kind == "start"), default=now
    )
    since = max(started_at - timedelta(days=1), now - timedelta(days=ANNOUNCEMENT_DAYS))
    versions = _read_new_versions(record, since)
    statuses = {status.source_id: status for status in read_statuses(record, now)}
    gaps = read_gaps(record, now, statuses.values())
    return Situation(identity, record.target_name, deliveries, incidents, versions, sources, statuses, gaps)


def _caseless(name: str | None) -> str:
    return (name or "").lower()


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
        where published_at > first_published_at and old_version <> contract_version
            and published_at >= {record.warehouse.literal(since)}
        order by published_at
    """)
    former_ids = _read_former_ids(record) if rows and record.format_version > 1 else {}
    return [
        NewVersion(source, old, new, at, _notes(details, new), former_ids.get(source, []))
        for source, old, new, at, details in rows
    ]


def _read_former_ids(record: Record) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for first_id, label in record.query(
        f"select source_id, label from {record.log('labels')} order by revision"
    ):
        names.setdefault(first_id, [first_id]).append(label)
    return {ids[-1]: ids[:-1] for ids in names.values()}


def _notes(details: str | None, version: str) -> list[str]:
    changes = json.loads(details or "{}").get("changes")
    return [
        str(change[key])
        for change in (changes if isinstance(changes, list) else [])
        if isinstance(change, dict) and str(change.get("version")) == version
        for key in ("change", "reason")
        if change.get(key)
    ]
