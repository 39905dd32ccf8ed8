"""`seawall fix`"""

import shlex
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import typer

from seawall.contracts.definitions import Change
from seawall.contracts.workspace import open_workspace
from seawall.core.clock import utc_now
from seawall.core.errors import InputError
from seawall.core.events import Event
from seawall.core.files import read_file, shown_path, write_files
from seawall.core.phrases import counted, grouped, listed
from seawall.core.requirements import dbt_program
from seawall.dbt_project.profiles import load_profile
from seawall.dbt_project.project import DbtProject
from seawall.record.events import full_reference, read_events, source_and_event
from seawall.record.registry import read_addresses, read_remaps
from seawall.record.status import read_statuses
from seawall.respond.fix import report
from seawall.respond.fix.contract import listed_as_fixed
from seawall.respond.fix.fixes import Fix, fixable
from seawall.respond.fix.fixing import Fixer
from seawall.respond.fix.git import Repository
from seawall.respond.fix.tables import ChangedTable, Unfixable, read_changed_table
from seawall.respond.fix.trial import Patch, Trial
from seawall.terminal import options
from seawall.terminal.document import Block, Command, Line, to_terminal
from seawall.terminal.options import ProjectFlags, actor, argument, option, parse_renames, switch
from seawall.terminal.output import emit, emit_lines
from seawall.warehouse.record import Record

_PULL_REQUEST_FILE = "seawall_pull_request.md"


class Incident(NamedTuple):
    fixes: list[Fix]
    problems: dict[str, list[Unfixable]]
    """By source, for those that the record alone rules out."""
    remarks: list[str]
    gate_failures: list[Event]
    ended_ids: list[str]
    """Those that the project lists as fixed, and need not any more."""


def fix(
    subjects: Annotated[list[str], argument("EVENT_OR_SOURCE...", "Event ids or source ids.")],
    dry_run: options.DryRunOption = False,
    branch: Annotated[
        bool, switch("--branch", "Commit it on a new branch, and write a pull request's text.")
    ] = False,
    rename: options.RenameOption = None,
    excepted: Annotated[
        list[str] | None, option("MODEL", "A reader that you have made ready. May be repeated.", "--except")
    ] = None,
    variables: Annotated[str | None, option("YAML", "Passed on to dbt.", "--vars")] = None,
    reason: options.ReasonOption = None,
    by: options.ByOption = None,
    *,
    flags: ProjectFlags,
) -> None:
    """Edit the dbt project so that it is right for a changed table, and show the diff.

    Models give the columns and values that they gave before. Once the patch is deployed, the next dbt run
    ends the events. A source whose patch cannot be proved is left alone, and the exit code is 1. If a
    rename was seen as a drop and an add, pair them with --rename.

    Example: seawall fix shop.customers --branch
    Example: seawall fix 3f9a1c2e --dry-run
    """
    if dry_run and branch:
        raise InputError("--dry-run writes nothing, so there is nothing to commit. Leave out one of the two.")
    now, workspace = utc_now(), open_workspace(flags.project_dir, None, needs_dbt=True).checked()
    project, target = DbtProject.find(flags.project_dir), flags.load_target()
    repository = Repository.find(project.root)
    if branch and repository is None:
        raise InputError(f"{project.root} is in no git repository that has a commit. Leave out --branch.")
    with flags.open_record() as record:
        incident = _read_incident(record, subjects, parse_renames(rename), listed_as_fixed(project), now)

    patch = Patch()
    if incident.fixes:
        program, is_dbt2 = dbt_program("seawall fix proves its patch with dbt")
        profiles = load_profile(project.root, flags.profiles_dir, flags.profile, target.name).folder
        chosen = {
            "profiles-dir": profiles.absolute(),
            "profile": flags.profile,
            "target": target.name,
            "vars": variables,
        }
        command = [program, *(f"--{name}={value}" for name, value in chosen.items() if value)]
        why = (reason or "").strip() or "the producer changed the table"
        decision = Change(date=now.date().isoformat(), reason=why, by=actor(by))
        with TemporaryDirectory(prefix="seawall-fix-") as folder:
            trial = Trial(Path(folder), project, target, command, is_dbt2=is_dbt2)
            fixer = Fixer(trial, workspace, flags.connect, decision, incident.ended_ids)
            patch = fixer.run(incident.fixes, excepted or [])

    fixed = fixable(incident.fixes)
    blocks: list[Block] = [*map(Line, incident.remarks)]
    if fixed:
        emit_lines(*report.diff_of(patch, project.compiled_file()), "")
        blocks += [block for each in fixed for block in report.describe_fix(each)]
        blocks += [Line(""), *report.what_was_checked(fixed, target.name)]
        if dry_run:
            blocks.append(Line("This was a dry run: nothing was written."))
        else:
            blocks += _write(patch, fixed, project, repository, target.name, on_branch=branch)
    problems = incident.problems | {
        each.table.source_id: each.problems for each in incident.fixes if each.problems
    }
    for event in incident.gate_failures:
        problems.setdefault(event.source_id, []).append(Unfixable("no edit mends its rows", event=event))
    blocks += [
        b for source_id, own in problems.items() for b in report.describe_problems(source_id, own, flags)
    ]
    emit(to_terminal(blocks))
    raise typer.Exit(1 if problems else 0)


