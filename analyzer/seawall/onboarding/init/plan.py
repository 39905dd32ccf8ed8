"""What `seawall init` is about to do. Nothing is written until all of it is known to be right."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from seawall.core.errors import InputError, Problem
from seawall.core.files import TextFile, read_file, shown_path, write_files
from seawall.dbt_project.package import link_package, package_files
from seawall.yaml.editing import changed_at, with_value
from seawall.yaml.reading import mapping_at, plain, read_mapping, read_tree
from seawall.yaml.writing import block_entry

Edit = Callable[[Any], Any]
"""From a value to its successor. None stands for a key that is absent, or is to go."""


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


@dataclass
class FileChange:
    before: TextFile
    after: str
    summaries: list[str] = field(default_factory=list)


@dataclass
class Plan:
    changes: dict[Path, FileChange] = field(default_factory=dict)
    copies: list[Copy] = field(default_factory=list)
    """The copies of the dbt package that are to be made or replaced."""
    link: tuple[Path, Path] | None = None
    """The package's place among dbt's packages, and the folder that it leads to."""
    needs_deps: bool = False
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.copies or self.link)

    @property
    def is_upgrade(self) -> bool:
        return any(copy.displaced for copy in self.copies)

    def text(self, path: Path) -> str:
        return self.changes[path].after if path in self.changes else _on_disk(path).text

    def data(self, path: Path) -> dict[Any, Any]:
        if path in self.changes:
            return dict(yaml.safe_load(self.text(path)))
        has_content = any(line.split("#")[0].strip("- \t") for line in self.text(path).splitlines())
        return read_mapping(path) if has_content else {}

    def edit(self, path: Path, keys: Sequence[Any], change: Edit, summary: str, comment: str = "") -> None:
        """Changes the value at these keys of a YAML file, and nothing else that dbt would read."""
        if text := with_value(self.text(path), shown_path(path), keys, change, comment):
            return self.write(path, text, summary)
        duplicates: list[Problem] = []
        read_tree(self.text(path), shown_path(path), duplicates)
        value = mapping_at(changed_at(plain(self.data(path)), keys, change), *keys[:-1]).get(keys[-1])
        lines = block_entry(f"{keys[0]}:", changed_at({}, keys[1:], lambda _: value), column=0, dash_indent=2)
        advice = "\n\n".join([lines, *map(str, duplicates)])
        raise InputError(
            f"{shown_path(path)}: `{keys[0]}` cannot be edited without changing something else. Nothing was "
            f"written. Put this in by hand, and run `seawall init` again:\n\n{advice}"
        )

    def write(self, path: Path, text: str, summary: str) -> None:
        change = self.changes.setdefault(path, FileChange(_on_disk(path), text))
        change.after = text
        change.summaries.append(summary)

    def apply(self, target_dir: Path) -> None:
        """All of it, or none. What it replaces in a copy of the package is kept under `target_dir`."""
        contents = {
            path: change.before.saved_as_before(change.after) for path, change in self.changes.items()
        }
        backups: dict[Path, bytes] = {}
        for copy in self.copies:
            contents |= {copy.folder / name: text for name, text in copy.to_write.items()}
            backup = copy.backup_folder(target_dir)
            backups |= {backup / name: text for name, text in copy.displaced.items()}
        stale = [copy.folder / name for copy in self.copies for name in copy.to_remove]
        with ExitStack() as undoing:
            if self.link:
                link = self.link[0]
                undoing.callback(_restore_link, link, link.readlink() if link.is_symlink() else None)
                if not link_package(*self.link):
                    contents |= package_files(link)
            contents = backups | contents
            undoing.callback(_restore, {path: _content(path) for path in [*contents, *stale]})
            write_files(contents)
            _remove(stale)
            undoing.pop_all()


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _remove(files: list[Path]) -> None:
    for file in files:
        try:
            file.unlink()
        except OSError as error:
            raise InputError(
                f"{shown_path(file)}: cannot be removed ({error.strerror}), so nothing was changed. "
                "Check its permissions."
            ) from None
        # With the folders that this leaves empty.
        with suppress(OSError):
            os.removedirs(file.parent)


def _restore(before: dict[Path, bytes | None]) -> None:
    changed = {path: content for path, content in before.items() if _content(path) != content}
    _remove([path for path, content in changed.items() if content is None])
    write_files({path: content for path, content in changed.items() if content is not None})


def _restore_link(link: Path, earlier: Path | None) -> None:
    if link.is_symlink():
        link.unlink()
    if earlier:
        link.symlink_to(earlier, target_is_directory=True)


def _on_disk(path: Path) -> TextFile:
    return read_file(path, shown_path(path)) if path.exists() else TextFile("")
