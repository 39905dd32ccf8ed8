"""Noticing that a dbt project's files have changed."""

import os
from collections.abc import Iterator
from pathlib import Path

from seawall.core.errors import SeawallError
from seawall.dbt_project.project import CONTRACTS_FOLDER, DbtProject
from seawall.yaml.reading import read_mapping

_SUFFIXES = (".sql", ".yml", ".yaml", ".csv", ".md", ".py", ".json", ".jinja", ".j2")
_ROOT_FILES = (
    "dbt_project.yml",
    "packages.yml",
    "dependencies.yml",
    "vars.yml",
    "selectors.yml",
    "catalogs.yml",
    ".dbtignore",
)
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
    return hash(frozenset(map(_stamp, [*files, *project_files(project_dir)])))


def project_files(root: Path, *, strict: bool = False, with_packages: bool = True) -> Iterator[Path]:
    """What dbt reads, if it is there. Unless `strict`, a faulty dbt_project.yml only leaves files out."""
    yield from (root / name for name in _ROOT_FILES)
    try:
        project = DbtProject(root, read_mapping(root / "dbt_project.yml"))
        folders = [folder for item in _FOLDERS.items() for folder in project.folders(*item)]
        installed = project.folders("packages-install-path", "dbt_packages")[0]
    except (SeawallError, OSError):
        if strict:
            raise
        return
    for folder in folders:
        yield from _files_under(folder)
    for file in installed.glob("*/dbt_project.yml") if with_packages else ():
        yield from project_files(file.parent, strict=strict, with_packages=False)


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(folder):
        yield from (Path(parent, name) for name in names if name.endswith(_SUFFIXES) and name[0] != ".")


def _stamp(path: Path) -> tuple[Path, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return path, status.st_size, status.st_mtime_ns
