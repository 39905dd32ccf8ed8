"""A Snowflake emulator on loopback. In its virtualenv: `python -m tests.support.fakesnow_server PORT`."""

import gc
import logging
import os
import sys
import threading

import fakesnow.server
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from tests.support.emulator.account import Account, scenarios


async def control(request: Request) -> JSONResponse:
    arguments = await request.json()
    scenario = scenarios[arguments.pop("database")]
    return JSONResponse(getattr(scenario, request.path_params["action"])(**arguments))


def exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def main(port: int) -> None:
    threading.Thread(target=exit_with_parent, daemon=True).start()
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    fakesnow.server.shared_fs = Account()
    routes = [*fakesnow.server.routes, Route("/control/{action}", control, methods=["POST"])]
    # A large statement is a large tree, which the collector would otherwise walk again and again.
    gc.freeze()
    gc.set_threshold(200_000)
    uvicorn.run(Starlette(routes=routes), host="127.0.0.1", port=port, access_log=False)


if __name__ == "__main__":
    main(int(sys.argv[1]))
