"""What a contract must say to describe the live table, by the catalog and the source's events."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from seawall.contracts import adoption
from seawall.contracts.adoption import LiveSchema, is_within, renamed, with_field
from seawall.contracts.definitions import Definition
from seawall.core.errors import CouldNotCheck, InputError
from seawall.core.events import Event
from seawall.core.tables import MissingTable, TableAddress, UnreadableTable
from seawall.record.events import read_events, source_and_event
from seawall.record.loads import delivered, read_emptied, read_hidden_ids
from seawall.record.registry import read_remaps
from seawall.warehouse.catalog import read_tables
from seawall.warehouse.record import Record

_NOT_OF_COLUMNS = ("table_drop", "access_lost", "gate_failure")


@dataclass(frozen=True)
class Evidence:
    live: LiveSchema
    events: list[Event]
    """The source's, oldest first."""
    once_required: set[str]
    """The columns that have had a NOT NULL."""
    remaps: tuple[tuple[str, str], ...] = ()
    """Old and new names, which include the renames that were reported as a drop and an add."""
    hidden_ids: Collection[str] = ()
    """The events that a loader hid. `live` leaves out the columns that it has left empty."""


def find_event(record: Record, reference: str, now: datetime) -> Event:
    _, event = source_and_event(record, reference, now)
    if event is None:
        raise InputError(f"'{reference}' is no event, nor a source of this project. Check the name.")
    if event.gate_name:
        raise InputError(
            f"{event.short_id} is a failure of gate {event.gate_name}, and a bump adopts only columns. "
            f"Change the gate in its file, or accept this data with `seawall resolve {event.short_id}`."
        )
    if event.change_type in _NOT_OF_COLUMNS:
        raise InputError(
            f"{event.short_id} is a {event.change_type}, which no new version of the columns describes. "
            f"`seawall events {event.short_id}` shows what to do."
        )
    return event


def gather_evidence(record: Record, source_id: str, now: datetime) -> Evidence:
    is_source = f"source_id = {record.warehouse.literal(source_id)}"
    rows = record.query(f"""
        select ignore_pattern, database_name, schema_name, table_name, external_location
        from {record.view("source_registry")} where {is_source}
    """)
    if not rows:
        raise CouldNotCheck(f"dbt has not checked {source_id} yet. Run `seawall sync` and `dbt build` first.")
    address = TableAddress(*rows[0][1:])
    table = read_tables(record.warehouse, [address])[address]
    if isinstance(table, UnreadableTable):
        raise CouldNotCheck(f"The columns of {source_id} cannot be read: {table.reason}.")
    if isinstance(table, MissingTable):
        raise InputError(
            f"{address}: {table.detail}, so there is no schema to adopt. If it is gone for good, "
            "use `seawall contract deprecate` and `seawall contract retire`."
        )
    required = record.query(f"""
        select distinct column_name from {record.view("schema_snapshots")}
        where {is_source} and not is_nullable
    """)
    columns = delivered(table.columns, read_emptied(record, source_id).get(source_id, ()))
    return Evidence(
        LiveSchema(columns, record.warehouse.dialect, rows[0][0]),
        sorted(read_events(record, now, f"e.{is_source}").events, key=lambda event: event.detected_at),
        {name for (name,) in required},
        tuple((remap.old_name, remap.new_name) for remap in read_remaps(record, source_id)),
        read_hidden_ids(record, source_id),
    )


def adopt(
    contract: Definition, evidence: Evidence, asked_renames: Mapping[str, str], only: Event | None = None
) -> tuple[Definition, list[Event]]:
    """The contract as it describes the table, or `only` that event, and the unresolved events it settles."""
    live = evidence.live
    renames = adoption.checked_renames(contract, live, asked_renames)
    named = [*asked_renames, *asked_renames.values(), *(_columns_of(only) if only else ())]
    is_whole = only is None or (only.change_type == "contract_mismatch" and not only.column_name)
    history = [
        (event.old_column_name or "", event.column_name or "")
        for event in evidence.events
        if event.change_type == "column_rename"
    ] + list(evidence.remaps)

    def is_wanted(path: str) -> bool:
        return is_whole or any(is_within(path, name) for name in named)

    for old, new in adoption.found_renames(contract, live, history).items():
        if (is_wanted(old) or is_wanted(new)) and old not in renames and new not in renames.values():
            renames[old] = new
            named += [old, new]
    contract = adoption.adopted(renamed(contract, renames), live, is_wanted)

    adopted_before = {event_id for change in contract.changes for event_id in change.resolves}
    events = [
        event
        for event in evidence.events
        if event == only or (not event.is_resolved and (is_whole or any(map(is_wanted, _columns_of(event)))))
        if event.event_id not in adopted_before
        and (event.event_id in evidence.hidden_ids or _still_holds(event, live))
    ]
    for event in events:
        if event.event_id in evidence.hidden_ids:
            contract = _with_hidden_change(contract, event, live)
    once_required = evidence.once_required | {new for old, new in history if old in evidence.once_required}
    tightened = {e.column_name for e in events if e.old_is_nullable and e.new_is_nullable is False}
    for column in live.columns:
        # The catalog's "nullable" alone proves nothing: it counts where a NOT NULL was dropped.
        if is_wanted(column.name) and column.name in (once_required if column.is_nullable else tightened):
            contract = adoption.with_nullability(contract, column)
    if any(event.change_type == "column_reorder" for event in events):
        contract = adoption.in_live_order(contract, live)
    return contract, [event for event in events if not event.is_resolved]


def _with_hidden_change(contract: Definition, event: Event, live: LiveSchema) -> Definition:
    """What no catalog shows: a path inside JSON, and a column that is null where a value has another type."""
    name = event.old_column_name or event.column_name or ""
    if (path := adoption.declared_path(contract, name)) is None:
        return contract
    if live.find(name):
        is_retyped = event.change_type == "type_change"
        return with_field(contract, path, lambda f: replace(f, nullable=True)) if is_retyped else contract
    match event.change_type:
        case "column_rename":
            return renamed(contract, {path: event.column_name or path})
        case "column_drop":
            return adoption.dropped(contract, path)
    return with_field(contract, path, lambda field: replace(field, type=event.new_type))


def _columns_of(event: Event) -> list[str]:
    return [name for name in (event.column_name, event.old_column_name) if name]


def _still_holds(event: Event, live: LiveSchema) -> bool:
    """The table may have moved on since dbt's last check."""
    column = live.find(event.column_name or "")
    match event.change_type:
        case "column_drop":
            return column is None
        case "column_add" | "column_rename":
            return column is not None
        case "type_change":
            return column is not None and (column.data_type or "").lower() != (event.old_type or "").lower()
        case "nullability_change":
            return column is not None and column.is_nullable == event.new_is_nullable
    return event.change_type not in _NOT_OF_COLUMNS
