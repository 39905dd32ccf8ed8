"""A contract's moves from draft to retired, each of which is a command."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from seawall.contracts.binding import BoundSource, contracts_of, find_source
from seawall.contracts.definitions import Change, Definition, Status
from seawall.contracts.saving import EditFlags, SourceArgument, flag_value, incompleteness, save, sunset_date
from seawall.contracts.versions import version_numbers
from seawall.contracts.workspace import open_workspace
from seawall.contracts.writing import to_yaml
from seawall.core.errors import InputError
from seawall.terminal import options
from seawall.terminal.options import option

VersionOption = Annotated[
    str | None, option("VERSION", "Which version, where the source has several.", "--version")
]

_MOVES: dict[Status, tuple[Status, ...]] = {
    "draft": ("review",),
    "review": ("published", "draft"),
    "published": ("deprecated",),
    "documented_legacy": ("published", "deprecated"),
    "deprecated": ("retired",),
    "retired": (),
}
_VERBS: dict[Status, str] = {
    "draft": "draft",
    "review": "review",
    "published": "publish",
    "deprecated": "deprecate",
    "retired": "retire",
}


def find_version(contracts: Iterable[Definition], version: str) -> Definition | None:
    return next((c for c in contracts if c.version_numbers == version_numbers(version)), None)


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
    if not old.is_live:
        cause = f"{old.source} {old.version} is {old.status}"
        raise InputError(f"{cause}, so --keep-old has nothing to keep live.")
    if old.major == new.major:
        raise InputError(f"--keep-old needs a new major version, and {new.version} is none. Use --major.")
    what = f"{old.status} -> deprecated, sunset on {sunset}"
    entry = replace(new.changes[-1], version=old.version, change=what, status="deprecated", resolves=())
    # The registry entry and the pins stay with the successor, so that each is written in one place.
    old = replace(old, consumers=tuple(replace(consumer, version=None) for consumer in old.consumers))
    kept = replace(old, status="deprecated", sunset_date=sunset, registry={}, changes=(*old.changes, entry))
    name = re.sub(r"[^\w.-]", "_", old.source).lstrip(".") + f".v{old.major}"
    suffix = ".odcs.yaml" if old.format == "odcs" else ".yml"
    path = (folder if old.format == "dbt" else Path(old.place.path).parent) / (name + suffix)
    if path.exists():
        raise InputError(f"{path}: --keep-old would write over this file. Move it first.")
    if new.status == "deprecated":
        new = replace(new, status="published", sunset_date=None)
    return new, path, to_yaml([kept], "odcs" if old.format == "odcs" else "compact").encode()


def _contract_to_move(source: BoundSource, status: Status, version: str | None) -> Definition:
    """The version that was asked for, else the only one that can make this move."""
    contracts = contracts_of(source)
    if version is not None:
        if contract := find_version(contracts, version):
            return contract
        raise InputError(f"{source.source_id} has no version {version}. Use one of {_versions(contracts)}.")
    current = [c for c in contracts if not c.is_live or source.is_in_force(c)]
    movable = [contract for contract in current if status in _MOVES[contract.status]]
    if status == "published":
        movable = [contract for contract in movable if contract.status == "review"] or movable
    if len(movable) > 1:
        raise InputError(f"{source.source_id} has versions {_versions(movable)}. Choose one with --version.")
    return (movable or contracts)[-1]


def _moved(
    source: BoundSource, contract: Definition, decision: Change, sunset: str | None = None
) -> Definition:
    """The contract in the decision's status, with the decision in its history."""
    status = decision.status or contract.status
    subject = f"{contract.place_of('status')}: {source.source_id} {contract.contract_version}"
    # A deprecation may be given another date.
    is_new_date = status == contract.status == "deprecated" and sunset != contract.sunset_date
    if status not in _MOVES[contract.status] and not is_new_date:
        raise InputError(f"{subject} {_refusal(contract.status, status)}")
    if status == "published":
        _check_publishable(source, contract, subject)
    what = f"{contract.status} -> {status}" + (f", sunset on {sunset}" if sunset else "")
    entry = replace(decision, version=contract.version, change=what)
    sunset = sunset or contract.sunset_date
    return replace(contract, status=status, sunset_date=sunset, changes=(*contract.changes, entry))


def _refusal(current: Status, wanted: Status) -> str:
    cause = f"is already {current}" if current == wanted else f"is {current}, and cannot move to {wanted}"
    legal = " or ".join(f"{status} (`seawall contract {_VERBS[status]}`)" for status in _MOVES[current])
    if not legal:
        return f"{cause}. That is final; `seawall contract bump --restore` republishes it as a new version."
    return f"{cause}. It can move to {legal}."


def _check_publishable(source: BoundSource, contract: Definition, subject: str) -> None:
    if gaps := incompleteness(contract, source.registry | dict(contract.registry)):
        raise InputError("\n".join([f"{subject} is incomplete, and cannot be published:", *map(str, gaps)]))
    others = []
    for live in source.live_contracts:
        if live.major != contract.major:
            others.append(live)
        elif live.version_numbers > contract.version_numbers:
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


def _command(status: Status, help_text: str) -> Callable[..., None]:
    def command(
        source: SourceArgument,
        sunset: str | None = typer.Option(
            None, metavar="DATE", help="The last day of support.", hidden=status != "deprecated"
        ),
        version: VersionOption = None,
        force: bool = typer.Option(
            False, "--force", help="Retire it even if it is still pinned.", hidden=status != "retired"
        ),
        *,
        edit: EditFlags,
        flags: options.OfflineFlags,
    ) -> None:
        from seawall.versions.pin_guards import guard_retirement

        if sunset and status != "deprecated":
            raise InputError("--sunset belongs to `seawall contract deprecate`. Leave it out.")
        if force and status != "retired":
            raise InputError("--force belongs to `seawall contract retire`. Leave it out.")
        workspace = open_workspace(flags.project_dir, edit.contracts).checked()
        bound = find_source(workspace.sources, source)
        old = _contract_to_move(bound, status, version and flag_value("--version", "version", version))
        entry, day = replace(edit.decision(), status=status), sunset and sunset_date(sunset)
        new = _moved(bound, old, entry, day)
        if status == "deprecated" and not day:
            raise InputError("A deprecation needs the last day of support. Add --sunset DATE.")
        lines = [f"{bound.source_id} {new.contract_version}: {new.changes[-1].change}."]
        if status == "retired":
            lines += guard_retirement(workspace, bound, old, force=force)
        if status == "retired" and (old.sunset_date or "") > (entry.date or ""):
            lines.append(f"Its consumers were promised support until {old.sunset_date}.")
        save(workspace, [(old, new)], lines, dry_run=edit.dry_run)

    command.__doc__ = help_text
    return command


review = _command(
    "review",
    """Put a draft up for review. It still enforces nothing.

    Example: seawall contract review billing.invoices""",
)
publish = _command(
    "published",
    """Publish a reviewed or legacy contract, if it is complete.

    Example: seawall contract publish billing.invoices --reason "Agreed with billing\"""",
)
deprecate = _command(
    "deprecated",
    """Give a published version a sunset date. It is enforced until it is retired.

    Example: seawall contract deprecate orders --version 1.4.0 --sunset 2031-06-30""",
)
retire = _command(
    "retired",
    """Stop enforcing a deprecated version, once nobody pins it.

    Example: seawall contract retire billing.invoices""",
)
draft = _command(
    "draft",
    """Send a contract in review back to draft.

    Example: seawall contract draft billing.invoices --reason "Needs a key\"""",
)
