"""The loopback servers behind the test warehouses. Each starts on first use and stops with this process."""

import atexit
import functools
import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from tests.support.checkout import ROOT

LOOPBACK = "127.0.0.1"
START_SECONDS = 120


class Unavailable(Exception):
    """Something that a test needs is not installed. The message says how to get it."""


def tool_environment(variable: str, folder: str, make_target: str) -> Path:
    """The Python of a virtualenv that cannot share ours."""
    python = Path(os.environ.get(variable, ROOT / folder / "bin" / "python")).absolute()
    if not python.exists():
        raise Unavailable(f"{python} does not exist: run `make {make_target}`, or set {variable}")
    return python


class Server:
    def __init__(self, name: str) -> None:
        # Not under pytest's temp folder, which an unprivileged Postgres user may not enter.
        self.folder = Path(tempfile.mkdtemp(prefix=f"seawall-{name}-"))
        self.log_path = self.folder / "server.log"
        atexit.register(shutil.rmtree, self.folder, ignore_errors=True)
        with socket.socket() as probe:
            probe.bind((LOOPBACK, 0))
            self.port: int = probe.getsockname()[1]

    def launch(self, command: list[Any], ready_line: str, stop_signal: int, **options: Any) -> None:
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        atexit.register(self._stop, stop_signal)
        deadline = time.monotonic() + START_SECONDS
        while ready_line not in (said := self.log_path.read_text()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{said}")
            time.sleep(0.05)

    def _stop(self, stop_signal: int) -> None:
        self.process.send_signal(stop_signal)
        self.process.wait()


class PostgresServer(Server):
    admin_role = "seawall_admin"
    dbt_role = "seawall_dbt"

    def __init__(self, **more_settings: str) -> None:
        binaries = find_postgres_binaries()
        super().__init__("postgres")
        options: dict[str, Any] = {"cwd": self.folder}
        if os.geteuid() == 0:
            # Postgres refuses to run as root.
            self.log_path.touch()
            for path in (self.folder, self.log_path):
                shutil.chown(path, "nobody")
            options |= {"user": "nobody", "extra_groups": []}
        data = self.folder / "data"
        initdb = [binaries / "initdb", "-D", data, "-U", self.admin_role, "-A", "trust", "-E", "UTF8"]
        subprocess.run([*initdb, "--no-locale", "--no-sync"], check=True, capture_output=True, **options)
        settings = {
            "listen_addresses": LOOPBACK,
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": "off",
            "synchronous_commit": "off",
            "full_page_writes": "off",
            # Far from UTC, so that a time written in the session's zone shows up as wrong.
            "timezone": "Pacific/Auckland",
            # Where the logging collector writes, if it is turned on.
            "log_directory": self.folder,
            "log_filename": self.log_path.name,
            **more_settings,
        }
        command = [binaries / "postgres", "-D", data, *(f"--{k}={v}" for k, v in settings.items())]
        self.launch(command, "ready to accept connections", signal.SIGINT, **options)
        connection = self.connect("postgres")
        connection.cursor().execute(f"create role {self.dbt_role} login")
        connection.close()

    def connect(self, database: str, role: str = admin_role) -> Any:
        import psycopg2

        connection = psycopg2.connect(host=LOOPBACK, port=self.port, user=role, dbname=database)
        connection.autocommit = True
        return connection


def find_postgres_binaries() -> Path:
    on_path = shutil.which("initdb")
    candidates = [Path(on_path).resolve()] if on_path else []
    # Debian, Red Hat and Homebrew keep the server's programs off PATH.
    for pattern in ("usr/lib/postgresql/*", "usr/pgsql-*", "opt/homebrew/opt/postgresql*"):
        candidates += sorted(Path("/").glob(f"{pattern}/bin/initdb"), reverse=True)
    if not candidates:
        raise Unavailable("no Postgres server is installed: install it, or put its initdb on PATH")
    return candidates[0].parent


class FakesnowServer(Server):
    def __init__(self) -> None:
        if sys.version_info < (3, 11):
            raise Unavailable("fakesnow needs Python 3.11 or later")
        python = tool_environment("SEAWALL_FAKESNOW_PYTHON", ".venv-fakesnow", "fakesnow")
        super().__init__("fakesnow")
        command = [python, "-m", "tests.support.fakesnow_server", str(self.port)]
        # It exits when this pipe closes, so it cannot outlive a killed test run.
        self.launch(command, "Uvicorn running", signal.SIGKILL, cwd=ROOT, stdin=subprocess.PIPE)

    def control(self, action: str, **arguments: Any) -> Any:
        connection = http.client.HTTPConnection(LOOPBACK, self.port)
        try:
            connection.request("POST", f"/control/{action}", json.dumps(arguments))
            return json.load(connection.getresponse())
        finally:
            connection.close()


postgres_server = functools.cache(PostgresServer)
fakesnow_server = functools.cache(FakesnowServer)
