import json
from pathlib import Path

import pytest

from seawall.core.errors import InputError
from seawall.producers.inputs import Inputs, read_inputs
from seawall.producers.migrations.history import read_statements, stated_dialect

# The files that run, in order, and those that do not.
LAYOUTS = {
    "flyway": (
        "beforeMigrate.sql V1__a.sql old/V1_1__b.sql V1.10__c.sql V2__d.SQL V10__e.sql R__a.sql R__b.sql",
        "U2__d.sql notes.sql",
    ),
    "baseline": ("B2__all.sql V3__c.sql", "V1__a.sql V2__b.sql B1__all.sql"),
    "prisma": ("0_init/migration.sql 20310101_a/migration.sql 20310101_b/migration.sql", "0_init/down.sql"),
    "diesel": (
        "00000000000000_setup/up.sql 2031-01-02-030405_a/up.sql 20310102030406_b/up.sql",
        "20310102030406_b/down.sql",
    ),
    "golang-migrate": ("1_a.up.sql 2_b.up.sql 10_c.up.sql", "1_a.down.sql seed.sql archive/3_x.up.sql"),
    "sqlx": ("001_a.sql 002_2fa.sql 003_scale_down.sql", ".004_swap.sql"),
    "pairs": ("1_a_up.sql 2_b.sql", "1_a_down.sql 2_b_rollback.sql"),
    "dated": ("2031-01-02-a.sql 2031-01-10-b.sql", ""),
    "dbmate's db folder": ("migrations/1_a.sql", "schema.sql"),
    "unnumbered": ("step2.sql step10.sql", ""),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_tool_gets_its_own_order(write, layout):
    run, left_out = (names.split() for names in LAYOUTS[layout])
    write({f"m/{name}": "select 1" for name in run + left_out})
    assert [s.place.path for s in read_statements(Path("m"), "postgres")] == [f"m/{name}" for name in run]


def test_drizzle_follows_its_journal_and_states_its_dialect(write):
    journal = json.dumps({"dialect": "postgresql", "entries": [{"tag": "0001_b"}, {"tag": "0001_a"}]})
    write({"m/meta/_journal.json": journal} | {f"m/0001_{name}.sql": name for name in "abc"})
    assert [s.text for s in read_statements(Path("m"), "postgres")] == ["b", "a"]
    assert stated_dialect(Path("m")) == "postgres"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "-- +goose Down\nit's down;\n-- +goose Up\n-- +goose StatementBegin\na; b\n-- +goose StatementEnd\nc",
        "-- migrate:up transaction:false\n\n\n\na; b;\n\nc\n-- migrate:down\nit's down;",
    ],
)
def test_down_sections_are_left_out_and_lines_keep_their_numbers(write, text, encoding):
    write({"m/1_a.sql": text.replace("\n", "\r\n").encode(encoding)})
    found = [(s.text, s.place.line) for s in read_statements(Path("m"), "postgres")]
    assert found == [("a", 5), ("b", 5), ("c", 7)]


def test_placeholders_come_from_flyway_and_from_the_caller(write):
    sql = "create table ${flyway:defaultSchema}.${prefix}a (x ${Type}); alter table ${s}.b owner to ${who}"
    write(
        {"m/V1__a.sql": sql, "flyway.conf": "flyway.placeholders.prefix=app_\nflyway.placeholders.type=text"}
    )
    assert [s.text for s in read_statements(Path("m"), "postgres", {"type": "int"})] == [
        "create table public.app_a (x int)",
        "alter table s_placeholder.b owner to who_placeholder",
    ]


def test_an_unknown_dialect_is_refused(write):
    write({"m/1_a.sql": "select 1"})
    with pytest.raises(InputError, match=r"The dialect 'oracle' is unknown\. Use one of postgres, "):
        read_inputs(Inputs((Path("m"),), "oracle"))


def test_an_included_file_is_read_in_its_place(write):
    write({"db/all.sql": "a;\n\\ir parts/b.sql\nc;", "db/parts/b.sql": "b"})
    places = [str(s.place) for s in read_statements(Path("db/all.sql"), "postgres")]
    assert places == ["db/all.sql:1", "db/parts/b.sql:1", "db/all.sql:3"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "m: no such folder"),
        ({"m/README.md": ""}, "m: holds no SQL migrations"),
        ({"m/0001_initial.py": ""}, "give --database"),
        ({"m/1_a.sql": "-- nothing"}, "m: holds no SQL statements"),
        ({"m/V1__a.sql": "a", "m/V1.0__b.sql": "b"}, "has the same version as"),
        ({"m/01_a.up.sql": "a", "m/1_b.up.sql": "b"}, "has the same version as"),
        ({"m/1_a/up.sql": "a", "m/1_b/up.sql": "b"}, "has the same version as"),
        ({"m/V1__a.sql": "a", "m/V2_b.sql": "b"}, "m/V2_b.sql: Flyway would skip"),
        ({"m/V1__a.sql": 'drop table "${name}"'}, "m/V1__a.sql:1: ${name} has no value"),
        ({"m/meta/_journal.json": '{"entries": [{"tag": "a"}]}'}, "m/a.sql: is in drizzle's journal"),
        ({"m/meta/_journal.json": "{"}, "_journal.json:1: not valid JSON"),
        ({"m/1_a.sql": "\\ir 1_a.sql"}, "includes itself"),
    ],
)
def test_a_folder_that_cannot_be_trusted_is_refused(write, files, message):
    write(files)
    with pytest.raises(InputError) as refused:
        read_inputs(Inputs((Path("m"),), "postgres"))
    assert message in str(refused.value)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('run("UPDATE orders SET id = 1");', []),
        ('run("ALTER TABLE carts DROP COLUMN id");', [(True, False, None)]),
        ('run("ALTER TABLE " + name + " DROP id");', [(True, True, None)]),
        ('run(format("DROP TABLE t_%s", name));', [(True, True, None)]),
        ('run("CREATE OR REPLACE VIEW v AS SELECT id FROM users");', [(False, False, None)]),
        ('run("DROP TABLE users, orders");', [(True, True, None)]),
        ("Helper.migrate(context);", [(True, True, None)]),
        ('// seawall: ignore unused\nrun("DROP TABLE users");', [(False, True, "unused")]),
    ],
)
def test_a_java_migration_is_unverified_for_the_tables_that_it_may_change(write, code, expected):
    sql = "create table carts (id int); create table users (id int); alter table carts rename to orders"
    write({"src/main/resources/db/V1__a.sql": sql, "src/main/java/db/V1__B.java": code})
    (schema,) = read_inputs(Inputs((Path("src/main/resources/db"),), "postgres"))
    touches = [
        (*(entry.tables is None or name in entry.tables for name in ("orders", "users")), entry.waiver)
        for entry in schema.unverified
    ]
    assert touches == expected
