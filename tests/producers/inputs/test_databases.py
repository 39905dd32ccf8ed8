import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from seawall.core.errors import SeawallError
from seawall.producers.databases import postgres_settings, read_database
from seawall.producers.inputs import Inputs, read_inputs

SQL = """
    create table orders (id integer primary key, code varchar(20) not null, total decimal(10, 2));
    create view totals as select id from orders
"""


def columns(schema):
    return {t.name: [(c.name, c.data_type, c.is_nullable) for c in t.columns] for t in schema.tables}


def test_sqlite_gives_what_a_replay_gives_and_leaves_no_file(write):
    sql = f"{SQL}; create table odd (a, b unsigned big int, c text primary key, d datetime)"
    write({"db/schema.sql": sql})
    with closing(sqlite3.connect("db/app.db")) as database:
        database.executescript(f"pragma journal_mode = wal; {sql}")
    (replayed,) = read_inputs(Inputs((Path("db/schema.sql"),), "sqlite"))
    whole = Path("db/app.db").absolute()
    urls = ["db/app.db", "sqlite:///db/app.db", f"sqlite:///{whole}", f"sqlite://{whole}", "file:./db/app.db"]
    for url in [*urls, "sqlite3:db/app.db?pool=5", "sqlite+aiosqlite:///db/app.db"]:
        assert columns(read_database(url)) == columns(replayed), url
    assert sorted(path.name for path in Path("db").iterdir()) == ["app.db", "schema.sql"]


def test_duckdb(write):
    with duckdb.connect("app.duckdb") as database:
        database.execute(f"{SQL}; create table gone (a int); create view stale as from gone; drop table gone")
    schema = read_database("duckdb:///app.duckdb")
    assert columns(schema) == {
        "orders": [("id", "INTEGER", False), ("code", "VARCHAR", False), ("total", "DECIMAL(10,2)", True)],
        "stale": [("a", "INTEGER", None)],
        "totals": [("id", "INTEGER", None)],
    }
    assert [entry.tables for entry in schema.unverified] == [{"stale"}]


def test_postgres_then_infer_and_check(postgres_warehouse, run):
    warehouse = postgres_warehouse
    warehouse.execute(
        SQL,
        "create type mood as enum ('ok', 'sad'); create type point2 as (x int, y int); create schema audit",
        "create table audit.orders (mood mood, moods mood[], at point2, span int4range)",
        "create table django_migrations (id int)",
    )
    server = f"{warehouse.server.admin_role}:p@ss/#1@127.0.0.1:{warehouse.server.port}"
    url = f"postgresql+psycopg2://{server}/{warehouse.database}?schema=public&pool=5"
    orders = next(t for t in read_database(url).tables if (t.namespace, t.name) == ("public", "orders"))
    assert orders.primary_key == ("id",)
    assert [(c.data_type, c.is_nullable) for c in orders.columns] == [
        ("integer", False),
        ("character varying(20)", False),
        ("numeric(10,2)", True),
    ]
    assert run("contract", "infer", "--database", url, "--source-name", "shop").exit_code == 0
    written = sorted(path.stem for path in Path("contracts").iterdir())
    assert written == ["shop.audit.orders", "shop.public.orders", "shop.totals"]
    assert run("check", "--database", url).exit_code == 0
    warehouse.execute("alter table audit.orders drop column mood")
    result = run("check", "--database", url)
    assert (result.exit_code, "mood" in result.stdout, "p@ss" in result.stdout) == (1, True, False)


@pytest.mark.parametrize(
    ("url", "settings"),
    [
        (
            "//u:a%40b@h:1/d?sslmode=require",
            {"user": "u", "password": "a@b", "port": "1", "sslmode": "require"},
        ),
        ("//h:1/d?user=u@x&password=a+b", {"user": "u@x", "password": "a+b", "port": "1"}),
        ("///d?host=h", {}),
    ],
)
def test_postgres_urls(url, settings):
    assert postgres_settings(url) == {"host": "h", "dbname": "d"} | settings


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgres://me:hunter2@127.0.0.1:PORT/app", "Cannot read postgres://127.0.0.1:"),
        ("postgres://me:hunter2/app", "no Postgres URL"),
        ("mysql://me:hunter2@127.0.0.1:PORT/app", "give a schema dump"),
        ("dbname=app password=hunter2", "--database takes"),
        ("sqlite:///absent.db", "absent.db: No such file"),
        ("duckdb:///:memory:", "in-memory"),
        ("empty.db", "has no tables"),
        ("dump.sql", "not a SQLite or DuckDB database"),
    ],
)
def test_a_bad_database_is_one_message_with_no_password_and_no_new_file(write, url, message):
    write({"empty.db": "", "dump.sql": SQL})
    with socket.socket() as unanswered, pytest.raises(SeawallError) as refused:
        unanswered.bind(("127.0.0.1", 0))
        read_database(url.replace("PORT", str(unanswered.getsockname()[1])))
    assert message in str(refused.value)
    assert "hunter2" not in str(refused.value)
    assert sorted(path.name for path in Path().iterdir()) == ["dump.sql", "empty.db"]
