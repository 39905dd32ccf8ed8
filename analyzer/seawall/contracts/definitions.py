"""Contracts and registry entries as people write them. Every format loads into these.

An attribute made by `key()` is a key of the compact format, under the same name.
`formats/keys.py` reads each kind of value.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from seawall.contracts.versions import version_numbers
from seawall.core.errors import NOWHERE, Place

Scalar = str | int | float | bool | None
ContractFormat = Literal["compact", "legacy", "odcs", "dbt"]
Status = Literal["draft", "review", "published", "documented_legacy", "deprecated", "retired"]
Compatibility = Literal[
    "backward", "forward", "full", "none", "backward_transitive", "forward_transitive", "full_transitive"
]
LIVE_STATUSES: tuple[Status, ...] = ("published", "documented_legacy", "deprecated")
_SHOWN = ("public", "internal")


def key(kind: str | type, default: Any = None, *aliases: str) -> Any:
    """`kind` names a kind of value, or is the class of a list's items."""
    metadata = {"kind": kind, "aliases": aliases}
    if default == {}:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True, kw_only=True)
class Written:
    """Where a thing and each of its keys stand. Two things that differ only in this are equal."""

    place: Place = field(default=NOWHERE, compare=False, repr=False)
    places: Mapping[str, Place] = field(default_factory=dict, compare=False, repr=False)

    def place_of(self, name: str) -> Place:
        return self.places.get(name, self.place)


@dataclass(frozen=True, kw_only=True)
class Field(Written):
    name: str = key("name", "")
    """As the warehouse has it: an ODCS `physicalName`."""
    type: str | None = key("type", None, "data_type")
    nullable: bool = key("boolean", True)
    description: str | None = key("text", None, "note", "notes")
    unique: bool = key("boolean", False)
    accepted_values: tuple[Scalar, ...] | None = key("scalars")
    min: Scalar = key("bound")
    max: Scalar = key("bound")
    exclusive_min: Scalar = key("bound")
    exclusive_max: Scalar = key("bound")
    min_length: int | None = key("count")
    max_length: int | None = key("count")
    pattern: str | None = key("pattern")
    observed_null_rate: float | None = key("rate")
    observed_values: tuple[Scalar, ...] | None = key("scalars")
    observed_min: Scalar = key("bound")
    observed_max: Scalar = key("bound")
    observed_formats: Mapping[str, Any] = key("mapping", {})
    """The share of a text column's values in each representation."""
    sensitivity: str | None = key("text")
    business_rules: tuple[str, ...] = key("texts", ())
    examples: tuple[Any, ...] = key("list", ())
    renamed_from: str | None = key("name")
    derived_from: str | Mapping[str, Scalar] | None = key("derivation")
    """What this version's readers get once the column is gone: another one, or `{"value": ...}`."""
    fields: tuple["Field", ...] = key("fields", ())
    """Of a struct, or of the structs in a list."""
    odcs: Mapping[str, Any] = key("mapping", {})
    """What ODCS said that has no key here, kept so that an export loses nothing."""


@dataclass(frozen=True, kw_only=True)
class Gate(Written):
    name: str = key("name", "")
    check: str = key("check", "")
    columns: tuple[str, ...] = key("texts", (), "column")
    layer: Literal["raw", "curated"] = key("layer", "raw")
    mode: Literal["observe", "block"] = key("mode", "observe")
    threshold: Scalar = key("bound")
    warn_threshold: Scalar = key("bound")
    block_threshold: Scalar = key("bound")
    window: str | None = key("text")
    """Judge only the rows loaded this recently."""
    min: Scalar = key("bound")
    max: Scalar = key("bound")
    values: tuple[Scalar, ...] | None = key("scalars")
    pattern: str | None = key("pattern")
    type: str | None = key("type")
    """For `parses`, where the field's own type is not the one to parse the values as."""
    query: str | None = key("text")
    description: str | None = key("text", None, "note", "notes")
    odcs: Mapping[str, Any] = key("mapping", {})


@dataclass(frozen=True, kw_only=True)
class Change(Written):
    """A decision: a new version, or a move in the lifecycle."""

    version: str = key("version", "")
    date: str | None = key("date")
    change: str | None = key("text", None, "description")
    reason: str | None = key("text")
    by: str | None = key("text", None, "author")
    status: Status | None = key("status")
    resolves: tuple[str, ...] = key("texts", ())
    """The ids of the events that this version adopts."""


@dataclass(frozen=True, kw_only=True)
class Consumer(Written):
    name: str = key("name", "", "team")
    contact: str | None = key("text")
    identities: tuple[str, ...] = key("texts", ())
    """The users, roles, application names and query tags that it goes by in a query log."""
    version: str | None = key("version")
    """The pinned version. `1` is the live 1.x."""
    columns: tuple[str, ...] = key("texts", ())
    """The columns that the consumer reads. Empty means that nobody has said."""


@dataclass(frozen=True, kw_only=True)
class SignOff(Written):
    consumer: str = key("name", "")
    covers: tuple[str, ...] = key("texts", ())
    """The changes that were listed when the consumer agreed."""
    date: str | None = key("date")
    by: str | None = key("text")


