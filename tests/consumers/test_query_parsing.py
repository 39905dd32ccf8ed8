"""Which tables and columns a query reads, and who is counted for it."""

import random
import subprocess
import sys

import pytest

from seawall.consumers import inventory as inventory_module
from seawall.consumers.inventory import Inventory, WatchedTable, shape_of
from seawall.contracts.definitions import Consumer
from seawall.core.tables import TableAddress
from seawall.warehouse.base import LoggedQuery


def taken(*queries, dialect="postgres", consumers=()):
    table = WatchedTable(
        "shop.orders", TableAddress("db", "raw", "orders"), ["id", "amount", "note"], consumers
    )
    inventory = Inventory([table], dialect, own_projects=["shop"])
    inventory.add(query if isinstance(query, LoggedQuery) else LoggedQuery(query, "ann") for query in queries)
    return inventory


POSTGRES = {
    "select o.id from raw.orders o join raw.users u on u.id = o.id where u.note = 'x'": "id",
    'SELECT "ID" FROM "DB"."RAW"."ORDERS" WHERE amount > 1.5e3': "amount id",
    "select amount, email from raw.orders join raw.users using (id)": "amount id",
    "select count(*) from raw.orders": "",
    "select jsonb_array_length(note -> 'items') from raw.orders": "note",
    "select date_trunc(note, now()) from raw.orders": "note",
    "select sum(amount) as total from raw.orders order by total": "amount",
    "select sum(amount) as amount from raw.orders": "amount",
    "select undeclared from raw.orders": "undeclared",
    "select u.* from raw.users u, raw.orders o where o.id = 1": "id",
    "select to_json(o) from raw.orders o": "*",
    "table raw.orders": "*",
    "select 1 from raw.users u where exists (select * from raw.orders o where o.id = u.id)": "id",
    "select (select 1 from raw.users u where u.id = o.amount) from raw.orders o": "amount",
    "select x.n from (select id as n from raw.orders) x": "id",
    "select 1 from raw.orders o, lateral (select o.note) n": "note",
    "with orders as (select id from orders) select other from orders": "id",
    "with orders as (select 1 as id) select id from orders": None,
    "with a as (select 1), orders as (select 1), b as (select id from orders) select * from b": None,
    "with recursive orders as (select 1 id union all select id from orders) select * from orders": None,
    "select id from marts.orders": None,
    "select id from other.raw.orders": None,
    "select 'from raw.orders', $$ from raw.orders $$ -- from raw.orders": None,
    r"select e'it\'s', 'c:\', id from raw.orders": "id",
    "select id from raw.orders where note = $1 and amount in ($2, $3) and now() > date $4": "amount id note",
    "insert into raw.orders (id) values (1), (2)": None,
    "insert into raw.orders select id from raw.users": None,
    "update raw.orders set amount = 1 where id = 2": None,
    "delete from raw.orders where id = 2": None,
    "truncate raw.orders; alter table raw.orders add x int; grant select on raw.orders to bi": None,
    "copy raw.orders from stdin": None,
    "select 1 as id into raw.orders": None,
    "copy raw.orders (id) to stdout": "id",
    "copy (select note from raw.orders) to stdout with csv": "note",
    "begin; create table t as select id from raw.orders; commit": "id",
    "update t set a = o.amount from raw.orders o where o.id = t.id": "amount id",
    "delete from t using raw.orders o where o.id = t.id": "id",
    "merge into t using raw.orders o on o.id = t.id when matched then update set a = o.note": "id note",
    "merge into raw.orders o using t on o.id = t.id when matched then delete": None,
    'declare "c1" cursor with hold for select id from raw.orders': "id",
}
SNOWFLAKE = {
    "select note:a.b::string from identifier('raw.orders') qualify rank() over (order by id) = 1": "id note",
    r"select 'it\'s', id from raw.orders // amount": "id",
    "copy into @stage/x from raw.orders": "*",
    "copy into raw.orders from @stage/x": None,
    "select id from db..orders": None,
}


