"""Postgres' own log files: stderr, csvlog and jsonlog."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from seawall.consumers.times import read_time
from seawall.warehouse.base import LoggedQuery

ENTRY = re.compile(r"(?!\t)(.*?)\b(LOG|ERROR|FATAL|PANIC|WARNING|NOTICE|INFO|DETAIL|HINT|STATEMENT):  ")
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


def is_csvlog(row: Sequence[str]) -> bool:
    return len(row) >= _CSVLOG_WIDTH and _STAMP.match(row[0]) is not None and row[3].isdigit()


def is_jsonlog(entry: Mapping[str, Any]) -> bool:
    return "error_severity" in entry and "message" in entry


def from_csvlog(row: Sequence[str]) -> LoggedQuery | None:
    return _query(row[13], row[0], row[1], row[2], row[22]) if is_csvlog(row) and row[11] == "LOG" else None


def from_jsonlog(entry: Mapping[str, Any]) -> LoggedQuery | None:
    keys = ("message", "timestamp", "user", "dbname", "application_name")
    return _query(*(str(entry.get(key) or "") for key in keys)) if entry["error_severity"] == "LOG" else None


def from_stderr(lines: Iterable[str]) -> Iterator[LoggedQuery]:
    """The user comes from `log_line_prefix`, or else from the line that `log_connections` wrote."""
    sessions: dict[str, dict[str, str]] = {}
    for prefix, message in _entries(lines):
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
        if query := _query(message, stamp, said.get("user", ""), said.get("db", ""), said.get("app", "")):
            yield query


def _entries(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The prefix and message of each LOG entry. Postgres starts a message's later lines with a tab."""
    prefix, message = "", list[str]()
    for line in lines:
        if line.startswith("\t"):
            if message:
                message.append(line[1:])
            continue
        if message:
            yield prefix, "".join(message)
        entry = ENTRY.match(line)
        prefix, message = (entry[1], [line[entry.end() :]]) if entry and entry[2] == "LOG" else ("", [])
    if message:
        yield prefix, "".join(message)


def _named(text: str) -> dict[str, str]:
    return {_KEYS.get(key, key): value for key, value in _NAMED.findall(text)}


def _query(message: str, stamp: str, user: str, database: str, application: str) -> LoggedQuery | None:
    if not (start := _STATEMENT.match(message)):
        return None
    at = read_time(stamp)
    application = "" if application == "[unknown]" else application
    return LoggedQuery(message[start.end() :], user, "", application, database, "", at, at, 1, "postgres")
