"""The values that an expression may have, as far as literals, variables and the replayed schema tell."""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import prod
from typing import Any

from seawall.producers.replay.catalog import CURRENT_SCHEMA, NULL, UNREAD, Catalog, ColumnType, Table, Values
from seawall.producers.replay.cursor import Cursor, Name, NotUnderstood, read
from seawall.warehouse.syntax import double_quoted, single_quoted

_MOST_VALUES = 32
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    **{"=": operator.eq, "!=": operator.ne, "<>": operator.ne},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
_QUOTING: dict[str, Callable[[str], str]] = {"s": str, "I": double_quoted, "L": single_quoted}

_Row = dict[str, str | None]
"""None for a value that the replay does not know."""
_NAMES = ("table_name", "tablename", "relname", "typname")
_SCHEMAS = ("table_schema", "schemaname")


def decide(condition: Cursor, catalog: Catalog) -> bool | None:
    """None if the answer depends on anything but the replayed schema."""
    return _truth(values_of(condition, catalog))


def values_of(expression: Cursor, catalog: Catalog) -> Values:
    return _Reader(catalog, None).values(expression)


def read_condition(cursor: Cursor, subject: Cursor | None = None) -> Cursor:
    """What stands before THEN. After `CASE subject WHEN`, that is a value for the subject to equal."""
    test = cursor.until(("THEN",))
    cursor.expect("THEN")
    return read(f"({subject.text()}) = ({test.text()})", cursor.dialect) if subject else test


def variable_name(cursor: Cursor) -> str:
    """With the mark of a session's variable: MySQL's @, or Snowflake's $."""
    cursor.take(":")
    return cursor.take("@", "$") + cursor.next().text.lower()


def _truth(values: Values) -> bool | None:
    answers = {None if isinstance(value, str) else bool(value) for value in values}
    return answers.pop() if len(answers) == 1 else None


def _from_truth(answer: bool | None) -> Values:
    return (0, 1) if answer is None else (int(answer),)


def _combined(parts: Sequence[Values], join: Callable[[list[str]], str]) -> Values:
    if prod(map(len, parts)) > _MOST_VALUES:
        return (UNREAD,)
    texts = [[UNREAD if value in (NULL, CURRENT_SCHEMA) else str(value) for value in part] for part in parts]
    return tuple(join(list(chosen)) for chosen in product(*texts))


def _formatted(arguments: list[str]) -> str:
    pattern, *rest = arguments
    position = 0

    def filled(mark: re.Match[str]) -> str:
        nonlocal position
        if mark[0] == "%%":
            return "%"
        position = int(mark[1] or position + 1)
        text = rest[position - 1] if mark[3] and not mark[2] and 0 < position <= len(rest) else UNREAD
        return UNREAD if UNREAD in text else _QUOTING[mark[3]](text)

    return re.sub(r"%%|%(?:(\d{1,3})\$)?([-*\d$]*)([IsL]?)", filled, pattern)


