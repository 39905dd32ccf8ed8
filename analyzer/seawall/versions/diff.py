"""`seawall contract diff`"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import typer

from seawall.contracts.binding import bind
from seawall.contracts.changes.evolution import (
    ChangeRow,
    History,
    VersionPair,
    change_rows,
    contract_row,
    diff_document,
    judge_all,
    version_of,
)
from seawall.contracts.definitions import Definition
from seawall.contracts.git_history import PastFile, Revision, load_files
from seawall.contracts.loading import Loaded, load_paths
from seawall.contracts.odcs.vocabulary import foreign_type, foreign_type_warning
from seawall.contracts.saving import flag_value
from seawall.contracts.type_names import unknown_type, unknown_type_name
from seawall.contracts.workspace import find_project, load_project
from seawall.core.errors import InputError, Problem, raise_errors
from seawall.core.files import write_files
from seawall.core.phrases import counted, shortened
from seawall.dbt_project.project import CONTRACTS_FOLDER, DbtProject
from seawall.producers.type_names import translated_type
from seawall.terminal import options
from seawall.terminal.document import Block, Heading, Line, Table, print_result, to_markdown
from seawall.terminal.options import ContractsOption, Format, argument, option
from seawall.terminal.output import emit, tell
from seawall.yaml.reading import SUFFIXES

_Sides = tuple[list[Definition], list[Definition], History]
"""The old contracts, the new ones, and the versions before the old."""


def diff(
    paths: Annotated[
        list[Path] | None,
        argument("PATH...", "OLD and NEW, as files or folders. With --against, at most one."),
    ] = None,
    against: options.AgainstOption = None,
    compatibility: Annotated[
        str | None,
        option(
            "MODE", "backward, forward or full, each also with _transitive; or none. Overrides the files."
        ),
    ] = None,
    plan: Annotated[
        str | None, option("FILE", "Write each consumer's migration plan as Markdown; - prints it.")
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
    mode: Any = None
    if compatibility is not None:
        mode = flag_value("--compatibility", "compatibility", compatibility)
    if plan == "-" and not output.is_for_people:
        raise InputError(f"--plan - prints Markdown in place of {output.value}. Give --plan a file's name.")
    olds, news, history = _sides(paths or [], against, contracts, flags.project_dir)
    _check_types(news, olds)
    if against is None:
        _check_types(olds, news)
    pairs = judge_all(olds, news, mode, history)
    changed = [pair for pair in pairs if pair.differences or version_of(pair.old) != version_of(pair.new)]
    whole = diff_document(changed)
    if plan is not None:
        _write_plan(plan, pairs, flags.project_dir)
    if plan != "-":
        print_result(output, _report(changed, len(pairs)), ChangeRow._fields, whole["changes"], whole)
    raise typer.Exit(0 if whole["ok"] else 1)


def _sides(paths: list[Path], ref: str | None, contracts: Path | None, project_dir: Path | None) -> _Sides:
    if ref is None and len(paths) == 2:
        return _between_paths(*paths)
    if ref is None or len(paths) > 1:
        raise InputError("Give two paths, OLD and NEW; or --against REF, with at most one path.")
    path = paths[0] if paths else contracts
    return _against_ref(ref, path, None if path else find_project(project_dir))


def _between_paths(old: Path, new: Path) -> _Sides:
    olds, news = _contracts(load_paths([old])), _contracts(load_paths([new]))
    for path, contracts in ((old, olds), (new, news)):
        if not contracts and not (path.is_dir() and (olds or news)):
            raise InputError(
                f"{path}: holds no contract, so there is nothing to compare. A contract has a version."
            )
    if old.is_file() and new.is_file() and len(olds) == len(news) == 1:
        olds = [replace(olds[0], source=news[0].source)]
    return olds, news, tuple


def _against_ref(ref: str, path: Path | None, project: DbtProject | None) -> _Sides:
    """A project's contracts in dbt `meta` count too."""
    folder = path or (project.root if project else Path()) / CONTRACTS_FOLDER
    revision = Revision.find(ref, folder)
    dbt_folders = project.folders("model-paths", "models") if project else []
    now = load_paths([folder] if folder.exists() else [])
    if project and dbt_folders:
        roots = [dbt_folder.resolve() for dbt_folder in dbt_folders]
        in_dbt = (source.definition for source in load_project(project).dbt_sources)
        now.definitions += [d for d in in_dbt if any(map(Path(d.place.path).resolve().is_relative_to, roots))]
    then = load_files(revision.files([folder]))
    raise_errors(problem for problem in then.problems if problem.code == "unreadable")
    olds = [*then.definitions, *_in_dbt_meta(revision.files(dbt_folders))]
    news = _contracts(now)
    if not news and not any(old.is_contract for old in olds):
        raise InputError(
            f"{folder}: holds no contract, now or at {ref}, so there is nothing to compare. Check the path."
        )

    @cache
    def history() -> list[Definition]:
        in_dbt = _in_dbt_meta(revision.earlier_files(dbt_folders)) if dbt_folders else []
        return [*load_files(list(revision.earlier_files([folder]))).definitions, *in_dbt]

    # Errors at the ref cannot be mended there, so they must not stop the change that mends them.
    for fault in [problem for problem in then.problems if problem.severity == "error"][:10]:
        tell(f"Warning: {fault.place}: {fault.message}, so that part is left out of the comparison.")
    return olds, news, history


