import random

import duckdb
import pytest

from seawall.lineage.models import render
from seawall.lineage.queries import analyse
from seawall.lineage.usage import Parent

PARENTS = [Parent(name, ("db", "raw", name), (), True) for name in "tu"]


def effect_of_x(sql, dialect="duckdb"):
    """The outputs that t.x feeds, and whether it decides the rows or is only named."""
    usage = analyse(sql, dialect, PARENTS)
    assert usage.problem is None

    def has_x(refs):
        return any(ref.parent == "t" and ref.column in ("x", "*") for ref in refs)

    fed = {name for name in (*usage.outputs, "x") if has_x(usage.inputs_of(name))}
    return "ROWS" if has_x(usage.rows) else " ".join(sorted(fed)) or ("NAMED" if has_x(usage.named) else "")


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select y from t", ""),
        ("select count(*) as n from t", ""),
        ('select "X" + 1 as a, y from db.raw.t;', "a"),
        ("select x as a, a + 1 as b, y from t", "a b"),
        ("select x.city as a from t", "a"),
        ("select raw.t.x as a from raw.t", "a"),
        ("with c as (select * from t) select * from c", "x"),
        ("with c as (select * from t) select y from c", ""),
        ("with c as (select x, y from t) select y from c", "NAMED"),
        ("with t as (select y as x from raw.t) select x from t", ""),
        ("with c(a, b) as (select x, y from t) select a, b from c", "a"),
        ("select * exclude (x) from t", "NAMED"),
        ("select * replace (x as y) from t", "x y"),
        ("select * rename (x as z) from t", "z"),
        ("select u.* from t join u on t.y = u.y", ""),
        ("select u.x from t join u on t.y = u.y", ""),
        ("select x from t join u on t.y = u.y", "x"),
        ("select u.y from (t join u on t.x = u.y)", "ROWS"),
        ("select u.y from ((select * from t) as p join u on p.x = u.y)", "ROWS"),
        ("select p.x as a from (((select * from t) as p join u on p.y = u.y) cross join u as v)", "a"),
        ("select x as a from ((select * from t)) as p", "a"),
        ("select coalesce(x -> 'k', y) as a, coalesce(y, x -> 'k' ->> 'l') as b from t", "a b"),
        ("select list_transform(y, x -> x + 1) as a, list_transform(y, x -> x.upper()) as b from t", ""),
        ("select x.upper() as a, t.x.trim().lower() as b, y.upper() as c from t", "a b"),
        ("select y.replace(x, '').upper() as a, (t.x + 1).abs() as b, x[1].z.upper() as c from t", "a b c"),
        ("select (y).x.upper() as a, struct_pack(x := y).to_json() as b, y.x().trim() as c from t", ""),
        ("select date_trunc(x, y) as a, date_diff(x, y, z) as b, time_bucket(y, z, x) as c from t", "a b c"),
        ("select date_trunc('x', y) as a, extract(x from y) as b from t", ""),
        ("select y from t join u using (x)", "ROWS"),
        ("select y from t natural join u", "ROWS"),
        ("select y from t where x > 0", "ROWS"),
        ("select y from u where y in (select x from t)", "ROWS"),
        ("select y from t where exists (select * from u where u.y = t.y)", ""),
        ("select y from t where exists (select 1 from u where u.y = x)", "ROWS"),
        ("select x, count(*) from t group by 1", "ROWS"),
        ("select y, sum(x) as a from t group by 1", "a"),
        ("select x, y from t group by all", "ROWS"),
        ("select distinct x, y from t", "ROWS"),
        ("select distinct on (y) x, y from t", "x"),
        ("select rank() over (order by x) as r from t", "ROWS"),
        ("select rank() over w as r from t window w as (partition by x)", "ROWS"),
        ("select y from t qualify row_number() over (partition by x) = 1", "ROWS"),
        ("select y as a, y as b from u union all select y, x from t", "b"),
        ("select y from u union select x from t", "ROWS"),
        ("select * from u union all select * from t", "ROWS"),
        ("select y from u union all by name select x from t", "x"),
        ("select y from t, unnest(x) as items(item)", "ROWS"),
        ("select l.a from t, lateral (select t.x as a) as l", "a"),
        ("select to_json(t) as a from t", "a"),
        ("select columns('x.*') from t", "ROWS"),
        ("select sum as a from (select sum(x) from t)", "a"),
        ("with recursive r as (select x as a from t union all select a + 1 from r) select 1 from r", "ROWS"),
    ],
)
def test_what_a_column_does_to_a_query(sql, expected):
    assert effect_of_x(sql) == expected


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select x:city::text as a, y from t", "a"),
        ("select f.value from t, lateral flatten(input => x) f", "ROWS"),
        ("select object_construct(*) as a from t", "a"),
        ("select identifier('x') as a from t", "a"),
        ("select dateadd(x, 1, y) as a, date_trunc(x, y) as b, dateadd(day, x, y) as c from t", "c"),
    ],
)
def test_snowflake(sql, expected):
    assert effect_of_x(sql, "snowflake") == expected


