"""DuckDB: the profile's file, its attached databases, and sources that are files."""

import os
import re
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager, ExitStack, suppress
from datetime import datetime
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from seawall.core.clock import utc_now
from seawall.core.errors import CouldNotCheck, InputError
from seawall.core.tables import Column, LiveTable, TableState, UnreadableTable
from seawall.dbt_project.target import Target
from seawall.warehouse.base import (
    CatalogTable,
    Lock,
    LoggedQuery,
    QueryFailed,
    Row,
    RowFailed,
    Schemas,
    View,
    Warehouse,
    begun,
)
from seawall.warehouse.duckdb import database_path, is_local_file
from seawall.warehouse.record import find_record
from seawall.warehouse.syntax import Syntax, double_quoted, single_quoted

LOCK_RETRY_SECONDS = (0.1, 0.2, 0.4, 0.8, 1.5, 2.0)
_ROW_ERRORS = (duckdb.DataError, duckdb.InvalidInputException)
_AROUND_VIEW_QUERY = re.compile(r'^CREATE (?:TEMP )?VIEW (?:"[^"]*"|[^ "])+ AS |;\s*$')
_MAY_READ_FILES = re.compile(r"(?i)read_|parquet|[.](?:[ct]sv|jsonl?|ndjson)")
_BARE_OPTIONS = ("type", "secret", "provider")

T = TypeVar("T")


