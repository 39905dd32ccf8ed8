"""A session with Snowflake's transactions, temporary tables and privileges on databases."""

import json
from typing import Any, Self

from fakesnow import transforms
from fakesnow.conn import FakeSnowflakeConnection
from fakesnow.cursor import FakeSnowflakeCursor
from snowflake.connector.errors import ProgrammingError
from sqlglot import exp

from tests.support.emulator import catalog, functions, parsing, refusals, scripting, stored_queries
from tests.support.emulator.passes import Passes
from tests.support.emulator.scenario import Scenario, refusal

DDL = (exp.Alter, exp.Comment, exp.Create, exp.Drop)
RELATION_KINDS = ("TABLE", "VIEW")


class Session(FakeSnowflakeConnection):
    def __init__(self, *arguments: Any, scenario: Scenario, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.scenario = scenario
        self.in_transaction = False
        self.temporary: set[tuple[str, str, str]] = set()

    def cursor(self, cursor_class: Any = None) -> "Cursor":
        return Cursor(conn=self, duck_conn=self._duck_conn)


class Cursor(FakeSnowflakeCursor):
    _conn: Session

    def execute(self, command: str, *arguments: Any, **options: Any) -> Self:
        if block := scripting.read_block(command):
            return self._run_block(block)
        statement = parsing.take_tree(command.replace(" default_ddl_collation = ''", ""))
        self._conn.scenario.admit(command)
        try:
            refusals.refuse_foreign_calls(command)
            if query := stored_queries.show_query(command):
                self._answer(query)
            else:
                self._run(statement.transform(parsing.upper_case, copy=False))
        except ProgrammingError:
            raise
        except Exception as error:
            # fakesnow would answer 500, which the connector retries for minutes.
            raise refusal(f"{type(error).__name__}: {error}", errno=603) from error
        return self

    def _run_block(self, statements: list[str]) -> Self:
        try:
            for statement in statements:
                self.execute(statement)
        except ProgrammingError as error:
            self._answer(scripting.error_query(error))
        return self

    def _answer(self, duckdb_query: str) -> None:
        self._execute(exp.maybe_parse(duckdb_query, dialect="duckdb"))

    def _run(self, statement: exp.Expr) -> None:
        refusals.refuse_foreign_syntax(statement)
        statement = self._follow_transaction(statement)
        if isinstance(statement, exp.Create):
            left = stored_queries.create(statement, self._duck_conn, self._conn.database)
            statement = left or transforms.SUCCESS_NOP.copy()
        for call in list(statement.find_all(exp.CurrentSchemas)):
            path = [f"{self._conn.database}.{schema}" for schema in (self._conn.schema, "PUBLIC")]
            call.replace(exp.Literal.string(json.dumps(path)))
        self._resolve_tables(statement)
        self._refuse_in_context(statement)
        if isinstance(statement, exp.Describe) and isinstance(statement.this, exp.Table):
            if not catalog.column_types(self._duck_conn, statement.this):
                raise refusal(f"Table '{statement.this.name}' does not exist or not authorized.")
            return self._answer(catalog.describe_query(statement.this))
        self._lag_behind(statement)
        defines_columns = isinstance(statement, exp.Create | exp.Alter) and statement.kind in RELATION_KINDS
        target = statement.this.find(exp.Table).copy() if defines_columns else None
        if target and statement.args.get("exists") and catalog.column_types(self._duck_conn, target):
            defines_columns = isinstance(statement, exp.Alter)
        types = catalog.types_declared_by(statement, self._duck_conn) if defines_columns else {}
        statement = functions.as_in_snowflake(statement.transform(catalog.as_duckdb_type, copy=False))
        for part in self._transform_explode(statement):
            self._execute(self._transform(Passes(self._hide_databases(part)), None).statement)
        if target:
            catalog.remember(self._duck_conn, target, types)

    def _refuse_in_context(self, statement: exp.Expr) -> None:
        scenario = self._conn.scenario
        refusals.refuse_casts_to_text(statement, lambda table: catalog.column_types(self._duck_conn, table))
        refusals.refuse_broad_catalog_queries(statement, scenario.crowded_databases)
        if not scenario.is_of_the_test:
            refusals.refuse_calls_in_values(statement)

    def _lag_behind(self, statement: exp.Expr) -> None:
        """Queries miss the rows of the unseen checks."""
        unseen = self._conn.scenario.unseen_checks
        for table in list(statement.find_all(exp.Table)) if unseen else []:
            if table.parent_select and "CHECK_ID" in catalog.column_types(self._duck_conn, table):
                stored = exp.table_(table.name, table.db, table.catalog, quoted=True)
                is_seen = exp.func("coalesce", "CHECK_ID", "''").isin(*unseen).not_()
                table.replace(exp.select("*").from_(stored).where(is_seen).subquery(table.alias_or_name))

    def _follow_transaction(self, statement: exp.Expr) -> exp.Expr:
        session = self._conn
        if isinstance(statement, exp.Transaction):
            if session.in_transaction:
                return transforms.SUCCESS_NOP.copy()
            session.in_transaction = True
        elif isinstance(statement, exp.Commit | exp.Rollback):
            session.in_transaction = False
        elif isinstance(statement, DDL) and session.in_transaction:
            # DDL commits whatever is open, even DDL on a temporary table.
            self._duck_conn.commit()
            session.in_transaction = False
        return statement

    def _resolve_tables(self, statement: exp.Expr) -> None:
        """Qualifies each table, and points the session's temporary ones at DuckDB's own."""
        session = self._conn
        kind = str(statement.args.get("kind")).upper()
        is_about_relation = isinstance(statement, (*DDL, exp.Describe)) and kind in RELATION_KINDS
        subject = statement.find(exp.Table) if is_about_relation else None
        for table in list(statement.find_all(exp.Table)):
            if table.catalog in session.scenario.hidden_databases | session.scenario.revoked_databases:
                raise refusal(f"Database '{table.catalog}' does not exist or not authorized.")
            if not table.name or (not table.db and table is not subject):
                continue
            name = (table.catalog or session.database, table.db or session.schema, table.name)
            place = name[:2]
            if table is subject and statement.find(exp.TemporaryProperty):
                self._require_schema(*place)
                session.temporary.add(name)
            if name in session.temporary:
                place = ("temp", "main")
                if table is subject and isinstance(statement, exp.Drop):
                    session.temporary.remove(name)
            if not isinstance(statement, exp.Use | exp.Show) and table.db != "INFORMATION_SCHEMA":
                table.set("catalog", exp.to_identifier(place[0], quoted=True))
                table.set("db", exp.to_identifier(place[1], quoted=True))
            elif table.name in catalog.MORE_VIEWS:
                table.set("db", exp.to_identifier("_fs_information_schema", quoted=True))

    def _require_schema(self, database: str, schema: str) -> None:
        found = "select 1 from duckdb_schemas() where database_name = ? and schema_name = ?"
        if not self._duck_conn.execute(found, [database, schema]).fetchall():
            raise refusal(f"Schema '{database}.{schema}' does not exist or not authorized.")

    def _hide_databases(self, statement: exp.Expr) -> exp.Expr:
        """SHOW still lists them, as it does for a role that has MANAGE GRANTS."""
        hidden = self._conn.scenario.hidden_databases
        for table in list(statement.find_all(exp.Table)) if hidden else []:
            if (table.db, table.name) == ("INFORMATION_SCHEMA", "DATABASES"):
                table.parent_select.where(exp.column("DATABASE_NAME").isin(*hidden).not_(), copy=False)
        return statement

    def _execute(self, transformed: exp.Expr, params: Any = None) -> None:
        if isinstance(transformed, exp.Drop) and transformed.kind == "DATABASE":
            name = transformed.find(exp.Identifier).sql("duckdb")
            self._duck_conn.execute(f"use memory; detach database if exists {name}")
            transformed = transforms.SUCCESS_NOP.copy()
        elif isinstance(transformed, exp.Create | exp.Drop) and transformed.kind in RELATION_KINDS:
            # What fakesnow does after these fails on a temporary table, and on a name with an apostrophe.
            self._duck_conn.execute(transformed.sql("duckdb", copy=False))
            transformed = transforms.SUCCESS_NOP.copy()
        elif (
            isinstance(transformed, exp.Create) and transformed.kind == "SCHEMA" and "'" in transformed.sql()
        ):
            # fakesnow would make it the current schema, without escaping its name.
            self._duck_conn.execute(transformed.sql("duckdb"))
            transformed = transforms.SUCCESS_NOP.copy()
        super()._execute(transformed, params)
        # Kept from the result, because DESCRIBE would plan the query again.
        self._columns = [(name, str(kind), *[None] * 4) for name, kind, *_ in self._duck_conn.description]

    def _describe_last_sql(self) -> list[Any]:
        return self._columns
