"""Follows columns through one query.

sqlglot's own lineage needs every table's columns and ignores filters. Here a name that no known column
explains is charged to each table that could have it, so a missing or outdated schema loses no reader.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from seawall.lineage.sql_columns import parse_with_columns, quiet_sqlglot
from seawall.lineage.usage import ANY_COLUMN, EPHEMERAL_PREFIX, UNNAMED, Parent, Ref, Star, Usage

_READ_APART = ("expressions", "from_", "joins", "laterals", "with_", "exclude")
_HOLD_POSITIONS = (exp.Group, exp.Ordered, exp.Tuple, exp.Rollup, exp.Cube, exp.GroupingSets, exp.Paren)
_ROW_FUNCTION_ENDINGS = (
    "_elements",
    "_elements_text",
    "_each",
    "_each_text",
    "_to_table",
    "_keys",
    "_matches",
)


def doubted(refs: set[Ref]) -> set[Ref]:
    return {ref._replace(is_sure=False) for ref in refs}


@dataclass
class Shape:
    """The columns of a table, a CTE or a subquery."""

    columns: list[tuple[str, set[Ref]]] = field(default_factory=list)
    stars: list[Star] = field(default_factory=list)
    is_open: bool = False
    """If so, it may have more columns, and no column's position is known."""

    def has(self, name: str) -> bool:
        return any(name == own for own, _ in self.columns)

    def find(self, name: str) -> set[Ref]:
        passed = {Ref(s.parent, name, s.is_sure) for s in self.stars if name not in s.excluded}
        if self.has(name):
            return doubted(passed).union(*(refs for own, refs in self.columns if own == name))
        return passed.union(*(doubted(refs) for own, refs in self.columns if own.startswith(UNNAMED)))

    def everything(self) -> set[Ref]:
        passed = {Ref(star.parent, ANY_COLUMN, star.is_sure and not star.excluded) for star in self.stars}
        return passed.union(*(refs for _, refs in self.columns))

    def without(self, names: set[str]) -> "Shape":
        return Shape(
            [column for column in self.columns if column[0] not in names],
            [star._replace(excluded=tuple(sorted({*star.excluded, *names}))) for star in self.stars],
            self.is_open,
        )

    def extend(self, other: "Shape") -> None:
        for name, refs in other.columns:
            self.add(name, refs)
        self.stars += [star for star in other.stars if star not in self.stars]
        self.is_open |= other.is_open

    def add(self, name: str, refs: set[Ref]) -> None:
        """A warehouse that allows a name twice renames the second, which is then as good as unnamed."""
        is_own = name and not name.startswith(UNNAMED) and not self.has(name)
        if name and self.has(name):
            self.columns = [(own, old | doubted(refs) if own == name else old) for own, old in self.columns]
        self.columns.append((name if is_own else f"{UNNAMED}{len(self.columns) + 1}", refs))


@dataclass
class Scope:
    """The names that a query can see."""

    ctes: dict[str, Shape] = field(default_factory=dict)
    outer: "Scope | None" = None
    tables: list[tuple[str, Shape]] = field(default_factory=list)
    aliases: dict[str, set[Ref]] = field(default_factory=dict)
    merged: set[str] = field(default_factory=set)
    """The columns of USING, which `*` gives once."""

    def table(self, alias: str) -> Shape | None:
        found = [shape for name, shape in self.tables if name == alias]
        if len(found) > 1:
            both = Shape()
            for shape in found:
                both.extend(shape)
            return both
        return found[0] if found else self.outer.table(alias) if self.outer else None

    def find(self, name: str) -> set[Ref]:
        shapes = [shape for _, shape in self.tables]
        # Were it in another table too, the name would be ambiguous.
        having = [shape for shape in shapes if shape.has(name)]
        found = set[Ref]().union(*(shape.find(name) for shape in having or shapes))
        if not having and self.outer:
            further = self.outer.find(name)
            found |= doubted(further) if found else further
        if name in self.aliases:
            found |= doubted(self.aliases[name]) if having else self.aliases[name]
        if not having and (whole_row := self.table(name)):
            found |= doubted(whole_row.everything())
        return found

    def star(self) -> Shape:
        whole = Shape()
        for _, shape in self.tables:
            whole.extend(shape.without({name for name in self.merged if whole.has(name)}))
        return whole


