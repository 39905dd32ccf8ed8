"""What stands in a table's definition: columns, with their types and options, and constraints."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from seawall.core.types import known_type_names
from seawall.producers.replay.catalog import Catalog, Column, ColumnType, Table, new_id
from seawall.producers.replay.cursor import Broken, Cursor, NotUnderstood, phrase_list, read, words
from seawall.producers.type_names import spell_type
from seawall.warehouse.syntax import double_quoted, single_quoted

_ROW_ID = ColumnType("integer")
"""SQLite's INTEGER, told from INT by identity."""

_SERIALS = ("SERIAL", "SERIAL2", "SERIAL4", "SERIAL8", "SMALLSERIAL", "BIGSERIAL")
_TYPE_ENDINGS = phrase_list(
    "WITH TIME ZONE, WITHOUT TIME ZONE, WITH LOCAL TIME ZONE, VARYING, PRECISION, CHARACTER VARYING, "
    "UNSIGNED, SIGNED, ZEROFILL, VARCHAR, VARBINARY"
)

_INTERVAL_FIELDS = ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "TO")
_PLAIN_OPTIONS = phrase_list(
    "UNIQUE KEY, UNIQUE, NULLS NOT DISTINCT, NULLS DISTINCT, NOT DEFERRABLE, DEFERRABLE, NO INHERIT, "
    "INITIALLY DEFERRED, INITIALLY IMMEDIATE, NOT ENFORCED, ENFORCED, STORED, VIRTUAL, PERSISTENT, ASC, "
    "DESC, VISIBLE, INVISIBLE, BINARY, ASCII, UNICODE, ORDER, NOORDER, RELY, NORELY, ENABLE, DISABLE, "
    "VALIDATE, NOVALIDATE, FOREIGN KEY, WITH, AUTOINCREMENT, IDENTITY"
)
_NAMING_OPTIONS = phrase_list(
    "COLLATE, CHARACTER SET, CHARSET, COMMENT, MATCH, ON CONFLICT, COMPRESSION, STORAGE, SRID, "
    "COLUMN_FORMAT, USING INDEX TABLESPACE, USING COMPRESSION, START WITH, START, INCREMENT BY, INCREMENT, "
    "MASKING POLICY, PROJECTION POLICY"
)
_CONSTRAINTS = phrase_list(
    "CONSTRAINT, PRIMARY KEY, FOREIGN KEY, UNIQUE, CHECK, EXCLUDE USING, EXCLUDE (, NOT NULL"
)
_MYSQL_INDEXES = ("KEY", "INDEX", "FULLTEXT", "SPATIAL", "PERIOD FOR")
_LIST_OPTIONS = ("CHECK", "TAG", "USING", "INCLUDE", "OPTIONS")
_OPTION_STARTS = words(
    "NOT NULL DEFAULT PRIMARY UNIQUE CHECK REFERENCES CONSTRAINT COLLATE GENERATED AS COMMENT ON FIRST "
    "AFTER AUTO_INCREMENT AUTOINCREMENT"
)
_JOINING_WORDS = ("AT", "TIME", "ZONE", "IS", "AND", "OR", "LIKE", "VALUE", "FOR", "WITHOUT", "LOCAL")


class Definition(NamedTuple):
    column: Column
    is_key: bool
    key_name: str | None
    after: str | None
    """MySQL's position: the column that it follows, or an empty string for the first."""


def read_type(cursor: Cursor, catalog: Catalog) -> ColumnType:
    if cursor.peek() in _OPTION_STARTS:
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
        elif word := cursor.take(*(_INTERVAL_FIELDS if words[0] == "interval" else _TYPE_ENDINGS)):
            words.append(word.lower())
        elif catalog.dialect == "sqlite" and cursor.peek().isalpha() and cursor.peek() not in _OPTION_STARTS:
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
        return single_quoted(part.next().text)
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


def type_text(column_type: ColumnType, catalog: Catalog, *, with_name: bool = True) -> str | None:
    text = column_type.text
    if user_type := catalog.types.get(column_type.user_type or 0):
        if user_type.labels is not None:
            text = f"ENUM({', '.join(map(single_quoted, user_type.labels))})"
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
    if dialect == "sqlite" and (not cursor or cursor.peek() in _OPTION_STARTS):
        column_type = ColumnType(spell_type("", (), dialect))
    elif dialect in ("duckdb", "snowflake") and cursor.at("AS", "GENERATED", "DEFAULT"):
        raise NotUnderstood(f"the type of `{name}` is not written")
    else:
        is_row_id = dialect == "sqlite" and cursor.peek() == "INTEGER" and cursor.peek(1) != "("
        column_type = read_type(cursor, catalog)
        column_type = _ROW_ID if is_row_id and column_type.text == "integer" else column_type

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
            _skip_list(cursor)
        elif cursor.take("GENERATED ALWAYS AS", "AS"):
            inputs = cursor.group().mentions()
        elif position := cursor.take("FIRST", "AFTER"):
            after = "" if position == "FIRST" else cursor.identifier()
        elif not cursor.take("NULL"):
            _skip_option(cursor)
    computed_from = frozenset(column.id for column in table.columns if column.name in inputs)
    column = Column(new_id(), name, column_type, is_nullable, catalog.place)
    column = column._replace(computed_from=computed_from, calls=frozenset(inputs))
    return Definition(column, is_key, key_name, after)


