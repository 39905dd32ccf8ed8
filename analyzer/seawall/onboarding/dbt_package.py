"""Putting the dbt package that comes with Seawall into a dbt project, with no network and no dbt."""

import os
from pathlib import Path

from seawall.core.rules import dbt_package_dir

VENDORED_PACKAGE = "vendor/seawall"
_PARTS = ("dbt_project.yml", "macros", "models", "seeds")


def package_files(destination: Path, origin: Path | None = None) -> dict[Path, bytes]:
    """Contents only: the installed files may be read-only, and the copies must not be."""
    origin = origin or dbt_package_dir()
    files = (file for name in _PARTS for file in [origin / name, *sorted((origin / name).rglob("*"))])
    return {destination / file.relative_to(origin): file.read_bytes() for file in files if file.is_file()}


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
