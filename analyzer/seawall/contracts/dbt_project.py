"""A dbt project's sources and contract files, read without dbt."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seawall.warehouse.profile_values import render
from seawall.warehouse.profiles import dbt_variable, find_project_file
from seawall.warehouse.yaml_files import read_mapping

if TYPE_CHECKING:
    from seawall.contracts.loading import Loaded

CONTRACTS_FOLDER = "contracts"
_PROPERTY_FOLDERS = {
    "model-paths": "models",
    "seed-paths": "seeds",
    "snapshot-paths": "snapshots",
    "analysis-paths": "analyses",
    "macro-paths": "macros",
}


@dataclass(frozen=True)
class DbtProject:
    root: Path
    settings: dict[Any, Any]

    @classmethod
    def find(cls, project_dir: Path | None = None) -> "DbtProject":
        project_file = find_project_file(project_dir)
        return cls(project_file.parent, read_mapping(project_file))

    def folders(self, setting: str, default: str) -> list[Path]:
        names = render(self.settings.get(setting) or default, f"{self.root / 'dbt_project.yml'}: {setting}")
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
        return [package for package in found if package.settings.get("name") != "seawall"]

    def load(self, contracts_dir: Path | None = None) -> "Loaded":
        """Its sources and those of its packages, and every entry and contract in either spelling."""
        # Commands that only read the record need this class for its paths, and should start quickly.
        from seawall.contracts.loading import load_paths, yaml_files

        usual_folder = self.root / CONTRACTS_FOLDER
        loaded = load_paths([contracts_dir or usual_folder] if contracts_dir or usual_folder.exists() else [])
        for project in (self, *self.packages()):
            folders = [path for item in _PROPERTY_FOLDERS.items() for path in project.folders(*item)]
            files = (
                file for path in folders if path.is_dir() for file in yaml_files(path, (".yml", ".yaml"))
            )
            for file in dict.fromkeys(files):
                loaded.add_dbt_file(file)
        return loaded
