"""Columns that sqlglot parses as something else."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import sqlglot
from sqlglot import Token, TokenType, exp

from seawall.warehouse.base import find_adapter

_COLUMN_PARTS = ("this", "table", "db", "catalog")
_OPENING = (TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE)
_CLOSING = (TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE)


@contextmanager
def quiet_sqlglot() -> Iterator[None]:
    """It warns of SQL that it does not know, which the caller deals with."""
    logger = logging.getLogger("sqlglot")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def parse_with_columns(sql: str, dialect: str) -> list[exp.Expr]:
    """The statements, in which a search finds every column. They are not fit to be written as SQL."""
    grammar = _grammar(dialect)
    tokens = grammar.tokenize(sql)
    for name, argument_count, closing in _calls(tokens):
        if name in grammar.parser_class.FUNCTIONS and _loses_an_argument(name, argument_count, dialect):
            # With this comment, sqlglot keeps the arguments as they were written.
            closing.comments.append(exp.SQLGLOT_ANONYMOUS)
    parsed = grammar.parser().parse(tokens, sql)
    statements = [found for found in parsed if found and not isinstance(found, exp.Semicolon)]
    for statement in statements:
        _restore_columns(statement, dialect)
    return statements


def _grammar(dialect: str) -> sqlglot.Dialect:
    return sqlglot.Dialect.get_or_raise(dialect if sqlglot.Dialect.get(dialect) else None)


def _calls(tokens: list[Token]) -> Iterator[tuple[str, int, Token]]:
    """For each pair of parentheses: the word before it, the number of items in it, and its closing token."""
    names: list[str] = []
    counts: list[int] = []
    for position, token in enumerate(tokens):
        if token.token_type in _OPENING:
            names.append(tokens[position - 1].text.upper() if position else "")
            counts.append(1)
        elif token.token_type == TokenType.COMMA and counts:
            counts[-1] += 1
        elif token.token_type in _CLOSING and counts:
            name, count = names.pop(), counts.pop()
            if token.token_type == TokenType.R_PAREN:
                yield name, count, token


@cache
def _loses_an_argument(function: str, argument_count: int, dialect: str) -> bool:
    """Tries it out: sqlglot drops some arguments, and makes a constant of others, such as a date's unit."""
    names = [f"argument_{number}" for number in range(argument_count)]
    try:
        call = sqlglot.parse_one(f"{function}({', '.join(names)})", _grammar(dialect))
    except Exception:  # a call that takes no columns there, on which sqlglot raises more than its own errors
        return False
    units_are_values = (adapter := find_adapter(dialect)) and adapter.date_units_are_values
    kinds = (exp.Column,) if units_are_values else (exp.Column, exp.Var, exp.Literal)
    return not {node.name.lower() for node in call.find_all(*kinds)}.issuperset(names)


def _restore_columns(tree: exp.Expr, dialect: str) -> None:
    for arrow in list(tree.find_all(exp.Lambda)):
        if _is_json_arrow(arrow):
            column = exp.Column(this=arrow.expressions[0])
            arrow.replace(exp.JSONExtract(this=column, expression=arrow.this))
    adapter = find_adapter(dialect)
    for call in list(tree.find_all(exp.Dot)) if adapter and adapter.has_method_calls else ():
        if isinstance(call.expression, exp.Func):
            _restore_receiver(call.this)


def _restore_receiver(receiver: exp.Expr) -> None:
    """sqlglot turns every column before a `.function()` into bare names, as in `(a + b).abs()`."""
    for node in list(receiver.walk(prune=lambda node: bool(_path(node)))):
        if (path := _path(node)) and _stands_for_a_value(node) and not _is_lambda_parameter(path[0]):
            names = [name.copy() for name in reversed(path[:4])]
            node.replace(exp.Column(**dict(zip(_COLUMN_PARTS, names, strict=False))))


def _stands_for_a_value(name: exp.Expr) -> bool:
    """As opposed to the name of a table, a field, a function or an alias."""
    if isinstance(name.parent, exp.Column | exp.Table | exp.TableAlias | exp.ColumnDef | exp.DataType):
        return False
    if isinstance(name.parent, exp.Anonymous | exp.PropertyEQ | exp.Kwarg):
        return name.arg_key != "this"
    return name.arg_key != ("expression" if isinstance(name.parent, exp.Dot) else "alias")


def _is_lambda_parameter(name: exp.Identifier) -> bool:
    arrow = name.find_ancestor(exp.Lambda)
    return arrow is not None and name in arrow.expressions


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
