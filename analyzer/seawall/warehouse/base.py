"""What the analyzer needs from an open warehouse. A primitive with no portable default is abstract."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, NamedTuple

from seawall.core.errors import CouldNotCheck
from seawall.core.logged_queries import LoggedQuery
from seawall.core.schemas import Column, TableState, UnreadableTable
from seawall.warehouse.adapter import adapter_of
from seawall.warehouse.syntax import Syntax
from seawall.warehouse.target import Target

Row = tuple[Any, ...]


class QueryFailed(CouldNotCheck):
    def __init__(self, reason: str, *, is_missing_relation: bool = False) -> None:
        super().__init__(f"The warehouse refused a query: {reason}. Check the target with `dbt debug`.")
        self.reason = reason
        self.is_missing_relation = is_missing_relation


class RowFailed(QueryFailed):
    """The query broke on a row. A warehouse has many ways to quote that row, so its words are dropped."""

    def __init__(self, kind: str) -> None:
        super().__init__(f"{kind} on the data, whose text may quote a row. Select from the table to see it")


class View(NamedTuple):
    name: str
    query: str


class Lock(NamedTuple):
    name: str
    table: str
    """The log's `format` table, for a warehouse that can lock only by writing."""


@dataclass
class CatalogTable:
    columns: list[Column] = field(default_factory=list)
    is_readable: bool = True
    is_stale: bool = False
    """Whether the catalog's columns cannot be trusted, so that the table must be described."""
    view: View | None = None
    problem: str | None = None
    """Why it cannot be queried, if not for want of a grant."""


Schemas = dict[str, dict[str, CatalogTable]]
"""The tables of each visible schema, under the catalog's own spellings."""


class Warehouse(ABC):
    absent_table_detail: ClassVar[str] = "no such table"
    left_join: ClassVar[str] = "left join"
    """For a join whose cost must not depend on statistics, as in macros/storage/joins.sql."""

    database: str
    schema: str
    """The target's own, which the subclass sets as it connects."""

    def __init__(self, target: Target, writable: bool) -> None:
        self.target = target
        self.adapter = adapter_of(target)
        self.dialect = self.adapter.name
        self.is_writable = writable

    @property
    @abstractmethod
    def syntax(self) -> Syntax: ...

    @abstractmethod
    def query(self, sql: str) -> list[Row]:
        """Run one statement and commit it. It must rest on nothing that an earlier one left in the
        session, which a connection pooler does not keep. Raises `QueryFailed`."""

    @abstractmethod
    def query_read_only(self, select: str) -> list[Row]:
        """`query`, for a SELECT of the user's tables that was stored in the log, and must not write."""

    @abstractmethod
    def transaction(self, lock: Lock | None = None) -> AbstractContextManager[None]:
        """The queries inside count together or not at all. Others that name the same lock wait for it."""

    @abstractmethod
    def query_history(
        self, table_names: Collection[str], since: datetime, notes: list[str]
    ) -> Iterable[LoggedQuery]:
        """Other programs' queries: at least those that mention these tables. `notes` takes caveats."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def find_table(self, name: str) -> list[tuple[str, str]]:
        """The database and schema of every table with this name, in any letter case."""

    @abstractmethod
    def read_schemas(self, database: str, schemas: Collection[str], tables: Collection[str] = ()) -> Schemas:
        """These schemas with at least these tables, under every spelling that the names could resolve to."""

    def resolve(self, written: Iterable[str], catalog: Collection[str]) -> dict[str, str]:
        """The catalog's name for each written one that has any, by this warehouse's rule."""
        return {name: name for name in written if name in catalog}

    def describe(self, relation: str, view: View | None = None) -> TableState:
        """Ask for the columns of a file, or of a view."""
        return UnreadableTable(f"{self.dialect} cannot read {relation}")

    def from_item(self, select: str, name: str) -> str:
        """A query as something to select from, which may be given an alias and needs none."""
        return f"({select})"

    def where_joined(self, condition: str) -> str:
        """Ends a query that uses `left_join`. The condition must hold only for rows of the first table."""
        return f"where {condition}"

    def unreachable_databases(self) -> list[str]:
        """Why parts of the target could not be opened."""
        return []

    def fold(self, name: str) -> str:
        """The catalog's spelling of a name from the profile, under dbt's default quoting."""
        return name

    def relation(self, *parts: str) -> str:
        return ".".join(map(self.syntax.name, parts))

    def literal(self, value: str | datetime | None) -> str:
        if value is None:
            return "null"
        if isinstance(value, datetime):
            return f"cast('{value.isoformat(sep=' ')}' as timestamp)"
        # Undecodable bytes in an argument arrive as lone surrogates, which no driver can send.
        return self.syntax.string(value.encode(errors="replace").decode().replace("\0", ""))

    def literals(self, values: Iterable[str]) -> str:
        return ", ".join(map(self.literal, values))


@contextmanager
def begun(execute: Callable[[str], object], *opening: str) -> Iterator[None]:
    """A transaction, for a warehouse that ends one with `commit` or `rollback`."""
    try:
        for statement in opening:
            execute(statement)
        yield
    except BaseException:
        with suppress(QueryFailed):
            execute("rollback")
        raise
    execute("commit")


def is_among(value: str, query: str) -> str:
    """`in` as a lookup and never a join. `distinct` makes a planner expect few enough values to hash."""
    return f"coalesce({value} in (select distinct * from ({query}) as members), false)"
