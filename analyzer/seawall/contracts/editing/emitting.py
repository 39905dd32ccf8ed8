"""The text of a value that a file does not hold yet."""

import json
import re
from typing import Any

from seawall.contracts.editing.tree import Bare

# What every YAML reader, dbt's included, takes for text without quotes.
_PLAIN = re.compile(r"[^\W\d][\w./()-]*( [\w./()-]+)*|\d+(\.\d+){2,}")
_RESERVED = {"true", "false", "null", "yes", "no", "on", "off", "y", "n"}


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
