"""A folder of migrations, or a schema dump: the statements that would run, and the schema they leave."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from seawall.core.errors import InputError, Place, UnreadableFile, did_you_mean
from seawall.core.files import read_file, shown_path
from seawall.producers.migrations.ordering import (
    CODE_SUFFIXES,
    drizzle_journal,
    migration_files,
    migrations_root,
)
from seawall.producers.migrations.splitting import DIALECTS, INCLUDE, bare_words, split_statements
from seawall.producers.migrations.unreplayed import left_out_changes, unverified_code
from seawall.producers.produced import ProducedSchema, Unverified
from seawall.producers.replay.cursor import Statement
from seawall.producers.replay.running import replay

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

# goose, sql-migrate, dbmate, node-pg-migrate, Play, MyBatis and tern.
_MARKER = re.compile(
    r"^[ \t]*(?:--[ \t]*(?:\+goose[ \t]+|\+migrate[ \t]+|migrate:)(up|down)\b"
    r"|--[ \t]*(up|down) migration[ \t]*$"
    r"|(?:--|# ---)[ \t]*!(up|down)s\b"
    r"|--[ \t]*//[ \t]*@(undo)\b"
    r"|---- create above / (drop) below ----).*",
    re.IGNORECASE | re.MULTILINE,
)
_PULLED_BY_DRIZZLE = re.compile(
    r"(-- Current sql file was generated after introspecting.*?)/\*(.*)\*/", re.DOTALL
)

_PLACEHOLDER = re.compile(r"\$\{([\w.:-]+?)(?::-([^}\n]*))?\}")
_SETTING = re.compile(
    r"^[ \t]*(?:spring\.)?flyway\.placeholders\.([\w.-]+)[ \t]*=[ \t]*(.*?)[ \t]*$", re.MULTILINE
)
_TOML_TABLE = re.compile(r"^\[flyway\.placeholders\]\n((?:(?!\[).*\n?)*)", re.MULTILINE)
_TOML_SETTING = re.compile(r"""^[ \t]*"?([\w.-]+)"?[ \t]*=[ \t]*["'](.*?)["']""", re.MULTILINE)
_SETTINGS_FILES = ("flyway.conf", "conf/flyway.conf", "flyway.toml", "application.properties")
_SETTINGS_LEVELS_UP = 5
_SHAPES_A_TABLE = re.compile(
    r"\$\{|(?:CREATE|ALTER|DROP|RENAME)\s+(?:\w+\s+){0,4}?(?:TABLE|VIEW|TYPE|DOMAIN)\b", re.IGNORECASE
)
_SHAPES_NOTHING = re.compile(
    r"\b(?:OWNER\s+TO|TABLESPACE|DEFAULT|SCHEMA|ENGINE|COLLATE|CHARSET|CHARACTER\s+SET|COMMENT)[\s=]*$",
    re.IGNORECASE,
)
_DEFAULT_SCHEMA = {"postgres": "public", "snowflake": "public"}


def read_migrations(
    path: Path,
    given_dialect: str | None,
    placeholders: Mapping[str, str],
    waivers: Mapping[str, str],
    *,
    finds_left_out: bool,
) -> ProducedSchema:
    if given_dialect and given_dialect.lower() not in _DIALECT_NAMES:
        fix = f"{did_you_mean(given_dialect, DIALECTS)} Use one of {', '.join(DIALECTS)}."
        raise InputError(f"The dialect '{given_dialect}' is unknown.{fix}")
    if not path.exists():
        raise UnreadableFile(Place(shown_path(path)), "no such folder or file", "Check --migrations.")
    dialect = _DIALECT_NAMES[given_dialect.lower()] if given_dialect else stated_dialect(path)
    if dialect is None:
        raise InputError(f"{shown_path(path)} does not say its dialect. Add --dialect {'|'.join(DIALECTS)}.")

    statements = read_statements(path, dialect, placeholders)
    schema = replay(statements, dialect)
    unverified = (*schema.unverified, *unverified_code(path, schema))
    return replace(
        schema,
        unverified=tuple(_waived(entry, waivers) for entry in unverified),
        left_out=tuple(left_out_changes(path, statements)) if finds_left_out else (),
    )


def _waived(entry: Unverified, waivers: Mapping[str, str]) -> Unverified:
    names = (f"/{entry.place.path}", f"/{entry.place.path}:{entry.place.line}")
    reasons = (why for key, why in waivers.items() for name in names if name.endswith(f"/{key}"))
    return entry if entry.waiver else replace(entry, waiver=next(reasons, None))


def read_statements(
    path: Path, dialect: str, placeholders: Mapping[str, str] | None = None
) -> list[Statement]:
    reader = _FileReader(dialect, path if path.is_dir() else path.parent, placeholders or {})
    files = [file for file in migration_files(path) if file.suffix not in CODE_SUFFIXES]
    if statements := [statement for file in files for statement in reader.read(file, ())]:
        return statements
    raise InputError(
        f"{shown_path(path)}: holds no SQL statements. Give the migrations' folder or a schema dump, "
        "or run the migrations on a scratch database and give --database."
    )


def stated_dialect(path: Path) -> str | None:
    """What Prisma's lock file, drizzle's journal or a dump's heading says."""
    if not path.is_dir():
        heading = read_file(path, shown_path(path)).text[:500]
        return next((dialect for words, dialect in _DUMP_HEADINGS.items() if words in heading), None)
    folder = migrations_root(path)
    lock = folder / "migration_lock.toml"
    if lock.is_file() and (provider := _PRISMA_PROVIDER.search(read_file(lock).text)):
        return _DIALECT_NAMES.get(provider.group(1))
    return _DIALECT_NAMES.get(str((drizzle_journal(folder) or {}).get("dialect")))


class _FileReader:
    def __init__(self, dialect: str, folder: Path, given: Mapping[str, str]) -> None:
        self._dialect, self._folder = dialect, folder
        self._given = {name.lower(): value for name, value in given.items()}
        self._values: dict[str, str] | None = None

    def read(self, path: Path, including: tuple[Path, ...]) -> list[Statement]:
        name = shown_path(path)
        text = _up_sections(read_file(path, name).text)
        if "\0" in text:
            fix = (
                "Give plain SQL, as `pg_dump --schema-only` writes it. A database file goes with --database."
            )
            raise UnreadableFile(Place(name), "not a text file", fix)
        if "${" in text:
            if self._values is None:
                self._values = _flyway_settings(self._folder) | self._given
            text = _fill_placeholders(text, self._values, self._dialect)
        statements = []
        for statement in split_statements(text, self._dialect, name):
            if include := INCLUDE.match(statement.text):
                chain = (*including, path.resolve())
                statements += self.read(_included(include.group(1), statement.place, chain), chain)
            else:
                statements.append(_without_placeholders(statement, self._dialect))
        return statements


def _included(argument: str, place: Place, chain: tuple[Path, ...]) -> Path:
    name = argument.strip(" \t;'\"")
    path = next((path for path in (chain[-1].parent / name, Path(name)) if path.is_file()), None)
    if path is None:
        raise UnreadableFile(place, f"the included file {name} does not exist", "Check its path.")
    if path.resolve() in chain:
        raise UnreadableFile(place, f"{name} includes itself", "Remove this line.")
    return path


def _up_sections(text: str) -> str:
    """Every line keeps its number."""
    # drizzle comments out the tables that it found in place, since they need no creating.
    if pulled := _PULLED_BY_DRIZZLE.match(text):
        return pulled.group(1) + pulled.group(2) + text[pulled.end() :]
    kept, position, is_up = [], 0, True
    for marker in _MARKER.finditer(text):
        section = text[position : marker.start()]
        # A section's last statement may lack its semicolon.
        kept.append(section + ";" if is_up else "\n" * section.count("\n"))
        is_up = marker.group(marker.lastindex or 0).lower() == "up"
        position = marker.end()
    return "".join(kept) + (text[position:] if is_up else "")


def _flyway_settings(folder: Path) -> dict[str, str]:
    """From Flyway's own files, in the folder or above it within the repository. The nearest wins."""
    values: dict[str, str] = {}
    for parent in [folder.resolve(), *folder.resolve().parents][: _SETTINGS_LEVELS_UP + 1]:
        for path in (parent / name for name in _SETTINGS_FILES):
            if path.is_file():
                text = read_file(path).text
                table = _TOML_TABLE.search(text)
                found = _SETTING.findall(text) + (_TOML_SETTING.findall(table.group(1)) if table else [])
                values = {name.lower(): value for name, value in found if "${" not in value} | values
        if (parent / ".git").exists():
            break
    return values


def _fill_placeholders(text: str, values: Mapping[str, str], dialect: str) -> str:
    """One with no value stays, unless it names a schema: contracts bind to a table in any schema."""

    def value_of(placeholder: re.Match[str]) -> str:
        name, default = placeholder.group(1).lower(), placeholder.group(2)
        if name in values or default is not None:
            return values.get(name, default)
        if name == "flyway:defaultschema":
            return _DEFAULT_SCHEMA.get(dialect, "main")
        is_schema = text.startswith((".", '".', "`."), placeholder.end())
        return _stand_in(placeholder) if is_schema else placeholder.group()

    return _PLACEHOLDER.sub(value_of, text)


def _without_placeholders(statement: Statement, dialect: str) -> Statement:
    """Refuses a statement whose table, columns or types depend on a value that nobody gave."""
    if "${" not in statement.text:
        return statement
    if _SHAPES_A_TABLE.match(statement.text) and not statement.waiver:
        words = bare_words(re.sub(r'["`]([\w${}]+)["`]', r"\1", statement.text), dialect)
        for placeholder in _PLACEHOLDER.finditer(words):
            if not _SHAPES_NOTHING.search(words, max(placeholder.start() - 40, 0), placeholder.start()):
                fix = "Give it under `check: placeholders:` in seawall.yml, or in flyway.conf."
                raise UnreadableFile(statement.place, f"{placeholder.group()} has no value", fix)
    return statement._replace(text=_PLACEHOLDER.sub(_stand_in, statement.text))


def _stand_in(placeholder: re.Match[str]) -> str:
    return re.sub(r"\W", "_", placeholder.group(1)) + "_placeholder"
