"""Columns that sqlglot parses as something else."""

from sqlglot import exp

_COLUMN_PARTS = ("this", "table", "db", "catalog")


def restore_columns(tree: exp.Expr, dialect: str) -> None:
    """Changes the tree so that a search finds them. It is then no longer fit to be written as SQL."""
    for arrow in list(tree.find_all(exp.Lambda)):
        if _is_json_arrow(arrow):
            column = exp.Column(this=arrow.expressions[0])
            arrow.replace(exp.JSONExtract(this=column, expression=arrow.this))
    # DuckDB's `name.upper()`. Elsewhere, what stands before a function is its schema.
    for call in list(tree.find_all(exp.Dot)) if dialect == "duckdb" else ():
        if isinstance(call.expression, exp.Func) and (path := _path(call.this)):
            arrow_above = call.find_ancestor(exp.Lambda)
            if not arrow_above or path[0] not in arrow_above.expressions:
                call.set("this", exp.Column(**dict(zip(_COLUMN_PARTS, reversed(path[:4]), strict=False))))


def _is_json_arrow(arrow: exp.Lambda) -> bool:
    """sqlglot takes every `f(name -> ...)` for a lambda. A real one follows a list and uses its parameter."""
    if len(arrow.expressions) != 1 or not isinstance(arrow.expressions[0], exp.Identifier):
        return False
    is_first = arrow.index == 0 if isinstance(arrow.parent, exp.Anonymous) else arrow.arg_key == "this"
    name = arrow.expressions[0].name.lower()
    return is_first or all(word.name.lower() != name for word in arrow.this.find_all(exp.Identifier))


def _path(node: exp.Expr) -> list[exp.Identifier]:
    """The names of `a.b.c`, or none if it is anything else."""
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        start = _path(node.this)
        return [*start, node.expression] if start else []
    return [node] if isinstance(node, exp.Identifier) else []
