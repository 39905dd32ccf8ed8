"""Snowflake. dbt-snowflake opens the connection, so every login method of its profile works."""

import os
import sys
from collections.abc import Collection
from contextlib import redirect_stdout
from datetime import datetime
from typing import Any

from dbt.adapters.contracts.connection import Connection, Identifier
from dbt.adapters.snowflake.connections import SnowflakeConnectionManager, SnowflakeCredentials
from snowflake.connector.errors import Error as SnowflakeError

from seawall.core.errors import CouldNotCheck, InputError
from seawall.core.schemas import Column
from seawall.warehouse.base import CatalogTable, QueryFailed, Row, RowFailed, Schemas, Warehouse, quote
from seawall.warehouse.target import Target

_NO_SUCH_OBJECT = (2003, 2043)
# Errors while a query runs, as against while it compiles.
_ROW_ERRORS = range(100_000, 200_000)
_DBT_ONLY_KEYS = ("type", "threads")
# Keeps the longest names within the 1 MB that Snowflake can retry.
_SCHEMA_NAMES_PER_QUERY = 1000


class SnowflakeWarehouse(Warehouse):
    dialect = "snowflake"
    absent_table_detail = "missing or not authorised"

    def __init__(self, target: Target) -> None:
        super().__init__(target, self.fold(str(target.require("database"))), str(target.require("schema")))
        # dbt's warnings and the prompts of a browser login must not end up in a command's results.
        with redirect_stdout(sys.stderr):
            self._connection = _open(target)

    def close(self) -> None:
        self._connection.close()

    def query(self, sql: str) -> list[Row]:
        try:
            with self._connection.cursor() as cursor:
                return list(cursor.execute(sql).fetchall())
        except SnowflakeError as error:
            if error.errno in _ROW_ERRORS:
                raise RowFailed(f"error {error.errno}") from None
            is_missing = error.errno in _NO_SUCH_OBJECT
            raise QueryFailed(self.target.describe_failure(error), is_missing_relation=is_missing) from None

    def find_table(self, name: str) -> list[tuple[str, str]]:
        rows = self.query(f"show terse tables like {self.literal(name)} in account")
        return [(database, schema) for _, table, _, database, schema, *_ in rows if table.lower() == name]

    def read_schemas(self, database: str, schemas: Collection[str]) -> Schemas:
        try:
            rows = self._read_columns(database, schemas)
        except QueryFailed as failure:
            if not failure.is_missing_relation or database == database.upper():
                raise
            rows = self._read_columns(database.upper(), schemas)
        found: Schemas = {}
        for schema, table, _, column, is_nullable, *type_parts in rows:
            tables = found.setdefault(schema, {})
            if table is not None:
                columns = tables.setdefault(table, CatalogTable()).columns
                columns.append(Column(column, _type_text(*type_parts), is_nullable == "YES"))
        return found

    def fold(self, name: str) -> str:
        return name[1:-1] if name.startswith('"') and name.endswith('"') else name.upper()

    def literal(self, value: str | datetime | None) -> str:
        if isinstance(value, datetime):
            # A cast would depend on the account's TIMESTAMP_INPUT_FORMAT.
            parts = (*value.timetuple()[:6], value.microsecond * 1000)
            return f"timestamp_ntz_from_parts({', '.join(map(str, parts))})"
        return super().literal(value and value.replace("\\", "\\\\"))

    def _read_columns(self, database: str, schemas: Collection[str]) -> list[Row]:
        names = sorted({*schemas, *map(str.upper, schemas), *map(str.lower, schemas)})
        return [
            row
            for start in range(0, len(names), _SCHEMA_NAMES_PER_QUERY)
            for row in self._read_batch(database, names[start : start + _SCHEMA_NAMES_PER_QUERY])
        ]

    def _read_batch(self, database: str, schema_names: list[str]) -> list[Row]:
        # Snowflake refuses a catalog query that is too broad, so the filter stays a plain list of names.
        wanted = self.literals(schema_names)
        catalog = f"{quote(database)}.information_schema"
        return self.query(f"""
            select table_schema, table_name, ordinal_position, column_name, is_nullable, data_type,
                character_maximum_length, numeric_precision, numeric_scale, datetime_precision
            from {catalog}.columns where table_schema in ({wanted})
            union all
            select schema_name, null, 0, null, null, null, null, null, null, null
            from {catalog}.schemata where schema_name in ({wanted})
            order by ordinal_position
        """)


def _type_text(
    name: str, length: int | None, precision: int | None, scale: int | None, fraction: int | None
) -> str:
    if name == "NUMBER" and precision is not None:
        return f"NUMBER({precision},{scale or 0})"
    size = fraction if name.startswith("TIME") else length
    return name if size is None else f"{name}({size})"


def _open(target: Target) -> Any:
    target.require("account")
    settings = {key: value for key, value in target.settings.items() if key not in _DBT_ONLY_KEYS}
    if settings.get("private_key_path"):
        settings["private_key_path"] = _key_file(target)
    try:
        credentials = SnowflakeCredentials.from_dict(SnowflakeCredentials.translate_aliases(settings))
    except Exception as error:
        # The parser's own message quotes the value, in a spelling that may not be recognised as a secret.
        key = getattr(error, "field_name", None)
        reason = f"`{key}` has the wrong type" if key else target.describe_failure(error)
        raise InputError(
            f"{target.place} is not a valid Snowflake target: {reason}. Check it with `dbt debug`."
        ) from None
    connection = Connection(type=Identifier("snowflake"), name="seawall", credentials=credentials)
    try:
        return SnowflakeConnectionManager.open(connection).handle  # type: ignore[no-untyped-call]
    except Exception as error:
        raise CouldNotCheck(
            f"Cannot connect to Snowflake with {target.place}: {target.describe_failure(error)}. "
            f"Check the target with `{target.dbt_command('debug')}`."
        ) from None


def _key_file(target: Target) -> str:
    """A relative path is also tried from the project's folder, where dbt is usually run."""
    written = str(target.settings["private_key_path"])
    for path in (written, str(target.project_dir / written)):
        # Not Path.exists(), which raises on a name as long as a key, and quotes it.
        if os.path.exists(path):  # noqa: PTH110
            return path
    raise InputError(
        f"{target.place}.private_key_path names no file. Give the path of the key's file, "
        "or put the key itself under `private_key`."
    )
