"""Decides the guards that ask the catalog whether a table, a column or a type exists."""

import re

from seawall.producers.replay.catalog import Catalog
from seawall.producers.replay.failures import NotUnderstood
from seawall.producers.replay.model import ColumnType
from seawall.producers.replay.tokens import Cursor, read

_Row = dict[str, str | None]
"""None for a value that the replay does not know."""


def decide(condition: Cursor, catalog: Catalog) -> bool | None:
    """None if the answer depends on anything but the replayed schema."""
    try:
        return _decide(condition, catalog)
    except NotUnderstood:
        return None


def _decide(condition: Cursor, catalog: Catalog) -> bool | None:
    for word, decisive in (("OR", True), ("AND", False)):
        if condition.has(word):
            answers = [decide(part, catalog) for part in condition.split(word)]
            return decisive if decisive in answers else None if None in answers else not decisive
    answer: bool | None
    if condition.take("NOT"):
        answer = decide(condition, catalog)
        return None if answer is None else not answer
    if condition.take("EXISTS"):
        answer = _exists(condition.group(), catalog)
    elif function := condition.take("TO_REGCLASS", "TO_REGTYPE"):
        name = read(condition.group().string(), catalog.dialect).name()
        found = catalog.find(name) if function == "TO_REGCLASS" else catalog.find_type(name)
        wanted = condition.expect("IS NOT NULL", "IS NULL") == "IS NOT NULL"
        # It may name an index or a sequence, which are not tracked.
        answer = wanted if found else None if name.name in catalog.other_relations else not wanted
    else:
        answer = _decide(condition.group(), catalog)
    condition.finish()
    return answer


def _exists(query: Cursor, catalog: Catalog) -> bool | None:
    query.expect("SELECT")
    if query.until(("FROM",)).has("("):
        return None
    query.expect("FROM")
    view = query.name().name.lower()
    if not query.at("WHERE"):
        query.take("AS")
        query.identifier()
    query.expect("WHERE")
    wanted = {}
    for test in query.until(("LIMIT",)).split("AND"):
        field = test.name().name.lower()
        test.expect("=")
        if test.take("CURRENT_SCHEMA", "DATABASE", "SCHEMA"):
            test.take("( )")
        else:
            wanted[field] = test.string()
        test.finish()
    if wanted.get("relname") in catalog.other_relations:
        return None
    answer: bool | None = False
    for row in _rows(view, catalog):
        if all(
            row.get(field) is None or catalog.key(row[field] or "") == catalog.key(value)
            for field, value in wanted.items()
        ):
            if all(row.get(field) is not None for field in wanted):
                return True
            answer = None
    return answer


def _rows(view: str, catalog: Catalog) -> list[_Row]:
    tables = catalog.tables.values()
    if view == "pg_type":
        return [
            {"typname": name}
            for name in [*(t.name for t in catalog.types.values()), *(t.name for t in tables)]
        ]
    if view in ("tables", "pg_tables", "pg_class"):
        return [
            {
                **dict.fromkeys(("table_name", "tablename", "relname"), table.name),
                **dict.fromkeys(("table_schema", "schemaname"), table.schema),
            }
            for table in tables
            if view != "pg_tables" or table.kind != "view"
        ]
    if view != "columns":
        raise NotUnderstood(view)
    return [
        {
            "table_schema": table.schema,
            "table_name": table.name,
            "column_name": column.name,
            "is_nullable": "YES" if catalog.allows_null(column) else "NO",
            "data_type": _data_type(column.type, catalog),
        }
        for table in tables
        for column in table.columns
    ]


def _data_type(column_type: ColumnType, catalog: Catalog) -> str | None:
    if catalog.dialect != "postgres" or not column_type.text or column_type.array_suffix:
        return None
    return re.sub(r"\(.*\)", "", column_type.text)
