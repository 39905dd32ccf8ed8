"""`seawall contract announce`, `sign-off` and `bypass`"""

import re
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from seawall.contracts.binding import BoundSource, find_source
from seawall.contracts.definitions import Announcement, Definition, EmergencyBypass, SignOff
from seawall.contracts.saving import EditFlags, SourceArgument, flag_value, save
from seawall.contracts.versions import major
from seawall.contracts.workspace import Workspace, open_workspace
from seawall.core.clock import current_time, utc_now
from seawall.core.errors import InputError, did_you_mean
from seawall.core.phrases import moment
from seawall.producers.check import announcements
from seawall.producers.check.announcements import Step, StepKind, spoken, steps_of, terms_of
from seawall.producers.inputs import InputFlags, read_with_progress
from seawall.terminal.options import (
    OfflineFlags,
    RenameOption,
    option,
    parse_renames,
    switch,
)

VersionOption = Annotated[str | None, option("VERSION", "The version that is announced.", "--version")]


def announce(
    source: SourceArgument,
    drop: Annotated[list[str] | None, option("COLUMN", "A column that will go.")] = None,
    rename: RenameOption = None,
    retype: Annotated[list[str] | None, option("COLUMN=TYPE", "A column's new type.")] = None,
    nullable: Annotated[list[str] | None, option("COLUMN", "A column that will allow nulls.")] = None,
    not_null: Annotated[list[str] | None, option("COLUMN", "A column that will be NOT NULL.")] = None,
    add: Annotated[list[str] | None, option("FIELD", "A new field that breaks a message's format.")] = None,
    rename_table: Annotated[str | None, option("NAME", "The table's new name.")] = None,
    retire: Annotated[
        bool, typer.Option("--retire", "--drop-table", help="The table or its contract will go.")
    ] = False,
    version: VersionOption = None,
    window: Annotated[
        str | None, option("TEXT", "When consumers can migrate.", "--window", "--migration-window")
    ] = None,
    rollback_plan: Annotated[str | None, option("TEXT", "How the change is undone.")] = None,
    *,
    edit: EditFlags,
    given: InputFlags,
    flags: OfflineFlags,
) -> None:
    r"""Give notice of a change, in the contract's file.

    List the changes, or give the inputs that make them. Merge the result ahead of the change: notice counts
    from then. Run it again to add changes, the window or the rollback plan.

    Example: seawall contract announce orders --drop fax \
      --window "1 to 15 March" --rollback-plan "Revert V7"
    """
    inputs = given.resolve(edit.contracts, required=False)
    workspace, bound, old = _live_contract(source, flags.project_dir, inputs.contracts)
    lists: dict[StepKind, list[str] | None] = {
        "drop": drop,
        "nullable": nullable,
        "not_null": not_null,
        "add": add,
    }
    steps = [Step(kind, column.strip()) for kind, columns in lists.items() for column in columns or ()]
    steps += [Step("rename", *pair) for pair in parse_renames(rename).items()]
    steps += map(_retype, retype or ())
    if rename_table is not None:
        steps.append(Step("rename_table", target=flag_value("--rename-table", "name", rename_table)))
    steps = [announcements.checked_step(old, step) for step in steps] + [Step("retire")] * retire
    breaks = any(announcements.is_breaking(old, step, inputs.dialect) for step in steps)

    is_amendment = bool((window or rollback_plan) and announcements.pending(old))
    if given.names_an_input or not (steps or is_amendment or inputs.is_empty):
        from seawall.producers.check.adopting import changes_to_announce

        renames = {step.column: step.target for step in steps if step.kind == "rename"}
        found = changes_to_announce(bound, old, read_with_progress(inputs), renames)
        if not found and not steps:
            raise InputError(
                f"The inputs change nothing in {bound.source_id} that needs notice. "
                "To announce a change that is not written yet, list it, as in --drop COLUMN."
            )
        steps += [change.step for change in found]
        breaks = breaks or any(change.change_class == "breaking" for change in found)

    entry = edit.decision()
    details = Announcement(
        version="" if version is None else flag_value("--version", "version", version),
        migration_window=_text(window),
        rollback_plan=_text(rollback_plan),
        date=entry.date,
        reason=entry.reason,
        by=entry.by,
    )
    new, announced = announcements.add_announcement(old, steps, details, breaks=breaks)
    summary = f"announces {announced.version}: {', '.join(map(str, steps_of(announced)))}"
    lines = [f"{bound.source_id} {summary}.", *_next_steps(bound, old, announced)]
    _save(workspace, old, new, edit, summary, lines)


def sign_off(
    source: SourceArgument,
    consumer: Annotated[str, option("NAME", "The registered consumer that agrees.")],
    version: VersionOption = None,
    *,
    edit: EditFlags,
    flags: OfflineFlags,
) -> None:
    """Agree, as a consumer, to the changes that an announcement lists now.

    Example: seawall contract sign-off orders --consumer finance
    """
    workspace, bound, old = _live_contract(source, flags.project_dir, edit.contracts)
    known = terms_of(bound).consumers
    name = next((name for name in known if name.lower() == consumer.strip().lower()), None)
    if name is None:
        fix = (
            did_you_mean(consumer, known)
            or f" Add it to `consumers`, which lists {', '.join(known) or 'nobody'}."
        )
        raise InputError(f"'{consumer}' is no registered consumer of {bound.source_id}.{fix}")
    entry = edit.decision()
    new, announced = announcements.add_sign_off(
        old,
        version and flag_value("--version", "version", version),
        SignOff(consumer=name, date=entry.date, by=entry.by),
    )
    summary = f"{name} signs off {announced.version}: {', '.join(map(str, steps_of(announced)))}"
    lines = [
        f"{bound.source_id}: {summary}.",
        *_still_needed(bound, announced),
        "It counts once it is merged.",
    ]
    _save(workspace, old, new, edit, summary, lines)


