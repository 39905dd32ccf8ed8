"""The record survives kills, overlapping jobs and a catalog that cannot be read, and knows its own format."""

import copy
import re
import shutil
import signal
import time
from contextlib import contextmanager

import pytest

from tests.cli.running import seawall, words
from tests.support.dbt_process import DbtProcess
from tests.support.project import TARGET_NAME
from tests.support.stories import contract, describe
from tests.support.warehouses import SEAWALL_SCHEMA

TIER_1 = {"slo_tier": 1, "owner": "shop"}
RUN_MODELS = ("run", "--select", "orders", "unrelated")
LOG_WRITE = r"insert into \S+seawall_log_\w+|\bcommit\s*$"
WAIT_SECONDS = 600

on_real_engines = pytest.mark.parametrize("project", ["duckdb", "postgres"], indirect=True)


def set_up(project):
    project.warehouse.execute(
        "create table raw.orders (id integer, total integer, note text)",
        "create table raw.users (id integer, age integer)",
    )
    project.set_sources({"shop.orders": TIER_1, "shop.users": TIER_1})
    project.set_models(orders="select id from {{ source('shop', 'orders') }}", unrelated="select 1 as one")
    return project


def start(project, *arguments, halt_after=""):
    return DbtProcess(list(arguments), project.path, project.environment(), halt_after)


def told(project):
    return [f"{event['source_id']} {describe(event)}" for event in project.events()]


def log_tables(project):
    tables = project.warehouse.rows(
        f"select table_name from information_schema.tables where table_schema = '{SEAWALL_SCHEMA}'"
    )
    return [row["table_name"] for row in tables if row["table_name"].startswith("seawall_log_")]


def log_sizes(project):
    counts = (
        f'(select count(*) from {SEAWALL_SCHEMA}.{name}) as "{name.removeprefix("seawall_log_")}"'
        for name in log_tables(project)
    )
    return project.warehouse.rows(f"select {', '.join(counts)}")[0]


def check_statuses(project):
    return {row["source_id"]: row["check_status"] for row in project.rows("pipeline_status")}


def kill_after(project, pattern):
    run = start(project, *RUN_MODELS, halt_after=pattern)
    assert next(run.halts(), None), run.output_so_far()
    assert run.kill().exit_code == -signal.SIGKILL


def left_by_a_kill(project, folder):
    """The log's sizes if the halted dbt died now: what Postgres has committed, or DuckDB has on disk."""
    if project.warehouse.name == "postgres":
        return log_sizes(project)
    survivor = copy.copy(project)
    survivor.warehouse = copy.copy(project.warehouse)
    survivor.warehouse.path = folder / project.warehouse.path.name
    shutil.copytree(project.warehouse.path.parent, folder)
    return log_sizes(survivor)


@on_real_engines
def test_a_kill_after_any_write_loses_no_change_and_doubles_none(project, tmp_path):
    set_up(project)
    if project.warehouse.name == "postgres":
        # The harder case: the driver then opens no transaction.
        project.set_target(TARGET_NAME, autocommit=True)
    kill_after(project, r"create table if not exists \S+seawall_log_format")
    project.dbt("run", "--select", "drift_events", "pipeline_status").succeeded()
    assert (log_sizes(project)["format"], log_sizes(project)["columns"], told(project)) == (1, 5, [])

    # A revision with a row for every log table.
    project.warehouse.execute("alter table raw.orders drop total", "alter table raw.users add city text")
    project.set_sources({"shop.orders": TIER_1, "shop.users": TIER_1 | contract("1.0", id="integer")})
    kill_after(project, r"insert into \S+seawall_log_events")

    before, written = log_sizes(project), set()
    run = start(project, *RUN_MODELS, halt_after=LOG_WRITE)
    try:
        for number, statement in enumerate(run.halts()):
            written.update(re.findall(r"seawall_log_(\w+)", statement))
            left = left_by_a_kill(project, tmp_path / str(number))
            if left["checks"] == before["checks"] + 2:
                break
            assert left | {"checks": 0} == before | {"checks": 0}, statement
    finally:
        killed = run.kill()
    assert killed.exit_code == -signal.SIGKILL, killed.output
    assert written >= {"checks", "sources", "contracts", "tables", "columns", "events", "actions", "pauses"}

    # The last kill came after the commit, and before anything was announced.
    result = project.dbt(*RUN_MODELS)
    assert "no new change, 1 source paused" in result.output
    assert (result.statuses["orders"], result.statuses["unrelated"]) == ("error", "success")
    assert told(project) == [
        "shop.orders column_drop total: paused",
        "shop.users column_add city: auto_migrated",
    ]
    assert [log_sizes(project)[name] for name in ("events", "actions", "tables", "contracts")] == [2, 1, 4, 1]
    assert set(check_statuses(project).values()) == {"checked"}


