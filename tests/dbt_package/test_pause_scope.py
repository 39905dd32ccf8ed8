"""`pause_scope: readers`: a column's change holds its readers, and whatever is in doubt."""

from types import SimpleNamespace

import pytest

from tests.support.running import seawall

pytestmark = pytest.mark.dbt2

ORDERS = "{{ source('shop', 'orders') }}"
VIEW = "{{ config(materialized='view') }}"
EPHEMERAL = "{{ config(materialized='ephemeral') }}"
FILLED = """
with base as (select * from {{ ref('window') }})
select {{ fivetran_utils.fill_staging_columns(
    source_columns=adapter.get_columns_in_relation(ref('window')), staging_columns=get_%s_columns()
) }}
from base
"""
SPARED = {
    "ids": f"select id from {ORDERS}",
    "below_ids": "select distinct *, {{ unknown() }} as total from {{ ref('ids') }}",
    "window": f"{VIEW} select * from {ORDERS}",
    "ids_view": VIEW + "with orders as (select * from {{ ref('window') }}) select id, status from orders",
    "below_ids_view": "select * from {{ ref('ids_view') }}",
    "below_inlined": "select id from {{ ref('inlined') }}",
    "vouched": f"select cast({{{{ plain() }}}} as {{{{ dbt.type_string() }}}}) as id from {ORDERS}",
    "increments": f"{{{{ config(materialized='incremental') }}}} select id from {ORDERS}"
    "{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}",
    "filled_without": FILLED % "other",
}
READERS = {
    "totals": f"select id from {ORDERS} where TOTAL > 0",
    "weights": "select weight from {{ ref('window') }}",
    "codes": "select code from {{ ref('inlined') }}",
    "copied": f"select * from {ORDERS}",
    "last_view": f"{VIEW} select * from {ORDERS}",
    "filled_by_name": FILLED % "named",
}
IN_DOUBT = {
    "by_macro": (f"select {{{{ money() }}}} from {ORDERS}", "calls money()"),
    "by_var": (f"select {{{{ var('picked') }}}} from {ORDERS}", "calls consumer.money()"),
    "below_inlined_macro": ("select * from {{ ref('inlined_macro') }}", "calls money()"),
    "filled_by_alias": (FILLED % "aliased", "fills a missing column with nulls under another name"),
    "deduplicated": (f"with o as (select distinct * from {ORDERS}) select id from o", "sorts, compares"),
    "hooked": (f'{{{{ config(post_hook="select * from {ORDERS}") }}}} select 1 as one', "has a hook"),
    "by_view": ("select price from raw.priced cross join {{ ref('ids') }}", "may read the table by another"),
    "by_name": ("select id from analytics.{{ 'win' ~ 'dow' }}", "may read the table by another route"),
}
MACROS = """
{% macro plain() %}id{% endmacro %}
{% macro unknown() %}1{% endmacro %}
{% macro money() %}
    {% set columns = adapter.get_columns_in_relation(source('shop', 'orders')) if execute else [] %}
    id {% for column in columns if column.name.startswith('tot') %}, {{ column.name }} as money {% endfor %}
{% endmacro %}
{% macro get_other_columns() %} {{ return([{"name": "id"}, {"name": "never_there"}]) }} {% endmacro %}
{% macro get_named_columns() %} {{ return([{"name": "id"}, {"name": "total"}]) }} {% endmacro %}
{% macro get_aliased_columns() %} {{ return([{"name": "total", "alias": "price"}]) }} {% endmacro %}
"""
# Lays its SQL out as Fivetran's macro does.
FILLING = """
{% macro fill_staging_columns(source_columns, staging_columns) %}
{% for column in staging_columns %}
    {% set is_there = column.name in source_columns | map(attribute="name") | list %}
    {{ column.name if is_there else "cast(null as text)" }} as {{
    column.get("alias") or "\\n" ~ column.name }} {{ "" if loop.last else "," }}
{% endfor %}
{% endmacro %}
"""
OLD_LINEAGE = '{% macro seawall_readers() %}{% raw %}\n{"format": 1}\n{% endraw %}{% endmacro %}\n'
RUN = ("run", "--select", "package:consumer")


def create_orders(project):
    columns = "id integer, total integer, status text, weight integer, code text not null, spare text"
    project.warehouse.execute(f"create table raw.orders ({columns})")


def with_status(run, status):
    return {name for name, found in run.statuses.items() if found == status and "-on-run-" not in name}


