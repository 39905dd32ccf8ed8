"""`seawall contract infer` and `seawall contract new`"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from seawall.contracts.binding import BoundSource, find_source
from seawall.contracts.definitions import ContractFormat, Definition, Field, Gate
from seawall.contracts.loading import Loaded
from seawall.contracts.source_tables import PropertyContext, SourceTable
from seawall.contracts.sync import sync_saved
from seawall.contracts.workspace import Workspace, find_project, open_workspace
from seawall.contracts.writing import to_yaml
from seawall.core.clock import utc_now
from seawall.core.errors import CouldNotCheck, InputError, did_you_mean
from seawall.core.files import shown_path
from seawall.core.phrases import counted, listed, printable, sources_named
from seawall.onboarding.infer.destinations import Destinations, WriteFlags
from seawall.onboarding.infer.from_inputs import infer_from_inputs
from seawall.onboarding.infer.inferring import FIRST_VERSION, Inferred, infer_contracts
from seawall.producers.inputs import InputFlags
from seawall.terminal.options import (
    ContractsOption,
    OfflineFlags,
    PlainTargetFlags,
    argument,
    option,
    switch,
)
from seawall.terminal.output import emit_file, emit_lines, tell
from seawall.terminal.progress import working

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


def infer(
    names: Annotated[
        list[str] | None, argument("SOURCE...", "Source ids, table names or dbt source names.")
    ] = None,
    every: Annotated[bool, switch("--all", "Every source that has no contract yet.")] = False,
    *,
    writing: WriteFlags,
    with_values: Annotated[
        bool, switch("--with-values", "Include row values. Those that look personal are still left out.")
    ] = False,
    source_name: Annotated[
        str | None, option("NAME", "For a producer's tables: makes each id NAME.TABLE.")
    ] = None,
    contracts: ContractsOption = None,
    given: InputFlags,
    flags: PlainTargetFlags,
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
            infer_from_inputs(inputs, names or (), source_name, writing)
            return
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
    out = Destinations(chosen, workspace, writing)
    if every:
        out.skip_existing("source")
    elif not writing.dry_run:
        out.refuse_existing()

    failed: list[str] = []
    with (
        flags.connect() as warehouse,
        working(lambda: f"Profiling source {len(out.texts) + len(failed) + 1:,}"),
    ):
        context = PropertyContext(workspace.project, warehouse)
        tables = [SourceTable(workspace.sources[name], context) for name in out.files]
        tables = [table for table in tables if names or table.is_enabled]
        target = warehouse.target
        tell(f"Profiling {counted(len(tables), 'source')} on target '{target.name}'.")
        if target.recording_targets and target.name not in target.recording_targets:
            checked = target.recording_targets[0]
            tell(
                f"Note: contracts are checked on '{checked}'. If its tables differ, pass --target {checked}."
            )
        for number, result in enumerate(infer_contracts(warehouse, tables, now, with_values=with_values), 1):
            tell(f"[{number}/{len(tables)}] {printable(result.source_id)}: {_outcome(result)}")
            for warning in result.warnings:
                tell(f"  Warning: {printable(warning)}.")
            if result.contract is None:
                failed.append(result.source_id)
            else:
                out.write({result.source_id: out.text_of(result.contract)})
    out.show()
    if out.texts and not writing.dry_run:
        _put_in_force(workspace, out)
    if failed:
        raise CouldNotCheck(f"No contract for {listed(failed)}. The reasons are above.")


def _outcome(result: Inferred) -> str:
    if result.contract is None:
        return f"could not be read: {printable(result.failure or '').rstrip('.')}."
    fields, gates = result.contract.fields, result.contract.quality_gates
    counts = [counted(result.rows, "row"), counted(len(fields), "column"), counted(len(gates), "gate")]
    shown = [f.name for f in fields if f.observed_values is not None or f.observed_min is not None]
    return ", ".join(counts) + (f"; with values of {printable(listed(shown))}" if shown else "")


def _put_in_force(workspace: Workspace, out: Destinations) -> None:
    folder, them = shown_path(workspace.contracts_dir), "them" if len(out.texts) > 1 else "it"
    if not out.is_enforced:
        tell(f"To enforce {them}, move {them} to {folder}/ and run `seawall sync`.")
        return
    try:
        emit_lines(sync_saved(workspace))
    except InputError as error:
        raise InputError(f"The files above were written, but `seawall sync` fails:\n{error}") from None
    tell(f"Review {them} first, and run `seawall sync` again if you edit {them}.")


def _named(workspace: Workspace, name: str) -> list[BoundSource]:
    """The name of a dbt source stands for all its tables, unless a table has that name."""
    tables = [s for known, s in workspace.sources.items() if known.lower().startswith(f"{name.lower()}.")]
    return tables if tables and not sources_named(name, workspace.sources) else [_find(workspace, name)]


def _find(workspace: Workspace, name: str) -> BoundSource:
    if not sources_named(name, workspace.sources):
        fix = did_you_mean(name, workspace.sources) or " Declare it in dbt, or in an entry with `relation:`."
        raise InputError(f"There is no source '{name}'.{fix}")
    return find_source(workspace.sources, name)


def new(
    name: Annotated[str, argument("SOURCE", "A source id or a table's name.")],
    *,
    writing: WriteFlags,
    contracts: ContractsOption = None,
    flags: OfflineFlags,
) -> None:
    """Write a commented draft contract to fill in. It needs no warehouse.

    Example: seawall contract new shop.orders --to compact
    """
    if not name.strip() or printable(name) != name:
        raise InputError("SOURCE is empty or has control characters. Give an id such as shop.orders.")
    folder = contracts or Path("contracts")
    if folder.exists() or find_project(flags.project_dir):
        workspace = open_workspace(flags.project_dir, contracts).checked()
    else:
        workspace = Workspace(None, folder, Loaded(), {})
    source = _find(workspace, name) if workspace.project else workspace.sources.get(name, BoundSource(name))
    out, source_id = Destinations([source], workspace, writing), source.source_id
    if writing.dry_run:
        emit_file(_template(source_id, writing.to.value, {}))
        return
    out.refuse_existing()
    out.write({source_id: _template(source_id, writing.to.value, out.files[source_id].registry)})
    out.show()
    tell("Fill it in, then run `seawall contract lint`.")


def _template(source_id: str, format: ContractFormat, registry: Mapping[str, Any]) -> str:
    draft = Definition(
        source=source_id,
        contract_version=FIRST_VERSION,
        status="draft",
        registry=registry,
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
