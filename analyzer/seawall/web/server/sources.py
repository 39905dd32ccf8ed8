"""Sources, their violations and the digest."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from seawall.alerts.undelivered import check_deliveries
from seawall.contracts.comparison import Violation
from seawall.core.clock import MAX_DAYS
from seawall.core.events import TIERS, SourceStatus
from seawall.digest.digest import DEFAULT_DAYS, DEFAULT_TIERS, DigestDocument, build_digest, digest_document
from seawall.record.registry import RegistryEntry, read_entries
from seawall.record.status import check_warnings, read_status, read_statuses
from seawall.record.violations import Unchecked, report_contracts
from seawall.web.server.errors import documented
from seawall.web.server.schemas import CheckWarnings, Given, Row, SourceId, Strict, Tier, model_of

router = APIRouter()


class SourceFilters(Strict):
    tier: list[Tier] = Field(list(TIERS), description="May be repeated.")
    status: Literal["paused", "degraded", "running"] | None = None
    owner: str | None = None


class SourceList(BaseModel):
    check_warnings: CheckWarnings
    sources: list[Row[SourceStatus]]


class SourceDetail(BaseModel):
    source: Row[SourceStatus]
    registry: Row[RegistryEntry]


class ViolationOptions(Strict):
    source: str | None = Field(None, description="Only this source.")
    schema_only: bool = Field(False, description="Read only the catalog: no nulls, and no gates.")


class ViolationReport(BaseModel):
    ok: bool = Field(description="True only with no error, nothing `unchecked` and no `problems`.")
    contract_count: int
    violations: list[Row[Violation]]
    unchecked: list[Row[Unchecked]]
    problems: list[str] = Field(description="Faults of the registry or of a contract.")


class DigestOptions(Strict):
    days: int = Field(DEFAULT_DAYS, ge=1, le=MAX_DAYS)
    tier: list[Tier] = Field(list(DEFAULT_TIERS), description="May be repeated.")


@router.get("/sources", tags=["Sources"])
def list_sources(given: Given, filters: Annotated[SourceFilters, Query()]) -> SourceList:
    """Every watched source. Those that most need attention come first."""
    with given.open() as record:
        sources = read_statuses(record, given.now)
    return SourceList(
        check_warnings=check_warnings(sources, given.now),
        sources=[
            source
            for source in sources
            if source.slo_tier in filters.tier
            and filters.status in (None, source.pipeline_status)
            and filters.owner in (None, source.owner)
        ],
    )


@router.get("/sources/{source_id:path}", tags=["Sources"], responses=documented(404))
def get_source(given: Given, source_id: SourceId) -> SourceDetail:
    """One source's status, and its registry entry."""
    with given.open() as record:
        status = read_status(record, given.now, source_id)
        return SourceDetail(source=status, registry=read_entries(record)[source_id])


@router.get("/violations", tags=["Contracts"], responses=documented(404))
def list_violations(given: Given, options: Annotated[ViolationOptions, Query()]) -> ViolationReport:
    """Compares each contract with the live table now, and lists the failing gates."""
    with given.open() as record:
        report = report_contracts(record, options.source, schema_only=options.schema_only)
    return ViolationReport(
        ok=report.is_clean,
        contract_count=report.contract_count,
        violations=report.violations,
        unchecked=report.unchecked,
        problems=report.problems,
    )


@router.get("/digest", tags=["Digest"], response_model=model_of(DigestDocument))
def get_digest(given: Given, options: Annotated[DigestOptions, Query()]) -> DigestDocument:
    """What `seawall digest --format json` prints."""
    with given.open() as record:
        digest = build_digest(record, given.now, options.days, sorted(set(options.tier)))
        return digest_document(digest, check_deliveries(record, given.now, digest.unresolved))
