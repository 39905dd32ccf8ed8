"""Servers on a free loopback port, and a client for them."""

import re
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import requests
import uvicorn

from seawall.record.access import RecordAccess
from seawall.web.server.access import Access
from seawall.web.server.app import build_app
from seawall.web.server.command import listen, resolve, url_of
from tests.support.project import SCRIPTS, Project

TOKEN = "a-token-for-tests-0123456789"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


class Client:
    def __init__(self, url: str, process: subprocess.Popen | None = None) -> None:
        self.url, self.process = url, process

    def request(self, method: str, path: str, **options) -> requests.Response:
        with requests.Session() as session:
            # No proxy of the environment's may come between.
            session.trust_env = False
            return session.request(method, self.url + path, allow_redirects=False, timeout=120, **options)

    def get(self, path: str, **parameters) -> requests.Response:
        return self.request("GET", path, params=parameters)

    def read(self, path: str, **parameters):
        response = self.get(f"/api/v1{path}", **parameters)
        assert response.status_code == 200, response.text
        return response.json()

    def respond(self, event_id: str, verb: str, **body) -> requests.Response:
        return self.request("POST", f"/api/v1/events/{event_id}/{verb}", json=body, headers=BEARER)


def error_of(response: requests.Response) -> tuple[int, str, str]:
    ((key, error),) = response.json().items()
    assert (key, list(error)) == ("error", ["code", "message"])
    return response.status_code, error["code"], error["message"]


@contextmanager
def seawall_serve(project: Project, *arguments: str, now: str | None = None) -> Iterator[Client]:
    """The real command, with a token."""
    with subprocess.Popen(
        [SCRIPTS / "seawall", "serve", "--port", "0", *arguments],
        cwd=project.path,
        env=project.environment(now, {"SEAWALL_API_TOKEN": TOKEN}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            found = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())
            assert found, process.stderr.read()
            yield Client(found[0], process)
        finally:
            process.kill()


@contextmanager
def serving(project: Project, access: Access, patience_seconds: float | None = None) -> Iterator[Client]:
    """The application in a thread. Whatever `access` says of the address, it listens on loopback."""
    record_access = RecordAccess(
        project.path, project.path, "consumer", "prod", patience_seconds=patience_seconds
    )
    config = uvicorn.Config(build_app(record_access, access), log_config=None, lifespan="off", ws="none")
    server = uvicorn.Server(config)
    with listen(resolve("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield Client(url_of(listener))
        finally:
            server.should_exit = True
            thread.join()
