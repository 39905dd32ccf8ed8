"""Pairing the names that people write with the names in a catalog."""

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
