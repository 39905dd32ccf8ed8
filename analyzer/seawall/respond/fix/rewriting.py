"""Edits a query so that it reads a changed table and gives what it gave before.

There are three ways, and the first that is surely right is taken:

- `uses` edits each use of the column, through every `select *` on the way to it;
- `entry` gives the column back in each `select` that reads the table, so nothing after it changes;
- `subquery` puts the table in a subquery that has the old columns. It needs no parser, and always works.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from sqlglot import exp

from seawall.respond.fix.code import Code, Edit, Span
from seawall.respond.fix.scopes import Query, Unsure, selects_around, stars_of
from seawall.respond.fix.shape import Change, Shape

Way = Literal["uses", "entry", "subquery"]


def rewrite(code: Code, tables: Sequence[Span], table_name: str, shape: Shape, way: Way) -> list[Edit]:
    """`table_name` is what the query calls a table that has no alias. Raises `Unsure`."""
    if way == "subquery":
        return [edit for table in tables for edit in _in_subquery(code, table, table_name, shape)]
    query = Query(code, tables, table_name, shape, follows_stars=way == "uses")
    edits = [
        _edit_use(code.text, column, place, change, shape)
        for change in shape.changes
        for column, place in query.uses(change)
    ]
    return edits if way == "uses" else [*edits, *_edit_stars(code.text, query, shape)]


def _in_subquery(code: Code, table: Span, table_name: str, shape: Shape) -> list[Edit]:
    alias = "" if code.has_alias(table) else f" as {shape.alias(table_name)}"
    opening = f"(select {shape.selection()} from "
    return [Edit(table.start, table.start, opening), Edit(table.end, table.end, f"){alias}")]


def _span(node: exp.Expr) -> Span:
    if "start" not in node.meta:
        raise Unsure
    return Span(node.meta["start"], node.meta["end"] + 1)


def _edit_use(text: str, column: exp.Column, place: int, change: Change, shape: Shape) -> Edit:
    """`place` is that of the column's name among the parts: a table may come before it, and a field after."""
    first, (start, end) = _span(column.parts[0]).start, _span(column.parts[place])
    prefix, written, is_last = text[first:start], text[start:end], place == len(column.parts) - 1
    value, holder = shape.value(change, prefix), column.parent
    if not change.is_plain_rename and not is_last:
        raise Unsure
    if change.is_plain_rename and written.isupper() and not shape.needs_quotes(change.new):
        value = prefix + change.new.upper()
    if is_last and isinstance(holder, exp.Select) and column.arg_key == "expressions":
        # Some warehouses name a result as the table spells the column, and not as the query does.
        value += f" as {written if written.strip(chr(34)) == change.old else shape.name(change.old)}"
    elif is_last and isinstance(holder, exp.Alias) and isinstance(holder.parent, exp.Select):
        alias = _span(holder.args["alias"])
        is_adjacent = re.fullmatch(r"(?i)\s+(as\s+)?", text[end : alias.start])
        if is_adjacent and value == prefix + text[alias.start : alias.end]:
            end = alias.end
    return Edit(first, end, value)


def _edit_stars(text: str, query: Query, shape: Shape) -> Iterator[Edit]:
    for select in query.tree.find_all(exp.Select):
        having = query.having(select, shape.changes[0])
        if having and _has_jinja(select):
            raise Unsure
        for star, table in stars_of(select) if having else ():
            if table is None and len(query.tables_of(select)) > 1:
                raise Unsure
            if table is None or table.name.lower() in having:
                yield _edit_star(text, star, _span(table or star).start, shape)


def _has_jinja(select: exp.Select) -> bool:
    """Beside the table, a macro could name the column."""
    printed = (name for name in select.find_all(exp.Identifier) if not name.name.strip("_"))
    others = (name for name in printed if not isinstance(name.parent, exp.Table))
    return any(around is select for name in others for around, _ in selects_around(name))


def _edit_star(text: str, star: exp.Star, first: int, shape: Shape) -> Edit:
    """`first` is where it begins, with the table before it."""
    start, end = _span(star)
    prefix = text[first:start]
    if present := [key for key, value in star.args.items() if value]:
        # Only an earlier list of renames can take more.
        opening = re.compile(r"(?i)\s*rename\s*\(").match(text, end)
        if present != ["rename"] or not opening or not all(c.is_plain_rename for c in shape.changes):
            raise Unsure
        named = [item.this.name.lower() for item in star.args["rename"]]
        items = (f"{shape.item(change)}, " for change in shape.changes if change.old.lower() not in named)
        return Edit(opening.end(), opening.end(), "".join(items))
    if modifiers := shape.star_modifiers(prefix):
        return Edit(end, end, f" {modifiers}")

    line = text[text.rfind("\n", 0, first) + 1 : first]
    if not line.strip():
        return Edit(first, end, f",\n{line}".join(shape.select_list(prefix)))
    # The list goes under `select`, and a `from` on the same line under that.
    margin = "\n" + line.removesuffix(line.lstrip())
    listing = ",".join(f"{margin}    {item}" for item in shape.select_list(prefix))
    first -= len(line) - len(line.rstrip())
    closing = re.compile(r"(?i) +(?=from\b)").match(text, end)
    return Edit(first, closing.end(), listing + margin) if closing else Edit(first, end, listing)
