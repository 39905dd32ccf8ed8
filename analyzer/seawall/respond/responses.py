"""Acknowledging, accepting and remapping. Each appends to the log; the views work out what follows."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal, NamedTuple

from seawall.contracts.comparison import Violation
from seawall.core.errors import InputError, SeawallError
from seawall.core.events import Event
from seawall.record.events import Selection, read_events, select_events
from seawall.record.registry import read_registry
from seawall.record.violations import check_contracts
from seawall.respond.remaps import Confirmation, confirm_renames, record_remaps
from seawall.warehouse.record import Record, append_rows

Action = Literal["ack", "resolve"]


class Response(NamedTuple):
    source_id: str
    acknowledged: list[Event]
    accepted: list[Event]
    untouched: list[Event]
    """Someone had already done it."""
    still_pausing: list[Event]
    violations: list[Violation]
    """Where the contract disagrees with the table, after something was accepted."""
    remapped: Confirmation | None = None
    """With it, `accepted` are the events that the remap resolved."""
    left_open: tuple[Event, ...] = ()
    """Those that a remap was asked for, and that are no rename."""
    is_closed: bool = False
    """Whether the source was no longer declared, and is now no longer watched."""


def respond(
    record: Record, reference: str, action: Action, *, by: str, note: str | None, now: datetime
) -> Response:
    source_id, events = _events_meant(record, select_events(record, reference), now)
    unresolved = [event for event in events if not event.is_resolved]
    acknowledged = [event for event in unresolved if action == "ack" and event.is_unacknowledged]
    accepted = [event for event in unresolved if action == "resolve" or event.is_accepted_by_ack]
    is_closed = action == "resolve" and reference == source_id and _close_undeclared(record, source_id, now)
    if touched := acknowledged + accepted:
        literal, resolution = record.warehouse.literal, "unwatched" if is_closed else "accepted"
        rows = [f"({literal(event.event_id)}, 'ack')" for event in acknowledged]
        rows += [f"({literal(event.event_id)}, 'resolve')" for event in accepted]
        # A clock that is behind dbt's must not give a negative time to resolve.
        acted_at = max(now, *(event.detected_at for event in touched))
        # One statement, so that an acknowledgement is never recorded without the acceptance that it implies.
        record.query(f"""
            insert into {record.log_table("actions")} (event_id, action, resolution, acted_at, acted_by, note)
            select event_id, action, case when action = 'resolve' then {literal(resolution)} end,
                {literal(acted_at)}, {literal(by)}, {literal(note)}
            from (values {", ".join(rows)}) as responses (event_id, action)
        """)
    touched_ids = {event.event_id for event in touched}
    return Response(
        source_id=source_id,
        acknowledged=acknowledged,
        accepted=accepted,
        untouched=[event for event in events if event.event_id not in touched_ids],
        still_pausing=_pausing(record, source_id, now),
        violations=_disagreements(record, source_id) if accepted and not is_closed else [],
        is_closed=is_closed,
    )


def remap(
    record: Record, reference: str, renames: Mapping[str, str], *, by: str, note: str | None, now: datetime
) -> Response:
    selection = select_events(record, reference)
    source_id, events = _events_meant(record, selection, now)
    if events and all(event.gate_name for event in events):
        raise InputError(
            f"{reference} is a failure of gate {events[0].gate_name}, so there is no rename to remap. "
            "Fix the data, or resolve it --as accepted."
        )
    confirmed = confirm_renames(record, source_id, selection.condition, renames)
    left_open = tuple(e for e in events if not e.is_resolved and e.event_id not in confirmed.event_ids)
    if not confirmed.pairs and left_open:
        raise InputError(
            f"{reference} is no rename of a top-level column: {'; '.join(e.summary for e in left_open[:5])}. "
            "If a dropped column has a new name, pass --rename OLD=NEW. Otherwise resolve it --as accepted."
        )
    if not confirmed.pairs:
        return Response(source_id, [], [], events, _pausing(record, source_id, now), [])

    resolved = read_events(record, now, f"e.event_id in ({record.warehouse.literals(confirmed.event_ids)})")
    record_remaps(record, source_id, confirmed, by, note, now)
    return Response(
        source_id=source_id,
        acknowledged=[],
        accepted=resolved.events,
        untouched=[],
        still_pausing=_pausing(record, source_id, now),
        violations=_disagreements(record, source_id),
        remapped=confirmed,
        left_open=left_open,
    )


def _events_meant(record: Record, selection: Selection, now: datetime) -> tuple[str, list[Event]]:
    """The source, with its unresolved events, or with the one event that was named whatever its state."""
    only_unresolved = " and e.resolved_at is null" if selection.source_id else ""
    events = read_events(record, now, selection.condition + only_unresolved).events
    return selection.source_id or events[0].source_id, events


def _pausing(record: Record, source_id: str, now: datetime) -> list[Event]:
    """Also those of another source on the same table, whose pause holds the same models."""
    registry = record.view("source_registry")
    place = "lower(coalesce(external_location, database_name || '.' || schema_name || '.' || table_name))"
    own_place = f"select {place} from {registry} where {record.of_source(source_id)}"
    same_table = f"select source_id from {registry} where {place} in ({own_place})"
    return read_events(record, now, f"e.is_pausing and e.source_id in ({same_table})").events


def _close_undeclared(record: Record, source_id: str, now: datetime) -> bool:
    """As close_undeclared() in macros/registry/undeclared.sql."""
    if record.format_version < 2:
        return False
    latest = record.query(f"""
        select revision, is_undeclared from {record.log("sources")}
        where {record.of_source(source_id)} order by revision desc limit 1
    """)
    if not latest or not latest[0][1]:
        return False
    columns = ("revision", "recorded_at", "source_id", "is_watched")
    append_rows(record, "sources", columns, [(int(latest[0][0]) + 1, now, source_id, False)])
    return True


def _disagreements(record: Record, source_id: str) -> list[Violation]:
    try:
        return check_contracts(record, read_registry(record, source_id), scan_data=False).errors
    except SeawallError:
        # This is only advice. The response is already recorded, and must not be reported as failed.
        return []
