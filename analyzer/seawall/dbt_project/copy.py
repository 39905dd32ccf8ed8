"""Running dbt on a copy of the project, and reading what it says."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from seawall.core.errors import InputError
from seawall.dbt_project.project import DbtProject, contract_files, project_files

# dbt 2 puts a level and a code before a warning or an error, and its place in a macro after it.
_TRIMMINGS = re.compile(
    r"^\[(?:warning|error)\] (?:\[\w+ \(dbt\d+\)\]: )?(?:Failed to run operation invalid operation: )?"
    r"|\n\(in [^\n]*\)|\n\s*-->\s*(?::\d+:\d+)?$"
)


@dataclass(frozen=True)
class ProjectCopy:
    """Each file is at its own absolute path under `folder`, so that ../shared still leads to it."""

    folder: Path
    project: DbtProject

    @property
    def target_dir(self) -> Path:
        return self.folder / "target"

    def path_of(self, original: Path) -> Path:
        return self.folder.joinpath(*Path(os.path.normpath(original)).parts[1:])

    def fill(self, *, keeps_package_list: bool) -> None:
        """dbt 2 would install the packages that are listed, and loads the installed ones without a list."""
        root = self.project.root
        try:
            for file in filter(Path.is_file, (*project_files(root, strict=True), *contract_files(root))):
                self.path_of(file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, self.path_of(file))
            if not keeps_package_list:
                self.path_of(root / "packages.yml").unlink(missing_ok=True)
                self.drop_keys(root / "dependencies.yml", "packages")
        except (OSError, yaml.YAMLError) as error:
            raise InputError(
                f"The project cannot be copied for dbt: {' '.join(str(error).split())}."
            ) from None

    def drop_keys(self, original: Path, *keys: str) -> None:
        """Edits the tree of nodes, so that each value stays as it was written."""
        file = self.path_of(original)
        tree = yaml.compose(file.read_bytes(), yaml.SafeLoader) if file.exists() else None
        if isinstance(tree, yaml.MappingNode):
            tree.value = [(key, value) for key, value in tree.value if key.value not in keys]
            file.write_text(yaml.serialize(tree, allow_unicode=True), encoding="utf-8")


def dbt_events(output: str) -> Iterator[tuple[str, str]]:
    """The level and text of each line under `--log-format json`."""
    for line in output.split("\n"):
        try:
            event = json.loads(line)["info"]
            yield event["level"], _TRIMMINGS.sub("", event["msg"])
        except (ValueError, KeyError, TypeError):
            continue
