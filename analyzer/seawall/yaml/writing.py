"""YAML that people can read, and that means the same to readers of YAML 1.1 and 1.2."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import yaml

_LINE_LENGTH = 100
_AMBIGUOUS = re.compile(r"(?is)y|n|yes|no|on|off|true|false|null|~|=|<<|[-+.0-9].*|")
_NEEDS_ESCAPES = re.compile("[\r\x85\u2028\u2029\ufeff]")

# What every YAML reader, dbt's included, takes for text without quotes.
_PLAIN = re.compile(r"\+?[^\W\d][\w./()-]*( [\w./()-]+)*|\d+(\.\d+){2,}")
_RESERVED = {"true", "false", "null", "yes", "no", "on", "off", "y", "n"}


class OneLine(dict[str, Any]):
    """A mapping to write in braces, if it is short."""


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def choose_scalar_style(self) -> str:
        style: str = super().choose_scalar_style()
        # Single quotes spare a pattern's backslashes from being doubled.
        return '"' if style == "'" and not re.search(r'["\\]', getattr(self.event, "value", "")) else style


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    is_quoted = _AMBIGUOUS.fullmatch(text) and "\n" not in text
    style = '"' if is_quoted or _NEEDS_ESCAPES.search(text) else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _is_short(value: Any) -> bool:
    return len(text := repr(value)) < _LINE_LENGTH and "\\n" not in text


def _list(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    is_flat = not any(isinstance(item, dict | list) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, is_flat and _is_short(items))


def _one_line(dumper: _Dumper, mapping: OneLine) -> yaml.Node:
    return dumper.represent_mapping("tag:yaml.org,2002:map", mapping, _is_short(mapping))


_Dumper.add_representer(str, _text)
_Dumper.add_representer(list, _list)
_Dumper.add_representer(OneLine, _one_line)


def dump_documents(documents: Iterable[Any]) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**9)


@dataclass(frozen=True)
class Bare:
    """A number, a boolean or null with its text, because the version `1.10` is not `1.1`."""

    value: Any
    text: str


def inline(value: Any, *, quote: str = "", is_json: bool = False, padding: str = "") -> str:
    """On one line. `quote` is the mark that the value's predecessor had."""
    if isinstance(value, dict):
        pairs = (f"{inline(k, is_json=is_json)}: {inline(v, is_json=is_json)}" for k, v in value.items())
        return f"{{{padding}{', '.join(pairs)}{padding}}}"
    if isinstance(value, list):
        return f"[{', '.join(inline(item, is_json=is_json) for item in value)}]"
    if isinstance(value, Bare):
        return value.text or "null"
    if not isinstance(value, str):
        return re.sub(r"^(-?\d+)e", r"\1.0e", json.dumps(value))
    if quote == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    if not is_json and quote != '"' and _PLAIN.fullmatch(value) and value.lower() not in _RESERVED:
        return value
    return "".join(
        character if character.isprintable() else _escape(character, is_json)
        for character in json.dumps(value, ensure_ascii=False)
    )


def block_entry(head: str, value: Any, column: int, dash_indent: int) -> str:
    """`head` is a dash, or a key with its colon, and stands at `column`."""
    is_nested = isinstance(value, list) and any(isinstance(item, dict | list) for item in value)
    if not value or not (is_nested or isinstance(value, dict)):
        return f"{head} {inline(value)}"
    inner = column + (dash_indent if is_nested and head != "-" else 2)
    entries = (
        [("-", item) for item in value] if is_nested else [(f"{inline(k)}:", v) for k, v in value.items()]
    )
    new_line = "\n" + " " * inner
    body = new_line.join(block_entry(*entry, inner, dash_indent) for entry in entries)
    return head + (" " if head == "-" else new_line) + body


def _escape(character: str, is_json: bool) -> str:
    is_wide = ord(character) > 0xFFFF and not is_json
    return f"\\U{ord(character):08x}" if is_wide else json.dumps(character)[1:-1]
