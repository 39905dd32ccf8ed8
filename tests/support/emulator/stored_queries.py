"""Dynamic tables, materialized views and SQL functions, which fakesnow lacks.

The first two run as plain views. A function is only listed: it cannot be called.
"""

import re

from duckdb import DuckDBPyConnection
from sqlglot import exp

DEFINITIONS = "_fs_global._fs_information_schema.definitions"
FUNCTIONS = "_fs_global._fs_information_schema.functions"

_SHOW = re.compile(r'show (views|dynamic tables) in database "(\w+)"', re.IGNORECASE)
_VIEWS = f"""
select view_name as name, database_name, schema_name, coalesce(text, sql) as text,
    cast(kind is not distinct from 'materialized' as text) as is_materialized
from duckdb_views() left join {DEFINITIONS} using (database_name, schema_name, view_name)
where schema_name != '_fs_information_schema'
"""


def install(duck: DuckDBPyConnection) -> None:
    duck.execute(f"""
        create table {DEFINITIONS} (database_name text, schema_name text, view_name text, kind text,
            text text, primary key (database_name, schema_name, view_name));
        create table {FUNCTIONS} (FUNCTION_CATALOG text, FUNCTION_SCHEMA text, FUNCTION_NAME text,
            FUNCTION_DEFINITION text, FUNCTION_LANGUAGE text default 'SQL')
    """)


def show_query(command: str) -> str | None:
    """DuckDB's query for a SHOW of these objects."""
    if not (shown := _SHOW.search(command)):
        return None
    comparison = "is distinct from" if shown[1].lower() == "views" else "="
    return f"{_VIEWS} and database_name = '{shown[2]}' and kind {comparison} 'dynamic'"


def create(statement: exp.Create, duck: DuckDBPyConnection, database: str) -> exp.Expr | None:
    """Notes the object, and returns what is left to run. Its name must have a schema."""
    table = statement.find(exp.Table)
    is_dynamic = statement.find(exp.DynamicProperty) is not None
    name = [table.catalog or database, table.db, table.name] if table else []
    if statement.kind == "FUNCTION":
        duck.execute(
            f"insert into {FUNCTIONS} values (?, ?, ?, ?, 'SQL')", [*name, statement.expression.name]
        )
        return None
    if is_dynamic or statement.find(exp.MaterializedProperty):
        details = ["dynamic" if is_dynamic else "materialized", statement.sql("snowflake")]
        duck.execute(f"insert or replace into {DEFINITIONS} values (?, ?, ?, ?, ?)", name + details)
        statement.set("kind", "VIEW")
        statement.set("properties", None)
    return statement
