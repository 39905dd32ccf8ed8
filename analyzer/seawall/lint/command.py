"""`seawall contract lint`"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from seawall.contracts.binding import BoundSource, bind
from seawall.contracts.definitions import Definition
from seawall.contracts.loading import Loaded, load_paths
from seawall.contracts.workspace import Workspace, open_workspace
from seawall.core.clock import utc_now
from seawall.core.errors import InputError, Place, Problem
from seawall.core.phrases import counted
from seawall.gates.lint import Deployment, find_deployment, gate_setting_problems
from seawall.lint.rules import contract_problems, route_problems, source_problems, tier_inflation
from seawall.terminal import options
from seawall.terminal.document import Block, Line, Table, print_result
from seawall.terminal.options import Format, argument
from seawall.terminal.output import emit
from seawall.terminal.problems import SourceLines, as_a_compiler, as_plain_text
from seawall.yaml.reading import yaml_files

_NAMES_A_SECOND_PLACE = ("conflict", "duplicate-contract", "duplicate-source")


class Finding(NamedTuple):
    file: str
    line: int | None
    column: int | None
    severity: str
    code: str
    message: str
    fix: str


def lint(
    paths: Annotated[
        list[Path] | None, argument("PATH...", "Files or folders. By default contracts/ and dbt meta.")
    ] = None,
    output: options.FormatOption = Format.table,
    contracts: options.ContractsOption = None,
    config: options.AlertConfigOption = None,
    *,
    flags: options.OfflineFlags,
) -> None:
    """Find faults in contracts and registry entries. Needs no warehouse.

    Exits 1 on an error, 2 if a file cannot be read, and 0 on warnings alone.

    Example: seawall contract lint contracts/orders.yml
    """
    if paths:
        workspace = _workspace_around(paths[0], flags.project_dir, contracts)
    else:
        workspace = open_workspace(flags.project_dir, contracts)
    deployment = find_deployment(workspace.project, flags.profiles_dir, flags.profile, flags.target)
    linted = _lint_paths(paths, workspace, deployment) if paths else _lint(workspace, deployment)
    if not (paths or linted.definitions or linted.problems):
        raise InputError(
            f"{workspace.contracts_dir}: no contract or registry entry here or in dbt meta, "
            "so nothing was linted. Check the path, or draft some with `seawall init`."
        )
    problems = sorted({*linted.problems, *route_problems(linted.definitions, workspace.project, config)})
    _print(problems, _summary(problems, linted), output)
    if any(problem.code == "unreadable" for problem in problems):
        raise typer.Exit(2)
    raise typer.Exit(int(any(problem.severity == "error" for problem in problems)))


def _print(problems: list[Problem], summary: str, output: Format) -> None:
    if output is Format.table:
        sources, lines = SourceLines(), list[str]()
        for place, code, message, fix, severity in problems:
            lines += as_a_compiler(place, severity, code, message, {"fix": fix}, sources)
        return emit(as_plain_text([*lines, summary]))
    report: list[Block] = [Line(summary)]
    if cells := [[str(p.place), p.severity, p.code, p.message, p.fix] for p in problems]:
        report.append(Table(["Place", "Severity", "Rule", "Problem", "Fix"], cells))
    rows = [
        Finding(path, line or None, column or None, severity, code, message, fix)
        for (path, line, column), code, message, fix, severity in problems
    ]
    print_result(output, report, Finding._fields, rows)


def _summary(problems: list[Problem], linted: Loaded) -> str:
    errors = sum(problem.severity == "error" for problem in problems)
    found = f"{counted(errors, 'error')}, {counted(len(problems) - errors, 'warning')}"
    contracts = counted(sum(map(_is_meant_as_contract, linted.definitions)), "contract")
    return f"{found if problems else 'No problems'} in {counted(len({*linted.files}), 'file')} ({contracts})."


def _workspace_around(path: Path, project_dir: Path | None, contracts: Path | None) -> Workspace:
    """The project that was named, else the one that holds `path`, else a producer's contracts/."""
    if project_dir or os.environ.get("DBT_PROJECT_DIR"):
        return open_workspace(project_dir, contracts)
    absolute = path.absolute()
    for folder in (absolute, *absolute.parents):
        if (folder / "dbt_project.yml").is_file():
            return open_workspace(folder, contracts)
    if contracts or Path("contracts").absolute() in absolute.parents:
        return open_workspace(None, contracts)
    return Workspace(None, Path(), Loaded(), {})


