"""Types that no supported warehouse knows, which would never match a column."""

from collections.abc import Iterator
from functools import cache

from seawall.core.definitions import Definition
from seawall.core.errors import did_you_mean
from seawall.core.problems import Problem
from seawall.core.schemas import MAX_NESTING
from seawall.core.types import DIALECTS, known_type_names, parse_in_any_dialect


def unknown_types(contract: Definition) -> Iterator[Problem]:
    for path, field in contract.field_paths():
        if field.type and (name := unknown_type_name(field.type)) is not None:
            fix = f"{_suggestion(name)} For a warehouse's own type, add double quotes: '\"{name}\"'."
            message = f"{path} has the unknown type '{name}'"
            yield Problem(field.place_of("type"), "unknown-type", message, fix.strip())


@cache
def unknown_type_name(text: str, depth: int = 0) -> str | None:
    known = parse_in_any_dialect(text)
    if not known.is_known and not known.members:
        return None if text.lstrip().startswith('"') else known.written_name
    inner = [*known.members, *(member_type for _, member_type in known.fields if member_type)]
    names = (unknown_type_name(member, depth + 1) for member in inner if depth < MAX_NESTING)
    return next(filter(None, names), None)


@cache
def _suggestion(name: str) -> str:
    return did_you_mean(name, sorted({known for dialect in DIALECTS for known in known_type_names(dialect)}))