@dataclass(frozen=True, kw_only=True)
class Announcement(Written):
    """What a later version will change. It is spent once the contract reaches that version."""

    version: str = key("version", "")
    drop: tuple[str, ...] = key("texts", ())
    rename: Mapping[str, Any] = key("mapping", {})
    retype: Mapping[str, Any] = key("mapping", {})
    nullable: tuple[str, ...] = key("texts", ())
    not_null: tuple[str, ...] = key("texts", ())
    add: tuple[str, ...] = key("texts", ())
    rename_table: str | None = key("name")
    retire: bool = key("boolean", False, "drop_table")
    migration_window: str | None = key("text")
    rollback_plan: str | None = key("text")
    date: str | None = key("date")
    """For people. Notice is counted from git's history."""
    reason: str | None = key("text")
    by: str | None = key("text")
    sign_offs: tuple[SignOff, ...] = key(SignOff, ())


@dataclass(frozen=True, kw_only=True)
class EmergencyBypass(Written):
    reason: str | None = key("text")
    producer_approval: str | None = key("text")
    consumer_approval: str | None = key("text")
    fix_by: str = key("time", "")
    date: str | None = key("date")
    by: str | None = key("text")


@dataclass(frozen=True, kw_only=True)
class Definition(Written):
    """A registry entry, a contract version, or both."""

    format: ContractFormat = field(default="compact", compare=False)
    source: str = key("name", "")
    """A source id, or a table's name."""
    contract_version: str | None = key("version")
    status: Status = key("status", "published")
    sunset_date: str | None = key("date")
    registry: Mapping[str, Any] = field(default_factory=dict)
    """The registry keys that were written, with their values in the usual spelling."""
    implied_keys: frozenset[str] = field(default=frozenset(), compare=False)
    """Registry keys that were only inferred, as an owner is from an ODCS team. Any other entry's win."""
    description: str | None = key("text")
    domain: str | None = key("text")
    tags: tuple[str, ...] = key("texts", ())
    sensitivity: str | None = key("text")
    retention: str | None = key("text")
    usage: str | None = key("text")
    limitations: str | None = key("text", None, "usage_limits")
    provenance: str | None = key("text")
    business_rules: tuple[str, ...] = key("texts", ())
    compatibility: Compatibility | None = key("compatibility")
    additional_fields: bool = key("boolean", True)
    primary_key: tuple[str, ...] = key("texts", ())
    load_time_column: str | None = key("name")
    """When each row arrived. Freshness and daily volume are measured by it."""
    fields: tuple[Field, ...] = key("fields", ())
    guarantees: Mapping[str, Any] = key("mapping", {})
    """Such as `freshness` and `volume`, usually as text."""
    load_time_zone: str | None = key("text")
    gate_window: str | None = key("text")
    on_gate_failure: Literal["hold_table", "quarantine_rows"] | None = key("gate_action")
    max_quarantine_share: float | None = key("rate")
    quality_gates: tuple[Gate, ...] = key(Gate, ())
    examples: tuple[Mapping[str, Any], ...] = key("rows", ())
    consumers: tuple[Consumer, ...] = key(Consumer, (), "consumers_known")
    non_breaking_notice_hours: int | None = key("count")
    breaking_notice_days: int | None = key("count")
    announcements: tuple[Announcement, ...] = key(Announcement, ())
    bypasses: tuple[EmergencyBypass, ...] = key(EmergencyBypass, ())
    changes: tuple[Change, ...] = key(Change, ())
    odcs: Mapping[str, Any] = key("mapping", {})

    @property
    def is_contract(self) -> bool:
        return self.contract_version is not None

    @property
    def is_decided(self) -> bool:
        """Whether it is past review."""
        return self.status not in ("draft", "review")

    @property
    def is_live(self) -> bool:
        return self.is_contract and self.status in LIVE_STATUSES

    def field_paths(self) -> Iterator[tuple[str, Field]]:
        """Every field at every depth, parents first, with its path: `address.zip`."""
        return _paths(self.fields, "")

    @property
    def version(self) -> str:
        """Empty for a registry entry."""
        return self.contract_version or ""

    @property
    def version_numbers(self) -> tuple[int, ...]:
        return version_numbers(self.version)

    @property
    def major(self) -> int:
        return self.version_numbers[0]


def _paths(fields: tuple[Field, ...], prefix: str) -> Iterator[tuple[str, Field]]:
    for member in fields:
        yield prefix + member.name, member
        yield from _paths(member.fields, f"{prefix}{member.name}.")


def nested(fields: Sequence[Field]) -> list[Field]:
    """`address.zip` beside `address` becomes `zip` inside it. Only this level is changed."""
    inner: dict[str, list[Field]] = {member.name.lower(): [] for member in fields}
    outer = []
    for member in fields:
        parent, _, rest = member.name.partition(".")
        if rest and parent.lower() in inner:
            inner[parent.lower()].append(replace(member, name=rest))
        else:
            outer.append(member)
    return [replace(f, fields=(*f.fields, *more)) if (more := inner[f.name.lower()]) else f for f in outer]


def in_version_order(definitions: Iterable[Definition]) -> list[Definition]:
    """One source's contracts, lowest first. A file stands for a dbt contract of the same version."""
    files_last = sorted(definitions, key=lambda definition: definition.format != "dbt")
    versions = {d.version_numbers: d for d in files_last if d.is_contract}
    return [versions[numbers] for numbers in sorted(versions)]


def shown_fields(marks: Iterable[tuple[str, object]]) -> dict[str, str]:
    """From every name and `sensitivity` that is written: the fields that are public or internal wherever
    they or their members are marked, by name in lower case. A table's own mark allows nothing."""
    said = [(name.lower(), str(mark).strip().lower()) for name, mark in marks if mark]
    private = [f"{name}." for name, mark in said if mark not in _SHOWN]
    return {name: mark for name, mark in said if not any(path.startswith(f"{name}.") for path in private)}
