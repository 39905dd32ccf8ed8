"""How the commands that work on contract files find and load them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seawall.cli.output import tell
from seawall.core.errors import InputError
from seawall.core.problems import raise_errors
from seawall.warehouse.profiles import NoProject

if TYPE_CHECKING:
    from seawall.contracts.binding import BoundSource
    from seawall.contracts.dbt_project import DbtProject
    from seawall.contracts.loading import Loaded

ContractsOption = Annotated[
    Path | None,
    typer.Option("--contracts", metavar="DIR", help="The folder of contract files. By default contracts/."),
]
_WARNINGS_SHOWN = 10


@dataclass(frozen=True)
class Workspace:
    project: "DbtProject | None"
    """None in a repository without dbt, such as a producer's."""
    contracts_dir: Path
    loaded: "Loaded"
    sources: "dict[str, BoundSource]"

    def checked(self) -> "Workspace":
        """Stops at errors in the files, and shows the warnings."""
        raise_errors(self.loaded.problems)
        warnings = sorted(set(self.loaded.problems))
        for warning in warnings[:_WARNINGS_SHOWN]:
            tell(f"Warning: {warning}")
        if len(warnings) > _WARNINGS_SHOWN:
            tell(f"{len(warnings) - _WARNINGS_SHOWN:,} more warnings: see `seawall contract lint`.")
        return self


def find_project(project_dir: Path | None) -> "DbtProject | None":
    """None outside a dbt project, unless one was named."""
    from seawall.contracts.dbt_project import DbtProject

    try:
        return DbtProject.find(project_dir)
    except NoProject:
        if project_dir:
            raise
        return None


def open_workspace(
    project_dir: Path | None, contracts_dir: Path | None, *, needs_dbt: bool = False
) -> Workspace:
    from seawall.contracts.binding import bind
    from seawall.contracts.dbt_project import CONTRACTS_FOLDER, DbtProject
    from seawall.contracts.loading import load_paths

    project = DbtProject.find(project_dir) if needs_dbt else find_project(project_dir)
    if project is None:
        folder = contracts_dir or Path(CONTRACTS_FOLDER)
        if not folder.exists():
            raise InputError(
                f"There is no dbt project here and no folder {folder}. Pass --project-dir or --contracts."
            )
        loaded = load_paths([folder])
        return Workspace(None, folder, loaded, bind(loaded.definitions, None, loaded.problems))
    loaded = project.load(contracts_dir)
    sources = bind(loaded.definitions, loaded.dbt_sources, loaded.problems)
    return Workspace(project, contracts_dir or project.root / CONTRACTS_FOLDER, loaded, sources)
