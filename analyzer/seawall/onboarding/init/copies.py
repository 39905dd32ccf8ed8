"""Comparing a project's copy of the dbt package with the one that comes with this command."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from seawall.core.errors import InputError
from seawall.core.files import shown_path
from seawall.core.rules import dbt_package_dir
from seawall.core.versions import version_numbers
from seawall.onboarding.dbt_package import read_package
from seawall.warehouse.yaml_files import read_mapping

_LOG_FORMAT = re.compile(rb"macro\s+log_format_version\b[^0-9]*([0-9]{1,9})")


class Release(NamedTuple):
    version: str
    log_format: int

    def __str__(self) -> str:
        return f"{self.version} (log format {self.log_format})"

    def is_ahead_of(self, other: "Release") -> bool:
        is_later = version_numbers(self.version) > version_numbers(other.version)
        return is_later or self.log_format > other.log_format


@dataclass(frozen=True)
class Copy:
    """Files are by their path inside `folder`."""

    folder: Path
    to_write: dict[Path, bytes]
    to_remove: list[Path]
    displaced: dict[Path, bytes]
    """The present contents of what is to be overwritten or removed."""

    @property
    def is_current(self) -> bool:
        return not (self.to_write or self.to_remove)

    def backup_folder(self, target_dir: Path) -> Path:
        """Named by what it holds, so that no later upgrade overwrites it."""
        digest = hashlib.sha256(b"".join(bytes(name) + text for name, text in self.displaced.items()))
        return target_dir / "seawall_replaced" / digest.hexdigest()[:8]


def compare_copy(folder: Path) -> Copy:
    wanted, present = read_package(dbt_package_dir()), read_package(folder)
    to_write = {name: text for name, text in wanted.items() if not _is_same(text, present.get(name))}
    displaced = {name: text for name, text in present.items() if name in to_write or name not in wanted}
    return Copy(folder, to_write, [name for name in present if name not in wanted], displaced)


def _is_same(text: bytes, other: bytes | None) -> bool:
    """git may have changed the line ends."""
    return other is not None and text.splitlines() == other.splitlines()


def holds_seawall(folder: Path) -> bool:
    file = folder / "dbt_project.yml"
    return file.is_file() and read_mapping(file).get("name") == "seawall"


def release_of(folder: Path) -> Release:
    formats = [int(found) for text in read_package(folder).values() for found in _LOG_FORMAT.findall(text)]
    return Release(str(read_mapping(folder / "dbt_project.yml").get("version", 0)), max(formats, default=0))


def refuse_downgrade(folder: Path) -> None:
    if holds_seawall(folder) and (theirs := release_of(folder)).is_ahead_of(
        ours := release_of(dbt_package_dir())
    ):
        raise InputError(
            f"{shown_path(folder)} holds Seawall {theirs}, which is newer than this command's {ours}. "
            "Nothing was written. Upgrade the Python package seawall, and run `seawall init` again."
        )
