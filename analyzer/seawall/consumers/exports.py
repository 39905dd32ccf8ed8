"""The rows of a query history that someone exported, under whichever column names they used."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

from seawall.consumers.times import could_be_day_first, read_time, shows_day_first
from seawall.warehouse.base import LoggedQuery

# The first of each that a file has is used.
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
TEXT_COLUMNS = _SYNONYMS["text"].split()
_FAILURES = ("fail", "incident", "error")
Row = tuple[tuple[str, ...], Sequence[Any]]
"""The column names and the values. Each line of JSON may have its own."""


@lru_cache(maxsize=256)
def column_places(header: tuple[str, ...]) -> tuple[int | None, ...]:
    """Where each of `_SYNONYMS` is. The first is the query's text."""
    places = {re.sub(r"[\W_]", "", name.lower()): place for place, name in enumerate(header)}
    return tuple(
        next((places[name] for name in names.replace("_", "").split() if name in places), None)
        for names in _SYNONYMS.values()
    )


class Export:
    def __init__(self, name: str, read_again: Callable[[], Iterable[Row]], notes: list[str]) -> None:
        self._name, self._read_again, self._notes = name, read_again, notes
        self._day_first: bool | None = None

    def query(self, row: Row) -> LoggedQuery | None:
        """None for one that failed, and so read nothing."""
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
        for row in self._read_again():
            if (is_day_first := shows_day_first(_cells(row)[place])) is not None:
                return is_day_first
        self._notes.append(
            f"The dates in {self._name} could have the day or the month first, and were read as month first. "
            "Export them like 2031-04-09 to be sure."
        )
        return False


def _cells(row: Row) -> list[str]:
    header, values = row
    cells = (None if at is None or at >= len(values) else values[at] for at in column_places(header))
    return [_text(cell) if cell else "" for cell in cells]


def _text(value: Any) -> str:
    text = value.strip() if isinstance(value, str) else json.dumps(value)
    return "" if text in ("NULL", "null", "\\N") else text
