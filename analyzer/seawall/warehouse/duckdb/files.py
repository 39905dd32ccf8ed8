"""The columns of a query over files, as `macros/catalog/file_reading.sql` reads them. Nothing is written."""

import json
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from seawall.core.errors import CouldNotCheck
from seawall.warehouse.base import QueryFailed, Warehouse
from seawall.warehouse.duckdb.file_scans import Scan, file_scans
from seawall.warehouse.duckdb.file_votes import BLANK, File, Stacks, agreed_columns, cast_votes, count_votes
from seawall.warehouse.record import Record, find_record
from seawall.warehouse.syntax import double_quoted

_FILES_AT_FIRST_SIGHT = 20
_NO_LOG = """(select '' as location, '' as file_name, 0 as file_size, null::timestamp as modified_at,
    '' as file_columns, 0 as recorded_at where false)"""


class _Listed(NamedTuple):
    pattern: int
    is_due: bool
    logged: str | None
    name: str
    size: int


class FileReader:
    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse

    def columns(self, query: str, table_name: str) -> dict[str, str] | None:
        """None where DuckDB's own answer will do. Raises `QueryFailed`."""
        rewritten, blanks, do_files_differ = query, set(), False
        for scan in file_scans(query):
            if not (listed := self._list(scan)):
                return None
            stacks, files = self._read(scan, listed, table_name)
            columns = agreed_columns(stacks, files)
            if query == f"select * from {scan.text}":
                return columns
            blanks |= {name for name, kind in columns.items() if kind == BLANK}
            do_files_differ |= any(stack[1:] for stack in stacks.values())
            items = (
                f"cast(null as {t.replace(BLANK, 'VARCHAR')}) as {double_quoted(n)}"
                for n, t in columns.items()
            )
            rewritten = rewritten.replace(scan.text, f"(select {', '.join(items)})")
        try:
            columns = self._describe(f"({rewritten})") if rewritten != query else {}
        except QueryFailed:
            if do_files_differ:
                raise
            return None
        return columns | {name: BLANK for name in blanks if columns.get(name) == "VARCHAR"} or None

    @cached_property
    def _record(self) -> Record | None:
        with suppress(CouldNotCheck):
            if (record := find_record(self._warehouse)).format_version >= 2:
                return record
        return None

    def _read(self, scan: Scan, listed: list[_Listed], table_name: str) -> tuple[Stacks, list[File]]:
        stacks, accepted = self._remembered(scan, table_name)
        files, fresh = [], []
        for entry in listed[-_FILES_AT_FIRST_SIGHT:] if stacks is None else listed:
            logged = File(entry.name, **json.loads(entry.logged)) if entry.logged else None
            columns = logged.columns if logged and not entry.is_due else self._open(scan, entry)
            if logged and list(logged.columns.items()) == list(columns.items()):
                files.append(logged)
            else:
                files.append(File(entry.name, columns))
                fresh.append(files[-1])
        cast_votes(scan, fresh, stacks)
        return count_votes(scan, files, stacks or {}, accepted), files

    def _list(self, scan: Scan) -> list[_Listed]:
        """Nothing if any path matches no file."""
        listed = self._list_patterns(scan, scan.patterns)
        if not listed and scan.is_parquet and len(scan.patterns) == 1:
            listed = self._list_patterns(scan, (scan.patterns[0].rstrip("/") + "/**/*.parquet",))
        return listed if len({entry.pattern for entry in listed}) == len(scan.patterns) else []

    def _list_patterns(self, scan: Scan, patterns: tuple[str, ...]) -> list[_Listed]:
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

    def _remembered(self, scan: Scan, table_name: str) -> tuple[Stacks | None, dict[str, str]]:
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

    def _open(self, scan: Scan, entry: _Listed) -> dict[str, str]:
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
            self._blank(relation, self._blank(f"(from {relation} limit 100)", names)), BLANK
        )
        return {} if columns in ({"json": BLANK}, {"column0": BLANK}) else columns

    def _blank(self, relation: str, names: list[str]) -> list[str]:
        counts = ", ".join(f"count(nullif(cast({double_quoted(name)} as text), '[]'))" for name in names)
        with suppress(QueryFailed):
            row = self._warehouse.query(f"select {counts} from {relation}")[0] if names else ()
            return [name for name, count in zip(names, row, strict=True) if not count]
        return []

    def _describe(self, relation: str) -> dict[str, str]:
        return {name: kind for name, kind, *_ in self._warehouse.query(f"describe select * from {relation}")}