def _contracts(loaded: Loaded) -> list[Definition]:
    clashes: list[Problem] = []
    bind(loaded.definitions, None, clashes)
    raise_errors([*loaded.problems, *(clash for clash in clashes if clash.code == "duplicate-contract")])
    return [definition for definition in loaded.definitions if definition.is_contract]


def _in_dbt_meta(files: Iterable[PastFile]) -> list[Definition]:
    loaded = load_files([file for file in files if b"contract_version" in file.content.replace(b"\0", b"")])
    return [source.definition for source in loaded.dbt_sources]


def _check_types(contracts: list[Definition], others: list[Definition]) -> None:
    """An unknown type that only one side has is a fault in that file, and no change to be classed."""
    shared = {(path, f.type, foreign_type(f)) for other in others for path, f in other.field_paths()}
    faults: list[Problem] = []
    for path, field in (each for contract in contracts for each in contract.field_paths()):
        if not field.type or (path, field.type, foreign_type(field)) in shared:
            continue
        # A producer's contract may spell a type as MySQL does.
        if unknown_type_name(translated_type(field.type, "mysql")) is not None:
            faults += unknown_type(path, field)
        for warning in foreign_type_warning(path, field):
            tell(f"Warning: {warning}")
    raise_errors(faults)


def _write_plan(destination: str, pairs: list[VersionPair], project_dir: Path | None) -> None:
    from seawall.consumers.pins import declared_pins
    from seawall.versions.migration_plan import migration_plan

    if not destination.strip() or Path(destination).suffix.lower() in (*SUFFIXES, ".sql"):
        raise InputError(
            f"--plan is '{destination}', and writes Markdown. Give a name such as plan.md, or -."
        )
    found = declared_pins(find_project(project_dir))
    for _, doubt in found.doubts:
        tell(f"Warning: {doubt}")
    text = to_markdown(migration_plan(pairs, found.pins))
    if destination == "-":
        emit(text)
    else:
        write_files({Path(destination): text})
        tell(f"Wrote the migration plan to {destination}.")


def _report(changed: list[VersionPair], total: int) -> Iterator[Block]:
    for pair in changed:
        versions = dict.fromkeys(filter(None, (version_of(pair.old), version_of(pair.new))))
        yield Heading(f"{pair.contract.source} {' -> '.join(versions)}")
        if rows := [_cells(row, pair) for row in change_rows(pair)]:
            yield Table(["Class", "Change", "Where"], rows, wrapping=["Change"])
        label = "OK" if pair.passes else "FAIL"
        yield Line(_advice(pair), label=label, tone="green" if pair.passes else "red")
    if not changed:
        yield Line(f"No differences in {counted(total, 'contract')}.")
    elif total > 1:
        failed = sum(not pair.passes for pair in changed)
        yield Heading(f"{len(changed):,} of {total:,} contracts changed, {failed:,} failed.")


def _cells(row: ChangeRow, pair: VersionPair) -> list[str]:
    text = shortened(row.text, 240)
    if row.incompatible_with:
        text += f"; breaks {pair.mode} compatibility with {row.incompatible_with}"
    return [(row.change_class or "metadata").replace("_", "-"), text, row.place]


def _advice(pair: VersionPair) -> str:
    row = contract_row(pair)
    match pair.outcome:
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
            place = pair.contract.place_of("contract_version")
            return f"Needs a {row.needed_bump} bump: set the version to {row.needed_version} at {place}."
    if row.needed_bump == "patch" and row.old_version == row.new_version:
        return f"Only documentation changed. A patch bump, to {row.needed_version}, is optional."
    return f"Needs a {row.needed_bump} bump, and has it." if row.needed_bump else "Needs no new version."
