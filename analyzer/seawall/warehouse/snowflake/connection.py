"""Snowflake. dbt-snowflake opens the connection, so every login method of its profile works."""

import os
import sys
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, redirect_stdout
from datetime import datetime
from typing import Any

from dbt.adapters.contracts.connection import Connection, Identifier
from dbt.adapters.snowflake.connections import SnowflakeConnectionManager, SnowflakeCredentials
from snowflake.connector.errors import Error as SnowflakeError

from seawall.core.errors import CouldNotCheck, InputError
from seawall.warehouse.base import Lock, LoggedQuery, QueryFailed, Row, RowFailed, Schemas, Warehouse, begun
from seawall.warehouse.snowflake.catalog import read_catalog
from seawall.warehouse.snowflake.history import read_history
from seawall.warehouse.syntax import Syntax, double_quoted, single_quoted
from seawall.warehouse.target import Target

_NO_SUCH_OBJECT = (2003, 2043)
# Errors while a query runs, as against while it compiles.
_ROW_ERRORS = range(100_000, 200_000)
_DBT_ONLY_KEYS = ("type", "threads")


class SnowflakeWarehouse(Warehouse):
    syntax = Syntax(
        name=double_quoted,
        string=lambda text: single_quoted(text.replace("\\", "\\\\")),
        text_type="varchar",
        float_type="double precision",
        decimals_may_be_nan=False,
        instant="to_timestamp_tz('{}', 'YYYY-MM-DD HH24:MI:SS.FF6TZH:TZM')",
        epoch="date_part(epoch_second, {})",
        matches="regexp_like({}, '{}', 's')",
        joined="listagg(distinct {}, ',')",
        percentile="percentile_cont({}) within group (order by {})",
    )
    absent_table_detail = "missing or not authorised"

    def __init__(self, target: Target, writable: bool) -> None:
        super().__init__(target, writable)
        self.database, self.schema = self.fold(str(target.require("database"))), str(target.require("schema"))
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

    def query_read_only(self, select: str) -> list[Row]:
        # A SELECT cannot write here.
        return self.query(select)

    def transaction(self, lock: Lock | None = None) -> AbstractContextManager[None]:
        taking = [f"update {lock.table} set format_version = format_version"] if lock else []
        return begun(self.query, "begin transaction", *taking)

    def query_history(
        self, table_names: Collection[str], since: datetime, notes: list[str]
    ) -> Iterable[LoggedQuery]:
        return read_history(self, table_names, since, notes)

    def find_table(self, name: str) -> list[tuple[str, str]]:
        rows = self.query(f"show terse tables like {self.literal(name)} in account")
        return [(database, schema) for _, table, _, database, schema, *_ in rows if table.lower() == name]

    def read_schemas(self, database: str, schemas: Collection[str], tables: Collection[str] = ()) -> Schemas:
        try:
            return read_catalog(self, database, schemas, tables)
        except QueryFailed as failure:
            if not failure.is_missing_relation or database == database.upper():
                raise
            return read_catalog(self, database.upper(), schemas, tables)

    def resolve(self, written: Iterable[str], catalog: Collection[str]) -> dict[str, str]:
        found = {name: name if name in catalog else name.upper() for name in written}
        return {name: stored for name, stored in found.items() if stored in catalog}

    def fold(self, name: str) -> str:
        return name[1:-1] if name.startswith('"') and name.endswith('"') else name.upper()

    def literal(self, value: str | datetime | None) -> str:
        if isinstance(value, datetime):
            # A cast would depend on the account's TIMESTAMP_INPUT_FORMAT.
            parts = (*value.timetuple()[:6], value.microsecond * 1000)
            return f"timestamp_ntz_from_parts({', '.join(map(str, parts))})"
        return super().literal(value)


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