def test_postgres_json_arrow_in_a_call():
    assert effect_of_x("select y from t where jsonb_array_length(x -> 'items') > 0", "postgres") == "ROWS"
    assert effect_of_x("select x.own_function(y) as a from t", "postgres") == ""


def test_postgres_units_and_origins_are_columns():
    assert (
        effect_of_x("select date_trunc(x, y) as a, date_bin('1 day', y, x) as b from t", "postgres") == "a b"
    )


def test_no_argument_of_a_duckdb_function_is_missed():
    with duckdb.connect() as database:
        signatures = database.execute("""
            select distinct function_name, len(parameters) from duckdb_functions()
            where function_type in ('scalar', 'aggregate', 'macro') and len(parameters) > 1
                and regexp_full_match(function_name, '[a-z]\\w*')
        """).fetchall()
    missed = []
    for function, count in signatures:
        names = [f"c{number}" for number in range(count)]
        usage = analyse(f"select {function}({', '.join(names)}) as a from t", "duckdb", PARENTS[:1])
        if not usage.problem and not {ref.column for ref in usage.named}.issuperset(names):
            missed.append((function, count))
    assert len(signatures) > 300 and missed == []


def test_a_config_with_nested_dicts_is_left_out_whole():
    node = {"raw_code": "{{ config(meta={'a': {'b': {'c': '}}'}}}) -}} select 1"}
    assert render(node, []) == " select 1"


@pytest.mark.parametrize("sql", ["select from (", "", "pivot t on x", "select 1; select 2"])
def test_sql_that_cannot_be_followed_may_read_anything(sql):
    usage = analyse(sql, "duckdb", PARENTS)
    assert usage.problem and {ref[:2] for ref in usage.rows} == {("t", "*"), ("u", "*")}


def test_no_random_query_that_changes_on_duckdb_is_missed():
    steps = [
        "select * from @",
        "select y as x, x as y, z from @",
        "select y as x, y, z from @",
        "select * replace (z as x) from @",
        "select * from @ where y > 1",
        "select max(x) as x, y, min(z) as z from @ group by 2",
        "select u.x, p.y, p.z from @ as p join u using (z)",
        "select * from @ union all select z, y, x from u",
        "select x, y, z from u union all select z, x, y from @",
    ]
    chance, changed = random.Random(8), 0
    with duckdb.connect() as database:
        database.execute("create table u as select i as x, i % 3 as y, i % 4 as z from range(9) r(i)")
        database.execute("create table t as from u; create schema other")
        database.execute("create table other.t as select x + 50 as x, y, z from u")
        for _ in range(90):
            sql = "t"
            for step in chance.choices(steps, k=3):
                sql = f"({step.replace('@', sql)})"
            sql = f"select {chance.choice('xyz')} as a from {sql}"
            results = [
                database.execute(f"{c} {sql} order by 1").fetchall() for c in ("", "with t as (from other.t)")
            ]
            if results[0] != results[1]:
                changed += 1
                assert effect_of_x(sql) in ("a", "ROWS"), sql
    assert changed > 10
