"""`seawall init`"""

import difflib
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from seawall.contracts.binding import bind
from seawall.contracts.compiling import compile_sources
from seawall.contracts.loading import Loaded
from seawall.contracts.sync import sync_workspace
from seawall.contracts.workspace import Workspace, open_workspace
from seawall.core.errors import InputError, raise_errors
from seawall.core.files import shown_path
from seawall.core.phrases import counted
from seawall.onboarding.init.package import add_package
from seawall.onboarding.init.plan import Plan
from seawall.onboarding.init.registry_draft import draft_registry
from seawall.onboarding.init.settings import (
    add_pause_hook,
    keep_package_configs,
    set_slim_ci_flag,
    set_targets,
    warn_of_early_check,
)
from seawall.terminal import options
from seawall.terminal.options import PlainTargetFlags, ProjectFlags, option
from seawall.terminal.output import emit_lines, tell

_REGISTRY_FOLDER = "registry"


def init(
    dry_run: options.DryRunOption = False,
    targets: Annotated[
        str | None,
        option("LIST", "The dbt targets that record and pause. By default those named like production."),
    ] = None,
    git: Annotated[str | None, option("URL", "List the package by this git URL, and copy nothing.")] = None,
    revision: Annotated[str | None, option("REF", "The tag or commit for --git.")] = None,
    *,
    flags: PlainTargetFlags,
) -> None:
    """Set up Seawall in a dbt project, or upgrade it there.

    Adds the package, the pause hook, seawall_targets and dbt's flag for Slim CI, and drafts a registry entry
    for each source. Your comments and hooks are kept. Run it again to draft the sources that are new, or to
    upgrade the package.

    Example: seawall init --dry-run
    Example: seawall init --targets prod,prod_eu
    """
    asked = None if targets is None else list(dict.fromkeys(targets.replace(",", " ").split()))
    if asked == []:
        raise InputError("--targets is empty. Write it like --targets prod,prod_eu.")
    if revision and not git:
        raise InputError("--revision belongs to a git URL. Pass --git URL too.")
    workspace = open_workspace(flags.project_dir, None, needs_dbt=True).checked()
    project = workspace.project
    assert project is not None
    if project.name == "seawall":
        raise InputError(
            f"{project.root} is the project `seawall`, which is the package's own name. "
            "Run this in your dbt project, or pass its folder as --project-dir."
        )

    plan = Plan()
    add_package(plan, project, git, revision)
    add_pause_hook(plan, project, "models")
    add_pause_hook(plan, project, "snapshots")
    keep_package_configs(plan, project)
    next_target = set_targets(plan, project, flags, asked)
    set_slim_ci_flag(plan, project, flags)
    warn_of_early_check(plan, project)
    drafts = draft_registry(plan, project, workspace.contracts_dir / _REGISTRY_FOLDER, workspace.sources)
    drafted = _with_drafts(workspace, drafts)
    is_synced, _ = sync_workspace(drafted, check=True)
    if not is_synced:
        compiled = compile_sources(drafted.sources.values(), project.root)
        plan.write(project.compiled_file(), compiled, "compiles contracts/ for dbt")
    if not workspace.sources:
        plan.warnings.append("this project declares no dbt sources, so there is nothing to watch yet.")

    plan.warnings += _displaced_files(plan, project.target_dir(), dry_run=dry_run)
    if dry_run:
        lines = [*_diff(plan)] or ["Seawall is already set up. Nothing would change."]
    else:
        plan.apply(project.target_dir())
        flags = replace(flags, target=next_target or flags.target)
        lines = [*_summary(plan), *_next_steps(plan, workspace, flags, has_drafts=bool(drafts))]
    emit_lines(*lines)
    for message in [*(plan.notes if dry_run else []), *(f"Warning: {text}" for text in plan.warnings)]:
        tell(message)


