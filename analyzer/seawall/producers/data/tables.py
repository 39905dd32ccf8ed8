"""Which files make up which table."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from seawall.core.errors import InputError, Place, UnreadableFile
from seawall.core.files import shown_path

_FORMATS = {
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
}
_NULL_PARTITIONS = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")
_CODECS = (".gz", ".snappy", ".zstd")
_PART = re.compile(r"(?:part|data|chunk|batch|file)?[-_.]?\d|[0-9a-f]{8}-?[0-9a-f]{4}", re.IGNORECASE)
_HOLDS_MANY_TABLES = re.compile(
    r"(?:test_?)?(?:fixture|data|seed|sample|example|export|table)s?", re.IGNORECASE
)


class DataTable(NamedTuple):
    name: str
    path: Path
    files: list[Path]
    format: str

    def partition_of(self, file: Path) -> dict[str, str | None]:
        """The values in Hive's folder names, such as `day=2031-04-09`."""
        folders = file.relative_to(self.path).parts[:-1]
        pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
        return {name: None if value in _NULL_PARTITIONS else value for name, value in pairs}


def find_tables(path: Path, column_names: Callable[[DataTable], set[str]]) -> list[DataTable]:
    name = shown_path(path)
    if not path.exists():
        raise UnreadableFile(Place(name), "no such file or folder", "Check --data.")
    tables = list(_in_folder(path, column_names) if path.is_dir() else _of_files([path]))
    if not tables:
        what = "holds no" if path.is_dir() else "is not a"
        raise InputError(
            f"{name}: {what} Parquet, CSV or JSON file. Its name must end in {', '.join(_FORMATS)}."
        )
    return tables


def _in_folder(folder: Path, column_names: Callable[[DataTable], set[str]]) -> Iterator[DataTable]:
    entries = _entries(folder)
    folders, own = [path for path in entries if path.is_dir()], list(_of_files(entries))
    is_partitioned = bool(folders) and all("=" in path.name or path.name.isdigit() for path in folders)
    if not is_partitioned and (
        folders or not own or not _are_parts(own, folder.resolve().name, column_names)
    ):
        yield from own
        for inner in folders:
            yield from _in_folder(inner, column_names)
    elif parts := list(_of_files(_all_files(folder))):
        if len(formats := sorted({part.format for part in parts})) > 1:
            raise InputError(
                f"{shown_path(folder)}: mixes {' and '.join(formats)} files. Keep one format a table."
            )
        yield DataTable(folder.resolve().name, folder, [part.path for part in parts], formats[0])


def _are_parts(files: list[DataTable], folder: str, column_names: Callable[[DataTable], set[str]]) -> bool:
    """`orders/part-0.parquet` and `orders/jan.csv` are parts, and `fixtures/orders.csv` is a table."""
    is_general = bool(_HOLDS_MANY_TABLES.fullmatch(folder))
    words = {re.sub(r"[\W\d_]+", "", file.name.lower()) for file in files}
    if all(_PART.match(file.name) for file in files) and (not is_general or len(words) == 1):
        return True
    if is_general or len(files) == 1:
        return not is_general and bool(_HOLDS_MANY_TABLES.fullmatch(files[0].name))
    if len(words) == 1:
        return True
    first, *others = map(column_names, files)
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
