"""The tables of a scratch database that CI has migrated. Nothing is written, and no file is created."""

import re
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from seawall.core.errors import CouldNotCheck, InputError, Place, UnreadableFile
from seawall.core.files import shown_path
from seawall.core.tables import Column, LiveTable
from seawall.dbt_project.target import Target
from seawall.producers.produced import (
    ProducedColumn,
    ProducedSchema,
    ProducedTable,
    Unverified,
    missing_extra,
    produced_columns,
)
from seawall.producers.type_names import TYPE_DIALECTS, spell_type, translated_type
from seawall.warehouse.postgres.catalog import columns_query

if TYPE_CHECKING:
    from seawall.warehouse.duckdb.connection import DuckDBWarehouse

_SCHEME = re.compile(r"(?:jdbc:)?([a-z][a-z0-9]+)(?:\+\w+)?:", re.IGNORECASE)
_SYSTEMS = {
    **dict.fromkeys(("postgres", "postgresql", "postgis", "pgsql", "psql"), "postgres"),
    **dict.fromkeys(("sqlite", "sqlite3", "spatialite", "duckdb", "file"), "file"),
}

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
_POSTGRES_DEFAULTS = {"connect_timeout": 10, "application_name": "seawall", "client_encoding": "utf8"}
_POSTGRES_SCHEMAS = """
    select lower(nspname) from pg_catalog.pg_namespace
    where nspname !~ '^pg_' and nspname <> 'information_schema'
"""
_POSTGRES_KEYS = """
    select n.nspname, c.relname, array_agg(a.attname::text order by array_position(k.conkey, a.attnum))
    from pg_catalog.pg_constraint as k
    join pg_catalog.pg_class as c on c.oid = k.conrelid
    join pg_catalog.pg_namespace as n on n.oid = c.relnamespace
    join pg_catalog.pg_attribute as a on a.attrelid = c.oid and a.attnum = any(k.conkey)
    where k.contype = 'p'
    group by 1, 2
"""
_POSTGRES_VIEWS = """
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

_DUCKDB_KEYS = """
    select schema_name, table_name, constraint_column_names from duckdb_constraints()
    where constraint_type = 'PRIMARY KEY'
"""
_DUCKDB_SCHEMAS = "select schema_name from duckdb_schemas() where database_name = current_database()"

_SQLITE_TABLES = """
    select name, type = 'view' from sqlite_master
    where type in ('table', 'view') and substr(name, 1, 7) <> 'sqlite_' order by name
"""
# Hidden 1 is a virtual table's own column, and 2 and 3 are generated ones.
_SQLITE_COLUMNS = 'select name, type, "notnull", pk from pragma_table_xinfo(?) where hidden <> 1 order by cid'
_PARAMETERS = re.compile(r"\((.*?)\)")


class Address(NamedTuple):
    system: str | None
    """`postgres` or `file`. None for a system that cannot be read."""
    rest: str
    """What follows the scheme."""
    is_url: bool = True


def read_database(url: str) -> ProducedSchema:
    address = _address_of(url)
    if address.system is None:
        raise InputError(
            "--database takes postgres://USER@HOST/NAME, sqlite:///PATH, duckdb:///PATH or a file's path. "
            "For MySQL or Snowflake, give a schema dump to --migrations."
        )
    name, schema = _read_postgres(address) if address.system == "postgres" else _read_file(address)
    if not schema.tables:
        raise InputError(f"{name}: has no tables that can be seen. Run the migrations on it first.")
    return schema


def _address_of(url: str) -> Address:
    url = url.strip()
    scheme = _SCHEME.match(url)
    if scheme and (scheme.group(1).lower() in _SYSTEMS or "//" in url or "@" in url):
        return Address(_SYSTEMS.get(scheme.group(1).lower()), url[scheme.end() :])
    return Address(None if re.search(r"://|\bpassword\s*=|:\S*@", url) else "file", url, is_url=False)


def _file_of(address: Address, folder: Path) -> Path:
    """`sqlite:///a/b.db` is relative to SQLAlchemy and Django, and absolute to Rails."""
    if not address.is_url:
        return folder / Path(address.rest).expanduser()
    text = unquote(address.rest.partition("?")[0]).removeprefix("//")
    candidates = [folder / text[1:], Path(text)] if address.rest.startswith("///") else [folder / text]
    return next((path for path in candidates if path.is_file()), candidates[0])


def relative_to(url: str, folder: Path) -> str:
    """For a URL in a config file, whose relative paths start at that file's folder."""
    address = _address_of(url)
    return str(_file_of(address, folder)) if address.system == "file" else url


