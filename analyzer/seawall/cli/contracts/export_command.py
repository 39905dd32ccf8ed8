"""`seawall contract export`"""

import re
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seawall.cli import options
from seawall.cli.contract_options import (
    ContractsOption,
    Workspace,
    open_workspace,
)
from seawall.cli.output import emit_file, tell
from seawall.core.errors import InputError
from seawall.core.files import shown_path, write_files
from seawall.wording.phrases import counted

if TYPE_CHECKING:
    from seawall.core.definitions import Definition

_SUFFIXES = (".yml", ".yaml", ".json")


class Target(str, Enum):
    odcs = "odcs"
    compact = "compact"
    dbt = "dbt"
    legacy = "legacy"


def export(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH|SOURCE]...", help="Files, folders or sources. By default every source."
        ),
    ] = None,
    to: Annotated[Target, typer.Option(case_sensitive=False, help="The spelling to write.")] = Target.odcs,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "--output", "-o", metavar="PATH", help="A file, or a folder for one file per contract."
        ),
    ] = None,
    contracts: ContractsOption = None,
    *,
    flags: options.OfflineFlags,
) -> None:
    """Write contracts in another spelling. Whatever it cannot hold is named.

    Example: seawall contract export billing.invoices --to odcs --out invoices.yaml
    """
    from seawall.contracts.spellings.writing import losses, to_yaml, with_entries

    definitions, inputs = _chosen(names or [], flags.project_dir, contracts)
    if not (definitions := with_entries(definitions)):
        raise InputError("There is nothing to export. `seawall contract infer --all` drafts contracts.")
    groups = {out: definitions} if out is None or _is_file(out) else _by_file(definitions, to, out)
    texts = {path: to_yaml(group, to.value) for path, group in groups.items()}
    for path, group in groups.items():
        if path and shown_path(path) in inputs:
            raise InputError(f"{path} is one of the files that were read. Give --out another path.")
        for loss in losses(group, to.value, texts[path]):
            tell(f"Warning: {loss}")
        if to is Target.odcs and "\n---\n" in texts[path]:
            tell("Other ODCS tools read one contract per file: give --out a folder for that.")
    if out is None:
        emit_file(texts[None])
    else:
        write_files({path: text for path, text in texts.items() if path})
        tell(f"Wrote {shown_path(out)}" + ("." if out in texts else f" ({counted(len(texts), 'file')})."))


def _chosen(
    names: list[str], project_dir: Path | None, contracts: Path | None
) -> "tuple[list[Definition], set[str]]":
    """The definitions, and the files that were read."""
    from seawall.contracts.binding import find_source
    from seawall.contracts.loading import load_paths

    paths = [Path(n) for n in names if n.lower().endswith(_SUFFIXES) or "/" in n or Path(n).exists()]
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
    definitions: "list[Definition]", to: Target, folder: Path
) -> "dict[Path | None, list[Definition]]":
    """A source's first file has its name, and others their version too. dbt takes one file."""
    if to is Target.dbt:
        return {folder / "sources.yml": definitions}
    suffix = ".odcs.yaml" if to is Target.odcs else ".yml"
    groups: dict[Path | None, list[Definition]] = {}
    taken: set[str] = set()
    for definition in definitions:
        name = re.sub(r"^\.|[^\w.-]", "_", definition.source)[:100]
        while name.lower() in taken:
            name += f".{definition.contract_version or 'entry'}"
        taken.add(name.lower())
        groups[folder / (name + suffix)] = [definition]
    return groups
