"""The routes as one application, and its OpenAPI spec."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp

from seawall.record.access import RecordAccess
from seawall.web.server.access import COMPATIBILITY_PATH, TOKEN_VARIABLE, Access
from seawall.web.server.errors import SPEC_PATH, Error, documented, handle_errors
from seawall.web.server.guard import Guard
from seawall.web.server.routes import contracts, events, monitoring, pages, responses, sources

_SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer", "description": f"The server's {TOKEN_VARIABLE}."},
    "basic": {"type": "http", "scheme": "basic", "description": "The token as the password. GET only."},
}


def build_app(record_access: RecordAccess, access: Access) -> ASGIApp:
    app = FastAPI(
        title="Seawall",
        summary="Schema drift and data contracts of a dbt project's sources. Times are UTC.",
        version=version("dbt-seawall"),
        openapi_url=SPEC_PATH,
        # FastAPI's own pages of documentation load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses=documented(401, 403, 413, 422, 503),
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.record_access = record_access
    for module in (sources, contracts, events, responses):
        app.include_router(module.router, prefix="/api/v1")
    app.include_router(monitoring.router)
    app.include_router(pages.router)
    app.add_middleware(GZipMiddleware, compresslevel=5)
    handle_errors(app, record_access.target)
    _complete(app.openapi(), access)
    return Guard(app, access)


def _complete(spec: dict[str, Any], access: Access) -> None:
    """Adds what FastAPI cannot see from the routes. It keeps this object, and serves it."""
    spec["components"]["securitySchemes"] = _SECURITY_SCHEMES
    error_content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{Error.__name__}"}}}
    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            ways: list[dict[str, list[str]]] = [{"bearer": []}]
            if method == "get":
                ways.append({"basic": []})
            if not access.is_shared and (method == "get" or path == COMPATIBILITY_PATH):
                ways.append({})
            operation["security"] = ways
            for status, response in operation["responses"].items():
                if status != "200":
                    response["content"] = error_content
            for parameter in operation.get("parameters", ()):
                _without_null(parameter["schema"])


def _without_null(schema: dict[str, Any]) -> None:
    """A query has no way to say null: an optional parameter is left out."""
    if {"type": "null"} in schema.get("anyOf", ()):
        schema.update(schema.pop("anyOf")[0])
