"""What a monitor asks for."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field
from starlette.responses import Response

from seawall.core.events import TIERS
from seawall.digest.digest import build_digest
from seawall.record.status import check_warnings, read_statuses
from seawall.web.server.context import Given
from seawall.web.server.metrics import CONTENT_TYPE, render_metrics
from seawall.web.server.schemas import CheckWarnings, Moment

router = APIRouter(tags=["Monitoring"])

_MTTR_DAYS = 7
_PROMETHEUS_TEXT = {"description": "Gauges.", "content": {"text/plain": {"schema": {"type": "string"}}}}


class Health(BaseModel):
    check_warnings: CheckWarnings
    status: Literal["ok"] = Field(description="Of this server, and not of the sources.")
    project: str
    target: str = Field(description="The dbt target that last wrote to the record.")
    last_checked_at: Moment | None = Field(description="The latest good check of any source.")


@router.get("/health")
def get_health(given: Given) -> Health:
    """200 while the record can be read, whatever it says."""
    with given.open() as record:
        sources = read_statuses(record, given.now)
    return Health(
        check_warnings=check_warnings(sources, given.now),
        status="ok",
        project=record.warehouse.target.project_name,
        target=record.target_name,
        last_checked_at=max(
            (source.last_checked_at for source in sources if source.last_checked_at), default=None
        ),
    )


@router.get("/metrics", response_class=Response, responses={200: _PROMETHEUS_TEXT})
def get_metrics(given: Given) -> Response:
    """In Prometheus's text format."""
    with given.open() as record:
        digest = build_digest(record, given.now, _MTTR_DAYS, TIERS)
    return Response(render_metrics(digest), media_type=CONTENT_TYPE)
