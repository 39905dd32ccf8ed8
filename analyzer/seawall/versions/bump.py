"""`seawall contract bump`"""

import re
from dataclasses import replace
from typing import Annotated

from seawall.contracts.binding import BoundSource, find_source
from seawall.contracts.changes.differences import next_version
from seawall.contracts.definitions import Definition
from seawall.contracts.saving import EditFlags, flag_value, save, sunset_date
from seawall.contracts.versions import bump_between
from seawall.contracts.workspace import Workspace, open_workspace
from seawall.core.clock import utc_now
from seawall.core.errors import InputError
from seawall.core.events import Event
from seawall.core.files import shown_path
from seawall.core.phrases import counted, listed
from seawall.lint.examples import example_problems, with_fitting_examples
from seawall.producers.check.announcements import Step, after_release
from seawall.producers.inputs import InputFlags, read_with_progress
from seawall.terminal import options
from seawall.terminal.options import ProjectFlags, argument, option, parse_renames, switch
from seawall.terminal.output import emit_lines
from seawall.versions.lifecycle import contract_to_bump, kept_beside
from seawall.versions.restoring import restore_version


def bump(
    subject: Annotated[str, argument("SOURCE|EVENT", "A source for its whole schema, or one event's id.")],
    event: Annotated[str | None, option("ID", "Adopt only this event's change.")] = None,
    rename: options.RenameOption = None,
    major: Annotated[bool, switch("--major", "Raise the first number.")] = False,
    minor: Annotated[bool, switch("--minor", "Raise the second number.")] = False,
    patch: Annotated[bool, switch("--patch", "Raise the third number.")] = False,
    version: Annotated[str | None, option("VERSION", "The new version.", "--version")] = None,
    restore: Annotated[str | None, option("VERSION", "Republish an earlier version as a new one.")] = None,
    force: Annotated[bool, switch("--force", "Restore even if that breaks a pinned consumer.")] = False,
    keep_old: Annotated[
        bool, switch("--keep-old", "Leave the old major version live, as deprecated.")
    ] = False,
    sunset: Annotated[str | None, option("DATE", "The old version's last day.")] = None,
    *,
    edit: EditFlags,
    given: InputFlags,
    flags: ProjectFlags,
) -> None:
    """Adopt a table's live schema as its contract's next version.

    The file is edited in place, and the next dbt run resolves the events that were adopted. In a
    producer's repository, give it the inputs of `seawall check`, and it needs no dbt and no warehouse.

    Example: seawall contract bump billing.invoices --reason "fax was retired"
    Example: seawall contract bump orders --migrations db --dialect postgres
    """
    from seawall.producers.check.adopting import adopt_table, compare_source, least_version
    from seawall.versions.pin_guards import guard_bump

    asked = _asked_version({"major": major, "minor": minor, "patch": patch}, version)
    if edit.reason is not None and not edit.reason.strip():
        raise InputError("--reason is empty. Say why the contract changes: it goes into its history.")
    if keep_old != bool(sunset):
        raise InputError("--keep-old and --sunset DATE go together. Give both, or neither.")
    if restore and (event or rename):
        raise InputError("--restore takes a version as it was. Leave out --event and --rename.")
    if force and not restore:
        raise InputError("--force belongs to --restore. Leave it out.")
    day, entry = sunset and sunset_date(sunset), edit.decision()
    if given.names_an_input and (restore or event):
        raise InputError("--restore and --event read no inputs. Leave out one or the other.")
    inputs = given.resolve(edit.contracts, required=given.names_an_input)
    workspace = open_workspace(
        flags.project_dir, inputs.contracts, needs_dbt=not restore and inputs.is_empty
    ).checked()
    is_from_inputs = given.names_an_input or not (restore or workspace.project)
    made: list[Step] = []

    events: list[Event] = []
    if restore:
        source = find_source(workspace.sources, subject)
        old, new = restore_version(workspace, source, flag_value("--restore", "version", restore), flags)
        entry, agrees_with = replace(entry, change=f"restores {restore}"), f"says what {restore} said"
    elif is_from_inputs:
        source = find_source(workspace.sources, subject)
        old = contract_to_bump(source)
        comparison = compare_source(source, old, read_with_progress(inputs), parse_renames(rename))
        (new, made), agrees_with = adopt_table(comparison), "describes it"
        asked = asked or least_version(new, comparison, is_major=keep_old)
    else:
        source, old, new, events = _adopt(workspace, subject, event, parse_renames(rename), flags)
        entry, agrees_with = replace(entry, resolves=tuple(e.event_id for e in events)), "describes it"
    name = f"{source.source_id} {old.contract_version}"
    if new == old and not events and not (is_from_inputs and asked):
        emit_lines(f"Nothing to adopt: {name} already {agrees_with}. Nothing was changed.")
        return

    fitted = new if any(example_problems(old)) else with_fitting_examples(new)
    lost_examples, new = fitted != new, fitted
    summaries = [*(e.summary for e in events), *map(str, made)] or ["no field changes"]
    new = next_version(old, new, entry, asked or ("major" if keep_old else None), summaries)
    if is_from_inputs:
        is_asked = any((major, minor, patch, version))
        new = after_release(old, new, made, comparison.match.schema.dialect, is_asked=is_asked)
    step = bump_between(old.version, new.version)
    lines, contents = [f"{name} -> {new.contract_version} ({step}): {new.changes[-1].change}."], {}
    lines += guard_bump(workspace, source, old, new, restore, keeps_old=keep_old, force=force)
    if edit.reason is None:
        lines.append("Its `changes` entry says what changed. Give --reason TEXT to record why as well.")
    if day:
        new, path, content = kept_beside(old, new, day, workspace.contracts_dir)
        contents[path] = content
        lines.append(f"{old.contract_version} stays live in {shown_path(path)}, deprecated until {day}.")
    lines += _queries_to_check(old, new)
    lines += [
        f"{e.old_column_name or e.column_name} stays in the table. A model that still reads it gets nulls."
        for e in events
        if e.is_emptied
    ]
    if lost_examples:
        lines.append("The examples that no longer fit its columns are left out. Write new ones.")
    if events and new.is_live:
        short_ids = listed([e.short_id for e in events], 5)
        lines.append(f"It resolves {counted(len(events), 'event')}: {short_ids}.")
    elif not new.is_live:
        lines.append(
            f"Its status is {new.status}, so it enforces and resolves nothing until it is published."
        )
    save(workspace, [(old, new)], lines, dry_run=edit.dry_run, new_files=contents)


