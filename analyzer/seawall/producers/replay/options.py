"""The clauses of a column's definition that have no bearing on its name, type or nullability."""

from difflib import get_close_matches

from seawall.core.types import known_type_names
from seawall.producers.replay.failures import Broken
from seawall.producers.replay.tokens import Cursor, phrase_list, words

INTERVAL_FIELDS = ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "TO")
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
_LIST_OPTIONS = ("CHECK", "TAG", "USING", "INCLUDE", "OPTIONS")
OPTION_STARTS = words(
    "NOT NULL DEFAULT PRIMARY UNIQUE CHECK REFERENCES CONSTRAINT COLLATE GENERATED AS COMMENT ON FIRST "
    "AFTER AUTO_INCREMENT AUTOINCREMENT"
)
_JOINING_WORDS = ("AT", "TIME", "ZONE", "IS", "AND", "OR", "LIKE", "VALUE", "FOR", "WITHOUT", "LOCAL")


def skip_option(cursor: Cursor) -> None:
    if cursor.take("ON DELETE", "ON UPDATE", "DEFAULT"):
        if cursor.take("SET NULL", "SET DEFAULT", "NO ACTION"):
            skip_list(cursor)
        else:
            _skip_expression(cursor)
    elif cursor.take("REFERENCES"):
        cursor.name()
        skip_list(cursor)
    elif cursor.take(*_NAMING_OPTIONS):
        cursor.take("=", "-")
        cursor.next()
        while cursor.take("."):
            cursor.next()
    elif cursor.take(*_LIST_OPTIONS):
        cursor.group()
    elif cursor.take(*_PLAIN_OPTIONS):
        skip_list(cursor)
    elif {cursor.peek().lower(), cursor.peek(1).lower()} & known_type_names(cursor.dialect):
        raise Broken(f"a comma seems to be missing before `{cursor.next().text}`")
    elif get_close_matches(cursor.peek(), OPTION_STARTS, 1, 0.8):
        raise Broken(f"`{cursor.text()[:40]}` is misspelt")
    else:
        raise cursor.surprise()


def skip_list(cursor: Cursor) -> None:
    if cursor.peek() == "(":
        cursor.skip()


def _skip_expression(cursor: Cursor) -> None:
    """Stops at the first name that no operator joins to what came before."""
    wants_operand = True
    while cursor or wants_operand:
        if cursor.take("WITH TIME ZONE", "WITHOUT TIME ZONE", "VARYING", "PRECISION", *INTERVAL_FIELDS):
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