def wait_until(condition, *runs):
    deadline = time.monotonic() + WAIT_SECONDS
    while not condition():
        for run in runs:
            assert run.is_running(), run.output_so_far()
        assert time.monotonic() < deadline
        time.sleep(0.05)


def overlapping(project, *selectors):
    """A run for each selector, all held at the log's lock until each has decided what to write."""
    warehouse, runs = project.warehouse, []
    waiting = (
        "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'advisory'"
    )
    with warehouse.cursor() as holder:
        holder.execute(f"""select pg_advisory_lock(hashtext('"{warehouse.database}"."{SEAWALL_SCHEMA}"'))""")
        for selector in selectors:
            runs.append(start(project, "run", "--select", selector))
            wait_until(lambda: warehouse.value(waiting) == len(runs), *runs)
    return [run.wait().succeeded() for run in runs]


@pytest.fixture(scope="module")
def overlapped(postgres_warehouse, new_project):
    """A log whose very first runs overlapped, where a transaction by default sees no later commit."""
    project = set_up(new_project(postgres_warehouse))
    postgres_warehouse.execute(
        f"alter database {postgres_warehouse.database} set default_transaction_isolation = serializable"
    )
    overlapping(project, "package:seawall", "package:seawall")
    return project, log_sizes(project)


def test_overlapping_first_runs_make_one_log_and_one_baseline(overlapped):
    sizes = overlapped[1]
    assert [sizes[name] for name in ("format", "sources", "tables", "columns", "events")] == [1, 2, 2, 5, 0]


def test_overlapping_runs_record_a_change_once_and_both_pause(overlapped):
    project = overlapped[0]
    project.warehouse.execute("alter table raw.orders drop total")
    # dbt itself cannot build one table from two jobs at once.
    results = overlapping(project, "unrelated", "drift_events")
    assert sorted("1 new change" in result.output for result in results) == [False, True]
    assert all("shop.orders is paused" in result.output for result in results)
    logged = project.rows("seawall_log_events", where="source_id = 'shop.orders'")
    assert [event["column_name"] for event in logged] == ["total"]
    assert set(check_statuses(project).values()) == {"checked"}


def test_a_slow_job_with_an_older_catalog_does_not_undo_a_newer_record(overlapped):
    project = overlapped[0]
    slow = start(project, "run", "--select", "unrelated", halt_after=r"insert into \S+scratch_catalog")
    halts = slow.halts()
    assert next(halts, None), slow.output_so_far()
    try:
        project.warehouse.execute("alter table raw.users drop age")
        project.run_operation("seawall.detect").succeeded()
    finally:
        later_looks = list(halts)
    # One under the lock, and one at the end of the build.
    assert len(later_looks) == 2
    assert "shop.users is paused" in slow.wait().succeeded().output
    assert [describe(event) for event in project.events("shop.users")] == ["column_drop age: paused"]


@contextmanager
def failing_catalog(project):
    if project.warehouse.name == "postgres":
        project.warehouse.execute("revoke select on pg_catalog.pg_enum from public")
        yield {}
        project.warehouse.execute("grant select on pg_catalog.pg_enum to public")
    else:
        yield {"CATALOG_FAILS": "yes"}


# DuckDB has no privileges to take away. Its real query runs first, so the scratch table is not empty.
FAILING_LAST_QUERY = """
{% macro duckdb__catalog_queries(schemas, sources) %}
    {% set failing = ["select * from pg_enum_gone"] if env_var("CATALOG_FAILS", "") else [] %}
    {% do return(seawall.duckdb__catalog_queries(schemas, sources) + failing) %}
{% endmacro %}
"""


