"""`seawall contract lint`"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from seawall.alerts.config import SERVICE_KEYS, load_config
from seawall.contracts.binding import BoundSource, bind
from seawall.contracts.definitions import Definition
from seawall.contracts.loading import Loaded, load_paths
from seawall.contracts.workspace import Workspace, open_workspace
from seawall.core.clock import utc_now
from seawall.core.errors import InputError, Place, Problem
from seawall.core.phrases import counted
from seawall.gates.lint import Deployment, find_deployment, gate_setting_problems
from seawall.lint.contract_rules import contract_problems
from seawall.lint.registry_rules import Routes, route_problems, source_problems, tier_inflation
from seawall.terminal.document import Block, Line, Table, print_result
from seawall.terminal.options import (
    AlertConfigOption,
    ContractsOption,
    Format,
    FormatOption,
    OfflineFlags,
    argument,
)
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


@dataclass
class LintResult:
    problems: list[Problem] = field(default_factory=list)
    files: set[str] = field(default_factory=set)
    contract_count: int = 0
    definitions: list[Definition] = field(default_factory=list)


def lint(
    paths: Annotated[
        list[Path] | None, argument("PATH...", "Files or folders. By default contracts/ and dbt meta.")
    ] = None,
    output: FormatOption = Format.table,
    contracts: ContractsOption = None,
    config: AlertConfigOption = None,
    *,
    flags: OfflineFlags,
) -> None:
    """Find faults in contracts and registry entries. Needs no warehouse.

    Exits 1 on an error, 2 if a file cannot be read, and 0 on warnings alone.

    Example: seawall contract lint contracts/orders.yml
    """
    today = utc_now().date()
    if paths:
        workspace = _workspace_around(paths[0], flags.project_dir, contracts)
        project = workspace.project if workspace else None
        deployment = find_deployment(project, flags.profiles_dir, flags.profile, flags.target)
        loaded, sources = (workspace.loaded, workspace.sources) if workspace else (Loaded(), {})
        result = lint_paths(paths, loaded, sources, today, deployment)
    else:
        workspace = open_workspace(flags.project_dir, contracts)
        deployment = find_deployment(workspace.project, flags.profiles_dir, flags.profile, flags.target)
        result = lint_workspace(workspace.loaded, workspace.sources, today, deployment)
        if not (workspace.loaded.definitions or result.problems):
            raise InputError(
                f"{workspace.contracts_dir}: no contract or registry entry here or in dbt meta, "
                "so nothing was linted. Check the path, or draft some with `seawall init`."
            )
    result.problems = sorted({*result.problems, *_route_problems(result, workspace, config)})
    if output is Format.table:
        emit(as_plain_text(_as_text(result)))
    else:
        rows = [
            Finding(
                p.place.path,
                p.place.line or None,
                p.place.column or None,
                p.severity,
                p.code,
                p.message,
                p.fix,
            )
            for p in result.problems
        ]
        print_result(output, _report(result), Finding._fields, rows)
    if any(problem.code == "unreadable" for problem in result.problems):
        raise typer.Exit(2)
    raise typer.Exit(int(any(problem.severity == "error" for problem in result.problems)))


def _route_problems(result: LintResult, workspace: Workspace | None, config: Path | None) -> list[Problem]:
    if not (entries := [entry for entry in result.definitions if entry.registry.get("notify")]):
        return []
    project = workspace.project if workspace else None
    alerts = load_config(config, project.root if project else Path())
    routes = Routes([*alerts.channels, *SERVICE_KEYS], alerts.escalation_policies, bool(project or config))
    return [problem for entry in entries for problem in route_problems(entry, routes)]


def _workspace_around(path: Path, project_dir: Path | None, contracts: Path | None) -> Workspace | None:
    """The project that was named, else the one that holds `path`, else a producer's contracts/."""
    if project_dir or os.environ.get("DBT_PROJECT_DIR"):
        return open_workspace(project_dir, contracts)
    absolute = path.absolute()
    for folder in (absolute, *absolute.parents):
        if (folder / "dbt_project.yml").is_file():
            return open_workspace(folder, contracts)
    if contracts or Path("contracts").absolute() in absolute.parents:
        return open_workspace(None, contracts)
    return None


