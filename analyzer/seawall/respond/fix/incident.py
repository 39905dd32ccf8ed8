"""The tables that the arguments of `seawall fix` stand for."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from seawall.core.errors import InputError
from seawall.core.events import SHORT_ID_LENGTH, Event
from seawall.core.phrases import grouped
from seawall.record.events import full_reference, read_events, source_and_event
from seawall.record.registry import read_addresses, read_remaps
from seawall.record.status import read_statuses
from seawall.respond.fix.fixes import Fix
from seawall.respond.fix.tables import ChangedTable, Unfixable, read_changed_table
from seawall.respond.naming import group_named
from seawall.warehouse.record import Record


class Incident(NamedTuple):
    fixes: list[Fix]
    problems: dict[str, list[Unfixable]]
    """By source, for those that the record alone rules out."""
    remarks: list[str]
    gate_failures: list[Event]
    ended_ids: list[str]
    """Those that the project lists as fixed, and need not any more."""


def read_incident(
    record: Record, subjects: Sequence[str], renames: dict[str, str], listed_ids: list[str], now: datetime
) -> Incident:
    incident, tables = Incident([], {}, [], [], []), list[ChangedTable]()
    named: list[tuple[str, Event | None]] = []
    for subject in subjects:
        if (group := group_named(record, subject, now)) is None:
            named.append(source_and_event(record, full_reference(record, subject), now))
        elif not group:
            incident.remarks.append(f"{subject} has no change to follow. Nothing was changed.")
        named += ((event.source_id, event) for event in group or ())
    event_ids = {event.event_id for _, event in named if event}
    statuses = {status.source_id: status for status in read_statuses(record, now)}
    places = {source_id: str(address).lower() for source_id, address in read_addresses(record).items()}
    asked = dict.fromkeys(source_id for source_id, _ in named)
    # The pause of another dbt source on the same table would hold the same models.
    wanted = [*asked, *(key for key in places if key not in asked and places[key] in map(places.get, asked))]
    for source_id in wanted:
        try:
            if source_id not in statuses:
                raise Unfixable("it is no longer watched")
            table = read_changed_table(record, statuses[source_id], event_ids, renames, now)
        except Unfixable as problem:
            incident.problems[source_id] = [problem]
            continue
        failures = [e for e in table.evidence.events if e.gate_name and not e.is_resolved]
        if table.events and all(event.short_id in listed_ids for event in table.events):
            step = "" if all(event.is_resolved for event in table.events) else " Deploy it."
            incident.remarks.append(f"This checkout has the patch for {source_id} already.{step}")
        elif table.events:
            table.forget(listed_ids)
            tables.append(table)
        elif not failures and source_id in asked:
            incident.remarks.append(f"{source_id} has no change to follow. Nothing was changed.")
        # A gate that could not run may only have missed a column, which the new contract names.
        incident.gate_failures.extend(
            e for e in failures if not table.events or " could not run: " not in e.summary
        )
    paired = {change.old.lower() for table in tables for change in table.shape.changes}
    if unused := [f"{old}={new}" for old, new in renames.items() if old.lower() not in paired and tables]:
        raise InputError(
            f"--rename {unused[0]} does not name a dropped column and a present one. Check both."
        )
    for labels in grouped(tables, lambda table: places[table.source_id]).values():
        incident.fixes.append(Fix(sorted(labels, key=lambda table: -len(table.shape.changes))))
    incident.ended_ids.extend(_ended(record, listed_ids, now))
    return incident


def _ended(record: Record, short_ids: list[str], now: datetime) -> list[str]:
    """The id of a remap stays, as it also says that the plain readers are ready."""
    is_listed = f"left(e.event_id, {SHORT_ID_LENGTH}) in ({record.warehouse.literals(short_ids)})"
    events = read_events(record, now, is_listed).events if short_ids else []
    remapped = {remap.event_id for remap in read_remaps(record)} if events else set()
    return [event.short_id for event in events if event.is_resolved and event.event_id not in remapped]
