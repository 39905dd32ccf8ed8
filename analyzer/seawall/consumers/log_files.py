"""Streams a query log: one of Postgres' own, or an export. Its content tells which."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from seawall.consumers.times import could_be_day_first, read_time, shows_day_first
from seawall.core.errors import InputError
from seawall.warehouse.base import LoggedQuery

_LINES_SNIFFED = 200
_TITLE_LINES = 10
_LONGEST_CELL = 64 * 2**20
_FORMATS = "Give a Postgres log, or a CSV or JSON Lines file with a column such as query_text."

# The names that an export may give its columns. The first of each that a file has is used.
_SYNONYMS = {
    "text": "query_text sql_text statement_text query sql statement query_string text",
    "user": "user_name username user usename rolname user_email executed_by login",
    "role": "role_name role",
    "tag": "query_tag tag",
    "application": "application_name application app_name app client_application client",
    "database": "database_name database dbname datname db catalog",
    "schema": "schema_name schema",
    "time": "start_time started_at query_start query_start_time timestamp event_time log_time executed_at "
    "creation_time created_at time ts datetime date end_time last_seen",
    "runs": "calls executions execution_count query_count runs count",
    "status": "execution_status status",
}
_TEXT_COLUMNS = _SYNONYMS["text"].split()
_FAILURES = ("fail", "incident", "error")
_Row = tuple[tuple[str, ...], Sequence[Any]]
"""The column names and the values. Each line of JSON may have its own."""


# Postgres' own logs: stderr, csvlog and jsonlog.
_LOG_ENTRY = re.compile(r"(?!\t)(.*?)\b(LOG|ERROR|FATAL|PANIC|WARNING|NOTICE|INFO|DETAIL|HINT|STATEMENT):  ")
# Not the parse and bind steps, nor further fetches, which would count one run several times.
_STATEMENT = re.compile(r"(?:\w{5}: )?(?:duration: [\d.]+ ms +)?(?:statement|execute (?!fetch from)[^:]*): ")
_STAMP = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?(?: (?:[A-Z]{3,4}\b|[+-]\d+))?|^\d{10}\.\d{3}")
_PROCESS = re.compile(r"\[(\d+)[\]-]")
_USER_AT_DATABASE = re.compile(r"([^\s:\[\]()]+)@([^\s:\[\]()@/,]+)")
_NAMED = re.compile(
    r"\b(user|usr|db|database|app|application|application_name)=(.*?)(?=,|\s+\w+=| SSL |\s*$)"
)
_KEYS = {"usr": "user", "database": "db", "application": "app", "application_name": "app"}
_SESSIONS_KEPT = 50_000
_CSVLOG_WIDTH = 23


class LogFile:
    def __init__(self, path: Path, notes: list[str]) -> None:
        self._path, self._notes = path, notes
        self._bad_lines, self._first_bad_line = 0, 0
        self._day_first: bool | None = None

    def __iter__(self) -> Iterator[LoggedQuery]:
        is_empty, blank_rows = True, 0
        for entry in self._entries():
            is_empty = False
            if query := entry if isinstance(entry, LoggedQuery) else self._exported(entry):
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

    def _entries(self) -> Iterator[LoggedQuery | _Row]:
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
            elif any(map(_LOG_ENTRY.match, start)):
                yield from _from_stderr(lines)
            elif first:
                raise InputError(
                    f"{self._path} is no query log: its first line names none of the columns "
                    f"{', '.join(_TEXT_COLUMNS[:6])}. {_FORMATS}"
                )

    def _json_entries(self, lines: Iterable[str]) -> Iterator[LoggedQuery | _Row]:
        has_queries = False
        for number, line in enumerate(lines, 1):
            entry = _json(line)
            if isinstance(entry, dict) and _is_jsonlog(entry):
                has_queries = True
                yield from filter(None, [_from_jsonlog(entry)])
            elif isinstance(entry, dict) and _column_places(header := tuple(entry))[0] is not None:
                has_queries = True
                yield header, list(entry.values())
            elif line.strip():
                self._skip(number)
        if not has_queries:
            raise InputError(f"{self._path}: no line is a JSON object with a query in it. {_FORMATS}")

    def _csv_entries(self, lines: Iterable[str], delimiter: str) -> Iterator[LoggedQuery | _Row]:
        csv.field_size_limit(_LONGEST_CELL)
        reader, line = csv.reader(lines, delimiter=delimiter, strict=True), 1
        header: tuple[str, ...] = ()
        is_csvlog = False
        try:
            for row in reader:
                if not "".join(row).strip() or row[0].lower().startswith("sep=") or tuple(row) == header:
                    pass
                elif not header and _is_csvlog(row):
                    is_csvlog = True
                    yield from filter(None, [_from_csvlog(row)])
                elif not header and _column_places(tuple(row))[0] is not None:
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

    def _exported(self, row: _Row) -> LoggedQuery | None:
        """None for a query that failed, and so read nothing."""
        text, user, role, tag, application, database, schema, time, runs, status = _cells(row)
        if status.lower().startswith(_FAILURES):
            return None
        if self._day_first is None and could_be_day_first(time):
            self._day_first = self._find_date_order()
        at = read_time(time, day_first=bool(self._day_first))
        count = int(digits) if runs and 0 < len(digits := re.sub(r"\.0*$|\D", "", runs)) < 19 else 1
        dialect = "snowflake" if "QUERY_TEXT" in row[0] else None
        return LoggedQuery(text, user, role, tag or application, database, schema, at, at, count, dialect)

    def _find_date_order(self) -> bool:
        place = list(_SYNONYMS).index("time")
        # A pipe cannot be read twice.
        entries = LogFile(self._path, [])._entries() if self._path.is_file() else ()
        for row in (entry for entry in entries if not isinstance(entry, LoggedQuery)):
            if (is_day_first := shows_day_first(_cells(row)[place])) is not None:
                return is_day_first
        self._notes.append(
            f"The dates in {self._path} could have the day or the month first, and were read as month first. "
            "Export them like 2031-04-09 to be sure."
        )
        return False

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
            if _is_csvlog(row):
                return delimiter
            is_logged = line.startswith("\t") or _LOG_ENTRY.match(line)
            if not is_logged and _column_places(tuple(row))[0] is not None:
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


@lru_cache(maxsize=256)
def _column_places(header: tuple[str, ...]) -> tuple[int | None, ...]:
    """Where each of `_SYNONYMS` is. The first is the query's text."""
    places = {re.sub(r"[\W_]", "", name.lower()): place for place, name in enumerate(header)}
    return tuple(
        next((places[name] for name in names.replace("_", "").split() if name in places), None)
        for names in _SYNONYMS.values()
    )


