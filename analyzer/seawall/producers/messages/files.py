"""The files of one version, in the work tree or at a commit, and JSON that knows its lines."""

import json
import os
import re
from bisect import bisect_right
from collections.abc import Sequence
from json import decoder, scanner
from pathlib import Path
from typing import Any

from seawall.contracts.git_history import Revision
from seawall.core.errors import InputError, Place
from seawall.core.files import read_file, shown_path
from seawall.producers.produced import reading_json
from seawall.yaml.reading import YamlMap

_FOREIGN_FOLDERS = ("node_modules", "__pycache__", "site-packages")


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


class Files:
    def __init__(self, paths: Sequence[Path], suffixes: tuple[str, ...]) -> None:
        self.given = [real(path) for path in paths]
        self.suffixes = suffixes

    def listed(self) -> list[Path]:
        """Each given file, and the files of each given folder."""
        found: list[Path] = []
        for path in self.given:
            if not path.exists():
                raise InputError(f"{shown_path(path)}: no such file or folder. Check the path.")
            if not path.is_dir():
                found.append(path)
            for folder, folders, names in os.walk(path):
                folders[:] = sorted(name for name in folders if _is_own(name))
                wanted = (name for name in names if _is_own(name) and name.lower().endswith(self.suffixes))
                found += (real(Path(folder, name)) for name in sorted(wanted))
        return list(dict.fromkeys(found))

    def exists(self, path: Path) -> bool:
        return os.path.isfile(path)  # noqa: PTH113 (Path's own raises on a name that is too long)

    def text(self, path: Path) -> str:
        return read_file(path, self.shown(path)).text

    def shown(self, path: Path) -> str:
        return shown_path(path)


class PastFiles(Files):
    def __init__(self, paths: Sequence[Path], suffixes: tuple[str, ...], revision: Revision) -> None:
        super().__init__(paths, suffixes)
        self.revision = revision
        self._contents = {self._path_of(file.name): file for file in revision.files(paths, suffixes)}
        self._listed = [
            path
            for path in self._contents
            if any(
                path.is_relative_to(given) and all(map(_is_own, path.relative_to(given).parts))
                for given in self.given
            )
        ]
        self._asked: set[Path] = set()
        self.outside: set[Path] = set()
        """Files that were reached by a reference or an import only."""

    def listed(self) -> list[Path]:
        return self._listed

    def exists(self, path: Path) -> bool:
        if path not in self._contents and path not in self._asked and path.is_relative_to(self.revision.root):
            self._asked.add(path)
            for file in self.revision.files([path], ()):
                self._contents[path] = file
                self.outside.add(path)
        # What git does not track, such as downloaded dependencies, has only today's version.
        return path in self._contents or super().exists(path)

    def text(self, path: Path) -> str:
        return self._contents[path].text() if path in self._contents else super().text(path)

    def shown(self, path: Path) -> str:
        return self._contents[path].name if path in self._contents else shown_path(path)

    def _path_of(self, name: str) -> Path:
        return real(Path(name.removeprefix(f"{self.revision.label}:")))


def _is_own(name: str) -> bool:
    return not name.startswith(".") and name not in _FOREIGN_FOLDERS


def read_json(text: str, name: str) -> Any:
    line_starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def place_of(index: int) -> Place:
        return Place(name, bisect_right(line_starts, index))

    def parse_object(start: tuple[str, int], strict: bool, scan_once: Any, *_: Any) -> tuple[YamlMap, int]:
        places = []

        def scan_value(source: str, index: int) -> Any:
            places.append(place_of(index))
            return scan_once(source, index)

        pairs, end = decoder.JSONObject(start, strict, scan_value, None, list)  # type: ignore[attr-defined]
        found = YamlMap(place_of(start[1] - 1))
        for (key, value), place in zip(pairs, places, strict=True):
            found.put(key, value, place)
        return found, end

    reader: Any = json.JSONDecoder()
    reader.parse_object = parse_object
    # The C scanner does not call the hook.
    reader.scan_once = scanner.py_make_scanner(reader)  # type: ignore[attr-defined]
    with reading_json(name):
        return reader.decode(text)
