"""A Postgres database, by its URL."""

import re
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

import psycopg2

from seawall.core.errors import CouldNotCheck, InputError, Place
from seawall.core.tables import Column
from seawall.producers.catalog_tables import produced_columns
from seawall.producers.produced import ProducedSchema, ProducedTable
from seawall.warehouse.postgres.catalog import columns_query
from seawall.warehouse.target import Target

_SERVER = (
    r"(?:\[(?P<ip>[^\]]+)\]|(?P<host>[^/?@:]*))(?::(?P<port>\d+))?"
    r"(?:/(?P<dbname>[^?@]*))?(?:\?(?P<query>\w+=.*)?)?"
)
# A generated password often has a bare @, / or #, so it runs up to the last @.
_URLS = (re.compile(f"//{_SERVER}"), re.compile(f"//(?P<user>[^:/]*)(?::(?P<password>.*))?@{_SERVER}"))
# Frameworks add their own, such as `pool` and `schema`, which libpq would refuse.
_PASSED_ON = {"host", "port", "dbname", "user", "password", "passfile", "service", "options"}
_PASSED_ON |= {"sslmode", "sslcert", "sslkey", "sslpassword", "sslrootcert"}
_PASSED_ON |= {"connect_timeout", "channel_binding"}
_USER_SCHEMAS = """
    select lower(nspname) from pg_catalog.pg_namespace
    where nspname !~ '^pg_' and nspname <> 'information_schema'
"""
_PRIMARY_KEYS = """
    select n.nspname, c.relname, array_agg(a.attname::text order by array_position(k.conkey, a.attnum))
    from pg_catalog.pg_constraint as k
    join pg_catalog.pg_class as c on c.oid = k.conrelid
    join pg_catalog.pg_namespace as n on n.oid = c.relnamespace
    join pg_catalog.pg_attribute as a on a.attrelid = c.oid and a.attnum = any(k.conkey)
    where k.contype = 'p'
    group by 1, 2
"""
_VIEWS = """
    select schemaname, viewname from pg_catalog.pg_views
    union all select schemaname, matviewname from pg_catalog.pg_matviews
"""
_OWNED_BY_EXTENSIONS = """
    select n.nspname, c.relname
    from pg_catalog.pg_depend as d
    join pg_catalog.pg_class as c on c.oid = d.objid and d.classid = 'pg_catalog.pg_class'::regclass
    join pg_catalog.pg_namespace as n on n.oid = c.relnamespace
    where d.deptype = 'e'
"""


@dataclass(frozen=True)
class PostgresAddress:
    settings: dict[str, Any] = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> "PostgresAddress":
        url = next(filter(None, (pattern.fullmatch(text) for pattern in _URLS)), None)
        if url is None:
            raise InputError("--database is no Postgres URL. Write postgres://USER:PASSWORD@HOST:PORT/NAME.")
        parts = url.groupdict() | {"host": url["ip"] or url["host"]}
        settings = {key: unquote(value) for key, value in parts.items() if value}
        settings |= parse_qsl((url["query"] or "").replace("+", "%2B"))
        return cls({key: value for key, value in settings.items() if key in _PASSED_ON})

    @property
    def name(self) -> str:
        port = f":{self.settings['port']}" if "port" in self.settings else ""
        return f"postgres://{self.settings.get('host', '')}{port}/{self.settings.get('dbname', '')}"


def read_postgres(address: PostgresAddress) -> ProducedSchema:
    defaults: dict[str, Any] = {
        "connect_timeout": 10,
        "application_name": "seawall",
        "client_encoding": "utf8",
    }
    try:
        with closing(psycopg2.connect(**defaults | address.settings)) as connection:
            connection.set_session(readonly=True, isolation_level="repeatable read")
            cursor, results = connection.cursor(), []
            for query in (columns_query(_USER_SCHEMAS), _PRIMARY_KEYS, _VIEWS, _OWNED_BY_EXTENSIONS):
                cursor.execute(query)
                results.append(cursor.fetchall())
    except psycopg2.Error as error:
        reason = Target("", Path(), "", "", address.settings).describe_failure(error)
        raise CouldNotCheck(f"Cannot read {address.name}: {reason}. Check --database.") from None

    rows, key_rows, views, foreign = results
    keys = {(schema, table): tuple(key) for schema, table, key in key_rows}
    tables: dict[tuple[str, str], list[Column]] = {}
    for schema, table, _, column, data_type, is_nullable in rows:
        if table is not None:
            columns = tables.setdefault((schema, table), [])
            columns += [Column(column, data_type, is_nullable)] if column is not None else []
    place = Place(address.name)
    return ProducedSchema(
        "postgres",
        tuple(
            ProducedTable(
                table,
                schema,
                produced_columns(tables[schema, table], "postgres", place, is_view=(schema, table) in views),
                place,
                primary_key=keys.get((schema, table), ()),
            )
            for schema, table in sorted(tables.keys() - set(foreign))
        ),
    )
