"""Reads a column's definition and its type."""

import re
from typing import NamedTuple

from seawall.producers.replay.catalog import Catalog
from seawall.producers.replay.failures import Broken, NotUnderstood
from seawall.producers.replay.model import Column, ColumnType, Table, new_id
from seawall.producers.replay.options import INTERVAL_FIELDS, OPTION_STARTS, skip_list, skip_option
from seawall.producers.replay.tokens import Cursor, phrase_list
from seawall.producers.replay.type_names import spell_type
from seawall.warehouse.syntax import double_quoted

ROW_ID = ColumnType("integer")
"""SQLite's INTEGER, told from INT by identity."""

_SERIALS = ("SERIAL", "SERIAL2", "SERIAL4", "SERIAL8", "SMALLSERIAL", "BIGSERIAL")
_TYPE_ENDINGS = phrase_list(
    "WITH TIME ZONE, WITHOUT TIME ZONE, WITH LOCAL TIME ZONE, VARYING, PRECISION, CHARACTER VARYING, "
    "UNSIGNED, SIGNED, ZEROFILL, VARCHAR, VARBINARY"
)


class Definition(NamedTuple):
    column: Column
    is_key: bool
    key_name: str | None
    after: str | None
    """MySQL's position: the column that it follows, or an empty string for the first."""


def read_type(cursor: Cursor, catalog: Catalog) -> ColumnType:
    if cursor.peek() in OPTION_STARTS:
        raise Broken(f"a type should stand where `{cursor.peek()}` is")
    is_quoted = not cursor.peek()
    name = cursor.name()
    words = [name.name.lower()]
    if words == ["national"]:
        words.append(cursor.next().text.lower())
    parameters: list[str] = []
    while True:
        if cursor.peek() == "(" and not parameters:
            parameters = [_parameter(part, words[0], catalog) for part in cursor.group().split()]
        elif word := cursor.take(*(INTERVAL_FIELDS if words[0] == "interval" else _TYPE_ENDINGS)):
            words.append(word.lower())
        elif catalog.dialect == "sqlite" and cursor.peek().isalpha() and cursor.peek() not in OPTION_STARTS:
            words.append(cursor.next().text.lower())
        else:
            break
    suffix = ""
    while cursor.peek() in ("[", "ARRAY"):
        start = cursor.position + bool(cursor.take("ARRAY"))
        if cursor.peek() == "[":
            cursor.skip()
        suffix += "".join(token.text for token in cursor.tokens[start : cursor.position]) or "[]"
    if suffix and catalog.dialect == "postgres":
        suffix = "[]"
    if user_type := catalog.find_type(name):
        return ColumnType(None, user_type.id, suffix)
    if is_quoted and name.name == "char":
        return ColumnType('"char"', None, suffix)
    return ColumnType(spell_type(" ".join(words), parameters, catalog.dialect), None, suffix)


def _parameter(part: Cursor, type_name: str, catalog: Catalog) -> str:
    if type_name in ("enum", "set"):
        return _quoted_label(part.next().text)
    if catalog.dialect == "duckdb" and type_name in ("struct", "row", "map"):
        field = "" if type_name == "map" else f"{_quoted(part.identifier())} "
        return f"{field}{type_text(read_type(part, catalog), catalog)}"
    if type_name in ("varchar", "char", "character", "numeric", "decimal") and part.peek().isalpha():
        raise Broken(f"a number should stand where `{part.text()}` is")
    return part.text()


def _quoted(name: str) -> str:
    return name if re.fullmatch(r"[a-z_][a-z0-9_]*", name) else double_quoted(name)


def _own_name(column_type: ColumnType, catalog: Catalog) -> str:
    user_type = catalog.types.get(column_type.user_type or 0)
    return f"{_quoted(user_type.name) if user_type else column_type.text}{column_type.array_suffix}"


def _quoted_label(label: str) -> str:
    return "'{}'".format(label.replace("'", "''"))


def type_text(column_type: ColumnType, catalog: Catalog, *, with_name: bool = True) -> str | None:
    text = column_type.text
    if user_type := catalog.types.get(column_type.user_type or 0):
        if user_type.labels is not None:
            text = f"ENUM({', '.join(map(_quoted_label, user_type.labels))})"
        elif user_type.base:
            text = type_text(user_type.base, catalog, with_name=False)
        elif user_type.fields is not None:
            fields = (f"{_quoted(name)} {_own_name(field, catalog)}" for name, field in user_type.fields)
            text = f"STRUCT({', '.join(fields)})"
        if with_name and catalog.dialect == "postgres" and text:
            text = f"{_quoted(user_type.name)} AS {text}"
        text = text or user_type.name
    return text and text + column_type.array_suffix


def read_definition(cursor: Cursor, catalog: Catalog, table: Table) -> Definition:
    name, dialect = cursor.identifier(), catalog.dialect
    is_nullable = not (cursor.peek() in _SERIALS and dialect in ("postgres", "mysql"))
    if dialect == "sqlite" and (not cursor or cursor.peek() in OPTION_STARTS):
        column_type = ColumnType(spell_type("", (), dialect))
    elif dialect in ("duckdb", "snowflake") and cursor.at("AS", "GENERATED", "DEFAULT"):
        raise NotUnderstood(f"the type of `{name}` is not written")
    else:
        is_row_id = dialect == "sqlite" and cursor.peek() == "INTEGER" and cursor.peek(1) != "("
        column_type = read_type(cursor, catalog)
        column_type = ROW_ID if is_row_id and column_type.text == "integer" else column_type

    is_key, key_name, constraint, after = False, None, None, None
    inputs: set[str] = set()
    while cursor:
        if cursor.take("NOT NULL", "AUTO_INCREMENT", "SERIAL DEFAULT VALUE"):
            is_nullable = False
        elif cursor.take("PRIMARY KEY", "KEY"):
            is_key, key_name = True, constraint
        elif cursor.take("CONSTRAINT"):
            constraint = None if cursor.at("CHECK") else cursor.identifier()
        elif cursor.take("GENERATED ALWAYS AS IDENTITY", "GENERATED BY DEFAULT AS IDENTITY"):
            is_nullable = False
            skip_list(cursor)
        elif cursor.take("GENERATED ALWAYS AS", "AS"):
            inputs = cursor.group().mentions()
        elif position := cursor.take("FIRST", "AFTER"):
            after = "" if position == "FIRST" else cursor.identifier()
        elif not cursor.take("NULL"):
            skip_option(cursor)
    computed_from = frozenset(column.id for column in table.columns if column.name in inputs)
    column = Column(
        new_id(),
        name,
        column_type,
        is_nullable,
        catalog.place,
        computed_from=computed_from,
        calls=frozenset(inputs),
    )
    return Definition(column, is_key, key_name, after)
