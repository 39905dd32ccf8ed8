"""Lifting a pause for a while. macros/pause/override.sql does the same from dbt."""

from dataclasses import dataclass
from datetime import datetime

from seawall.analysis.events import read_events, select_events
from seawall.core.events import Event
from seawall.warehouse.record import Record

_COLUMNS = "source_id, sequence, revision, started_at, ends_at, acted_by, reason, ended_by"


@dataclass(frozen=True)
class Outcome:
    source_id: str
    is_recorded: bool
    pausing: list[Event]
    """The source's events that call for a pause."""


def start_override(
    record: Record, reference: str, *, until: datetime, by: str, reason: str, now: datetime
) -> Outcome:
    """It replaces the source's earlier override, and covers the events that are open now."""
    source_id, is_open = _find_source(record, reference, now)
    pausing = _pausing_events(record, source_id, now) if is_open else []
    if pausing:
        literal, log = record.warehouse.literal, record.log("overrides")
        is_of_source = f"source_id = {literal(source_id)}"
        # Only the events that the user is shown count: a check may have recorded another since.
        shown = record.warehouse.literals(event.event_id for event in pausing)
        record.query(f"""
            insert into {record.log_table("overrides")} ({_COLUMNS})
            select {literal(record.stored_id(source_id))}, earlier.sequence + 1, covered.revision,
                {literal(now)}, {literal(until)}, {literal(by)}, {literal(reason)}, null
            from (select coalesce(max(sequence), 0) as sequence from {log} where {is_of_source}) as earlier
            cross join (
                select max(revision) as revision from {record.log("events")} where event_id in ({shown})
            ) as covered
        """)
    return Outcome(source_id, bool(pausing), pausing)


def end_override(record: Record, reference: str, *, by: str, now: datetime) -> Outcome:
    source_id, _ = _find_source(record, reference, now)
    literal, log = record.warehouse.literal, record.log("overrides")
    running = f"""
        from (
            select * from {log} where source_id = {literal(source_id)} order by sequence desc, ends_at limit 1
        ) as latest
        where ended_by is null and ends_at > {literal(now)}
    """
    is_running = bool(record.query(f"select 1 {running}"))
    if is_running:
        record.query(f"""
            insert into {record.log_table("overrides")} ({_COLUMNS})
            select {literal(record.stored_id(source_id))}, sequence + 1, revision, started_at,
                greatest(started_at, {literal(now)}), acted_by, reason, {literal(by)}
            {running}
        """)
    return Outcome(source_id, is_running, _pausing_events(record, source_id, now))


def _find_source(record: Record, reference: str, now: datetime) -> tuple[str, bool]:
    """The source, and whether the reference may lift its pause, which a resolved event's id may not."""
    selection = select_events(record, reference)
    if selection.source_id:
        return selection.source_id, True
    event = read_events(record, now, selection.condition).events[0]
    return event.source_id, not event.is_resolved


def _pausing_events(record: Record, source_id: str, now: datetime) -> list[Event]:
    return read_events(
        record, now, f"e.source_id = {record.warehouse.literal(source_id)} and e.is_pausing"
    ).events
