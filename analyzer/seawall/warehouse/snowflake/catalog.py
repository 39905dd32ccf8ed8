"""Snowflake's tables and columns. Types are spelt as `macros/catalog/snowflake.sql` spells them."""

from collections.abc import Collection
from itertools import product

from seawall.core.tables import Column
from seawall.warehouse.base import CatalogTable, QueryFailed, Row, Schemas, Warehouse
from seawall.warehouse.syntax import double_quoted

# These keep the longest names within the 1 MB that Snowflake can retry.
_SCHEMAS_PER_QUERY = 400
_TABLES_PER_QUERY = 1000
_CONTAINERS = ("ARRAY", "MAP", "OBJECT", "VECTOR")


def read_catalog(
    warehouse: Warehouse, database: str, schemas: Collection[str], tables: Collection[str]
) -> Schemas:
    found: Schemas = {}
    views, partial = set(), {}
    for batch in product(_batches(schemas, _SCHEMAS_PER_QUERY), _batches(tables, _TABLES_PER_QUERY)):
        for schema, name, _, column, is_nullable, *parts in _read_batch(warehouse, database, *batch):
            held = found.setdefault(schema, {})
            if name is None:
                continue
            table = held.setdefault(name, CatalogTable())
            if column is None:
                views.add((schema, name))
            else:
                table.columns.append(Column(column, _type_text(*parts), is_nullable == "YES"))
                if table.columns[-1].data_type is None:
                    partial[schema, name] = table

    for schema, name in sorted(views | partial.keys()):
        relation = warehouse.relation(database, schema, name)
        try:
            if (schema, name) in views:
                # A view keeps its listed columns after what it reads has changed or gone.
                warehouse.query(f"select 1 from {relation} where false")
            if (schema, name) in partial:
                _complete_types(found[schema][name], warehouse.query(f"describe table {relation}"))
        except QueryFailed as failure:
            found[schema][name].problem = failure.reason
    return found


def _batches(names: Collection[str], size: int) -> list[list[str]]:
    spellings = sorted({*names, *map(str.upper, names)})
    return [spellings[start : start + size] for start in range(0, len(spellings), size)]


def _read_batch(warehouse: Warehouse, database: str, schemas: list[str], tables: list[str]) -> list[Row]:
    # Snowflake refuses a catalog query that is too broad, and narrows one only by literal names.
    wanted = (
        f"table_schema in ({warehouse.literals(schemas)}) and table_name in ({warehouse.literals(tables)})"
    )
    catalog = f"{double_quoted(database)}.information_schema"
    return warehouse.query(f"""
        select table_schema, table_name, ordinal_position, column_name, is_nullable, data_type,
            character_maximum_length, numeric_precision, numeric_scale, datetime_precision
        from {catalog}.columns where {wanted}
        union all
        select table_schema, table_name, 0, null, null, null, null, null, null, null
        from {catalog}.tables where {wanted} and table_type like '%VIEW'
        union all
        select schema_name, null, 0, null, null, null, null, null, null, null
        from {catalog}.schemata where schema_name in ({warehouse.literals(schemas)})
        order by ordinal_position
    """)


def _type_text(
    name: str, length: int | None, precision: int | None, scale: int | None, fraction: int | None
) -> str | None:
    """None where only DESCRIBE gives the whole type."""
    if name in _CONTAINERS or (name.startswith("TIME") and fraction is None):
        return None
    if name == "NUMBER" and precision is not None:
        return f"NUMBER({precision},{scale or 0})"
    size = fraction if name.startswith("TIME") else length
    return name if size is None else f"{name}({size})"


def _complete_types(table: CatalogTable, description: list[Row]) -> None:
    types = {name: data_type.replace(" NOT NULL", "") for name, data_type, *_ in description}
    table.columns = [
        column._replace(data_type=column.data_type or types[column.name])
        for column in table.columns
        if column.name in types
    ]
