"""The emulator against the documented behaviour of Snowflake. A real account should pass these too."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timezone
from typing import Any

import pytest
from snowflake.connector.errors import ProgrammingError

COLUMNS = """
    select column_name, data_type, coalesce(character_maximum_length, numeric_precision)
    from information_schema.columns where table_schema = 'RAW' and table_name = '{}' order by ordinal_position
"""


def columns(warehouse, table: str) -> list[tuple]:
    return [tuple(row.values()) for row in warehouse.rows(COLUMNS.format(table))]


@pytest.fixture
def other_session(snowflake_warehouse) -> Iterator[Any]:
    with closing(snowflake_warehouse.connect(database=snowflake_warehouse.database)) as connection:
        yield connection.cursor()


def test_the_catalog_keeps_declared_types_through_renames_and_views(snowflake_warehouse):
    snowflake_warehouse.execute(
        "create table raw.typed (a varchar(20), b text collate '', c int, d number(10,2), e timestamp_ltz(3),"
        " f timestamp, g array, h object, i variant, j float)",
        "alter table raw.typed rename column a to renamed",
        "alter table raw.typed alter column renamed set data type varchar(30)",
        "alter table raw.typed add column k char(2)",
        "create view raw.typed_view as select * from raw.typed",
    )
    expected = [
        ("RENAMED", "TEXT", 30),
        ("B", "TEXT", 16777216),
        ("C", "NUMBER", 38),
        ("D", "NUMBER", 10),
        ("E", "TIMESTAMP_LTZ", None),
        ("F", "TIMESTAMP_NTZ", None),
        ("G", "ARRAY", None),
        ("H", "OBJECT", None),
        ("I", "VARIANT", None),
        ("J", "FLOAT", None),
        ("K", "TEXT", 2),
    ]
    assert columns(snowflake_warehouse, "TYPED") == expected
    assert columns(snowflake_warehouse, "TYPED_VIEW") == expected
    kind = "select table_type from information_schema.tables where table_name = 'TYPED_VIEW'"
    assert snowflake_warehouse.value(kind) == "VIEW"


@pytest.mark.parametrize("change", ["price set data type number(10,0)", "code set data type varchar(5)"])
def test_a_column_cannot_change_scale_or_get_shorter(snowflake_warehouse, change):
    snowflake_warehouse.execute("create or replace table raw.fixed (price number(10,2), code varchar(9))")
    with pytest.raises(ProgrammingError, match="cannot change"):
        snowflake_warehouse.execute(f"alter table raw.fixed alter column {change}")


def test_a_temporary_table_belongs_to_its_session(snowflake_warehouse, other_session):
    name = f"{snowflake_warehouse.database}.raw.scratch"
    other_session.execute(f"create or replace temporary table {name} as select 1 as n")

    assert other_session.execute(f"select scratch.n from {name}").fetchall() == [(1,)]
    with pytest.raises(ProgrammingError, match="does not exist"):
        snowflake_warehouse.rows(f"select * from {name}")


@pytest.mark.parametrize(
    ("ending", "kept"), [("commit work", 1), ("rollback", 0), ("create temporary table raw.t (n int)", 1)]
)
def test_a_transaction_is_unseen_until_a_commit_or_any_ddl(snowflake_warehouse, other_session, ending, kept):
    count = "select count(*) from raw.ledger"
    snowflake_warehouse.execute("create or replace table raw.ledger (n int)")
    for statement in ("begin transaction", "insert into raw.ledger values (1)", "begin transaction"):
        other_session.execute(statement)
    assert snowflake_warehouse.value(count) == 0

    other_session.execute(ending)
    assert snowflake_warehouse.value(count) == kept


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("'$price'", "$price"),
        (r"'a\\b''c'", "a\\b'c"),
        (r"regexp_replace('a\\b\\c', '\\\\', '/')", "a/b/c"),
        (r"regexp_replace('ab ab', '(a)(b)', '\\2\\1')", "ba ba"),
        ("regexp_substr('varchar(20)', '[0-9]+')", "20"),
        ("regexp_substr('text', '[0-9]+')", None),
        ("regexp_like('abc', 'b')", False),
        ("regexp_like('abc', 'a.c')", True),
        (r"regexp_like('(?*', '[(?]+\\*?')", True),
        ("try_to_number('12')", 12),
        ("try_to_number('x')", None),
        ("try_to_number('12345678901')", 12345678901),
        ("dayofweekiso('2026-03-01'::timestamp_ntz)", 7),
        ("datediff('minute', '2026-01-01 10:00:59'::timestamp_ntz, '2026-01-01 10:01:00'::timestamp_ntz)", 1),
        ("dateadd('second', 30 * 3, '2026-01-01'::timestamp_ntz)::text like '2026-01-01 00:01:30%'", True),
        ("""cast(get(parse_json('{"a": "x"}'), 'a') as text)""", "x"),
        ("""cast(get(parse_json('{"a": null}'), 'a') as text)""", None),
        ("""cast(get(parse_json('{"a": true}'), 'a') as boolean)""", True),
        ("array_size(array_except(split('a,b', ','), split('b,c', ',')))", 1),
        ("array_size(array_except(split('b', ','), split('b,c', ',')))", 0),
        ("cast(null as timestamp_ntz)", None),
        ("cast(null as timestamp_tz)", None),
        (
            "timestamp_ntz_from_parts(2026, 3, 2, 9, 8, 7, 1000)",
            datetime.fromisoformat("2026-03-02 09:08:07.000001"),
        ),
        (
            "timestamp_ntz_from_parts(2026, 3, 2, 9, 8, 59, 999999000)",
            datetime.fromisoformat("2026-03-02 09:08:59.999999"),
        ),
        ("greatest(1, null)", None),
        ("concat('a', null)", None),
        ("(select listagg(n, ',') within group (order by n desc) from values (1), (2) as t (n))", "2,1"),
        ("(select listagg(n, ',') within group (order by n) from values (1) as t (n) where n > 1)", ""),
    ],
)
def test_functions(snowflake_warehouse, expression, expected):
    assert snowflake_warehouse.value(f"select {expression} as answer") == expected


@pytest.mark.parametrize(
    ("query", "error"),
    [
        ("select 1 as sample", "(?i)syntax error"),
        ("select n from numbers as current", "(?i)syntax error"),
        ("select distinct on (n) n from numbers", "(?i)syntax error"),
        ("select regexp_like('a', '(?:a)')", "Invalid regular expression"),
        ("select regexp_substr('a', 'a+?')", "Invalid regular expression"),
        ("select bool_or(n = 1) from numbers", "Unknown function"),
        ("select count(*) filter (where n = 1) from numbers", "(?i)filter|syntax error"),
        ("select * from (with numbers as (select n from numbers) select n from numbers)", "(?i)recursive"),
        ("select (select b.n from numbers as b where b.n > a.n) from numbers as a", "Unsupported subquery"),
        (
            "select n from numbers as a where n = (select b.n from numbers as b where b.n > a.n limit 1)",
            "Unsupported subquery",
        ),
    ],
)
def test_what_only_duckdb_would_run_is_refused(snowflake_warehouse, query, error):
    with pytest.raises(ProgrammingError, match=error):
        snowflake_warehouse.rows(f"with numbers as (select 1 as n union all select 2) {query}")


@pytest.mark.parametrize(
    "data_type",
    [
        "GEOGRAPHY",
        "GEOMETRY",
        "VECTOR(FLOAT, 3)",
        "ARRAY(NUMBER(5,2))",
        "MAP(VARCHAR(3), FLOAT)",
        "OBJECT(A ARRAY(FLOAT), B DATE)",
    ],
)
def test_some_types_are_whole_only_in_describe_and_have_no_cast_to_text(snowflake_warehouse, data_type):
    snowflake_warehouse.execute(f"create or replace table raw.special (c {data_type})")
    assert columns(snowflake_warehouse, "SPECIAL") == [("C", data_type.split("(")[0], None)]
    assert [row["type"] for row in snowflake_warehouse.rows("describe table raw.special")] == [data_type]
    with pytest.raises(ProgrammingError, match=r"(?i)invalid type"):
        snowflake_warehouse.rows("select cast(c as text) from raw.special")


def test_values_takes_only_constants(other_session):
    with pytest.raises(ProgrammingError, match="VALUES clause"):
        other_session.execute("select * from (values (parse_json('1')))")


def test_a_correlated_exists_is_evaluated(snowflake_warehouse):
    highest = """
        with numbers as (select 1 as n union all select 2)
        select n from numbers as a where not exists (select 1 from numbers as b where b.n > a.n)
    """
    assert snowflake_warehouse.value(highest) == 2


def test_sysdate_is_utc_without_a_zone(snowflake_warehouse):
    now = snowflake_warehouse.value("select sysdate() as answer")
    assert now.tzinfo is None
    assert abs(datetime.now(timezone.utc) - now.replace(tzinfo=timezone.utc)).total_seconds() < 1800


def test_faults_last_for_their_block_and_statements_are_recorded(emulator_project):
    warehouse = emulator_project.warehouse
    other = warehouse.add_database()
    catalog = f"select * from {other}.information_schema.schemata"
    databases = f"select database_name from {warehouse.database}.information_schema.databases"
    with closing(warehouse.connect(database=warehouse.database)) as connection:
        cursor = connection.cursor()
        with (
            warehouse.failing(r"information_schema\.schemata"),
            pytest.raises(ProgrammingError, match="asked"),
        ):
            cursor.execute(catalog)
        with warehouse.hiding(other):
            assert other in [row[1] for row in cursor.execute("show terse databases")]
            usable = [name for (name,) in cursor.execute(databases)]
            assert warehouse.database in usable
            assert other not in usable
            with pytest.raises(ProgrammingError, match="not authorized"):
                cursor.execute(catalog)
        assert "RAW" in [row[1] for row in cursor.execute(catalog)]
        assert warehouse.take_statements() == [catalog, "show terse databases", databases, catalog, catalog]
        with pytest.raises(ProgrammingError, match="1 MB"):
            cursor.execute(f"select '{'x' * 1_000_000}'")