def _read_incident(
    record: Record, subjects: Sequence[str], renames: dict[str, str], listed_ids: list[str], now: datetime
) -> Incident:
    named = [source_and_event(record, full_reference(record, subject), now) for subject in subjects]
    event_ids = {event.event_id for _, event in named if event}
    statuses = {status.source_id: status for status in read_statuses(record, now)}
    places = {source_id: str(address).lower() for source_id, address in read_addresses(record).items()}
    asked = dict.fromkeys(source_id for source_id, _ in named)
    # The pause of another dbt source on the same table would hold the same models.
    wanted = [*asked, *(key for key in places if key not in asked and places[key] in map(places.get, asked))]
    incident, tables = Incident([], {}, [], [], []), list[ChangedTable]()
    for source_id in wanted:
        try:
            if source_id not in statuses:
                raise Unfixable("it is no longer watched")
            table = read_changed_table(record, statuses[source_id], event_ids, renames, now)
        except Unfixable as problem:
            incident.problems[source_id] = [problem]
            continue
        failures = [e for e in table.evidence.events if e.gate_name and not e.is_resolved]
        if table.events and all(event.short_id in listed_ids for event in table.events):
            incident.remarks.append(f"This checkout has the patch for {source_id} already. Deploy it.")
        elif table.events:
            table.forget(listed_ids)
            tables.append(table)
        elif not failures and source_id in asked:
            incident.remarks.append(f"{source_id} has no change to follow. Nothing was changed.")
        # A gate that could not run may only have missed a column, which the new contract names.
        incident.gate_failures.extend(
            e for e in failures if not table.events or " could not run: " not in e.summary
        )
    paired = {change.old.lower() for table in tables for change in table.shape.changes}
    if unused := [f"{old}={new}" for old, new in renames.items() if old.lower() not in paired and tables]:
        raise InputError(
            f"--rename {unused[0]} does not name a dropped column and a present one. Check both."
        )
    for labels in grouped(tables, lambda table: places[table.source_id]).values():
        incident.fixes.append(Fix(sorted(labels, key=lambda table: -len(table.shape.changes))))
    incident.ended_ids.extend(_ended(record, listed_ids, now))
    return incident


def _ended(record: Record, short_ids: list[str], now: datetime) -> list[str]:
    """The id of a remap stays, as it also says that the plain readers are ready."""
    is_listed = f"left(e.event_id, 8) in ({record.warehouse.literals(short_ids)})"
    events = read_events(record, now, is_listed).events if short_ids else []
    remapped = {remap.event_id for remap in read_remaps(record)} if events else set()
    return [event.short_id for event in events if event.is_resolved and event.event_id not in remapped]


def _write(
    patch: Patch,
    fixed: list[Fix],
    project: DbtProject,
    repository: Repository | None,
    target: str,
    *,
    on_branch: bool,
) -> Iterator[Block]:
    for path in patch.texts:
        if (read_file(path).text if path.exists() else "") != patch.original(path).text:
            raise InputError(
                f"{shown_path(path)} changed while the patch was tried. Nothing was written. Run this again."
            )
    generated, events = [project.compiled_file()], report.events_of(fixed)
    if repository:
        repository.require_no_overlap(patch, generated)
    ending = f"the next dbt run on '{target}' ends {listed([event.short_id for event in events])}"
    if not (repository and on_branch):
        write_files(patch.contents())
        yield Line(
            f"Wrote {counted(len(patch.texts), 'file')}. Once they are deployed, {ending}.", tone="green"
        )
        return
    title, text = report.title_of(fixed), report.pull_request_text(fixed, patch, project.root, target)
    commit = repository.make_commit(patch, f"{title}\n\n{text}", generated)
    name, text_file = (
        repository.free_branch(f"seawall-fix-{events[0].short_id}"),
        project.target_dir() / _PULL_REQUEST_FILE,
    )
    repository.git("branch", name, commit)
    try:
        write_files({text_file: text, **patch.contents()})
    except InputError:
        repository.git("branch", "--delete", "--force", name)
        raise
    repository.switch_to(name, patch)
    yield Line(
        f"Committed on the new branch {name}. Once it is deployed, {ending}.",
        tone="green",
    )
    opening = ["gh", "pr", "create", "--title", title, "--body-file", shown_path(text_file)]
    yield Command("To open the pull request", f"git push -u origin {name} && {shlex.join(opening)}")
