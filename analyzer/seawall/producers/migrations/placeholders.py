"""Flyway's `${name}` placeholders, and goose's `${NAME:-default}`."""

import re
from collections.abc import Mapping
from pathlib import Path

from seawall.core.errors import UnreadableFile
from seawall.core.files import read_file
from seawall.producers.migrations.tokens import bare_words
from seawall.producers.statements import Statement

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


def flyway_settings(folder: Path) -> dict[str, str]:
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


def fill(text: str, values: Mapping[str, str], dialect: str) -> str:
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


def without_placeholders(statement: Statement, dialect: str) -> Statement:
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
