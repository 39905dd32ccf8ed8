"""Pairing the names that people write with the names in a catalog."""

import re
from collections.abc import Collection, Iterable
from fnmatch import translate

from seawall.core.errors import InputError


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


def sources_named(name: str, source_ids: Collection[str]) -> list[str]:
    """Those with that id, else with that id in another case, else with that table name."""
    if name in source_ids:
        return [name]
    by_id = [source_id for source_id in source_ids if source_id.lower() == name.lower()]
    return by_id or [source_id for source_id in source_ids if source_id.lower().endswith(f".{name.lower()}")]


def ambiguous_source(name: str, source_ids: Iterable[str]) -> InputError:
    return InputError(f"'{name}' could be {' or '.join(source_ids)}. Give the whole source id.")


def ignore_pattern(patterns: Iterable[str]) -> str | None:
    """A registry entry's `ignore_columns` as one regular expression, for whole names in lower case."""
    return "|".join(translate(p.lower().replace("[", "[[]").replace("%", "*")) for p in patterns) or None


def names_in(expression: str) -> list[str]:
    """What could be a column in a short piece of SQL: `_synced` in `cast(_synced as timestamp)`."""
    code = re.sub(r"'[^']*'|(?:::|\b[aA][sS]\s)\s*\w+|\w+\s*\(", " ", expression)
    return [quoted.replace('""', '"') or bare for quoted, bare in re.findall(r'"((?:[^"]|"")+)"|(\w+)', code)]
