"""The names that the pause hook finds in SQL are those that sqlglot finds, on seeded random queries."""

from random import Random

import duckdb
import pytest
import sqlglot
from sqlglot import exp

from seawall.dbt_project.macros import Macros

TABLES = [
    "raw.orders",
    "db.raw.items",
    '"Raw"."my table"',
    'raw."a""b"',
    "users",
    "raw.group",
    "raw . spaced",
]
DECOYS = [
    "'from raw.decoy'",
    "'it''s -- join raw.decoy'",
    "1 /* from raw.decoy */",
    "1 -- join raw.decoy, 'a\n",
    "raw.decoy",
    "extract(year from raw.decoy)",
    "a is distinct from raw.decoy",
    'x as "from raw.decoy"',
    "$$ from raw.decoy $$",
    "coalesce(a, raw.decoy)",
]


@pytest.fixture(scope="module")
def macros():
    with duckdb.connect() as connection:
        yield Macros(connection)


def random_item(rng, depth, ctes):
    kind = rng.random()
    if depth < 3 and kind < 0.2:
        return f"({random_query(rng, depth + 1, ctes)}) as s{depth}"
    if depth < 3 and kind < 0.3:
        return f"({rng.choice(TABLES)} join {random_item(rng, depth + 1, ctes)} on f(a, b))"
    return rng.choice(TABLES + ctes) + rng.choice(["", " as t", " t"])


def random_query(rng, depth=0, ctes=()):
    head, ctes = "", list(ctes)
    if depth < 2 and rng.random() < 0.4:
        head = f"with cte{depth} as ({random_query(rng, depth + 1, ctes)}) "
        ctes.append(f"cte{depth}")
    sql = f"{head}select {', '.join(rng.sample(DECOYS, 2))} {rng.choice(['from', 'FROM'])}\n"
    sql += random_item(rng, depth, ctes)
    for _ in range(rng.randrange(3)):
        item = random_item(rng, depth, ctes)
        sql += rng.choice([f", {item}", f" left join {item} on a = b", f" join {item} using (a, b)"])
    if depth < 3 and rng.random() < 0.3:
        sql += f" where a in ({random_query(rng, depth + 1, ctes)})"
    return sql + rng.choice(["", " group by a, raw.decoy", " order by a, raw.decoy"])


def test_the_tables_of_random_queries(macros):
    rng = Random(13)
    for _ in range(300):
        sql = random_query(rng)
        tables = sqlglot.parse_one(sql, "postgres").find_all(exp.Table)
        expected = {
            tuple(part.sql("postgres") for part in table.parts) for table in tables if "cte" not in table.name
        }
        assert set(map(tuple, macros.names_in_sql(sql)["tables"])) == expected, sql


@pytest.mark.parametrize(
    ("sql", "tables", "files"),
    [
        ("with orders as (select * from orders) select * from orders", [["orders"]], []),
        ('with orders as (select (1) from "orders") select * from orders', [['"orders"'], ["orders"]], []),
        ("with a as (select * from b), b as (select 1) select * from a", [["b"]], []),
        ('with "A b" as (select (1)), c as (select * from "A b") select * from c', [], []),
        ("from o: raw.orders", [["raw", "orders"]], []),
        ("with recursive n as (select 1 union select 1 from n) select * from n", [], []),
        ("select * from identifier('raw.orders')", [["raw", "orders"]], ["raw.orders"]),
        ("select * from db..orders", [["db", "public", "orders"]], []),
        ("table raw.orders", [["raw", "orders"]], []),
        ("delete from a using raw.orders where b", [["a"], ["raw", "orders"]], []),
        ("do $x$ begin insert into a select * from raw.orders; end $x$", [["raw", "orders"]], []),
        ("select e'\\' from raw.decoy' from only raw.orders", [["raw", "orders"]], []),
        (
            "select 'c' from read_parquet(['a', 'b'], union_by_name = true)",
            [["read_parquet"], ["a"], ["b"]],
            ["a", "b"],
        ),
    ],
)
def test_rarer_forms(macros, sql, tables, files):
    found = macros.names_in_sql(sql)
    assert (found["tables"], found["files"]) == (tables, files)


def test_a_python_model_reads_through_its_strings(macros):
    code = """
    # session.sql("select * from raw.decoy")
    a = session.table('raw.items')
    b = session.sql('''select 1 from raw.orders''')
    c = 'raw.decoy'
    """
    assert macros.names_in_sql(macros.sql_in_python(code))["tables"] == [["raw", "items"], ["raw", "orders"]]


@pytest.mark.parametrize(
    ("path", "overlaps"),
    [
        ("lake/daily/*.parquet", True),
        ("./lake/daily/1.parquet", True),
        ("lake/**/*.parquet", True),
        ("lake/*.parquet", False),
    ],
)
def test_a_file_is_read_by_any_path_that_its_glob_covers(macros, path, overlaps):
    assert macros.paths_overlap([path], ["lake/daily/*.parquet"]) is overlaps
