"""Which selects of a query see a changed column, and which names in them mean it."""

import re
from collections.abc import Collection, Iterator, Sequence

from sqlglot import TokenType, exp, tokenize
from sqlglot.optimizer.scope import Scope, traverse_scope

from seawall.lineage.sql_columns import parse_with_columns, quiet_sqlglot
from seawall.respond.fix.code import Code, Span
from seawall.respond.fix.shape import Change, Shape

_COLUMN_WINS = ("expressions", "where", "joins", "laterals")
"""The clauses in which a name means the table's column, even if the select has an alias of that name."""


class Unsure(Exception):
    """An edit of the names might change the result."""


def stars_of(select: exp.Select) -> list[tuple[exp.Star, exp.Identifier | None]]:
    """Each with the table before it."""
    return [
        (item, None) if isinstance(item, exp.Star) else (item.this, item.args["table"])
        for item in select.expressions
        if isinstance(item, exp.Star) or (isinstance(item, exp.Column) and item.is_star)
    ]


def selects_around(node: exp.Expr) -> Iterator[tuple[exp.Select, str]]:
    """Those whose tables it can see, the nearest first, each with the clause that holds it."""
    while node.parent:
        if isinstance(node.parent, exp.SetOperation) and node.arg_key == "order":
            return
        if isinstance(node.parent, exp.Select) and node.arg_key != "with_":
            yield node.parent, node.arg_key or ""
        node = node.parent


def _is_named(node: exp.Expr, name: str) -> bool:
    return isinstance(node, exp.Column | exp.Identifier) and node.name.lower() == name.lower()


def _is_at(source: exp.Expr | Scope, spans: Collection[Span]) -> bool:
    name = source.this if isinstance(source, exp.Table) else None
    start = name.meta.get("start", -1) if isinstance(name, exp.Identifier) else -1
    return any(span.start <= start < span.end for span in spans)


