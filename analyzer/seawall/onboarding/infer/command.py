"""`seawall contract infer` and `seawall contract new`"""

from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seawall.contracts.sync import sync_saved
from seawall.contracts.versions import version_numbers
from seawall.contracts.workspace import Workspace, find_project, open_workspace
from seawall.core.clock import utc_now
from seawall.core.errors import CouldNotCheck, InputError, did_you_mean
from seawall.core.files import shown_path, write_files
from seawall.core.phrases import counted, listed, printable, sources_named
from seawall.producers.input_options import InputFlags
from seawall.terminal.options import (
    ContractsOption,
    DryRunOption,
    OfflineFlags,
    ProjectFlags,
    argument,
    option,
    switch,
)
from seawall.terminal.output import emit, emit_file, emit_lines, tell
from seawall.terminal.progress import working

if TYPE_CHECKING:
    from seawall.contracts.binding import BoundSource
    from seawall.contracts.definitions import Definition
    from seawall.onboarding.infer.destinations import Destination
    from seawall.onboarding.infer.inferring import Inferred


class FileFormat(str, Enum):
    odcs = "odcs"
    compact = "compact"
    legacy = "legacy"


ToOption = Annotated[FileFormat, typer.Option("--to", case_sensitive=False, help="The format to write.")]
OutOption = Annotated[
    Path | None, option("DIR", "The folder to write to. By default contracts/.", "--out", "--output", "-o")
]
ForceOption = Annotated[bool, switch("--force", "Replace a contract that exists.")]
SourceNameOption = Annotated[
    str | None, option("NAME", "For a producer's tables: makes each id NAME.TABLE.", "--source-name")
]


def infer(
    names: Annotated[
        list[str] | None, argument("SOURCE...", "Source ids, table names or dbt source names.")
    ] = None,
    every: Annotated[bool, switch("--all", "Every source that has no contract yet.")] = False,
    to: ToOption = FileFormat.odcs,
    out: OutOption = None,
    force: ForceOption = False,
    dry_run: DryRunOption = False,
    with_values: Annotated[
        bool, switch("--with-values", "Include row values. Those that look personal are still left out.")
    ] = False,
    source_name: SourceNameOption = None,
    contracts: ContractsOption = None,
    *,
    given: InputFlags,
    flags: ProjectFlags,
) -> None:
    """Write version 1.0.0 of what live tables really deliver, or of a producer's own schema.

    The warehouse does the profiling, and values stay there, unless their column is marked public or internal.
    No dbt run is needed. The new contracts are synced, so the next dbt run checks them.

    With --migrations or another input of `seawall check`, it needs no dbt project and no warehouse.

    Example: seawall contract infer --all
    Example: seawall contract infer shop.orders --to compact --dry-run
    Example: seawall contract infer --migrations db --dialect postgres
    """
    is_asked_for = given != InputFlags() or source_name is not None
    if is_asked_for or not find_project(flags.project_dir):
        inputs = given.resolve(contracts, required=is_asked_for)
        if not inputs.is_empty:
            from seawall.onboarding.infer.from_inputs import infer_from_inputs

            folder = out or inputs.contracts or Path("contracts")
            infer_from_inputs(
                inputs, names or (), source_name, folder, to.value, _in_place_of, force=force, dry_run=dry_run
            )
            return

    from seawall.contracts.source_tables import SourceTable
    from seawall.contracts.writing import to_yaml
    from seawall.dbt_project.properties import PropertyContext
    from seawall.onboarding.infer.destinations import Destinations
    from seawall.onboarding.infer.inferring import infer_contracts

    if bool(names) == every:
        raise InputError(
            "Name one or more sources, or pass --all: seawall contract infer shop.orders. "
            "A producer gives --migrations, --database or another input."
        )
    now = utc_now()
    workspace = open_workspace(flags.project_dir, contracts, needs_dbt=True).checked()
    assert workspace.project is not None
    if not workspace.sources:
        raise InputError("This dbt project has no sources. Declare them under `sources:` in models/.")
    chosen = [s for name in names for s in _named(workspace, name)] if names else workspace.sources.values()
    # A connection may change the current folder, so every path is settled before it opens.
    files = Destinations(out or workspace.contracts_dir, workspace.contracts_dir, workspace.loaded)
    plan = {name: files.of(workspace.sources[name]) for name in dict.fromkeys(s.source_id for s in chosen)}
    if every:
        kept = [name for name, file in plan.items() if file.existing and (file.obstacle or not force)]
        plan = {name: file for name, file in plan.items() if name not in set(kept)}
        if kept:
            why = "whose contract cannot be replaced in place" if force else "with a contract already"
            tell(f"Skipped {counted(len(kept), 'source')} {why}: {listed(kept)}.")
    elif not dry_run:
        for name, file in plan.items():
            _refuse_to_overwrite(name, file, force)
    paths = {name: (file.path.absolute(), shown_path(file.path)) for name, file in plan.items()}

    texts: dict[str, str] = {}
    failed: list[str] = []
    with flags.connect() as warehouse, working(lambda: f"Profiling source {len(texts) + len(failed) + 1:,}"):
        context = PropertyContext(workspace.project, warehouse)
        tables = [SourceTable(workspace.sources[name], context) for name in plan]
        tables = [table for table in tables if names or table.is_enabled]
        tell(f"Profiling {counted(len(tables), 'source')} on target '{warehouse.target.name}'.")
        for number, result in enumerate(infer_contracts(warehouse, tables, now, with_values=with_values), 1):
            name = result.source_id
            tell(f"[{number}/{len(tables)}] {printable(name)}: {_outcome(result)}")
            for warning in result.warnings:
                tell(f"  Warning: {printable(warning)}.")
            if result.contract is None:
                failed.append(name)
                continue
            texts[name] = to_yaml([_in_place_of(plan[name].existing, result.contract)], to.value)
            if not dry_run:
                write_files({paths[name][0]: texts[name]})

    if dry_run:
        emit_file("".join(f"---\n# {printable(paths[name][1])}\n{text}" for name, text in texts.items()))
    elif texts:
        emit("".join(f"Wrote {printable(paths[name][1])}\n" for name in texts))
        _put_in_force(workspace, [paths[name][0] for name in texts])
    if failed:
        raise CouldNotCheck(f"No contract for {listed(failed)}. The reasons are above.")


