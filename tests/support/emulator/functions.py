"""Snowflake functions that fakesnow lacks, or answers differently."""

from duckdb import DuckDBPyConnection


def install(duck: DuckDBPyConnection) -> None:
    duck.execute("set global threads = 1")
