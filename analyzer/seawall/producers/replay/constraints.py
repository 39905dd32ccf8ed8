"""A table's constraints, of which keys and NOT NULL change its columns."""

from seawall.producers.replay.catalog import Catalog
from seawall.producers.replay.definitions import ROW_ID
from seawall.producers.replay.failures import Broken, NotUnderstood
from seawall.producers.replay.model import Table
from seawall.producers.replay.tokens import Cursor, read


def is_constraint(cursor: Cursor) -> bool:
    if cursor.at(
        "CONSTRAINT",
        "PRIMARY KEY",
        "FOREIGN KEY",
        "UNIQUE",
        "CHECK",
        "EXCLUDE USING",
        "EXCLUDE (",
        "NOT NULL",
    ):
        return True
    return cursor.dialect == "mysql" and bool(cursor.at("KEY", "INDEX", "FULLTEXT", "SPATIAL", "PERIOD FOR"))


def apply_constraint(cursor: Cursor, catalog: Catalog, table: Table) -> Table:
    name = None
    if cursor.take("CONSTRAINT") and not cursor.at("PRIMARY KEY", "FOREIGN KEY", "UNIQUE", "CHECK"):
        name = cursor.identifier()
    if cursor.take("NOT NULL"):
        return with_nullability(catalog, table, cursor.identifier(), False)
    if cursor.take("PRIMARY KEY"):
        if cursor.take("USING INDEX"):
            index = cursor.identifier()
            return with_key(catalog, table, _index_columns(catalog, index), name or index)
        cursor.until(("(",))
        return with_key(catalog, table, cursor.identifiers(), name)
    cursor.expect(
        "FOREIGN KEY", "UNIQUE", "CHECK", "EXCLUDE", "KEY", "INDEX", "FULLTEXT", "SPATIAL", "PERIOD"
    )
    if not cursor.has("(", "USING INDEX"):
        raise Broken("a constraint lacks its parentheses")
    return table


def _index_columns(catalog: Catalog, index: str) -> list[str]:
    if index.lower() not in catalog.unique_indexes:
        raise NotUnderstood(f"the columns of the index `{index}` are not known")
    cursor = read(catalog.unique_indexes[index.lower()], catalog.dialect)
    cursor.until(("(",))
    return cursor.identifiers()


def with_nullability(catalog: Catalog, table: Table, name: str, is_nullable: bool) -> Table:
    column = catalog.require_column(table, name)
    if column.is_nullable == is_nullable:
        return table
    return table.with_column(column._replace(is_nullable=is_nullable, place=catalog.place))


def with_key(catalog: Catalog, table: Table, names: list[str], key_name: str | None) -> Table:
    columns = [catalog.require_column(table, name) for name in names]
    # SQLite lets a key hold nulls, unless it is the row id.
    if catalog.dialect != "sqlite" or (len(columns) == 1 and columns[0].type is ROW_ID):
        for name in names:
            table = with_nullability(catalog, table, name, False)
    key = tuple(column.name for column in columns)
    return table._replace(primary_key=key, primary_key_name=key_name or f"{table.name[:58]}_pkey")
