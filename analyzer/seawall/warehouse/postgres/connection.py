"""Postgres, through psycopg2 and the keys of a dbt-postgres profile."""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import Any

import psycopg2
from psycopg2 import errorcodes

from seawall.core.errors import CouldNotCheck, InputError
from seawall.core.tables import Column
from seawall.dbt_project.target import Target
from seawall.warehouse.base import (
    CatalogTable,
    Lock,
    LoggedQuery,
    QueryFailed,
    Row,
    RowFailed,
    Schemas,
    Warehouse,
    begun,
)
from seawall.warehouse.postgres.catalog import columns_query, view_reads_query
from seawall.warehouse.syntax import Syntax, double_quoted, single_quoted

# The classes of bad data, broken constraints, and errors that a function raises.
_ROW_ERRORS = ("22", "23", "2F", "38", "39", "P0")
_PASSED_ON = ("sslmode", "sslcert", "sslkey", "sslrootcert", "keepalives_idle")
_LOCK_LIMIT = "set local lock_timeout = '2min'"

_ENABLE_STATEMENTS = (
    "Add pg_stat_statements to shared_preload_libraries, restart Postgres, and run "
    "`create extension pg_stat_statements` in this database. Or pass a log file with --log."
)


def _string(text: str) -> str:
    """Means the same whether or not the session has standard_conforming_strings on."""
    return "E" + single_quoted(text.replace("\\", "\\\\")) if "\\" in text else single_quoted(text)


