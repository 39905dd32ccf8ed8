"""Answers a query on the database's catalog from the replayed schema."""

import re
from collections.abc import Callable

from seawall.producers.replay.catalog import Catalog
from seawall.producers.replay.failures import NotUnderstood
from seawall.producers.replay.model import CURRENT_SCHEMA, UNREAD, ColumnType, Table, Values
from seawall.producers.replay.tokens import Cursor, Name

_Row = dict[str, str | None]
"""None for a value that the replay does not know."""
_NAMES = ("table_name", "tablename", "relname", "typname")
_SCHEMAS = ("table_schema", "schemaname")


def row_counts(query: Cursor, catalog: Catalog, values_of: Callable[[Cursor], Values]) -> range:
    """How many rows the query may find. It is given from its FROM on."""
    query.expect("FROM")
    view = query.name().name.lower()
    if not query.at("WHERE"):
        query.take("AS")
        query.identifier()
    query.expect("WHERE")
    if query.has("OR", "XOR", "||", "GROUP", "HAVING", "UNION", "EXCEPT", "OFFSET"):
        raise NotUnderstood(view)
    tests = [_test(part, catalog, values_of) for part in query.until(("LIMIT",)).split("AND")]
    name = next((value for field, value, is_equal in tests if field in _NAMES and is_equal), UNREAD)
    is_doubted = name.lower() in catalog.absent or any(table.doubts for table in catalog.named(name))
    if UNREAD in name or is_doubted or (view == "pg_class" and name in catalog.other_relations):
        raise NotUnderstood(view)
    answers = [{_passes(row, *test, catalog) for test in tests} for row in _rows(view, name, catalog)]
    return range(answers.count({True}), sum(False not in answer for answer in answers) + 1)


def _test(test: Cursor, catalog: Catalog, values_of: Callable[[Cursor], Values]) -> tuple[str, str, bool]:
    """A field, a value, and whether the two must be equal. No field if it cannot be read."""
    try:
        if test.peek() == "(":
            inner = test.group()
            test.finish()
            return _test(inner, catalog, values_of)
        field = test.name().name.lower()
        is_equal = test.expect("=", "!=", "<>") == "="
    except NotUnderstood:
        return "", UNREAD, True
    value, *others = values_of(test)
    # In MySQL, a variable hides the column of its name.
    is_read = isinstance(value, str) and not others and field not in catalog.variables
    return (field, str(value), is_equal) if is_read else ("", UNREAD, True)


def _passes(row: _Row, field: str, value: str, is_equal: bool, catalog: Catalog) -> bool | None:
    held = row.get(field)
    if value == CURRENT_SCHEMA and field in _SCHEMAS and field in row:
        if held == (home := catalog.home(Name(""))):
            return is_equal
        value = home or UNREAD
    if held is None or UNREAD in value:
        return None
    return (catalog.key(held) == catalog.key(value)) == is_equal


def _rows(view: str, name: str, catalog: Catalog) -> list[_Row]:
    tables = catalog.named(name)
    if view == "pg_type":
        types: list[_Row] = [{"typname": user_type.name} for user_type in catalog.types.values()]
        return types + [_table_row(table) for table in tables]
    if view in ("tables", "pg_tables", "pg_class"):
        return [_table_row(table) for table in tables if view != "pg_tables" or table.kind != "view"]
    if view != "columns":
        raise NotUnderstood(view)
    return [
        {
            **_table_row(table),
            "column_name": column.name,
            "is_nullable": "YES" if catalog.allows_null(column) else "NO",
            "data_type": _data_type(column.type, catalog),
        }
        for table in tables
        for column in table.columns
    ]


def _table_row(table: Table) -> _Row:
    return {**dict.fromkeys(_NAMES, table.name), **dict.fromkeys(_SCHEMAS, table.schema)}


def _data_type(column_type: ColumnType, catalog: Catalog) -> str | None:
    if catalog.dialect != "postgres" or not column_type.text or column_type.array_suffix:
        return None
    return re.sub(r"\(.*\)", "", column_type.text)