class DuckDBWarehouse(Warehouse):
    syntax = Syntax(
        name=double_quoted,
        string=single_quoted,
        text_type="varchar",
        float_type="double precision",
        decimals_may_be_nan=False,
        instant="cast('{}' as timestamptz)",
        epoch="epoch({})",
        matches="regexp_full_match({}, '{}', 's')",
        joined="string_agg(distinct {}, ',')",
        percentile="percentile_cont({}) within group (order by {})",
    )

    def __init__(self, target: Target, writable: bool) -> None:
        super().__init__(target, writable)
        self.schema = str(target.settings.get("schema") or "main")
        self._attach_failures: dict[str, str] | None = None
        with ExitStack() as cleanup:
            # Paths in the profile, in sources and inside views are all relative to where dbt runs.
            cleanup.callback(os.chdir, Path.cwd())
            os.chdir(self.adapter.run_dir(target))
            self._connection = cleanup.enter_context(self._open(database_path(target)))
            own_database = self.query("select current_database()")[0][0]
            self.database = str(target.settings.get("database") or own_database)
            if self.database != own_database:
                self._attach_sources(writable)
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        self._cleanup.close()

    def query(self, sql: str) -> list[Row]:
        try:
            return self._connection.execute(sql).fetchall()
        except duckdb.Error as error:
            is_reading = sql.lstrip("\n (").startswith(("select", "with"))
            if (is_reading and isinstance(error, _ROW_ERRORS)) or "Original Line" in str(error):
                raise RowFailed(type(error).__name__) from None
            is_missing = isinstance(error, duckdb.CatalogException) and "does not exist" in str(error)
            raise QueryFailed(self.target.describe_failure(error), is_missing_relation=is_missing) from None

    def query_read_only(self, select: str) -> list[Row]:
        # The file is open for reading only.
        self._attach_sources(writable=False)
        return self.query(select)

    def result_columns(self, select: str) -> list[Column]:
        return [Column(name, kind) for name, kind, *_ in self.query_read_only(f"describe {select}")]

    def transaction(self, lock: Lock | None = None) -> AbstractContextManager[None]:
        # The file's own lock already keeps every other writer out.
        return begun(self.query, "begin transaction")

    def query_history(
        self, table_names: Collection[str], since: datetime, notes: list[str]
    ) -> Iterable[LoggedQuery]:
        raise InputError(
            "DuckDB keeps no history of other programs' queries. Pass --log FILE: a CSV or JSON Lines file "
            "with the columns query_text, user_name and start_time."
        )

    def find_table(self, name: str) -> list[tuple[str, str]]:
        self._attach_sources(self.is_writable)
        return self.query(
            "select database_name, schema_name from duckdb_tables() "
            f"where lower(table_name) = {self.literal(name)}"
        )

    def read_schemas(self, database: str, schemas: Collection[str], tables: Collection[str] = ()) -> Schemas:
        if failure := self._attach_sources(writable=False).get(database.lower()):
            raise QueryFailed(failure)
        wanted = (
            f"lower(database_name) = lower({self.literal(database)}) "
            f"and lower(schema_name) in ({', '.join(f'lower({self.literal(name)})' for name in schemas)})"
        )
        rows = self.query(f"""
            select schema_name, null, null, null, null, 0 as place from duckdb_schemas() where {wanted}
            union all
            select schema_name, view_name, null, sql, null, 0 from duckdb_views() where {wanted}
            union all
            select schema_name, table_name, column_name, data_type, is_nullable, column_index
            from duckdb_columns() where {wanted}
            order by place
        """)
        found: Schemas = {}
        for schema, table, column, data_type, is_nullable, _ in rows:
            held = found.setdefault(schema, {})
            if table is not None and table not in held:
                # A view lists the columns it had when it was created, even if it no longer runs.
                view = View(table, _AROUND_VIEW_QUERY.sub("", data_type)) if column is None else None
                held[table] = CatalogTable(is_stale=view is not None, view=view)
            if column is not None:
                held[table].columns.append(Column(column, data_type, is_nullable))
        return found

    def view_query(self, database: str, schema: str, name: str) -> str | None:
        rows = self.query(f"""
            select sql from duckdb_views()
            where lower(database_name) = lower({self.literal(database)})
                and schema_name = {self.literal(schema)} and view_name = {self.literal(name)}
        """)
        return (rows[0][0] or "") if rows else None

    def resolve(self, written: Iterable[str], catalog: Collection[str]) -> dict[str, str]:
        spellings = {name.lower(): name for name in catalog}
        return {name: spellings[name.lower()] for name in written if name.lower() in spellings}

    def describe(self, relation: str, view: View | None = None) -> TableState:
        self._attach_sources(writable=False)
        table_name, query = view or (relation, f"select * from {relation}")
        try:
            seen = (
                self._macros.describe_over_files(query, table_name, False)
                if _MAY_READ_FILES.search(query)
                else None
            )
            if seen and "error" in seen:
                raise duckdb.Error(seen["error"])
            rows = seen["columns"].items() if seen else self.query(f"describe select * from {relation}")
        except duckdb.Error as error:
            return UnreadableTable(self.target.describe_failure(error))
        except QueryFailed as failure:
            return UnreadableTable(failure.reason)
        return LiveTable(relation, tuple(Column(name, data_type) for name, data_type, *_ in rows))

    @cached_property
    def _macros(self) -> Any:
        """They tell the columns of many files as dbt does, from what the log remembers, and write nothing."""
        from seawall.dbt_project.macros import Macros

        log = None
        with suppress(CouldNotCheck):
            if (record := find_record(self)).format_version >= 2:
                log = {name: record.log(name) for name in ("files", "events", "tables", "actions")}
        return Macros(self._connection, files_log=lambda: log, now=utc_now)

    def unreachable_databases(self) -> list[str]:
        return list((self._attach_failures or {}).values())

    def _open(self, path: str) -> duckdb.DuckDBPyConnection:
        if is_local_file(path):
            path = str(Path(path).expanduser().absolute())
            if not Path(path).exists():
                raise self.target.no_record(f"{path} does not exist, so no check has run yet.")
        config = dict(self._setting("config_options", dict))
        token = self.target.settings.get("motherduck_token")
        if token := token or self._setting("settings", dict).get("motherduck_token"):
            config["motherduck_token"] = token
        is_read_only = not self.is_writable and not path.startswith(":memory:")
        try:
            return _when_unlocked(lambda: duckdb.connect(path, read_only=is_read_only, config=config))
        except duckdb.Error as error:
            reason = self.target.describe_failure(error)
            if _is_lock_conflict(error):
                raise CouldNotCheck(f"{_locked(path)}. Let it finish or close it, then try again.") from None
            fix = f"Try `{self.target.dbt_command('debug')}`."
            if "version" in reason.lower():
                fix = f"Seawall has duckdb {duckdb.__version__}: install the version that dbt uses beside it."
            raise CouldNotCheck(f"Cannot open {self.target.place}.path: {reason}. {fix}") from None

    def _attach_sources(self, writable: bool) -> dict[str, str]:
        """Done only when needed, so that a loader's lock on a source does not hold up reading the record."""
        if self._attach_failures is None:
            self._attach_failures = {}
            self._configure_session()
            for attachment in self._setting("attach", list):
                if not isinstance(attachment, dict) or not attachment.get("path"):
                    raise InputError(f"{self.target.place}.attach: an entry has no `path`. Add it.")
                if failure := self._attach(attachment, writable):
                    self._attach_failures[_attachment_name(attachment).lower()] = failure
        return self._attach_failures

    def _attach(self, attachment: dict[str, Any], writable: bool) -> str | None:
        statement = _attach_statement(attachment, writable)
        try:
            _when_unlocked(lambda: self._connection.execute(statement))
        except duckdb.Error as error:
            if _is_lock_conflict(error):
                return _locked(attachment["path"])
            return f"a database cannot be attached: {self.target.describe_failure(error)}"
        return None

    def _configure_session(self) -> None:
        for extension in self._setting("extensions", list):
            # One that is not installed shows later, as the reason why a source could not be read.
            with suppress(duckdb.Error):
                self._connection.load_extension(
                    extension["name"] if isinstance(extension, dict) else extension
                )
        for key, value in self._setting("settings", dict).items():
            if key != "motherduck_token":
                self.query(f"set {double_quoted(key)} = {_value(str(value))}")
        for number, secret in enumerate(self._setting("secrets", list)):
            self.query(_secret_statement(secret, number))
        for filesystem in self._setting("filesystems", list):
            self._register_filesystem(dict(filesystem))

    def _register_filesystem(self, options: dict[str, Any]) -> None:
        try:
            self._connection.register_filesystem(
                import_module("fsspec").filesystem(options.pop("fs"), **options)
            )
        except Exception as error:
            raise QueryFailed(f"the profile's `filesystems`: {self.target.describe_failure(error)}") from None

    def _setting(self, key: str, kind: type[Any]) -> Any:
        value = self.target.settings.get(key) or kind()
        if not isinstance(value, kind):
            shape = "a list" if kind is list else "`key: value` lines"
            raise InputError(f"{self.target.place}.{key} must be {shape}. Check it with `dbt debug`.")
        return value


