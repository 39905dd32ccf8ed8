"""Opening the warehouse of a target. A driver is imported only when its adapter is in use."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from seawall.core.errors import CouldNotCheck
from seawall.warehouse.base import Warehouse
from seawall.warehouse.target import Target


@contextmanager
def connect(target: Target, *, writable: bool = False) -> Iterator[Warehouse]:
    with closing(_open(target, writable)) as warehouse:
        yield warehouse


def _open(target: Target, writable: bool) -> Warehouse:
    if target.adapter == "duckdb":
        from seawall.warehouse.duckdb.connection import DuckDBWarehouse

        return DuckDBWarehouse(target, writable)
    if target.adapter == "postgres":
        try:
            from seawall.warehouse.postgres.connection import PostgresWarehouse
        except ImportError:
            raise _missing_driver(target) from None
        return PostgresWarehouse(target)
    if target.adapter == "snowflake":
        try:
            from seawall.warehouse.snowflake.connection import SnowflakeWarehouse
        except ImportError:
            raise _missing_driver(target) from None
        return SnowflakeWarehouse(target)
    raise CouldNotCheck(
        f"{target.place}: the adapter '{target.adapter}' is not supported. Seawall works on DuckDB, Postgres "
        "and Snowflake. Pass another --target, and leave this one out of the dbt var `seawall_targets`."
    )


def _missing_driver(target: Target) -> CouldNotCheck:
    from seawall.core.dbt_requirement import how_to_install

    return CouldNotCheck(
        f"Target '{target.name}' is on {target.adapter.title()}, and its driver is not installed. "
        f"{how_to_install(target.adapter)}"
    )
