"""Parquet files, through embedded DuckDB. Their types are exact."""

import glob
from dataclasses import replace
from pathlib import Path

import duckdb

from seawall.core.errors import Place, UnreadableFile
from seawall.core.tables import Column
from seawall.producers.catalog_tables import produced_columns
from seawall.producers.produced import ProducedColumn
from seawall.warehouse.syntax import double_quoted

_FILES = "read_parquet($files, union_by_name = true, hive_partitioning = false)"


def parquet_columns(paths: list[Path], place: Place) -> list[ProducedColumn]:
    """Most writers mark every column optional, so only a null that is there counts as one."""
    files = {"files": [glob.escape(str(path.absolute())) for path in paths]}
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            described = database.execute(f"describe select * from {_FILES}", files).fetchall()
            tests = ", ".join(f"count({double_quoted(row[0])}) < count(*)" for row in described)
            (has_nulls,) = database.execute(f"select {tests} from {_FILES}", files).fetchall()
            nodes = database.execute(
                "select name, repetition_type, num_children from parquet_schema($files)", files
            ).fetchall()
    except duckdb.Error as error:
        reason = str(error).split("\n")[0].rstrip(".")
        fix = "Write it again, or run `git lfs pull` if it is kept in Git LFS."
        raise UnreadableFile(place, f"not readable as Parquet ({reason})", fix) from None
    optional = _optional_columns(nodes)
    nulls = {
        row[0]: found or (None if row[0] in optional else False)
        for row, found in zip(described, has_nulls, strict=True)
    }
    columns = produced_columns(
        [Column(name, data_type) for name, data_type, *_ in described], "duckdb", place
    )
    return [c if c.parent else replace(c, is_nullable=nulls[c.name]) for c in columns]


def _optional_columns(nodes: list[tuple[str, str | None, int | None]]) -> set[str]:
    """Each file's schema is a tree, listed depth first."""
    optional = set()
    children_left: list[int] = []
    for name, repetition, children in nodes:
        if len(children_left) == 1 and repetition != "REQUIRED":
            optional.add(name)
        if children_left:
            children_left[-1] -= 1
        children_left.append(children or 0)
        while children_left and not children_left[-1]:
            children_left.pop()
    return optional
