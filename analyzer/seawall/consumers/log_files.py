"""Streams a query log of any supported format, which is told from its content."""

import csv
import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from seawall.consumers import postgres_logs
from seawall.consumers.exports import TEXT_COLUMNS, Export, Row, column_places
from seawall.core.errors import InputError
from seawall.warehouse.base import LoggedQuery

_LINES_SNIFFED = 200
_TITLE_LINES = 10
_LONGEST_CELL = 64 * 2**20
_FORMATS = "Give a Postgres log, or a CSV or JSON Lines file with a column such as query_text."


class LogFile:
    def __init__(self, path: Path, notes: list[str]) -> None:
        self._path, self._notes = path, notes
        self._bad_lines, self._first_bad_line = 0, 0

    def __iter__(self) -> Iterator[LoggedQuery]:
        # A pipe cannot be read twice.
        again = LogFile(self._path, [])._rows if self._path.is_file() else tuple
        export, is_empty = Export(str(self._path), again, self._notes), True
        blank_rows = 0
        for entry in self._entries():
            is_empty = False
            if query := entry if isinstance(entry, LoggedQuery) else export.query(entry):
                blank_rows += not query.text
                yield query
        if blank_rows:
            self._notes.append(f"{self._path}: the query's text is empty in {blank_rows:,} of its rows.")
        if is_empty:
            raise InputError(
                f"{self._path} holds no queries. If it is a Postgres log, set log_statement = 'all' or "
                "log_min_duration_statement = 0. If it is an export, export it again."
            )
        if self._bad_lines:
            self._notes.append(
                f"{self._path}: skipped {self._bad_lines:,} damaged "
                f"{'row' if self._bad_lines == 1 else 'rows'}, the first at line {self._first_bad_line:,}."
            )

    def _rows(self) -> Iterator[Row]:
        return (entry for entry in self._entries() if not isinstance(entry, LoggedQuery))

    def _entries(self) -> Iterator[LoggedQuery | Row]:
        with _opened(self._path) as file:
            start = list(islice(file, _LINES_SNIFFED))
            lines = chain(start, file)
            written = (line.strip() for line in start if not line.startswith(("#", "//", "```")))
            first = next(filter(None, written), "")
            if first.startswith("{"):
                yield from self._json_entries(lines)
            elif first == "[" or first.replace(" ", "").startswith("[{"):
                raise InputError(
                    f"{self._path} is one JSON array, which cannot be streamed. "
                    "Write one object to a line: jq -c '.[]' does that."
                )
            elif delimiter := _delimiter(start):
                yield from self._csv_entries(lines, delimiter)
            elif any(map(postgres_logs.ENTRY.match, start)):
                yield from postgres_logs.from_stderr(lines)
            elif first:
                raise InputError(
                    f"{self._path} is no query log: its first line names none of the columns "
                    f"{', '.join(TEXT_COLUMNS[:6])}. {_FORMATS}"
                )

    def _json_entries(self, lines: Iterable[str]) -> Iterator[LoggedQuery | Row]:
        has_queries = False
        for number, line in enumerate(lines, 1):
            entry = _json(line)
            if isinstance(entry, dict) and postgres_logs.is_jsonlog(entry):
                has_queries = True
                yield from filter(None, [postgres_logs.from_jsonlog(entry)])
            elif isinstance(entry, dict) and column_places(header := tuple(entry))[0] is not None:
                has_queries = True
                yield header, list(entry.values())
            elif line.strip():
                self._skip(number)
        if not has_queries:
            raise InputError(f"{self._path}: no line is a JSON object with a query in it. {_FORMATS}")

    def _csv_entries(self, lines: Iterable[str], delimiter: str) -> Iterator[LoggedQuery | Row]:
        csv.field_size_limit(_LONGEST_CELL)
        reader, line = csv.reader(lines, delimiter=delimiter, strict=True), 1
        header: tuple[str, ...] = ()
        is_csvlog = False
        try:
            for row in reader:
                if not "".join(row).strip() or row[0].lower().startswith("sep=") or tuple(row) == header:
                    pass
                elif not header and postgres_logs.is_csvlog(row):
                    is_csvlog = True
                    yield from filter(None, [postgres_logs.from_csvlog(row)])
                elif not header and column_places(tuple(row))[0] is not None:
                    header = tuple(row)
                elif len(row) == len(header) or (
                    header and len(row) > len(header) and not any(row[len(header) :])
                ):
                    yield header, row
                elif header or is_csvlog:  # Not a title above the header.
                    self._skip(line)
                line = reader.line_num + 1
        except csv.Error as error:
            # A log that is still being written may end inside its last entry.
            if "end of data" not in str(error) or header:
                raise InputError(
                    f"{self._path}:{line}: this row is not valid CSV ({error}). Export the file again, "
                    'with each cell in quotes and each quote inside one doubled ("").'
                ) from None
            self._skip(line)

    def _skip(self, line: int) -> None:
        self._bad_lines += 1
        self._first_bad_line = self._first_bad_line or line


def _json(line: str) -> Any:
    try:
        return json.loads(line.strip("\ufeff,\n "), strict=False)
    except (ValueError, RecursionError):
        return None


def _delimiter(start: list[str]) -> str | None:
    """The one that makes an early line a header or a csvlog entry."""
    csv.field_size_limit(_LONGEST_CELL)
    for place, line in enumerate(start[:_TITLE_LINES]):
        for delimiter in ",;\t|":
            row = next(csv.reader(start[place:], delimiter=delimiter), [])
            if postgres_logs.is_csvlog(row):
                return delimiter
            is_logged = line.startswith("\t") or postgres_logs.ENTRY.match(line)
            if not is_logged and column_places(tuple(row))[0] is not None:
                return delimiter
    return None


@contextmanager
def _opened(path: Path) -> Iterator[Iterator[str]]:
    try:
        with ExitStack() as stack:
            raw: Any = stack.enter_context(path.open("rb"))
            if raw.peek(2)[:2] == b"\x1f\x8b":
                raw = stack.enter_context(gzip.open(raw))
            text = io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)[:4]), errors="replace")
            yield (line.replace("\0", "") for line in stack.enter_context(text))
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path} is a gzip file that is damaged or cut short. Copy it again.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Pass each file in it with its own --log.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path given to --log.") from None
