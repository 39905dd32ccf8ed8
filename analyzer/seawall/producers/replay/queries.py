"""The columns of a query, for a view or CREATE TABLE AS. A type is given only where it is certain."""

from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from seawall.core.errors import NOWHERE
from seawall.producers.replay.catalog import UNKNOWN, Catalog, Column, ColumnType, Doubt, Table, new_id
from seawall.producers.replay.cursor import Name, NotUnderstood, fold, read
from seawall.producers.replay.definitions import read_type, type_text

_Sources = list[tuple[str, list[Column]]]
_POSTGRES_SUMS = {"smallint": "bigint", "integer": "bigint", "bigint": "numeric", "numeric": "numeric"}

_OPAQUE = Column(0, "", UNKNOWN, True, NOWHERE)
"""Stands for all the columns of a source that could not be read."""


class Result(NamedTuple):
    columns: list[Column]
    reads: frozenset[int]
    doubts: tuple[Doubt, ...]
    """Those of the tables that it reads."""


def read_query(text: str, catalog: Catalog) -> Result:
    try:
        query = sqlglot.parse_one(text, read=catalog.dialect)
    except SqlglotError:
        raise NotUnderstood("its query could not be parsed") from None
    reader = _Reader(catalog)
    columns = reader.columns(query, {})
    found = [(node, catalog.find(reader.table_name(node))) for node in query.find_all(exp.Table)]
    tables = [(node.alias_or_name.lower(), table) for node, table in found if table]
    named = {(node.table.lower(), reader.key(node.this)) for node in query.find_all(exp.Column)}
    reads = {column.id for column in columns} | {table.id for _, table in tables}
    for alias, table in tables:
        keys = {key for qualifier, key in named if qualifier in ("", alias)}
        reads |= {column.id for column in table.columns if catalog.key(column.name) in keys}
    fresh = [
        Column(new_id(), column.name, column.type, column.is_nullable, catalog.place) for column in columns
    ]
    return Result(fresh, frozenset(reads), tuple(doubt for _, table in tables for doubt in table.doubts))