def _read_file(address: Address) -> tuple[str, ProducedSchema]:
    if ":memory:" in address.rest or not address.rest.strip("/"):
        raise InputError("--database names an in-memory database, which is empty here. Migrate into a file.")
    path = _file_of(address, Path())
    name = shown_path(path)
    try:
        with path.open("rb") as file:
            header = file.read(16)
    except OSError as error:
        fix = "Check --database, and run the migrations first."
        raise UnreadableFile(Place(name), str(error.strerror), fix) from None

    if header[8:12] == b"DUCK":
        return name, _read_duckdb(path, name)
    if header in (b"SQLite format 3\0", b""):
        return name, _read_sqlite(path, name)
    raise UnreadableFile(Place(name), "not a SQLite or DuckDB database", "A SQL dump goes with --migrations.")


def postgres_settings(text: str) -> dict[str, Any]:
    """`text` is what follows the URL's scheme."""
    url = next(filter(None, (pattern.fullmatch(text) for pattern in _URLS)), None)
    if url is None:
        raise InputError("--database is no Postgres URL. Write postgres://USER:PASSWORD@HOST:PORT/NAME.")
    parts = url.groupdict() | {"host": url["ip"] or url["host"]}
    settings = {key: unquote(value) for key, value in parts.items() if value}
    settings |= parse_qsl((url["query"] or "").replace("+", "%2B"))
    return {key: value for key, value in settings.items() if key in _PASSED_ON}


def _read_postgres(address: Address) -> tuple[str, ProducedSchema]:
    try:
        import psycopg2
    except ImportError:
        raise missing_extra("postgres") from None
    settings: dict[str, Any] = _POSTGRES_DEFAULTS | postgres_settings(address.rest)
    port = f":{settings['port']}" if "port" in settings else ""
    name = f"postgres://{settings.get('host', '')}{port}/{settings.get('dbname', '')}"
    queries = columns_query(_POSTGRES_SCHEMAS), _POSTGRES_KEYS, _POSTGRES_VIEWS, _OWNED_BY_EXTENSIONS
    try:
        with closing(psycopg2.connect(**settings)) as connection:
            connection.set_session(readonly=True, isolation_level="repeatable read")
            cursor, results = connection.cursor(), []
            for query in queries:
                cursor.execute(query)
                results.append(cursor.fetchall())
    except psycopg2.Error as error:
        reason = Target("", Path(), "", "", settings).describe_failure(error)
        raise CouldNotCheck(f"Cannot read {name}: {reason}. Check --database.") from None

    rows, key_rows, views, foreign = results
    keys = {(schema, table): tuple(key) for schema, table, key in key_rows}
    found: dict[tuple[str, str], list[Column]] = {}
    for schema, table, _, column, data_type, is_nullable in rows:
        if table is not None:
            listed = found.setdefault((schema, table), [])
            listed += [Column(column, data_type, is_nullable)] if column is not None else []

    place, tables = Place(name), []
    for schema, table in sorted(found.keys() - set(foreign)):
        columns = produced_columns(found[schema, table], "postgres", place, is_view=(schema, table) in views)
        tables.append(ProducedTable(table, schema, columns, place, primary_key=keys.get((schema, table), ())))
    return name, ProducedSchema("postgres", tuple(tables))


