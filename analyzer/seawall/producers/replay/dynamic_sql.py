"""Which tables a statement may change when its text is put together as it runs."""

import re

from seawall.producers.replay.catalog import Catalog
from seawall.producers.replay.model import UNREAD
from seawall.producers.replay.tokens import Name

RESHAPING = re.compile(
    r"\b(?:(?:alter|drop|rename|create(?:\s+\w+){0,3}?)\s+(?:materialized\s+|foreign\s+)?(?:table|view|type|domain|schema)"
    r"|drop\s+(?:owned|database|extension)|execute(?!\s+(?:procedure|function|on)\b)|call)\b",
    re.IGNORECASE,
)
"""Code without any of these words changes no column by itself."""

_REASON = "its SQL is put together as it runs"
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


def doubt_dynamic(template: str, catalog: Catalog) -> None:
    """`template` is the text to be run, with a mark for each piece that is not known."""
    for statement in filter(str.strip, template.split(";")):
        if not _HARMLESS.match(statement):
            _doubt_target(statement, catalog)


def _doubt_target(statement: str, catalog: Catalog) -> None:
    target = _TARGET.match(statement)
    verb = target[1].lower() if target else ""
    if not target or (verb == "drop" and re.search(r",|cascade", target[2] + target[3], re.IGNORECASE)):
        catalog.doubt(catalog.tables.values(), _REASON)
        return
    name = re.sub(r'["`]', "", target[2]).rpartition(".")[2].lower()
    if UNREAD not in name:
        catalog.doubt_name(Name(name), _REASON)
    elif not verb.startswith("create") or "replace" in verb:
        pattern = re.compile(".*".join(map(re.escape, name.split(UNREAD))))
        catalog.doubt(
            (table for table in catalog.tables.values() if pattern.fullmatch(table.name.lower())), _REASON
        )
