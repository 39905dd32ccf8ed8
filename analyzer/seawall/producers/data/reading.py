"""The tables that fixture files show: Parquet, CSV, JSON and JSON Lines."""

from collections.abc import Iterator
from pathlib import Path

from seawall.core.errors import Place
from seawall.core.files import shown_path
from seawall.producers.data.guesses import guess_from_text, json_columns
from seawall.producers.data.tables import DataTable, find_tables
from seawall.producers.data.text_files import read_csv, read_json
from seawall.producers.produced import ProducedColumn, ProducedSchema, ProducedTable


def read_data(path: Path) -> ProducedSchema:
    tables = find_tables(path, lambda table: {column.name.lower() for column in _read_table(table).columns})
    return ProducedSchema("duckdb", tuple(map(_read_table, tables)))


def _read_table(table: DataTable) -> ProducedTable:
    place = Place(shown_path(table.path))
    if table.format == "parquet":
        from seawall.producers.data.parquet import parquet_columns

        columns = parquet_columns(table.files, place)
    elif table.format == "json":
        columns = list(json_columns([record for file in table.files for record in read_json(file)], place))
    else:
        columns = list(_csv_columns(table.files, place))
    stored = {column.name.lower() for column in columns}
    columns += [column for column in _partition_columns(table, place) if column.name.lower() not in stored]
    return ProducedTable(table.name, None, tuple(columns), place, files=table)


def _csv_columns(paths: list[Path], place: Place) -> Iterator[ProducedColumn]:
    files = list(map(read_csv, paths))
    for name in dict.fromkeys(name for header, _ in files for name in header):
        values = [record.get(name) for _, records in files for record in records]
        guess = guess_from_text(filter(None, values))
        # In a column of text, an empty cell may be an empty string.
        has_nulls = None in values and guess.data_type != "varchar"
        is_missing = any(name not in header for header, _ in files)
        yield ProducedColumn(
            name, guess.data_type, has_nulls or is_missing or None, place, could_be=guess.kinds
        )


def _partition_columns(table: DataTable, place: Place) -> Iterator[ProducedColumn]:
    values: dict[str, list[str | None]] = {}
    for file in table.files:
        for name, value in table.partition_of(file).items():
            values.setdefault(name, []).append(value)
    for name, found in values.items():
        guess = guess_from_text(filter(None, found))
        yield ProducedColumn(name, guess.data_type, None, place, could_be=guess.kinds)