def _lint(workspace: Workspace, deployment: Deployment, only: set[str] | None = None) -> Loaded:
    """`only` names the files to report on. The others still count towards each source's entry."""
    loaded, sources, today = workspace.loaded, workspace.sources.values(), utc_now().date()
    files = _files_of(loaded) if only is None else only
    # As an error of the loader, it would stop every command.
    problems = [p._replace(severity="error") if p.code == "unquoted-version" else p for p in loaded.problems]
    registries = {id(d): source.registry for source in sources for d in source.definitions}
    definitions = [definition for definition in loaded.definitions if definition.place.path in files]
    for contract in filter(_is_meant_as_contract, definitions):
        problems += contract_problems(contract, registries.get(id(contract), contract.registry), today)
    for source in sources:
        problems += [*source_problems(source), *gate_setting_problems(source, deployment)]
    if len(definitions) == len(loaded.definitions):
        problems += tier_inflation(sources)
    reported = [problem for problem in problems if only is None or _concerns(problem, files)]
    return Loaded(definitions, problems=reported, files=list(files))


def _lint_paths(paths: list[Path], workspace: Workspace, deployment: Deployment) -> Loaded:
    """Files of the workspace are linted as part of it, and any others among themselves."""
    known = {Path(os.path.realpath(name)): name for name in _files_of(workspace.loaded)}
    inside: set[str] = set()
    outside: list[Path] = []
    for path in paths:
        real = Path(os.path.realpath(path))
        if real in known:
            inside.add(known[real])
        elif path.is_dir() and (names := {name for file, name in known.items() if real in file.parents}):
            inside |= names
        elif files := list(yaml_files(path)):
            outside += files
        else:
            raise InputError(
                f"{path}: holds no .yml, .yaml or .json file, so nothing was linted. Check the path."
            )
    linted = _lint(workspace, deployment, inside) if inside else Loaded()
    others = _lint(_workspace_of(outside, workspace.sources), deployment)
    linted.definitions += others.definitions
    linted.problems += others.problems
    linted.files += others.files
    return linted


def _workspace_of(files: list[Path], registry: Mapping[str, BoundSource]) -> Workspace:
    """Only these files, with what the registry says of their sources."""
    loaded = load_paths(files)
    sources = bind(loaded.definitions, None, loaded.problems)
    for source in sources.values():
        if entry := registry.get(source.source_id):
            borrowed = {name: value for name, value in entry.registry.items() if name not in source.registry}
            borrowed.pop("slo_tier", None)
            source.definitions.append(Definition(format="dbt", source=source.source_id, registry=borrowed))
    with_content = {d.place.path for d in loaded.definitions} | {p.place.path for p in loaded.problems}
    with_content |= {source.table.place.path for source in loaded.dbt_sources}
    for name in set(loaded.files) - with_content:
        empty = Problem(Place(name), "empty-file", "holds no contract or entry", "Fill it in, or remove it.")
        loaded.problems.append(empty._replace(severity="warning") if with_content else empty)
    return Workspace(None, Path(), loaded, sources)


def _files_of(loaded: Loaded) -> set[str]:
    return {*loaded.files, *(problem.place.path for problem in loaded.problems)}


def _is_meant_as_contract(definition: Definition) -> bool:
    """One whose version is missing or faulty still has its other faults listed."""
    return definition.is_contract or bool(definition.fields)


def _concerns(problem: Problem, files: set[str]) -> bool:
    second_file = problem.message.rpartition(" at ")[2].rsplit(":", 2)[0]
    return problem.place.path in files or (problem.code in _NAMES_A_SECOND_PLACE and second_file in files)
