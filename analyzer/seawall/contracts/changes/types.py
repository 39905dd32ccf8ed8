"""How one declared type relates to another. A contract has no dialect, so only the common aliases apply."""

from functools import lru_cache

from seawall.contracts.type_names import nearest_type
from seawall.core.types import ParsedType, keeps_every_value, matches, parse_type

NO_DIALECT = "any"


@lru_cache(maxsize=4096)
def type_change(old: str | None, new: str | None) -> str | None:
    """The code of the difference, if there is one. A struct's fields are compared on their own."""
    if old is None or new is None:
        return None if old == new else "type-restated" if old is None else "type-mixed"
    before, after = _alternatives(old), _alternatives(new)
    if set(map(_identity, before)) == set(map(_identity, after)):
        return None
    if (meant := nearest_type(old)) and _identity(_alternatives(meant)[0]) == _identity(after[0]):
        return "type-restated"
    widens, narrows = _all_fit(before, after), _all_fit(after, before)
    if widens and narrows:
        return "type-restated"
    if widens:
        # Readers that handled one kind of value would now meet another.
        is_mixed = any(not any(_fits(was, now) for was in before) for now in after)
        return "type-mixed" if is_mixed else "type-widened"
    return "type-narrowed" if narrows else "type-changed"


def _alternatives(text: str) -> tuple[ParsedType, ...]:
    parsed = parse_type(text, NO_DIALECT)
    return parsed.alternatives or (parsed,)


def _identity(parsed: ParsedType) -> tuple[object, ...]:
    size = (parsed.capacity, parsed.scale, parsed.labels, parsed.verbatim)
    return (parsed.type_name, parsed.array_shape, *size)


def _all_fit(types: tuple[ParsedType, ...], holders: tuple[ParsedType, ...]) -> bool:
    return all(any(_fits(parsed, holder) for holder in holders) for parsed in types)


def _fits(old: ParsedType, new: ParsedType) -> bool:
    if _identity(old) == _identity(new):
        return True
    if _is_vague(old) or _is_vague(new):
        # Naming the physical type behind an ODCS logical one changes no data.
        is_number = old.written_name == "any_integer" and _identity(new) == _identity(
            _alternatives("number")[0]
        )
        return is_number or (_is_vague(old) and matches(old, new)) or (_is_vague(new) and matches(new, old))
    is_logical = new.written_name in ("string", "number", "object") and not new.has_written_parameters
    return keeps_every_value(old, new) or (is_logical and matches(new, old))


def _is_vague(parsed: ParsedType) -> bool:
    return parsed.written_name.startswith("any_") or (parsed.type_name == "array" and not parsed.verbatim)
