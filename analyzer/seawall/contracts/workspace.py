"""How the commands that work on contract files find and load them."""

from dataclasses import dataclass
from pathlib import Path

from seawall.contracts.binding import BoundSource, bind
from seawall.contracts.loading import Loaded, load_paths
from seawall.core.errors import InputError, raise_errors
from seawall.dbt_project.project import CONTRACTS_FOLDER, DbtProject, NoProject
from seawall.terminal.output import tell
from seawall.yaml.reading import yaml_files

_PROPERTY_FOLDERS = {
    "model-paths": "models",
    "seed-paths": "seeds",
    "snapshot-paths": "snapshots",
    "analysis-paths": "analyses",
    "macro-paths": "macros",
}
_WARNINGS_SHOWN = 10


@dataclass(frozen=True)
class Workspace:
    project: DbtProject | None
    """None in a repository without dbt, such as a producer's."""
    contracts_dir: Path
    loaded: Loaded
    sources: dict[str, BoundSource]

    def checked(self) -> "Workspace":
        """Stops at errors in the files, and shows the warnings."""
        raise_errors(self.loaded.problems)
        warnings = sorted(set(self.loaded.problems))
        for warning in warnings[:_WARNINGS_SHOWN]:
            tell(f"Warning: {warning}")
        if len(warnings) > _WARNINGS_SHOWN:
            tell(f"{len(warnings) - _WARNINGS_SHOWN:,} more warnings: see `seawall contract lint`.")
        return self


def find_project(project_dir: Path | None) -> DbtProject | None:
    """None outside a dbt project, unless one was named."""
    try:
        return DbtProject.find(project_dir)
    except NoProject:
        if project_dir:
            raise
        return None


def open_workspace(
    project_dir: Path | None, contracts_dir: Path | None, *, needs_dbt: bool = False
) -> Workspace:
    project = DbtProject.find(project_dir) if needs_dbt else find_project(project_dir)
    folder = contracts_dir or (project.root if project else Path()) / CONTRACTS_FOLDER
    if project is None and not folder.exists():
        raise InputError(
            f"There is no dbt project here and no folder {folder}. Pass --project-dir or --contracts."
        )
    loaded = load_project(project, contracts_dir) if project else load_paths([folder])
    sources = bind(loaded.definitions, loaded.dbt_sources if project else None, loaded.problems)
    return Workspace(project, folder, loaded, sources)


def load_project(project: DbtProject, contracts_dir: Path | None = None) -> Loaded:
    """Its sources and those of its packages, and every entry and contract in any format."""
    usual_folder = project.root / CONTRACTS_FOLDER
    loaded = load_paths([contracts_dir or usual_folder] if contracts_dir or usual_folder.exists() else [])
    for part in (project, *project.packages()):
        folders = (path for item in _PROPERTY_FOLDERS.items() for path in part.folders(*item))
        files = (file for path in folders if path.is_dir() for file in yaml_files(path, (".yml", ".yaml")))
        for file in dict.fromkeys(files):
            loaded.add_dbt_file(file)
    return loaded
