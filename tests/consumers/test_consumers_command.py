"""`seawall consumers` on a real Postgres with its logs on, and on a stand-in for Snowflake's history."""

import time
from contextlib import closing
from datetime import datetime, timedelta, timezone

import pytest

from tests.support.project import PROJECT_NAME
from tests.support.running import seawall, words
from tests.support.servers import PostgresServer
from tests.support.warehouses import Postgres

CONTRACT = """\
source: shop.orders
contract_version: 1.0.0
owner: checkout
slo_tier: 2
load_time_column: loaded_at
fields:
  - {name: id, type: integer, nullable: false}
  - {name: amount, type: integer}
  - {name: loaded_at, type: timestamp}
quality_gates:
  - {name: positive, check: sql, query: "select count(*) from {table} where amount < 0", max: 0}
consumers:
  - {name: finance, contact: "#finance", identities: [looker]}  # since 2029
  - growth
"""


def with_contract(project):
    project.set_sources({"shop.orders": None})
    project.write("contracts/orders.yml", CONTRACT)
    return project


def readers(result):
    return [(r["reader"], r["status"], r["queries"], r["columns"]) for r in result.json()["readers"]]


@pytest.fixture(scope="module")
def logged(new_project):
    server = PostgresServer(
        shared_preload_libraries="pg_stat_statements",
        logging_collector="on",
        log_destination="stderr,csvlog,jsonlog",
        log_statement="all",
        log_timezone="Pacific/Auckland",
        log_line_prefix="%m [%p] user=%u,db=%d,app=%a ",
    )
    warehouse = Postgres(server)
    warehouse.execute(
        "create table raw.orders (id integer not null, amount integer, loaded_at timestamp)",
        "insert into raw.orders select n, n, now() - n * interval '1 hour' from generate_series(1, 500) n",
        "create table raw.refunds as select * from (values (1)) as one (id)",
        "create role looker login in role pg_read_all_data",
        "create role ann login in role pg_read_all_data",
    )
    project = with_contract(new_project(warehouse))
    project.set_models(stg_orders="select id from {{ source('shop', 'orders') }}")
    assert seawall(project, "sync").exit_code == 0
    project.dbt("run", "--select", "stg_orders")
    project.set_target("analyst", user="ann", application_name="cli")
    assert (
        seawall(
            project, "contract", "infer", "shop.orders", "--dry-run", "--force", "-t", "analyst"
        ).exit_code
        == 0
    )
    with closing(server.connect(warehouse.database, "looker")) as connection:
        for number in range(3):
            connection.cursor().execute(
                f"select o.amount\nfrom raw.orders o\nwhere o.id::text <> 'secret{number}'"
            )
    with closing(server.connect(warehouse.database, "ann")) as connection:
        connection.cursor().execute("set application_name = 'my notebook'")
        connection.cursor().execute("select * from raw.orders")
        connection.cursor().execute("select 'the end'")
    deadline = time.monotonic() + 20
    while not all("the end" in file.read_text() for file in server.folder.glob("server.*")):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return project


@pytest.mark.parametrize("name", ["server.log", "server.csv", "server.json"])
def test_postgres_log_files(logged, name):
    log = str(logged.warehouse.server.folder / name)
    result = seawall(logged, "consumers", "--log", log, "--no-record", "-f", "json")
    assert readers(result) == [
        ("looker", "registered", 3, ["amount", "id"]),
        ("ann/my notebook", "unlisted", 1, ["*"]),
        (f"seawall_dbt/dbt:{PROJECT_NAME}", "this_project", 1, ["id"]),
        (None, "never_seen", 0, []),
    ]
    assert result.json()["totals"]["unparsed"] == 0
    assert result.json()["totals"]["own"] >= 3
    last_seen = datetime.fromisoformat(result.json()["readers"][0]["last_seen"].replace("Z", "+00:00"))
    assert abs(datetime.now(timezone.utc) - last_seen) < timedelta(minutes=30)
    assert "secret" not in result.stdout + result.stderr


def test_pg_stat_statements(logged):
    for fix in ("create extension pg_stat_statements", "grant pg_read_all_stats to seawall_dbt"):
        refused = seawall(logged, "consumers")
        assert (refused.exit_code, f"`{fix}`" in refused.stderr) == (3, True), refused.stderr
        logged.warehouse.execute(fix)
    result = seawall(logged, "consumers", "orders", "--no-record", "-f", "json")
    assert [row[:3] for row in readers(result)] == [
        ("looker", "registered", 3),
        ("ann", "unlisted", 1),
        (f"seawall_dbt/dbt:{PROJECT_NAME}", "this_project", 1),
        (None, "never_seen", 0),
    ]
    assert {row["last_seen"] for row in result.json()["readers"]} == {None}


