"""The syntax of a type, before any rule gives it a meaning."""

import re
from typing import NamedTuple

_QUOTED = r"'(?:[^']|'')*'|\"(?:[^\"]|\"\")*\""
_OWN_NAME = re.compile(r'((?:"[^"]*"|[^("])+?)\s+as\s+(.*)', re.IGNORECASE | re.DOTALL)
_LAST_ARRAY_SUFFIX = re.compile(r"\[\s*(\d*)\s*\]$")
_LIST_TOKEN = re.compile(rf"{_QUOTED}|[(),]")
_FIELD = re.compile(r'(?:"((?:[^"]|"")*)"|([^\s:]+))[\s:]*(.*)', re.DOTALL)


class TypeText(NamedTuple):
    own_name: str | None
    """The name of an enum or a domain: `mood` in `mood AS ENUM('a')`."""
    name: str
    parameters: str | None
    """What stands between the parentheses, as written."""
    array_shape: tuple[int | None, ...]
    """One size per dimension; None where it has no fixed size."""


def split_type(text: str) -> TypeText:
    rest = text.strip()
    # `ARRAY(x)` is `x[]`, to the depth of three that SQL unwraps.
    for _ in range(3):
        rest = re.sub(r"(?i)^array[(](.+)[)]([^()]*)$", r"\1[]\2", rest)
    own_name = None
    if named := _OWN_NAME.fullmatch(rest):
        own_name, rest = named[1].lower().replace('"', ""), named[2]

    shape: list[int | None] = []
    while suffix := _LAST_ARRAY_SUFFIX.search(rest):
        shape.insert(0, int(suffix[1]) if suffix[1] else None)
        rest = rest[: suffix.start()].rstrip()

    parameters = None
    opening, closing = rest.find("("), rest.rfind(")")
    if 0 <= opening < closing:
        parameters = rest[opening + 1 : closing].strip() or None
        rest = f"{rest[:opening]} {rest[closing + 1 :]}"
    return TypeText(own_name, " ".join(rest.lower().replace('"', "").split()), parameters, tuple(shape))


def split_list(parameters: str) -> list[str]:
    """Split at the commas that stand outside quotes and inner parentheses."""
    items, start, depth = [], 0, 0
    for token in _LIST_TOKEN.finditer(parameters):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] == "," and depth == 0:
            items.append(parameters[start : token.start()].strip())
            start = token.end()
    return [item for item in (*items, parameters[start:].strip()) if item]


def union_members(text: str) -> tuple[str, ...]:
    union = re.fullmatch(r"(?is)\s*union\s*\[(.*)\]\s*", text)
    return tuple(split_list(union[1])) if union else ()


def split_field(field: str) -> tuple[str, str]:
    """The name and the type of a struct's field, such as `"zip code" VARCHAR`."""
    parts = _FIELD.fullmatch(field)
    if parts is None:
        return field, ""
    name = parts[2] if parts[1] is None else parts[1].replace('""', '"')
    return name, re.sub(r"\s+not\s+null$", "", parts[3], flags=re.IGNORECASE)


def enum_labels(parameters: str) -> frozenset[str]:
    return frozenset(label.replace("''", "'") for label in re.findall(r"'((?:[^']|'')*)'", parameters))
