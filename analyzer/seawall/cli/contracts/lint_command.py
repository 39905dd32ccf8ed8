"""`seawall contract lint`"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from seawall.alerts.config import SERVICE_KEYS, load_config
from seawall.cli import options
from seawall.cli.compiler_text import SourceLines, as_a_compiler, as_plain_text
from seawall.cli.contract_options import (
    ContractsOption,
    Workspace,
    open_workspace,
)
from seawall.cli.document import Block, Line, Table
from seawall.cli.options import Format
from seawall.cli.output import emit
from seawall.cli.results import print_result
from seawall.contracts.lint.deployment import find_deployment
from seawall.contracts.lint.linting import LintResult, lint_paths, lint_workspace
from seawall.contracts.lint.routes import Routes, route_problems
from seawall.contracts.loading import Loaded
from seawall.core.errors import InputError
from seawall.core.problems import Problem
from seawall.wording.phrases import counted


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
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders. By default contracts/ and dbt meta."),
    ] = None,
    output: options.FormatOption = Format.table,
    contracts: ContractsOption = None,
    config: options.AlertConfigOption = None,
    *,
    flags: options.OfflineFlags,
) -> None:
    """Find faults in contracts and registry entries. Needs no warehouse.

    Exits 1 on an error, 2 if a file cannot be read, and 0 on warnings alone.

    Example: seawall contract lint contracts/orders.yml
    """
    today = options.now().date()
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
    yield _verdict(result)


def _report(result: LintResult) -> Iterator[Block]:
    yield Line(_verdict(result))
    if rows := [[str(p.place), p.severity, p.code, p.message, p.fix] for p in result.problems]:
        yield Table(["Place", "Severity", "Rule", "Problem", "Fix"], rows)


def _verdict(result: LintResult) -> str:
    errors = sum(problem.severity == "error" for problem in result.problems)
    warnings = len(result.problems) - errors
    found = (
        f"{counted(errors, 'error')}, {counted(warnings, 'warning')}" if result.problems else "No problems"
    )
    return f"{found} in {counted(len(result.files), 'file')} ({counted(result.contract_count, 'contract')})."
