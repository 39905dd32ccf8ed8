"""Generated migrations, applied both to a real database and to the replay."""

import os
import sqlite3
from contextlib import closing, suppress
from random import Random

import duckdb
import psycopg2
import pytest

from seawall.core.types import parse_type, split_type
from tests.producers.replay.generating import random_migration
from tests.producers.replay.replayed import replay_texts, replayed_type

SEEDS = range(int(os.environ.get("SEAWALL_TEST_SEEDS", "8")))
ATTEMPTS = 250
COMPARED_EVERY = 25

POSTGRES_COLUMNS = """
    select nspname, relname, attname, format_type(atttypid, atttypmod),
        case when relkind in ('r', 'p') then not (attnotnull or typnotnull) end,
        (select array_agg(enumlabel::text order by enumsortorder) from pg_enum
            where enumtypid in (atttypid, typelem))
    from pg_attribute join pg_class on pg_class.oid = attrelid join pg_type on pg_type.oid = atttypid
    join pg_namespace on pg_namespace.oid = relnamespace
    where nspname in ('public', 'other') and relkind in ('r', 'p', 'v', 'm') and attnum > 0
    order by attnum"""
DUCKDB_COLUMNS = """
    select schema_name, table_name, column_name, data_type, is_nullable from duckdb_columns()
    where not internal order by column_index"""
# A key with no index of its own is the row id, which cannot be null.
SQLITE_COLUMNS = """
    select null, t.name, c.name, c.type,
        not (c."notnull"
            or (c.pk and not exists (select 1 from pragma_index_list(t.name) where origin = 'pk')))
    from sqlite_master t, pragma_table_info(t.name) c where t.type = 'table' order by c.cid"""


def by_table(rows):
    tables = {}
    for schema, table, *column in rows:
        tables.setdefault((schema, table), []).append(tuple(column))
    return tables


def compare(seed, dialect, cursor, error, recorded, comparable):
    random, applied = Random(seed), []
    if dialect != "sqlite":
        applied.append("create schema other")
        cursor.execute(applied[0])
    for attempt in range(1, ATTEMPTS + 1):
        migration = random_migration(random, dialect)
        try:
            for statement in migration:
                cursor.execute(statement)
            applied += migration
        except error:
            with suppress(error):
                cursor.execute("rollback")
        if attempt % COMPARED_EVERY == 0:
            schema = replay_texts(applied, dialect)
            ours = by_table(
                (table.namespace, table.name, column.name, comparable(column.data_type), column.is_nullable)
                for table in schema.tables
                for column in table.columns
                if not column.parent
            )
            theirs, script = by_table(recorded()), ";\n".join(applied)
            for table in {**ours, **theirs}:
                assert ours.get(table) == theirs.get(table), f"{table} after {script}"
            assert not schema.unverified, script
    assert len(applied) > ATTEMPTS / 10


@pytest.mark.parametrize("seed", SEEDS)
def test_postgres_agrees(postgres_warehouse, seed):
    def comparable(text):
        own_name, _, _, shape = split_type(text)
        return (own_name + "[]" * len(shape) if own_name else text), parse_type(text, "postgres").labels

    def recorded():
        cursor.execute(POSTGRES_COLUMNS)
        return [
            (*names, (text.rpartition(".")[2], frozenset(labels or ())), is_nullable)
            for *names, text, is_nullable, labels in cursor.fetchall()
        ]

    with postgres_warehouse.cursor() as cursor:
        cursor.execute("drop schema if exists public, other cascade; create schema public")
        compare(seed, "postgres", cursor, psycopg2.Error, recorded, comparable)


@pytest.mark.parametrize("seed", SEEDS)
def test_duckdb_agrees(seed):
    def comparable(text):
        parsed = parse_type(text, "duckdb")
        fields = [(name, comparable(field)) for name, field in parsed.fields]
        return parsed._replace(written_name="", has_written_parameters=False, fields=fields)

    def recorded():
        rows = connection.execute(DUCKDB_COLUMNS).fetchall()
        return [(*names, comparable(text), is_nullable) for *names, text, is_nullable in rows]

    with duckdb.connect(config={"threads": 1}) as connection:
        compare(seed, "duckdb", connection, duckdb.Error, recorded, comparable)


@pytest.mark.parametrize("seed", SEEDS)
def test_sqlite_agrees(seed):
    def recorded():
        rows = connection.execute(SQLITE_COLUMNS).fetchall()
        return [(*names, replayed_type(text or "any", "sqlite"), bool(null)) for *names, text, null in rows]

    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        compare(seed, "sqlite", connection, sqlite3.Error, recorded, str)


def random_guard(random):
    """A block whose condition the schema decides, around DDL that may or may not fit the table."""
    asked, column = random.choices("abcd", k=2)
    more = random.choice(["", "and is_nullable = 'NO'", "and data_type <> 'date'"])
    rows = f"from information_schema.columns where table_name = 'g' and column_name = '{asked}' {more}"
    change = random.choice(["add {} date", "add {} int not null", "drop {}", "alter {} drop not null"])
    ddl = f"alter table g {change.format(column)}"
    run = random.choice(
        [ddl, f"execute '{ddl}'", f"execute format('alter table %I {change.format('%I')}', 'g', name)"]
    )
    body = random.choice(
        [
            f"if {random.choice(['', 'not'])} exists (select 1 {rows}) then {run}; end if",
            f"select count(*) into n {rows}; if n {random.choice(['=', '>', '!='])} 0 then {run}; end if",
            f"if (select count(*) {rows}) >= 1 then return; end if; {run}",
            f"execute case (select count(*) {rows}) when 0 then '{ddl}' else 'select 1' end",
        ]
    )
    return f"do $$ declare n int; name text := '{column}'; begin {body}; end $$"


@pytest.mark.parametrize("seed", SEEDS)
def test_postgres_takes_the_same_branches(postgres_warehouse, seed):
    random, applied = Random(seed), ["create table g (id int)"]
    with postgres_warehouse.cursor() as cursor:
        cursor.execute(f"drop schema if exists public, other cascade; create schema public; {applied[0]}")
        for block in (random_guard(random) for _ in range(40)):
            with suppress(psycopg2.Error):
                cursor.execute(block)
                applied.append(block)
        cursor.execute(POSTGRES_COLUMNS)
        theirs = [row[2:5] for row in cursor.fetchall()]
    schema = replay_texts(applied, "postgres")
    assert [(c.name, c.data_type, c.is_nullable) for c in schema.tables[0].columns] == theirs, applied
    assert (schema.unverified, len(applied) > 10) == ((), True)
