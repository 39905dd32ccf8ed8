"""The file that a source's first contract goes into, and what it would replace."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from seawall.contracts.binding import BoundSource
from seawall.contracts.loading import Loaded
from seawall.core.definitions import Definition
from seawall.core.errors import InputError

_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


@dataclass(frozen=True)
class Destination:
    path: Path
    existing: Definition | None = None
    obstacle: str | None = None
    """Why the existing contract cannot be replaced, even by force."""


@dataclass
class Destinations:
    folder: Path
    contracts_dir: Path
    loaded: Loaded
    _taken: set[str] = field(default_factory=set)

    def of(self, source: BoundSource) -> Destination:
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"--out is {self.folder}, which is a file. Give a folder.")
        # Outside contracts/, a file is no rival to the contract in force.
        if source.contracts and self.folder.resolve().is_relative_to(self.contracts_dir.resolve()):
            return self._in_place(source)
        stem = file_stem(source.source_id)
        for name in (f"{stem}.yml", f"{stem}.contract.yml", f"{stem}.{_digest(source.source_id)}.yml"):
            path = self.folder / name
            if name in self._taken:
                continue
            if not path.exists():
                self._taken.add(name)
                return Destination(path)
            in_file = Loaded()
            in_file.add_file(path)
            if [(d.source, d.is_contract) for d in in_file.definitions] == [(source.source_id, True)]:
                return Destination(path, in_file.definitions[0])
        raise InputError(f"{path} holds something other than the contract of {source.source_id}. Move it.")

    def _in_place(self, source: BoundSource) -> Destination:
        contract = source.contracts[-1]
        path, obstacle = Path(contract.place.path), None
        if contract.spelling == "dbt":
            obstacle = "it is part of the dbt source"
        elif len(source.contracts) > 1:
            obstacle = "it has several versions"
        elif self._definitions_per_file[contract.place.path] > 1:
            obstacle = "its file holds more than this contract"
        elif path.suffix.lower() == ".json":
            obstacle = "its file is JSON"
        return Destination(path, contract, obstacle)

    @cached_property
    def _definitions_per_file(self) -> Counter[str]:
        return Counter(definition.place.path for definition in self.loaded.definitions)


def file_stem(source_id: str) -> str:
    """Safe on any file system, and in lower case for those that ignore it."""
    stem = re.sub(r"[^a-z0-9_.-]+|\.{2,}", "_", source_id.lower()).strip(".-")[:100]
    if stem == source_id.lower() and not _WINDOWS_DEVICE.match(stem):
        return stem
    return f"{stem.replace('.', '_')}-{_digest(source_id)}".lstrip("-")


def _digest(source_id: str) -> str:
    return hashlib.sha256(source_id.encode(errors="replace")).hexdigest()[:8]
