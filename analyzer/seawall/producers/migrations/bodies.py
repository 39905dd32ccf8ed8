"""Statements that hold other statements with no quotes around them, so that `;` does not end them."""

import re

from seawall.producers.migrations.tokens import bare_words

_ROUTINE = (
    r"CREATE\s+(?:(?:OR\s+REPLACE|TEMP|TEMPORARY|SECURE|DEFINER\s*=\s*\S+)\s+)*"
    r"(?:TRIGGER|PROCEDURE|FUNCTION|EVENT|TASK)\b"
)
_MAY_HAVE_BODY = {
    "postgres": r"CREATE\s+(?:OR\s+REPLACE\s+)?(?:FUNCTION|PROCEDURE|RULE)\b",
    "mysql": rf"{_ROUTINE}|BEGIN\s+NOT\s+ATOMIC\b",
    "sqlite": _ROUTINE,
    "snowflake": rf"{_ROUTINE}|DECLARE\b|BEGIN\b",
}
_STARTS = {dialect: re.compile(pattern, re.IGNORECASE) for dialect, pattern in _MAY_HAVE_BODY.items()}
# `begin` is also a legal column name, and starts a transaction.
_BEGIN = re.compile(
    r"(?<![.@\w])BEGIN\s+(?!(?:TRANSACTION|WORK|NAME|FROM|AND|OR|IS|IN|AS|ON|DESC|ASC|DATE\w*|TIME\w*|INT\w*)\b)\w",
    re.IGNORECASE,
)
_BEGIN_ATOMIC = re.compile(r"\bBEGIN\s+ATOMIC\b", re.IGNORECASE)
# A block's END follows a `;` or its BEGIN, which a CASE expression's END never does.
_END = re.compile(r"(?:^|\bBEGIN|\bATOMIC)\s*END\b(?!\s+(?:IF|LOOP|WHILE|REPEAT|CASE|FOR)\b)", re.IGNORECASE)
_DECLARE = re.compile(r"(?:^|\bAS\s+)DECLARE\b", re.IGNORECASE)


def may_have_body(text: str, start: int, dialect: str) -> bool:
    return dialect in _STARTS and _STARTS[dialect].match(text, start) is not None


class Body:
    """Is given the statement's pieces between semicolons, in order."""

    def __init__(self, dialect: str) -> None:
        self._dialect = dialect
        self._depth = 0
        self._is_declaring = False

    def goes_on_after(self, piece: str) -> bool:
        words = bare_words(piece, self._dialect).strip()
        begun = len((_BEGIN_ATOMIC if self._dialect == "postgres" else _BEGIN).findall(words))
        if self._dialect == "sqlite":
            begun = 0 if self._depth else min(begun, 1)
        elif self._dialect == "snowflake":
            self._is_declaring = not begun and (self._is_declaring or bool(_DECLARE.search(words)))
        self._depth += begun - len(_END.findall(words))
        if self._dialect == "postgres":
            # A rule's actions stand in parentheses.
            self._depth += words.count("(") - words.count(")")
        return self._depth > 0 or self._is_declaring