def new(
    name: Annotated[str, argument("SOURCE", "A source id or a table's name.")],
    to: ToOption = FileFormat.odcs,
    out: OutOption = None,
    force: ForceOption = False,
    dry_run: DryRunOption = False,
    contracts: ContractsOption = None,
    *,
    flags: OfflineFlags,
) -> None:
    """Write a commented draft contract to fill in. It needs no warehouse.

    Example: seawall contract new shop.orders --to compact
    """
    from seawall.contracts.binding import BoundSource
    from seawall.contracts.loading import Loaded
    from seawall.onboarding.infer.destinations import Destinations, contract_template

    if not name.strip() or printable(name) != name:
        raise InputError("SOURCE is empty or has control characters. Give an id such as shop.orders.")
    folder = contracts or Path("contracts")
    if folder.exists() or find_project(flags.project_dir):
        workspace = open_workspace(flags.project_dir, contracts).checked()
    else:
        workspace = Workspace(None, folder, Loaded(), {})
    source = _find(workspace, name) if workspace.project else workspace.sources.get(name, BoundSource(name))
    file = Destinations(out or workspace.contracts_dir, workspace.contracts_dir, workspace.loaded).of(source)
    if dry_run:
        emit_file(contract_template(source.source_id, to.value))
        return
    _refuse_to_overwrite(source.source_id, file, force)
    write_files({file.path: contract_template(source.source_id, to.value, _own_registry(file.existing))})
    emit(f"Wrote {printable(shown_path(file.path))}\n")
    tell("Fill it in, then run `seawall contract lint`.")


def _put_in_force(workspace: Workspace, written: list[Path]) -> None:
    folder, them = workspace.contracts_dir, "them" if len(written) > 1 else "it"
    if not any(path.resolve().is_relative_to(folder.resolve()) for path in written):
        tell(f"To enforce {them}, move {them} to {shown_path(folder)}/ and run `seawall sync`.")
        return
    try:
        emit_lines(sync_saved(workspace))
    except InputError as error:
        raise InputError(f"The files above were written, but `seawall sync` fails:\n{error}") from None
    tell(f"Review {them} first, and run `seawall sync` again if you edit {them}.")


def _named(workspace: Workspace, name: str) -> "list[BoundSource]":
    """The name of a dbt source stands for all its tables, unless a table has that name."""
    tables = [s for known, s in workspace.sources.items() if known.lower().startswith(f"{name.lower()}.")]
    return tables if tables and not _is_known(workspace, name) else [_find(workspace, name)]


def _is_known(workspace: Workspace, name: str) -> bool:
    return bool(sources_named(name, workspace.sources))


def _find(workspace: Workspace, name: str) -> "BoundSource":
    from seawall.contracts.binding import find_source

    if not _is_known(workspace, name):
        fix = did_you_mean(name, workspace.sources) or " Declare it in dbt, or in an entry with `relation:`."
        raise InputError(f"There is no source '{name}'.{fix}")
    return find_source(workspace.sources, name)


def _refuse_to_overwrite(source_id: str, file: "Destination", force: bool) -> None:
    if file.existing is None or (force and not file.obstacle):
        return
    fix = "Pass --force to replace it, or --dry-run to compare."
    if file.obstacle:
        fix = (
            f"It cannot be replaced, as {file.obstacle}. Remove it first, or pass --out with another folder."
        )
    version = file.existing.contract_version
    raise InputError(f"{shown_path(file.path)} already has contract {version} of {source_id}. {fix}")


def _own_registry(existing: "Definition | None") -> dict[str, object]:
    """A replaced file may be the only place that gives the source its owner, tier or relation."""
    written = existing.registry.keys() - existing.implied_keys if existing else ()
    return {name: existing.registry[name] for name in written if existing}


def _in_place_of(existing: "Definition | None", contract: "Definition") -> "Definition":
    if existing is None:
        return contract
    old = existing.contract_version or ""
    if version_numbers(old) > version_numbers(contract.contract_version or ""):
        tell(f"  Warning: this replaces version {old}. If dbt has seen it, raise the new file's.")
    return replace(contract, registry=_own_registry(existing), sensitivity=existing.sensitivity)


def _outcome(result: "Inferred") -> str:
    if result.contract is None:
        return f"could not be read: {printable(result.failure or '').rstrip('.')}."
    fields, gates = result.contract.fields, result.contract.quality_gates
    counts = [counted(result.rows, "row"), counted(len(fields), "column"), counted(len(gates), "gate")]
    shown = [f.name for f in fields if f.observed_values is not None or f.observed_min is not None]
    return ", ".join(counts) + (f"; with values of {printable(listed(shown))}" if shown else "")
