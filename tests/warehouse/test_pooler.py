"""The analyzer behind PgBouncer in transaction mode, where each transaction meets another session."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from seawall.dbt_project.profiles import load_target
from seawall.warehouse.base import QueryFailed, connect
from tests.support.alert_servers import AlertServers
from tests.support.pgbouncer import PgBouncer
from tests.support.running import seawall
from tests.web.server.serving import seawall_serve

NOW = "2031-04-07T09:20:00Z"
NOTE = "C:\\new\\'s \\"
LOCK = "pg_advisory_xact_lock(hashtext('seawall_log_deliveries'))"
WAITING = """select count(*) from pg_locks where locktype = 'advisory' and not granted
    and database = (select oid from pg_database where datname = current_database())"""
SESSION = """select concat_ws(' ', current_user, current_setting('search_path'), current_setting('jit'),
    current_setting('lock_timeout'), pg_my_temp_schema(),
    (select count(*) from pg_locks where pid = pg_backend_pid() and locktype = 'advisory'))"""


@pytest.fixture(scope="module")
def pooled(postgres_warehouse, new_project):
    warehouse, project = postgres_warehouse, new_project(postgres_warehouse)
    warehouse.execute(*(f"create table raw.{name} (id int, total int)" for name in ("orders", "refunds")))
    entry = {"slo_tier": 1, "notify": "pagerduty"}
    project.set_sources({"shop.orders": entry, "shop.refunds": entry | {"owner": "support"}})
    project.dbt("run", now="2031-04-07T09:00:00Z").succeeded()
    warehouse.execute(*(f"alter table raw.{name} drop column total" for name in ("orders", "refunds")))
    project.run_operation("seawall.detect", now="2031-04-07T09:10:00Z").succeeded()

    # This login has no rights of its own, so a statement that lost the profile's `role` fails.
    database, login = warehouse.database, f"{warehouse.database}_login"
    pooler = PgBouncer(warehouse.server, login)
    warehouse.execute(
        f"create role {login} login noinherit in role {warehouse.dbt_role}",
        f"alter role {login} set standard_conforming_strings = off",
        f"alter role {login} set default_transaction_isolation = 'repeatable read'",
    )
    project.set_target("prod", port=pooler.port, user=login, role=warehouse.dbt_role, search_path="raw")
    before = pooler.in_every_session(database, SESSION, login)
    with pooler.other_clients(database, login):
        yield SimpleNamespace(project=project, warehouse=warehouse, pooler=pooler, login=login, before=before)


def test_each_statement_has_the_profiles_settings_and_a_failed_transaction_leaves_nothing(pooled):
    target = load_target(pooled.project.path, pooled.project.path)
    with connect(target, writable=True) as warehouse:
        asked = f"select pg_backend_pid(), current_user, current_schema(), {warehouse.literal(NOTE)}"
        rows = [warehouse.query(asked)[0] for _ in range(12)]
        with pytest.raises(QueryFailed), warehouse.transaction():
            warehouse.query("create schema half_done")
            warehouse.query("select absent")
        assert warehouse.query("select count(*) from pg_namespace where nspname = 'half_done'") == [(0,)]
        assert warehouse.query_read_only("select '\\'") == [("\\",)]
        with pytest.raises(QueryFailed, match="read-only"):
            warehouse.query_read_only("select 1 into made")

    assert len({row[0] for row in rows}) > 1
    assert {row[1:] for row in rows} == {(pooled.warehouse.dbt_role, "raw", NOTE)}


def test_two_runs_that_wait_for_the_lock_page_once_and_responses_are_recorded(pooled):
    project, warehouse = pooled.project, pooled.warehouse
    with AlertServers() as servers, ThreadPoolExecutor() as pool:
        with closing(warehouse.server.connect(warehouse.database)) as holder:
            holder.cursor().execute(f"begin; select {LOCK}")
            jobs = [pool.submit(project.seawall, "notify", now=NOW, env=servers.variables()) for _ in "ab"]
            while warehouse.value(WAITING) < 2 and not any(job.done() for job in jobs):
                time.sleep(0.05)
        for job in jobs:
            job.result().succeeded()

        seawall(project, "resolve", "shop.orders", "--note", NOTE, now=NOW).succeeded()
        with seawall_serve(project, now=NOW) as client:
            (event,) = project.events("shop.refunds")
            assert client.respond(event["event_id"], "resolve", by="ann", note=NOTE).status_code == 200
        for _ in range(2):
            seawall(project, "notify", now=NOW, **servers.variables()).succeeded()

    actions = [event["event_action"] for event in servers.accepted("pagerduty")]
    assert actions == ["trigger", "trigger", "resolve", "resolve"]
    assert [row["note"] for row in project.rows("seawall_log_actions")] == [NOTE, NOTE]


def test_watch_records_a_change_and_pages(pooled):
    pooled.warehouse.execute("alter table raw.orders drop column id, add column other date")
    # dbt itself sets `role` and `search_path` once a session, so it needs a login that has the rights.
    pooled.project.set_target("plain", port=pooled.pooler.port)
    with AlertServers() as servers, pooled.pooler.other_clients(pooled.warehouse.database):
        arguments = ("watch", "--once", "--target", "plain")
        pooled.project.seawall(*arguments, now="2031-04-07T10:00:00Z", env=servers.variables()).succeeded()
    assert "id" in [event["column_name"] for event in pooled.project.events("shop.orders")]
    assert [event["event_action"] for event in servers.accepted("pagerduty")].count("trigger") >= 1


def test_other_clients_find_their_sessions_as_they_were(pooled):
    seawall(pooled.project, "digest", now=NOW).succeeded()
    assert pooled.pooler.in_every_session(pooled.warehouse.database, SESSION, pooled.login) == pooled.before
