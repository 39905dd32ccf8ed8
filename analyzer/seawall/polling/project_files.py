"""Noticing that a dbt project's files have changed."""

import os
from collections.abc import Iterator
from pathlib import Path

from seawall.contracts.dbt_project import CONTRACTS_FOLDER, DbtProject
from seawall.core.errors import SeawallError

_SUFFIXES = (".sql", ".yml", ".yaml", ".csv", ".md", ".py", ".json", ".jinja", ".j2")
_ROOT_FILES = ("dbt_project.yml", "packages.yml", "dependencies.yml", ".dbtignore")
_FOLDERS = {
    "model-paths": "models",
    "macro-paths": "macros",
    "seed-paths": "seeds",
    "snapshot-paths": "snapshots",
    "analysis-paths": "analyses",
    "test-paths": "tests",
    "function-paths": "functions",
}


def fingerprint(project_dir: Path, profiles_dir: Path) -> int:
    """Changes with the name, size or time of any file that dbt or `seawall sync` reads."""
    files = [profiles_dir / "profiles.yml", *_files_under(project_dir / CONTRACTS_FOLDER)]
    return hash(frozenset(map(_stamp, [*files, *_project_files(project_dir, with_packages=True)])))


def _project_files(root: Path, *, with_packages: bool) -> Iterator[Path]:
    yield from (root / name for name in _ROOT_FILES)
    try:
        project = DbtProject.find(root)
        folders = [folder for item in _FOLDERS.items() for folder in project.folders(*item)]
        installed = project.folders("packages-install-path", "dbt_packages")[0]
    except (SeawallError, OSError):
        # The parse that follows says what is wrong with dbt_project.yml.
        return
    for folder in folders:
        yield from _files_under(folder)
    for file in installed.glob("*/dbt_project.yml") if with_packages else ():
        yield from _project_files(file.parent, with_packages=False)


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(folder):
        yield from (Path(parent, name) for name in names if name.endswith(_SUFFIXES) and name[0] != ".")


def _stamp(path: Path) -> tuple[Path, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return path, status.st_size, status.st_mtime_ns
