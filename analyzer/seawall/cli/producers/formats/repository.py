"""GitHub and SARIF name a file from the repository's root, wherever the check ran."""

import os
from pathlib import Path

from seawall.core.problems import Place


def repository_root() -> Path:
    here = Path.cwd()
    roots = (folder for folder in (here, *here.parents) if (folder / ".git").exists())
    return next(roots, Path(os.environ.get("GITHUB_WORKSPACE") or here).resolve())


def repository_path(place: Place, root: Path, against: str | None) -> str | None:
    """None for what is no file of the repository, such as a database."""
    path = place.path.removeprefix(f"{against}:") if against else place.path
    if not path or "://" in path or "\0" in path:
        return None
    absolute = Path(os.path.abspath(path))  # noqa: PTH100
    return absolute.relative_to(root).as_posix() if root in absolute.parents else None
