"""A dbt project's folders and settings, read without dbt, which takes seconds to import."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seawall.core.errors import InputError
from seawall.dbt_project.jinja import render_setting
from seawall.yaml.reading import mapping_at, read_mapping

CONTRACTS_FOLDER = "contracts"


@dataclass(frozen=True)
class DbtProject:
    root: Path
    settings: dict[Any, Any]

    @classmethod
    def find(cls, project_dir: Path | None = None) -> "DbtProject":
        project_file = find_project_file(project_dir)
        return cls(project_file.parent, read_mapping(project_file))

    @property
    def name(self) -> str:
        return str(self.settings.get("name"))

    def configs(self, section: str, *path: Any) -> list[dict[Any, Any]]:
        """What dbt_project.yml says at each level down to a node, without the plus signs."""
        levels = (mapping_at(self.settings, section, *path[:depth]) for depth in range(len(path) + 1))
        return [{str(key).lstrip("+"): value for key, value in level.items()} for level in levels]

    def folders(self, setting: str, default: str) -> list[Path]:
        names = render_setting(
            self.settings.get(setting) or default, f"{self.root / 'dbt_project.yml'}: {setting}"
        )
        return [self.root / str(name) for name in (names if isinstance(names, list) else [names])]

    def model_folders(self) -> list[Path]:
        """Those of models and of snapshots."""
        return self.folders("model-paths", "models") + self.folders("snapshot-paths", "snapshots")

    def packages_dir(self) -> Path:
        return self.folders("packages-install-path", "dbt_packages")[0]

    def target_dir(self) -> Path:
        """Where dbt writes its manifest."""
        return self.root / (dbt_variable("TARGET_PATH") or self.folders("target-path", "target")[0])

    def compiled_file(self) -> Path:
        """What `seawall sync` writes."""
        return self.folders("macro-paths", "macros")[0] / "seawall_contracts.sql"

    def packages(self) -> list["DbtProject"]:
        found = [
            DbtProject(file.parent, read_mapping(file))
            for file in sorted(self.packages_dir().glob("*/dbt_project.yml"))
        ]
        return [package for package in found if package.name != "seawall"]


class NoProject(InputError):
    pass


def dbt_variable(name: str) -> str | None:
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}") or None


def find_project_file(project_dir: Path | None) -> Path:
    here, chosen = Path.cwd(), project_dir or dbt_variable("PROJECT_DIR")
    folders = [Path(chosen).expanduser().resolve()] if chosen else [here, *here.parents]
    for folder in folders:
        if (folder / "dbt_project.yml").is_file():
            return folder / "dbt_project.yml"
    raise NoProject(
        f"No dbt_project.yml in {folders[0]}{'' if chosen else ' or above it'}. "
        "Run this inside your dbt project, or pass its folder as --project-dir."
    )