def _with_drafts(workspace: Workspace, drafts: dict[Path, str]) -> Workspace:
    """As it will load once the drafts are written."""
    loaded = Loaded(dbt_sources=workspace.loaded.dbt_sources)
    for path, text in drafts.items():
        loaded.add_text(text, shown_path(path))
    loaded.definitions += [d for d in workspace.loaded.definitions if d.place.path not in loaded.files]
    # The order in which a folder is read.
    loaded.definitions.sort(key=lambda d: (Path(d.place.path).absolute().parent.parts, d.place.path))
    sources = bind(loaded.definitions, loaded.dbt_sources, loaded.problems)
    raise_errors(loaded.problems)
    return replace(workspace, loaded=loaded, sources=sources)


def _package_lines(plan: Plan) -> Iterator[tuple[str, str]]:
    for copy in plan.copies:
        counts = f"{counted(len(copy.to_write), 'file')} written, {len(copy.to_remove):,} removed"
        summary = (
            f"upgrades the package: {counts}" if copy.displaced else "a copy of the dbt package, to commit"
        )
        yield f"{shown_path(copy.folder)}/", summary
    if plan.link:
        yield shown_path(plan.link[0]), "installs it, as `dbt deps` would"


def _displaced_files(plan: Plan, target_dir: Path, *, dry_run: bool) -> Iterator[str]:
    """Nothing tells a file of an earlier release from one that the user added, so each is named."""
    # The installed copy mostly repeats the vendored one.
    for backup, copy in {copy.backup_folder(target_dir): copy for copy in reversed(plan.copies)}.items():
        if copy.displaced:
            names = ", ".join(name.as_posix() for name in copy.to_remove)
            yield (
                f"what {'would be' if dry_run else 'was'} replaced in {shown_path(copy.folder)}/ is kept in "
                f"{shown_path(backup)}/ until `dbt clean`. Move any work of your own into your project."
                + (f" This release has no {names}." if names else "")
            )


def _diff(plan: Plan) -> Iterator[str]:
    yield from (f"# {name}: {summary}" for name, summary in _package_lines(plan))
    for path, change in plan.changes.items():
        name = shown_path(path)
        before, after = (text.splitlines() for text in (change.before.text, change.after))
        yield from difflib.unified_diff(
            before, after, name if path.exists() else "/dev/null", name, lineterm=""
        )


def _summary(plan: Plan) -> Iterator[str]:
    if plan.is_empty:
        yield "Seawall is already set up. Nothing changed."
        return
    rows = [
        *_package_lines(plan),
        *((shown_path(p), ", ".join(dict.fromkeys(c.summaries))) for p, c in plan.changes.items()),
    ]
    width = max(len(name) for name, _ in rows)
    yield "Wrote"
    yield from (f"  {name:{width}}  {summary}" for name, summary in rows)
    if plan.notes:
        yield from ["", *"\n".join(plan.notes).split("\n")]


def _next_steps(plan: Plan, workspace: Workspace, flags: ProjectFlags, *, has_drafts: bool) -> Iterator[str]:
    project_only, build = ProjectFlags(flags.project_dir), shlex.join(["dbt", "build", *flags.words])
    steps = (
        [(shlex.join(["dbt", "deps", *project_only.words]), "install the packages")]
        if plan.needs_deps
        else []
    )
    if has_drafts:
        folder = shown_path(workspace.contracts_dir / _REGISTRY_FOLDER)
        steps.append((project_only.command("sync"), f"once you have put tiers and owners in {folder}/"))
    if plan.is_upgrade:
        only_seawall = "`dbt run --select package:seawall` will do"
        steps.append((build, f"once, to upgrade the log and the views; {only_seawall}"))
    elif not plan.is_empty:
        if uncovered := sum(not source.contracts for source in workspace.sources.values()):
            purpose = f"optional: draft contracts for {counted(uncovered, 'source')} from their data"
            steps.append((flags.command("contract", "infer", "--all"), purpose))
        steps.append((build, "check the sources; the first run is the baseline"))
        steps.append((flags.command("digest"), "see what needs attention"))
    if steps:
        width = max(len(command) for command, _ in steps)
        yield from ["", "Next", *(f"  {command:{width}}  # {purpose}" for command, purpose in steps)]