def test_sightings_are_recorded_once_and_a_read_only_role_is_warned(logged):
    def sightings():
        rows = (row for row in logged.rows("seawall_log_sightings") if row["seen_via"] == "query_log")
        return sorted((r["consumer_team"], r["contract_version"], r["last_seen"].day) for r in rows)

    rows = "sql,user,time\ntable raw.orders,looker,2031-04-09\ntable raw.orders,o'hara,2031-04-02\n"
    logged.write("log.csv", rows)
    read_only = seawall(logged, "consumers", "--from", "log.csv", "-t", "analyst")
    assert (read_only.exit_code, "not recorded" in read_only.stderr, sightings()) == (0, True, [])
    for _ in range(2):
        seawall(logged, "consumers", "--log", "log.csv")
        assert sightings() == [("finance", None, 9), ("o'hara", None, 2)]
    logged.write("log.csv", rows + "table raw.orders,looker,2031-04-11\n")
    seawall(logged, "consumers", "--log", "log.csv", "--days", "5", now="2031-04-12")
    assert sightings() == [("finance", None, 9), ("finance", None, 11), ("o'hara", None, 2)]


def test_registering_edits_the_contract_in_place(duckdb_project):
    project = with_contract(duckdb_project)
    project.warehouse.execute("select 1")
    refused = seawall(project, "consumers")
    assert (refused.exit_code, "Pass --log FILE" in refused.stderr) == (2, True)
    users = ["ann", "null ", "{{ x }}: #1", "007", ""]
    project.write("log.csv", "sql,user\n" + "".join(f"table raw.orders,{user}\n" for user in users))
    arguments = ("consumers", "--log", "log.csv", "--no-record")
    assert "seawall consumers --log log.csv --register" in words(seawall(project, *arguments).stdout)
    assert len(seawall(project, *arguments, "--register", "-f", "json").json()["readers"]) == 6
    assert (project.path / "contracts/orders.yml").read_text().startswith(CONTRACT)
    after = readers(seawall(project, *arguments, "-f", "json"))
    assert [row[0] for row in after if row[1] == "registered"] == ["007", "ann", "{{ x }}: #1"]
    assert seawall(project, "sync", "--check").exit_code == 0


def test_snowflake_history_on_a_stand_in(emulator_project, monkeypatch):
    project = with_contract(emulator_project)
    database = project.warehouse.database
    stand_in = f"{database}.raw.query_history"
    runs = [
        ("select id from orders where id = 1", "a", "LOOKER", "RAW", "04-08", "SUCCESS"),
        ("select id from orders where id = 2", "a", "LOOKER", "RAW", "04-09", "SUCCESS"),
        ("select id from orders where id = 3", "a", "LOOKER", "RAW", "01-09", "SUCCESS"),
        ("select id from orders where id = 4", "a", "BOB", "MARTS", "04-09", "SUCCESS"),
        ("select * from raw.orders", "b", "EVE", "RAW", "04-09", "FAIL"),
    ]
    values = ", ".join(
        f"('{sql}', '{shape}', '{user}', 'BI', '', '{database}', '{schema}', "
        f"'2031-{day} 07:30:00-07:00', '{end}')"
        for sql, shape, user, schema, day, end in runs
    )
    project.warehouse.execute(
        f"create table {stand_in} (query_text text, query_parameterized_hash text, user_name text, "
        "role_name text, query_tag text, database_name text, schema_name text, start_time timestamp_tz, "
        "execution_status text)",
        f"insert into {stand_in} values {values}",
    )
    for account_history in (stand_in, f"{database}.raw.not_granted"):
        monkeypatch.setattr("seawall.warehouse.snowflake.connection._ACCOUNT_HISTORY", account_history)
        monkeypatch.setattr("seawall.warehouse.snowflake.connection._RECENT_HISTORY", stand_in)
        result = seawall(project, "consumers", "--no-record", "-f", "json", now="2031-04-10")
        assert readers(result) == [("LOOKER", "registered", 2, ["id"]), (None, "never_seen", 0, [])]
        assert result.json()["readers"][0]["last_seen"] == "2031-04-09T14:30:00Z"
        assert ("readers may be missing" in result.stderr) == (account_history != stand_in)
