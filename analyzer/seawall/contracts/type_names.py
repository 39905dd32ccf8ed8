"""Types that no supported warehouse knows, which would never match a column."""

import re
from collections.abc import Iterator
from functools import cache

from seawall.contracts.definitions import Definition, Field
from seawall.core.errors import Problem, did_you_mean
from seawall.core.tables import MAX_NESTING
from seawall.core.types import dialects, known_type_names, parse_in_any_dialect

_BAD_SIZES = re.compile(r"\(\s*(\d+)\s*[.;: ]\s*(\d+)\s*\)")
_STRAY_MARKS = ".,;:'` "
_LEAST_LIKENESS = 0.85


def unknown_types(contract: Definition) -> Iterator[Problem]:
    for path, field in contract.field_paths():
        yield from unknown_type(path, field)


def unknown_type(path: str, field: Field) -> Iterator[Problem]:
    if field.type and (name := unknown_type_name(field.type)) is not None:
        fix = f"{_suggestion(name)} For a warehouse's own type, add double quotes: '\"{name}\"'."
        if mended := without_slips(field.type):
            fix = f"Did you mean '{mended}'?"
        message = f"{path} has the unknown type '{name}'"
        yield Problem(field.place_of("type"), "unknown-type", message, fix.strip())


def without_slips(text: str) -> str | None:
    """The known type behind faulty punctuation, which is no platform's spelling: `decimal(10.2`."""
    mended = text.strip(_STRAY_MARKS)
    mended = _BAD_SIZES.sub(r"(\1,\2)", mended + ")" * (mended.count("(") > mended.count(")")))
    return mended if mended != text.strip() and unknown_type_name(mended) is None else None


@cache
def nearest_type(text: str) -> str | None:
    """What an unknown type was meant to be, if it is plainly a typo."""
    from difflib import get_close_matches

    if (name := unknown_type_name(text)) is None:
        return None
    close = get_close_matches(name, _known_names(), n=1, cutoff=_LEAST_LIKENESS)
    return without_slips(text) or next((text.lower().replace(name, known) for known in close), None)


@cache
def unknown_type_name(text: str, depth: int = 0) -> str | None:
    known = parse_in_any_dialect(text)
    if not known.is_known and not known.members:
        return None if text.lstrip().startswith('"') else known.written_name
    if known.has_written_parameters and not known.has_parameters and _BAD_SIZES.search(text):
        return text.strip()
    inner = [*known.members, *(member_type for _, member_type in known.fields if member_type)]
    names = (unknown_type_name(member, depth + 1) for member in inner if depth < MAX_NESTING)
    return next(filter(None, names), None)


@cache
def _suggestion(name: str) -> str:
    return did_you_mean(name, _known_names())


@cache
def _known_names() -> list[str]:
    return sorted({known for dialect in dialects() for known in known_type_names(dialect)})
