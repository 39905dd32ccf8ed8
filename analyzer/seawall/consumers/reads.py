"""The tables and columns that a query reads."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp
from sqlglot.errors import SqlglotError

from seawall.lineage.sql_columns import parse_with_columns
from seawall.lineage.usage import ANY_COLUMN

_LOG_DIALECTS = ("postgres", "snowflake", "duckdb")
_BLOCKS = (exp.Select, exp.Update, exp.Delete, exp.Merge)
_STATEMENT = re.compile(r'(?:"[^"]*"|[^;])+')
_WRAPPER = re.compile(r"^(?:declare .*?\bcursor\b.*?\bfor|prepare .*?\bas|explain analy[sz]e(?: verbose)?) ")
_MAY_READ = re.compile(
    r"[( ]*(?:select|with|from|update|delete|merge|copy)\b|(?:insert|create)\b.*\bselect\b"
)
_ROUTINE = re.compile(r"create (?:or replace )?(?:function|procedure|policy|rule|trigger|task)\b")

# sqlglot's warnings quote the query.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)


@dataclass
class TableRead:
    database: str
    schema: str
    name: str
    columns: set[str] = field(default_factory=set)
    possible_columns: set[str] = field(default_factory=set)
    """Unqualified names that may belong to another table of the query, or be an alias."""


def tables_read(shape: str, dialect: str) -> list[TableRead] | None:
    """None if a statement that may read a table cannot be parsed."""
    reads: list[TableRead] = []
    for written in _STATEMENT.findall(shape):
        statement = re.sub("^table ", "select * from ", _WRAPPER.sub("", written.strip()))
        if not _MAY_READ.match(statement) or _ROUTINE.match(statement):
            continue
        if (tree := _parse(statement, dialect)) is None:
            return None
        reads += _reads(tree)
    return reads


def _parse(statement: str, dialect: str) -> exp.Expr | None:
    """An export may come from another warehouse than the target's."""
    for candidate in dict.fromkeys((dialect, *_LOG_DIALECTS)):
        try:
            (tree,) = parse_with_columns(statement, candidate)
        except (SqlglotError, RecursionError, ValueError, TypeError, AttributeError, LookupError):
            continue
        if not isinstance(tree, exp.Command):
            return tree
    return None


_Sources = dict[str, TableRead | None]
"""What one SELECT reads from, by alias. None for a subquery, a CTE or the table that is written."""


def _reads(tree: exp.Expr) -> list[TableRead]:
    reads: list[TableRead] = []
    blocks: dict[int, _Sources] = {}
    for node in tree.find_all(exp.Table, exp.Subquery, exp.Lateral, exp.Unnest):
        read = None
        if isinstance(node, exp.Table) and node.name and _is_read(node) and not _is_cte(node):
            reads.append(read := TableRead(node.catalog, node.db, node.name))
            if copy := _copied_by(node):
                listed = copy.this.expressions if isinstance(copy.this, exp.Schema) else []
                read.columns.update([name.name for name in listed] or [ANY_COLUMN])
        is_source = isinstance(node, exp.Table) or isinstance(node.parent, exp.From | exp.Join)
        if is_source and (block := node.find_ancestor(*_BLOCKS)):
            sources, alias = blocks.setdefault(id(block), {}), node.alias_or_name
            sources[f"{alias} {len(sources)}" if alias in sources else alias] = read

    for column in tree.find_all(exp.Column):
        _attribute(column, blocks)
    for select in tree.find_all(exp.Select):
        used = {name.name for join in select.args.get("joins") or () for name in join.args.get("using") or ()}
        has_star = any(isinstance(item, exp.Star) for item in select.expressions)
        for read in filter(None, blocks.get(id(select), {}).values()):
            read.possible_columns |= used
            if has_star and not isinstance(select.parent, exp.Exists):
                read.columns.add(ANY_COLUMN)
    return reads


def _is_read(table: exp.Table) -> bool:
    is_selected = isinstance(table.parent, exp.From | exp.Join | exp.Subquery)
    return is_selected or table.arg_key == "using" or _copied_by(table) is not None


def _copied_by(table: exp.Table) -> exp.Copy | None:
    """Postgres' `copy t to ...`, or Snowflake's `copy into @stage from t`."""
    node = table.parent if isinstance(table.parent, exp.Schema) else table
    if not isinstance(copy := node.parent, exp.Copy):
        return None
    return copy if (node.arg_key == "this") != bool(copy.args.get("kind")) else None


def _is_cte(table: exp.Table) -> bool:
    """A CTE is visible after its own definition, so `with orders as (select * from orders)` reads a table."""
    if table.db:
        return False
    node: exp.Expr = table
    while (parent := node.parent) is not None:
        if isinstance(parent, exp.With):
            visible = parent.expressions if parent.recursive else parent.expressions[: node.index]
        else:
            clause = parent.args.get("with_")
            visible = clause.expressions if clause and clause is not node else []
        if any(cte.alias == table.name for cte in visible):
            return True
        node = parent
    return False


def _enclosing(node: exp.Expr) -> Iterator[exp.Expr]:
    """The blocks whose tables a column can name, innermost first."""
    while node.parent is not None and not isinstance(node, exp.CTE):
        if isinstance(node, exp.Subquery) and isinstance(node.parent, exp.From | exp.Join) and node.alias:
            return
        node = node.parent
        if isinstance(node, _BLOCKS):
            yield node


def _attribute(column: exp.Column, blocks: dict[int, _Sources]) -> None:
    parts = [part.name for part in column.parts]
    scopes = [(block, blocks.get(id(block), {})) for block in _enclosing(column)]
    for _, sources in scopes:
        for place, qualifier in enumerate(parts[:-1]):
            if qualifier in sources:
                if read := sources[qualifier]:
                    read.columns.add(parts[place + 1])
                return
    name = parts[0]
    for depth, (block, sources) in enumerate(scopes):
        is_alias = any(isinstance(item, exp.Alias) and item.alias == name for item in block.expressions)
        is_certain = depth == 0 and len(sources) == len(parts) == 1 and not is_alias
        is_certain = is_certain and not _may_be_a_value(column)
        for alias, read in sources.items():
            if read and name == alias and isinstance(column.parent, exp.Func) and name != read.name:
                read.columns.add(ANY_COLUMN)  # A whole row, as in to_json(o).
            elif read:
                (read.columns if is_certain else read.possible_columns).add(name)


def _may_be_a_value(column: exp.Column) -> bool:
    """People write `email = "ann@example.com"` by mistake, and a log keeps the query that failed."""
    is_compared = isinstance(column.parent, exp.Predicate) and column.arg_key != "this"
    return is_compared and bool(column.this.args.get("quoted"))