def _read_duckdb(path: Path, name: str) -> ProducedSchema:
    from seawall.warehouse.duckdb.connection import DuckDBWarehouse

    options = {"autoinstall_known_extensions": False}
    settings = {"type": "duckdb", "path": str(path.absolute()), "config_options": options}
    try:
        with closing(DuckDBWarehouse(Target("", Path.cwd(), "", name, settings), writable=False)) as database:
            return _duckdb_schema(database, Place(name))
    except CouldNotCheck as failure:
        reason = str(failure).replace(f"{name}.path", name).replace("Try `dbt debug`", "Migrate a new file")
        raise CouldNotCheck(reason) from None


def _duckdb_schema(database: "DuckDBWarehouse", place: Place) -> ProducedSchema:
    keys = {(schema, table): tuple(key) for schema, table, key in database.query(_DUCKDB_KEYS)}
    schemas = database.read_schemas(database.database, [row[0] for row in database.query(_DUCKDB_SCHEMAS)])
    tables, unverified = [], []
    for schema, found in sorted(schemas.items()):
        for name, table in sorted(found.items()):
            columns, key = table.columns, keys.get((schema, name), ())
            if table.is_stale:
                state = database.describe(database.relation(database.database, schema, name))
                if isinstance(state, LiveTable):
                    columns = list(state.columns)
                else:
                    reason = "this view no longer runs"
                    unverified.append(Unverified(place, f"view {name}", reason, frozenset([name.lower()])))
            produced = produced_columns(columns, "duckdb", place, is_view=table.is_stale)
            tables.append(ProducedTable(name, schema, produced, place, primary_key=key))
    return ProducedSchema("duckdb", tuple(tables), unverified=tuple(unverified))


def _read_sqlite(path: Path, name: str) -> ProducedSchema:
    # Even a reader creates -wal and -shm files, unless it is told that nothing writes.
    has_journal = any(Path(f"{path.resolve()}{suffix}").exists() for suffix in ("-wal", "-journal"))
    uri = f"{path.resolve().as_uri()}?mode=ro{'' if has_journal else '&immutable=1'}"
    place, tables, unverified = Place(name), [], []
    try:
        with closing(sqlite3.connect(uri, uri=True)) as database:
            for table, is_view in database.execute(_SQLITE_TABLES).fetchall():
                try:
                    rows = database.execute(_SQLITE_COLUMNS, [table]).fetchall()
                except sqlite3.OperationalError as error:
                    rows = []
                    unverified.append(Unverified(place, table, str(error), frozenset([table.lower()])))
                tables.append(_sqlite_table(table, rows, place, is_view=is_view))
    except sqlite3.Error as error:
        raise CouldNotCheck(f"Cannot read {name}: {error}. Migrate a new file.") from None
    translated = partial(translated_type, dialect="sqlite")
    return ProducedSchema(TYPE_DIALECTS["sqlite"], tuple(tables), {}, tuple(unverified), translated)


def _sqlite_table(name: str, rows: list[Any], place: Place, *, is_view: bool) -> ProducedTable:
    key = tuple(row[0] for row in sorted(rows, key=lambda row: row[3]) if row[3])
    columns = []
    for column, declared, is_not_null, _ in rows:
        # SQLite lets a key hold nulls, unless it is the row id.
        is_row_id = key == (column,) and declared.lower() == "integer"
        is_nullable = None if is_view else not (is_not_null or is_row_id)
        data_type = None if is_view and not declared else _sqlite_type(declared)
        columns.append(ProducedColumn(column, data_type, is_nullable, place))
    return ProducedTable(name, None, tuple(columns), place, primary_key=key)


def _sqlite_type(declared: str) -> str:
    """Spelt as a replay of its migrations would spell it."""
    parameters = _PARAMETERS.search(declared)
    name = " ".join(_PARAMETERS.sub(" ", declared).lower().split())
    return spell_type(name, parameters.group(1).replace(" ", "").split(",") if parameters else (), "sqlite")
