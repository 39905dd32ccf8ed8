"""Putting the dbt package that comes with Seawall into a dbt project, with no network and no dbt."""

import os
from pathlib import Path

from seawall.core.errors import InputError
from seawall.core.rules import dbt_package_dir

VENDORED_PACKAGE = "vendor/seawall"
_PARTS = ("dbt_project.yml", "macros", "models", "seeds")
_READ_BY_DBT = (".sql", ".yml", ".yaml", ".csv", ".md", ".py")


def read_package(folder: Path) -> dict[Path, bytes]:
    """The files that dbt reads in a copy of the package, by their path inside it."""
    found = (file for name in _PARTS for file in [folder / name, *sorted((folder / name).rglob("[!.]*"))])
    files = (file for file in found if file.suffix in _READ_BY_DBT and file.is_file())
    try:
        return {file.relative_to(folder): file.read_bytes() for file in files}
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. Check its permissions.") from None


def package_files(destination: Path) -> dict[Path, bytes]:
    """Contents only: the installed files may be read-only, and the copies must not be."""
    return {destination / name: content for name, content in read_package(dbt_package_dir()).items()}


def link_package(link: Path, package: Path) -> bool:
    """What `dbt deps` does, but with a relative link, which survives a move of the project.

    False where the system has no links, and the caller must copy.
    """
    try:
        link.parent.mkdir(parents=True, exist_ok=True)
        if link.is_symlink():
            link.unlink()
        link.symlink_to(os.path.relpath(package.resolve(), link.parent.resolve()), target_is_directory=True)
    except (OSError, ValueError):
        return False
    return True
