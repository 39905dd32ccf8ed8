"""A folder of migrations, or a schema dump, as the statements that would run."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from seawall.core.errors import InputError, Place, UnreadableFile, did_you_mean
from seawall.core.files import read_file, shown_path
from seawall.producers.migrations import placeholders
from seawall.producers.migrations.ordering import (
    CODE_SUFFIXES,
    drizzle_journal,
    migration_files,
    migrations_root,
)
from seawall.producers.migrations.sections import up_sections
from seawall.producers.migrations.splitting import INCLUDE, split_statements
from seawall.producers.migrations.tokens import DIALECTS
from seawall.producers.statements import Statement

_DIALECT_NAMES = {
    **{name: name for name in DIALECTS},
    **dict.fromkeys(("postgresql", "pg", "cockroachdb"), "postgres"),
    **dict.fromkeys(("mariadb", "singlestore"), "mysql"),
    **dict.fromkeys(("sqlite3", "turso"), "sqlite"),
}
_PRISMA_PROVIDER = re.compile(r'^provider\s*=\s*"(\w+)"', re.MULTILINE)
_DUMP_HEADINGS = {
    "-- PostgreSQL database dump": "postgres",
    "-- MySQL dump": "mysql",
    "-- MariaDB dump": "mysql",
}


class History(NamedTuple):
    statements: list[Statement]
    code_files: list[Path]
    """Migrations in another language, which cannot be replayed."""


def read_statements(path: Path, dialect: str) -> list[Statement]:
    return read_history(path, dialect).statements


def read_history(path: Path, dialect: str, placeholder_values: Mapping[str, str] | None = None) -> History:
    _require(path)
    files = migration_files(path) if path.is_dir() else [path]
    reader = _Reader(dialect, path if path.is_dir() else path.parent, placeholder_values or {})
    code_files = [file for file in files if file.suffix in CODE_SUFFIXES]
    statements = [s for file in files if file.suffix not in CODE_SUFFIXES for s in reader.read(file, ())]
    if not statements:
        raise InputError(
            f"{shown_path(path)}: holds no SQL statements. Give the migrations' folder or a schema dump, "
            "or run the migrations on a scratch database and give --database."
        )
    return History(statements, code_files)


def dialect_named(name: str) -> str:
    if name.lower() not in _DIALECT_NAMES:
        raise InputError(
            f"The dialect '{name}' is unknown.{did_you_mean(name, DIALECTS)} "
            f"Use one of {', '.join(DIALECTS)}."
        )
    return _DIALECT_NAMES[name.lower()]


def stated_dialect(path: Path) -> str | None:
    """What Prisma's lock file, drizzle's journal or a dump's heading says."""
    _require(path)
    if not path.is_dir():
        heading = read_file(path, shown_path(path)).text[:500]
        return next((dialect for words, dialect in _DUMP_HEADINGS.items() if words in heading), None)
    folder = migrations_root(path)
    lock = folder / "migration_lock.toml"
    if lock.is_file() and (provider := _PRISMA_PROVIDER.search(read_file(lock).text)):
        return _DIALECT_NAMES.get(provider.group(1))
    return _DIALECT_NAMES.get(str((drizzle_journal(folder) or {}).get("dialect")))


def _require(path: Path) -> None:
    if not path.exists():
        raise UnreadableFile(Place(shown_path(path)), "no such folder or file", "Check --migrations.")


class _Reader:
    def __init__(self, dialect: str, folder: Path, given: Mapping[str, str]) -> None:
        self._dialect, self._folder = dialect, folder
        self._given = {name.lower(): value for name, value in given.items()}
        self._values: dict[str, str] | None = None

    def read(self, path: Path, including: tuple[Path, ...]) -> list[Statement]:
        name = shown_path(path)
        text = up_sections(read_file(path, name).text)
        if "\0" in text:
            fix = (
                "Give plain SQL, as `pg_dump --schema-only` writes it. A database file goes with --database."
            )
            raise UnreadableFile(Place(name), "not a text file", fix)
        if "${" in text:
            if self._values is None:
                self._values = placeholders.flyway_settings(self._folder) | self._given
            text = placeholders.fill(text, self._values, self._dialect)
        statements = []
        for statement in split_statements(text, self._dialect, name):
            if include := INCLUDE.match(statement.text):
                chain = (*including, path.resolve())
                statements += self.read(_included(include.group(1), statement.place, chain), chain)
            else:
                statements.append(placeholders.without_placeholders(statement, self._dialect))
        return statements


def _included(argument: str, place: Place, chain: tuple[Path, ...]) -> Path:
    name = argument.strip(" \t;'\"")
    path = next((path for path in (chain[-1].parent / name, Path(name)) if path.is_file()), None)
    if path is None:
        raise UnreadableFile(place, f"the included file {name} does not exist", "Check its path.")
    if path.resolve() in chain:
        raise UnreadableFile(place, f"{name} includes itself", "Remove this line.")
    return path
