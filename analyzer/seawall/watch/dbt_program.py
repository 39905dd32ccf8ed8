"""dbt 2, a program. It parses at every start, so its manifest is a copy of the project as it last parsed."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from seawall.core.errors import InputError
from seawall.dbt_project.project import DbtProject
from seawall.warehouse.base import adapter_of
from seawall.watch.dbt_steps import Dbt, Outcome
from seawall.watch.isolation import exit_when_cut_short
from seawall.watch.project_files import project_files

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

    def path_of(self, original: Path) -> Path:
        return self.folder.joinpath(*Path(os.path.normpath(original)).parts[1:])

    def drop_keys(self, original: Path, *keys: str) -> None:
        """Edits the tree of nodes, so that each value stays as it was written."""
        file = self.path_of(original)
        tree = yaml.compose(file.read_bytes(), yaml.SafeLoader) if file.exists() else None
        if isinstance(tree, yaml.MappingNode):
            tree.value = [(key, value) for key, value in tree.value if key.value not in keys]
            file.write_text(yaml.serialize(tree, allow_unicode=True), encoding="utf-8")


@dataclass(frozen=True)
class DbtProgram(Dbt):
    """Its `work_dir` must be its own."""

    program: Path

    def parse(self) -> ProjectCopy:
        project = DbtProject.find(self.target.project_dir)
        copy = ProjectCopy(Path(tempfile.mkdtemp(dir=self.work_dir)), project)
        try:
            self._fill(copy)
            outcome = self._run(["parse"], copy)
            written = copy.folder / "target" / "manifest.json"
            self._require_parsed(
                outcome, json.loads(written.read_bytes())["macros"] if written.exists() else ()
            )
        except BaseException:
            shutil.rmtree(copy.folder)
            raise
        for earlier in set(self.work_dir.iterdir()) - {copy.folder}:
            shutil.rmtree(earlier)
        return copy

    def _fill(self, copy: ProjectCopy) -> None:
        root = copy.project.root
        try:
            for file in filter(Path.is_file, project_files(root, strict=True)):
                copy.path_of(file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy.path_of(file))
            # dbt 2 would install what these list. It loads the installed packages without them.
            copy.path_of(root / "packages.yml").unlink(missing_ok=True)
            copy.drop_keys(root / "dependencies.yml", "packages")
        except (OSError, yaml.YAMLError) as error:
            raise InputError(
                f"The project cannot be copied for dbt: {' '.join(str(error).split())}."
            ) from None

    def _drop_hooks(self, manifest: ProjectCopy) -> None:
        packages = manifest.project.packages_dir()
        installed = (packages / folder.name for folder in manifest.path_of(packages).iterdir())
        for root in (manifest.project.root, *installed):
            manifest.drop_keys(root / "dbt_project.yml", "on-run-start", "on-run-end")

    def _run(self, command: list[str], manifest: ProjectCopy) -> Outcome:
        root = manifest.path_of(manifest.project.root)
        writing = "--write-json" if command == ["parse"] else "--no-write-json"
        exit_when_cut_short()
        # A log folder that lasted would grow with every poll.
        with tempfile.TemporaryDirectory(dir=manifest.folder) as logs:
            options: dict[str, object] = {
                "project-dir": root,
                "packages-install-path": manifest.path_of(manifest.project.packages_dir()),
                "target-path": manifest.folder / "target",
                "log-path": logs,
                "log-format": "json",
                "log-level": "info",
                "log-level-file": "off",
            }
            done = subprocess.run(
                [self.program, *command, *self._flags(options), writing, "--no-quiet"],
                cwd=adapter_of(self.target).run_dir(self.target),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
        events = [
            (level, text.replace(str(root), str(manifest.project.root)))
            for level, text in _events(done.stdout)
        ]
        error = next((text for level, text in events if level == "error"), done.stderr.strip())
        failure = (error or f"dbt ended with exit code {done.returncode}") if done.returncode else None
        return Outcome([text for _, text in events], failure)


def _events(output: str) -> Iterator[tuple[str, str]]:
    for line in output.split("\n"):
        try:
            event = json.loads(line)["info"]
            yield event["level"], _TRIMMINGS.sub("", event["msg"])
        except (ValueError, KeyError, TypeError):
            continue
