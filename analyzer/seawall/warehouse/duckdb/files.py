"""The columns of a query over files, by the rules that `macros/adapters/duckdb/file_*.sql` explain."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from seawall.core.errors import CouldNotCheck
from seawall.core.types import keeps_every_value, parse_type
from seawall.warehouse.base import QueryFailed, Warehouse
from seawall.warehouse.record import Record, find_record
from seawall.warehouse.syntax import double_quoted

_PATH = "'(?:[^']|'')*'"
_PATHS = rf"{_PATH}(?:\s*,\s*{_PATH})*"
_NESTED = "(?:'[^']*'|[^()']|[(]" * 4 + "(?:'[^']*'|[^()'])*" + "[)])*" * 4
_CALL = re.compile(
    r"(?i)\b((?:parquet_scan|read_(?:parquet|csv|json|ndjson)(?:_auto)?)\s*[(]\s*)"
    rf"({_PATH}|\[\s*{_PATHS}[\s,]*\]|(?:main[.])?list_value[(]{_PATHS}[)])(\s*(?:,{_NESTED})?[)])"
)
_BARE = re.compile(
    r"""(?i)\b(?:from|join) ((['"])([^'"]*[.](parquet|[ct]sv|jsonl?|ndjson)(?:[.]gz|[.]zst)?)\2)"""
)

_BLANK = '"NULL"'
"""The type of a column that has no values."""

_State = str | None
"""A column's type, or None where it is absent."""
_Stacks = dict[str, list[_State]]
_FILES_AT_FIRST_SIGHT = 20
_NO_LOG = """(select '' as location, '' as file_name, 0 as file_size, null::timestamp as modified_at,
    '' as file_columns, 0 as recorded_at where false)"""


class _Scan(NamedTuple):
    text: str
    patterns: tuple[str, ...]
    is_parquet: bool
    before: str = ""
    after: str = ""
    """A scan of one file reads `before`, its path, `after`."""

    def guesses(self, file_name: str, column: str) -> bool:
        """Whether DuckDB takes the column's type from its values, as in CSV, JSON and hive folders."""
        return not self.is_parquet or f"/{column}=" in "/" + file_name.replace("\\", "/")


def _file_scans(query: str) -> list[_Scan]:
    """Not a single Parquet file, nor a URL with parameters, which may hold a key."""
    scans = []
    for before, written, after in _CALL.findall(query):
        patterns = tuple(text[1:-1].replace("''", "'") for text in re.findall(_PATH, written))
        scans.append(_Scan(before + written + after, patterns, "parquet" in before.lower(), before, after))
    scans += (_Scan(text, (path,), kind.lower() == "parquet") for text, _, path, kind in _BARE.findall(query))
    return [
        scan
        for scan in dict.fromkeys(scans)
        if not re.search(r"://.*[?]\w+=", scan.text)
        and not (scan.is_parquet and re.match(r"[^*?\[,]*[.]parquet$", ",".join(scan.patterns)))
    ]


def view_query(definition: str) -> str:
    return re.sub(r'^CREATE (?:TEMP )?VIEW (?:"[^"]*"|[^ "])+ AS |;\s*$', "", definition)


@dataclass
class _File:
    name: str
    columns: dict[str, str]
    votes: dict[str, _State] = field(default_factory=dict)


def _cast_votes(scan: _Scan, files: list[_File], stacks: _Stacks | None) -> None:
    """`files` are the newly read ones, oldest first."""
    filled = [file for file in files if file.columns]
    first = min(filled, key=lambda file: file.name, default=None)
    for file in filled:
        if stacks is not None:
            file.votes = {**dict.fromkeys(stacks), **file.columns}
            continue
        newest = filled[-1].columns
        file.votes = dict.fromkeys(first.columns if first and file is filled[-1] else ())
        for name, data_type in file.columns.items():
            agrees = newest.get(name) == data_type or (name in newest and scan.guesses(file.name, name))
            if agrees or file is first:
                file.votes[name] = data_type


def _count_votes(scan: _Scan, files: list[_File], stacks: _Stacks, accepted: dict[str, str]) -> _Stacks:
    votes: dict[str, dict[_State, bool]] = {}
    for file in files:
        for name, state in file.votes.items():
            votes.setdefault(name, {}).setdefault(state, scan.guesses(file.name, name))
    counted = {}
    for name, states in votes.items():
        old = [*([accepted[name]] if name in accepted else []), *stacks.get(name, [])]
        counted[name] = _next_stack(old, list(states), list(states.values())[-1])
    return counted or stacks


def _agreed_columns(stacks: _Stacks, files: list[_File]) -> dict[str, str]:
    tops = {name: top for name, stack in stacks.items() if (top := stack[-1])}
    whole = (file for file in sorted(files, key=lambda file: file.name) if tops.keys() <= file.columns.keys())
    order = next((file.columns for file in whole), tops)
    return {name: tops[name] for name in order if name in tops}


def _next_stack(old: list[_State], votes: list[_State], is_guessed: bool) -> list[_State]:
    states = [state for state in votes if state != _BLANK]
    if not any(states) and states != votes:
        return [next(filter(None, reversed(old)), _BLANK), *states]
    kept = [held for held in dict.fromkeys(old) if any(_fits(state, held, False) for state in states)]
    new: list[_State] = []
    for state in states:
        if not any(_fits(state, held, is_guessed) for held in kept + new):
            new.append(state)
    return kept + sorted(new, key=lambda state: (state is None, not _widens(old[0] if old else None, state)))


def _widens(old: _State, new: _State) -> bool:
    return bool(old and new and keeps_every_value(parse_type(old, "duckdb"), parse_type(new, "duckdb")))


def _fits(state: _State, held: _State, is_guessed: bool) -> bool:
    if state == held or not state or not held:
        return state == held
    pattern = re.escape(state).replace(_BLANK, ".+").replace(r"JSON\[\]", r".+\[\]")
    if is_guessed:
        pattern = pattern.replace("BIGINT", "(?:BIGINT|DOUBLE)").replace("DATE", "(?:DATE|TIMESTAMP)")
        pattern += "|VARCHAR"
    return state != "JSON[]" and re.fullmatch(pattern, held) is not None


class _Listed(NamedTuple):
    pattern: int
    is_due: bool
    logged: str | None
    name: str
    size: int


class FileReader:
    """It reads what the log remembers of the files, and writes nothing."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse

    def columns(self, query: str, table_name: str) -> dict[str, str] | None:
        """None where DuckDB's own answer will do. Raises `QueryFailed`."""
        rewritten, blanks, do_files_differ = query, set(), False
        for scan in _file_scans(query):
            if not (listed := self._list(scan)):
                return None
            stacks, files = self._read(scan, listed, table_name)
            columns = _agreed_columns(stacks, files)
            if query == f"select * from {scan.text}":
                return columns
            blanks |= {name for name, kind in columns.items() if kind == _BLANK}
            do_files_differ |= any(stack[1:] for stack in stacks.values())
            items = (
                f"cast(null as {t.replace(_BLANK, 'VARCHAR')}) as {double_quoted(n)}"
                for n, t in columns.items()
            )
            rewritten = rewritten.replace(scan.text, f"(select {', '.join(items)})")
        try:
            columns = self._describe(f"({rewritten})") if rewritten != query else {}
        except QueryFailed:
            if do_files_differ:
                raise
            return None
        return columns | {name: _BLANK for name in blanks if columns.get(name) == "VARCHAR"} or None

    @cached_property
    def _record(self) -> Record | None:
        with suppress(CouldNotCheck):
            if (record := find_record(self._warehouse)).format_version >= 2:
                return record
        return None

    def _read(self, scan: _Scan, listed: list[_Listed], table_name: str) -> tuple[_Stacks, list[_File]]:
        stacks, accepted = self._remembered(scan, table_name)
        files, fresh = [], []
        for entry in listed[-_FILES_AT_FIRST_SIGHT:] if stacks is None else listed:
            logged = _File(entry.name, **json.loads(entry.logged)) if entry.logged else None
            columns = logged.columns if logged and not entry.is_due else self._open(scan, entry)
            if logged and list(logged.columns.items()) == list(columns.items()):
                files.append(logged)
            else:
                files.append(_File(entry.name, columns))
                fresh.append(files[-1])
        _cast_votes(scan, fresh, stacks)
        return _count_votes(scan, files, stacks or {}, accepted), files

    def _list(self, scan: _Scan) -> list[_Listed]:
        """Nothing if any path matches no file."""
        listed = self._list_patterns(scan, scan.patterns)
        if not listed and scan.is_parquet and len(scan.patterns) == 1:
            listed = self._list_patterns(scan, (scan.patterns[0].rstrip("/") + "/**/*.parquet",))
        return listed if len({entry.pattern for entry in listed}) == len(scan.patterns) else []

    def _list_patterns(self, scan: _Scan, patterns: tuple[str, ...]) -> list[_Listed]:
        literal = self._warehouse.literal
        listings = " union all ".join(
            f"select {number} as pattern, filename as file_name, size,"
            f" make_timestamp(epoch_us(last_modified)) as changed_at from read_blob({literal(pattern)})"
            for number, pattern in enumerate(patterns)
        )
        rows = self._warehouse.query(f"""
            with logged as (
                select distinct on (file_name) * from {self._record.log("files") if self._record else _NO_LOG}
                where location = {literal(scan.text)} order by recorded_at desc
            ),
            compared as (
                select *, (size, changed_at) is distinct from (file_size, modified_at)
                    or file_name like 'http%://%' as is_due
                from ({listings}) left join logged using (file_name)
            )
            select pattern, is_due, file_columns, min(file_name), min(size) from compared
            group by pattern, is_due, file_columns, case when is_due then file_name end
            order by min(changed_at), min(file_name)
        """)
        return [_Listed(*row) for row in rows]

    def _remembered(self, scan: _Scan, table_name: str) -> tuple[_Stacks | None, dict[str, str]]:
        if self._record is None:
            return None, {}
        log, literal = self._record.log, self._warehouse.literal
        ((stacks,),) = self._warehouse.query(
            f"select arg_max(file_columns, recorded_at) from {log('files')}"
            f" where location = {literal(scan.text)} and file_name is null"
        )
        accepted = self._warehouse.query(f"""
            select coalesce(old_column_name, column_name), old_type from {log("events")}
            where column_name is not null and old_type is not null
                and source_id in (
                    select source_id from {log("tables")} where table_name = {literal(table_name)}
                )
                and event_id not in (select event_id from {log("actions")} where action = 'resolve')
        """)
        return json.loads(stacks or "null"), dict(accepted)

    def _open(self, scan: _Scan, entry: _Listed) -> dict[str, str]:
        relation = scan.before + self._warehouse.literal(entry.name) + scan.after
        try:
            columns = self._describe(relation)
        except QueryFailed:
            if entry.size or scan.is_parquet:
                raise
            return {}
        texts = (name for name, kind in columns.items() if kind in ("VARCHAR", "JSON", "JSON[]"))
        names = [name for name in texts if scan.guesses(entry.name, name)]
        columns |= dict.fromkeys(
            self._blank(relation, self._blank(f"(from {relation} limit 100)", names)), _BLANK
        )
        return {} if columns in ({"json": _BLANK}, {"column0": _BLANK}) else columns

    def _blank(self, relation: str, names: list[str]) -> list[str]:
        counts = ", ".join(f"count(nullif(cast({double_quoted(name)} as text), '[]'))" for name in names)
        with suppress(QueryFailed):
            row = self._warehouse.query(f"select {counts} from {relation}")[0] if names else ()
            return [name for name, count in zip(names, row, strict=True) if not count]
        return []

    def _describe(self, relation: str) -> dict[str, str]:
        return {name: kind for name, kind, *_ in self._warehouse.query(f"describe select * from {relation}")}
