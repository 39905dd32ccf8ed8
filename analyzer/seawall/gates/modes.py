"""`seawall gates promote` and `seawall gates demote`"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Annotated, Literal

from seawall.contracts.binding import BoundSource, find_source
from seawall.contracts.changes.differences import next_version
from seawall.contracts.definitions import Change, Definition, Gate, Scalar
from seawall.contracts.saving import EditFlags, SourceArgument, save
from seawall.contracts.values import plain_number
from seawall.contracts.versions import bump_between
from seawall.contracts.workspace import Workspace, open_workspace
from seawall.core.clock import utc_now
from seawall.core.errors import CouldNotCheck, InputError, did_you_mean
from seawall.core.phrases import counted, listed
from seawall.gates.limits import Limits, gate_limits, threshold_text
from seawall.gates.lint import gate_problems
from seawall.gates.review import DAYS_TO_OBSERVE, GateReview, review_gates
from seawall.gates.rules import SourceGate, gates_of
from seawall.terminal.options import OfflineFlags, ProjectFlags, argument, option, switch
from seawall.terminal.output import emit_lines, tell

_Changes = dict[str, tuple[SourceGate, Gate]]
"""By name, each gate as it is and as it will be."""


def promote(
    source: SourceArgument,
    names: Annotated[list[str] | None, argument("GATE...", "By default those that are ready.")] = None,
    threshold: Annotated[
        str | None, option("X", "A new threshold for one gate, such as 5% or '2 hours'.")
    ] = None,
    force: Annotated[
        bool, switch("--force", "Promote a gate before 14 days of observation, or while it fails.")
    ] = False,
    *,
    edit: EditFlags,
    flags: ProjectFlags,
) -> None:
    """Make observed gates block, in the file that holds them.

    A contract gets its next version and a `changes` entry, and the project is synced.

    Example: seawall gates promote shop.orders coupon_null_rate --threshold 5%
    """
    if threshold is not None and len(names or ()) != 1:
        raise InputError("--threshold is for one gate. Name that gate after the source.")
    workspace = open_workspace(flags.project_dir, edit.contracts, needs_dbt=not (force and names)).checked()
    bound = find_source(workspace.sources, source)
    reviews = _reviews(bound, flags, is_optional=force and bool(names)) if workspace.project else {}
    gates = gates_of(bound, next((review.contract_version for review in reviews.values()), None))
    ready = [name for name in gates if name in reviews and reviews[name].is_ready]
    chosen = _named(names, gates, bound) if names else ready
    if not chosen:
        raise InputError(
            f"No gate of {bound.source_id} is ready to block. To promote one all the same, name it and add "
            f"--force. To see why: {flags.command('gates', subject=bound.source_id)}"
        )

    promoted = {name: _with_mode(gates[name], "block", threshold) for name in chosen}
    changes = {name: (gates[name], gate) for name, gate in promoted.items() if gate != gates[name].gate}
    objections, notes = [], []
    for name, (old, gate) in changes.items():
        limits = None if gate.odcs else gate_limits(old.in_effect(gate))
        review = reviews.get(name)
        if cause := _objection(review, limits):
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
    _apply(workspace, "block", chosen, changes, edit, notes)


def demote(
    source: SourceArgument,
    names: Annotated[list[str], argument("GATE...", "The gates that should not block.")],
    *,
    edit: EditFlags,
    flags: OfflineFlags,
) -> None:
    """Put blocking gates back in observe mode.

    That withdraws a promise, so a contract gets a new major version. The next dbt run ends their events.

    Example: seawall gates demote shop.orders freshness --reason "it now loads weekly"
    """
    workspace = open_workspace(flags.project_dir, edit.contracts).checked()
    bound = find_source(workspace.sources, source)
    gates = gates_of(bound)
    chosen = _named(names, gates, bound)
    blocking = [name for name in chosen if gates[name].gate.mode == "block"]
    changes = {name: (gates[name], _with_mode(gates[name], "observe")) for name in blocking}
    _apply(workspace, "observe", chosen, changes, edit, [])


def _reviews(source: BoundSource, flags: ProjectFlags, *, is_optional: bool) -> dict[str, GateReview]:
    try:
        with flags.open_record() as record:
            return {r.gate_name: r for r in review_gates(record, utc_now(), source_id=source.source_id)}
    except CouldNotCheck as error:
        if not is_optional:
            raise
        tell(f"Warning: the gates' results were not read. {error}")
        return {}


def _named(names: Sequence[str], gates: dict[str, SourceGate], source: BoundSource) -> list[str]:
    by_lower = {name.lower(): name for name in gates}
    for name in names:
        if name.lower() not in by_lower:
            known = f" It has {listed(list(gates), 8)}." if gates else " Add one under `quality_gates`."
            raise InputError(f"{source.source_id} has no gate '{name}'.{did_you_mean(name, gates) or known}")
    return list(dict.fromkeys(name if name in gates else by_lower[name.lower()] for name in names))


def _apply(
    workspace: Workspace, mode: str, chosen: list[str], changes: _Changes, edit: EditFlags, notes: list[str]
) -> None:
    if not changes:
        emit_lines(f"Already in {mode} mode: {listed(chosen, 8)}. Nothing was changed.")
        return
    revisions = _revised(changes.values(), edit.decision())
    lines = [f"Set {counted(len(changes), 'gate')} to {mode}: {listed(list(changes), 8)}.", *notes]
    for old, new in revisions:
        if old.contract_version and new.contract_version:
            step = bump_between(old.contract_version, new.contract_version)
            lines.append(f"{old.source} {old.contract_version} -> {new.contract_version} ({step}).")
    save(workspace, revisions, lines, dry_run=edit.dry_run)


def _with_mode(old: SourceGate, mode: Literal["observe", "block"], threshold: str | None = None) -> Gate:
    """An implied gate is listed by its name alone, so that its field stays the one place for its settings."""
    gate = old.gate if old.is_listed else replace(old.gate, threshold=None, values=None)
    if threshold is None:
        return replace(gate, mode=mode)
    if gate.odcs or (gate.check == "sql" and (gate.min, gate.max) != (None, None)):
        raise InputError(
            f"{gate.place}: gate {gate.name} has its limits in its own rule. Change them there, "
            "and leave out --threshold."
        )
    text = threshold.strip()
    number = None if "%" in text else plain_number(text)
    value: Scalar = text if number is None else int(number) if number.is_integer() else number
    if gate.check == "row_count":
        gate = replace(gate, min=value, threshold=None, block_threshold=None)
    elif gate.block_threshold is not None or gate.check == "distribution_z_shift":
        gate = replace(gate, block_threshold=value, threshold=None)
    elif gate.check == "row_count_within_baseline":
        gate = replace(gate, threshold=value, min=None, max=None)
    else:
        gate = replace(gate, threshold=value)
    for problem in gate_problems(gate):
        raise InputError(f"--threshold does not fit: {problem.message}. {problem.fix}")
    if not gate_limits(gate).is_readable:
        raise InputError(f"--threshold is '{threshold}', which gate {gate.name} cannot use. Give a number.")
    return replace(gate, mode=mode)


def _revised(
    changes: Collection[tuple[SourceGate, Gate]], entry: Change
) -> list[tuple[Definition, Definition]]:
    """Each definition before and after. A contract gets its next version; a registry entry has none."""
    revisions = []
    for definition in {id(old.definition): old.definition for old, _ in changes}.values():
        own = [(old, gate) for old, gate in changes if old.definition is definition]
        edited = {id(old.gate): gate for old, gate in own}
        gates = [edited.get(id(gate), gate) for gate in definition.quality_gates]
        new = replace(definition, quality_gates=(*gates, *(gate for old, gate in own if not old.is_listed)))
        revisions.append(
            (definition, next_version(definition, new, entry, None) if definition.is_contract else new)
        )
    return revisions


def _objection(review: GateReview | None, limits: Limits | None) -> str | None:
    """A clause to follow the gate's name. `limits` are those that it would block with, if known."""
    if review is None:
        return "has no results for its present settings"
    if review.last_outcome in ("error", "not_evaluated"):
        return f"could not be evaluated in its last run: {(review.last_detail or '').rstrip('.')}"
    is_private = review.check_kind == "sql" and review.last_score is None
    if is_private and limits and threshold_text(limits) != review.threshold:
        return "has a private result, so it must run with the new threshold first"
    if _fails_now(review, limits):
        return f"is failing now, so the next run would pause the source: {review.last_detail}"
    if review.mode != "block" and review.days_observed < DAYS_TO_OBSERVE:
        return f"has been observed for {review.days_observed} of {DAYS_TO_OBSERVE} days"
    return None


def _fails_now(review: GateReview, limits: Limits | None) -> bool:
    if limits and limits.is_readable and review.last_score is not None:
        if limits.unit == review.unit:
            return not limits.allows(review.last_score)
        if {limits.unit, review.unit} == {"rows", "share"} and review.last_row_count:
            rows = review.last_value or 0
            return not limits.allows(rows if limits.unit == "rows" else rows / review.last_row_count)
    return review.last_outcome == "fail"
