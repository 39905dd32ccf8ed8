"""Two sets of contracts: which version follows which, and whether each was raised enough."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

from seawall.contracts.changes.differences import bump_for, differences, needed_bump
from seawall.contracts.changes.kinds import CLASS_ORDER, Difference, difference
from seawall.contracts.definitions import Compatibility, Definition
from seawall.contracts.versions import BUMPS, Bump, bump_between, bumped, major, version_numbers

Outcome = Literal["ok", "draft", "added", "not_raised_enough", "lowered", "removed"]
History = Callable[[], Iterable[Definition]]
"""Earlier versions, asked for only when a transitive mode needs them."""


@dataclass(frozen=True)
class VersionPair:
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
    needed, raised = needed_bump(found), bump_between(_version(old), _version(new))
    forbidden = []
    if mode and needed in ("major", "minor") and major(_version(old)) == major(_version(new)):
        others = {_numbers(old): old}
        for other in earlier() if mode.endswith("_transitive") else ():
            is_same_major = _numbers(other)[0] == _numbers(new)[0]
            if is_same_major and _numbers(other) < _numbers(new) and other.is_decided:
                others.setdefault(_numbers(other), other)
        forbidden = [
            (_version(others[numbers]), conflict)
            for numbers in sorted(others, reverse=True)
            for conflict in incompatibilities(others[numbers], new, mode)
        ]
        needed = "major" if forbidden else needed
    outcome: Outcome = "ok"
    if _numbers(new) < _numbers(old):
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
    for before, after in _pair_sources(_by_source(olds), _by_source(news)):
        earlier = partial(_all_versions, [*before, *after], history)
        pairs += _judge_source(before, after, mode, earlier)
    # The tables of one ODCS contract share its version, so a new major may drop some of them.
    in_new_major = {
        (v.old.place.path, _numbers(v.old))
        for v in pairs
        if v.old and v.new and v.old.format == "odcs" and _numbers(v.new)[0] > _numbers(v.old)[0]
    }
    for position, pair in enumerate(pairs):
        if pair.outcome == "removed" and (pair.contract.place.path, _numbers(pair.contract)) in in_new_major:
            pairs[position] = replace(pair, outcome="ok")
    return sorted(pairs, key=lambda pair: (pair.contract.source, _numbers(pair.contract)))


def _all_versions(on_hand: list[Definition], history: History) -> list[Definition]:
    names = {contract.source.lower() for contract in on_hand}
    return [*on_hand, *(d for d in history() if d.is_contract and d.source.lower() in names)]


def _judge_source(
    olds: list[Definition], news: list[Definition], mode: Compatibility | None, earlier: History
) -> Iterator[VersionPair]:
    old_by_version, kept = {_numbers(old): old for old in olds}, set(map(_numbers, news))
    # A draft is measured from what was published before it, if anything was.
    published = [old for old in olds if old.is_decided] or olds
    latest = {_numbers(old)[0]: old for old in published}
    continued = set(kept)
    for new in news:
        same = old_by_version.get(_numbers(new))
        if same is not None and (same.is_decided or same == new):
            yield judge(same, new, mode, earlier)
            continue
        old = latest.get(_numbers(new)[0]) or (published[-1] if published else None)
        if old is not None and _numbers(old) in kept and _numbers(old) > _numbers(new):
            old = next((other for other in reversed(published) if _numbers(other) <= _numbers(new)), None)
        if old is None:
            text = f"contract {_version(new)} added"
            yield VersionPair(None, new, [difference("contract-added", "", text, new.place)], "added")
        else:
            continued.add(_numbers(old))
            yield judge(old, new, mode, earlier)
    for old in (old for old in latest.values() if _numbers(old) not in continued):
        code = "contract-removed" if old.is_live else "contract-cleared"
        found = [difference(code, "", f"contract {_version(old)} ({old.status}) deleted", old.place)]
        pair = VersionPair(old, None, found, "ok")
        yield replace(pair, outcome="removed", needed="major") if old.is_live else pair


def _by_source(definitions: Iterable[Definition]) -> dict[str, list[Definition]]:
    """Lowest version first. A file stands for a dbt contract of the same version."""
    versions: dict[str, dict[tuple[int, ...], Definition]] = {}
    for contract in sorted((d for d in definitions if d.is_contract), key=lambda d: d.format != "dbt"):
        versions.setdefault(contract.source.lower(), {})[_numbers(contract)] = contract
    return {name: [found[numbers] for numbers in sorted(found)] for name, found in versions.items()}


def _pair_sources(
    olds: dict[str, list[Definition]], news: dict[str, list[Definition]]
) -> Iterator[tuple[list[Definition], list[Definition]]]:
    """By id, and then `orders` with `shop.orders` where nothing else has that table's name."""
    by_table: dict[str, list[str]] = {}
    for name in olds.keys() | news.keys():
        by_table.setdefault(name.rpartition(".")[2], []).append(name)
    for table, names in by_table.items():
        for group in [names] if len(names) == 2 and table in names else [[name] for name in names]:
            before, after = (
                sorted((d for name in group for d in side.get(name, ())), key=_numbers)
                for side in (olds, news)
            )
            yield before, after


def _version(contract: Definition) -> str:
    return contract.contract_version or ""


def _numbers(contract: Definition) -> tuple[int, ...]:
    return version_numbers(_version(contract))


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


def largest_bump(pairs: Sequence[VersionPair]) -> Bump | None:
    return next((bump for bump in BUMPS if any(pair.needed == bump for pair in pairs)), None)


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
