"""Two sets of contracts: which version follows which, and whether each was raised enough."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple

from seawall.contracts.changes.differences import bump_for, differences, needed_bump
from seawall.contracts.changes.kinds import CLASS_ORDER, Difference, difference
from seawall.contracts.definitions import Compatibility, Definition, in_version_order
from seawall.contracts.versions import BUMPS, Bump, bump_between, bumped
from seawall.core.phrases import grouped

Outcome = Literal["ok", "draft", "added", "not_raised_enough", "lowered", "removed"]
History = Callable[[], Iterable[Definition]]
"""Earlier versions, asked for only when a transitive mode needs them."""


@dataclass(frozen=True)
class VersionPair:
    """A contract version, the one that it follows, and whether it was raised enough."""

    old: Definition | None
    new: Definition | None
    differences: Sequence[Difference]
    outcome: Outcome
    needed: Bump | None = None
    mode: Compatibility | None = None
    forbidden: Sequence[tuple[str, Difference]] = ()
    """What the mode forbids, each with the earlier version that it conflicts with."""

    @property
    def contract(self) -> Definition:
        contract = self.new or self.old
        assert contract is not None
        return contract

    @property
    def is_new_major(self) -> bool:
        return self.old is not None and self.new is not None and self.new.major > self.old.major

    @property
    def passes(self) -> bool:
        return self.outcome in ("ok", "draft", "added")


def incompatibilities(old: Definition, new: Definition, mode: Compatibility) -> list[Difference]:
    direction = mode.removesuffix("_transitive")
    return [d for d in differences(old, new) if direction in d.breaks or (direction == "full" and d.breaks)]


def judge(
    old: Definition, new: Definition, mode: Compatibility | None = None, earlier: History = tuple
) -> VersionPair:
    found = differences(old, new)
    mode = mode or new.compatibility or old.compatibility
    needed, raised = needed_bump(found), bump_between(old.version, new.version)
    forbidden = []
    if mode and needed in ("major", "minor") and old.major == new.major:
        others = {old.version_numbers: old}
        for other in earlier() if mode.endswith("_transitive") else ():
            if other.major == new.major and other.version_numbers < new.version_numbers and other.is_decided:
                others.setdefault(other.version_numbers, other)
        forbidden = [
            (others[numbers].version, conflict)
            for numbers in sorted(others, reverse=True)
            for conflict in incompatibilities(others[numbers], new, mode)
        ]
        needed = "major" if forbidden else needed
    outcome: Outcome = "ok"
    if new.version_numbers < old.version_numbers:
        outcome = "lowered"
    elif needed in ("major", "minor") and (raised is None or BUMPS.index(raised) > BUMPS.index(needed)):
        outcome = "draft" if raised is None and not old.is_decided else "not_raised_enough"
    return VersionPair(old, new, found, outcome, needed, mode, forbidden)


def judge_all(
    olds: Iterable[Definition],
    news: Iterable[Definition],
    mode: Compatibility | None = None,
    history: History = tuple,
) -> list[VersionPair]:
    """One for each contract version, changed or not."""
    pairs: list[VersionPair] = []
    for before, after in _by_source(olds, news):
        earlier = partial(_all_versions, [*before, *after], history)
        pairs += _judge_source(before, after, mode, earlier)
    # The tables of one ODCS contract share its version, so a new major may drop some of them.
    earlier_majors = (pair.old for pair in pairs if pair.is_new_major)
    in_new_major = {(d.place.path, d.version_numbers) for d in earlier_majors if d and d.format == "odcs"}
    for position, pair in enumerate(pairs):
        document = pair.contract.place.path, pair.contract.version_numbers
        if pair.outcome == "removed" and document in in_new_major:
            pairs[position] = replace(pair, outcome="ok")
    return sorted(pairs, key=lambda pair: (pair.contract.source, pair.contract.version_numbers))


def _all_versions(on_hand: list[Definition], history: History) -> list[Definition]:
    names = {contract.source.lower() for contract in on_hand}
    return [*on_hand, *(d for d in history() if d.is_contract and d.source.lower() in names)]


def _judge_source(
    olds: list[Definition], news: list[Definition], mode: Compatibility | None, earlier: History
) -> Iterator[VersionPair]:
    old_by_version, kept = {old.version_numbers: old for old in olds}, {new.version_numbers for new in news}
    # A draft is measured from what was published before it, if anything was.
    published = [old for old in olds if old.is_decided] or olds
    latest = {old.major: old for old in published}
    continued = set(kept)
    for new in news:
        same = old_by_version.get(new.version_numbers)
        if same is not None and (same.is_decided or same == new):
            yield judge(same, new, mode, earlier)
            continue
        old = latest.get(new.major) or (published[-1] if published else None)
        if old is not None and old.version_numbers in kept and old.version_numbers > new.version_numbers:
            old = next((d for d in reversed(published) if d.version_numbers <= new.version_numbers), None)
        if old is None:
            text = f"contract {new.version} added"
            yield VersionPair(None, new, [difference("contract-added", "", text, new.place)], "added")
        else:
            continued.add(old.version_numbers)
            yield judge(old, new, mode, earlier)
    for old in (old for old in latest.values() if old.version_numbers not in continued):
        code = "contract-removed" if old.is_live else "contract-cleared"
        found = [difference(code, "", f"contract {old.version} ({old.status}) deleted", old.place)]
        pair = VersionPair(old, None, found, "ok")
        yield replace(pair, outcome="removed", needed="major") if old.is_live else pair


def _by_source(*sides: Iterable[Definition]) -> Iterator[list[list[Definition]]]:
    """Each source's versions on each side. `orders` is `shop.orders` if no other table has that name."""
    by_name = [grouped((d for d in side if d.is_contract), lambda d: d.source.lower()) for side in sides]
    for table, names in grouped(set[str]().union(*by_name), lambda name: name.rpartition(".")[2]).items():
        for group in [names] if len(names) == 2 and table in names else [[name] for name in names]:
            found = ([d for name in group for d in in_version_order(side.get(name, ()))] for side in by_name)
            yield [sorted(versions, key=lambda d: d.version_numbers) for versions in found]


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


def change_rows(pair: VersionPair) -> list[ChangeRow]:
    conflicts = {found: version for version, found in reversed(pair.forbidden)}
    # A transitive mode may forbid a change that only shows against an older version.
    everything = dict.fromkeys([*pair.differences, *(found for _, found in pair.forbidden)])
    return [
        ChangeRow(
            *(pair.contract.source, version_of(pair.old), version_of(pair.new)),
            *(found.path, found.code, found.change_class),
            "major" if found in conflicts else bump_for(found),
            *(found.text, str(found.place), conflicts.get(found)),
        )
        for found in sorted(everything, key=lambda found: CLASS_ORDER.index(found.change_class))
    ]


def contract_row(pair: VersionPair) -> ContractRow:
    old, new, needed = version_of(pair.old), version_of(pair.new), pair.needed
    least = bumped(old, needed) if old and new and needed else None
    return ContractRow(pair.contract.source, old, new, needed, least, pair.mode, pair.outcome)


def version_of(contract: Definition | None) -> str | None:
    return contract.contract_version if contract else None


def diff_document(pairs: Sequence[VersionPair]) -> dict[str, Any]:
    """What programs read, from `seawall contract diff` and from the HTTP API."""
    return {
        "ok": all(pair.passes for pair in pairs),
        "needed_bump": next((bump for bump in BUMPS if any(pair.needed == bump for pair in pairs)), None),
        "contracts": list(map(contract_row, pairs)),
        "changes": [row for pair in pairs for row in change_rows(pair)],
    }
