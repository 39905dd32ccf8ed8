"""The recorded contracts, and the check of a proposed one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field

from seawall.contracts import definitions
from seawall.contracts.binding import bind
from seawall.contracts.changes.evolution import (
    ChangeRow,
    ContractRow,
    VersionPair,
    diff_document,
    judge_all,
)
from seawall.contracts.definitions import Compatibility, Definition, Status
from seawall.contracts.formats.compact import to_compact
from seawall.contracts.loading import load_text
from seawall.contracts.type_names import unknown_types
from seawall.contracts.versions import Bump, version_numbers
from seawall.core.errors import InputError, NotFound, Problem, raise_errors
from seawall.core.files import decode
from seawall.core.rules import ChangeClass
from seawall.record.contract_versions import ContractVersion, read_contract_versions
from seawall.record.events import no_such_source, require_source
from seawall.record.registry import RegistryEntry, read_entries
from seawall.warehouse.record import Record
from seawall.web.server.errors import documented
from seawall.web.server.schemas import Given, Moment, Row, SourceId, Strict

router = APIRouter(tags=["Contracts"])
_EXAMPLE = {"source": "crm.deals", "contract_version": "2.2", "fields": [{"name": "id", "type": "int"}]}
_POSTED_CONTRACT = {
    "description": "A contract file as it is, in any format: ODCS, compact, legacy or dbt sources.",
    "required": True,
    "content": {
        "application/json": {"schema": {"type": ["object", "array"]}, "example": _EXAMPLE},
        "application/yaml": {"schema": {"type": ["object", "array"]}},
    },
}


class Version(BaseModel):
    contract_version: str
    status: Status
    is_current: bool = Field(description="Whether the table is held to this version.")
    is_live: bool = Field(description="Two major versions can be live at once.")
    published_at: Moment | None
    sunset_date: str | None
    defined_in: str | None


class VersionChange(BaseModel):
    path: str
    code: str
    change_class: ChangeClass | None = Field(description="Null for documentation and administration.")
    text: str


class VersionDetail(Version):
    contract: dict[str, Any] = Field(description="The contract, in the compact format.")
    changes: list[VersionChange] = Field(description="Since the next lower version.")


class ContractSummary(BaseModel):
    source_id: str
    versions: list[Version] = Field(description="The highest first.")


class ContractList(BaseModel):
    contracts: list[ContractSummary]


class ContractDetail(BaseModel):
    source_id: str
    versions: list[VersionDetail] = Field(description="The highest first.")


class VersionFilter(Strict):
    version: str | None = Field(None, max_length=50, description="Only this version.")


class CompatibilityOptions(Strict):
    source: str | None = Field(None, description="The source, where the contract's own name does not say.")
    compatibility: Compatibility | None = Field(None, description="Overrides the contract's own mode.")


class CompatibilityReport(BaseModel):
    ok: bool = Field(description="Whether each version was raised enough for its changes.")
    needed_bump: Bump | None = Field(description="`major` means that a change is breaking.")
    contracts: list[Row[ContractRow]]
    changes: list[Row[ChangeRow]]
    warnings: list[str]


@router.get("/contracts")
def list_contracts(given: Given) -> ContractList:
    """Each source that has had a contract, with every version that dbt has recorded."""
    with given.open() as record:
        found = read_contract_versions(record)
    return ContractList(
        contracts=[
            ContractSummary(source_id=source_id, versions=[Version(**_state(each)) for each in versions])
            for source_id, versions in found.items()
        ]
    )


@router.get("/contracts/{source_id:path}", responses=documented(404))
def get_contract(
    given: Given, source_id: SourceId, wanted: Annotated[VersionFilter, Query()]
) -> ContractDetail:
    """One source's contract versions, each with its text and its changes."""
    with given.open() as record:
        require_source(record, source_id)
        versions = read_contract_versions(record, source_id).get(source_id)
    if not versions:
        raise NotFound(f"{source_id} has no contract. `seawall contract infer` drafts one.")
    if wanted.version is not None:
        known = ", ".join(each.version for each in versions)
        versions = [v for v in versions if version_numbers(v.version) == version_numbers(wanted.version)]
        if not versions:
            raise NotFound(f"{source_id} has no version '{wanted.version}'. It has: {known}.")
    return ContractDetail(source_id=source_id, versions=list(map(_detail, versions)))


async def _body(request: Request) -> bytes:
    return await request.body()


@router.post("/compatibility", responses=documented(404), openapi_extra={"requestBody": _POSTED_CONTRACT})
def check_compatibility(
    given: Given, body: Annotated[bytes, Depends(_body)], options: Annotated[CompatibilityOptions, Query()]
) -> CompatibilityReport:
    """Judges a proposed contract against the live version, like `seawall contract diff`. Writes nothing."""
    proposed, warnings = _read_proposal(body, options.source)
    with given.open() as record:
        pairs, left_out = _judge_proposal(record, proposed, options.compatibility)
    return CompatibilityReport(**diff_document(pairs), warnings=warnings + left_out)