@pytest.mark.parametrize(("dialect", "cases"), [("postgres", POSTGRES), ("snowflake", SNOWFLAKE)])
def test_columns_read(dialect, cases):
    found = {}
    for sql in cases:
        inventory = taken(sql, dialect=dialect)
        columns = next((" ".join(usage.columns) for usage in inventory.usages()), None)
        found[sql] = "unparsed" if inventory.totals.unparsed else columns
    assert found == cases


def test_unqualified_names_follow_the_session():
    sessions = {"a": ("DB", "RAW"), "b": ("db", "marts"), "c": ("other", "raw"), "d": ("db", "")}
    queries = (LoggedQuery("select id from orders", user, "", "", *place) for user, place in sessions.items())
    assert [(u.reader, u.unqualified_queries) for u in taken(*queries).usages()] == [("a", 0), ("d", 1)]


def test_repeats_are_parsed_once_and_no_literal_survives():
    rng = random.Random(8)
    queries = []
    for _ in range(300):
        text = "secret" + "".join(rng.choices(["''", "--", "/*", "*/", '"', ";", "$$", "\n", "\\", "é"], k=6))
        numbers = ", ".join(str(rng.randint(-99, 99)) for _ in range(rng.randint(1, 9)))
        queries.append(
            f"/* it's {numbers} */ SELECT id\nFROM raw.orders WHERE note = '{text}' AND id IN ({numbers})"
        )
    assert {shape_of(sql, "postgres") for sql in queries} == {
        "select id from raw.orders where note = '0' and id in (0)"
    }
    totals = taken(*queries, "select from from raw.orders (", "nonsense about nothing").totals
    assert (totals.queries, totals.reads, totals.unparsed, totals.parsed_shapes) == (302, 300, 1, 2)


def test_memory_is_bounded_when_shapes_and_tags_never_repeat(monkeypatch):
    monkeypatch.setattr(inventory_module, "_SHAPES_KEPT", 10)
    queries = (LoggedQuery(f"select id as c{n} from raw.orders", "ann", "", f"run{n}") for n in range(200))
    inventory = taken(*queries)
    assert len(inventory._shapes) <= 10
    assert (len(inventory.usages()), sum(usage.queries for usage in inventory.usages())) == (51, 200)


def test_the_most_specific_identity_wins():
    consumers = [
        Consumer(name="analysts", identities=("analyst",)),
        Consumer(name="Looker"),
        Consumer(name="finance", identities=("close", "dbt:ledger")),
        Consumer(name="idle"),
    ]
    sql = "select id from raw.orders"
    dbt = sql + ' /* {{"app": "dbt", "node_id": "model.{}.daily"}} */'
    inventory = taken(
        LoggedQuery(sql, "LOOKER", "ANALYST", '{"app": "close", "customer": "secret"}', runs=6),
        LoggedQuery(sql, "LOOKER", "ANALYST", runs=5),
        LoggedQuery(sql, "ann", "ANALYST", runs=4),
        LoggedQuery(dbt.format("ledger"), "etl", runs=3),
        LoggedQuery(dbt.format("shop"), "etl", runs=2),
        LoggedQuery(sql, "", "loader", "sync 20310409"),
        LoggedQuery(dbt.format("seawall"), "etl"),
        consumers=consumers,
    )
    assert [(u.reader, u.consumer or u.status) for u in inventory.usages()] == [
        ("LOOKER/close", "finance"),
        ("LOOKER", "Looker"),
        ("ann", "analysts"),
        ("etl/dbt:ledger", "finance"),
        ("etl/dbt:shop", "this_project"),
        ("loader/sync #", "unlisted"),
        (None, "idle"),
    ]


def test_the_command_imports_no_parser_until_a_query_needs_one():
    program = "import sys, seawall.consumers.command; sys.exit('sqlglot' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
