"""Starting, stopping, and living through an outage."""

import re
import signal
import socket
import sys

import pytest

from seawall.record.access import RecordAccess
from seawall.web.server.access import Access
from seawall.web.server.command import resolve
from tests.support.running import seawall
from tests.web.server.serving import TOKEN, error_of, seawall_serve, serving


@pytest.fixture
def busy_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield str(listener.getsockname()[1])


@pytest.mark.parametrize(
    ("arguments", "variables", "words"),
    [
        ((), {}, "of 127.0.0.1 is in use. Stop what is using it, or pass another --port"),
        (("--host", "http://localhost"), {}, "--host is 'http://localhost', which is no address"),
        (("--host", ""), {}, "--host is '', which is no address"),
        (("--allow-host", "a.example.com"), {}, "SEAWALL_API_TOKEN is not set"),
        (("--target", "prd"), {}, "has no target 'prd'. Did you mean 'prod'?"),
        ((), {"SEAWALL_API_TOKEN": "short"}, "at least 20 characters"),
        ((), {"SEAWALL_NOW": "noon"}, "SEAWALL_NOW is 'noon'"),
    ],
)
def test_bad_settings_get_one_error(morning, busy_port, arguments, variables, words):
    result = seawall(morning, "serve", "--port", busy_port, *arguments, **variables)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert words in result.stderr


def test_a_missing_extra_gives_the_command(morning, busy_port, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    result = seawall(morning, "serve", "--port", busy_port)
    assert result.exit_code == 3
    assert re.search(r"pip install .*\[serve\]", result.stderr)


def test_only_loopback_addresses_count_as_loopback():
    """These are numbers, so nothing is looked up, and nothing listens."""
    hosts = ("127.0.0.1", "127.0.0.2", "[::1]", "0.0.0.0", "::", "0", "192.0.2.1")
    assert [resolve(host, 0).is_loopback for host in hosts] == [True] * 3 + [False] * 4


def test_a_locked_file_is_503_until_it_is_free_and_a_signal_ends_the_server(morning):
    with seawall_serve(morning) as api:
        with morning.warehouse.cursor():
            locked = api.get("/health")
        assert api.get("/health").status_code == 200
        api.process.send_signal(signal.SIGTERM)
        said = api.process.stderr.read()
        assert api.process.wait() == 0
    status, code, message = error_of(locked)
    assert (status, code, locked.headers["Retry-After"]) == (503, "unavailable", "5")
    assert "is locked by another process" in message
    assert f"GET /health: {message}\n" in said
    assert TOKEN not in said and "Traceback" not in said


def test_requests_do_not_queue_without_end(morning):
    other_user = RecordAccess(morning.path, morning.path, "consumer", "prod")
    with serving(morning, Access(), patience_seconds=0.01) as api, other_user.open():
        assert "Earlier requests are still using the warehouse" in error_of(api.get("/health"))[2]


def test_an_unreachable_warehouse_and_a_bug_give_no_secret_away(duckdb_project, monkeypatch, caplog):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        login = {"host": "127.0.0.1", "port": not_listening.getsockname()[1], "user": "u", "dbname": "d"}
        duckdb_project.set_target("prod", type="postgres", password="hunter2", retries=0, **login)
        with serving(duckdb_project, Access()) as api:
            unreachable = error_of(api.get("/api/v1/digest"))
            monkeypatch.setattr("psycopg2.connect", lambda password, **_: int(password))
            bug = error_of(api.get("/api/v1/digest"))
    assert (unreachable[:2], bug[:2]) == ((503, "unavailable"), (500, "internal_error"))
    assert "Cannot connect to Postgres" in unreachable[2] and "ValueError" in caplog.text
    assert "hunter2" not in unreachable[2] + bug[2] + caplog.text
