"""`seawall serve`, and the socket that it listens on."""

import errno
import ipaddress
import os
import socket
from importlib.util import find_spec
from typing import Annotated, Any, NamedTuple

from seawall.core.clock import utc_now
from seawall.core.errors import CouldNotCheck, InputError
from seawall.core.requirements import how_to_install
from seawall.record.access import RecordAccess
from seawall.terminal.options import ProjectFlags, option
from seawall.terminal.output import emit, tell
from seawall.warehouse.base import adapter_of
from seawall.web.server.access import HOST_NAME, SPEC_PATH, TOKEN_VARIABLE, Access

DEFAULT_PORT = 8642
_PATIENCE_SECONDS = 20


class Address(NamedTuple):
    family: socket.AddressFamily
    place: tuple[Any, ...]

    @property
    def is_loopback(self) -> bool:
        return ipaddress.ip_address(self.place[0]).is_loopback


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
    from seawall.web.server.app import build_app, stoppable_server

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
        if warning := adapter_of(target).serving_warning(target):
            tell(f"Warning: {warning}")
        server = stoppable_server(build_app(record_access, access))
        emit(f"Serving {target.project_name}, target {target.name}, at {url}\n")
        tell(f"The API's spec: {url}{SPEC_PATH}\n{_policy(access)}\nPress Ctrl-C to stop.")
        server.run([listener])


def _try_the_record(flags: ProjectFlags) -> None:
    """A fault of the profile stops the command. An outage may pass, so it does not."""
    try:
        with flags.open_record():
            pass
    except CouldNotCheck as obstacle:
        tell(f"Warning: {obstacle} Until then, requests get 503.")


def _policy(access: Access) -> str:
    if access.is_shared:
        return "Every request needs the token. The server speaks plain HTTP, so put TLS in front of it."
    if access.token:
        return "Reading is open to this machine. Writing needs the token."
    return f"Read-only: set {TOKEN_VARIABLE} to allow acknowledge and resolve."


def resolve(host: str, port: int) -> Address:
    """The policy goes by what is bound, so a name is looked up only this once."""
    fix = "Give an address of this machine, such as 127.0.0.1, with no scheme or port."
    name = host.removeprefix("[").removesuffix("]")
    if not HOST_NAME.fullmatch(name):
        raise InputError(f"--host is '{host}', which is no address or host name. {fix}")
    try:
        found = socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InputError(f"--host is '{host}', which resolves to no address. {fix}") from None
    family, *_, place = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return Address(family, place)


def listen(address: Address) -> socket.socket:
    host, port = address.place[:2]
    try:
        listener = socket.create_server(address.place, family=address.family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            fix = "Stop what is using it, or pass another --port; 0 picks a free one."
            raise InputError(f"Port {port} of {host} is in use. {fix}") from None
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(
            f"Cannot listen on port {port} of {host}: {reason}. Pass another --host or --port."
        ) from None
    # Connections inherit it. Without it, a body waits for the headers before it to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