class _Reader:
    def __init__(self, catalog: Catalog, counts: range | None) -> None:
        """`counts` is what COUNT(*) may give, in the select list of a query on the catalog."""
        self.catalog, self.counts = catalog, counts

    def values(self, expression: Cursor) -> Values:
        try:
            return tuple(dict.fromkeys(self._values(expression.copy())))
        except NotUnderstood:
            return (UNREAD,)

    def _values(self, cursor: Cursor) -> Values:
        if cursor.take("SELECT"):
            return self._selected(cursor)
        for word, decisive in (("OR", True), ("AND", False)):
            if len(parts := cursor.copy().split(word)) > 1:
                if cursor.has("BETWEEN"):
                    raise cursor.surprise()
                answers = [_truth(self.values(part)) for part in parts]
                return _from_truth(
                    decisive if decisive in answers else None if None in answers else not decisive
                )
        if cursor.take("NOT"):
            answer = _truth(self.values(cursor))
            return _from_truth(None if answer is None else not answer)
        left = cursor.until(_COMPARISONS)
        if cursor:
            compare = _COMPARISONS[cursor.next().word]
            pairs = list(product(self.values(left), self.values(cursor)))
            # How texts compare depends on a collation.
            if any(isinstance(value, str) for pair in pairs for value in pair):
                return _from_truth(None)
            return tuple(int(compare(*pair)) for pair in pairs)
        if self.catalog.dialect != "mysql" and len(parts := left.copy().split("||")) > 1:
            return _combined([self.values(part) for part in parts], "".join)
        values = self._operand(left)
        left.finish()
        return values

    def _operand(self, cursor: Cursor) -> Values:
        catalog = self.catalog
        if cursor.peek() == "(":
            return self.values(cursor.group())
        if cursor.take("CASE"):
            return self._chosen(list(self._cases(cursor)))
        if cursor.take("CURRENT_SCHEMA ( )", "CURRENT_SCHEMA", "DATABASE ( )", "SCHEMA ( )"):
            return (CURRENT_SCHEMA,)
        if cursor.take("NULL"):
            return (NULL,)
        if word := cursor.take("TRUE", "FALSE"):
            return (int(word == "TRUE"),)
        if cursor.peek(1) == "(":
            return self._called(cursor.next().word, cursor)
        if cursor.peek().isdecimal() and len(cursor.peek()) < 19:
            return (int(cursor.next().text),)
        if cursor and cursor.rest()[0].kind == "string":
            return (cursor.string(),)
        return catalog.variables.get(variable_name(cursor), (UNREAD,))

    def _called(self, function: str, cursor: Cursor) -> Values:
        inside = cursor.group()
        if function == "EXISTS":
            inside.expect("SELECT")
            if inside.until(("FROM",)).has("("):
                raise inside.surprise()
            return tuple(int(count > 0) for count in _row_counts(inside, self.catalog))
        if function in ("TO_REGCLASS", "TO_REGTYPE"):
            return self._is_registered(function, inside, cursor)
        if function == "COUNT" and self.counts is not None and inside.text() in ("*", "1"):
            return tuple(self.counts)
        arguments = inside.split()
        if function in ("IF", "IFF") and len(arguments) == 3:
            return self._chosen([(_truth(self.values(arguments[0])), arguments[1]), (True, arguments[2])])
        joins: dict[str, Callable[[list[str]], str]] = {
            **{"CONCAT": "".join, "FORMAT": _formatted},
            "QUOTE_IDENT": lambda texts: _formatted(["%I", *texts]),
            "QUOTE_LITERAL": lambda texts: _formatted(["%L", *texts]),
        }
        if function not in joins or not arguments:
            raise NotUnderstood(function)
        return _combined([self.values(argument) for argument in arguments], joins[function])

    def _is_registered(self, function: str, inside: Cursor, cursor: Cursor) -> Values:
        catalog = self.catalog
        name = read(inside.string(), catalog.dialect).name()
        inside.finish()
        found = catalog.find(name) if function == "TO_REGCLASS" else catalog.find_type(name)
        wanted = cursor.expect("IS NOT NULL", "IS NULL") == "IS NOT NULL"
        # It may name an index or a sequence, which are not tracked.
        return _from_truth(wanted if found else None if name.name in catalog.other_relations else not wanted)

    def _cases(self, cursor: Cursor) -> Iterator[tuple[bool | None, Cursor]]:
        subject = cursor.until(("WHEN",))
        while cursor.take("WHEN"):
            condition = read_condition(cursor, subject)
            yield _truth(self.values(condition)), cursor.until(("WHEN", "ELSE", "END"))
        yield True, cursor.until(("END",)) if cursor.take("ELSE") else read("null", cursor.dialect)
        cursor.expect("END")

    def _chosen(self, cases: list[tuple[bool | None, Cursor]]) -> Values:
        values: Values = ()
        for answer, result in cases:
            values += self.values(result) if answer is not False else ()
            if answer:
                break
        return values

    def _selected(self, query: Cursor) -> Values:
        """A query's one value. Without COUNT it may find no row, and so be null."""
        item = query.until(("FROM",))
        if query.text().upper() in ("", "FROM DUAL"):
            return self.values(item)
        if not re.search(r"(?i)\bcount\s*\(", item.text()):
            return (*self.values(item), NULL)
        try:
            counts: range | None = _row_counts(query, self.catalog)
        except NotUnderstood:
            counts = None
        return _Reader(self.catalog, counts).values(item)


