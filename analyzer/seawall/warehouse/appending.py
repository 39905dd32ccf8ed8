"""Appending rows to a table of the log."""

from collections.abc import Sequence
from datetime import datetime

from seawall.warehouse.record import Record

Value = str | int | datetime | None

_ROWS_PER_INSERT = 200


def append_rows(record: Record, log: str, columns: Sequence[str], rows: Sequence[Sequence[Value]]) -> None:
    """It may take several statements, so only a transaction makes it all or nothing."""

    def literal(value: Value) -> str:
        return str(value) if isinstance(value, int) else record.warehouse.literal(value)

    if "source_id" in columns:
        at = columns.index("source_id")
        rows = [[*row[:at], row[at] and record.stored_id(str(row[at])), *row[at + 1 :]] for row in rows]
    table, names = record.log_table(log), ", ".join(columns)
    for start in range(0, len(rows), _ROWS_PER_INSERT):
        # Not VALUES, where some warehouses take only constants. The first branch gives each null its type.
        selects = [f"select {names} from {table} where false"]
        selects += (
            f"select {', '.join(map(literal, row))}" for row in rows[start : start + _ROWS_PER_INSERT]
        )
        record.query(f"insert into {table} ({names}) {' union all '.join(selects)}")
