"""The dbt package's own macros, run by plain Jinja on embedded DuckDB, so that no rule is written twice."""

import hashlib
from collections.abc import Callable
from functools import cache
from threading import Timer
from types import SimpleNamespace
from typing import Any, NoReturn

import duckdb
from jinja2 import Template

from seawall.core.rules import dbt_package_dir
from seawall.dbt_project.jinja import MACRO, environment

QUERY_SECONDS = 60


class _Returned(Exception):
    """How dbt's `return` leaves a macro."""


class Macros:
    """dbt's `seawall` namespace: `Macros(connection).as_minutes("2 hours")`."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, **stand_ins: Callable[..., Any]) -> None:
        """`stand_ins` take the place of the macros that need a dbt run."""
        vars(self).update(stand_ins)
        self.refusals: list[tuple[str, str]] = []
        """Each query that DuckDB refused, with the reason, which dbt would write to its log."""
        self._connection = connection
        self._context = {
            "seawall": self,
            "adapter": SimpleNamespace(type=lambda: "duckdb", dispatch=self._dispatch),
            "dbt": SimpleNamespace(type_string=lambda: "text", date_trunc="date_trunc('{}', {})".format),
            "execute": True,
            "graph": {},
            "invocation_id": "",
            "run_query": self._run_query,
            "return": _return,
            "local_md5": lambda text: hashlib.md5(text.encode(), usedforsecurity=False).hexdigest(),
        }

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _sources():
            raise AttributeError(f"the dbt package has no macro {name}")
        macro = getattr(_compiled(name).make_module(self._context), name)

        def call(*arguments: Any, **named: Any) -> Any:
            try:
                return macro(*arguments, **named)
            except _Returned as returned:
                return returned.args[0]

        setattr(self, name, call)
        return call

    def try_script(self, statements: list[str], query: str | None = None, **_: Any) -> dict[str, Any]:
        """In place of the macro, which cannot catch an error in the data."""
        try:
            return {"rows": self.run_script(statements, query)}
        except duckdb.Error as error:
            return {"error": str(error)}

    def _dispatch(self, name: str, package: str) -> Any:
        return getattr(self, f"duckdb__{name}" if f"duckdb__{name}" in _sources() else f"default__{name}")

    def _run_query(self, sql: str) -> SimpleNamespace:
        """The part of an agate table that the macros read."""
        deadline = Timer(QUERY_SECONDS, self._connection.interrupt)
        deadline.start()
        try:
            rows = self._connection.execute(sql).fetchall()
        except duckdb.Error as error:
            is_late = isinstance(error, duckdb.InterruptException)
            self.refusals.append((sql, f"it took over {QUERY_SECONDS} seconds" if is_late else str(error)))
            raise
        finally:
            deadline.cancel()
        names = [column[0] for column in self._connection.description or ()]
        return SimpleNamespace(column_names=names, rows=[dict(enumerate(row)) for row in rows])


def _return(value: Any) -> NoReturn:
    raise _Returned(value)


@cache
def _sources() -> dict[str, str]:
    files = (dbt_package_dir() / "macros").rglob("*.sql")
    return {found[1]: found[0] for file in files for found in MACRO.finditer(file.read_text("utf-8"))}


@cache
def _compiled(name: str) -> Template:
    return environment(is_trusted=True).from_string(_sources()[name])
