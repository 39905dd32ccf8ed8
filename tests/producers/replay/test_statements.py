"""MySQL's and Snowflake's expectations come from their manuals: neither runs against a server here."""

import pytest

from seawall.core.types import keeps_every_value, parse_type
from tests.producers.replay.replayed import outline, replay_script, replay_texts, replayed_type

START = "create table t (a int, b text);\ncreate table u (c int);\n"
UNCHANGED = {"t": "a integer, b text", "u": "c integer"}
DROPPER = "create function f() returns void as $$ begin alter table t drop b; end $$ language plpgsql;"

PG_DUMP = """\\restrict abc
SET statement_timeout = 0;
SELECT pg_catalog.set_config('search_path', '', false);
CREATE EXTENSION IF NOT EXISTS citext WITH SCHEMA public;
CREATE TYPE public.mood AS ENUM ('ok', 'sad');
ALTER TYPE public.mood OWNER TO app;
CREATE TABLE public.t (id integer, m public.mood DEFAULT 'ok'::public.mood NOT NULL, e public.citext,
    s character varying(3) DEFAULT NULL::character varying COLLATE pg_catalog."C");
CREATE SEQUENCE public.t_id_seq AS integer START WITH 1;
ALTER TABLE public.t_id_seq OWNER TO app;
ALTER TABLE ONLY public.t ALTER COLUMN id SET DEFAULT nextval('public.t_id_seq'::regclass);
ALTER TABLE ONLY public.t ADD CONSTRAINT t_pkey PRIMARY KEY (id);
ALTER DEFAULT PRIVILEGES FOR ROLE app GRANT SELECT ON TABLES TO reader;
"""
MYSQL_DUMP = """/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `shop` /*!40100 DEFAULT CHARACTER SET utf8mb4 */;
USE `shop`;
DROP TABLE IF EXISTS `t`;
CREATE TABLE `t` (
  `id` int(10) unsigned NOT NULL AUTO_INCREMENT,
  `on` tinyint(1) DEFAULT b'0' COMMENT 'it\\'s not null',
  `s` enum('a','b') CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT 'a' NOT NULL,
  `at` datetime(6) NULL DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6),
  PRIMARY KEY (`id`) USING BTREE, KEY `i` (`s`), CONSTRAINT `f` FOREIGN KEY (`id`) REFERENCES `o` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4;
LOCK TABLES `t` WRITE;
/*!40000 ALTER TABLE `t` DISABLE KEYS */;
/*!50001 CREATE VIEW `v` AS SELECT 1 AS `id`*/;
/*!50001 DROP VIEW IF EXISTS `v`*/;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=`root`@`localhost` SQL SECURITY DEFINER */
/*!50001 VIEW `v` AS select `t`.`id` AS `id` from `t` */;
"""


