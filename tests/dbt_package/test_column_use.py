"""What the pause hook makes of SQL under `pause_scope: readers`, against what DuckDB really returns."""

from random import Random

import duckdb
import pytest

from seawall.dbt_project.macros import Macros

T = "seawall_changed"
ROWS = "(values (1, 9.5, 'a'), (2, 1.25, 'b'), (1, 9.75, 'a')) as made (id, total, status)"
CHANGES = ["* exclude (total)", "* rename (total as amount)", "* replace (-total::integer as total)"]

# Each reads `{t}`, and has at least `id` and `status`.
NARROWING = [
    "select id, status from {t}",
    'SELECT "O".id * 2 as id, "O"."status" FROM {t} AS "O" -- not the total',
    "select count(*) as id, status /* total */ from {t} group by all",
    "select distinct id, status from {t} where status is distinct from 'subtotal'",
    "select u.*, o.status from u left join {t} o using (id)",
    "select id, status from {t} union select id, 'x' from u",
    "select id, status from (select id, status from {t}) as sub where id in (select id from {t})",
    "with base as (select * from {t}) select base.id, status from base",
    "with others as (select * from u) select id, status from {t} join others using (id)",
]
STARS = [
    "select * from {t}",
    "select o.*, 1 as one from {t} as o where id > 0",
    "select *, count(*) over (partition by id order by status) as n from {t} qualify n > 0",
    "with a as (select * from {t}), b as materialized (select * from a) select * from b",
]
READING = [
    "select id, status from {t} where ToTal > 2",
    "with c as (select id, total as total, status from {t}) select id, status from c",
    'select "TOTAL" as id, status from {t}',
    "select id, status from {t} as o where to_json(o)->>'total' is not null",
    "select id, status from (select distinct * from {t})",
    "select distinct * from {t}",
    "select distinct on (2) * from {t}",
    "select * from {t} group by all",
    "select * from {t} union select * from {t}",
    "select * from {t} except select 1, 9.5, 'a'",
    "select * from {t} order by 2 limit 1",
    "select * from {t} order by all desc limit 2",
    "select id, status from {t} natural join prices",
    "select id, o::text as status from {t} o",
    'select id, to_json("group") as status from {t} "group"',
    "select id, o.to_json() as status from {t} o",
    "select id, o::text as status from o: {t}",
    "select id, o::text as status from u as first_one(n), {t} o",
    "select id, j::text as status from (u join {t} using (id)) as j",
    "select id, j as status from {t} o, lateral (with c as (select o::text as j) select j from c)",
    "select id, concat(*columns('^t')) as status from {t}",
    "select id, status from {t} where columns('^t') > 2",
    "select a as id, b as status from {t} as o (a, b)",
    "select a as id, b as status from (select * from {t}) o (a, b)",
    "with c (a, b) as (select * from {t}) select a as id, b as status from c",
    "select #1 as id, #2 as status from {t}",
    "select id, 'a' as status from (pivot {t} on status using count(*))",
    "select id, 'a' as status from {t} pivot (count(*) for status in ('a'))",
    "select id, v as status from {t} as o unpivot (v for k in (columns(* exclude (id, status))))",
    "from {t}",
    "with c as (select 1) from {t}",
    "with c as (values (1)) from {t}",
    "with c as (from {t}) select distinct * from c",
    "with c as (select * from {t}) select id, q::text as status from query_table('c') q",
    "with c as (select * from {t}) select id, status from query('select distinct * from c')",
    "with c as (select * from prices join {t} on true) select id, total_1 as status from c",
    "select 1 as id, min as status from (summarize {t})",
    "select id, status from {t} where (1, 9.5, 'a') in (select * from {t})",
]


@pytest.fixture(scope="module")
def database():
    with duckdb.connect() as connection:
        connection.execute("set threads = 1; create table u as select 1 as id")
        connection.execute("create table prices as select 9.5 as total")
        for number, selection in enumerate(["*", *CHANGES]):
            connection.execute(f"create table orders_{number} as select {selection} from {ROWS}")
        yield connection


