"""The file that a source's first contract goes into, what it would replace, and a draft to fill in."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from seawall.contracts.binding import BoundSource
from seawall.contracts.definitions import ContractFormat, Definition, Field, Gate
from seawall.contracts.loading import Loaded
from seawall.contracts.writing import to_yaml
from seawall.core.errors import InputError
from seawall.onboarding.infer.inferring import FIRST_VERSION

_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")

_HEADER = """\
# A draft enforces nothing. Fill it in, run `seawall contract lint`, publish it and run `seawall sync`.
# To start from the live table instead, use `seawall contract infer`.
"""
_COLUMNS = "One item per column. A logical type (string, number, timestamp) matches its whole family."
_VERSION = "Raise the major number for a breaking change, and the minor one for a new column."
_COMMENTS = {
    "version|contract_version": _VERSION,
    "status": "draft, then review, then published (in ODCS: draft, proposed, active).",
    "fields|properties": _COLUMNS,
    "primary_key": "The columns that identify a row.",
    "guarantees|slaProperties": "What consumers can rely on.",
    "quality_gates|quality": "Checks on the data. A gate in observe mode records, and never blocks.",
}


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
        if contract.format == "dbt":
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


def contract_template(
    source_id: str, format: ContractFormat, registry: Mapping[str, Any] | None = None
) -> str:
    draft = Definition(
        source=source_id,
        contract_version=FIRST_VERSION,
        status="draft",
        registry=registry or {},
        description="What one row stands for.",
        primary_key=("id",),
        fields=(
            Field(name="id", type="string", nullable=False, description="Identifies the row."),
            Field(name="state", type="string", accepted_values=("open", "closed"), description="An example."),
            Field(name="loaded_at", type="timestamp", description="When the row arrived."),
        ),
        load_time_column="loaded_at",
        guarantees={"freshness": "24 hours"},
        quality_gates=(Gate(name="state_null_rate", check="null_rate", columns=("state",), threshold=0.01),),
    )
    text = to_yaml([draft], format)
    for keys, comment in _COMMENTS.items():
        text = re.sub(rf"(?m)^( *)(?=(?:{keys}):)", rf"\1# {comment}\n\1", text, count=1)
    return _HEADER + text
