import random
import sqlite3

import pytest

from seawall.core.errors import InputError
from seawall.producers.migrations.splitting import split_statements

WHOLE = {
    "postgres": [
        "select 'a;b', 'it''s;', 'back\\'",
        "select E'a\\';b', e'c''\\\\'",
        'select date\'a\\\', "semi;""colon", price$usd$x',
        "do $$ begin perform 1; end $$",
        "create function f() returns text as $f$ select $$;$$; $f$ language sql",
        "select /* a /* nested; */ still; */ 1 -- it's; not\n + $1",
        "create function g() returns int begin atomic select case when true then 1 end; select 2; end",
        "create rule r as on insert to t do also (delete from a; delete from b)",
        "begin",
        "select a #> '{b}', c[1]",
    ],
    "mysql": [
        "select 'a\\';b', \"c\\\";\", `d;e`, 1--1",
        "select 1 # it's; not\n + 2 /* no /* nesting; */ + 3",
        "create trigger t before insert on a for each row "
        "begin if new.begin then set new.end = 1; end if; end",
        "create definer=`me`@`%` procedure p() begin l: loop begin select 1; end; end loop; end",
        "create trigger u before insert on a for each row set new.x = case when 1 then 2 end",
        "begin",
    ],
    "sqlite": [
        "select [a;b], `c;d`, 'back\\'",
        "create trigger t after insert on a "
        "begin update a set x = case when 1 then 2 end; delete from b; end",
        "create temp trigger u after update of begin on a begin select 'end;'; end",
        "begin transaction",
    ],
    "snowflake": [
        "select 'a\\';b' // it's; not\n + 1",
        "create procedure p() returns int language sql as $$ begin return 1; end $$",
        "create procedure q() returns int as declare a int; b int; begin if (a) then return 1; end if; end",
        "begin create table a (x int); drop table b; end",
        "begin transaction",
        "begin",
    ],
    "duckdb": ["select {'a': ';'}, [1], $t$;$t$", "select e'\\';'"],
}
GAPS = ["", " ", "\n", "\n\n-- don't; stop\n", " /* ; ' */ ", ";\n"]


def split(text, dialect="postgres"):
    return split_statements(text, dialect, "m.sql")


@pytest.mark.parametrize("dialect", WHOLE)
def test_any_sequence_of_statements_is_cut_back_into_them_with_their_lines(dialect):
    chance = random.Random(7)
    for _ in range(150):
        text, expected = "", []
        for statement in chance.choices(WHOLE[dialect], k=5):
            text += chance.choice(GAPS)
            expected.append((statement, text.count("\n") + 1))
            text += statement + ";"
        text = text.removesuffix(chance.choice([";", ""]))
        assert [(s.text, s.place.line) for s in split(text, dialect)] == expected


def test_sqlite_agrees_that_each_example_is_one_whole_statement():
    for statement in WHOLE["sqlite"]:
        ends = [i for i in range(len(statement) + 1) if sqlite3.complete_statement(f"{statement};"[: i + 1])]
        assert ends == [len(statement)]


def test_a_postgres_dump_loses_its_data_and_client_commands():
    dump = (
        "\\restrict k\ncreate table a (x text);\nCOPY a (x) FROM stdin;\nit's; $$\n\\N\n\\.\n"
        "\\c b\ndrop table a;"
    )
    found = [(s.text.split()[0], s.place.line) for s in split(dump)]
    assert found == [("create", 2), ("COPY", 3), ("drop", 8)]


def test_gexec_is_no_mere_select():
    (statement,) = split("select 'drop table a' \\gexec\n")
    assert "EXECUTE (select 'drop table a')" in statement.text


def test_a_mysql_dump_with_delimiters_and_version_comments():
    dump = (
        "/*!40000 ALTER TABLE `a` DISABLE KEYS */;\nDELIMITER $$\n"
        "create procedure p() begin select 1; end$$\n"
        "delimiter ;\n/*!50001 CREATE */ /*!50001 VIEW v AS select 1 */;\n"
        "drop table a--> statement-breakpoint\ndrop table b;--> statement-breakpoint\ndrop table c"
    )
    assert [" ".join(s.text.split()) for s in split(dump, "mysql")] == [
        "create procedure p() begin select 1; end",
        "CREATE VIEW v AS select 1",
        *(f"drop table {name}" for name in "abc"),
    ]


def test_a_waiver_belongs_to_one_statement():
    text = (
        "-- seawall: ignore before\n-- more\nselect 1;\nselect 2; -- Seawall: Ignore after\nselect 3;\n"
        "do $$ -- seawall: ignore inside\n$$;\nselect '-- seawall: ignore text';\n"
        "/* seawall: ignore block */ select 4"
    )
    assert [s.waiver for s in split(text)] == ["before", "after", None, "inside", None, "block"]


@pytest.mark.parametrize(
    ("dialect", "text", "cause"),
    [
        ("postgres", "select 'a", "the quote ' is never closed"),
        ("postgres", "select E'a\\'", "the quote ' is never closed"),
        ("postgres", 'select "a', 'the quote " is never closed'),
        ("postgres", "do $x$ a $$", "the quote $x$ is never closed"),
        ("postgres", "/* a /* b */", "the comment /* is never closed"),
        ("postgres", "copy a from stdin;\n1\n", "the data of this COPY never ends"),
        ("postgres", "-- seawall: ignore\nselect 1", "this waiver gives no reason"),
        (
            "sqlite",
            "create trigger t after insert on a begin select 1; drop table a;",
            "this statement's body",
        ),
    ],
)
def test_what_is_left_open_is_refused_with_its_line(dialect, text, cause):
    with pytest.raises(InputError) as refused:
        split(f"select 0;\n{text}", dialect)
    assert str(refused.value).startswith(f"m.sql:2: {cause}")