@pytest.fixture(scope="module")
def use(database):
    macros = Macros(database)

    def use(sql, column="amount", old_name="total", change_type="column_rename"):
        event = {"change_type": change_type, "column_name": column, "old_column_name": old_name}
        return macros.column_use(sql, [event], ["orders"])

    return use


def is_altered(database, sql):
    def result(number):
        try:
            rows = database.execute(sql.replace(T, f"orders_{number}")).fetchall()
        except duckdb.Error:
            return None
        return sorted(map(repr, rows)), [column[0] for column in database.description]

    before = result(0)
    return before and any(result(number + 1) != before for number in range(len(CHANGES)))


@pytest.mark.parametrize("sql", NARROWING)
def test_a_query_that_leaves_the_column_out_is_harmless(database, use, sql):
    assert (is_altered(database, sql.format(t=T)), use(sql.format(t=T))) == (False, None)


@pytest.mark.parametrize("sql", STARS + READING)
def test_a_query_that_the_change_alters_is_not(database, use, sql):
    assert is_altered(database, sql.format(t=T))
    assert use(sql.format(t=T))


def test_no_random_chain_of_ctes_is_harmless_if_the_change_alters_it(database, use):
    rng, harmless = Random(5), 0
    for _ in range(400):
        steps = [rng.choice(rng.choice([STARS, STARS, NARROWING, READING])) for _ in range(rng.randint(1, 3))]
        names = [T, *(f"step_{number}" for number in range(len(steps)))]
        ctes = [f"{names[n + 1]} as ({step.format(t=names[n])}\n)" for n, step in enumerate(steps)]
        sql = f"with {', '.join(ctes)} select {rng.choice(['*', 'id, status'])} from {names[-1]}"
        if not use(sql):
            harmless += 1
            assert not is_altered(database, sql), sql
    assert harmless > 100


@pytest.mark.parametrize(
    ("sql", "column", "expected"),
    [
        (f"select * from {T}\n;\n", "total", "passes it on"),
        (f"with source as (select * from {T}) select * from source", "total", "passes it on"),
        (f"select * from {T} where id > 0", "total", "selects it"),
        (f"select total as total from {T}", "total", "selects it"),
        (f"with c as (select id, total as total from {T}) select id from c", "total", None),
        (f"with c as (select id, cast(null as int) as total from {T}) select id from c", "total", None),
        (f"with c as (select id, total as total from {T}) select total from c", "total", "names it"),
        (f"with c as (select id, total as total from {T}) select c from c", "total", "may use whole rows"),
        (
            f"with a as (select distinct * from b), b as (select * from {T}) select id from a",
            "total",
            "may read a CTE before it defines it",
        ),
        (f"select o from {T} 'o'", "total", "may give the table an alias that cannot be followed"),
        (
            f"with e as (select * from {T}) --EPHEMERAL-SELECT-WRAPPER-START\nselect * from (select id from e"
            "\n--EPHEMERAL-SELECT-WRAPPER-END\n)",
            "total",
            None,
        ),
        (f"select address.city from {T}", "address.zip", "names it"),
        (f'select "a ""b""" from {T}', 'A "b"', "names it"),
        (f"select `total` from {T}", "total", "names it"),
        (f"select $2 from {T}", "total", "takes columns by their position"),
        (f"select hash(*) from {T}", "total", "has a star or a CTE in a subquery or a function"),
        (f"select {{*}} from {T}", "total", "has a star or a CTE in a subquery or a function"),
        (f"select o.row_to_json from {T} o", "total", "may use whole rows"),
        (f"select to_json(orders) from {T}", "total", "may use whole rows"),
        (f"select top 1 * from {T}", "total", "sorts, compares or renames the columns of a star"),
        (f"select f($$ {T} $$)", "total", "has SQL that is recursive, or names a table in a string"),
        (f"select 1; create table x as (select * from {T})", "total", "has a hook that reads the table"),
    ],
)
def test_other_dialects_and_names(use, sql, column, expected):
    assert use(sql, column, None, "type_change") == expected
