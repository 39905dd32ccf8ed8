"""Migrations in Java, Go or another language. They cannot be replayed, so their text is searched."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from seawall.core.files import read_file, shown_path
from seawall.core.problems import Place
from seawall.producers.migrations.waivers import waiver_in
from seawall.producers.produced import ProducedSchema, Unverified

# SQL, and what ORMs and query builders call the same things.
_CHANGES_A_TABLE = re.compile(
    r"(?:\balter|\bdrop|\brename|\bcreate|\bchange|\bremove|\bmodify|\badd)[\s_]*(?:or\s+replace\s+)?"
    r"(?:materialized\s+)?(?:table|view|column|field|type|schema|domain)"
    r"|AutoMigrate|\bMigrator\b|\bschema\.\w*table|[\"'`]\s*(?:alter|drop)\b|\.sql[\"'`]",
    re.IGNORECASE,
)
_CHANGES_ROWS = re.compile(
    r"\b(?:update\s+\S+(?:\s+\w+){0,2}\s+set|insert\s+into|delete\s+from|create\s+(?:unique\s+)?index)\b",
    re.IGNORECASE,
)
_SQL_TARGET = re.compile(
    r"(?:table|view)\s+(?:if\s+(?:not\s+)?exists\s+)?(?:only\s+)?([\w.\"`\\]*)", re.IGNORECASE
)
_WORD = re.compile(r"\w+")
_REASON = "this migration is code, which cannot be replayed"


def unverified_code(files: Sequence[Path], schema: ProducedSchema) -> Iterator[Unverified]:
    """One whose SQL only changes rows is passed over."""
    final_names: dict[str, set[str]] = {name: {name} for name in schema.dropped_tables}
    for table in schema.tables:
        for name in (table.name, *table.former_names):
            final_names.setdefault(name.lower(), set()).add(table.name.lower())
    for path in files:
        name = shown_path(path)
        text = read_file(path, name).text
        changes = list(_CHANGES_A_TABLE.finditer(text))
        if not changes and _CHANGES_ROWS.search(text):
            continue
        place = Place(name, text.count("\n", 0, changes[0].start()) + 1 if changes else 1)
        tables = None
        if changes and all(_names_its_table(text, change) for change in changes):
            words = set(_WORD.findall(text.lower()))
            targets = {name for target in _SQL_TARGET.findall(text.lower()) for name in _WORD.findall(target)}
            tables = frozenset(targets.union(*(final_names.get(word, ()) for word in words)))
        first_line = text.split("\n")[place.line - 1].strip() if changes else path.name
        yield Unverified(place, first_line, _REASON, tables, waiver_in(text, partial(Place, name)))


def _names_its_table(text: str, change: re.Match[str]) -> bool:
    """False where the name is put together as the migration runs, or a model's class stands for it."""
    words = change.group().lower().split()
    if len(words) > 1 and words[-1] == "column":
        return True
    if words[0][0] in "\"'`":
        target = _SQL_TARGET.match(text, change.end() + 1)
    else:
        target = _SQL_TARGET.match(text, change.end() - len(words[-1])) if len(words) > 1 else None
    if target is None:
        return False
    is_completed_later = re.match(r"\s*\+|[%${]", text[target.end() : target.end() + 20])
    return bool(_WORD.search(target.group(1))) and not is_completed_later