@pytest.mark.parametrize(
    ("dialect", "script", "expected"),
    [
        (
            "postgres",
            PG_DUMP,
            {"t": "id integer!, m mood AS ENUM('ok', 'sad')!, e citext, s character varying(3)"},
        ),
        (
            "mysql",
            MYSQL_DUMP,
            {"t": "id uinteger!, on boolean, s enum('a','b')!, at timestamp(6)", "v": "id uinteger"},
        ),
        (
            "mysql",
            "create table t (a int not null, b text);"
            " alter table t modify A bigint, change b c char(2) first,"
            " add (d float, e decimal), add index i (a), algorithm=inplace;"
            " rename table t to x, x to y",
            {"y": "c character(2), A bigint, d real, e numeric(10,0)"},
        ),
        (
            "mysql",
            "create table t (a int, b bigint); alter table t change a b int, change b a bigint;"
            " alter table t rename u; drop temporary table if exists u",
            {"u": "b integer, a bigint"},
        ),
        (
            "mysql",
            "create table t (a int);\nDELIMITER //\ncreate procedure p() begin if not exists (select * from"
            " information_schema.columns where table_schema = database() and table_name = 't' and"
            " column_name = 'b') then alter table t add b date; end if; end //\n"
            "DELIMITER ;\ncall p(); call p();",
            {"t": "a integer, b date"},
        ),
        (
            "snowflake",
            "create table t (a int, b string, c date); create transient table n clone t;"
            ' alter table n drop column b, c; alter table n add d varchar(5), "e" timestamp_ntz;'
            " alter table n alter (d set data type varchar(9), a set not null); alter table t swap with n;"
            " create or replace table n (z boolean with tag (x = 'y') comment 'z') cluster by (z)",
            {"T": "A NUMBER(38,0)!, D VARCHAR(9), e TIMESTAMP_NTZ(9)", "N": "Z BOOLEAN"},
        ),
        (
            "snowflake",
            "create table t (a date, b date); use schema s; create table u (c date);"
            " alter table identifier('s.u') add d date;"
            " execute immediate $$ begin alter table u drop column c; end; $$",
            {"T": "A DATE, B DATE", "U": "D DATE"},
        ),
        (
            "duckdb",
            "create table t (a int); create view v as select * from t; alter table t add b date",
            {"t": "a INTEGER, b DATE", "v": "a INTEGER, b DATE"},
        ),
        ("postgres", START + "create temp table t (z int); alter table t drop z; drop table t", UNCHANGED),
        ("postgres", START + DROPPER, UNCHANGED),
        (
            "postgres",
            START + "create view v as select a as b from t; create view w as select b from t;"
            " alter table t drop b cascade",
            {**UNCHANGED, "t": "a integer", "v": "b integer"},
        ),
        (
            "postgres",
            "create type pair as (a int, b text); create domain code as char(2) not null;"
            " create table t (p pair, c code, d time default '1:00'::time not null,"
            " e timestamp default now() at time zone 'utc' + interval '1' day not null);"
            " alter type pair drop attribute a, add attribute z date",
            {
                "t": "p pair AS STRUCT(b text, z date), p.b text, p.z date, c code AS character(2)!,"
                " d time without time zone!, e timestamp without time zone!"
            },
        ),
        ("postgres", START + DROPPER + "select f()", {**UNCHANGED, "t": "a integer"}),
        (
            "postgres",
            START + "do $$ begin execute 'alter table t drop b'; end $$",
            {**UNCHANGED, "t": "a integer"},
        ),
        (
            "postgres",
            START + "create unique index i on u (c); alter table u add primary key using index i",
            {**UNCHANGED, "u": "c integer!"},
        ),
    ],
)
def test_replays(dialect, script, expected):
    schema = replay_script(script, dialect)
    assert (outline(schema), schema.unverified) == (expected, ())


@pytest.mark.parametrize(
    "statement",
    [
        "insert into t values (1, 'alter table t drop column (a')",
        "comment on table t is 'drop table t'",
        "create index concurrently i on t (a) where a is not null",
        "grant select on all tables in schema public to reader",
        "create trigger g before update on t for each row execute function touch()",
        "alter table t enable row level security, alter a set default 1",
        "do $$ begin alter table t add constraint f foreign key (a) references u (c) on delete set null;"
        " exception when duplicate_object then null; end $$",
        "do $$ begin if not exists (select 1 from pg_constraint where conname = 'k') then"
        " alter table t add constraint k unique (a); end if; end $$",
        "do $$ declare r record; begin for r in select 1 loop"
        " execute format('alter table %I drop constraint %I', r.x, r.y); end loop; end $$",
        "do $$ begin if to_regclass('public.gone') is not null then drop table t; end if; end $$",
    ],
)
def test_makes_no_noise(statement):
    schema = replay_script(START + statement)
    assert (outline(schema), schema.unverified) == (UNCHANGED, ())