@on_real_engines
def test_a_failed_catalog_query_records_nothing_and_stops_the_readers(project):
    set_up(project).write("macros/catalog.sql", FAILING_LAST_QUERY)

    def run_blind():
        with failing_catalog(project) as env:
            result = project.dbt(*RUN_MODELS, env=env)
        assert (result.exit_code, result.statuses["orders"], result.statuses["unrelated"]) == (
            1,
            "error",
            "success",
        )
        assert "it reads shop.orders, and this run's check did not complete" in result.messages["orders"]
        assert "reading the catalog failed" in result.messages["orders"]
        assert "pg_enum" in result.output

    run_blind()
    assert log_sizes(project)["tables"] == 0
    project.dbt("run").succeeded()

    project.warehouse.execute("alter table raw.users drop age")
    run_blind()
    assert (told(project), set(check_statuses(project).values())) == ([], {"not_checked"})
    assert "did not complete" in words(seawall(project, "status", "--format", "json").stdout)

    assert project.dbt(*RUN_MODELS).succeeded().statuses["orders"] == "success"
    assert told(project) == ["shop.users column_drop age: paused"]
    assert set(check_statuses(project).values()) == {"checked"}


def test_a_schema_never_seen_is_no_baseline_and_one_that_is_gone_is_a_drop(duckdb_project):
    project, execute = duckdb_project, duckdb_project.warehouse.execute
    set_up(project).set_sources(
        [
            {"name": name, "schema": schema, "config": {"meta": {"seawall": TIER_1}}, "tables": tables}
            for name, schema, tables in [
                ("shop", "raw", [{"name": "orders"}, {"name": "users"}]),
                ("crm", "late", [{"name": "deals"}]),
            ]
        ]
    )
    assert "not checked: crm.deals (schema" in project.dbt("run").succeeded().output

    execute("drop schema raw cascade", "create schema late", "create table late.deals (id integer)")
    result = project.dbt(*RUN_MODELS)
    assert (result.statuses["orders"], result.statuses["unrelated"]) == ("error", "success")
    assert "schema warehouse.raw does not exist" in result.messages["orders"]
    assert told(project) == ["shop.orders table_drop: paused", "shop.users table_drop: paused"]
    assert check_statuses(project) == {
        "crm.deals": "checked",
        "shop.orders": "missing",
        "shop.users": "missing",
    }

    execute(
        "create schema raw",
        "create table raw.orders (id integer, total integer, note text)",
        "create table raw.users (id integer)",
    )
    project.dbt(*RUN_MODELS).succeeded()
    assert told(project) == [
        "shop.orders table_drop: reverted",
        "shop.users table_drop: superseded",
        "shop.users column_drop age: paused",
    ]


MIGRATIONS = f"""
{{% macro default__log_migrations() %}}
    {{% do return({{
        2: ["select * from a_step_that_the_log_already_has"],
        3: ["alter table {SEAWALL_SCHEMA}.seawall_log_actions add column ticket text"],
    }}) %}}
{{% endmacro %}}
"""


def test_a_migration_runs_once_and_the_older_seawall_then_refuses_the_log(postgres_project):
    project = postgres_project
    set_up(project).write("macros/migrations.sql", MIGRATIONS)
    project.dbt("run").succeeded()
    project.warehouse.execute("alter table raw.users drop age")

    installed = project.path / "dbt_packages/seawall/macros/storage/format.sql"
    older = installed.read_text()
    installed.write_text(older.replace("{% do return(2) %}", "{% do return(3) %}"))
    # The step fails if it runs twice.
    kill_after(project, "add column ticket")
    overlapping(project, "orders", "unrelated")
    assert [row["format_version"] for row in project.rows("seawall_log_format")] == [2, 3]
    assert project.warehouse.value(f"select count(ticket) from {SEAWALL_SCHEMA}.seawall_log_actions") == 0
    assert told(project) == ["shop.users column_drop age: paused"]

    installed.write_text(older)
    project.warehouse.execute("alter table raw.orders drop note")
    before = log_sizes(project)
    for refused in (project.dbt("run"), project.run_operation("seawall.resolve", source_id="shop.users")):
        assert refused.exit_code != 0
        assert "has format 3, and this Seawall reads up to format 2. Nothing was written." in refused.output
    by_cli = seawall(project, "resolve", "shop.users", "--as", "accepted", "--note", "why")
    assert by_cli.exit_code == 3
    assert "format 3" in words(by_cli.stderr)
    assert log_sizes(project) == before
