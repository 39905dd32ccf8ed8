"""`seawall gates promote` and `seawall gates demote`"""

from collections.abc import Sequence
from typing import Annotated

import typer

from seawall.analysis.gates.promotion import objection
from seawall.analysis.gates.review import GateReview, review_gates
from seawall.cli import options
from seawall.cli.contract_options import ContractsOption, Workspace, open_workspace
from seawall.cli.contracts.edits import SourceArgument, decision, save
from seawall.cli.options import ProjectFlags
from seawall.cli.output import emit, tell
from seawall.contracts.binding import BoundSource, find_source
from seawall.contracts.gate_limits import gate_limits
from seawall.contracts.revisions.gate_modes import HeldGate, edited_files, held_gates, revise, with_mode
from seawall.core.definitions import Change, Gate
from seawall.core.errors import CouldNotCheck, InputError, did_you_mean
from seawall.core.versions import bump_between
from seawall.wording.phrases import counted, listed, printable


def promote(
    source: SourceArgument,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[GATE]...", help="By default those that are ready.")
    ] = None,
    threshold: Annotated[
        str | None, typer.Option(metavar="X", help="A new threshold for one gate, such as 5% or '2 hours'.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Promote a gate before 14 days of observation, or while it fails.")
    ] = False,
    reason: options.ReasonOption = None,
    dry_run: options.DryRunOption = False,
    by: options.ByOption = None,
    contracts: ContractsOption = None,
    *,
    flags: ProjectFlags,
) -> None:
    """Make observed gates block, in the file that holds them.

    A contract gets its next version and a `changes` entry, and the project is synced.

    Example: seawall gates promote shop.orders coupon_null_rate --threshold 5%
    """
    if threshold is not None and len(names or ()) != 1:
        raise InputError("--threshold is for one gate. Name that gate after the source.")
    workspace = open_workspace(flags.project_dir, contracts, needs_dbt=not (force and names)).checked()
    bound = find_source(workspace.sources, source)
    reviews = _reviews(bound, flags, is_optional=force and bool(names)) if workspace.project else {}
    held = held_gates(bound, next((review.contract_version for review in reviews.values()), None))
    ready = [name for name in held if name in reviews and reviews[name].is_ready]
    chosen = _named(names, held, bound) if names else ready
    changes = {name: with_mode(held[name], "block", threshold) for name in chosen}
    changes = {name: gate for name, gate in changes.items() if gate != held[name].gate}
    if not chosen:
        raise InputError(
            f"No gate of {bound.source_id} is ready to block. To promote one all the same, name it and add "
            f"--force. To see why: {flags.command('gates', subject=bound.source_id)}"
        )

    objections, notes = [], []
    for name, gate in changes.items():
        limits = None if gate.odcs else gate_limits(held[name].in_effect(gate))
        review = reviews.get(name)
        if cause := objection(review, limits):
            objections.append(f"{name} {cause}.")
        elif review and review.fired_runs and threshold is None:
            notes.append(
                f"{name} would have blocked {review.fired_runs:,} of its last {counted(review.runs, 'run')}."
            )
    if objections and not force:
        raise InputError(
            "\n".join([*objections, "Nothing was changed. Add --force to promote all the same."])
        )
    notes += [f"Forced: {text}" for text in objections]
    _apply(workspace, held, chosen, changes, decision(reason, by), notes, dry_run=dry_run)


def demote(
    source: SourceArgument,
    names: Annotated[list[str], typer.Argument(metavar="GATE...", help="The gates that should not block.")],
    reason: options.ReasonOption = None,
    dry_run: options.DryRunOption = False,
    by: options.ByOption = None,
    contracts: ContractsOption = None,
    *,
    flags: options.OfflineFlags,
) -> None:
    """Put blocking gates back in observe mode.

    That withdraws a promise, so a contract gets a new major version. The next dbt run ends their events.

    Example: seawall gates demote shop.orders freshness --reason "it now loads weekly"
    """
    workspace = open_workspace(flags.project_dir, contracts).checked()
    bound = find_source(workspace.sources, source)
    held = held_gates(bound)
    chosen = _named(names, held, bound)
    changes = {name: with_mode(held[name], "observe") for name in chosen if held[name].gate.mode == "block"}
    _apply(workspace, held, chosen, changes, decision(reason, by), [], dry_run=dry_run)


def _reviews(source: BoundSource, flags: ProjectFlags, *, is_optional: bool) -> dict[str, GateReview]:
    try:
        with flags.open_record() as record:
            return {r.gate_name: r for r in review_gates(record, options.now(), source_id=source.source_id)}
    except CouldNotCheck as error:
        if not is_optional:
            raise
        tell(f"Warning: the gates' results were not read. {error}")
        return {}


def _named(names: Sequence[str], held: dict[str, HeldGate], source: BoundSource) -> list[str]:
    by_lower = {name.lower(): name for name in held}
    for name in names:
        if name.lower() not in by_lower:
            known = f" It has {listed(list(held), 8)}." if held else " Add one under `quality_gates`."
            raise InputError(f"{source.source_id} has no gate '{name}'.{did_you_mean(name, held) or known}")
    return list(dict.fromkeys(name if name in held else by_lower[name.lower()] for name in names))


def _apply(
    workspace: Workspace,
    held: dict[str, HeldGate],
    chosen: list[str],
    changes: dict[str, Gate],
    entry: Change,
    notes: list[str],
    *,
    dry_run: bool,
) -> None:
    if not changes:
        emit(
            printable(
                f"Already in {held[chosen[0]].gate.mode} mode: {listed(chosen, 8)}. Nothing was changed."
            )
            + "\n"
        )
        return
    revisions = revise([(held[name], gate) for name, gate in changes.items()], entry)
    mode = next(iter(changes.values())).mode
    lines = [f"Set {counted(len(changes), 'gate')} to {mode}: {listed(list(changes), 8)}.", *notes]
    for old, new in revisions:
        if old.contract_version and new.contract_version:
            step = bump_between(old.contract_version, new.contract_version)
            lines.append(f"{old.source} {old.contract_version} -> {new.contract_version} ({step}).")
    save(workspace, edited_files(revisions), lines, dry_run=dry_run)