class _Unsupported(Exception):
    pass


def analyse(sql: str, dialect: str, parents: Sequence[Parent]) -> Usage:
    reader = _Reader(parents)
    try:
        with quiet_sqlglot():
            statements = parse_with_columns(sql, dialect)
        if len(statements) != 1:
            raise _Unsupported("is not one query")
        shape = reader.query(statements[0], Scope())
    except _Unsupported as error:
        return Usage.unknown([parent.unique_id for parent in parents], f"its SQL {error}")
    except Exception:  # sqlglot raises more than its own errors on SQL that it does not know
        return Usage.unknown([parent.unique_id for parent in parents], "its SQL could not be parsed")
    # A parent that the SQL does not show is read in some other way, such as by run_query().
    unseen = {Ref(p.unique_id, ANY_COLUMN, False) for p in parents if p.unique_id not in reader.seen}
    outputs = {name: sorted(refs) for name, refs in shape.columns}
    return Usage(
        outputs, shape.stars, sorted(reader.rows | unseen), sorted(reader.named | unseen), shape.is_open
    )


class _Reader:
    def __init__(self, parents: Sequence[Parent]) -> None:
        self.parents = parents
        self.seen: set[str] = set()
        self.rows: set[Ref] = set()
        self.named: set[Ref] = set()

    def query(self, node: exp.Expr, outer: Scope) -> Shape:
        if node.args.get("pivots") or node.args.get("match") or isinstance(node, exp.Pivot):
            raise _Unsupported("uses PIVOT or MATCH_RECOGNIZE")
        scope = Scope(dict(outer.ctes), outer)
        if clause := node.args.get("with_"):
            for cte in clause.expressions:
                if not cte.alias.lower().startswith(EPHEMERAL_PREFIX):
                    self._cte(cte, scope)
        if isinstance(node, exp.Select):
            return self._select(node, scope)
        if isinstance(node, exp.SetOperation):
            shape = self._union(node, scope)
        elif isinstance(node, exp.Subquery):
            shape = self.query(node.this, scope)
        elif isinstance(node, exp.Values):
            self.rows |= self.refs(node, scope)
            return Shape(is_open=True)
        else:
            raise _Unsupported(f"has a {node.key.upper()} where a query was expected")
        if order := node.args.get("order"):
            scope.tables.append(("", shape))
            self._clause(order, scope, shape)
        return shape

    def _cte(self, cte: exp.CTE, scope: Scope) -> None:
        name, body = cte.alias.lower(), cte.this.unnest()
        is_recursive = isinstance(body, exp.SetOperation) and any(
            table.name.lower() == name and not table.db for table in body.find_all(exp.Table)
        )
        if is_recursive and name not in scope.ctes:
            scope.ctes[name] = Shape(is_open=True)
        scope.ctes[name] = self._renamed(self.query(cte.this, scope), cte)
        if is_recursive:
            self.rows |= doubted(scope.ctes[name].everything())

    def _union(self, node: exp.SetOperation, scope: Scope) -> Shape:
        left, right = self.query(node.this, scope), self.query(node.expression, scope)
        both = left.everything() | right.everything()
        if node.args.get("distinct") or not isinstance(node, exp.Union):
            self.rows |= both
        if node.args.get("by_name"):
            names = dict.fromkeys(name for name, _ in left.columns + right.columns)
            columns = [(name, left.find(name) | right.find(name)) for name in names]
            return Shape(columns, left.stars + right.stars, left.is_open or right.is_open)
        # Both sides must keep their number of columns.
        self.named |= both
        if left.is_open or right.is_open or len(left.columns) != len(right.columns):
            self.rows |= doubted(both if left.is_open else right.everything())
            return Shape(left.columns, left.stars + right.stars * left.is_open, left.is_open)
        return Shape([(name, a | b) for (name, a), (_, b) in zip(left.columns, right.columns, strict=True)])

    def _select(self, node: exp.Select, scope: Scope) -> Shape:
        conditions: list[exp.Expr] = []
        if start := node.args.get("from_"):
            self._add_table(start.this, scope, conditions)
        for item in (*(node.args.get("joins") or ()), *(node.args.get("laterals") or ())):
            self._add_table(item, scope, conditions)
        shape = Shape()
        for item in node.expressions:
            if isinstance(item, exp.Star) or (isinstance(item, exp.Column) and item.is_star):
                shape.extend(self._star(item, scope))
                continue
            refs = self.refs(item, scope)
            if item.find(exp.Columns) or (item.find(exp.Star) and not item.alias and refs):
                self.rows |= doubted(refs)
                shape.is_open = True
            elif item.find(exp.Explode, exp.Unnest, exp.GenerateSeries) or _may_return_rows(item):
                self.rows |= refs
                shape.is_open |= not item.alias
            is_plain = isinstance(item, exp.Alias | exp.Column)
            shape.add(item.alias_or_name.lower() if is_plain else "", refs)
            if item.alias:
                scope.aliases[item.alias.lower()] = refs
        for condition in conditions:
            self.rows |= self.refs(condition, scope)
        for key, value in node.args.items():
            for clause in value if isinstance(value, list) else [value]:
                if key not in _READ_APART and isinstance(clause, exp.Expr):
                    self._clause(clause, scope, shape)
        return shape

    def _clause(self, clause: exp.Expr, scope: Scope, shape: Shape) -> None:
        self.rows |= self.refs(clause, scope)
        if isinstance(clause, exp.Distinct) and not clause.args.get("on"):
            self.rows |= shape.everything()
        elif isinstance(clause, exp.Group | exp.Order | exp.Distinct):
            words = {word.name.lower() for word in clause.find_all(exp.Var, exp.Column)}
            if clause.args.get("all") or "all" in words:
                self.rows |= doubted(shape.everything())
            for number in clause.find_all(exp.Literal):
                if number.is_int and isinstance(number.parent, _HOLD_POSITIONS):
                    place = int(number.name)
                    is_known = not shape.is_open and 0 < place <= len(shape.columns)
                    self.rows |= shape.columns[place - 1][1] if is_known else doubted(shape.everything())

    def _add_table(self, node: exp.Expr, scope: Scope, conditions: list[exp.Expr]) -> None:
        if isinstance(node, exp.Join):
            self._add_table(node.this, scope, conditions)
            conditions += filter(None, (node.args.get("on"), node.args.get("match_condition")))
            for name in (column.name.lower() for column in node.args.get("using") or ()):
                scope.merged.add(name)
                self._require(set[Ref]().union(*(shape.find(name) for _, shape in scope.tables)))
            if node.method == "NATURAL":
                self._require(doubted(scope.star().everything()))
            return
        if node.args.get("pivots"):
            raise _Unsupported("uses PIVOT or UNPIVOT")
        if isinstance(node, exp.Subquery) and _is_table_or_join(node.this):
            self._add_table(node.this, scope, conditions)
            if node.alias:
                scope.tables.append((node.alias.lower(), scope.star()))
        else:
            if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
                shape = self._table(node, scope)
            elif isinstance(node, exp.Subquery):
                shape = self.query(node, scope)
            elif isinstance(node, exp.Lateral) and isinstance(node.this, exp.Subquery):
                shape = self.query(node.this, scope)
            else:
                self.rows |= self.refs(node, scope)
                shape = Shape(is_open=True)
            scope.tables.append((node.alias_or_name.lower(), self._renamed(shape, node)))
        for join in node.args.get("joins") or ():
            self._add_table(join, scope, conditions)

    def _table(self, node: exp.Table, scope: Scope) -> Shape:
        parts = tuple(part.name.lower() for part in node.parts)
        if len(parts) == 1 and parts[0] in scope.ctes:
            return scope.ctes[parts[0]]
        matches = [parent for parent in self.parents if parent.address[-len(parts) :] == parts]
        if not matches and len(parts) > 1 and (owner := scope.table(parts[0])):
            self._require(owner.find(parts[1]))  # `from orders o, o.items`
        # SQL that was compiled for another target has other schemas.
        matches = matches or [parent for parent in self.parents if parent.address[-1] == parts[-1]]
        shape = Shape(is_open=len(matches) != 1)
        for parent in matches:
            self.seen.add(parent.unique_id)
            columns = [(name, {Ref(parent.unique_id, name)}) for name in parent.columns]
            stars = [Star(parent.unique_id, tuple(sorted(parent.columns)))] if parent.is_open else []
            shape.extend(Shape(columns, stars, parent.is_open))
        return shape

    def _renamed(self, shape: Shape, node: exp.Expr) -> Shape:
        names = [name.lower() for name in node.alias_column_names]
        if not names:
            return shape
        if shape.is_open:
            self._require(doubted(shape.everything()))
            return Shape([(name, set()) for name in names], is_open=True)
        renamed = [(name, refs) for name, (_, refs) in zip(names, shape.columns, strict=False)]
        self.named |= shape.everything()
        return Shape(renamed + shape.columns[len(names) :])

    def _star(self, node: exp.Expr, scope: Scope) -> Shape:
        star = node.this if isinstance(node, exp.Column) else node
        shape = scope.table(node.table.lower()) if isinstance(node, exp.Column) else scope.star()
        if shape is None:  # the fields of a struct
            self._require(self.refs(node, scope))
            return Shape(is_open=True)
        excluded = star.args.get("except_") or []
        for column in excluded:
            self.refs(column, scope)
        # `exclude (a.id)` leaves another table's id in.
        shape = shape.without({column.name.lower() for column in excluded if not column.text("table")})
        shape.is_open |= bool(star.args.get("ilike")) or any(column.text("table") for column in excluded)
        changes = [(item.alias, item) for item in star.args.get("replace") or ()]
        changes += [(item.this.name, item) for item in star.args.get("rename") or ()]
        new = {old.lower(): (item.alias.lower(), self.refs(item, scope)) for old, item in changes}
        self.named.update(*(shape.find(old) for old in new))
        columns = [new.get(name, (name, refs)) for name, refs in shape.columns]
        columns += [column for old, column in new.items() if not shape.has(old)]
        return Shape(columns, shape.without(set(new)).stars, shape.is_open)

    def _require(self, refs: set[Ref]) -> None:
        self.rows |= refs
        self.named |= refs

    def refs(self, root: exp.Expr, scope: Scope) -> set[Ref]:
        found: set[Ref] = set()
        for node in root.walk(prune=lambda node: isinstance(node, exp.Query | exp.Column)):
            if isinstance(node, exp.Query):
                columns = self.query(node, scope).everything()
                found |= set() if isinstance(node.parent, exp.Exists) else columns
            elif isinstance(node, exp.Column):
                refs = self._column(node, scope)
                found |= refs
                self.named |= refs
            elif isinstance(node, exp.Window):
                for key in (*(node.args.get("partition_by") or ()), node.args.get("order")):
                    self.rows |= self.refs(key, scope) if key else set()
            elif _reads_whole_row(node):
                found |= doubted(scope.star().everything())
                self.named |= found
        return found

    def _column(self, node: exp.Column, scope: Scope) -> set[Ref]:
        parts = [part.name.lower() for part in node.parts]
        name = parts[0]
        for alias, column in zip(parts, parts[1:], strict=False):  # noqa: RUF007
            if shape := scope.table(alias):
                name = column
                found = shape.everything() if column == ANY_COLUMN else shape.find(column)
                is_explained = shape.has(column) or shape.is_open
                break
        else:
            found = scope.find(name)
            is_explained = name in scope.aliases or any(shape.has(name) for _, shape in scope.tables)
        if found or is_explained:
            return found
        # A macro may have listed the columns after this one was dropped.
        return {Ref(parent.unique_id, name, False) for parent in self.parents}


def _is_table_or_join(node: exp.Expr) -> bool:
    if isinstance(node, exp.Subquery) and not node.args.get("joins"):
        return _is_table_or_join(node.this)
    return isinstance(node, exp.Table | exp.Subquery)


def _may_return_rows(item: exp.Expr) -> bool:
    return any(call.name.lower().endswith(_ROW_FUNCTION_ENDINGS) for call in item.find_all(exp.Anonymous))


def _reads_whole_row(node: exp.Expr) -> bool:
    if isinstance(node, exp.Star):
        return not isinstance(node.parent, exp.Count)
    is_by_text = isinstance(node, exp.Func) and "identifier" in (node.name.lower(), node.key[-10:])
    return is_by_text or isinstance(node, exp.Columns | exp.PositionalColumn | exp.Parameter)