class Query:
    """With `follows_stars`, a `select *` hands the changed column on. Without, it gives the old one back."""

    def __init__(
        self, code: Code, tables: Sequence[Span], table_name: str, shape: Shape, *, follows_stars: bool
    ) -> None:
        self._tables, self._table_name, self._shape = tables, table_name.strip('"`').lower(), shape
        self._follows_stars, self._own_tables = follows_stars, code.spans_of(re.compile("this"))
        try:
            with quiet_sqlglot():
                (self.tree,) = parse_with_columns(code.masked, shape.adapter.name)
                self._tokens = tokenize(code.masked, shape.adapter.name)
                self._sources = {id(s.expression): s.selected_sources for s in traverse_scope(self.tree)}
        except Exception:  # sqlglot raises more than its own errors on SQL that it does not know
            raise Unsure from None
        found = [table for table in self.tree.find_all(exp.Table) if _is_at(table, tables)]
        # An alias that Jinja prints may be another table, in another branch.
        if len(found) != len(tables) or any(t.alias_column_names or set(t.alias) == {"_"} for t in found):
            raise Unsure

    def tables_of(self, select: exp.Select) -> dict[str, exp.Expr | Scope]:
        """By the name that the select knows each by."""
        return {
            self._table_name if _is_at(source, self._tables) and not name.strip("_") else name.lower(): source
            for name, (_, source) in self._sources.get(id(select), {}).items()
        }

    def having(self, select: exp.Select, change: Change) -> list[str]:
        """The names of its tables that have the column as it is now."""

        def has_column(source: exp.Expr | Scope) -> bool:
            inner = source.expression if isinstance(source, Scope) and self._follows_stars else None
            is_handed_on = isinstance(inner, exp.Select) and self._hands_on(inner, change)
            return is_handed_on or _is_at(source, self._tables)

        return [name for name, source in self.tables_of(select).items() if has_column(source)]

    def uses(self, change: Change) -> Iterator[tuple[exp.Column, int]]:
        """Each with the place of the column's name among its parts."""
        self._require_only_columns(change)
        for select in self.tree.find_all(exp.Select):
            if self.having(select, change):
                self._require_no_whole_rows(select, change)
                if self._follows_stars and self._hands_on(select, change):
                    _require_inner(select, change)
        for column in self.tree.find_all(exp.Column):
            first, *rest = column.parts
            around = (select for select, _ in selects_around(column))
            if owner := next((s for s in around if rest and first.name.lower() in self.tables_of(s)), None):
                if _is_named(rest[0], change.old) and first.name.lower() in self.having(owner, change):
                    yield column, 1
            elif any(_is_named(part, change.old) for part in rest):
                raise Unsure
            elif self._is_bare_use(column, first.name.lower(), change):
                yield column, 0

    def _hands_on(self, select: exp.Select, change: Change) -> bool:
        having = self.having(select, change)
        for star, table in stars_of(select) if having else ():
            if table is None or table.name.lower() in having:
                renamed = (item.this for item in star.args.get("rename") or ())
                is_left_out = any(
                    _is_named(n, change.old) for n in (*(star.args.get("except_") or ()), *renamed)
                )
                replaced = [item.alias.lower() for item in star.args.get("replace") or ()]
                if star.args.get("ilike") or change.old.lower() in replaced:
                    raise Unsure
                if not is_left_out:
                    return True
                if not change.is_plain_rename:
                    raise Unsure
        return False

    def _is_bare_use(self, column: exp.Column, name: str, change: Change) -> bool:
        around, is_old = list(selects_around(column)), name == change.old.lower()
        if not around or name not in (change.old.lower(), change.new.lower()):
            return False
        (select, clause), *outer = around
        if not self.having(select, change):
            may_reach_out = is_old and any(self.having(each, change) for each, _ in outer)
            if may_reach_out and not self._reads_own_output(select, name):
                raise Unsure
            return False
        is_sort_key = clause == "order" and column.parent in select.args["order"].expressions
        if is_sort_key and name in map(str.lower, select.named_selects):
            return False

        is_same = {i.alias.lower(): _is_named(i.this, change.old) for i in select.expressions if i.alias}
        if is_old:
            has_rival = not all(is_same.get(each.lower(), True) for each in (change.old, change.new))
            if has_rival and clause not in _COLUMN_WINS:
                raise Unsure
            return True
        is_swapped = any(other.old.lower() == name for other in self._shape.changes)
        if is_swapped or (is_same.get(name) and change.is_plain_rename):
            return False
        # The new name meant something else here, which the column would now hide.
        raise Unsure

    def _reads_own_output(self, select: exp.Select, name: str) -> bool:
        """As in `(select max(updated_at) from {{ this }})`, where the name is the model's own column."""
        is_own = any(_is_at(source, self._own_tables) for source in self.tables_of(select).values())
        return is_own and name in map(str.lower, getattr(self.tree, "named_selects", ()))

    def _require_only_columns(self, change: Change) -> None:
        """Wherever else the name stands, as in USING, it may be a use that no edit reaches."""
        names = [name for name in self.tree.find_all(exp.Identifier) if "start" in name.meta]
        known = {
            name.meta["start"]
            for name in names
            if isinstance(name.parent, exp.Column | exp.Alias | exp.Table)
            or (isinstance(name.parent, exp.TableAlias) and name.arg_key == "this")
        }
        for token, following in zip(self._tokens, [*self._tokens[1:], self._tokens[0]], strict=True):
            is_name = token.token_type in (TokenType.VAR, TokenType.IDENTIFIER)
            is_stray = is_name and token.start not in known and following.token_type != TokenType.L_PAREN
            if is_stray and token.text.lower() == change.old.lower():
                nearest = min(names, key=lambda name: abs(name.meta["start"] - token.start))
                if self._follows_stars or any(self.having(s, change) for s, _ in selects_around(nearest)):
                    raise Unsure
        for join in self.tree.find_all(exp.Join):
            using = {name.name.lower() for name in join.args.get("using") or ()}
            is_by_name = join.method == "NATURAL" or using & {change.old.lower(), change.new.lower()}
            if is_by_name and join.parent_select and self.having(join.parent_select, change):
                raise Unsure

    def _require_no_whole_rows(self, select: exp.Select, change: Change) -> None:
        """`to_json(orders)` keeps its type and changes its keys, so the proof would not notice."""
        having, listed = self.having(select, change), [id(star) for star, _ in stars_of(select)]
        columns = {name.lower() for name in (*self._shape.columns, change.old)}
        for node in select.walk(prune=lambda node: isinstance(node, exp.With)):
            is_own = node.parent_select is select
            if (
                isinstance(node, exp.Star)
                and id(node) not in listed
                and not isinstance(node.parent, exp.Count)
            ):
                is_whole = is_own or (
                    isinstance(node.parent, exp.Column) and node.parent.table.lower() in having
                )
            elif isinstance(node, exp.Column):
                is_whole = not node.table and node.name.lower() in set(having) - columns
            else:
                is_whole = is_own and isinstance(
                    node, exp.Columns | exp.PositionalColumn | exp.Pivot | exp.Parameter
                )
            if is_whole:
                raise Unsure


def _require_inner(select: exp.Select, change: Change) -> None:
    """A star may hand the changed column only to another select, whose uses are edited in turn."""
    holder = select.parent
    if isinstance(holder, exp.Exists):
        return
    is_in_from = isinstance(holder, exp.Subquery) and isinstance(holder.parent, exp.From | exp.Join)
    if holder is None or not (is_in_from or isinstance(holder, exp.CTE)) or holder.alias_column_names:
        raise Unsure
    if not change.is_plain_rename and any(select.args.get(key) for key in ("distinct", "group", "order")):
        raise Unsure
