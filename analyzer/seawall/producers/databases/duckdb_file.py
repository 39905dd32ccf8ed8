"""A DuckDB file."""

from contextlib import closing
from pathlib import Path

from seawall.core.errors import CouldNotCheck, Place
from seawall.core.tables import LiveTable
from seawall.producers.catalog_tables import produced_columns
from seawall.producers.produced import ProducedSchema, ProducedTable, Unverified
from seawall.warehouse.duckdb.connection import DuckDBWarehouse
from seawall.warehouse.target import Target

_PRIMARY_KEYS = """
    select schema_name, table_name, constraint_column_names from duckdb_constraints()
    where constraint_type = 'PRIMARY KEY'
"""
_SCHEMAS = "select schema_name from duckdb_schemas() where database_name = current_database()"


def read_duckdb(path: Path, name: str) -> ProducedSchema:
    settings = {
        "type": "duckdb",
        "path": str(path.absolute()),
        "config_options": {"autoinstall_known_extensions": False},
    }
    try:
        with closing(DuckDBWarehouse(Target("", Path.cwd(), "", name, settings), writable=False)) as database:
            return _read(database, Place(name))
    except CouldNotCheck as failure:
        reason = str(failure).replace(f"{name}.path", name).replace("Try `dbt debug`", "Migrate a new file")
        raise CouldNotCheck(reason) from None


def _read(database: DuckDBWarehouse, place: Place) -> ProducedSchema:
    keys = {(schema, table): tuple(key) for schema, table, key in database.query(_PRIMARY_KEYS)}
    schemas = database.read_schemas(database.database, [row[0] for row in database.query(_SCHEMAS)])
    tables, unverified = [], []
    for schema, found in sorted(schemas.items()):
        for name, table in sorted(found.items()):
            columns = table.columns
            if table.is_stale:
                state = database.describe(database.relation(database.database, schema, name))
                if isinstance(state, LiveTable):
                    columns = list(state.columns)
                else:
                    reason = "this view no longer runs"
                    unverified.append(Unverified(place, f"view {name}", reason, frozenset([name.lower()])))
            produced = produced_columns(columns, "duckdb", place, is_view=table.is_stale)
            tables.append(
                ProducedTable(name, schema, produced, place, primary_key=keys.get((schema, name), ()))
            )
    return ProducedSchema("duckdb", tuple(tables), unverified=tuple(unverified))
