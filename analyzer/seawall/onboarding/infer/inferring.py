"""From a table's columns and, where there is one, its profile, to a first contract."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from statistics import median

from seawall.contracts.definitions import Definition, Field
from seawall.contracts.source_tables import SourceTable
from seawall.contracts.type_names import unknown_type_name
from seawall.contracts.values import rounded_up
from seawall.core.errors import SeawallError
from seawall.core.tables import (
    Column,
    LiveTable,
    MissingTable,
    TableAddress,
    UnreadableTable,
    ignore_pattern,
    names_in,
    resolve_names,
)
from seawall.core.types import matches, parse_type, split_type
from seawall.onboarding.infer.notes import Notes, is_identifier, is_own_identifier, notes_of, personal_columns
from seawall.onboarding.infer.profile import (
    EPOCHS,
    HISTORY_DAYS,
    ColumnProfile,
    History,
    TableProfile,
    kind_of,
)
from seawall.onboarding.infer.profiling import profile_table
from seawall.onboarding.infer.suggested_gates import LEAST_ROWS, suggest_gates
from seawall.warehouse.base import QueryFailed, Warehouse
from seawall.warehouse.catalog import read_tables

FIRST_VERSION = "1.0.0"
_ROWS_TO_GUESS_A_KEY = 10
_TYPE_OF_FORMAT = {
    **dict.fromkeys(("iso_timestamp", *EPOCHS), "timestamp"),
    **dict.fromkeys(("iso_date", "local_date"), "date"),
    **dict.fromkeys(("integer", "decimal"), "number"),
    **{name: name for name in ("boolean", "uuid", "json")},
}


@dataclass
class Inferred:
    source_id: str
    contract: Definition | None = None
    rows: int = 0
    failure: str | None = None
    warnings: list[str] = field(default_factory=list)


def infer_contracts(
    warehouse: Warehouse, sources: Sequence[SourceTable], now: datetime, *, with_values: bool
) -> Iterator[Inferred]:
    located: list[tuple[SourceTable, TableAddress]] = []
    for source in sources:
        try:
            located.append((source, source.address()))
        except SeawallError as error:
            yield Inferred(source.source.source_id, failure=str(error))
    states = read_tables(warehouse, (address for _, address in located))
    for source, address in located:
        source_id = source.source.source_id
        match states[address]:
            case MissingTable(detail):
                yield Inferred(source_id, failure=f"{address}: {detail}. Load it, or correct the source")
            case UnreadableTable(reason):
                yield Inferred(source_id, failure=reason)
            case LiveTable() as table:
                try:
                    yield _infer(warehouse, source, table, now, with_values)
                except QueryFailed as failure:
                    yield Inferred(source_id, failure=failure.reason)
                except SeawallError as error:
                    yield Inferred(source_id, failure=str(error))


def _infer(
    warehouse: Warehouse, source: SourceTable, table: LiveTable, now: datetime, with_values: bool
) -> Inferred:
    source_id, notes, written = source.source.source_id, notes_of(source), source.loaded_at_field
    loaded_at = _column_in(written, [column.name for column in table.columns]) if written else None
    personal = personal_columns(source_id, table.columns, warehouse.dialect, notes)
    shown = {column.name for column in table.columns if column.name.lower() in notes.shown_columns}
    profile = profile_table(
        warehouse, table, now, personal=personal, shown=shown, with_values=with_values, loaded_at=loaded_at
    )

    load_time = profile.history.column if profile.history else None
    ignored = ignore_pattern(source.source.registry.get("ignore_columns", ()))
    columns = [
        column
        for column in table.columns
        if column.name == load_time or not (ignored and re.fullmatch(ignored, column.name.lower()))
    ]
    contract = draft_contract(source_id, columns, warehouse.dialect, profile, notes)

    warnings = [f"column {name} could not be profiled: {reason}" for name, reason in profile.failures.items()]
    if 0 < profile.rows < LEAST_ROWS:
        warnings.append(f"it has under {LEAST_ROWS} rows, which is too few to infer a key or a gate")
    if source.is_from_manifest:
        warnings.append(f"its Jinja needs dbt, so {table.relation} is taken from dbt's last manifest.json")
    if written and (load_time is None or load_time != loaded_at):
        instead = f"{load_time} is used" if load_time else "freshness and daily volume are left out"
        warnings.append(f"its loaded_at_field is no timestamp or date column, so {instead}")
    return Inferred(source_id, contract, profile.rows, warnings=warnings)


def _column_in(expression: str, names: list[str]) -> str | None:
    """The column that a `loaded_at_field` is, or the only one that it reads: `cast(_synced as timestamp)`."""
    if whole := resolve_names([expression], names):
        return whole[expression]
    found = set(resolve_names(names_in(expression), names).values())
    return found.pop() if len(found) == 1 else None


def draft_contract(
    source_id: str,
    columns: Sequence[Column],
    dialect: str,
    profile: TableProfile | None = None,
    notes: Notes | None = None,
) -> Definition:
    profile, notes = profile or TableProfile(), notes or Notes()
    personal = personal_columns(source_id, columns, dialect, notes)
    personal |= {name for name, measured in profile.columns.items() if measured.is_personal}
    fields = []
    for column in columns:
        declared = Field(
            name=column.name,
            type=written_type(column.data_type, dialect, hide_labels=column.name in personal),
            nullable=column.is_nullable,
            description=notes.descriptions.get(column.name.lower()),
            sensitivity="personal"
            if column.name in personal
            else notes.shown_columns.get(column.name.lower()),
        )
        measured = profile.columns.get(column.name)
        fields.append(_with_observations(declared, measured) if measured else declared)

    key = _primary_key(source_id, [c.name for c in columns], profile) if profile.rows >= LEAST_ROWS else None
    kinds = {column.name: kind_of(column.data_type, dialect) for column in columns}
    history = profile.history
    is_loading = history is not None and bool(history.busy_days or history.is_arrival_time)
    return Definition(
        source=source_id,
        contract_version=FIRST_VERSION,
        status="documented_legacy",
        description=notes.description,
        primary_key=(key,) if key else (),
        load_time_column=history.column if history and is_loading else None,
        fields=tuple(fields),
        guarantees=_guarantees(history) if history else {},
        quality_gates=tuple(suggest_gates(profile, kinds, key)),
    )


def written_type(data_type: str | None, dialect: str, *, hide_labels: bool = False) -> str | None:
    """The closest spelling that Seawall knows and that matches the column."""
    if not data_type or '"NULL"' in data_type:
        return None
    _, name, parameters, shape = split_type(data_type)
    actual = parse_type(data_type, dialect)
    suffix = "".join(f"[{size or ''}]" for size in shape)
    spellings = [data_type, name + suffix, f'"{name}"{f"({parameters})" if parameters else ""}{suffix}']
    for spelling in spellings[1:] if hide_labels and actual.labels else spellings:
        if unknown_type_name(spelling) is None and matches(parse_type(spelling, dialect), actual):
            return spelling
    return None


def _with_observations(declared: Field, profile: ColumnProfile) -> Field:
    observed = replace(
        declared,
        observed_null_rate=_share(profile.rows - profile.filled, profile.rows),
        observed_values=profile.values,
        observed_min=profile.min,
        observed_max=profile.max,
    )
    formats = dict(sorted(profile.formats.items(), key=lambda item: -item[1]))
    # Free text has the odd value that looks like a number, which makes it no mixed column.
    if sum(count for name, count in formats.items() if name in _TYPE_OF_FORMAT) < max(profile.filled / 10, 1):
        return observed
    observed = replace(observed, observed_formats={n: _share(c, profile.filled) for n, c in formats.items()})
    if len({"integer" if name == "decimal" else name for name in formats} - {"blank"}) < 2:
        return observed
    types = dict.fromkeys(_TYPE_OF_FORMAT[name] for name in formats if name in _TYPE_OF_FORMAT)
    return replace(observed, type=f"union[{', '.join(types)}, string]")


def _share(count: int, total: int) -> float | None:
    """Rounded, but to 0 or 1 only if it is exactly that."""
    if not total:
        return None
    return count / total if count in (0, total) else min(max(round(count / total, 4), 0.0001), 0.9999)


def _primary_key(source_id: str, names: list[str], profile: TableProfile) -> str | None:
    """Any column can be unique by chance, so its name or its place must agree."""
    unique = [name for name in names if name in profile.columns and profile.columns[name].is_unique]
    own = [name for name in unique if is_own_identifier(name, source_id)]
    leading = [name for name in unique if name == names[0] and is_identifier(name)]
    return next(iter(own or (leading if profile.rows >= _ROWS_TO_GUESS_A_KEY else [])), None)


def _guarantees(history: History) -> dict[str, str]:
    if not history.busy_days:
        silence = f"none: no rows by {history.column} in the last {HISTORY_DAYS} days"
        return {"freshness": silence, "volume": silence}
    wait = rounded_up(max(history.longest_gap_minutes or 0, history.age_minutes or 0))
    counts = [day.rows for day in history.whole_days or history.busy_days]
    days = f"{len(counts)} days" if len(counts) > 1 else "one day"
    return {
        "freshness": f"best effort, typically <= {wait}",
        "volume": f"no enforced bound; typically {median(counts):.0f} rows a day "
        f"({min(counts)} to {max(counts)} over {days})",
    }
