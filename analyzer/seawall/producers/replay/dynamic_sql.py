"""Which tables a statement may change when its text is put together as it runs."""

import re

from seawall.producers.replay.catalog import Catalog
from seawall.producers.replay.tokens import Cursor, Name, read

RESHAPING = re.compile(
    r"\b(?:(?:alter|drop|rename|create(?:\s+\w+){0,3}?)\s+(?:materialized\s+|foreign\s+)?(?:table|view|type|domain|schema)"
    r"|drop\s+(?:owned|database|extension)|execute(?!\s+(?:procedure|function|on)\b)|call)\b",
    re.IGNORECASE,
)
"""Code without any of these words changes no column by itself."""

_REASON = "its SQL is put together as it runs"
_PIECE = "\0"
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


def constant_sql(expression: Cursor) -> str | None:
    tokens = expression.rest()
    return tokens[0].text if len(tokens) == 1 and tokens[0].kind == "string" else None


def doubt_dynamic(expression: Cursor, catalog: Catalog) -> None:
    """`expression` is what follows EXECUTE."""
    for template in _templates(expression, catalog):
        for statement in filter(str.strip, template.split(";")):
            if not _HARMLESS.match(statement):
                _doubt_target(statement, catalog)


def _templates(expression: Cursor, catalog: Catalog, depth: int = 0) -> list[str]:
    """The texts that it may give, with a mark for each piece that is not known."""
    expression.take("@", ":")
    tokens = expression.rest()
    if len(tokens) == 1 and (held := catalog.variables.get(tokens[0].text.lower())) and depth < 3:
        value = read(held, catalog.dialect)
        value.take("=", ":=", "FROM")
        return _templates(value, catalog, depth + 1)
    if expression.at("( SELECT", "( IF"):
        return _templates(expression.group(), catalog, depth)
    expression.take("SELECT")
    if expression.take("IF"):
        return [
            text for branch in expression.group().split()[1:] for text in _templates(branch, catalog, depth)
        ]
    if expression.take("FORMAT"):
        pattern = constant_sql(expression.group().until((",",)))
        return [
            re.sub(r"%(\d+\$)?[IsL]", _PIECE, pattern or _PIECE) + (_PIECE if expression.at("||") else "")
        ]
    parts = expression.group().split() if expression.take("CONCAT") else expression.split("||")
    return ["".join(_piece(part) for part in parts) or _PIECE]


def _piece(part: Cursor) -> str:
    first = part.next()
    is_text = first.kind == "string" and (not part or part.at("INTO", "USING"))
    return first.text if is_text else _PIECE


def _doubt_target(statement: str, catalog: Catalog) -> None:
    target = _TARGET.match(statement)
    verb = target[1].lower() if target else ""
    if not target or (verb == "drop" and re.search(r",|cascade", target[2] + target[3], re.IGNORECASE)):
        catalog.doubt(catalog.tables.values(), _REASON)
        return
    name = re.sub(r'["`]', "", target[2]).rpartition(".")[2].lower()
    if _PIECE not in name:
        catalog.doubt_name(Name(name), _REASON)
    elif not verb.startswith("create") or "replace" in verb:
        pattern = re.compile(".*".join(map(re.escape, name.split(_PIECE))))
        catalog.doubt(
            (table for table in catalog.tables.values() if pattern.fullmatch(table.name.lower())), _REASON
        )
