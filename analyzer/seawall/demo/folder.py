"""Putting a played demo in the user's folder, without ever losing what the user put there.

A receipt lists each file that the demo wrote, with its hash. Only those files are ever replaced.
"""

import hashlib
import json
import os
import shutil
from pathlib import Path

from seawall.core.errors import InputError
from seawall.dbt_project.package import VENDORED_PACKAGE, link_package
from seawall.demo.project import WAREHOUSE_FILE

RECEIPT_FILE = ".seawall-demo.json"

_INSTALLED_PACKAGE = "dbt_packages/seawall"
# dbt writes these again when it needs them, and they name the folder in which the week was played.
_NOT_KEPT = ("target", "dbt_packages", ".user.yml")
# What lineage reads is copied all the same. It is not in the receipt, as every dbt command changes it.
_ARTIFACTS = ("target/manifest.json", "target/compiled/saltmarsh/**/*.sql")
# Changes to the warehouse that DuckDB has not yet merged into it.
_WRITE_AHEAD_LOG = f"{WAREHOUSE_FILE}.wal"


def claim(folder: Path) -> None:
    """Creates the folder, or makes sure that it is writable, and empty or an earlier demo."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder that is new or empty: seawall demo DIR")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        is_foreign = any(folder.iterdir()) and not (folder / RECEIPT_FILE).exists()
    except OSError as error:
        raise InputError(f"{folder} cannot be used: {error.strerror}. Name another folder.") from None
    if is_foreign:
        raise InputError(
            f"{folder} is not empty, and is not an earlier demo. "
            "Name a folder that is new or empty: seawall demo DIR"
        )
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder} is not writable. Name another folder.")


def changed_files(folder: Path) -> list[str]:
    """The demo's files that have been changed since. A deleted one does not count: it has nothing to lose."""
    receipt = _read_receipt(folder)
    changed = [name for name, digest in receipt.items() if _hash(folder / name) not in (digest, None)]
    if (folder / _WRITE_AHEAD_LOG).exists() and WAREHOUSE_FILE not in changed:
        changed.append(WAREHOUSE_FILE)
    return changed


def install(played: Path, folder: Path, *, overwrite: bool) -> None:
    """Replaces the earlier demo in `folder`, if there is one, with the one in `played`."""
    names = (file.relative_to(played) for file in sorted(played.rglob("*")) if file.is_file())
    new = {name.as_posix(): _hash(played / name) for name in names if name.parts[0] not in _NOT_KEPT}
    claim(folder)
    old = _read_receipt(folder)
    at_risk = changed_files(folder) + [name for name in new if name not in old and (folder / name).exists()]
    if at_risk and not overwrite:
        raise InputError(
            f"The demo would overwrite your {folder / at_risk[0]}. Move it, or pass --force to replace it."
        )

    for name in [*old, *new, _WRITE_AHEAD_LOG]:
        (folder / name).unlink(missing_ok=True)
    # First, so that an interrupted copy is still known as a demo.
    (folder / RECEIPT_FILE).write_text(json.dumps({"files": new}, indent=2) + "\n", encoding="utf-8")
    artifacts = (file.relative_to(played).as_posix() for glob in _ARTIFACTS for file in played.glob(glob))
    for name in [*new, *artifacts]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(played / name, folder / name)
    _link_package(folder)


def _link_package(folder: Path) -> None:
    link = folder / _INSTALLED_PACKAGE
    if link.exists() and not link.is_symlink():
        shutil.rmtree(link)
    if not link_package(link, folder / VENDORED_PACKAGE):
        shutil.copytree(folder / VENDORED_PACKAGE, link)


def _read_receipt(folder: Path) -> dict[str, str]:
    receipt = folder / RECEIPT_FILE
    if not receipt.exists():
        return {}
    try:
        files = dict(json.loads(receipt.read_bytes())["files"])
        # A file that a link has put outside the folder is not the demo's to replace.
        outside = [
            name for name in files if not (folder / name).parent.resolve().is_relative_to(folder.resolve())
        ]
    except (ValueError, TypeError, KeyError):
        raise InputError(
            f"{receipt} is damaged, so the demo cannot tell its files from yours. Name another folder."
        ) from None
    if outside:
        raise InputError(
            f"{folder / outside[0]} leads out of {folder}, so it is left alone. Name another folder."
        )
    return files


def _hash(file: Path) -> str | None:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None
