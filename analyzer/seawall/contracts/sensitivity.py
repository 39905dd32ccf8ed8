"""Whose values may leave the warehouse."""

from collections.abc import Iterable

_SHOWN = ("public", "internal")


def shown_fields(marks: Iterable[tuple[str, object]]) -> dict[str, str]:
    """From every name and `sensitivity` that is written: the fields that are public or internal wherever
    they or their members are marked, by name in lower case. A table's own mark allows nothing."""
    said = [(name.lower(), str(mark).strip().lower()) for name, mark in marks if mark]
    private = [f"{name}." for name, mark in said if mark not in _SHOWN]
    return {name: mark for name, mark in said if not any(path.startswith(f"{name}.") for path in private)}
