"""A fixture's rows as a DuckDB table, typed as a loader would type them."""

import glob
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import duckdb

from seawall.core.types import ParsedType
from seawall.producers.data.guesses import MAYBE_NULLS
from seawall.producers.data.kinds import kind_of_type
from seawall.producers.data.tables import DataTable
from seawall.producers.data.text_files import Record, read_csv, read_json
from seawall.producers.produced import ProducedColumn, ProducedTable
from seawall.warehouse.syntax import double_quoted

_TYPES = {
    **{name: name for name in ("boolean", "date", "timestamp", "time", "uuid")},
    **dict.fromkeys(("decimal", "float"), "double"),
    "integer": "hugeint",
    "any": "json",
}
_OFFSET = re.compile(r":\d\d(?:\.\d+)?\s?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$", re.IGNORECASE)


def load_table(
    connection: duckdb.DuckDBPyConnection,
    files: DataTable,
    table: ProducedTable,
    declared: Mapping[str, ParsedType],
) -> None:
    """It takes the table's name. `declared` has the contract's types, by lower-case name."""
    name = double_quoted(table.name)
    if files.format == "parquet":
        paths = [glob.escape(str(path.absolute())) for path in files.files]
        connection.execute(f"create table {name} as from read_parquet(?, union_by_name = true)", [paths])
        return
    records = _records(files)
    columns = [column for column in table.columns if column.parent is None]
    texts = {column.name: [_text(record.get(column.name)) for record in records] for column in columns}
    selected = (
        f"""unnest(from_json(?, '["varchar"]')) as {double_quoted(column.name)}""" for column in columns
    )
    documents = [json.dumps(values) for values in texts.values()]
    connection.execute(f"create table {name} as select {', '.join(selected)}", documents)
    for column in columns:
        data_type = _data_type(column, declared.get(column.name.lower()), texts[column.name])
        if data_type != "varchar":
            own = double_quoted(column.name)
            value = f"case when lower({own}) not in {tuple(sorted(MAYBE_NULLS))} then {own} end"
            if data_type.startswith("struct") or data_type.endswith("]"):
                value = f"cast({value} as json)"
            # A column that stays text is still measured, and a range on it says why it cannot be.
            with suppress(duckdb.Error):
                connection.execute(f"alter table {name} alter {own} type {data_type} using {value}")


def _records(table: DataTable) -> list[Record]:
    records = []
    for file in table.files:
        partition = table.partition_of(file)
        rows = read_json(file) if table.format == "json" else read_csv(file)[1]
        records += [partition | row for row in rows]
    return records


def _text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _data_type(column: ProducedColumn, declared: ParsedType | None, texts: list[str | None]) -> str:
    """The contract's kind of type where every value fits it, and otherwise the guess."""
    data_type = column.data_type or "varchar"
    if declared and declared.alternatives:
        return "varchar"
    if declared and column.fits(declared) and (kind := kind_of_type(declared)) not in ("object", "array"):
        data_type = _TYPES.get(kind, "varchar")
    if data_type == "timestamp" and any(_OFFSET.search(text) for text in texts if text):
        return "timestamptz"
    return data_type
