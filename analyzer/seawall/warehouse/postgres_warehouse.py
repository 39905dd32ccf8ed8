"""Postgres, read through `pg_catalog`, which also shows materialized views and what the role may not read."""

import time
from collections.abc import Collection
from typing import Any

import psycopg2
from psycopg2 import errorcodes

from seawall.core.errors import CouldNotCheck, InputError
from seawall.core.schemas import Column
from seawall.warehouse.base import CatalogTable, QueryFailed, Row, Schemas, Warehouse
from seawall.warehouse.target import Target

_PASSED_ON = ("sslmode", "sslcert", "sslkey", "sslrootcert", "keepalives_idle")

# Each type that is in use is unwrapped, array by array and domain by domain, down to a plain type or an enum.
_COLUMNS = """
    with recursive
        columns as (
            select n.nspname, c.oid, c.relname, a.attnum, a.attname, a.atttypid, a.atttypmod, a.attnotnull
            from pg_catalog.pg_namespace as n
            left join pg_catalog.pg_class as c
                on c.relnamespace = n.oid and c.relkind in ('r', 'p', 'v', 'm', 'f')
            left join pg_catalog.pg_attribute as a
                on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
            where lower(n.nspname) in ({schemas}) and pg_catalog.has_schema_privilege(n.oid, 'usage')
        ),
        layers as (
            select distinct atttypid, atttypmod, atttypid as inner_id, atttypmod as inner_mod,
                cast(null as text) collate "C" as own_name, '' as suffix, 0 as depth
            from columns
            union all
            select l.atttypid, l.atttypmod,
                case when t.typtype = 'd' then t.typbasetype else t.typelem end,
                case when t.typtype = 'd' then t.typtypmod else l.inner_mod end,
                coalesce(l.own_name, case when t.typtype = 'd' then cast(t.typname as text) end),
                l.suffix || case when t.typtype = 'd' then '' else '[]' end, l.depth + 1
            from layers as l
            join pg_catalog.pg_type as t on t.oid = l.inner_id
            where t.typtype = 'd' or (t.typcategory = 'A' and t.typlen = -1 and t.typelem <> 0)
        ),
        types as (
            select distinct on (l.atttypid, l.atttypmod) l.atttypid, l.atttypmod,
                coalesce(l.own_name || ' AS ', case when t.typtype = 'e' then t.typname || ' AS ' end, '')
                || case when t.typtype = 'e' then 'ENUM(' || coalesce((
                    select string_agg('''' || replace(e.enumlabel, '''', '''''') || '''', ', '
                        order by e.enumsortorder)
                    from pg_catalog.pg_enum as e where e.enumtypid = t.oid
                ), '') || ')' else pg_catalog.format_type(l.inner_id, l.inner_mod) end
                || l.suffix as data_type
            from layers as l
            join pg_catalog.pg_type as t on t.oid = l.inner_id
            order by l.atttypid, l.atttypmod, l.depth desc
        )
    select nspname, relname, pg_catalog.has_any_column_privilege(oid, 'select'),
        attname, data_type, not attnotnull
    from columns
    left join types using (atttypid, atttypmod)
    order by attnum
"""


class PostgresWarehouse(Warehouse):
    dialect = "postgres"

    def __init__(self, target: Target) -> None:
        super().__init__(target, str(target.require("dbname", "database")), str(target.require("schema")))
        self._connection = self._open()
        self._connection.autocommit = True
        role = target.settings.get("role")
        try:
            self.query("set standard_conforming_strings = on" + (f"; set role {role}" if role else ""))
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
            is_missing = error.pgcode == errorcodes.UNDEFINED_TABLE
            raise QueryFailed(self.target.describe_failure(error), is_missing_relation=is_missing) from None

    def find_table(self, name: str) -> list[tuple[str, str]]:
        return self.query(
            "select current_database(), schemaname from pg_catalog.pg_tables "
            f"where lower(tablename) = {self.literal(name)}"
        )

    def read_schemas(self, database: str, schemas: Collection[str]) -> Schemas:
        if database.lower() != self.database.lower():
            raise QueryFailed(f"it is in database {database}, and the target connects to {self.database}")
        wanted = ", ".join(f"lower({self.literal(name)})" for name in schemas)
        found: Schemas = {}
        for schema, table, is_readable, column, data_type, is_nullable in self.query(
            _COLUMNS.format(schemas=wanted)
        ):
            tables = found.setdefault(schema, {})
            if table is not None and table not in tables:
                tables[table] = CatalogTable(is_readable=bool(is_readable))
            if column is not None:
                tables[table].columns.append(Column(column, data_type, is_nullable))
        return found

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
                        f"{self.target.describe_failure(error)}. Check the target with `dbt debug`."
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