def _asked_version(steps: dict[str, bool], version: str | None) -> str | None:
    asked = [step for step, is_asked in steps.items() if is_asked]
    asked += [flag_value("--version", "version", version)] if version is not None else []
    if len(asked) > 1:
        raise InputError("Give only one of --major, --minor, --patch and --version.")
    return asked[0] if asked else None


def _adopt(
    workspace: Workspace, subject: str, event_id: str | None, renames: dict[str, str], flags: ProjectFlags
) -> tuple[BoundSource, Definition, Definition, list[Event]]:
    from seawall.versions.adopting import adopt, find_event, gather_evidence

    source = None
    try:
        source = find_source(workspace.sources, subject)
        contract_to_bump(source)
    except InputError:
        if source or event_id or set(subject.strip().lower()) - set("0123456789abcdef"):
            raise
        event_id = subject
    now = utc_now()
    with flags.open_record() as record:
        event = find_event(record, event_id, now) if event_id is not None else None
        source = source or find_source(workspace.sources, event.source_id if event else subject)
        if event and event.source_id != source.source_id:
            raise InputError(f"{event.short_id} belongs to {event.source_id}. Bump that source instead.")
        old = contract_to_bump(source)
        evidence = gather_evidence(record, source.source_id, now)
    return source, old, *adopt(old, evidence, renames, event)


def _queries_to_check(old: Definition, new: Definition) -> list[str]:
    """The SQL gates that name a column which is gone. Only their writer knows which table they meant."""
    gone = sorted(dict(old.field_paths()).keys() - dict(new.field_paths()).keys())
    return [
        f"Check the query of gate {gate.name}: it names {path}."
        for gate in new.quality_gates
        for path in gone
        if re.search(rf"(?i)(?<!\w){re.escape(path)}(?!\w)", gate.query or "")
    ]
