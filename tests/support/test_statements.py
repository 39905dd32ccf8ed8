import pytest

from tests.support.statements import count_scans


@pytest.mark.parametrize(
    ("sql", "scans"),
    [
        ("select * from (values (1)) as v (n), generate_series(1, 3)", 0),
        ("select * from a join b using (id) where id in (select id from a)", 3),
        ("with x as (select * from a, b), y as (select * from x, x as z) select * from y, y as z", 8),
        ("with unused as (select * from a) select 1", 0),
        ("with a as (select * from a, b) select * from a, s.a", 3),
        ("select * from (with a as (select 1) select * from a) as x, a", 1),
        ("with x as (select * from a) select * from x union all select * from x", 2),
        ("create view v as with x as (select * from s.wide) select * from x, x as y", 20),
        ("insert into a (id) select id from b", 1),
    ],
)
def test_scans_are_counted_with_ctes_and_views_written_out(sql, scans):
    assert count_scans(sql, "postgres", {"wide": 10}) == scans
