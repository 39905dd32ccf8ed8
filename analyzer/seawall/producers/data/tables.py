"""Which fixture files make up which table, and the columns that they show."""

import glob
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from seawall.core.errors import InputError, Place, UnreadableFile
from seawall.core.files import shown_path
from seawall.core.tables import Column
from seawall.producers.data.guesses import by_key, guess_from_text, json_columns
from seawall.producers.data.text_files import read_csv, read_json
from seawall.producers.produced import (
    DataTable,
    ProducedColumn,
    ProducedSchema,
    ProducedTable,
    produced_columns,
)
from seawall.warehouse.syntax import double_quoted

_FORMATS = {
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
}
_CODECS = (".gz", ".snappy", ".zstd")
_PART = re.compile(r"(?:part|data|chunk|batch|file)?[-_.]?\d|[0-9a-f]{8}-?[0-9a-f]{4}", re.IGNORECASE)
_HOLDS_MANY_TABLES = re.compile(
    r"(?:test_?)?(?:fixture|data|seed|sample|example|export|table)s?", re.IGNORECASE
)

_FILES = "read_parquet($files, union_by_name = true, hive_partitioning = false)"


def read_data(location: Path | str) -> ProducedSchema:
    if "://" in str(location):
        raise InputError(
            "--data takes a local file or folder, or iceberg+https://HOST/NAMESPACE.TABLE. "
            "Download the files first. A database's URL goes with --database."
        )
    path = Path(location)
    name = shown_path(path)
    if not path.exists():
        raise UnreadableFile(Place(name), "no such file or folder", "Check --data.")
    tables = list(_in_folder(path) if path.is_dir() else _of_files([path]))
    if not tables:
        what, suffixes = "holds no" if path.is_dir() else "is not a", ", ".join(_FORMATS)
        raise InputError(f"{name}: {what} Parquet, CSV or JSON file. Its name must end in {suffixes}.")
    return ProducedSchema("duckdb", tuple(map(_read_table, tables)))


def _read_table(table: DataTable) -> ProducedTable:
    place = Place(shown_path(table.path))
    if table.format == "parquet":
        columns = _parquet_columns(table.files, place)
    elif table.format == "json":
        columns = list(json_columns([row for file in table.files for row in read_json(file)], place))
    else:
        columns = list(_csv_columns(table.files, place))

    stored = {column.name.lower() for column in columns}
    for name, values in by_key(list(map(table.partition_of, table.files))).items():
        if name.lower() not in stored:
            guess = guess_from_text(filter(None, values))
            columns.append(ProducedColumn(name, guess.data_type, None, place, could_be=guess.kinds))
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


def _in_folder(folder: Path) -> Iterator[DataTable]:
    entries = _entries(folder)
    folders, own = [path for path in entries if path.is_dir()], list(_of_files(entries))
    is_partitioned = bool(folders) and all("=" in path.name or path.name.isdigit() for path in folders)
    if not is_partitioned and (folders or not own or not _are_parts(own, folder.resolve().name)):
        yield from own
        for inner in folders:
            yield from _in_folder(inner)
    elif parts := list(_of_files(_all_files(folder))):
        if len(formats := sorted({part.format for part in parts})) > 1:
            raise InputError(
                f"{shown_path(folder)}: mixes {' and '.join(formats)} files. Keep one format a table."
            )
        yield DataTable(folder.resolve().name, folder, [part.path for part in parts], formats[0])


def _are_parts(files: list[DataTable], folder: str) -> bool:
    """`orders/part-0.parquet` and `orders/jan.csv` are parts, and `fixtures/orders.csv` is a table."""
    is_general = bool(_HOLDS_MANY_TABLES.fullmatch(folder))
    words = {re.sub(r"[\W\d_]+", "", file.name.lower()) for file in files}
    if all(_PART.match(file.name) for file in files) and (not is_general or len(words) == 1):
        return True
    if is_general or len(files) == 1:
        return not is_general and bool(_HOLDS_MANY_TABLES.fullmatch(files[0].name))
    if len(words) == 1:
        return True
    first, *others = ({column.name.lower() for column in _read_table(file).columns} for file in files)
    return all(2 * len(first & other) > len(first | other) for other in others)


def _of_files(paths: list[Path]) -> Iterator[DataTable]:
    for path in paths:
        plain = _without_codec(path)
        if path.is_file() and (kind := _FORMATS.get(plain.suffix.lower())):
            yield DataTable(_without_codec(plain.with_suffix("")).name, path, [path], kind)


def _without_codec(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _CODECS else path


def _entries(folder: Path) -> list[Path]:
    try:
        # Writers keep their own notes in _SUCCESS, _delta_log and .crc files.
        return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "_")))
    except OSError as error:
        raise UnreadableFile(
            Place(shown_path(folder)), str(error.strerror), "Check its permissions."
        ) from None


def _all_files(folder: Path) -> list[Path]:
    return [file for path in _entries(folder) for file in (_all_files(path) if path.is_dir() else [path])]


def _parquet_columns(paths: list[Path], place: Place) -> list[ProducedColumn]:
    """Most writers mark every column optional, so only a null that is there counts as one."""
    import duckdb

    files = {"files": [glob.escape(str(path.absolute())) for path in paths]}
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            described = database.execute(f"describe select * from {_FILES}", files).fetchall()
            tests = ", ".join(f"count({double_quoted(row[0])}) < count(*)" for row in described)
            (has_nulls,) = database.execute(f"select {tests} from {_FILES}", files).fetchall()
            nodes = database.execute(
                "select name, repetition_type, num_children from parquet_schema($files)", files
            ).fetchall()
    except duckdb.Error as error:
        reason = str(error).split("\n")[0].rstrip(".")
        fix = "Write it again, or run `git lfs pull` if it is kept in Git LFS."
        raise UnreadableFile(place, f"not readable as Parquet ({reason})", fix) from None
    optional = _optional_columns(nodes)
    nulls = {
        row[0]: found or (None if row[0] in optional else False)
        for row, found in zip(described, has_nulls, strict=True)
    }
    columns = produced_columns(
        [Column(name, data_type) for name, data_type, *_ in described], "duckdb", place
    )
    return [c if c.parent else replace(c, is_nullable=nulls[c.name]) for c in columns]


def _optional_columns(nodes: list[tuple[str, str | None, int | None]]) -> set[str]:
    """Each file's schema is a tree, listed depth first."""
    optional = set()
    children_left: list[int] = []
    for name, repetition, children in nodes:
        if len(children_left) == 1 and repetition != "REQUIRED":
            optional.add(name)
        if children_left:
            children_left[-1] -= 1
        children_left.append(children or 0)
        while children_left and not children_left[-1]:
            children_left.pop()
    return optional
