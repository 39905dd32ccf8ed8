"""What a contract asks of a change, the steps that announce one, and the edits that record them."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Literal, NamedTuple

from seawall.contracts.binding import BoundSource
from seawall.contracts.definitions import Announcement, Definition, SignOff
from seawall.contracts.type_names import unknown_type_name
from seawall.contracts.versions import bumped, major, version_numbers
from seawall.core.errors import InputError, did_you_mean
from seawall.core.rules import class_of
from seawall.core.tables import resolve_names
from seawall.core.types import keeps_every_value, matches, parse_type

StepKind = Literal["drop", "rename", "retype", "nullable", "not_null", "add", "rename_table", "retire"]
_LISTS: tuple[StepKind, ...] = ("drop", "nullable", "not_null", "add")
_MAPPINGS: tuple[StepKind, ...] = ("rename", "retype")
_SEED_KINDS: dict[StepKind, str] = {
    "drop": "column_drop",
    "rename": "certain_rename",
    "retype": "type_break",
    "nullable": "not_null_dropped",
    "not_null": "not_null_added",
    "add": "contract_mismatch",
    "rename_table": "table_drop",
    "retire": "table_drop",
}
"""What dbt would record for each step. A new field is announced only if it breaks a message's format."""
_LONGEST_DAYS = 36_500


class Step(NamedTuple):
    kind: StepKind
    column: str = ""
    target: str = ""
    """The new name or type."""

    def __str__(self) -> str:
        return f"{self.kind} {self.argument}".strip()

    @property
    def argument(self) -> str:
        return "=".join(filter(None, (self.column, self.target)))

    @property
    def flag(self) -> str:
        return f"--{self.kind.replace('_', '-')} {self.argument and shlex.quote(self.argument)}".strip()

    @property
    def subject(self) -> tuple[str, str]:
        return self.kind, self.column.lower()

    def is_named_in(self, texts: Iterable[str]) -> bool:
        return _folded(str(self)) in map(_folded, texts)

    def covers(self, made: "Step", dialect: str) -> bool:
        """Whether announcing this step warned of the one that was made."""
        if self.subject != made.subject:
            return False
        is_same_type = self.kind == "retype" and matches(
            parse_type(self.target, dialect), parse_type(made.target, dialect)
        )
        return is_same_type or _folded(self.target) == _folded(made.target)


def steps_of(announced: Announcement) -> list[Step]:
    steps = [Step(kind, column) for kind in _LISTS for column in getattr(announced, kind)]
    steps += [
        Step(kind, str(column), str(target))
        for kind in _MAPPINGS
        for column, target in getattr(announced, kind).items()
    ]
    steps += [Step("rename_table", target=announced.rename_table)] if announced.rename_table else []
    return [*steps, Step("retire")] if announced.retire else steps


def _with_steps(announced: Announcement, steps: Iterable[Step]) -> Announcement:
    """A step takes the place of one of its kind for the same column."""
    merged = {step.subject: step for step in (*steps_of(announced), *steps)}.values()

    def targets(kind: StepKind) -> dict[str, str]:
        return {step.column: step.target for step in merged if step.kind == kind}

    return replace(
        announced,
        drop=tuple(targets("drop")),
        nullable=tuple(targets("nullable")),
        not_null=tuple(targets("not_null")),
        add=tuple(targets("add")),
        rename=targets("rename"),
        retype=targets("retype"),
        rename_table=targets("rename_table").get(""),
        retire=bool(targets("retire")),
    )


def _folded(text: str) -> str:
    return "".join(text.lower().split())


class Terms(NamedTuple):
    kind: str
    non_breaking_notice: timedelta | None
    breaking_notice: timedelta | None
    """None where no announcement is needed."""
    consumers: tuple[str, ...]

    def notice(self, change_class: str) -> timedelta | None:
        return self.breaking_notice if change_class == "breaking" else self.non_breaking_notice


