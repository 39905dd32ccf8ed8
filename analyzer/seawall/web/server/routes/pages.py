"""The dashboard, and the addresses that alerts link to."""

from dataclasses import replace
from urllib.parse import quote

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse, Response

from seawall.web.report.page import render_report
from seawall.web.report.reading import read_report
from seawall.web.server.context import Given

router = APIRouter(include_in_schema=False)


@router.get("/")
def dashboard(given: Given) -> Response:
    with given.open() as record:
        report = read_report(record, given.now)
    return HTMLResponse(render_report(replace(report, project_dir=given.project_dir), is_live=True))


@router.get("/events")
@router.get("/events/{subject:path}")
@router.get("/catalog")
@router.get("/catalog/{subject:path}")
def to_view(request: Request) -> Response:
    """The address is relative, so that it holds under whatever prefix a proxy has taken off."""
    view, _, subject = request.scope["path"].removeprefix("/").partition("/")
    to_root = "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"
    fragment = "/".join(filter(None, (view, quote(subject, safe=""))))
    return Response(status_code=302, headers={"Location": f"{to_root}#/{fragment}"})
