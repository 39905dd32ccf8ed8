"""Functions and procedures, the variables of their code, and the SQL that it puts together as it runs."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from seawall.producers.replay.catalog import UNREAD, Catalog, Values
from seawall.producers.replay.cursor import Cursor, Name, NotUnderstood, read, words
from seawall.producers.replay.expressions import values_of, variable_name

_CALL = re.compile(r"([\w$]+)[\"`]?\s*\(")
_SIGNATURE = re.compile(
    r"(?i)\b(?:function|procedure)\s+(?:if\s+not\s+exists\s+)?[^(]*?([\w$]+)[\"`]?\s*\(([^)]*)"
)
_EXTENSION_FUNCTIONS = words(
    "addgeometrycolumn dropgeometrycolumn dropgeometrytable updategeometrysrid create_hypertable"
)
"""Those of PostGIS and TimescaleDB that change the table named in their arguments."""

Assignment = tuple[str, Cursor | None]
"""With None where the value is not followed."""
_SESSION_MARKS = ("@", "$", "prepared ")
_SET_IN_ROUTINE = re.compile(r"(?i)@\w+(?=\s*:?=)|(?<=into)(?:[\s,]*@\w+)+")

_RESHAPING = re.compile(
    r"\b(?:(?:alter|drop|rename|create(?:\s+\w+){0,3}?)\s+(?:materialized\s+|foreign\s+)?(?:table|view|type|domain|schema)"
    r"|drop\s+(?:owned|database|extension)|execute(?!\s+(?:procedure|function|on)\b)|call)\b",
    re.IGNORECASE,
)
"""Code without any of these words changes no column by itself."""

_IS_DYNAMIC = "its SQL is put together as it runs"
_HARMLESS = re.compile(
    r"\s*(?:select(?!.*\binto\b)|insert|update|delete|with|truncate|grant|revoke|comment|analyze|vacuum|refresh|reindex"
    r"|lock|set|do\s+0|(?:create|drop|alter)(?:\s+(?:or|replace|unique|constraint))*"
    r"\s+(?:index|trigger|sequence|policy|role|user|function|publication|statistics)|alter\s+(?:database|default)"
    r"|create\s+(?:extension|schema|temp|temporary)"
    r"|alter\s+table\s[^,]*?\s(?:(?:drop|validate|rename)\s+constraint|owner\s+to|(?:en|dis)able|set\s*\(|replica"
    r"|(?:add|drop)\s+(?:index|key|foreign\s+key)|add\s+constraint\s+\S+\s+(?:foreign|unique|check))"
    r"(?!.*,\s*(?:add|drop|alter|modify|change|rename)\b))",
    re.IGNORECASE | re.DOTALL,
)
_TARGET = re.compile(
    r"\s*(alter|drop|create(?:\s+or\s+replace|\s+unlogged)?)\s+(?:materialized\s+)?(?:table|view)\s+"
    r"(?:if\s+(?:not\s+)?exists\s+)?(?:only\s+)?([^\s(]+)(.*)",
    re.IGNORECASE | re.DOTALL,
)


def define_routine(text: str, catalog: Catalog) -> None:
    if not (signature := _SIGNATURE.search(text)):
        return
    name, parameters = signature[1].lower(), "".join(signature[2].lower().split())
    catalog.routines[name] = {**catalog.routines.get(name, {}), parameters: text}


def follow_rename(cursor: Cursor, catalog: Catalog) -> None:
    cursor.take("IF EXISTS")
    old = cursor.name().name.lower()
    cursor.until(("RENAME",))
    if cursor.take("RENAME TO") and old in catalog.routines:
        catalog.routines[cursor.name().name.lower()] = catalog.routines[old]


def may_reshape(code: str, catalog: Catalog, seen: frozenset[str] = frozenset()) -> bool:
    return bool(_RESHAPING.search(code) or reshaping_calls(code, catalog, seen))


def reshaping_calls(code: str, catalog: Catalog, seen: frozenset[str] = frozenset()) -> set[str]:
    """The routines that the code seems to call, and that may change a column."""
    names = {name.lower() for name in _CALL.findall(code)} - seen
    return (names & _EXTENSION_FUNCTIONS) | {
        name
        for name in names & catalog.routines.keys()
        if any(may_reshape(text, catalog, seen | names) for text in catalog.routines[name].values())
    }


def doubt_extension_call(name: str, cursor: Cursor, catalog: Catalog) -> None:
    for token in cursor.tokens:
        table_name = token.text.replace('"', "").rpartition(".")[2]
        if token.kind == "string" and catalog.named(table_name):
            catalog.doubt_name(Name(table_name), f"`{name}` changes the table's columns, and is not replayed")


def arguments_of(definition: str, call: Cursor, catalog: Catalog) -> dict[str, Values]:
    """By parameter. `call` stands just after the routine's name."""
    heading = read(definition, catalog.dialect)
    heading.until(("(",))
    parameters, given = heading.group().split(), call.group().split() if call.peek() == "(" else []
    if len(given) != len(parameters) or any(argument.has("=>", ":=") for argument in given):
        return {}
    return {
        parameter.next().text.lower(): values_of(argument, catalog)
        for parameter, argument in zip(parameters, given, strict=True)
        if parameter.take("IN", "INOUT", "OUT", "VARIADIC") in ("", "IN")
    }


def body_of(definition: str, dialect: str) -> Cursor:
    """The code of a DO block or of a CREATE FUNCTION or PROCEDURE."""
    cursor = read(definition, dialect)
    language = cursor.copy()
    language.until(("LANGUAGE",))
    if language.take("LANGUAGE") and (name := language.next().text.lower()) not in ("plpgsql", "sql"):
        raise NotUnderstood(f"code in {name} is not replayed")
    if cursor.peek() != "DO":
        cursor.until(("(",))
        cursor.skip()
        starts = ("AS", "BEGIN", "IF", "ALTER", "CREATE", "DROP", "RENAME", "CALL", "RETURN")
        cursor.until(starts)
        if cursor.take("AS CALLER", "AS OWNER", "AS RESTRICTED CALLER"):
            cursor.until(starts)
        if not cursor.take("AS") or cursor.peek():
            return cursor
    strings = [token.text for token in cursor.rest() if token.kind == "string" and token.text != "plpgsql"]
    if not strings:
        raise NotUnderstood("its code was not found")
    return read(strings[0], dialect)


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


def doubt_dynamic(template: str, catalog: Catalog) -> None:
    """`template` is the text to be run, with a mark for each piece that is not known."""
    for statement in filter(str.strip, template.split(";")):
        if not _HARMLESS.match(statement):
            _doubt_target(statement, catalog)


def _doubt_target(statement: str, catalog: Catalog) -> None:
    target = _TARGET.match(statement)
    verb = target[1].lower() if target else ""
    if not target or (verb == "drop" and re.search(r",|cascade", target[2] + target[3], re.IGNORECASE)):
        catalog.doubt(catalog.tables.values(), _IS_DYNAMIC)
        return
    name = re.sub(r'["`]', "", target[2]).rpartition(".")[2].lower()
    if UNREAD not in name:
        catalog.doubt_name(Name(name), _IS_DYNAMIC)
    elif not verb.startswith("create") or "replace" in verb:
        pattern = re.compile(".*".join(map(re.escape, name.split(UNREAD))))
        catalog.doubt(
            (table for table in catalog.tables.values() if pattern.fullmatch(table.name.lower())), _IS_DYNAMIC
        )
