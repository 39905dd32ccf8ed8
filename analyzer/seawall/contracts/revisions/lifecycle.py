"""The moves of a contract from draft to retired."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from seawall.contracts.binding import BoundSource
from seawall.contracts.completeness import incompleteness
from seawall.contracts.spellings.writing import to_yaml
from seawall.core.definitions import Change, Definition, Status
from seawall.core.errors import InputError
from seawall.core.versions import major, version_numbers

MOVES: dict[Status, tuple[Status, ...]] = {
    "draft": ("review",),
    "review": ("published", "draft"),
    "published": ("deprecated",),
    "documented_legacy": ("published", "deprecated"),
    "deprecated": ("retired",),
    "retired": (),
}
VERBS: dict[Status, str] = {
    "draft": "draft",
    "review": "review",
    "published": "publish",
    "deprecated": "deprecate",
    "retired": "retire",
}


def contracts_of(source: BoundSource) -> list[Definition]:
    if not source.contracts:
        raise InputError(
            f"{source.source_id} has no contract. Write one with `seawall contract infer {source.source_id}`."
        )
    return source.contracts


def find_version(contracts: Iterable[Definition], version: str) -> Definition | None:
    wanted = version_numbers(version)
    return next((c for c in contracts if version_numbers(c.contract_version or "") == wanted), None)


def contract_to_bump(source: BoundSource, *, may_be_retired: bool = False) -> Definition:
    """The highest live version, else the highest."""
    contract = (source.live_contracts or contracts_of(source))[-1]
    if contract.status == "retired" and not may_be_retired:
        raise InputError(
            f"{contract.place_of('status')}: {source.source_id} {contract.contract_version} is retired. "
            f"`seawall contract bump --restore {contract.contract_version}` republishes it."
        )
    return contract


def kept_beside(
    old: Definition, new: Definition, sunset: str, folder: Path
) -> tuple[Definition, Path, bytes]:
    """`new` as the published successor, and a file in which `old` stays live, deprecated."""
    version = old.contract_version or ""
    if not old.is_live:
        raise InputError(f"{old.source} {version} is {old.status}, so --keep-old has nothing to keep live.")
    if major(version) == major(new.contract_version or ""):
        raise InputError(
            f"--keep-old needs a new major version, and {new.contract_version} is none. Use --major."
        )
    what = f"{old.status} -> deprecated, sunset on {sunset}"
    entry = replace(new.changes[-1], version=version, change=what, status="deprecated", resolves=())
    # The registry entry and the pins stay with the successor, so that each is written in one place.
    old = replace(old, consumers=tuple(replace(consumer, version=None) for consumer in old.consumers))
    kept = replace(old, status="deprecated", sunset_date=sunset, registry={}, changes=(*old.changes, entry))
    name = re.sub(r"[^\w.-]", "_", old.source).lstrip(".") + f".v{major(version)}"
    path = (folder if old.spelling == "dbt" else Path(old.place.path).parent) / (
        f"{name}.odcs.yaml" if old.spelling == "odcs" else f"{name}.yml"
    )
    if path.exists():
        raise InputError(f"{path}: --keep-old would write over this file. Move it first.")
    if new.status == "deprecated":
        new = replace(new, status="published", sunset_date=None)
    return new, path, to_yaml([kept], "odcs" if old.spelling == "odcs" else "compact").encode()


def contract_to_move(source: BoundSource, status: Status, version: str | None) -> Definition:
    """The version that was asked for, else the only one that can make this move."""
    contracts = contracts_of(source)
    if version is not None:
        if contract := find_version(contracts, version):
            return contract
        raise InputError(f"{source.source_id} has no version {version}. Use one of {_versions(contracts)}.")
    current = [c for c in contracts if not c.is_live or any(c is live for live in source.live_contracts)]
    movable = [contract for contract in current if status in MOVES[contract.status]]
    if status == "published":
        movable = [contract for contract in movable if contract.status == "review"] or movable
    if len(movable) > 1:
        raise InputError(f"{source.source_id} has versions {_versions(movable)}. Choose one with --version.")
    return (movable or contracts)[-1]


def moved(
    source: BoundSource, contract: Definition, decision: Change, sunset: str | None = None
) -> Definition:
    """The contract in the decision's status, with the decision in its history."""
    status = decision.status or contract.status
    subject = f"{contract.place_of('status')}: {source.source_id} {contract.contract_version}"
    # A deprecation may be given another date.
    is_new_date = status == contract.status == "deprecated" and sunset != contract.sunset_date
    if status not in MOVES[contract.status] and not is_new_date:
        raise InputError(f"{subject} {_refusal(contract.status, status)}")
    if status == "published":
        _check_publishable(source, contract, subject)
    what = f"{contract.status} -> {status}" + (f", sunset on {sunset}" if sunset else "")
    entry = replace(decision, version=contract.contract_version or "", change=what)
    return replace(
        contract,
        status=status,
        sunset_date=sunset or contract.sunset_date,
        changes=(*contract.changes, entry),
    )


def _refusal(current: Status, wanted: Status) -> str:
    cause = f"is already {current}" if current == wanted else f"is {current}, and cannot move to {wanted}"
    legal = " or ".join(f"{status} (`seawall contract {VERBS[status]}`)" for status in MOVES[current])
    if not legal:
        return f"{cause}. That is final; `seawall contract bump --restore` republishes it as a new version."
    return f"{cause}. It can move to {legal}."


def _check_publishable(source: BoundSource, contract: Definition, subject: str) -> None:
    gaps = incompleteness(contract, source.registry | dict(contract.registry))
    if gaps:
        raise InputError("\n".join([f"{subject} is incomplete, and cannot be published:", *map(str, gaps)]))
    version = contract.contract_version or ""
    others = []
    for live in source.live_contracts:
        if major(live.contract_version or "") != major(version):
            others.append(live)
        elif version_numbers(live.contract_version or "") > version_numbers(version):
            raise InputError(
                f"{subject} is below the live {live.contract_version}, so it would never take over. "
                "Raise its version."
            )
    if len(others) > 1:
        raise InputError(
            f"{subject} would be a third live major version, beside {_versions(others)}, and at most two "
            f"can be live. Deprecate and retire {others[0].contract_version} first."
        )


def _versions(contracts: list[Definition]) -> str:
    return ", ".join(f"{contract.contract_version} ({contract.status})" for contract in contracts)
