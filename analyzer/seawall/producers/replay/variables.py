"""What a statement stores in variables, from which a later one may take its SQL or its condition."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from seawall.producers.replay.catalog import Catalog
from seawall.producers.replay.expressions import values_of, variable_name
from seawall.producers.replay.model import UNREAD, Values
from seawall.producers.replay.tokens import Cursor, read

Assignment = tuple[str, Cursor | None]
"""With None where the value is not followed."""
_SESSION_MARKS = ("@", "$", "prepared ")
_SET_IN_ROUTINE = re.compile(r"(?i)@\w+(?=\s*:?=)|(?<=into)(?:[\s,]*@\w+)+")


def assign(statement: Cursor, catalog: Catalog) -> None:
    for name, expression in assignments(statement):
        is_followed = expression is not None and f"handled {name}" not in catalog.variables
        catalog.variables[name] = values_of(expression, catalog) if expression and is_followed else (UNREAD,)


def forget(names: Iterable[str], catalog: Catalog) -> None:
    catalog.variables.update(dict.fromkeys(names, (UNREAD,)))


def forget_what_routines_set(catalog: Catalog) -> None:
    texts = (text for definitions in catalog.routines.values() for text in definitions.values())
    found = " ".join(found for text in texts for found in _SET_IN_ROUTINE.findall(text))
    forget(re.findall(r"@\w+", found.lower()), catalog)


@contextmanager
def own_scope(catalog: Catalog, parameters: dict[str, Values]) -> Iterator[None]:
    """Code in a block or a routine shares only the session's variables with its caller."""

    def of_session() -> dict[str, Values]:
        return {name: held for name, held in catalog.variables.items() if name.startswith(_SESSION_MARKS)}

    outer, catalog.variables = catalog.variables, of_session() | parameters
    try:
        yield
    finally:
        catalog.variables = outer | of_session()


def assignments(statement: Cursor) -> Iterator[Assignment]:
    cursor, dialect = statement.copy(), statement.dialect
    if cursor.take("DECLARE", "LET"):
        while cursor:
            yield from _declared(cursor.until((";",)))
            cursor.take(";")
    elif cursor.take("PREPARE"):
        name = f"prepared {cursor.next().text.lower()}"
        yield name, cursor if cursor.take("FROM") else read("''", dialect)
    elif dialect in ("mysql", "snowflake") and cursor.take("SET"):
        mark = "$" if dialect == "snowflake" else ""
        for part in cursor.split():
            targets = part.until(("=", ":="))
            part.take("=", ":=")
            names = _names(targets)
            yield from ((mark + name, part if len(names) == 1 else None) for name in names)
    elif cursor.peek(1) in (":=", "=") and dialect != "mysql":
        name = variable_name(cursor)
        cursor.next()
        yield name, cursor
    elif cursor.at("CALL", "FETCH", "GET", "FOR", "FOREACH"):
        yield from ((name, None) for name in _names(cursor.until(("IN",))))
    else:
        yield from _selected_into(cursor)


def _declared(declaration: Cursor) -> Iterator[Assignment]:
    if declaration.has("HANDLER FOR"):
        # It may set them at any later statement.
        for name in _names(declaration):
            yield from ((name, None), (f"handled {name}", None))
        return
    names = [variable_name(declaration)] if declaration else []
    while declaration.take(","):
        names.append(variable_name(declaration))
    declaration.until((":=", "=", "DEFAULT"))
    declaration.take(":=", "=", "DEFAULT")
    yield from ((name, declaration) for name in names)


def _selected_into(cursor: Cursor) -> Iterator[Assignment]:
    for at, token in enumerate(cursor.tokens):
        if token.word == ":=" and at > 1 and cursor.tokens[at - 2].word == "@":
            yield f"@{cursor.tokens[at - 1].text.lower()}", None
    if cursor.at("SELECT @") and cursor.peek(3) == ":=":
        value = cursor.source[cursor.tokens[3].end : cursor.tokens[-1].end]
        yield f"@{cursor.tokens[2].text.lower()}", read(f"select {value}", cursor.dialect)
    cursor.take("INSERT INTO", "MERGE INTO")
    head = cursor.until(("INTO",))
    if not cursor.take("INTO"):
        return
    cursor.take("STRICT")
    names = [variable_name(cursor)]
    while cursor.take(","):
        names.append(variable_name(cursor))
    query = read(f"{head.text()} {cursor.text()}", cursor.dialect)
    yield from ((name, query if len(names) == 1 and head.at("SELECT") else None) for name in names)


def _names(cursor: Cursor) -> list[str]:
    tokens = cursor.rest()
    marks = ["", *("@" if token.word == "@" else "" for token in tokens)]
    return [
        mark + t.text.lower() for mark, t in zip(marks, tokens, strict=False) if t.kind in ("word", "quoted")
    ]