class _Reader:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    def name(self, node: exp.Expr | None) -> str:
        return fold(node.name, bool(node.args.get("quoted")), self.catalog.dialect) if node else ""

    def key(self, node: exp.Expr | None) -> str:
        return self.catalog.key(self.name(node))

    def table_name(self, node: exp.Table) -> Name:
        if not isinstance(node.this, exp.Identifier):
            return Name("")  # A table function.
        return Name(self.name(node.this), self.name(node.args.get("db")) or None)

    def columns(self, query: exp.Expr, outer: dict[str, list[Column]]) -> list[Column]:
        named = dict(outer)
        for cte in query.ctes if isinstance(query, exp.Query) else ():
            named[self.key(cte.args["alias"].this)] = self._aliased(cte, self._or_opaque(cte.this, named))
        if isinstance(query, exp.Subquery):
            return self.columns(query.this, named)
        if isinstance(query, exp.SetOperation) and not query.args.get("by_name"):
            pairs = zip(self.columns(query.this, named), self.columns(query.expression, named), strict=False)
            return [
                a._replace(type=a.type if a.type == b.type else UNKNOWN, is_nullable=True) for a, b in pairs
            ]
        if isinstance(query, exp.Table) and not query.args.get("pivots") and not query.args.get("joins"):
            name = self.table_name(query)
            if not name.schema and self.catalog.key(name.name) in named:
                return named[self.catalog.key(name.name)]
            return list(self.catalog.require(name).columns)
        if not isinstance(query, exp.Select):
            raise NotUnderstood("the columns of its query could not be worked out")
        sources, everything = self._sources(query, named)
        columns = [
            column for item in query.expressions for column in self._selected(item, sources, everything)
        ]
        if any(column is _OPAQUE for column in columns):
            raise NotUnderstood("its query selects * from something whose columns are not known")
        return columns

    def _or_opaque(self, query: exp.Expr, named: dict[str, list[Column]]) -> list[Column]:
        try:
            return self.columns(query, named)
        except NotUnderstood:
            return [_OPAQUE]

    def _aliased(self, node: exp.Expr, columns: list[Column]) -> list[Column]:
        names = node.args["alias"].columns if node.args.get("alias") and _OPAQUE not in columns else []
        renamed = [
            column._replace(name=self.name(name)) for column, name in zip(columns, names, strict=False)
        ]
        return [*renamed, *columns[len(renamed) :]]

    def _sources(self, query: exp.Select, named: dict[str, list[Column]]) -> tuple[_Sources, list[Column]]:
        sources: _Sources = []
        everything: list[Column] = []
        joins = query.args.get("joins") or []
        for clause in filter(None, [query.args.get("from_"), *joins]):
            node = clause.this
            columns = self._aliased(node, self._or_opaque(node, named))
            if any(join.side for join in joins):
                columns = [c if c is _OPAQUE else c._replace(is_nullable=True) for c in columns]
            sources.append(
                (self.key(node.args["alias"].this if node.args.get("alias") else node.this), columns)
            )
            shared = {self.key(name) for name in clause.args.get("using") or ()}
            if clause.args.get("method") == "NATURAL":
                shared = {self.catalog.key(column.name) for column in everything}
            everything += [column for column in columns if self.catalog.key(column.name) not in shared]
        return sources, everything

    def _selected(self, item: exp.Expr, sources: _Sources, everything: list[Column]) -> list[Column]:
        star = item.this if isinstance(item, exp.Column) else item
        if isinstance(star, exp.Star):
            if any(value for option, value in star.args.items() if option != "except_"):
                return [_OPAQUE]
            left_out = {self.key(column.this) for column in star.args.get("except_") or ()}
            columns = (
                everything if star is item else dict(sources).get(self.key(item.args["table"]), [_OPAQUE])
            )
            return [column for column in columns if self.catalog.key(column.name) not in left_out]
        column = self._value(item.unalias(), sources)
        return [
            column._replace(name=self.name(item.args["alias"])) if isinstance(item, exp.Alias) else column
        ]

    def _value(self, node: exp.Expr, sources: _Sources) -> Column:
        if isinstance(node, exp.Paren | exp.Window | exp.Filter):
            return self._value(node.this, sources)
        if isinstance(node, exp.Column):
            table, name = self.key(node.args.get("table")), self.key(node.this)
            visible = (column for alias, columns in sources if table in ("", alias) for column in columns)
            found = next((column for column in visible if self.catalog.key(column.name) == name), None)
            return found or _OPAQUE._replace(name=self.name(node.this))
        if isinstance(node, exp.Cast):
            declared = self._declared(node.to.sql(self.catalog.dialect))
            return _OPAQUE._replace(name=self._value(node.this, sources).name, type=declared)
        name = (
            node.name if isinstance(node, exp.Anonymous) else node.key if isinstance(node, exp.Func) else ""
        )
        return _OPAQUE._replace(name=name.lower() or "?column?", type=self._computed(node, sources))

    def _computed(self, node: exp.Expr, sources: _Sources) -> ColumnType:
        if isinstance(node, exp.Count | exp.RowNumber | exp.Rank | exp.DenseRank):
            return self._declared("number(18,0)" if self.catalog.dialect == "snowflake" else "bigint")
        if isinstance(node, exp.Predicate | exp.Connector | exp.Not | exp.Boolean):
            return self._declared("boolean")
        if self.catalog.dialect not in ("postgres", "duckdb"):
            return UNKNOWN
        if isinstance(node, exp.Literal) and (node.is_string or (node.is_int and len(node.name) < 10)):
            return self._declared("text" if node.is_string else "integer")
        if isinstance(node, exp.CurrentTimestamp | exp.CurrentDate):
            return self._declared("date" if isinstance(node, exp.CurrentDate) else "timestamptz")
        if isinstance(node, exp.Lower | exp.Upper | exp.Concat | exp.GroupConcat):
            return self._declared("text")
        if isinstance(node, exp.Min | exp.Max | exp.Coalesce):
            types = {self._value(part, sources).type for part in (node.this, *node.expressions)}
            text = type_text(next(iter(types)), self.catalog) or ""
            # Postgres drops a length or a precision here.
            return types.pop() if len(types) == 1 and "(" not in text and "varying" not in text else UNKNOWN
        if isinstance(node, exp.Sum) and self.catalog.dialect == "postgres":
            summed = type_text(self._value(node.this, sources).type, self.catalog) or ""
            return ColumnType(_POSTGRES_SUMS.get(summed.partition("(")[0]))
        return UNKNOWN

    def _declared(self, text: str) -> ColumnType:
        return read_type(read(text, self.catalog.dialect), self.catalog)


def rebind_views(catalog: Catalog) -> None:
    """Outside Postgres a view is bound when it is queried, so later statements change or break it."""
    if catalog.dialect == "postgres":
        return
    for view in sorted(catalog.tables.values(), key=lambda table: table.id):
        if view.query and view.columns:
            catalog.statement = view.query.statement
            catalog.search_path = view.query.search_path
            try:
                catalog.save(_rebound(view, view.query.text, view.query.names, catalog))
            except NotUnderstood:
                catalog.doubt([view], "a later statement renamed or dropped something that the view reads")


def _rebound(view: Table, query: str, first_names: tuple[str, ...], catalog: Catalog) -> Table:
    fresh, _, doubts = read_query(query, catalog)
    by_name = {column.name: column for column in fresh}
    columns = []
    for column, first_name in zip(view.columns, first_names, strict=False):
        now = by_name.get(first_name)
        if not now or (now.type == UNKNOWN and column.type != UNKNOWN):
            raise NotUnderstood(first_name)
        columns.append(column._replace(type=now.type))
    if catalog.dialect in ("sqlite", "duckdb"):
        # These two expand a * anew each time.
        columns += [column for column in fresh if column.name not in first_names]
    return view._replace(columns=tuple(columns), doubts=(*view.doubts, *doubts))
