"""Differences in fields: their names, types, keys and the values that they allow."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from seawall.contracts.changes.kinds import BACKWARD, FORWARD, Difference, difference, shown, transition
from seawall.contracts.definitions import Definition, Field, nested
from seawall.contracts.odcs.vocabulary import foreign_type
from seawall.contracts.type_names import nearest_type
from seawall.contracts.values import order, value_key
from seawall.core.errors import Place
from seawall.core.tables import MAX_NESTING
from seawall.core.types import ParsedType, keeps_every_value, matches, parse_type
from seawall.yaml.reading import mapping_at

_DOCUMENTATION = (
    *("description", "sensitivity", "business_rules", "examples", "odcs", "observed_null_rate"),
    *("observed_values", "observed_min", "observed_max", "observed_formats", "derived_from"),
)

# Each limit's keys, and which way it moves to allow less.
_LIMITS = (
    ("min", "exclusive_min", 1),
    ("max", "exclusive_max", -1),
    ("min_length", "", 1),
    ("max_length", "", -1),
)
# The same for ODCS's options, by how their names begin.
_TIGHTER = {"min": 1, "max": -1}

NO_DIALECT = "any"
T = TypeVar("T")


def members(field: Field) -> list[Field]:
    """Those under `fields:`, and those that only its type shows."""
    in_type = dict(parse_type(field.type, NO_DIALECT).fields) if field.type and "(" in field.type else {}
    listed = {member.name.lower() for member in field.fields}
    unlisted = (Field(name=n, type=t or None, place=field.place) for n, t in in_type.items())
    return [*field.fields, *(member for member in unlisted if member.name.lower() not in listed)]


class FieldComparison:
    def __init__(self, old: Definition, new: Definition) -> None:
        self.old, self.new = old, new
        self.new_paths: dict[str, str] = {}
        """Where each old path went, in lower case. Complete once `differences` has run."""

    def differences(self) -> list[Difference]:
        found = list(self._level(nested(self.old.fields), nested(self.new.fields), "", "", 0))
        before = {self.new_path(name) for name in self.old.primary_key}
        after = {name.lower() for name in self.new.primary_key}
        if before != after:
            code = "key-added" if not before else "key-changed" if after else "key-dropped"
            text = transition("primary key", self.old.primary_key or None, self.new.primary_key or None)
            found.append(difference(code, "primary_key", text, self.new.place_of("primary_key")))
        return found

    def new_path(self, old_path: str) -> str:
        return self.new_paths.get(old_path.lower(), old_path.lower())

    def _level(
        self, olds: list[Field], news: list[Field], old_prefix: str, prefix: str, depth: int
    ) -> Iterator[Difference]:
        pairs = paired(olds, news, _NAMINGS)
        kept = set(pairs.values())
        for old in (field for position, field in enumerate(olds) if position not in kept):
            path = old_prefix + old.name
            breaks = BACKWARD * (not self.new.additional_fields) + FORWARD * (not old.nullable)
            yield difference("field-removed", path, f"{path} removed{_about(old)}", old.place, breaks)
        for position, new in enumerate(news):
            path = prefix + new.name
            if position not in pairs:
                breaks = BACKWARD * (not new.nullable) + FORWARD * (not self.old.additional_fields)
                yield difference("field-added", path, f"{path} added{_about(new)}", new.place, breaks)
                continue
            old = olds[pairs[position]]
            old_path = old_prefix + old.name
            self.new_paths[old_path.lower()] = path.lower()
            if old.name.lower() != new.name.lower():
                yield difference("field-renamed", path, f"{old_path} renamed to {path}", new.place)
            yield from _field_differences(path, old, new)
            inner_olds, inner_news = nested(members(old)), nested(members(new))
            if (inner_olds or inner_news) and depth < MAX_NESTING:
                yield from self._level(inner_olds, inner_news, f"{old_path}.", f"{path}.", depth + 1)
        old_order = [pairs[position] for position in sorted(pairs)]
        if old_order != sorted(old_order):
            text = f"fields reordered: {shown([prefix + news[position].name for position in sorted(pairs)])}"
            yield difference("fields-reordered", prefix[:-1] or "fields", text, news[0].place)


def paired(
    olds: Sequence[T], news: Sequence[T], keys: Iterable[tuple[Callable[[T], object], Callable[[T], object]]]
) -> dict[int, int]:
    """Each new item's position, with that of the old one that it continues, by the first keys that agree."""
    pairs: dict[int, int] = {}
    for old_key, new_key in keys:
        taken = set(pairs.values())
        free: dict[object, list[int]] = {}
        for position, old in reversed(list(enumerate(olds))):
            if position not in taken and old_key(old):
                free.setdefault(old_key(old), []).append(position)
        for position, new in enumerate(news):
            if position not in pairs and free.get(new_key(new)):
                pairs[position] = free[new_key(new)].pop()
    return pairs


def _former_name(field: Field) -> str:
    former = (field.renamed_from or "").lower()
    return former if "." in field.name else former.rpartition(".")[2]


# How an old and a new field may be named alike. The last finds a declared rename that was undone.
_NAMINGS: tuple[tuple[Callable[[Field], str], Callable[[Field], str]], ...] = (
    (lambda f: f.name, lambda f: f.name),
    (lambda f: f.name.lower(), lambda f: f.name.lower()),
    (lambda f: f.name.lower(), _former_name),
    (_former_name, lambda f: f.name.lower()),
)


