"""What `seawall init` is about to do. Nothing is written until all of it is known to be right."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from seawall.core.errors import InputError
from seawall.core.files import TextFile, read_file, shown_path, write_files
from seawall.onboarding.dbt_package import link_package, package_files
from seawall.onboarding.init import yaml_splice
from seawall.warehouse.yaml_files import read_mapping


@dataclass
class FileChange:
    before: TextFile
    after: str
    summaries: list[str] = field(default_factory=list)


@dataclass
class Plan:
    changes: dict[Path, FileChange] = field(default_factory=dict)
    copy_package_to: Path | None = None
    link: tuple[Path, Path] | None = None
    """The package's place among dbt's packages, and the folder that it leads to."""
    needs_deps: bool = False
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.copy_package_to or self.link)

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

    def apply(self) -> None:
        """All of it, or none."""
        contents = {
            path: change.before.saved_as_before(change.after) for path, change in self.changes.items()
        }
        if self.copy_package_to:
            contents |= package_files(self.copy_package_to)
        is_linked = self.link is not None and link_package(*self.link)
        if self.link and not is_linked:
            contents |= package_files(self.link[0], None if self.copy_package_to else self.link[1])
        try:
            write_files(contents)
        except BaseException:
            if self.link and is_linked:
                self.link[0].unlink()
            raise


def _on_disk(path: Path) -> TextFile:
    return read_file(path, shown_path(path)) if path.exists() else TextFile("")


def _unshared(value: Any, depth: int = 0) -> Any:
    # Only the levels that are edited, so that nested aliases cannot blow up.
    if isinstance(value, dict) and depth < 3:
        return {name: _unshared(item, depth + 1) for name, item in value.items()}
    return value
