"""`seawall contract bump --restore`: an earlier version's promises, from the files, git or the record."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from seawall.contracts import adoption
from seawall.contracts.binding import BoundSource
from seawall.contracts.definitions import Definition, Field
from seawall.contracts.git_history import Revision, load_files
from seawall.contracts.versions import version_numbers
from seawall.contracts.workspace import Workspace
from seawall.core.errors import InputError, SeawallError
from seawall.terminal.options import ProjectFlags
from seawall.versions.lifecycle import contract_to_bump, find_version
from seawall.warehouse.record import Record

_PROMISES = (
    *("primary_key", "additional_fields", "guarantees", "examples", "load_time_column", "load_time_zone"),
    *("quality_gates", "gate_window", "on_gate_failure", "max_quarantine_share"),
)


def restore_version(
    workspace: Workspace, source: BoundSource, version: str, flags: ProjectFlags
) -> tuple[Definition, Definition]:
    current = contract_to_bump(source, may_be_retired=True)
    earlier = find_version(source.contracts, version) or find_version(_committed_versions(current), version)
    places = "the files or their git history"
    if earlier is None and workspace.project:
        try:
            with flags.open_record() as record:
                earlier = _recorded_version(record, source.source_id, version, current)
        except SeawallError as error:
            message = f"Version {version} is not in {places}, and as for the record: {error}"
            raise type(error)(message) from None
        places = "the files, their git history or the record"
    if earlier is None:
        raise InputError(
            f"Version {version} of {source.source_id} is not in {places}. "
            f"`seawall contract log {source.source_id}` lists its versions."
        )
    return current, _restored(current, earlier)


def _committed_versions(contract: Definition) -> Iterator[Definition]:
    """What its file has said of the source in git, newest first. Nothing where git cannot tell."""
    paths = [Path(contract.place.path)]
    try:
        for file in Revision.find("HEAD", paths[0]).earlier_files(paths):
            loaded = load_files([file])
            if not any(problem.severity == "error" for problem in loaded.problems):
                yield from (d for d in loaded.definitions if d.source == contract.source and d.is_contract)
    except InputError:
        return


def _restored(current: Definition, earlier: Definition) -> Definition:
    """The promises of `earlier`, with today's registry entry, consumers, documentation and history."""
    if current.status == "retired":
        current = replace(current, status="published", sunset_date=None)
    promises = {name: getattr(earlier, name) for name in _PROMISES}
    return replace(current, fields=_renamed_back(earlier.fields, current.fields), **promises)


def _renamed_back(earlier: tuple[Field, ...], current: tuple[Field, ...]) -> tuple[Field, ...]:
    names, by_name = {field.name for field in earlier}, {field.name: field for field in current}
    successors = {field.renamed_from: field for field in current if field.name not in names}
    fields = []
    for field in earlier:
        today = by_name.get(field.name) or successors.get(field.name) or field
        former = today.renamed_from if today.name == field.name else today.name
        fields.append(replace(field, renamed_from=former, fields=_renamed_back(field.fields, today.fields)))
    return tuple(fields)


def _recorded_version(record: Record, source_id: str, version: str, current: Definition) -> Definition | None:
    """The record keeps a version's columns. Everything else about them is taken from `current`."""
    rows = record.query(f"""
        select contract_version, column_name, data_type, is_nullable, description
        from {record.view("contract_fields")}
        where source_id = {record.warehouse.literal(source_id)}
        order by ordinal_position
    """)
    rows = [row for row in rows if version_numbers(row[0]) == version_numbers(version)]
    if not rows:
        return None
    columns = [
        Field(name=name, type=data_type, nullable=is_nullable is not False, description=description)
        for _, name, data_type, is_nullable, description in rows
    ]
    return adoption.with_columns(replace(current, contract_version=rows[0][0]), columns)
