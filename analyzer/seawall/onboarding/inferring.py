"""From sources to contracts, one by one, so that a source that cannot be read stops no other."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from seawall.core.definitions import Definition
from seawall.core.errors import SeawallError
from seawall.core.names import ignore_pattern, names_in, resolve_names
from seawall.core.schemas import LiveTable, MissingTable, TableAddress, UnreadableTable
from seawall.onboarding.drafting import draft_contract, personal_columns
from seawall.onboarding.profiling import profile_table
from seawall.onboarding.source_tables import SourceTable
from seawall.warehouse.base import QueryFailed, Warehouse
from seawall.warehouse.catalog import read_tables


@dataclass
class Inferred:
    source_id: str
    contract: Definition | None = None
    rows: int = 0
    failure: str | None = None
    warnings: list[str] = field(default_factory=list)


def infer_contracts(
    warehouse: Warehouse, sources: Sequence[SourceTable], now: datetime, *, with_values: bool = False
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
    source_id, notes, written = source.source.source_id, source.notes(), source.loaded_at_field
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
