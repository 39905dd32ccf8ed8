"""YAML that people can read, and that means the same to readers of YAML 1.1 and 1.2."""

import re
from collections.abc import Iterable
from typing import Any

import yaml

_LINE_LENGTH = 100
_AMBIGUOUS = re.compile(r"(?is)y|n|yes|no|on|off|true|false|null|~|=|<<|[-+.0-9].*|")
_NEEDS_ESCAPES = re.compile("[\r\x85\u2028\u2029\ufeff]")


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
