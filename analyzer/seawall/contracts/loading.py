"""Files and folders of contracts, in any format, as definitions."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seawall.contracts.definitions import Definition
from seawall.contracts.formats.compact import legacy_to_compact, read_compact
from seawall.contracts.formats.dbt import DbtSource, read_dbt_sources
from seawall.core.errors import InputError, Place, Problem, UnreadableFile
from seawall.core.files import read_file, shown_path
from seawall.yaml.reading import YamlMap, mappings_in, read_documents, yaml_files

MAX_SOURCES = 20_000


@dataclass
class Loaded:
    """What could be read. Call `raise_errors(loaded.problems)` before acting on it."""

    definitions: list[Definition] = field(default_factory=list)
    dbt_sources: list[DbtSource] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    def add_file(self, path: Path) -> None:
        try:
            self.add_text(read_file(path, shown_path(path)).text, shown_path(path))
        except UnreadableFile as error:
            self.problems.append(error.problem)

    def add_text(self, text: str, name: str) -> None:
        """Raises `UnreadableFile` for what is not YAML or is past a limit."""
        self.files.append(name)
        for document in read_documents(text, name, self.problems):
            for item in document if isinstance(document, list) else [document]:
                self._add_document(item, getattr(document, "place", Place(name)))

    def add_dbt_file(self, file: Path) -> None:
        try:
            self.add_dbt_text(read_file(file, shown_path(file)).text, shown_path(file))
        except UnreadableFile as error:
            self.problems.append(error.problem)

    def add_dbt_text(self, text: str, name: str) -> None:
        """Only its sources: the rest of a dbt property file, and its duplicate keys, are dbt's."""
        for document in mappings_in(read_documents(text, name, []) if "sources" in text else None):
            if "sources" in document:
                self.files.append(name)
                self._add_dbt_sources(document)

    def _add_dbt_sources(self, document: YamlMap) -> None:
        for source in read_dbt_sources(document, self.problems):
            self.dbt_sources.append(source)
            if len(source.definition.places) > 1:
                self.definitions.append(source.definition)
        self._check_limit(document.place)

    def _add_document(self, document: Any, place: Place) -> None:
        if not isinstance(document, YamlMap):
            message = "this is not a contract or a registry entry"
            fix = "Start it with `source:`, `contract:` or an ODCS `apiVersion:`."
            self.problems.append(Problem(place, "bad-value", message, fix))
            return
        keys = {name.lower() for name in document}
        if "apiversion" in keys or str(document.get("kind")).lower() == "datacontract":
            from seawall.contracts.odcs.reading import read_odcs

            self.definitions += read_odcs(document, self.problems)
        elif "sources" in keys and "source" not in keys:
            self._add_dbt_sources(document)
        elif "contract" in keys:
            compact = legacy_to_compact(document, self.problems)
            self.definitions += filter(None, [read_compact(compact, self.problems, "legacy")])
        elif not all(name.startswith(("x-", "x_", "_")) for name in keys):
            self.definitions += filter(None, [read_compact(document, self.problems)])
        self._check_limit(document.place)

    def _check_limit(self, place: Place) -> None:
        # A source may have an entry and several versions, so the names are counted only past the limit.
        count = len(self.definitions)
        names = {d.source for d in self.definitions} if count > MAX_SOURCES and count % 100 == 1 else ()
        if max(len(names), len(self.dbt_sources)) > MAX_SOURCES:
            raise InputError(f"{place}: more than the limit of 20,000 sources. Split the project.")


def load_paths(paths: Iterable[Path]) -> Loaded:
    loaded = Loaded()
    for file in dict.fromkeys(found for path in paths for found in yaml_files(path)):
        loaded.add_file(file)
    return loaded


def load_text(text: str, name: str) -> Loaded:
    loaded = Loaded()
    loaded.add_text(text, name)
    return loaded
