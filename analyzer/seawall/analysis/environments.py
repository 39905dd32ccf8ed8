"""Where the sources' live schemas and contract versions differ between two targets."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from seawall.core.names import resolve_names
from seawall.core.schemas import Column, LiveTable, TableState, UnreadableTable, with_nested_fields
from seawall.core.types import keeps_every_value, parse_type

Kind = Literal["missing_table", "missing_column", "type", "nullability", "contract_version", "not_compared"]


@dataclass(frozen=True)
class Environment:
    name: str
    dialect: str
    tables: dict[str, TableState]
    """By source id."""
    versions: dict[str, list[str]] = field(default_factory=dict)
    """The live contract versions of each source in the record."""
    no_record: str | None = None
    """Why there are no versions."""


class Difference(NamedTuple):
    source_id: str | None
    kind: Kind
    column_name: str | None
    in_target: str | None
    in_other: str | None
    detail: str | None = None
    """For `not_compared`: what was not, and why."""


def compare_environments(ours: Environment, theirs: Environment) -> list[Difference]:
    found = [
        _not_compared(None, f"contract versions: {side.no_record}")
        for side in (ours, theirs)
        if side.no_record
    ]
    has_records = not found
    for source_id in sorted({*ours.tables, *theirs.tables}):
        found += _table_differences(source_id, ours, theirs)
        if has_records:
            found += _version_differences(source_id, ours, theirs)
    return found


def _not_compared(source_id: str | None, detail: str) -> Difference:
    return Difference(source_id, "not_compared", None, None, None, detail)


def _version_differences(source_id: str, ours: Environment, theirs: Environment) -> Iterator[Difference]:
    here, there = (", ".join(side.versions.get(source_id, [])) for side in (ours, theirs))
    if here != there:
        yield Difference(source_id, "contract_version", None, here or "none", there or "none")


def _table_differences(source_id: str, ours: Environment, theirs: Environment) -> Iterator[Difference]:
    unknown = UnreadableTable("the source is not watched there")
    here, there = (side.tables.get(source_id, unknown) for side in (ours, theirs))
    if isinstance(here, LiveTable) and isinstance(there, LiveTable):
        yield from _column_differences(source_id, here, there, (ours.dialect, theirs.dialect))
        return
    reasons = [
        f"schema in {side.name}: {state.reason}"
        for side, state in ((ours, here), (theirs, there))
        if isinstance(state, UnreadableTable)
    ]
    if reasons:
        yield from (_not_compared(source_id, reason) for reason in reasons)
    elif isinstance(here, LiveTable) or isinstance(there, LiveTable):
        shown = ["present" if isinstance(state, LiveTable) else "missing" for state in (here, there)]
        yield Difference(source_id, "missing_table", None, shown[0], shown[1])
    else:
        yield _not_compared(source_id, "schema: neither target has the table")


def _column_differences(
    source_id: str, ours: LiveTable, theirs: LiveTable, dialects: tuple[str, str]
) -> Iterator[Difference]:
    here = {column.name: column for column in with_nested_fields(ours.columns, dialects[0])}
    there = {column.name: column for column in with_nested_fields(theirs.columns, dialects[1])}
    # Warehouses fold case differently. An exact match goes first, so that no column is paired twice.
    pairs = {name: name for name in here if name in there}
    pairs |= resolve_names([name for name in here if name not in pairs], there.keys() - pairs.keys())
    paired = set(pairs.values())
    for name, column in here.items():
        if name not in pairs:
            if column.parent is None or _shows_fields(there.get(pairs.get(column.parent, "")), dialects[1]):
                yield Difference(source_id, "missing_column", name, column.data_type, "missing")
            continue
        other = there[pairs[name]]
        if not _is_same_type(column, other, dialects):
            yield Difference(source_id, "type", name, column.data_type, other.data_type)
        if column.is_nullable != other.is_nullable:
            yield Difference(source_id, "nullability", name, _nullability(column), _nullability(other))
    parents = {other: here[name] for name, other in pairs.items()}
    for name, other in there.items():
        is_comparable = other.parent is None or _shows_fields(parents.get(other.parent), dialects[0])
        if name not in paired and is_comparable:
            yield Difference(source_id, "missing_column", name, "missing", other.data_type)


def _shows_fields(column: Column | None, dialect: str) -> bool:
    return column is not None and bool(parse_type(column.data_type or "", dialect).fields)


def _is_same_type(ours: Column, theirs: Column, dialects: tuple[str, str]) -> bool:
    here, there = (
        parse_type(ours.data_type or "", dialects[0]),
        parse_type(theirs.data_type or "", dialects[1]),
    )
    if here.fields and there.fields:
        # Their fields are compared one by one.
        return (here.type_name, here.array_shape) == (there.type_name, there.array_shape)
    if here.has_fields or there.has_fields:
        return ours.data_type == theirs.data_type
    return keeps_every_value(here, there) and keeps_every_value(there, here)


def _nullability(column: Column) -> str:
    return "nullable" if column.is_nullable else "not null"
