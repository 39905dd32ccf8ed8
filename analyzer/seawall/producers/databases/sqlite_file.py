"""A SQLite file. Its types are spelt as a replay of its migrations would spell them."""

import re
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

from seawall.core.errors import CouldNotCheck, Place
from seawall.producers.contract_types import translated_type
from seawall.producers.produced import ProducedColumn, ProducedSchema, ProducedTable, Unverified
from seawall.producers.replay.type_names import TYPE_DIALECTS, spell_type

_TABLES = """
    select name, type = 'view' from sqlite_master
    where type in ('table', 'view') and substr(name, 1, 7) <> 'sqlite_' order by name
"""
# Hidden 1 is a virtual table's own column, and 2 and 3 are generated ones.
_COLUMNS = 'select name, type, "notnull", pk from pragma_table_xinfo(?) where hidden <> 1 order by cid'
_PARAMETERS = re.compile(r"\((.*?)\)")


def read_sqlite(path: Path, name: str) -> ProducedSchema:
    # Even a reader creates -wal and -shm files, unless it is told that nothing writes.
    has_journal = any(Path(f"{path.resolve()}{suffix}").exists() for suffix in ("-wal", "-journal"))
    uri = f"{path.resolve().as_uri()}?mode=ro{'' if has_journal else '&immutable=1'}"
    place, tables, unverified = Place(name), [], []
    try:
        with closing(sqlite3.connect(uri, uri=True)) as database:
            for table, is_view in database.execute(_TABLES).fetchall():
                try:
                    rows = database.execute(_COLUMNS, [table]).fetchall()
                except sqlite3.OperationalError as error:
                    rows = []
                    unverified.append(Unverified(place, table, str(error), frozenset([table.lower()])))
                tables.append(_table(table, rows, place, is_view=is_view))
    except sqlite3.Error as error:
        raise CouldNotCheck(f"Cannot read {name}: {error}. Migrate a new file.") from None
    translated = partial(translated_type, dialect="sqlite")
    return ProducedSchema(TYPE_DIALECTS["sqlite"], tuple(tables), {}, tuple(unverified), translated)


def _table(name: str, rows: list[tuple[str, str, int, int]], place: Place, *, is_view: bool) -> ProducedTable:
    key = tuple(row[0] for row in sorted(rows, key=lambda row: row[3]) if row[3])
    columns = []
    for column, declared, is_not_null, _ in rows:
        # SQLite lets a key hold nulls, unless it is the row id.
        is_row_id = key == (column,) and declared.lower() == "integer"
        data_type = None if is_view and not declared else _spelled(declared)
        columns.append(
            ProducedColumn(column, data_type, None if is_view else not (is_not_null or is_row_id), place)
        )
    return ProducedTable(name, None, tuple(columns), place, primary_key=key)


def _spelled(declared: str) -> str:
    parameters = _PARAMETERS.search(declared)
    name = " ".join(_PARAMETERS.sub(" ", declared).lower().split())
    return spell_type(name, parameters.group(1).replace(" ", "").split(",") if parameters else (), "sqlite")
