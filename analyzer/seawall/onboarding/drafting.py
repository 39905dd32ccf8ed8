"""A contract from a table's columns and, where there is one, its profile. It needs no warehouse."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from seawall.contracts.gate_limits import rounded_up
from seawall.contracts.type_names import unknown_type_name
from seawall.core.definitions import Definition, Field
from seawall.core.schemas import Column, with_nested_fields
from seawall.core.type_text import split_type
from seawall.core.types import matches, parse_type
from seawall.onboarding.column_names import is_identifier, is_own_identifier, looks_personal
from seawall.onboarding.profile import HISTORY_DAYS, ColumnProfile, History, TableProfile, kind_of
from seawall.onboarding.suggested_gates import suggest_gates
from seawall.onboarding.text_patterns import EPOCHS

FIRST_VERSION = "1.0.0"
_ROWS_TO_GUESS_A_KEY = 10
_TYPE_OF_FORMAT = {
    **dict.fromkeys(("iso_timestamp", *EPOCHS), "timestamp"),
    **dict.fromkeys(("iso_date", "local_date"), "date"),
    **dict.fromkeys(("integer", "decimal"), "number"),
    **{name: name for name in ("boolean", "uuid", "json")},
}


@dataclass(frozen=True)
class Notes:
    """What people have written about a table. Column names are in lower case."""

    description: str | None = None
    descriptions: Mapping[str, str] = field(default_factory=dict)
    sensitive_columns: Collection[str] = ()
    is_sensitive: bool = False
    shown_columns: Mapping[str, str] = field(default_factory=dict)
    """Those that are themselves marked `public` or `internal`, each with its mark."""


def personal_columns(source_id: str, columns: Sequence[Column], dialect: str, notes: Notes) -> set[str]:
    """Those that can be told without the data. A struct is personal if a field of it is."""
    return {
        column.name
        for column in columns
        for part in with_nested_fields([column], dialect)
        if column.name.lower() not in notes.shown_columns
        and (
            notes.is_sensitive
            or part.name.lower() in notes.sensitive_columns
            or looks_personal(part.name, source_id)
        )
    }


def draft_contract(
    source_id: str,
    columns: Sequence[Column],
    dialect: str,
    profile: TableProfile | None = None,
    notes: Notes | None = None,
) -> Definition:
    profile, notes = profile or TableProfile(), notes or Notes()
    personal = personal_columns(source_id, columns, dialect, notes)
    personal |= {name for name, measured in profile.columns.items() if measured.is_personal}
    fields = []
    for column in columns:
        declared = Field(
            name=column.name,
            type=written_type(column.data_type, dialect, hide_labels=column.name in personal),
            nullable=column.is_nullable,
            description=notes.descriptions.get(column.name.lower()),
            sensitivity="personal"
            if column.name in personal
            else notes.shown_columns.get(column.name.lower()),
        )
        measured = profile.columns.get(column.name)
        fields.append(_with_observations(declared, measured) if measured else declared)

    key = _primary_key(source_id, [column.name for column in columns], profile)
    kinds = {column.name: kind_of(column.data_type, dialect) for column in columns}
    history = profile.history
    is_loading = history is not None and bool(history.busy_days or history.is_arrival_time)
    return Definition(
        source=source_id,
        contract_version=FIRST_VERSION,
        status="documented_legacy",
        description=notes.description,
        primary_key=(key,) if key else (),
        load_time_column=history.column if history and is_loading else None,
        fields=tuple(fields),
        guarantees=_guarantees(history) if history else {},
        quality_gates=tuple(suggest_gates(profile, kinds, key)),
    )


def written_type(data_type: str | None, dialect: str, *, hide_labels: bool = False) -> str | None:
    """The closest spelling that Seawall knows and that matches the column."""
    if not data_type or '"NULL"' in data_type:
        return None
    _, name, parameters, shape = split_type(data_type)
    actual = parse_type(data_type, dialect)
    suffix = "".join(f"[{size or ''}]" for size in shape)
    spellings = [data_type, name + suffix, f'"{name}"{f"({parameters})" if parameters else ""}{suffix}']
    for spelling in spellings[1:] if hide_labels and actual.labels else spellings:
        if unknown_type_name(spelling) is None and matches(parse_type(spelling, dialect), actual):
            return spelling
    return None


def _with_observations(declared: Field, profile: ColumnProfile) -> Field:
    observed = replace(
        declared,
        observed_null_rate=_share(profile.rows - profile.filled, profile.rows),
        observed_values=profile.values,
        observed_min=profile.min,
        observed_max=profile.max,
    )
    formats = dict(sorted(profile.formats.items(), key=lambda item: -item[1]))
    # Free text has the odd value that looks like a number, which makes it no mixed column.
    if sum(count for name, count in formats.items() if name in _TYPE_OF_FORMAT) < max(profile.filled / 10, 1):
        return observed
    observed = replace(observed, observed_formats={n: _share(c, profile.filled) for n, c in formats.items()})
    if len({"integer" if name == "decimal" else name for name in formats} - {"blank"}) < 2:
        return observed
    types = dict.fromkeys(_TYPE_OF_FORMAT[name] for name in formats if name in _TYPE_OF_FORMAT)
    return replace(observed, type=f"union[{', '.join(types)}, string]")


def _share(count: int, total: int) -> float | None:
    """Rounded, but to 0 or 1 only if it is exactly that."""
    if not total:
        return None
    return count / total if count in (0, total) else min(max(round(count / total, 4), 0.0001), 0.9999)


def _primary_key(source_id: str, names: list[str], profile: TableProfile) -> str | None:
    """Any column can be unique by chance, so its name or its place must agree."""
    unique = [name for name in names if name in profile.columns and profile.columns[name].is_unique]
    own = [name for name in unique if is_own_identifier(name, source_id)]
    leading = [name for name in unique if name == names[0] and is_identifier(name)]
    return next(iter(own or (leading if profile.rows >= _ROWS_TO_GUESS_A_KEY else [])), None)


def _guarantees(history: History) -> dict[str, str]:
    if not history.busy_days:
        silence = f"none: no rows by {history.column} in the last {HISTORY_DAYS} days"
        return {"freshness": silence, "volume": silence}
    wait = rounded_up(max(history.longest_gap_minutes or 0, history.age_minutes or 0))
    counts = [day.rows for day in history.whole_days or history.busy_days]
    days = f"{len(counts)} days" if len(counts) > 1 else "one day"
    return {
        "freshness": f"best effort, typically <= {wait}",
        "volume": f"no enforced bound; typically {median(counts):.0f} rows a day "
        f"({min(counts)} to {max(counts)} over {days})",
    }