class PostgresWarehouse(Warehouse):
    # Where Postgres expects one row it nests loops, but it can only hash or merge a full join.
    left_join = "full join"
    syntax = Syntax(
        name=double_quoted,
        string=_string,
        text_type="varchar",
        float_type="double precision",
        decimals_may_be_nan=True,
        instant="cast('{}' as timestamptz)",
        epoch="cast(extract(epoch from {}) as double precision)",
        matches="{} collate \"C\" ~ '^({})$'",
        joined="string_agg(distinct {}, ',')",
        percentile="percentile_cont({}) within group (order by {})",
    )

    def __init__(self, target: Target, writable: bool) -> None:
        super().__init__(target, writable)
        self.database, self.schema = str(target.require("dbname", "database")), str(target.require("schema"))
        # Sent with each statement. Behind a pooler, a plain SET is lost to us and left to the next client.
        self._settings = ""
        if role := target.settings.get("role"):
            self._settings += f"set local role {role}; "
        if path := target.settings.get("search_path"):
            self._settings += f"select pg_catalog.set_config('search_path', {_string(str(path))}, true); "
        self._connection = self._open()
        self._connection.autocommit = True
        try:
            self._execute(f"{self._settings}select 1")
        except QueryFailed:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def query(self, sql: str) -> list[Row]:
        return self._execute(self._settings + sql, may_quote_rows=True)

    def query_read_only(self, select: str) -> list[Row]:
        # Set before the text is sent, so that its strings end where the caller saw them end.
        with begun(self._execute, "begin read only; set local standard_conforming_strings = on"):
            return self.query(select)

    def result_columns(self, select: str) -> list[Column]:
        with begun(self._execute, "begin read only"), self._cursor() as cursor:
            cursor.execute(self._settings + select)
            return [
                Column(c.name, f"{c.type_code} {c.internal_size} {c.scale}") for c in cursor.description or ()
            ]

    def transaction(self, lock: Lock | None = None) -> AbstractContextManager[None]:
        # At a stricter level, the snapshot would be from before the wait for the lock.
        opening = ["begin isolation level read committed"]
        if lock:
            opening += [_LOCK_LIMIT, f"select pg_advisory_xact_lock(hashtext({_string(lock.name)}))"]
        return begun(self._execute, *opening)

    def query_history(
        self, table_names: Collection[str], since: datetime, notes: list[str]
    ) -> Iterator[LoggedQuery]:
        installed = self.query(
            "select extnamespace::regnamespace::text, current_database(), quote_ident(current_user) "
            "from pg_catalog.pg_extension where extname = 'pg_stat_statements'"
        )
        if not installed:
            raise CouldNotCheck(f"Database {self.database} has no pg_stat_statements. {_ENABLE_STATEMENTS}")
        schema, database, role = installed[0]
        try:
            rows = self.query(f"""
                select query, coalesce(rolname::text, userid::text), calls
                from {schema}.pg_stat_statements left join pg_catalog.pg_roles as roles on roles.oid = userid
                where dbid = (select oid from pg_catalog.pg_database where datname = current_database())
            """)
        except QueryFailed as failure:
            fix = _ENABLE_STATEMENTS if "preload" in failure.reason else f"Grant {role} access to it."
            raise CouldNotCheck(f"Cannot read pg_stat_statements: {failure.reason}. {fix}") from None
        if any(text == "<insufficient privilege>" for text, _, _ in rows):
            raise CouldNotCheck(
                f"pg_stat_statements hides other roles' queries from {role}. "
                f"Run `grant pg_read_all_stats to {role}`, or pass a log file with --log."
            )
        notes.append(
            "pg_stat_statements counts since its last reset and keeps no times, so --days does not apply. "
            "For last-seen times and application names, pass a log file with --log."
        )
        for text, user, calls in rows:
            yield LoggedQuery(text or "", user, database=database, runs=calls, dialect="postgres")

    def where_joined(self, condition: str) -> str:
        # A plain condition, here or in a query above, would let Postgres make a left join of the full one.
        return f"where coalesce({condition}, false) offset 0"

    def from_item(self, select: str, name: str) -> str:
        # Before version 16 a subquery needs an alias, but a join does not.
        return f"(({select}) as {name} cross join (select) as {name}_unit)"

    def find_table(self, name: str) -> list[tuple[str, str]]:
        return self.query(
            "select current_database(), schemaname from pg_catalog.pg_tables "
            f"where lower(tablename) = {self.literal(name)}"
        )

    def read_schemas(self, database: str, schemas: Collection[str], tables: Collection[str] = ()) -> Schemas:
        if database.lower() != self.database.lower():
            raise QueryFailed(f"it is in database {database}, and the target connects to {self.database}")
        wanted = ", ".join(f"lower({self.literal(_stored(name))})" for name in schemas)
        found: Schemas = {}
        for schema, table, is_readable, column, data_type, is_nullable in self.query(columns_query(wanted)):
            held = found.setdefault(schema, {})
            if table is not None and table not in held:
                denied = f"this role may not read {self.relation(database, schema, table)}"
                held[table] = CatalogTable(problem=None if is_readable else denied)
            if column is not None:
                held[table].columns.append(Column(column, data_type, is_nullable))
        return found

    def view_query(self, database: str, schema: str, name: str) -> str | None:
        rows = self.query(view_reads_query(self.literal(schema), self.literal(name)))
        reads = [relation for (relation,) in rows]
        if not reads or None in reads:
            return "" if reads else None
        return f"select * from {', '.join(reads)}"

    def resolve(self, written: Iterable[str], catalog: Collection[str]) -> dict[str, str]:
        return {name: _stored(name) for name in written if _stored(name) in catalog}

    def relation(self, *parts: str) -> str:
        """Without the database, which a connection pooler may know under another name."""
        return super().relation(*parts[1:])

    def _execute(self, sql: str, *, may_quote_rows: bool = False) -> list[Row]:
        with self._cursor(may_quote_rows=may_quote_rows) as cursor:
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def _cursor(self, *, may_quote_rows: bool = False) -> Iterator[psycopg2.extensions.cursor]:
        try:
            with self._connection.cursor() as cursor:
                yield cursor
        except psycopg2.Error as error:
            if may_quote_rows and (error.pgcode or "").startswith(_ROW_ERRORS):
                raise RowFailed(type(error).__name__) from None
            is_missing = error.pgcode == errorcodes.UNDEFINED_TABLE
            raise QueryFailed(self.target.describe_failure(error), is_missing_relation=is_missing) from None

    def _open(self) -> psycopg2.extensions.connection:
        arguments = self._connection_arguments()
        retries_left = self._whole_number("retries", 1)
        while True:
            try:
                connection: psycopg2.extensions.connection = psycopg2.connect(**arguments)
                return connection
            except psycopg2.Error as error:
                if retries_left <= 0 or not isinstance(error, psycopg2.OperationalError):
                    raise self.target.cannot_connect("Postgres", error) from None
            retries_left -= 1
            time.sleep(0.5)

    def _connection_arguments(self) -> dict[str, Any]:
        settings = self.target.settings
        arguments = {key: settings[key] for key in _PASSED_ON if settings.get(key)}
        return arguments | {
            "dbname": self.database,
            "host": self.target.require("host"),
            "port": self._whole_number("port", 5432),
            "user": self.target.require("user"),
            "password": settings.get("password", settings.get("pass")),
            "connect_timeout": self._whole_number("connect_timeout", 10),
            "application_name": settings.get("application_name") or "seawall",
            "client_encoding": "utf8",
        }

    def _whole_number(self, key: str, default: int) -> int:
        try:
            return int(self.target.settings.get(key, default))
        except (TypeError, ValueError):
            raise InputError(f"{self.target.place}.{key} is not a whole number. Write one.") from None


def _stored(name: str) -> str:
    """Postgres cuts a name to 63 bytes, at the end of a character."""
    return name.encode()[:63].decode(errors="ignore")


WAREHOUSE = PostgresWarehouse