def _cells(row: _Row) -> list[str]:
    header, values = row
    cells = (None if at is None or at >= len(values) else values[at] for at in _column_places(header))
    return [_text(cell) if cell else "" for cell in cells]


def _text(value: Any) -> str:
    text = value.strip() if isinstance(value, str) else json.dumps(value)
    return "" if text in ("NULL", "null", "\\N") else text


def _is_csvlog(row: Sequence[str]) -> bool:
    return len(row) >= _CSVLOG_WIDTH and _STAMP.match(row[0]) is not None and row[3].isdigit()


def _is_jsonlog(entry: Mapping[str, Any]) -> bool:
    return "error_severity" in entry and "message" in entry


def _from_csvlog(row: Sequence[str]) -> LoggedQuery | None:
    return (
        _statement(row[13], row[0], row[1], row[2], row[22]) if _is_csvlog(row) and row[11] == "LOG" else None
    )


def _from_jsonlog(entry: Mapping[str, Any]) -> LoggedQuery | None:
    keys = ("message", "timestamp", "user", "dbname", "application_name")
    return (
        _statement(*(str(entry.get(key) or "") for key in keys)) if entry["error_severity"] == "LOG" else None
    )


def _from_stderr(lines: Iterable[str]) -> Iterator[LoggedQuery]:
    """The user comes from `log_line_prefix`, or else from the line that `log_connections` wrote."""
    sessions: dict[str, dict[str, str]] = {}
    for prefix, message in _stderr_entries(lines):
        process = found[1] if (found := _PROCESS.search(prefix)) else ""
        if process and "connection authorized: " in message[:30]:
            sessions.pop(process, None)
            sessions[process] = _named(message)
            if len(sessions) > _SESSIONS_KEPT:
                del sessions[next(iter(sessions))]
            continue
        said = _named(prefix)
        if "user" not in said and (pair := _USER_AT_DATABASE.search(prefix)):
            said |= {"user": pair[1], "db": pair[2]}
        said = sessions.get(process, {}) | said
        stamp = found[0] if (found := _STAMP.search(prefix)) else ""
        if query := _statement(message, stamp, said.get("user", ""), said.get("db", ""), said.get("app", "")):
            yield query


def _stderr_entries(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The prefix and message of each LOG entry. Postgres starts a message's later lines with a tab."""
    prefix, message = "", list[str]()
    for line in lines:
        if line.startswith("\t"):
            if message:
                message.append(line[1:])
            continue
        if message:
            yield prefix, "".join(message)
        entry = _LOG_ENTRY.match(line)
        prefix, message = (entry[1], [line[entry.end() :]]) if entry and entry[2] == "LOG" else ("", [])
    if message:
        yield prefix, "".join(message)


def _named(text: str) -> dict[str, str]:
    return {_KEYS.get(key, key): value for key, value in _NAMED.findall(text)}


def _statement(message: str, stamp: str, user: str, database: str, application: str) -> LoggedQuery | None:
    if not (start := _STATEMENT.match(message)):
        return None
    at = read_time(stamp)
    application = "" if application == "[unknown]" else application
    return LoggedQuery(message[start.end() :], user, "", application, database, "", at, at, 1, "postgres")