def terms_of(source: BoundSource) -> Terms:
    """A vendor gives no notice, so its contract needs none unless it sets a period."""
    kind = source.registry.get("kind", "internal")
    in_force = _in_force(source)

    def period(key: str, default: int, unit: timedelta) -> timedelta | None:
        written = [getattr(d, key) for d in in_force if getattr(d, key) is not None]
        if not written and kind != "internal":
            return None
        return min(max(written, default=default), timedelta(days=_LONGEST_DAYS) // unit) * unit

    consumers = {consumer.name.lower(): consumer.name for d in in_force for consumer in d.consumers}
    return Terms(
        kind,
        period("non_breaking_notice_hours", 48, timedelta(hours=1)),
        period("breaking_notice_days", 14, timedelta(days=1)),
        tuple(consumers.values()),
    )


def announcements_of(source: BoundSource, *, spent: bool = False) -> list[Announcement]:
    """One is spent when a contract reaches its version."""
    live = source.live_contracts
    reached = version_numbers(live[-1].contract_version or "") if live else ()
    return [
        announced
        for definition in _in_force(source)
        for announced in definition.announcements
        if (version_numbers(announced.version) <= reached) == spent
    ]


def announced_renames(source: BoundSource) -> dict[str, str]:
    steps = (step for announced in announcements_of(source) for step in steps_of(announced))
    return {step.column: step.target for step in steps if step.kind == "rename"}


def _in_force(source: BoundSource) -> list[Definition]:
    """The live contracts, and the registry's entries."""
    return [*source.live_contracts, *(d for d in source.definitions if not d.is_contract)]


def spoken(period: timedelta) -> str:
    hours = period // timedelta(hours=1)
    count, unit = (hours // 24, "day") if hours > 48 and hours % 24 == 0 else (hours, "hour")
    return f"{count} {unit}{'s' * (count != 1)}"


def pending(contract: Definition) -> list[Announcement]:
    reached = version_numbers(contract.contract_version or "")
    return [a for a in contract.announcements if version_numbers(a.version) > reached]


def checked_step(contract: Definition, step: Step) -> Step:
    """With the column as the contract spells it. A slip would otherwise show only after the notice."""
    if not step.column or step.kind == "add":
        return step
    paths = dict(contract.field_paths())
    if (path := resolve_names([step.column], paths).get(step.column)) is None:
        fix = did_you_mean(step.column, paths) or " A column outside the contract needs no announcement."
        raise InputError(f"{step.flag}: the contract has no column '{step.column}'.{fix}")
    if step.kind == "retype" and unknown_type_name(step.target) is not None:
        raise InputError(f"{step.flag}: '{step.target}' is no known type. Write it as the contract would.")
    return step._replace(column=path)


def is_breaking(contract: Definition, step: Step, dialect: str | None) -> bool:
    """As the check will class it, once it is made."""
    kind = _SEED_KINDS[step.kind]
    if step.kind == "retype":
        field = dict(contract.field_paths()).get(step.column)
        old, new = (parse_type(text or "", dialect or "any") for text in (field and field.type, step.target))
        if new.labels and field and not old.labels:
            is_wider = new.labels >= set(map(str, field.accepted_values or ()))
        else:
            is_wider = keeps_every_value(old, new)
        kind = "type_widen" if is_wider else kind
    return class_of(kind) == "breaking"


def add_announcement(
    contract: Definition, steps: Sequence[Step], details: Announcement, *, breaks: bool
) -> tuple[Definition, Announcement]:
    """Adds to the open announcement of that version, if there is one. `details.version` may be empty."""
    current = contract.contract_version or ""
    least = bumped(current, "major" if breaks else "minor")
    if not steps:
        earlier = _find_announcement(contract, details.version or None)
    else:
        version = details.version or least
        if version_numbers(version) <= version_numbers(current) or (
            breaks and major(version) <= major(current)
        ):
            kind = "a breaking change" if breaks else "a change"
            raise InputError(f"Version {version} is too low for {kind} to {current}. Use {least} or higher.")
        same = (a for a in pending(contract) if version_numbers(a.version) == version_numbers(version))
        earlier = next(same, replace(details, version=version))
    new = replace(
        _with_steps(earlier, steps),
        migration_window=details.migration_window or earlier.migration_window,
        rollback_plan=details.rollback_plan or earlier.rollback_plan,
        reason=details.reason or earlier.reason,
    )
    return _with_announcement(contract, earlier, new), new


def add_sign_off(
    contract: Definition, version: str | None, given: SignOff
) -> tuple[Definition, Announcement]:
    earlier = _find_announcement(contract, version)
    others = (other for other in earlier.sign_offs if other.consumer.lower() != given.consumer.lower())
    new = replace(earlier, sign_offs=(*others, replace(given, covers=tuple(map(str, steps_of(earlier))))))
    return _with_announcement(contract, earlier, new), new


def _find_announcement(contract: Definition, version: str | None) -> Announcement:
    """Without a version: the only open one, or the only one for a new major version."""
    found = everything = pending(contract)
    if version is not None:
        found = [a for a in everything if version_numbers(a.version) == version_numbers(version)]
    elif len(found) > 1:
        found = [a for a in found if major(a.version) > major(contract.contract_version or "")]
    if len(found) == 1:
        return found[0]
    if everything:
        versions = " or ".join(announced.version for announced in everything)
        raise InputError(f"Say which open announcement of {contract.source} is meant: --version {versions}.")
    raise InputError(
        f"{contract.source} has no open announcement. List the changes with `seawall contract announce`, "
        "as in --drop COLUMN, or give it the inputs, as in --migrations DIR."
    )


def after_release(
    old: Definition, new: Definition, made: Sequence[Step], dialect: str, *, is_asked: bool
) -> Definition:
    """An announcement whose version went to other changes moves on to the next, and keeps its notice."""
    version = new.contract_version or ""

    def moved(announced: Announcement) -> Announcement:
        is_overtaken = announced in pending(old) and announced not in pending(new)
        # The change may be one that no field shows, such as a column that was replaced.
        is_meant = is_asked and not made
        if not is_overtaken or is_meant or _delivers(announced, made, dialect):
            return announced
        is_major = major(announced.version) > major(old.contract_version or "")
        return replace(announced, version=bumped(version, "major" if is_major else "minor"))

    return replace(new, announcements=tuple(map(moved, new.announcements)))


def announced_version(contract: Definition, made: Sequence[Step], dialect: str) -> str | None:
    """The version under which these steps were announced."""
    versions = (announced.version for announced in pending(contract) if _delivers(announced, made, dialect))
    return max(versions, key=version_numbers, default=None)


def _delivers(announced: Announcement, made: Sequence[Step], dialect: str) -> bool:
    return any(step.covers(other, dialect) for step in steps_of(announced) for other in made)


def _with_announcement(contract: Definition, earlier: Announcement, new: Announcement) -> Definition:
    listed = (
        contract.announcements if earlier in contract.announcements else (*contract.announcements, earlier)
    )
    return replace(contract, announcements=tuple(new if a == earlier else a for a in listed))
