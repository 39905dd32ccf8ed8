"""The address to listen on, its socket, and the loop that serves it."""

import errno
import ipaddress
import os
import signal
import socket
from collections.abc import Callable
from typing import Any, NamedTuple

import uvicorn
from starlette.types import ASGIApp

from seawall.core.errors import InputError
from seawall.web.server.access import HOST_NAME

_SHUTDOWN_SECONDS = 10


class Address(NamedTuple):
    family: socket.AddressFamily
    place: tuple[Any, ...]

    @property
    def is_loopback(self) -> bool:
        return ipaddress.ip_address(self.place[0]).is_loopback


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


def serve_until_stopped(app: ASGIApp, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server = uvicorn.Server(config)
    # uvicorn raises a signal again once it has stopped for it. With these in place, that is a clean exit.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    on_ready()
    server.run([listener])