def _field_differences(path: str, old: Field, new: Field) -> Iterator[Difference]:
    before, after = (field.type or ("object" if field.fields else None) for field in (old, new))
    if foreign_type(old) and foreign_type(new):
        before, after = foreign_type(old), foreign_type(new)
    if code := _type_change(before, after):
        text = f"{path}: {transition('type', before, after)}"
        yield difference(code, path, text, new.place_of("type"), BACKWARD if before is None else None)
    if old.nullable != new.nullable:
        code = "not-null-dropped" if new.nullable else "not-null-added"
        text = "may now be null" if new.nullable else "is now never null"
        yield difference(code, path, f"{path} {text}", new.place_of("nullable"))
    if old.unique != new.unique:
        code = "unique-added" if new.unique else "unique-dropped"
        text = "is now unique" if new.unique else "is no longer unique"
        yield difference(code, path, f"{path} {text}", new.place_of("unique"))
    yield from constraint_differences(path, old, new)
    yield from (in_odcs := list(_odcs_differences(path, old.odcs, new.odcs, new.place)))
    edited = [name for name in _DOCUMENTATION if getattr(old, name) != getattr(new, name)]
    if edited := [name for name in edited if name != "odcs" or not (in_odcs or before != after)]:
        yield difference("documentation", path, f"{path}: {shown(edited)} edited", new.place_of(edited[0]))


def _about(field: Field) -> str:
    words = ", ".join(filter(None, (field.type, None if field.nullable else "not null")))
    return f" ({words})" if words else ""


def constraint_differences(path: str, old: Field, new: Field) -> Iterator[Difference]:
    yield from _value_sets(path, old, new)
    for name, exclusive_name, tighter in _LIMITS:
        (old_key, before), (key, after) = (_limit(f, name, exclusive_name, tighter) for f in (old, new))
        if before is None or after is None:
            movement: int | None = (after is not None) - (before is not None)
        elif (movement := order(after, before)) is not None:
            movement = movement * tighter or (key == exclusive_name) - (old_key == exclusive_name)
        if movement != 0:
            text = transition(old_key if after is None else key, before, after)
            if key != old_key and before is not None and after is not None:
                text = f"{old_key} {before} -> {key} {after}"
            yield difference(_code(movement), path, f"{path}: {text}", new.place_of(key))
    if old.pattern != new.pattern:
        code = _code(1 if old.pattern is None else -1 if new.pattern is None else None)
        text = f"{path}: {transition('pattern', old.pattern, new.pattern)}"
        yield difference(code, path, text, new.place_of("pattern"))


def _odcs_differences(path: str, old: Any, new: Any, place: Place) -> Iterator[Difference]:
    """The constraints that only ODCS has, such as `multipleOf`, and what it says of a list's items."""
    olds, news = (mapping_at(element, "logicalTypeOptions") for element in (old, new))
    for name in olds | news:
        before, after = (None if side.get(name) is False else side.get(name) for side in (olds, news))
        if before is None or after is None:
            movement: int | None = (after is not None) - (before is not None)
        elif movement := order(after, before):
            tighter = _TIGHTER.get(name.lower().removeprefix("exclusive")[:3])
            movement = tighter and movement * tighter
        if movement != 0:
            yield difference(_code(movement), path, f"{path}: {transition(name, before, after)}", place)
    old_items, new_items = (mapping_at(element, "items") for element in (old, new))
    if old_items and new_items:
        key = "physicalType" if "physicalType" in old_items and "physicalType" in new_items else "logicalType"
        before, after = old_items.get(key), new_items.get(key)
        if before and after and (code := _type_change(str(before), str(after))):
            yield difference(code, f"{path}[]", f"{path}[]: {transition('type', before, after)}", place)
        yield from _odcs_differences(f"{path}[]", old_items, new_items, place)


def _code(tightening: int | None) -> str:
    return {None: "constraint-changed", 1: "constraint-tightened", -1: "constraint-loosened"}[tightening]


def _limit(field: Field, name: str, exclusive_name: str, tighter: int) -> tuple[str, Any]:
    """The stricter of the inclusive and the exclusive limit."""
    inclusive, exclusive = getattr(field, name), getattr(field, exclusive_name, None)
    if exclusive is None or (inclusive is not None and order(inclusive, exclusive) == tighter):
        return name, None if name == "min_length" and not inclusive else inclusive
    return exclusive_name, exclusive


def _value_sets(path: str, old: Field, new: Field) -> Iterator[Difference]:
    before, after, place = old.accepted_values, new.accepted_values, new.place_of("accepted_values")
    if before is None or after is None:
        if before != after:
            text = f"{path}: {transition('accepted_values', before, after)}"
            yield difference(_code(1 if before is None else -1), path, text, place)
        return
    for code, verb, values, others in (
        ("values-removed", "no longer allows", before, after),
        ("values-added", "now allows", after, before),
    ):
        known = set(map(value_key, others))
        # Whether null is allowed is for `nullable` to say.
        if moved := [value for value in values if value is not None and value_key(value) not in known]:
            yield difference(code, path, f"{path} {verb} {shown(moved)}", place)


@lru_cache(maxsize=4096)
def _type_change(old: str | None, new: str | None) -> str | None:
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
        number = parse_type("number", NO_DIALECT)
        is_number = old.written_name == "any_integer" and _identity(new) == _identity(number)
        return is_number or (_is_vague(old) and matches(old, new)) or (_is_vague(new) and matches(new, old))
    is_logical = new.written_name in ("string", "number", "object") and not new.has_written_parameters
    return keeps_every_value(old, new) or (is_logical and matches(new, old))


def _is_vague(parsed: ParsedType) -> bool:
    return parsed.written_name.startswith("any_") or (parsed.type_name == "array" and not parsed.verbatim)
