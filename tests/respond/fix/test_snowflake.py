"""The catalog has names in upper case, and the project in lower."""

from tests.support.running import seawall
from tests.support.stories import time_of

TABLE = "{{ source('s', 'orders') }}"
MODELS = {
    "listed": (f"select id, amount from {TABLE}", f"select id, total as amount from {TABLE}"),
    "starred": (f"select * from {TABLE}", f"select * rename (total as amount) from {TABLE}"),
    "joined": (
        f"select orders.id, amount from {TABLE} join (select 10 as amount) as ten using (amount)",
        f"select orders.id, amount from (select * rename (total as amount) from {TABLE}) as orders join (select 10 as amount) as ten using (amount)",
    ),
}


def test_a_rename_is_followed_without_quotes(snowflake_project):
    project, warehouse = snowflake_project, snowflake_project.warehouse
    warehouse.execute(
        "create table raw.orders (id integer, amount integer, is_paid boolean)",
        "insert into raw.orders values (1, 10, true)",
    )
    project.set_sources({"s.orders": {"slo_tier": 1, "columns": [{"name": "amount"}]}})
    project.set_models(**{name: before for name, (before, _) in MODELS.items()})
    project.dbt("run", now=time_of(0)).succeeded()
    warehouse.execute("alter table raw.orders rename column amount to total")
    project.run_operation("seawall.detect", now=time_of(1)).succeeded()

    seawall(project, "fix", "s.orders", now=time_of(2)).succeeded()
    for name in MODELS:
        warehouse.execute(f"drop table analytics.{name}")
    project.dbt("run", "--exclude", "package:seawall", now=time_of(3)).succeeded()

    assert "name: total" in (project.path / "models/sources.yml").read_text()
    for name, (_, after) in MODELS.items():
        assert (project.path / f"models/{name}.sql").read_text() == after
        assert warehouse.value(f"select amount from analytics.{name}") == 10
