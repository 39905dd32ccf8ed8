"""The recorded contracts, and the check of a proposed one."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field

from seawall.contracts.changes.evolution import (
    ChangeRow,
    ContractRow,
    change_rows,
    contract_row,
    largest_bump,
)
from seawall.contracts.definitions import Compatibility, Status
from seawall.contracts.formats.compact import to_compact
from seawall.contracts.versions import Bump, version_numbers
from seawall.core.errors import NotFound
from seawall.core.rules import ChangeClass
from seawall.record.contract_versions import ContractVersion, read_contract_versions
from seawall.record.events import require_source
from seawall.web.server.context import Given
from seawall.web.server.errors import documented
from seawall.web.server.proposals import judge_proposal, read_proposal
from seawall.web.server.routes.sources import SourceId
from seawall.web.server.schemas import Moment, Row, Strict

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
    proposal = read_proposal(body, "body", options.source)
    with given.open() as record:
        pairs, warnings = judge_proposal(record, proposal, options.compatibility)
    return CompatibilityReport(
        ok=all(pair.passes for pair in pairs),
        needed_bump=largest_bump(pairs),
        contracts=list(map(contract_row, pairs)),
        changes=[row for pair in pairs for row in change_rows(pair)],
        warnings=warnings,
    )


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
