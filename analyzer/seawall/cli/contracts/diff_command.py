"""`seawall contract diff`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from seawall.cli import options
from seawall.cli.contract_options import ContractsOption, find_project
from seawall.cli.document import Block, Heading, Line, Table, to_markdown
from seawall.cli.options import Format
from seawall.cli.output import emit, tell
from seawall.cli.results import print_result
from seawall.contracts.changes.diff_inputs import Sides, against_ref, between_paths
from seawall.contracts.changes.evolution import Verdict, judge_all
from seawall.contracts.loading import SUFFIXES
from seawall.contracts.odcs.foreign_types import foreign_type, foreign_type_warning
from seawall.contracts.spellings.values import BadValue, read_value
from seawall.contracts.type_names import unknown_type, unknown_type_name
from seawall.core.definitions import Definition
from seawall.core.errors import InputError
from seawall.core.files import write_files
from seawall.core.problems import Problem, raise_errors
from seawall.producers.contract_types import translated_type
from seawall.wording.phrases import counted, shortened
from seawall.wording.verdicts import ChangeRow, change_rows, contract_row, largest_bump, version_of


def diff(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...", help="OLD and NEW, as files or folders. With --against, at most one."
        ),
    ] = None,
    against: options.AgainstOption = None,
    compatibility: Annotated[
        str | None,
        typer.Option(
            metavar="MODE",
            help="backward, forward or full, each also with _transitive; or none. Overrides the files.",
        ),
    ] = None,
    plan: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Write each consumer's migration plan as Markdown; - prints it."),
    ] = None,
    output: options.FormatOption = Format.table,
    contracts: ContractsOption = None,
    *,
    flags: options.OfflineFlags,
) -> None:
    """Class each change to a contract, and check its version.

    Exits 1 if the version was not raised enough, if it went down, or if a live contract was deleted.

    Example: seawall contract diff --against origin/main
    """
    try:
        mode = None if compatibility is None else read_value("compatibility", compatibility)
    except BadValue as bad:
        raise InputError(f"--compatibility {bad.cause}. {bad.fix}") from None
    if plan == "-" and not output.is_for_people:
        raise InputError(f"--plan - prints Markdown in place of {output.value}. Give --plan a file's name.")
    sides = _sides(paths or [], against, contracts, flags.project_dir)
    _check_types(sides.news, sides.olds)
    if against is None:
        _check_types(sides.olds, sides.news)
    for fault in sides.past_faults[:10]:
        tell(f"Warning: {fault.place}: {fault.message}, so that part is left out of the comparison.")
    verdicts = judge_all(sides.olds, sides.news, mode, sides.history)
    changed = [v for v in verdicts if v.differences or version_of(v.old) != version_of(v.new)]
    rows = [row for verdict in changed for row in change_rows(verdict)]
    passes = all(verdict.passes for verdict in changed)
    whole: dict[str, Any] = {
        "ok": passes,
        "needed_bump": largest_bump(changed),
        "contracts": [contract_row(verdict) for verdict in changed],
        "changes": rows,
    }
    if plan is not None:
        _write_plan(plan, verdicts, flags.project_dir)
    if plan != "-":
        print_result(output, _report(changed, len(verdicts)), ChangeRow._fields, rows, whole)
    raise typer.Exit(0 if passes else 1)


def _check_types(contracts: list[Definition], others: list[Definition]) -> None:
    """An unknown type that only one side has is a fault in that file, and no change to be classed."""
    shared = {(path, f.type, foreign_type(f)) for other in others for path, f in other.field_paths()}
    faults: list[Problem] = []
    for path, field in (pair for contract in contracts for pair in contract.field_paths()):
        if not field.type or (path, field.type, foreign_type(field)) in shared:
            continue
        # A producer's contract may spell a type as MySQL does.
        if unknown_type_name(translated_type(field.type, "mysql")) is not None:
            faults += unknown_type(path, field)
        for warning in foreign_type_warning(path, field):
            tell(f"Warning: {warning}")
    raise_errors(faults)


def _write_plan(destination: str, verdicts: list[Verdict], project_dir: Path | None) -> None:
    from seawall.analysis.pins import declared_pins
    from seawall.cli.contracts.migration_plan import migration_plan

    if not destination.strip() or Path(destination).suffix.lower() in (*SUFFIXES, ".sql"):
        raise InputError(
            f"--plan is '{destination}', and writes Markdown. Give a name such as plan.md, or -."
        )
    found = declared_pins(find_project(project_dir))
    for _, doubt in found.doubts:
        tell(f"Warning: {doubt}")
    text = to_markdown(migration_plan(verdicts, found.pins))
    if destination == "-":
        emit(text)
    else:
        write_files({Path(destination): text})
        tell(f"Wrote the migration plan to {destination}.")


def _sides(paths: list[Path], ref: str | None, contracts: Path | None, project_dir: Path | None) -> Sides:
    if ref is None and len(paths) == 2:
        return between_paths(*paths)
    if ref is None or len(paths) > 1:
        raise InputError("Give two paths, OLD and NEW; or --against REF, with at most one path.")
    if path := paths[0] if paths else contracts:
        return against_ref(ref, path, None)
    return against_ref(ref, None, find_project(project_dir))


def _report(changed: list[Verdict], total: int) -> Iterator[Block]:
    for verdict in changed:
        versions = dict.fromkeys(filter(None, (version_of(verdict.old), version_of(verdict.new))))
        yield Heading(f"{verdict.contract.source} {' -> '.join(versions)}")
        if rows := [_cells(row, verdict) for row in change_rows(verdict)]:
            yield Table(["Class", "Change", "Where"], rows, wrapping=["Change"])
        label = "OK" if verdict.passes else "FAIL"
        yield Line(_advice(verdict), label=label, tone="green" if verdict.passes else "red")
    if not changed:
        yield Line(f"No differences in {counted(total, 'contract')}.")
    elif total > 1:
        failed = sum(not verdict.passes for verdict in changed)
        yield Heading(f"{len(changed):,} of {total:,} contracts changed, {failed:,} failed.")


def _cells(row: ChangeRow, verdict: Verdict) -> list[str]:
    conflict = (
        f"; breaks {verdict.mode} compatibility with {row.incompatible_with}" if row.incompatible_with else ""
    )
    return [
        (row.change_class or "metadata").replace("_", "-"),
        shortened(row.text, 240) + conflict,
        row.place,
    ]


def _advice(verdict: Verdict) -> str:
    row = contract_row(verdict)
    match verdict.outcome:
        case "added":
            return "A new contract."
        case "draft":
            return "A draft can change under the same version."
        case "removed":
            return "Deleting a live contract is breaking. Deprecate and retire it first."
        case "lowered":
            least = row.needed_version or row.old_version
            return f"The version went down. Going back is a new version: use {least} or higher."
        case "not_raised_enough":
            place = verdict.contract.place_of("contract_version")
            return f"Needs a {row.needed_bump} bump: set the version to {row.needed_version} at {place}."
    if row.needed_bump == "patch" and row.old_version == row.new_version:
        return f"Only documentation changed. A patch bump, to {row.needed_version}, is optional."
    return f"Needs a {row.needed_bump} bump, and has it." if row.needed_bump else "Needs no new version."
