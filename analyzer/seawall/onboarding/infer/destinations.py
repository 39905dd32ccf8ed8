"""The files that first contracts go into, and what each would replace."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from seawall.contracts.binding import BoundSource
from seawall.contracts.definitions import Definition
from seawall.contracts.loading import Loaded
from seawall.contracts.versions import version_numbers
from seawall.contracts.workspace import Workspace
from seawall.contracts.writing import to_yaml
from seawall.core.errors import InputError
from seawall.core.files import shown_path, write_files
from seawall.core.phrases import counted, listed, printable
from seawall.terminal.options import DryRunOption, option, switch
from seawall.terminal.output import emit_file, emit_lines, tell

_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


class FileFormat(str, Enum):
    odcs = "odcs"
    compact = "compact"
    legacy = "legacy"


@dataclass(frozen=True)
class WriteFlags:
    to: Annotated[FileFormat, typer.Option("--to", case_sensitive=False, help="The format to write.")] = (
        FileFormat.odcs
    )
    out: Annotated[
        Path | None,
        option("DIR", "The folder to write to. By default contracts/.", "--out", "--output", "-o"),
    ] = None
    force: Annotated[bool, switch("--force", "Replace a contract that exists.")] = False
    dry_run: DryRunOption = False


class Destination(NamedTuple):
    path: Path
    existing: Definition | None = None
    obstacle: str | None = None
    """Why the existing contract cannot be replaced, even by force."""

    @property
    def registry(self) -> dict[str, object]:
        """A replaced file may be the only place that gives the source its owner, tier or relation."""
        old = self.existing
        return (
            {name: value for name, value in old.registry.items() if name not in old.implied_keys}
            if old
            else {}
        )


class Destinations:
    """By source id. A connection may change the current folder, so `write` does not depend on it."""

    def __init__(self, sources: Iterable[BoundSource], workspace: Workspace, flags: WriteFlags) -> None:
        self._flags, self._folder, self._here = flags, flags.out or workspace.contracts_dir, Path.cwd()
        if self._folder.exists() and not self._folder.is_dir():
            raise InputError(f"--out is {self._folder}, which is a file. Give a folder.")
        # Outside contracts/, a file is no rival to the contract in force.
        self.is_enforced = self._folder.resolve().is_relative_to(workspace.contracts_dir.resolve())
        self._definitions_per_file = Counter(d.place.path for d in workspace.loaded.definitions)
        self._taken: set[str] = set()
        self.files = {
            name: self._in_place(source) if source.contracts and self.is_enforced else self._new(name)
            for name, source in {source.source_id: source for source in sources}.items()
        }
        self.texts: dict[str, str] = {}

    def skip_existing(self, noun: str) -> None:
        if kept := self._kept():
            why = (
                "whose contract cannot be replaced in place"
                if self._flags.force
                else "with a contract already"
            )
            tell(f"Skipped {counted(len(kept), noun)} {why}: {printable(listed(list(kept)))}.")
            self.files = {name: file for name, file in self.files.items() if name not in kept}

    def refuse_existing(self) -> None:
        for source_id, existing in self._kept().items():
            path, _, obstacle = self.files[source_id]
            cause = f"{shown_path(path)} already has contract {existing.contract_version} of {source_id}."
            if obstacle:
                fix = "Remove it first, or pass --out with another folder."
                raise InputError(f"{cause} It cannot be replaced, as {obstacle}. {fix}")
            raise InputError(f"{cause} Pass --force to replace it, or --dry-run to compare.")

    def text_of(self, contract: Definition) -> str:
        """With what the contract that it replaces said of the source."""
        file = self.files[contract.source]
        if file.existing:
            old = file.existing.contract_version or ""
            if version_numbers(old) > version_numbers(contract.contract_version or ""):
                tell(f"  Warning: this replaces version {old}. If dbt has seen it, raise the new file's.")
            contract = replace(contract, registry=file.registry, sensitivity=file.existing.sensitivity)
        return to_yaml([contract], self._flags.to.value)

    def write(self, texts: Mapping[str, str]) -> None:
        self.texts |= texts
        if not self._flags.dry_run:
            write_files({self._here / self.files[name].path: text for name, text in texts.items()})

    def show(self) -> None:
        """The names of what was written, or in a dry run its text."""
        shown = {printable(shown_path(self.files[name].path)): text for name, text in self.texts.items()}
        if self._flags.dry_run:
            emit_file("".join(f"---\n# {path}\n{text}" for path, text in shown.items()))
        else:
            emit_lines(*(f"Wrote {path}" for path in shown))

    def _kept(self) -> dict[str, Definition]:
        """The contracts that are not to be replaced."""
        return {
            name: file.existing
            for name, file in self.files.items()
            if file.existing and (file.obstacle or not self._flags.force)
        }

    def _new(self, source_id: str) -> Destination:
        stem = file_stem(source_id)
        for name in (f"{stem}.yml", f"{stem}.contract.yml", f"{stem}.{_digest(source_id)}.yml"):
            path = self._folder / name
            if name in self._taken:
                continue
            if not path.exists():
                self._taken.add(name)
                return Destination(path)
            in_file = Loaded()
            in_file.add_file(path)
            if [(d.source, d.is_contract) for d in in_file.definitions] == [(source_id, True)]:
                return Destination(path, in_file.definitions[0])
        raise InputError(f"{path} holds something other than the contract of {source_id}. Move it.")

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


def file_stem(source_id: str) -> str:
    """Safe on any file system, and in lower case for those that ignore it."""
    stem = re.sub(r"[^a-z0-9_.-]+|\.{2,}", "_", source_id.lower()).strip(".-")[:100]
    if stem == source_id.lower() and not _WINDOWS_DEVICE.match(stem):
        return stem
    return f"{stem.replace('.', '_')}-{_digest(source_id)}".lstrip("-")


def _digest(source_id: str) -> str:
    return hashlib.sha256(source_id.encode(errors="replace")).hexdigest()[:8]
