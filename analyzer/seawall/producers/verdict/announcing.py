"""A contract with one more announcement, sign-off or bypass."""

from collections.abc import Sequence
from dataclasses import replace

from seawall.contracts.definitions import Announcement, Change, Definition, SignOff
from seawall.contracts.type_names import unknown_type_name
from seawall.contracts.versions import bumped, major, version_numbers
from seawall.core.errors import InputError, did_you_mean
from seawall.core.tables import resolve_names
from seawall.core.types import keeps_every_value, parse_type
from seawall.producers.verdict.steps import Step, steps_of, with_steps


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
    if step.kind != "retype":
        return step.kind != "not_null"
    field = dict(contract.field_paths()).get(step.column)
    old, new = (parse_type(text or "", dialect or "any") for text in (field and field.type, step.target))
    if new.labels and field and not old.labels:
        return not new.labels >= set(map(str, field.accepted_values or ()))
    return not keeps_every_value(old, new)


def announce(
    contract: Definition, steps: Sequence[Step], details: Announcement, *, breaks: bool
) -> tuple[Definition, Announcement]:
    """Adds to the open announcement of that version, if there is one. `details.version` may be empty."""
    current = contract.contract_version or ""
    least = bumped(current, "major" if breaks else "minor")
    if not steps:
        earlier = find_announcement(contract, details.version or None)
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
        with_steps(earlier, steps),
        migration_window=details.migration_window or earlier.migration_window,
        rollback_plan=details.rollback_plan or earlier.rollback_plan,
        reason=details.reason or earlier.reason,
    )
    return _with_announcement(contract, earlier, new), new


def sign_off(contract: Definition, version: str | None, given: SignOff) -> tuple[Definition, Announcement]:
    earlier = find_announcement(contract, version)
    others = (other for other in earlier.sign_offs if other.consumer.lower() != given.consumer.lower())
    new = replace(earlier, sign_offs=(*others, replace(given, covers=tuple(map(str, steps_of(earlier))))))
    return _with_announcement(contract, earlier, new), new


def find_announcement(contract: Definition, version: str | None) -> Announcement:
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


def logged(contract: Definition, decision: Change, text: str) -> Definition:
    if contract.contract_version is None:
        return contract
    entry = replace(decision, version=contract.contract_version, change=text)
    return replace(contract, changes=(*contract.changes, entry))


def _with_announcement(contract: Definition, earlier: Announcement, new: Announcement) -> Definition:
    listed = (
        contract.announcements if earlier in contract.announcements else (*contract.announcements, earlier)
    )
    return replace(contract, announcements=tuple(new if a == earlier else a for a in listed))
