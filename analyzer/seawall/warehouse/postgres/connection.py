"""Postgres, through psycopg2 and the keys of a dbt-postgres profile."""

import time
from collections.abc import Collection, Iterable
from typing import Any

import psycopg2
from psycopg2 import errorcodes

from seawall.core.errors import CouldNotCheck, InputError
from seawall.core.schemas import Column
from seawall.warehouse.base import CatalogTable, QueryFailed, Row, RowFailed, Schemas, Warehouse
from seawall.warehouse.postgres.catalog import columns_query
from seawall.warehouse.target import Target

# The classes of bad data, broken constraints, and errors that a function raises.
_ROW_ERRORS = ("22", "23", "2F", "38", "39", "P0")
_PASSED_ON = ("sslmode", "sslcert", "sslkey", "sslrootcert", "keepalives_idle")


class PostgresWarehouse(Warehouse):
    dialect = "postgres"

    def __init__(self, target: Target) -> None:
        super().__init__(target, str(target.require("dbname", "database")), str(target.require("schema")))
        self._connection = self._open()
        self._connection.autocommit = True
        role = target.settings.get("role")
        try:
            # Compiling the views' plans takes Postgres far longer than running them.
            settings = "set standard_conforming_strings = on; set jit = off"
            self.query(settings + (f"; set role {role}" if role else ""))
        except QueryFailed:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def query(self, sql: str) -> list[Row]:
        try:
            with self._connection.cursor() as cursor:
                cursor.execute(sql)
                return cursor.fetchall() if cursor.description else []
        except psycopg2.Error as error:
            if (error.pgcode or "").startswith(_ROW_ERRORS) and not sql.startswith("set "):
                raise RowFailed(type(error).__name__) from None
            is_missing = error.pgcode == errorcodes.UNDEFINED_TABLE
            raise QueryFailed(self.target.describe_failure(error), is_missing_relation=is_missing) from None

    def scan(self, sql: str) -> list[Row]:
        # Postgres expects one row of "the latest of each source", and would read the table again for each.
        return self.query(f"set local enable_nestloop = off; {sql}")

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
                held[table] = CatalogTable(is_readable=bool(is_readable))
            if column is not None:
                held[table].columns.append(Column(column, data_type, is_nullable))
        return found

    def resolve(self, written: Iterable[str], catalog: Collection[str]) -> dict[str, str]:
        return {name: _stored(name) for name in written if _stored(name) in catalog}

    def relation(self, *parts: str) -> str:
        """Without the database, which a connection pooler may know under another name."""
        return super().relation(*parts[1:])

    def _open(self) -> "psycopg2.extensions.connection":
        arguments = self._connection_arguments()
        retries_left = self._whole_number("retries", 1)
        while True:
            try:
                connection: psycopg2.extensions.connection = psycopg2.connect(**arguments)
                return connection
            except psycopg2.Error as error:
                if retries_left <= 0 or not isinstance(error, psycopg2.OperationalError):
                    raise CouldNotCheck(
                        f"Cannot connect to Postgres with {self.target.place}: "
                        f"{self.target.describe_failure(error)}. "
                        f"Check the target with `{self.target.dbt_command('debug')}`."
                    ) from None
            retries_left -= 1
            time.sleep(0.5)

    def _connection_arguments(self) -> dict[str, Any]:
        settings = self.target.settings
        arguments = {key: settings[key] for key in _PASSED_ON if settings.get(key)}
        if search_path := settings.get("search_path"):
            arguments["options"] = "-c search_path=" + str(search_path).replace(" ", "\\ ")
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
