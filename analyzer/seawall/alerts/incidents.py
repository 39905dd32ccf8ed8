"""Which events are one incident."""

import json
import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from seawall.alerts.delivery_log import Delivery, live_rows
from seawall.core.events import Event
from seawall.record.events import read_events, unresolved_sql
from seawall.warehouse.record import Record

_LOST_SCHEMA = re.compile(r"schema (.+) does not exist or this role cannot see it", re.DOTALL)


@dataclass(frozen=True)
class Incident:
    """The changes that one check found in one source or from one cause, and those that superseded them."""

    key: str
    events: list[Event]


def short_hash(*parts: str) -> str:
    return sha256(json.dumps(parts).encode()).hexdigest()[:20]


def lost_schema(event: Event) -> str | None:
    """`database.schema`, for a table that went with its whole schema."""
    found = event.change_type == "table_drop" and _LOST_SCHEMA.fullmatch(event.hint or "")
    return found[1] if found else None


def _cause(event: Event, relations: Mapping[str, Hashable]) -> Hashable:
    """Events of one check that have the same cause are one incident, whatever their sources."""
    relation = relations.get(event.source_id, event.source_id)
    return lost_schema(event) or (relation, event.change_type, event.column_name, event.gate_name)


def read_incidents(
    record: Record, now: datetime, identity: str, told: list[Delivery], relations: Mapping[str, Hashable]
) -> list[Incident]:
    log = record.log("events")
    # One check can write several revisions. Format 1 does not say which.
    columns = f"event_id, revision, {'check_id' if record.format_version > 1 else 'revision'} as found_by"
    wanted = f"""
        with live_checks as (
            select source_id, revision from ({unresolved_sql(record, log)}) as events
            union
            select source_id, revision from {log} as events
            where event_id in (select event_id from ({live_rows(record, now)}) as live)
        )
        select {columns} from {log} as events inner join live_checks using (source_id, revision)
        union
        select {columns} from {log} as events
        where supersedes_event_id is not null and source_id in (select source_id from live_checks)
    """
    origins = {event_id: (revision, check or revision) for event_id, revision, check in record.query(wanted)}
    if not origins:
        return []
    found = read_events(record, now, f"e.event_id in (select event_id from ({wanted}) as wanted)").events
    events = {event.event_id: event for event in found if event.event_id in origins}
    checks: dict[tuple[int, str], list[Event]] = {}
    for event in sorted(events.values(), key=lambda event: (event.column_name or "", event.event_id)):
        checks.setdefault((origins[event.event_id][0], event.source_id), []).append(event)
    causes = {key: (origins[key][1], _cause(event, relations)) for key, event in events.items()}

    # An event stays under the key that it was first sent with.
    keys = {event_id: delivery.last.alert_key for delivery in told for event_id in delivery.event_ids}
    known, incidents = set(keys.values()), dict[str, Incident]()
    by_cause = {
        causes[key]: keys[key] for key in keys if key in events and not events[key].supersedes_event_id
    }
    for (revision, source_id), changes in sorted(checks.items()):
        fresh_keys = [keys[e.event_id] for e in changes if e.event_id in keys and not e.supersedes_event_id]
        for event in changes:
            earlier = events.get(event.supersedes_event_id or "")
            if earlier and keys.get(earlier.event_id) in known:
                keys.setdefault(event.event_id, keys[earlier.event_id])
                # A new change must not hide in an acknowledged incident, which notifies nobody.
                if not earlier.acknowledged_at:
                    fresh_keys.append(keys[event.event_id])
        fresh_keys += [by_cause[causes[e.event_id]] for e in changes if causes[e.event_id] in by_cause]
        fresh_keys.append(
            f"seawall-{short_hash(identity, source_id, str(revision), str(changes[0].detected_at))}"
        )
        for event in changes:
            key = keys.setdefault(event.event_id, fresh_keys[0])
            incidents.setdefault(key, Incident(key, [])).events.append(event)
            if key == fresh_keys[0] and key not in known:
                by_cause.setdefault(causes[event.event_id], key)
    return list(incidents.values())
