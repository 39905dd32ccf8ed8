"""Migrations that may change a contracted table, and that the replay could not vouch for."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

from seawall.contracts.binding import BoundSource
from seawall.core.errors import InputError, Place
from seawall.producers.check.announcements import terms_of
from seawall.producers.migrations.ordering import CODE_SUFFIXES
from seawall.producers.produced import ProducedSchema, Unverified
from seawall.producers.report import Finding, Severity

SourcesByTable = Mapping[str, Sequence[BoundSource]]
"""By each name of a table, in lower case."""


def unverified_statements(
    schemas: Sequence[ProducedSchema], earlier: Sequence[ProducedSchema], by_table: SourcesByTable
) -> Iterator[Finding]:
    old = Counter(_words(statement) for schema in earlier for statement in schema.unverified)
    for statement in (statement for schema in schemas for statement in schema.unverified):
        is_old = old[_words(statement)] > 0
        old[_words(statement)] -= 1
        if statement.is_broken and not (statement.waiver or is_old):
            raise InputError(
                f"{statement.place}: this is not valid SQL: {statement.reason}. Correct it, or check "
                f"--dialect. If the database does accept it, {_how_to_waive(statement.place)}"
            )
        if touched := _touched(statement, by_table):
            yield _unverified_finding(statement, touched, is_old=is_old)


def left_out_files(
    schemas: Sequence[ProducedSchema], earlier: Sequence[ProducedSchema], by_table: SourcesByTable
) -> Iterator[Finding]:
    old = {_words(file) for schema in earlier for file in schema.left_out}
    for file in (file for schema in schemas for file in schema.left_out if _words(file) not in old):
        for source in _touched(file, by_table):
            message = f"this file changes {source.source_id}, and was not checked: {file.reason}"
            fix = "If it is a migration, name, place and register it like the others."
            yield Finding(file.place, "migration-left-out", "warning", message, fix, source.source_id)


def _touched(statement: Unverified, by_table: SourcesByTable) -> list[BoundSource]:
    names = by_table if statement.tables is None else sorted(statement.tables)
    return list({source.source_id: source for name in names for source in by_table.get(name, ())}.values())


def _unverified_finding(statement: Unverified, touched: list[BoundSource], *, is_old: bool) -> Finding:
    only = touched[0] if len(touched) == 1 else None
    names = "a contracted table" if len(touched) > 3 else " or ".join(s.source_id for s in touched)
    severity: Severity = "note" if statement.waiver else "warning" if is_old else "error"
    waive = _how_to_waive(statement.place)
    fixes = {
        "note": f"It is waived: {statement.waiver}",
        "warning": "It is not new, so it does not fail this pull request. To make it a note, " + waive,
        "error": "Write it as plain DDL, or check a migrated --database. If it changes no contracted column, "
        + waive,
    }
    return Finding(
        place=statement.place,
        code="unverified-waived" if statement.waiver else "unverified",
        severity=severity,
        message=f"this statement may change {names}, and was not verified: {statement.reason}",
        fix=fixes[severity],
        source_id=only.source_id if only else None,
        contract_version=only.live_contracts[-1].contract_version if only else None,
        consumers=tuple(dict.fromkeys(name for source in touched for name in terms_of(source).consumers)),
    )


def _words(statement: Unverified) -> tuple[str, str]:
    return statement.place.path.replace("\\", "/").rpartition("/")[2], " ".join(statement.text.split())


def _how_to_waive(place: Place) -> str:
    """Ends a sentence."""
    suffix = PurePath(place.path).suffix
    if suffix not in CODE_SUFFIXES:
        comment, key = "put `-- seawall: ignore REASON` above it", f"{place.path}:{place.line}"
    else:
        mark = "#" if suffix in (".py", ".rb", ".sh", ".bash", ".ps1", ".exs") else "//"
        comment, key = f"put `{mark} seawall: ignore REASON` in the file", place.path
    return f"{comment}. If the file must not change, list `{key}: REASON` under `waivers:` in seawall.yml."