def _state(version: ContractVersion) -> dict[str, Any]:
    return {
        "contract_version": version.version,
        "status": version.definition.status,
        "is_current": version.is_current,
        "is_live": version.is_live,
        "published_at": version.published_at,
        "sunset_date": version.definition.sunset_date,
        "defined_in": version.defined_in,
    }


def _detail(version: ContractVersion) -> VersionDetail:
    changes = [VersionChange.model_validate(found, from_attributes=True) for found in version.changes()]
    return VersionDetail(**_state(version), contract=to_compact(version.definition), changes=changes)


def _read_proposal(content: bytes, source_id: str | None) -> tuple[list[Definition], list[str]]:
    """Its contracts, and the warnings. `source_id` replaces the name that the contract gives itself."""
    loaded = load_text(decode(content, "body").text, "body")
    clashes: list[Problem] = []
    bind(loaded.definitions, None, clashes)
    raise_errors([*loaded.problems, *(clash for clash in clashes if clash.code == "duplicate-contract")])
    contracts = [definition for definition in loaded.definitions if definition.is_contract]
    if not contracts:
        raise InputError("body: holds no contract, so there is nothing to compare. A contract has a version.")
    if source_id is not None:
        if len({contract.source for contract in contracts}) > 1:
            raise InputError("body: holds contracts of several tables. Send one, or leave `source` out.")
        contracts = [replace(contract, source=source_id) for contract in contracts]
    return contracts, [str(problem) for problem in loaded.problems]


def _judge_proposal(
    record: Record, proposed: list[Definition], mode: Compatibility | None
) -> tuple[list[VersionPair], list[str]]:
    """A pair for each proposed version, and a warning for each table that was left out."""
    by_source, left_out = _by_source(proposed, read_entries(record))
    # `seawall sync` would refuse them, so they must not pass here.
    synced = (c for contracts in by_source.values() for c in contracts if c.is_live and c.format != "dbt")
    raise_errors(problem for contract in synced for problem in unknown_types(contract))
    recorded = read_contract_versions(record, min(by_source) if len(by_source) == 1 else None)
    pairs = [
        pair
        for source_id, contracts in sorted(by_source.items())
        for pair in _judge(recorded.get(source_id, []), contracts, mode)
    ]
    skipped = [f"No source is called '{name}', so that table was not compared." for name in left_out]
    return pairs, skipped


def _by_source(
    contracts: Sequence[Definition], entries: dict[str, RegistryEntry]
) -> tuple[dict[str, list[Definition]], list[str]]:
    by_name: dict[str, set[str]] = {}
    for entry in entries.values():
        tables = {entry.source_id.partition(".")[2], entry.table_name or ""} - {""}
        for name in {entry.source_id, *tables, *(f"{entry.schema_name}.{table}" for table in tables)}:
            by_name.setdefault(name.lower(), set()).add(entry.source_id)

    by_source: dict[str, list[Definition]] = {}
    left_out = []
    for contract in contracts:
        name = contract.source
        matches = sorted({name} & entries.keys() or by_name.get(name.lower(), set()))
        if len(matches) > 1:
            raise InputError(
                f"'{name}' could be {' or '.join(matches)}. Give the whole source id as `source`."
            )
        if matches:
            by_source.setdefault(matches[0], []).append(replace(contract, source=matches[0]))
        elif contract.format == "odcs" and "." not in name:
            # A producer's contract may well cover tables that this project does not read.
            left_out.append(name)
        else:
            raise no_such_source(name, entries)
    if not by_source:
        raise no_such_source(left_out[0], entries)
    return by_source, left_out


def _judge(
    recorded: Sequence[ContractVersion], proposed: Iterable[Definition], mode: Compatibility | None
) -> list[VersionPair]:
    in_force = [version for version in recorded if version.is_live] or recorded[:1]
    pairs = judge_all(
        [version.as_written for version in in_force],
        [_as_recorded(contract, in_force) for contract in proposed],
        mode,
        lambda: [version.as_written for version in recorded],
    )
    # Of two live majors, the one that is not proposed stays as it is.
    return [pair for pair in pairs if pair.new]


def _as_recorded(contract: Definition, in_force: Sequence[ContractVersion]) -> Definition:
    """Without what the record does not keep, which would always show as a difference."""
    if contract.format == "dbt" and not any(version.as_written.description for version in in_force):
        contract = replace(contract, description=None)
    return replace(contract, registry={}, odcs={}, fields=_without_odcs(contract.fields))


def _without_odcs(fields: Iterable[definitions.Field]) -> tuple[definitions.Field, ...]:
    return tuple(replace(field, odcs={}, fields=_without_odcs(field.fields)) for field in fields)
