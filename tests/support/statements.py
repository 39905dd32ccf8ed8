"""What dbt sends to the warehouse, and how large a statement is."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path

import sqlglot
import sqlparse
from sqlglot import exp

from tests.support.project import Project

MOST_BYTES = 25_000
MOST_SCANS = 500


def sent_statements(project: Project, *arguments: str) -> list[tuple[str, str]]:
    """Each statement of a dbt command, after the name of its connection."""
    with tempfile.TemporaryDirectory() as logs:
        project.dbt(*arguments, "--log-path", logs, "--log-format-file", "json").succeeded()
        return logged_statements(Path(logs))


def logged_statements(logs: Path) -> list[tuple[str, str]]:
    """The same, from a folder of dbt-core's logs in JSON."""
    lines = (logs / "dbt.log").read_text().splitlines()
    queries = [event["data"] for event in map(json.loads, lines) if event["info"]["name"] == "SQLQuery"]
    return [(query["conn_name"], sql) for query in queries for sql in sqlparse.split(query["sql"])]


def count_scans(sql: str, dialect: str, views: Mapping[str, int] | None = None) -> int:
    """How often a statement names a table once its CTEs are written out, as some warehouses do.

    `views` has the count for each view that it may read, by the view's own name.
    """

    def count(node: exp.Expression, ctes: Mapping[str, int]) -> int:
        with_clause = next((child for child in node.iter_expressions() if isinstance(child, exp.With)), None)
        for cte in with_clause.expressions if with_clause else ():
            ctes = {**ctes, cte.alias.lower(): count(cte.this, ctes)}
        own = 0
        if isinstance(node, exp.Table) and node.name:
            name = node.name.lower()
            own = ctes[name] if name in ctes and not node.db else (views or {}).get(name, 1)
        return own + sum(count(child, ctes) for child in node.iter_expressions() if child is not with_clause)

    statement = sqlglot.parse_one(sql.replace(" on commit drop", ""), dialect)
    if isinstance(statement, exp.Command):
        raise ValueError(f"sqlglot cannot read this statement: {sql[:200]}")
    is_writing = isinstance(statement, exp.Create | exp.Insert) and isinstance(
        statement.this, exp.Table | exp.Schema
    )
    if is_writing:
        statement.set("this", None)
    return count(statement, {})