def _when_unlocked(attempt: Callable[[], T]) -> T:
    for seconds in LOCK_RETRY_SECONDS:
        try:
            return attempt()
        except duckdb.Error as error:
            if not _is_lock_conflict(error):
                raise
        time.sleep(seconds)
    return attempt()


def _is_lock_conflict(error: duckdb.Error) -> bool:
    return any(sign in str(error) for sign in ("Could not set lock", "used by another process"))


def _locked(path: str) -> str:
    return f"{path} is locked by another process, such as dbt or a DuckDB shell"


def _attachment_name(attachment: dict[str, Any]) -> str:
    alias = str(attachment.get("alias") or "").strip('"')
    return alias or Path(str(attachment["path"])).name.lstrip(".").split(".")[0]


def _attach_statement(attachment: dict[str, Any], writable: bool) -> str:
    path = str(attachment["path"])
    options = {key: attachment.get(key) for key in ("type", "secret", "read_only")}
    options.update(attachment.get("options") or {})
    # Attaching a missing file for writing would create it.
    is_missing = is_local_file(path) and not options["type"] and not Path(path).expanduser().exists()
    is_read_only = (options["read_only"] or not writable or is_missing) and path != ":memory:"
    options["read_only"] = True if is_read_only else None
    alias = f" as {double_quoted(_attachment_name(attachment))}" if attachment.get("alias") else ""
    listed = _options(options)
    return f"attach if not exists {_value(path)}{alias}" + (f" ({listed})" if listed else "")


def _secret_statement(secret: dict[str, Any], number: int) -> str:
    """Always a temporary secret: reading must leave nothing behind."""
    name = double_quoted(str(secret.get("name") or f"seawall_secret_{number}"))
    options = {key: value for key, value in secret.items() if key not in ("name", "persistent")}
    return f"create or replace temporary secret {name} ({_options(options)})"


def _options(options: dict[str, Any]) -> str:
    return ", ".join(
        f"{key} {value if key in _BARE_OPTIONS else _value(value)}"
        for key, value in options.items()
        if value is not None
    )


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "map {" + ", ".join(f"{_value(key)}: {_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value)) + "]"
    if not isinstance(value, str):
        return str(value)
    return value if re.fullmatch(r"'[^']*'", value) else single_quoted(value)


WAREHOUSE = DuckDBWarehouse