def _row_counts(query: Cursor, catalog: Catalog) -> range:
    """How many rows the query may find. It is given from its FROM on."""
    query.expect("FROM")
    view = query.name().name.lower()
    if not query.at("WHERE"):
        query.take("AS")
        query.identifier()
    query.expect("WHERE")
    if query.has("OR", "XOR", "||", "GROUP", "HAVING", "UNION", "EXCEPT", "OFFSET"):
        raise NotUnderstood(view)
    tests = [_test(part, catalog) for part in query.until(("LIMIT",)).split("AND")]
    name = next((value for field, value, is_equal in tests if field in _NAMES and is_equal), UNREAD)
    is_doubted = name.lower() in catalog.absent or any(table.doubts for table in catalog.named(name))
    if UNREAD in name or is_doubted or (view == "pg_class" and name in catalog.other_relations):
        raise NotUnderstood(view)
    answers = [{_passes(row, *test, catalog) for test in tests} for row in _rows(view, name, catalog)]
    return range(answers.count({True}), sum(False not in answer for answer in answers) + 1)


def _test(test: Cursor, catalog: Catalog) -> tuple[str, str, bool]:
    """A field, a value, and whether the two must be equal. No field if it cannot be read."""
    try:
        if test.peek() == "(":
            inner = test.group()
            test.finish()
            return _test(inner, catalog)
        field = test.name().name.lower()
        is_equal = test.expect("=", "!=", "<>") == "="
    except NotUnderstood:
        return "", UNREAD, True
    value, *others = values_of(test, catalog)
    # In MySQL, a variable hides the column of its name.
    is_read = isinstance(value, str) and not others and field not in catalog.variables
    return (field, str(value), is_equal) if is_read else ("", UNREAD, True)


def _passes(row: _Row, field: str, value: str, is_equal: bool, catalog: Catalog) -> bool | None:
    held = row.get(field)
    if value == CURRENT_SCHEMA and field in _SCHEMAS and field in row:
        if held == (home := catalog.home(Name(""))):
            return is_equal
        value = home or UNREAD
    if held is None or UNREAD in value:
        return None
    return (catalog.key(held) == catalog.key(value)) == is_equal


def _rows(view: str, name: str, catalog: Catalog) -> list[_Row]:
    tables = catalog.named(name)
    if view == "pg_type":
        types: list[_Row] = [{"typname": user_type.name} for user_type in catalog.types.values()]
        return types + [_table_row(table) for table in tables]
    if view in ("tables", "pg_tables", "pg_class"):
        return [_table_row(table) for table in tables if view != "pg_tables" or table.kind != "view"]
    if view != "columns":
        raise NotUnderstood(view)
    return [
        {
            **_table_row(table),
            "column_name": column.name,
            "is_nullable": "YES" if catalog.allows_null(column) else "NO",
            "data_type": _data_type(column.type, catalog),
        }
        for table in tables
        for column in table.columns
    ]


def _table_row(table: Table) -> _Row:
    return {**dict.fromkeys(_NAMES, table.name), **dict.fromkeys(_SCHEMAS, table.schema)}


def _data_type(column_type: ColumnType, catalog: Catalog) -> str | None:
    if catalog.dialect != "postgres" or not column_type.text or column_type.array_suffix:
        return None
    return re.sub(r"\(.*\)", "", column_type.text)
