"""Differences in fields and keys."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from seawall.contracts.changes.constraints import constraint_differences, odcs_differences
from seawall.contracts.changes.kinds import BACKWARD, FORWARD, Difference, difference, shown, transition
from seawall.contracts.changes.types import NO_DIALECT, type_change
from seawall.contracts.odcs.foreign_types import foreign_type
from seawall.core.definitions import Definition, Field
from seawall.core.schemas import MAX_NESTING
from seawall.core.types import parse_type

_DOCUMENTATION = (
    *("description", "sensitivity", "business_rules", "examples", "odcs", "observed_null_rate"),
    *("observed_values", "observed_min", "observed_max", "observed_formats", "derived_from"),
)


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
        found = list(self._level(_nested(self.old.fields), _nested(self.new.fields), "", "", 0))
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
        pairs = _pair(olds, news)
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
            self.new_paths[(old_prefix + old.name).lower()] = path.lower()
            if old.name.lower() != new.name.lower():
                yield difference(
                    "field-renamed", path, f"{old_prefix}{old.name} renamed to {path}", new.place
                )
            yield from _field_differences(path, old, new)
            inner_olds, inner_news = _nested(members(old)), _nested(members(new))
            if (inner_olds or inner_news) and depth < MAX_NESTING:
                yield from self._level(
                    inner_olds, inner_news, f"{old_prefix}{old.name}.", f"{path}.", depth + 1
                )
        old_order = [pairs[position] for position in sorted(pairs)]
        if old_order != sorted(old_order):
            text = f"fields reordered: {shown([prefix + news[position].name for position in sorted(pairs)])}"
            yield difference("fields-reordered", prefix[:-1] or "fields", text, news[0].place)


def _nested(fields: Sequence[Field]) -> list[Field]:
    """`address.zip` beside `address` is the same as `zip` inside it."""
    inner: dict[str, list[Field]] = {field.name.lower(): [] for field in fields}
    outer = []
    for field in fields:
        parent, _, rest = field.name.partition(".")
        if rest and parent.lower() in inner:
            inner[parent.lower()].append(replace(field, name=rest))
        else:
            outer.append(field)
    return [replace(f, fields=(*f.fields, *more)) if (more := inner[f.name.lower()]) else f for f in outer]


def _pair(olds: list[Field], news: list[Field]) -> dict[int, int]:
    """Each new field's position, with that of the old field that it continues."""
    pairs: dict[int, int] = {}
    # The last reading finds a declared rename that was undone.
    readings: tuple[tuple[Callable[[Field], str], Callable[[Field], str]], ...] = (
        (lambda f: f.name, lambda f: f.name),
        (lambda f: f.name.lower(), lambda f: f.name.lower()),
        (lambda f: f.name.lower(), _former_name),
        (_former_name, lambda f: f.name.lower()),
    )
    for old_name, new_name in readings:
        taken = set(pairs.values())
        free: dict[str, list[int]] = {}
        for position, old in reversed(list(enumerate(olds))):
            if position not in taken and old_name(old):
                free.setdefault(old_name(old), []).append(position)
        for position, new in enumerate(news):
            if position not in pairs and free.get(new_name(new)):
                pairs[position] = free[new_name(new)].pop()
    return pairs


def _former_name(field: Field) -> str:
    former = (field.renamed_from or "").lower()
    return former if "." in field.name else former.rpartition(".")[2]


def _field_differences(path: str, old: Field, new: Field) -> Iterator[Difference]:
    before, after = (field.type or ("object" if field.fields else None) for field in (old, new))
    if foreign_type(old) and foreign_type(new):
        before, after = foreign_type(old), foreign_type(new)
    if code := type_change(before, after):
        text = f"{path}: {transition('type', before, after)}"
        yield difference(code, path, text, new.place_of("type"), BACKWARD if before is None else None)
    if old.nullable != new.nullable:
        code, text = (
            ("not-null-dropped", "may now be null")
            if new.nullable
            else ("not-null-added", "is now never null")
        )
        yield difference(code, path, f"{path} {text}", new.place_of("nullable"))
    if old.unique != new.unique:
        code, text = (
            ("unique-added", "is now unique") if new.unique else ("unique-dropped", "is no longer unique")
        )
        yield difference(code, path, f"{path} {text}", new.place_of("unique"))
    yield from constraint_differences(path, old, new)
    yield from (in_odcs := list(odcs_differences(path, old.odcs, new.odcs, new.place)))
    edited = [name for name in _DOCUMENTATION if getattr(old, name) != getattr(new, name)]
    if edited := [name for name in edited if name != "odcs" or not (in_odcs or before != after)]:
        yield difference("documentation", path, f"{path}: {shown(edited)} edited", new.place_of(edited[0]))


def _about(field: Field) -> str:
    words = ", ".join(filter(None, (field.type, None if field.nullable else "not null")))
    return f" ({words})" if words else ""
