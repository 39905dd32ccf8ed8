"""Noticing that contracts/ was edited and `seawall sync` forgotten, which dbt cannot see."""

from pathlib import Path

from seawall.core.errors import SeawallError, raise_errors
from seawall.dbt_project.project import CONTRACTS_FOLDER, DbtProject, find_project_file
from seawall.terminal.options import ProjectFlags
from seawall.terminal.output import tell
from seawall.terminal.progress import working


def warn_if_unsynced(flags: ProjectFlags) -> None:
    """For a command that reads the record, which has only what was synced."""
    root = find_project_file(flags.project_dir).parent
    try:
        is_in_force = not _may_be_edited(root) or _is_synced(root)
    except SeawallError:
        # The files have an error, which `sync` will name.
        is_in_force = False
    except OSError:
        return
    if not is_in_force:
        sync = ProjectFlags(flags.project_dir).command("sync")
        tell(f"Warning: contracts/ has edits that dbt has not seen. Run `{sync}`, and then dbt.")


def _may_be_edited(root: Path) -> bool:
    """By the files' times, as loading hundreds of contracts would slow every command."""
    folder = root / CONTRACTS_FOLDER
    if not folder.is_dir():
        return False
    compiled = DbtProject.find(root).compiled_file()
    synced_at = compiled.stat().st_mtime if compiled.exists() else 0
    return any(path.lstat().st_mtime > synced_at for path in (folder, *folder.rglob("*")))


def _is_synced(root: Path) -> bool:
    from seawall.contracts.sync import sync_workspace
    from seawall.contracts.workspace import open_workspace

    with working("Reading contracts/"):
        workspace = open_workspace(root, None)
        raise_errors(workspace.loaded.problems)
        return sync_workspace(workspace, check=True)[0]
