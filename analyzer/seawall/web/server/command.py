"""`seawall serve`"""

import os
from importlib.util import find_spec
from typing import Annotated

from seawall.core.clock import utc_now
from seawall.core.errors import CouldNotCheck
from seawall.core.requirements import how_to_install
from seawall.record.access import RecordAccess
from seawall.terminal.options import ProjectFlags, option
from seawall.terminal.output import emit, tell
from seawall.warehouse.base import adapter_of
from seawall.warehouse.target import Target
from seawall.web.server.access import TOKEN_VARIABLE, Access

DEFAULT_PORT = 8642
_PATIENCE_SECONDS = 20


def serve(
    host: Annotated[
        str, option("ADDRESS", "Where to listen. Any but loopback needs the token.")
    ] = "127.0.0.1",
    port: Annotated[int, option("N", "The port; 0 picks a free one.", min=0, max=65535)] = DEFAULT_PORT,
    allow_host: Annotated[
        list[str] | None,
        option("NAME", "Answer to this name, as behind a proxy. Needs the token. May be repeated."),
    ] = None,
    *,
    flags: ProjectFlags,
) -> None:
    """Serve the live dashboard, the HTTP API, Prometheus metrics and a health route.

    Writing needs the token in SEAWALL_API_TOKEN. With --allow-host, or a --host that other machines can
    reach, so does everything else. It serves until it is stopped.

    Example: seawall serve --target prod --port 8080
    """
    if not all(map(find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise CouldNotCheck(f"The web server is not installed. {how_to_install('serve')}")
    from seawall.web.server.app import build_app
    from seawall.web.server.errors import SPEC_PATH
    from seawall.web.server.listening import listen, resolve, serve_until_stopped, url_of

    address = resolve(host, port)
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    access = Access(token, address.is_loopback, tuple(allow_host or ()))
    record_access = RecordAccess(
        flags.project_dir, flags.profiles_dir, flags.profile, flags.target, patience_seconds=_PATIENCE_SECONDS
    )
    # A bad SEAWALL_NOW should stop this command, not each request.
    utc_now()
    with listen(address) as listener:
        _try_the_record(flags)
        url, target = url_of(listener), record_access.target
        _warn_of_lock(target)

        def announce() -> None:
            emit(f"Serving {target.project_name}, target {target.name}, at {url}\n")
            tell(f"The API's spec: {url}{SPEC_PATH}\n{_policy(access)}\nPress Ctrl-C to stop.")

        serve_until_stopped(build_app(record_access, access), listener, announce)


def _try_the_record(flags: ProjectFlags) -> None:
    """A fault of the profile stops the command. An outage may pass, so it does not."""
    try:
        with flags.open_record():
            pass
    except CouldNotCheck as obstacle:
        tell(f"Warning: {obstacle} Until then, requests get 503.")


def _warn_of_lock(target: Target) -> None:
    if warning := adapter_of(target).serving_warning(target):
        tell(f"Warning: {warning}")


def _policy(access: Access) -> str:
    if access.is_shared:
        return "Every request needs the token. The server speaks plain HTTP, so put TLS in front of it."
    if access.token:
        return "Reading is open to this machine. Writing needs the token."
    return f"Read-only: set {TOKEN_VARIABLE} to allow acknowledge and resolve."
