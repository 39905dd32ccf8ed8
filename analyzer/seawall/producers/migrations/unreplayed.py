"""Files that are only searched: migrations in code, and SQL that the migration tool would not run."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from seawall.core.errors import InputError, Place
from seawall.core.files import read_file, shown_path
from seawall.producers.migrations.ordering import CODE_SUFFIXES, migration_files, stray_files
from seawall.producers.migrations.splitting import waiver_in
from seawall.producers.produced import ProducedSchema, Unverified
from seawall.producers.replay.cursor import Statement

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
    r"[\"'`]?\s*\w+\s+(?:or\s+replace\s+)?(?:materialized\s+)?(?:table|view)\s+(?:if\s+(?:not\s+)?exists\s+)?"
    r"(?:only\s+)?((?:[\w.\"`\\]|,\s*(?=\w))*)",
    re.IGNORECASE,
)
# Part of an ALTER TABLE, which has named the table.
_CLAUSE = re.compile(r"[\"'`]?\s*\w+\s+column\b", re.IGNORECASE)
_IS_COMPLETED_LATER = re.compile(r"\s*\+|[%${#]")
_WORD = re.compile(r"\w+")
_REASON = "this migration is code, which cannot be replayed"

_CHANGE = re.compile(
    r"^[ \t]*(?:alter|drop)\s+table\s+(?:if\s+exists\s+)?(?:only\s+)?(?:[\w\"`]+\.)*[\"`]?(\w+)",
    re.IGNORECASE | re.MULTILINE,
)
_CREATION = re.compile(r"\bcreate\s+table\b", re.IGNORECASE)


def unverified_code(folder: Path, schema: ProducedSchema) -> Iterator[Unverified]:
    """One whose SQL only changes rows is passed over."""
    final_names: dict[str, set[str]] = {name: {name} for name in schema.dropped_tables}
    for table in schema.tables:
        for name in (table.name, *table.former_names):
            final_names.setdefault(name.lower(), set()).add(table.name.lower())
    for path in (file for file in migration_files(folder) if file.suffix in CODE_SUFFIXES):
        name = shown_path(path)
        text = read_file(path, name).text
        changes = list(_CHANGES_A_TABLE.finditer(text))
        if not changes and _CHANGES_ROWS.search(text):
            continue
        place = Place(name, text.count("\n", 0, changes[0].start()) + 1 if changes else 1)
        targets = [_targets(text, change) for change in changes]
        tables = None
        if targets and None not in targets and (names := set().union(*filter(None, targets))):
            tables = frozenset(names.union(*(final_names.get(name, ()) for name in names)))
        first_line = text.split("\n")[place.line - 1].strip() if changes else path.name
        yield Unverified(place, first_line, _REASON, tables, waiver_in(text, partial(Place, name)))


def _targets(text: str, change: re.Match[str]) -> set[str] | None:
    """None where the name is put together as the migration runs, or a model's class stands for it."""
    if _CLAUSE.match(text, change.start()):
        return set()
    target = _SQL_TARGET.match(text, change.start())
    if target is None or _IS_COMPLETED_LATER.match(text, target.end()):
        return None
    return set(_WORD.findall(target.group(1).lower())) or None


def left_out_changes(folder: Path, statements: Sequence[Statement]) -> Iterator[Unverified]:
    read = {statement.place.path for statement in statements}
    for path in stray_files(folder) if folder.is_dir() else ():
        if (name := shown_path(path)) in read:
            continue
        try:
            text = read_file(path, name).text
        except InputError:
            continue
        # A schema dump beside the migrations drops and alters only what it creates.
        if not _CREATION.search(text) and (changes := list(_CHANGE.finditer(text))):
            place = Place(name, text.count("\n", 0, changes[0].start()) + 1)
            tables = frozenset(change[1].lower() for change in changes)
            yield Unverified(place, text, "the migration tool would not run it", tables)
