"""Pairing the names that people write with the names in a catalog."""

import re
from collections.abc import Collection, Iterable


def resolve_names(written: Iterable[str], catalog: Collection[str]) -> dict[str, str]:
    """The catalog's spelling of each name: the exact one, else the only one that differs just in case.

    A name with no such match is left out.
    """
    resolved, inexact = {}, []
    for name in written:
        if name in catalog:
            resolved[name] = name
        else:
            inexact.append(name)
    if not inexact:
        return resolved

    spellings: dict[str, list[str]] = {}
    for name in catalog:
        spellings.setdefault(name.lower(), []).append(name)
    for name in inexact:
        candidates = spellings.get(name.lower(), [])
        if len(candidates) == 1:
            resolved[name] = candidates[0]
    return resolved


def names_in(expression: str) -> list[str]:
    """What could be a column in a short piece of SQL: `_synced` in `cast(_synced as timestamp)`."""
    code = re.sub(r"'[^']*'|(?:::|\b[aA][sS]\s)\s*\w+|\w+\s*\(", " ", expression)
    return [quoted.replace('""', '"') or bare for quoted, bare in re.findall(r'"((?:[^"]|"")+)"|(\w+)', code)]