def _skip_option(cursor: Cursor) -> None:
    if cursor.take("ON DELETE", "ON UPDATE", "DEFAULT"):
        if cursor.take("SET NULL", "SET DEFAULT", "NO ACTION"):
            _skip_list(cursor)
        else:
            _skip_expression(cursor)
    elif cursor.take("REFERENCES"):
        cursor.name()
        _skip_list(cursor)
    elif cursor.take(*_NAMING_OPTIONS):
        cursor.take("=", "-")
        cursor.next()
        while cursor.take("."):
            cursor.next()
    elif cursor.take(*_LIST_OPTIONS):
        cursor.group()
    elif cursor.take(*_PLAIN_OPTIONS):
        _skip_list(cursor)
    elif {cursor.peek().lower(), cursor.peek(1).lower()} & known_type_names(cursor.dialect):
        raise Broken(f"a comma seems to be missing before `{cursor.next().text}`")
    elif get_close_matches(cursor.peek(), _OPTION_STARTS, 1, 0.8):
        raise Broken(f"`{cursor.text()[:40]}` is misspelt")
    else:
        raise cursor.surprise()


def _skip_list(cursor: Cursor) -> None:
    if cursor.peek() == "(":
        cursor.skip()


def _skip_expression(cursor: Cursor) -> None:
    """Stops at the first name that no operator joins to what came before."""
    wants_operand = True
    while cursor or wants_operand:
        if cursor.take("WITH TIME ZONE", "WITHOUT TIME ZONE", "VARYING", "PRECISION", *_INTERVAL_FIELDS):
            wants_operand = False
        elif cursor.take("IS NOT", *_JOINING_WORDS):
            wants_operand = cursor.tokens[cursor.position - 2].word != "::"
        elif cursor.take("CASE"):
            cursor.until(("END",))
            cursor.next()
            wants_operand = False
        elif not wants_operand and cursor.tokens[cursor.position].kind in ("word", "quoted"):
            return
        else:
            word = cursor.peek()
            cursor.skip()
            is_operator = bool(word) and word not in "([" and not any(c.isalnum() or c == "_" for c in word)
            wants_operand = is_operator or word == "NOT"


def is_constraint(cursor: Cursor) -> bool:
    return bool(cursor.at(*_CONSTRAINTS) or (cursor.dialect == "mysql" and cursor.at(*_MYSQL_INDEXES)))


def apply_constraint(cursor: Cursor, catalog: Catalog, table: Table) -> Table:
    name = None
    if cursor.take("CONSTRAINT") and not cursor.at("PRIMARY KEY", "FOREIGN KEY", "UNIQUE", "CHECK"):
        name = cursor.identifier()
    if cursor.take("NOT NULL"):
        return with_nullability(catalog, table, cursor.identifier(), False)
    if cursor.take("PRIMARY KEY"):
        if cursor.take("USING INDEX"):
            index = cursor.identifier()
            return with_key(catalog, table, _index_columns(catalog, index), name or index)
        cursor.until(("(",))
        return with_key(catalog, table, cursor.identifiers(), name)
    cursor.expect(
        "FOREIGN KEY", "UNIQUE", "CHECK", "EXCLUDE", "KEY", "INDEX", "FULLTEXT", "SPATIAL", "PERIOD"
    )
    if not cursor.has("(", "USING INDEX"):
        raise Broken("a constraint lacks its parentheses")
    return table


def _index_columns(catalog: Catalog, index: str) -> list[str]:
    if index.lower() not in catalog.unique_indexes:
        raise NotUnderstood(f"the columns of the index `{index}` are not known")
    cursor = read(catalog.unique_indexes[index.lower()], catalog.dialect)
    cursor.until(("(",))
    return cursor.identifiers()


def with_nullability(catalog: Catalog, table: Table, name: str, is_nullable: bool) -> Table:
    column = catalog.require_column(table, name)
    if column.is_nullable == is_nullable:
        return table
    return table.with_column(column._replace(is_nullable=is_nullable, place=catalog.place))


def with_key(catalog: Catalog, table: Table, names: list[str], key_name: str | None) -> Table:
    columns = [catalog.require_column(table, name) for name in names]
    # SQLite lets a key hold nulls, unless it is the row id.
    if catalog.dialect != "sqlite" or (len(columns) == 1 and columns[0].type is _ROW_ID):
        for name in names:
            table = with_nullability(catalog, table, name, False)
    key = tuple(column.name for column in columns)
    return table._replace(primary_key=key, primary_key_name=key_name or f"{table.name[:58]}_pkey")
