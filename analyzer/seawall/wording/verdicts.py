"""Verdicts on contract versions, as the rows that programs read."""

from collections.abc import Sequence
from typing import NamedTuple

from seawall.contracts.changes.differences import bump_for
from seawall.contracts.changes.evolution import Outcome, Verdict
from seawall.contracts.changes.kinds import CLASS_ORDER
from seawall.core.definitions import Definition
from seawall.core.versions import BUMPS, Bump, bumped


class ChangeRow(NamedTuple):
    """One difference between two versions of a contract."""

    source_id: str
    old_version: str | None
    new_version: str | None
    path: str
    code: str
    change_class: str | None
    needed_bump: Bump | None
    text: str
    place: str
    incompatible_with: str | None = None
    """The earlier version, where the compatibility mode forbids the change."""


class ContractRow(NamedTuple):
    """Whether a contract's version was raised enough."""

    source_id: str
    old_version: str | None
    new_version: str | None
    needed_bump: Bump | None
    needed_version: str | None
    compatibility: str | None
    outcome: Outcome


def largest_bump(verdicts: Sequence[Verdict]) -> Bump | None:
    return next((bump for bump in BUMPS if any(verdict.needed == bump for verdict in verdicts)), None)


def change_rows(verdict: Verdict) -> list[ChangeRow]:
    conflicts = {found: version for version, found in reversed(verdict.forbidden)}
    # A transitive mode may forbid a change that only shows against an older version.
    everything = dict.fromkeys([*verdict.differences, *(found for _, found in verdict.forbidden)])
    return [
        ChangeRow(
            *(verdict.contract.source, version_of(verdict.old), version_of(verdict.new)),
            *(found.path, found.code, found.change_class),
            "major" if found in conflicts else bump_for(found),
            *(found.text, str(found.place), conflicts.get(found)),
        )
        for found in sorted(everything, key=lambda found: CLASS_ORDER.index(found.change_class))
    ]


def contract_row(verdict: Verdict) -> ContractRow:
    old, new, needed = version_of(verdict.old), version_of(verdict.new), verdict.needed
    least = bumped(old, needed) if old and new and needed else None
    return ContractRow(verdict.contract.source, old, new, needed, least, verdict.mode, verdict.outcome)


def version_of(contract: Definition | None) -> str | None:
    return contract.contract_version if contract else None