@pytest.fixture(scope="module")
def story(duckdb_warehouse, new_project):
    project, story = new_project(duckdb_warehouse), SimpleNamespace(is_on_dbt2=duckdb_warehouse.is_on_dbt2)
    create_orders(project)
    project.warehouse.execute("create view raw.priced as select total as price from raw.orders")
    project.set_sources({"shop.orders": {"slo_tier": 1, "pause_scope": "readers"}})
    project.set_models(**SPARED, **READERS, **{name: sql for name, (sql, _) in IN_DOUBT.items()})
    project.set_models(inlined=f"{EPHEMERAL} select * from {ORDERS}", by_name="select 1 as one")
    project.set_models(inlined_macro=f"{EPHEMERAL} select {{{{ money() }}}} from {ORDERS}")
    snapshot = "{{ config(unique_key='id', strategy='check', check_cols='all') }}"
    project.write(
        "snapshots/s.sql", f"{{% snapshot kept %}}{snapshot} select id from {ORDERS}{{% endsnapshot %}}"
    )
    project.write("macros/own.sql", MACROS)
    project.write("dbt_packages/fivetran_utils/dbt_project.yml", {"name": "fivetran_utils"})
    project.write("dbt_packages/fivetran_utils/macros/fill.sql", FILLING)
    project.set_vars(picked="{{ money() }}", seawall_plain_macros=["plain"])
    project.dbt(*RUN).succeeded()

    seawall(project, "sync").succeeded()
    (generated,) = (project.path / "macros").rglob("seawall_contracts.sql")
    story.generated = generated.read_text()
    generated.write_text(story.generated + OLD_LINEAGE)

    project.warehouse.execute(
        "alter table raw.orders drop column total",
        "alter table raw.orders alter column weight type text",
        "alter table raw.orders alter column code drop not null",
    )
    project.set_models(by_name=IN_DOUBT["by_name"][0])
    story.changed = project.dbt("build", "--select", "package:consumer", "--threads", "4")
    story.alone = project.dbt("run", "--select", "ids", "below_ids_view")
    seawall(project, "sync").succeeded()
    story.synced = generated.read_text()
    return story


def test_only_readers_and_models_in_doubt_are_held(story):
    assert with_status(story.changed, "success") == set(SPARED)
    assert with_status(story.changed, "error") == {*READERS, *IN_DOUBT, "kept"}


def test_a_model_in_doubt_says_why_and_a_reader_has_no_doubt(story):
    doubts = {name: doubt for name, (_, doubt) in IN_DOUBT.items()} | {
        "kept": "is built by more than its SQL"
    }
    for name, doubt in doubts.items():
        said = doubt.replace("consumer.money", "var") if story.is_on_dbt2 else doubt
        assert f"readers: {name} {said}" in story.changed.output
    for name in READERS:
        assert f"Seawall paused {name} because" in story.changed.output
        assert f"readers: {name} " not in story.changed.output


def test_a_model_is_held_if_the_run_does_not_build_its_parent(story):
    assert (story.alone.statuses["ids"], story.alone.statuses["below_ids_view"]) == ("success", "error")
    assert "below_ids_view reads ids_view, which this run has not built and spared" in story.alone.output


def test_sync_removes_the_lineage_that_an_earlier_release_wrote(story):
    assert story.synced == story.generated


def test_a_rename_holds_both_names_and_an_add_holds_all(project):
    create_orders(project)
    project.set_sources({"shop.orders": None})
    entry = {"slo_tier": 1, "pause_scope": "Readers", "on_column_add": "pause_and_alert"}
    project.write("contracts/orders.yml", {"source": "shop.orders", **entry})
    project.set_models(ids=SPARED["ids"], totals=READERS["totals"])
    seawall(project, "sync").succeeded()
    project.dbt(*RUN).succeeded()

    project.warehouse.execute("alter table raw.orders rename column total to amount")
    project.set_models(amounts=f"select amount from {ORDERS}")
    run = project.dbt(*RUN)
    assert (with_status(run, "success"), with_status(run, "error")) == ({"ids"}, {"totals", "amounts"})
    assert "Seawall paused amounts" in run.output and "Doubt" not in run.output

    if project.warehouse.name == "duckdb":
        project.warehouse.execute("alter table raw.orders add column coupon text")
        run = project.dbt(*RUN)
        assert run.statuses["ids"] == "error" and "readers: only a column's drop" in run.output


def test_postgres_keeps_a_view_that_still_serves_the_old_name(postgres_project):
    project, tables = postgres_project, ("renamed", "dropped", "loosened")
    project.set_sources({f"shop.{name}": {"slo_tier": 1, "pause_scope": "readers"} for name in tables})
    for name in tables:
        project.warehouse.execute(f"create table raw.{name} (id integer, total integer not null, z text)")
        window = f"{{{{ ref('{name}_window') }}}}"
        project.set_models(
            **{
                f"{name}_window": f"{VIEW} select * from {{{{ source('shop', '{name}') }}}}",
                f"{name}_ids": f"select id from {window}",
                f"{name}_totals": f"{VIEW} select total from {window}",
            }
        )
    project.dbt(*RUN).succeeded()
    project.warehouse.execute(
        "alter table raw.renamed rename column total to amount",
        "alter table raw.dropped drop column total cascade",
        "alter table raw.loosened alter column total drop not null",
    )
    run = project.dbt(*RUN)
    assert with_status(run, "success") == {"dropped_window", "dropped_ids", "loosened_window", "loosened_ids"}
    assert with_status(run, "error") == {"renamed_window", "dropped_totals", "loosened_totals"}
    for view in ("renamed_window", "renamed_totals", "loosened_totals"):
        assert project.warehouse.rows(f"select total from analytics.{view}") == []
