"""`seawall contract export`"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import typer

from seawall.contracts.binding import find_source
from seawall.contracts.definitions import ContractFormat, Definition
from seawall.contracts.formats.compact import to_compact
from seawall.contracts.formats.dbt import dbt_source_id, newest_of_each_source
from seawall.contracts.loading import load_paths, load_text
from seawall.contracts.workspace import Workspace, open_workspace
from seawall.contracts.writing import to_yaml
from seawall.core.errors import InputError
from seawall.core.files import shown_path, write_files
from seawall.core.phrases import counted, grouped
from seawall.terminal import options
from seawall.terminal.options import ContractsOption, argument, option
from seawall.terminal.output import emit_file, tell
from seawall.yaml.reading import SUFFIXES


class ExportFormat(str, Enum):
    odcs = "odcs"
    compact = "compact"
    dbt = "dbt"
    legacy = "legacy"


def export(
    names: Annotated[
        list[str] | None, argument("PATH|SOURCE...", "Files, folders or sources. By default every source.")
    ] = None,
    to: Annotated[
        ExportFormat, typer.Option(case_sensitive=False, help="The format to write.")
    ] = ExportFormat.odcs,
    out: Annotated[
        Path | None,
        option("PATH", "A file, or a folder for one file per contract.", "--out", "--output", "-o"),
    ] = None,
    contracts: ContractsOption = None,
    *,
    flags: options.OfflineFlags,
) -> None:
    """Write contracts in another format. Whatever it cannot hold is named.

    Example: seawall contract export billing.invoices --to odcs --out invoices.yaml
    """

    definitions, inputs = _chosen(names or [], flags.project_dir, contracts)
    if not (definitions := _with_entries(definitions)):
        raise InputError("There is nothing to export. `seawall contract infer --all` drafts contracts.")
    groups = {out: definitions} if out is None or _is_file(out) else _by_file(definitions, to, out)
    texts = {path: to_yaml(group, to.value) for path, group in groups.items()}
    for path, group in groups.items():
        if path and shown_path(path) in inputs:
            raise InputError(f"{path} is one of the files that were read. Give --out another path.")
        for loss in losses(group, to.value, texts[path]):
            tell(f"Warning: {loss}")
        if to is ExportFormat.odcs and "\n---\n" in texts[path]:
            tell("Other ODCS tools read one contract per file: give --out a folder for that.")
    if out is None:
        emit_file(texts[None])
    else:
        write_files({path: text for path, text in texts.items() if path})
        tell(f"Wrote {shown_path(out)}" + ("." if out in texts else f" ({counted(len(texts), 'file')})."))


def _chosen(
    names: list[str], project_dir: Path | None, contracts: Path | None
) -> tuple[list[Definition], set[str]]:
    """The definitions, and the files that were read."""
    paths = [Path(n) for n in names if n.lower().endswith(SUFFIXES) or "/" in n or Path(n).exists()]
    loaded = Workspace(None, Path(), load_paths(paths), {}).checked().loaded
    definitions, files = loaded.definitions, set(loaded.files)
    if (wanted := [name for name in names if Path(name) not in paths]) or not names:
        workspace = open_workspace(project_dir, contracts).checked()
        files.update(workspace.loaded.files)
        ids = [find_source(workspace.sources, name).source_id for name in wanted] or workspace.sources
        for source_id in dict.fromkeys(ids):
            definitions += [replace(d, source=source_id) for d in workspace.sources[source_id].definitions]
    return definitions, files


def _is_file(out: Path) -> bool:
    return not out.is_dir() and (out.exists() or bool(out.suffix))


def _by_file(
    definitions: list[Definition], to: ExportFormat, folder: Path
) -> dict[Path | None, list[Definition]]:
    """A source's first file has its name, and others their version too. dbt takes one file."""
    if to is ExportFormat.dbt:
        return {folder / "sources.yml": definitions}
    suffix = ".odcs.yaml" if to is ExportFormat.odcs else ".yml"
    groups: dict[Path | None, list[Definition]] = {}
    taken: set[str] = set()
    for definition in definitions:
        name = re.sub(r"^\.|[^\w.-]", "_", definition.source)[:100]
        while name.lower() in taken:
            name += f".{definition.contract_version or 'entry'}"
        taken.add(name.lower())
        groups[folder / (name + suffix)] = [definition]
    return groups


def _with_entries(definitions: Iterable[Definition]) -> list[Definition]:
    """Each source's registry entries folded into its contracts, or into one entry if it has none."""
    folded = []
    for group in grouped(definitions, lambda definition: definition.source).values():
        entries = [definition for definition in group if not definition.is_contract]
        for definition in [d for d in group if d.is_contract] or [entries.pop(0)]:
            for entry in entries:
                definition = _with_entry(definition, entry)
            folded.append(definition)
    return folded


def _with_entry(definition: Definition, entry: Definition) -> Definition:
    unsaid = to_compact(entry).keys() - to_compact(definition).keys()
    filled = {key.name: getattr(entry, key.name) for key in fields(entry) if key.name in unsaid}
    implied = definition.implied_keys - entry.registry.keys()
    registry = {**definition.registry, **entry.registry}
    return replace(definition, registry=registry, implied_keys=implied, **filled)


def losses(definitions: Sequence[Definition], format: ContractFormat, text: str) -> Iterator[str]:
    """A sentence for each thing that `text`, which `to_yaml` wrote, does not say when it is read back."""
    loaded = load_text(text, "the export")
    read_back = loaded.definitions or [source.definition for source in loaded.dbt_sources]
    read = grouped(read_back, lambda definition: (definition.source, definition.version))
    kept = set(map(id, newest_of_each_source(definitions) if format == "dbt" else definitions))
    for definition in definitions:
        source, name = definition.source, f"{definition.source} {definition.version}".strip()
        if id(definition) not in kept:
            yield f"{name} is left out: a dbt source holds one contract."
            continue
        if format == "dbt" and (source := dbt_source_id(definition)) != definition.source:
            yield f"{name} names no dbt source, so it is written as {source}."
        wanted = _comparable(definition) | {"source": source}
        copies = [_comparable(copy) for copy in read.get((source, definition.version), ())]
        paths = list(_missing(wanted, copies[0] if copies else {"source": source}))
        if paths and wanted not in copies:
            yield f"{name}: {format} cannot hold {', '.join(paths)} as written."


def _comparable(definition: Definition) -> dict[str, Any]:
    """ODCS keeps gates with their columns, so their order may change."""
    document = to_compact(definition)
    return document | {"quality_gates": sorted(document.get("quality_gates", []), key=lambda g: g["name"])}


def _missing(wanted: Any, found: Any, path: str = "") -> Iterator[str]:
    if isinstance(wanted, dict) and isinstance(found, dict):
        for name, value in wanted.items():
            yield from _missing(value, found.get(name), f"{path}.{name}" if path else name)
    elif isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        for index, (value, other) in enumerate(zip(wanted, found, strict=True)):
            label = value.get("name", index) if isinstance(value, dict) else index
            yield from _missing(value, other, f"{path}[{label}]")
    elif wanted != found and wanted != []:
        yield path
