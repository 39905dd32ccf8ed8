"""What `seawall init` is about to do. Nothing is written until all of it is known to be right."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from seawall.core.errors import InputError
from seawall.core.files import TextFile, read_file, shown_path, write_files
from seawall.onboarding.dbt_package import link_package, package_files
from seawall.onboarding.init import yaml_splice
from seawall.onboarding.init.copies import Copy
from seawall.warehouse.yaml_files import read_mapping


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
        """A mapping that is the caller's to change. No two of its parts are one object, as aliases are."""
        if path in self.changes:
            return dict(_unshared(yaml.safe_load(self.text(path))))
        has_content = any(line.split("#")[0].strip("- \t") for line in self.text(path).splitlines())
        return dict(_unshared(read_mapping(path))) if has_content else {}

    def write(self, path: Path, text: str, summary: str) -> None:
        change = self.changes.setdefault(path, FileChange(_on_disk(path), text))
        change.after = text
        change.summaries.append(summary)

    def splice(
        self, path: Path, edit: Callable[[str], str], expected: Any, summary: str, by_hand: dict[str, Any]
    ) -> None:
        if (text := yaml_splice.checked(self.text(path), edit, expected)) is None:
            ((section, value),) = by_hand.items()
            lines = yaml_splice.put("", (section,), value).rstrip()
            raise InputError(
                f"{shown_path(path)}: `{section}` cannot be edited without changing something else, as "
                f"happens with YAML anchors. Nothing was written. Add this by hand, beside what is there, "
                f"and run `seawall init` again:\n\n{lines}"
            )
        self.write(path, text, summary)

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


def _unshared(value: Any, depth: int = 0) -> Any:
    # Only the levels that are edited, so that nested aliases cannot blow up.
    if isinstance(value, dict) and depth < 3:
        return {name: _unshared(item, depth + 1) for name, item in value.items()}
    return value
