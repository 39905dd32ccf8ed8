"""The catalog reader on real databases. It needs no dbt run."""

import subprocess
import sys
from datetime import datetime
from pathlib import Path

import duckdb
import pytest

from seawall.core.errors import CouldNotCheck
from seawall.core.tables import Column, LiveTable, MissingTable, TableAddress, UnreadableTable
from seawall.core.types import matches, parse_type
from seawall.dbt_project.target import Target
from seawall.warehouse.base import QueryFailed, connect
from seawall.warehouse.catalog import read_tables
from seawall.warehouse.duckdb import connection as duckdb_adapter
from seawall.warehouse.null_counts import Probe, count_nulls
from seawall.warehouse.record import Record, append_rows


def target_of(settings, project_dir=Path()):
    return Target("shop", project_dir.absolute(), "prod", "profiles.yml: shop.outputs.prod", settings)


def read(warehouse, *names, **overrides):
    addresses = [TableAddress(warehouse.database, *name.split(".")) for name in names]
    with connect(target_of(warehouse.profile_output() | overrides)) as connection:
        states = read_tables(connection, addresses)
    return [states[address] for address in addresses]


def test_tables_are_told_apart_by_schema(warehouse):
    warehouse.execute(
        "create schema south",
        "create schema deserted",
        'create table raw.parcels (fee numeric(8,2) not null, "driver\'s €" date, "order" timestamp)',
        "create table south.parcels (other integer)",
    )
    north, gone, none_left, unseen = read(
        warehouse, "raw.parcels", "raw.gone", "deserted.parcels", "west.parcels"
    )

    assert [(column.name.lower(), column.is_nullable) for column in north.columns] == [
        ("fee", False),
        ("driver's €", True),
        ("order", True),
    ]
    for column, written in zip(north.columns, ["decimal(8,2)", "date", "timestamp"], strict=True):
        assert matches(parse_type(written, warehouse.name), parse_type(column.data_type, warehouse.name))
    assert isinstance(gone, MissingTable) and isinstance(none_left, MissingTable)
    assert "west does not exist, or this role cannot see it" in unseen.reason


def test_a_name_is_found_only_where_the_warehouse_would_find_it(warehouse):
    long_name = "é" * 40
    warehouse.execute(
        'create table raw."Mixed" (id integer)',
        "create table raw.plain (id integer)",
        f'create table raw."{long_name}" (id integer)',
    )
    names = ["raw.Mixed", "raw.mixed", "Raw.Plain", f"raw.{long_name}"]
    assert [isinstance(state, LiveTable) for state in read(warehouse, *names)] == {
        "duckdb": [True, True, True, True],
        "postgres": [True, False, False, True],
        "snowflake": [True, False, True, True],
    }[warehouse.name]


def test_rows_with_times_and_nulls_are_appended(warehouse):
    warehouse.execute(
        "create schema own", "create table own.seawall_log_t (n integer, seen timestamp, note text)"
    )
    if warehouse.name == "postgres":
        warehouse.execute(f"grant insert on own.seawall_log_t to {warehouse.dbt_role}")
    rows = [
        (None, None, None),
        (None, None, "it's"),
        (3, datetime.fromisoformat("2026-03-02 09:00:00.000001"), ""),
    ]
    with connect(target_of(warehouse.profile_output()), writable=True) as connection:
        record = Record(connection, f"{warehouse.database}.own", "prod", {})
        append_rows(record, "t", ["n", "seen", "note"], rows)
    assert {tuple(row.values()) for row in warehouse.rows("select * from own.seawall_log_t")} == set(rows)


def test_a_database_out_of_reach_does_not_stop_the_others(warehouse):
    warehouse.execute("create table raw.reachable (id integer)")
    here, elsewhere = (TableAddress(name, "raw", "reachable") for name in (warehouse.database, "elsewhere"))
    with connect(target_of(warehouse.profile_output())) as connection:
        states = read_tables(connection, [elsewhere, here])
    assert (type(states[here]), type(states[elsewhere])) == (LiveTable, UnreadableTable)


def test_a_column_that_cannot_be_counted_does_not_stop_the_others(warehouse):
    warehouse.execute(
        "create table raw.scans (a integer, b integer)",
        "insert into raw.scans values (1, null), (2, null), (3, 3)",
        "create table raw.no_rows (a integer)",
    )
    probes = [
        Probe("raw.scans", "a"),
        Probe("raw.scans", "gone"),
        Probe("raw.scans", "b"),
        Probe("raw.no_rows", "a"),
    ]
    with connect(target_of(warehouse.profile_output())) as connection:
        counts = count_nulls(connection, probes)
    assert isinstance(counts.pop(probes[1]), QueryFailed)
    assert counts == {probes[0]: 0, probes[2]: 2, probes[3]: 0}


def test_text_survives_as_a_literal(warehouse):
    text = "it's a \\' 100% $$ é\n-- :1 ?"
    with connect(target_of(warehouse.profile_output())) as connection:
        assert connection.query(f"select {connection.literal(text)}") == [(text,)]