@pytest.mark.parametrize(
    ("script", "tables"),
    [
        ("alter table t frobnicate a", {"t"}),
        ("alter table t drop missing", {"t"}),
        ("alter table t add z int sparkly", {"t"}),
        ("alter table elsewhere drop a", {"elsewhere"}),
        ("alter table t frobnicate a; alter table t rename to x; create table y (like x)", {"x", "y"}),
        ("create view v as select mystery(a) as m from t", {"v"}),
        (
            "do $$ begin execute 'alter table ' || x || ' drop a'; end $$; create table later (a int)",
            {"t", "u"},
        ),
        ("do $$ plpy.execute('alter table t drop a') $$ language plpython3u", {"t", "u"}),
        (DROPPER + "select f() from u", {"t"}),
        ("call made_elsewhere()", {"t", "u"}),
        ("update pg_attribute set attnotnull = false", {"t", "u"}),
        ("select create_hypertable('t', 'a')", {"t"}),
        ("Dear reader, this is no SQL", None),
        ("Select the rows that you want, then press the button.", None),
        ("<<<<<<< HEAD\nalter table t drop a", None),
        ("alter tabel t drop a", None),
        ("alter table u dorp c", None),
        ("alter table u add column", None),
        ("alter table u add z", None),
        ("create table x (a int,)", None),
        ("create table x (a int", None),
        ("create table x (a int b int)", None),
        ("create index on", None),
        ("do $$ begin altr table t drop a; end $$", None),
        ("alter table t add z varchar(ten)", None),
        ("create table x (a int) and so on", {"x"}),
        ("create table x as select * from generate('t')", {"x"}),
        ("create table x (a int default 0 b int)", None),
        ("create table x (a int not nul)", None),
        ("alter table t alter a set default 1 drop column b", None),
        ("drop table if exists app.t", {"t"}),
        ("drop table", None),
        ("create index i on t (a)\nalter table t drop a", None),
        ("create table x (a int)\ndrop table t", None),
        ("do $$ begin if true then alter table t drop a; end $$", None),
    ],
)
def test_reports_what_it_cannot_follow(script, tables):
    (unverified,) = replay_texts(
        [*START.strip(";\n").split(";\n"), *([script] if "$$" in script[-25:] else split(script))], "postgres"
    ).unverified
    assert (unverified.tables, unverified.is_broken) == (tables, tables is None)


def split(script):
    head, mark, tail = script.rpartition("$$")
    first, *rest = tail.split(";")
    return [head + mark + first, *rest]


def test_a_doubt_ends_with_its_table():
    assert not replay_script(
        START + "alter table t frobnicate; drop table t; create table t (a int)"
    ).unverified


def test_a_waiver_is_passed_on():
    (doubt,) = replay_script(
        START + "-- seawall: ignore no column changes\nalter table t frobnicate"
    ).unverified
    assert (doubt.waiver, doubt.place.line) == ("no column changes", 4)


def test_places_and_former_names():
    schema = replay_script(
        START
        + "alter table t rename a to z;\nalter table t drop b;\nalter table t rename to n;\ndrop table u"
    )
    (table,) = schema.tables
    assert (table.former_names, table.place.line, table.dropped_columns["b"].line) == (("t",), 5, 4)
    assert [(c.name, c.former_names, c.place.line) for c in table.columns] == [("z", ("a",), 3)]
    assert {name: place.line for name, place in schema.dropped_tables.items()} == {"u": 6}


def test_sqlite_rebuild_shows_its_rename_and_its_drop():
    schema = replay_script(
        "create table t (id integer primary key autoincrement, old text, gone text);\n"
        "create table new_t (id integer primary key, fresh text not null);\n"
        "insert into new_t (id, fresh) select id, old from t;\ndrop table t;\nalter table new_t rename to t",
        "sqlite",
    )
    (table,) = schema.tables
    assert [(c.name, c.former_names, c.place.line) for c in table.columns] == [
        ("id", (), 1),
        ("fresh", ("old",), 2),
    ]
    assert (list(table.dropped_columns), schema.dropped_tables) == (["gone"], {})


@pytest.mark.parametrize(
    ("dialect", "narrow", "wide"),
    [
        ("mysql", "varchar(10)", "varchar(20)"),
        ("mysql", "text", "mediumtext"),
        ("mysql", "smallint", "mediumint"),
        ("mysql", "mediumint", "int(11)"),
        ("mysql", "int unsigned", "bigint"),
        ("mysql", "datetime", "datetime(3)"),
        ("mysql", "enum('a')", "enum('a', 'b')"),
        ("sqlite", "varchar(10)", "text"),
        ("sqlite", "int", "bigint"),
        ("snowflake", "number(9)", "int"),
    ],
)
def test_translated_types_keep_their_order(dialect, narrow, wide):
    rules = replay_texts([], dialect).dialect
    narrow, wide = (parse_type(replayed_type(text, dialect), rules) for text in (narrow, wide))
    assert keeps_every_value(narrow, wide)
    assert not keeps_every_value(wide, narrow)


@pytest.mark.parametrize("dialect", ["postgres", "mysql", "sqlite", "snowflake", "duckdb"])
def test_no_cut_of_a_statement_crashes(dialect):
    for statement in (PG_DUMP + MYSQL_DUMP + DROPPER).split(";\n"):
        words = statement.split()
        for count in range(1, len(words)):
            schema = replay_texts(["create table kept (a date)", " ".join(words[:count])], dialect)
            assert schema.tables[0].name.lower() == "kept"
