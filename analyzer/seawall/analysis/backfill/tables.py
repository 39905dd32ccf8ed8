"""The two live tables that a backfill check compares."""

import re
from typing import NamedTuple

from seawall.analysis.backfill.manifest import Manifest
from seawall.core.errors import CouldNotCheck, InputError
from seawall.core.schemas import LiveTable, MissingTable, TableAddress
from seawall.warehouse.catalog import read_tables
from seawall.warehouse.record import Record

_PART = r'"(?:[^"]|"")+"|[^."]+'


class Tables(NamedTuple):
    source: LiveTable
    destination: LiveTable


def has_destination(record: Record, source_id: str) -> bool:
    rows = record.query(f"""
        select destination from {record.view("source_registry")}
        where source_id = {record.warehouse.literal(source_id)}
    """)
    return any((destination or "").strip() for (destination,) in rows)


def find_tables(record: Record, source_id: str, destination: str | None, manifest: Manifest) -> Tables:
    rows = record.query(f"""
        select destination, database_name, schema_name, table_name, external_location
        from {record.view("source_registry")} where source_id = {record.warehouse.literal(source_id)}
    """)
    if not rows:
        raise CouldNotCheck(f"{source_id} is no longer watched, so its table is unknown. Use --skip.")
    registered, *place = rows[0]
    if not (written := (destination or registered or "").strip()):
        raise CouldNotCheck(
            f"{source_id} has no `destination` to compare it with. Add one to its registry entry, or pass "
            "--destination with a model's name or schema.table."
        )
    addresses = TableAddress(*place), _address(record, written, manifest)
    states = read_tables(record.warehouse, addresses)
    live: list[LiveTable] = []
    for which, address in zip(("source", "destination"), addresses, strict=True):
        if not isinstance(state := states[address], LiveTable):
            reason = state.detail if isinstance(state, MissingTable) else state.reason
            fix = "Build it, or name it with --destination" if live else "Restore it, or use --skip"
            raise CouldNotCheck(f"The {which} {address} cannot be read: {reason}. {fix}.")
        live.append(state)
    if live[0].relation.lower() == live[1].relation.lower():
        raise InputError(
            f"The destination '{written}' is the table of {source_id} itself, so they would always agree. "
            "Pass --destination with a model that reads it."
        )
    return Tables(*live)


def _address(record: Record, written: str, manifest: Manifest) -> TableAddress:
    warehouse = record.warehouse
    if not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART})){{0,2}}", written):
        raise InputError(
            f"The destination '{written}' is not a model's name, schema.table or database.schema.table."
        )
    parts = [
        part[1:-1].replace('""', '"') if part.startswith('"') else warehouse.fold(part.strip())
        for part in re.findall(_PART, written)
    ]
    if len(parts) > 1:
        return TableAddress(*[warehouse.database, *parts][-3:])

    model = manifest.model(parts[0])
    if model and manifest.is_of_target(record.view("drift_events")):
        return TableAddress(model["database"], model["schema"], model["alias"])
    # A manifest from another target would lead to that target's copy, so follow dbt's usual naming instead.
    custom = model["config"].get("schema") if model else None
    schema = warehouse.fold(warehouse.schema + (f"_{custom}" if custom else ""))
    return TableAddress(warehouse.database, schema, model["alias"] if model else parts[0])