def test_postgres_types_and_materialized_views(postgres_warehouse):
    postgres_warehouse.execute(
        "create type raw.mood as enum ('it''s', 'ok')",
        "create domain raw.email as varchar(64)",
        "create table raw.typed (m raw.mood, ms raw.mood[], e raw.email, t varchar(5)[], at timestamptz(3))",
        "create type raw.place as (zip varchar(8), m raw.mood)",
        "alter table raw.typed add column p raw.place",
        "create materialized view raw.daily as select * from raw.typed",
    )
    (daily,) = read(postgres_warehouse, "raw.daily")
    assert [column.data_type for column in daily.columns] == [
        "mood AS ENUM('it''s', 'ok')",
        "mood AS ENUM('it''s', 'ok')[]",
        "email AS character varying(64)",
        "character varying(5)[]",
        "timestamp(3) with time zone",
        "place AS STRUCT(zip character varying(8), m mood)",
    ]


def test_postgres_revoked_grant_is_no_missing_table(postgres_warehouse):
    role = postgres_warehouse.dbt_role
    postgres_warehouse.execute(
        "create table raw.secret (id integer)",
        "create table raw.partly (id integer, name text)",
        f"revoke select on raw.secret, raw.partly from {role}",
        f"grant select (id) on raw.partly to {role}",
        "create schema closed",
        f"revoke usage on schema closed from {role}",
    )
    secret, partly, closed = read(postgres_warehouse, "raw.secret", "raw.partly", "closed.gone")
    assert secret == UnreadableTable('this role may not read "raw"."secret"')
    assert [column.name for column in partly.columns] == ["id", "name"]
    assert isinstance(closed, UnreadableTable)


def test_postgres_connection_keys(postgres_warehouse):
    settings = postgres_warehouse.profile_output()
    settings["database"] = settings.pop("dbname")
    settings |= {"search_path": "raw, public", "application_name": "standup", "sslmode": "disable"}
    with connect(target_of(settings)) as connection:
        (session,) = connection.query("select current_schema(), current_setting('application_name')")
        assert session == ("raw", "standup")
    with pytest.raises(CouldNotCheck, match='role "nobody" does not exist'):
        connect(target_of(settings | {"role": "nobody"})).__enter__()
    with pytest.raises(
        CouldNotCheck, match=r"Cannot connect to Postgres with profiles\.yml.*absent.*dbt debug"
    ):
        connect(target_of(settings | {"database": "absent", "retries": 0})).__enter__()


def test_duckdb_files_views_and_attachments_are_relative_to_the_project(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        with duckdb.connect("lake.duckdb") as lake:
            lake.execute("create table loads (id bigint not null)")
        with duckdb.connect("shop.duckdb") as shop:
            shop.execute("""
                copy (select 1 as old) to 'fees.parquet';
                create view fees as select * from 'fees.parquet';
                copy (select 'x' as new) to 'fees.parquet';
                create table base (id integer);
                create view broken as select * from base;
                drop table base
            """)
    attach = [{"path": "absent.duckdb"}, {"path": "lake.duckdb", "alias": "cold"}]
    addresses = [
        TableAddress("shop", "main", "fees"),
        TableAddress("shop", "main", "file", "'fees.parquet'"),
        TableAddress("cold", "main", "loads"),
        TableAddress("shop", "main", "broken"),
        TableAddress("absent", "main", "loads"),
        TableAddress("shop", "main", "no_file", "'none.parquet'"),
    ]
    settings = {"type": "duckdb", "path": "shop.duckdb", "attach": attach, "settings": {"threads": 1}}
    started_in = Path.cwd()
    with connect(target_of(settings, tmp_path), writable=True) as connection:
        states = read_tables(connection, addresses)
        assert connection.query("select current_setting('threads')") == [(1,)]

    view, file, attached, broken, absent, no_file = (states[address] for address in addresses)
    assert view.columns == file.columns == (Column("new", "VARCHAR"),)
    assert attached.columns == (Column("id", "BIGINT", False),)
    assert no_file == MissingTable("no such file")
    assert "base does not exist" in broken.reason
    assert "cannot be attached" in absent.reason
    assert not (tmp_path / "absent.duckdb").exists()
    assert Path.cwd() == started_in


def test_duckdb_missing_file_is_not_created(tmp_path):
    with pytest.raises(CouldNotCheck, match=r"new\.duckdb does not exist, so no check has run yet"):
        connect(target_of({"type": "duckdb", "path": "new.duckdb"}, tmp_path), writable=True).__enter__()
    assert list(tmp_path.iterdir()) == []


def test_duckdb_lock_is_waited_for_but_not_for_ever(tmp_path, monkeypatch):
    target = target_of({"type": "duckdb", "path": "busy.duckdb"}, tmp_path)
    hold = "import duckdb, sys; held = duckdb.connect('busy.duckdb'); print(flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold], cwd=tmp_path, **pipes) as holder:
        holder.stdout.readline()
        pauses = []
        monkeypatch.setattr(duckdb_adapter.time, "sleep", pauses.append)
        with pytest.raises(CouldNotCheck, match=r"busy\.duckdb is locked by another process"):
            connect(target).__enter__()
        assert tuple(pauses) == duckdb_adapter.LOCK_RETRY_SECONDS

        monkeypatch.setattr(duckdb_adapter.time, "sleep", lambda _: holder.communicate())
        with connect(target) as connection:
            assert connection.database == "busy"