def _as_text(result: LintResult) -> Iterator[str]:
    sources = SourceLines()
    for place, code, message, fix, severity in result.problems:
        yield from as_a_compiler(place, severity, code, message, {"fix": fix}, sources)
    yield _summary(result)


def _report(result: LintResult) -> Iterator[Block]:
    yield Line(_summary(result))
    if rows := [[str(p.place), p.severity, p.code, p.message, p.fix] for p in result.problems]:
        yield Table(["Place", "Severity", "Rule", "Problem", "Fix"], rows)


def _summary(result: LintResult) -> str:
    errors = sum(problem.severity == "error" for problem in result.problems)
    warnings = len(result.problems) - errors
    found = (
        f"{counted(errors, 'error')}, {counted(warnings, 'warning')}" if result.problems else "No problems"
    )
    return f"{found} in {counted(len(result.files), 'file')} ({counted(result.contract_count, 'contract')})."


def lint_workspace(
    loaded: Loaded,
    sources: Mapping[str, BoundSource],
    today: date,
    deployment: Deployment,
    only: set[str] | None = None,
) -> LintResult:
    """`only` names the files to report on. The others still count towards each source's entry."""
    files = _files_of(loaded) if only is None else only
    # As an error of the loader, it would stop every command.
    problems = [p._replace(severity="error") if p.code == "unquoted-version" else p for p in loaded.problems]
    registries = {id(d): source.registry for source in sources.values() for d in source.definitions}
    contracts = [d for d in loaded.definitions if _is_meant_as_contract(d) and d.place.path in files]
    for contract in contracts:
        problems += contract_problems(contract, registries.get(id(contract), contract.registry), today)
    for source in sources.values():
        problems += [*source_problems(source), *gate_setting_problems(source, deployment)]
    if files >= {definition.place.path for definition in loaded.definitions}:
        problems += tier_inflation(sources.values())
    reported = (problem for problem in problems if only is None or _concerns(problem, files))
    definitions = [definition for definition in loaded.definitions if definition.place.path in files]
    return LintResult(sorted(set(reported)), files, len(contracts), definitions)


def lint_paths(
    paths: Sequence[Path],
    loaded: Loaded,
    sources: Mapping[str, BoundSource],
    today: date,
    deployment: Deployment,
) -> LintResult:
    """Files of the workspace are linted as part of it, and any others among themselves."""
    known = {Path(os.path.realpath(name)): name for name in _files_of(loaded)}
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
    result = lint_workspace(loaded, sources, today, deployment, inside) if inside else LintResult()
    if outside:
        others = _lint_alone(outside, sources, today, deployment)
        result.problems = sorted({*result.problems, *others.problems})
        result.definitions += others.definitions
        result.files |= others.files
        result.contract_count += others.contract_count
    return result


def _lint_alone(
    files: list[Path], registry: Mapping[str, BoundSource], today: date, deployment: Deployment
) -> LintResult:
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
        problem = Problem(
            Place(name), "empty-file", "holds no contract or entry", "Fill it in, or remove it."
        )
        loaded.problems.append(problem._replace(severity="warning") if with_content else problem)
    return lint_workspace(loaded, sources, today, deployment)


def _files_of(loaded: Loaded) -> set[str]:
    return {*loaded.files, *(problem.place.path for problem in loaded.problems)}


def _is_meant_as_contract(definition: Definition) -> bool:
    """One whose version is missing or faulty still has its other faults listed."""
    return definition.is_contract or bool(definition.fields)


def _concerns(problem: Problem, files: set[str]) -> bool:
    if (
        problem.code in _NAMES_A_SECOND_PLACE
        and problem.message.rpartition(" at ")[2].rsplit(":", 2)[0] in files
    ):
        return True
    return problem.place.path in files
