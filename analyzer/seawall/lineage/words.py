"""The words that could name a column, in text that cannot be parsed as SQL."""

import re
from typing import Any

from seawall.dbt_project.manifest import Node

_BRANCHES = re.compile(r"\{%-?\s*(if|endif)\b.*?%\}", re.DOTALL)
_JINJA = re.compile(r"\{%-?\s*(?:set\s+\w+\s*-?%\}|call\b).*?end(?:set|call)|\{[{%].*?[}%]\}", re.DOTALL)
_INLINE_IF = re.compile(r"(?:\{\{|\{%-?\s*set\b)(?:(?![}%]\}).)*?\sif\s.*?[}%]\}", re.DOTALL)
_ASSIGNMENT = re.compile(r"\{%-?\s*(?:set|for)\s+(\w+)(?:\s*-?%\}(.*?)endset|(.*?)%\})", re.DOTALL)


def words_in(value: Any) -> set[str]:
    """Everything in a text, or in the texts of a setting, that could be a column's name."""
    if isinstance(value, dict | list):
        return set[str]().union(*map(words_in, value.values() if isinstance(value, dict) else value))
    if not isinstance(value, str):
        return set()
    text = value.lower()
    whole = [text] if 0 < len(text) < 64 else []
    return {*whole, *re.findall(r"[\w$]+", text), *re.findall(r'["`]([^"`\n]+)["`]', text)}


def jinja_words(raw: str) -> set[str]:
    return words_in(_JINJA.findall(raw))


def branch_words(raw: str, macros: list[Node]) -> set[str]:
    """What a branch could name: in its own text, or through the Jinja variables and macros that it uses."""
    text = " ".join([_conditional_text(raw), *_INLINE_IF.findall(raw)])
    meanings = [(name, block + value) for name, block, value in _ASSIGNMENT.findall(raw)]
    meanings += [(macro["name"].split("__")[-1], macro["macro_sql"]) for macro in macros]
    found, used = words_in(text), jinja_words(text)
    while reached := [meaning for name, meaning in meanings if name.lower() in used]:
        meanings = [(name, meaning) for name, meaning in meanings if name.lower() not in used]
        used |= words_in(reached)
    return found | used


def _conditional_text(raw: str) -> str:
    texts, depth, start = [], 0, 0
    for tag in _BRANCHES.finditer(raw):
        if depth:
            texts.append(raw[start : tag.start()])
        depth, start = depth + (1 if tag[1] == "if" else -1), tag.end()
    return " ".join(texts)
