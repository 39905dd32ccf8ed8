"""`seawall sync`"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated

import typer

from seawall.contracts.binding import BoundSource
from seawall.contracts.compiling import changed_sources, compile_sources
from seawall.contracts.odcs.vocabulary import foreign_type_warning
from seawall.contracts.type_names import unknown_types
from seawall.contracts.workspace import Workspace, open_workspace
from seawall.core.errors import Problem, raise_errors
from seawall.core.files import shown_path, write_files
from seawall.core.phrases import counted, listed
from seawall.terminal import options
from seawall.terminal.options import ContractsOption, switch
from seawall.terminal.output import emit_lines, tell


def sync(
    check: Annotated[
        bool, switch("--check", "Write nothing, and exit 1 if the generated file is stale.")
    ] = False,
    contracts: ContractsOption = None,
    *,
    flags: options.OfflineFlags,
) -> None:
    """Compile contracts/ into the one file that dbt reads.

    Commit that file, and run `seawall sync --check` on pull requests.

    Example: seawall sync
    Example: seawall sync --check
    """
    workspace = open_workspace(flags.project_dir, contracts, needs_dbt=True).checked()
    is_current, message = sync_workspace(workspace, check=check)
    _tell_of_foreign_types(workspace)
    emit_lines(message)
    raise typer.Exit(0 if is_current else 1)


def _tell_of_foreign_types(workspace: Workspace) -> None:
    live = (contract for source in workspace.sources.values() for contract in source.live_contracts)
    fields = (each for contract in live for each in contract.field_paths())
    if found := [warning for path, field in fields for warning in foreign_type_warning(path, field)]:
        more = f" `seawall contract lint` lists {len(found) - 1:,} more." if found[1:] else ""
        tell(f"Warning: {found[0]}{more}")


def unknown_live_types(sources: Iterable[BoundSource]) -> list[Problem]:
    live = (d for source in sources for d in source.live_contracts if d.format != "dbt")
    return [problem for contract in live for problem in unknown_types(contract)]


def sync_saved(workspace: Workspace) -> str:
    """Syncs after a command wrote contract files, and returns a line that says what happened."""
    assert workspace.project is not None
    folder = workspace.contracts_dir if workspace.contracts_dir.exists() else None
    saved = open_workspace(workspace.project.root, folder)
    raise_errors(saved.loaded.problems)
    # A project that keeps everything in dbt's own files needs no generated one.
    if all(definition.format == "dbt" for definition in saved.loaded.definitions):
        return "Commit it; the next dbt run applies it."
    return sync_workspace(saved)[1]


def sync_workspace(workspace: Workspace, *, check: bool = False) -> tuple[bool, str]:
    """Whether the generated file is current afterwards, and a line that says what happened."""
    assert workspace.project is not None
    raise_errors(unknown_live_types(workspace.sources.values()))
    path = workspace.project.compiled_file()
    # Git may have given the file other line ends.
    old_text = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else ""
    new_text = compile_sources(workspace.sources.values(), workspace.project.root)
    source_count = len(changed_sources("", new_text))
    in_files = [d for s in workspace.sources.values() for d in s.contracts if d.format != "dbt"]
    totals = f"{counted(source_count, 'source')}, {counted(len(in_files), 'contract')}"
    if old_text == new_text or (check and not old_text and not source_count):
        if not check:
            # Other commands load contracts/ only if it is newer than this file.
            with suppress(OSError):
                path.touch()
        return True, f"{shown_path(path)} is up to date ({totals})."
    if check:
        changed = changed_sources(old_text, new_text)
        stale = f"is stale for {listed(changed)}" if changed else "is stale"
        state = stale if old_text else "does not exist"
        return False, f"{shown_path(path)} {state}. Run `seawall sync`, and commit it."
    write_files({path: new_text}, draft_dir=workspace.project.target_dir())
    return True, f"Wrote {shown_path(path)} ({totals}). Commit it; the next dbt run applies it."
