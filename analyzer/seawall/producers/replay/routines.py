"""Functions and procedures, which change nothing until they are called."""

import re

from seawall.producers.replay.catalog import Catalog
from seawall.producers.replay.dynamic_sql import RESHAPING
from seawall.producers.replay.expressions import values_of
from seawall.producers.replay.failures import NotUnderstood
from seawall.producers.replay.model import Values
from seawall.producers.replay.tokens import Cursor, Name, read

_CALL = re.compile(r"([\w$]+)[\"`]?\s*\(")
_SIGNATURE = re.compile(
    r"(?i)\b(?:function|procedure)\s+(?:if\s+not\s+exists\s+)?[^(]*?([\w$]+)[\"`]?\s*\(([^)]*)"
)
_EXTENSION_FUNCTIONS = frozenset(
    (
        "addgeometrycolumn",
        "dropgeometrycolumn",
        "dropgeometrytable",
        "updategeometrysrid",
        "create_hypertable",
    )
)
"""Those of PostGIS and TimescaleDB that change the table named in their arguments."""


def define(text: str, catalog: Catalog) -> None:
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
    return bool(RESHAPING.search(code) or reshaping_calls(code, catalog, seen))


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