def bypass(
    source: SourceArgument,
    producer_approval: Annotated[str | None, option("NAME", "Who approves for the producer.")] = None,
    consumer_approval: Annotated[str | None, option("NAME", "Who approves for the consumers.")] = None,
    fix_by: Annotated[
        str | None, option("TIME", "Within 24 hours: an ISO 8601 time, or hours from now, as in 12h.")
    ] = None,
    clear: Annotated[bool, switch("--clear", "Remove the source's bypass.")] = False,
    *,
    edit: EditFlags,
    flags: OfflineFlags,
) -> None:
    r"""Let a source's changes through `seawall check` in an emergency, for at most 24 hours.

    Every report shows it. Once it has expired, the check fails until it is cleared.

    Example: seawall contract bypass orders --reason "card numbers leak" \
      --producer-approval billing --consumer-approval finance --fix-by 12h
    """
    from seawall.producers.check.requirements import flaw

    workspace, entry, now = _workspace(flags.project_dir, edit.contracts), edit.decision(), utc_now()
    bound = find_source(workspace.sources, source)
    holder = next((definition for definition in bound.definitions if definition.bypasses), None)
    if clear:
        if producer_approval or consumer_approval or fix_by:
            raise InputError("--clear removes the bypass. Leave out the approvals and --fix-by.")
        if holder is None:
            raise InputError(f"{bound.source_id} has no bypass, so nothing was changed.")
        lines = [f"The bypass of {bound.source_id} is cleared."]
        _save(workspace, holder, replace(holder, bypasses=()), edit, "emergency bypass cleared", lines)
        return
    needed = {
        "--reason": edit.reason,
        "--producer-approval": producer_approval,
        "--consumer-approval": consumer_approval,
        "--fix-by": fix_by,
    }
    if absent := [flag for flag, value in needed.items() if not _text(value)]:
        raise InputError(
            f"A bypass needs a reason, both sides' approval and a time. Add {', '.join(absent)}."
        )
    assert fix_by is not None
    if hours := re.fullmatch(r"(\d{1,4})h", fix_by.strip().lower()):
        fix_by = (now + timedelta(hours=int(hours[1]))).isoformat()
    written = EmergencyBypass(
        reason=entry.reason,
        producer_approval=_text(producer_approval),
        consumer_approval=_text(consumer_approval),
        fix_by=flag_value("--fix-by", "time", fix_by),
        date=entry.date,
        by=entry.by,
    )
    end = current_time(written.fix_by)
    if cause := flaw(written, now) or (end <= now and f"ends at {moment(end)}, which has passed"):
        raise InputError(f"The bypass {cause}. Name one approver for each side, and a time within 24 hours.")
    old = holder or _live(bound)
    approvers = f"{written.producer_approval} and {written.consumer_approval}"
    summary = f"emergency bypass until {moment(end)}, approved by {approvers}"
    lines = [
        f"{bound.source_id}: {summary}.",
        "After that, the check fails until `seawall contract bypass --clear`.",
    ]
    _save(workspace, old, replace(old, bypasses=(written,)), edit, summary, lines)


def _workspace(project_dir: Path | None, contracts: Path | None) -> Workspace:
    return open_workspace(project_dir, InputFlags().resolve(contracts, required=False).contracts).checked()


def _live_contract(
    name: str, project_dir: Path | None, contracts: Path | None
) -> tuple[Workspace, BoundSource, Definition]:
    workspace = _workspace(project_dir, contracts)
    source = find_source(workspace.sources, name)
    return workspace, source, _live(source)


def _live(source: BoundSource) -> Definition:
    if not source.live_contracts:
        raise InputError(f"{source.source_id} has no published contract, so it may change without notice.")
    return source.live_contracts[-1]


def _retype(pair: str) -> Step:
    column, _, new_type = (part.strip() for part in pair.partition("="))
    if not column or not new_type:
        raise InputError(f"--retype is '{pair}'. Write it like --retype amount=bigint.")
    return Step("retype", column, new_type)


def _next_steps(source: BoundSource, contract: Definition, announced: Announcement) -> list[str]:
    breaks = major(announced.version) > contract.major
    notice = terms_of(source).notice("breaking" if breaks else "non_breaking")
    if notice is None:
        return [f"A source of kind {terms_of(source).kind} needs no notice, only the new version."]
    start = f"Merge this without the change itself. Its {spoken(notice)} of notice count from then."
    return [start, *(_still_needed(source, announced) if breaks else ())]


def _still_needed(source: BoundSource, announced: Announcement) -> list[str]:
    steps = steps_of(announced)
    signed = {
        s.consumer.lower()
        for s in announced.sign_offs
        if not s.covers or all(step.is_named_in(s.covers) for step in steps)
    }
    needed = [
        *(() if announced.migration_window else ["a migration window (--window)"]),
        *(() if announced.rollback_plan else ["a rollback plan (--rollback-plan)"]),
        *(f"a sign-off from {name}" for name in terms_of(source).consumers if name.lower() not in signed),
    ]
    return [f"A breaking change still needs {', '.join(needed)}."] if needed else []


def _text(value: str | None) -> str | None:
    return (value or "").strip() or None


def _save(
    workspace: Workspace, old: Definition, new: Definition, edit: EditFlags, summary: str, lines: list[str]
) -> None:
    if new != old and new.contract_version is not None:
        entry = replace(edit.decision(), version=new.contract_version, change=summary)
        new = replace(new, changes=(*new.changes, entry))
    save(workspace, [(old, new)], lines, dry_run=edit.dry_run)
