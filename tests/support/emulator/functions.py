"""Snowflake functions that fakesnow answers differently."""

from sqlglot import exp


def as_in_snowflake(statement: exp.Expr) -> exp.Expr:
    # Innermost first, so that each rewrite takes its rewritten arguments along.
    for node in reversed(list(statement.find_all(*REWRITES))):
        placeholder = node.replace(exp.Null())
        placeholder.replace(REWRITES[type(node)](node, placeholder.parent))
    return statement


def _call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments))


def _get(node: exp.GetExtract, parent: exp.Expr) -> exp.Expr:
    """Cast to text, a JSON string loses its quotes and a JSON null is NULL."""
    return _call("json_extract_string", node.this, node.expression) if isinstance(parent, exp.Cast) else node


def _array_except(node: exp.ArrayExcept, parent: exp.Expr) -> exp.Expr:
    """fakesnow keeps arrays as JSON, but translates this for DuckDB's lists."""
    for side in ("this", "expression"):
        node.set(side, _call("from_json", node.args[side], exp.Literal.string('["JSON"]')))
    return _call("to_json", node)


def _listagg(node: exp.GroupConcat, parent: exp.Expr) -> exp.Expr:
    """Over no rows it gives an empty string."""
    return node if isinstance(parent, exp.Window) else _call("coalesce", node, exp.Literal.string(""))


def _regexp(node: exp.RegexpExtract | exp.RegexpReplace, parent: exp.Expr) -> exp.Expr:
    """fakesnow unescapes a pattern that the parser has already unescaped."""
    if node.expression.is_string:
        node.set("expression", exp.Literal.string(node.expression.name.replace("\\", "\\\\")))
    return node


def _timestamp_from_parts(node: exp.TimestampFromParts, parent: exp.Expr) -> exp.Expr:
    """The seventh argument is nanoseconds."""
    *whole, second = (node.args[part] for part in ("year", "month", "day", "hour", "min", "sec"))
    fraction = exp.Literal.number(f"{int(node.text('nano') or 0) / 1e9:.9f}")
    return _call("make_timestamp", *whole, exp.Add(this=second, expression=fraction))


def _unknown_to_sqlglot(node: exp.Anonymous, parent: exp.Expr) -> exp.Expr:
    """A shape is kept as its text."""
    is_spatial = node.name.upper() in ("ST_ASEWKT", "ST_ASWKT", "TO_GEOGRAPHY", "TO_GEOMETRY")
    return node.expressions[0] if is_spatial else node


def _joined_keys(node: exp.ArrayToString, parent: exp.Expr) -> exp.Expr:
    """fakesnow lacks AS_OBJECT. DuckDB finds no keys in what is no object."""
    if not isinstance(node.this, exp.JSONKeys):
        return node
    return _call("array_to_string", _call("json_keys", *node.this.this.expressions), node.expression)


REWRITES = {
    exp.ArrayToString: _joined_keys,
    exp.Anonymous: _unknown_to_sqlglot,
    exp.ArrayExcept: _array_except,
    exp.GetExtract: _get,
    exp.GroupConcat: _listagg,
    exp.RegexpExtract: _regexp,
    exp.RegexpReplace: _regexp,
    exp.TimestampFromParts: _timestamp_from_parts,
}
