"""Every reader of a paused table is held, by whatever route, and a model that only mentions it builds."""

from types import SimpleNamespace

import pytest

pytestmark = pytest.mark.parametrize("warehouse", ["duckdb", "postgres"], indirect=True, scope="module")

VIEW = "{{ config(materialized='view') }} "
READERS = {
    "named": "select id from raw.orders",
    "quoted": 'select o.id from "{{ target.database }}"."raw" . "orders" as o',
    "shouted": "SELECT id FROM RAW.ORDERS",
    "joined": "select a.id from raw.others as a, (select 1 as one) as b, raw.orders as c",
    "bracketed": "select a.id from (raw.orders as a join raw.others as b on a.id = b.id)",
    "in_a_filter": "select id from raw.others where id in (select id from raw.orders)",
    "by_macro": "select id from {{ table_of('ord' ~ 'ers') }}",
    "by_var": "select id from {{ var('place', 'raw') }}.orders",
    "under_execute": "select id from {% if execute %}{{ source('shop', 'orders') }}{% endif %}",
    "while_compiling": "select {% if execute %}"
    "{{ run_query('select count(*) from ' ~ source('shop', 'orders')).rows[0][0] }}{% endif %} as n",
    "in_a_hook": "{{ config(post_hook='insert into {{ this }} select id from raw.orders') }} select 1 as id",
    "in_a_made_hook": "{{ config(post_hook='{{ load_more() }}') }} select 1 as id",
    "by_run_query": "{% if execute %}{% set n = run_query('select count(*) from raw.orders').rows[0][0] %}"
    "{% endif %} select {{ n or 0 }} as n",
    "by_statement": "{% call statement('n') %} select 1 from raw.orders {% endcall %} select 1 as id",
    "by_other_label": "select id from {{ source('copy', 'orders') }}",
    "by_outside_view": "select id from outside.second_view",
    "by_outside_source": "select id from {{ source('outside', 'first_view') }}",
    "by_outside_function": "select outside.order_count() as n",
    "after_ephemeral": "select id from {{ ref('hidden') }}",
    "named_view": VIEW + "select id from {{ table_of('orders') }}",
}
BYSTANDERS = {
    "commented": "select 1 as id -- from raw.orders\n/* join raw.orders */ {# from raw.orders #}",
    "in_a_string": "select 'select * from raw.orders' as query, 'raw.orders' as name",
    "own_cte": "with orders as (select 1 as id) select id from orders",
    "alias": "select 1 as id, raw.orders from (select 1 as orders) as raw",
    "longer_name": "select id from raw.orders_2",
    "other_schema": "select id from outside.orders",
    "empty_loop": "select 1 as id {% for x in [] %} from raw.orders {% endfor %}",
    "nested_branch": "select 1 as id {% if false %}{% if true %}{% endif %} from raw.orders {% endif %}",
    "harmless_hook": "{{ config(post_hook='insert into {{ this }} select {{ 1 + 1 }}') }} select 1 as id",
    "untaken_branch": "select id from {% if false %} raw.orders {% else %} raw.others {% endif %}",
}
DESCENDANTS = {
    "after_named": "select id from {{ ref('named') }}",
    "after_named_view": "select id from {{ ref('named_view') }}",
}
FUNCTIONS = {
    "duckdb": "create macro outside.order_count() as (select count(*) from raw.orders)",
    "postgres": "create function outside.order_count() returns bigint language sql "
    "as 'select count(*) from raw.orders'",
}
MACROS = """
{% macro table_of(name) %}raw.{{ name }}{% endmacro %}
{% macro load_more() %}insert into {{ this }} select id from raw.orders{% endmacro %}
"""
NO_NULLS = {"quality_gates": [{"name": "id_not_null", "mode": "block"}]}


def ours(result):
    return {
        name: status for name, status in result.statuses.items() if name in READERS | BYSTANDERS | DESCENDANTS
    }


@pytest.fixture(scope="module")
def story(warehouse, new_project):
    project = new_project(warehouse)
    seen = SimpleNamespace(project=project)
    warehouse.execute(
        "create schema outside",
        "create table raw.orders (id integer, fee decimal(10,2))",
        "insert into raw.orders values (1, 2.75)",
        *(f"create table {name} (id integer)" for name in ("raw.others", "raw.orders_2", "outside.orders")),
        "create view outside.first_view as select id from raw.orders",
        "create view outside.second_view as select id from outside.first_view",
        FUNCTIONS[warehouse.name],
    )
    project.set_target("prod", threads=4)
    project.set_sources(
        [
            {
                "name": "shop",
                "tables": [{"name": "orders", "config": {"meta": {"seawall": {"slo_tier": 1} | NO_NULLS}}}],
            },
            {
                "name": "copy",
                "tables": [{"name": "orders", "config": {"meta": {"seawall": {"enabled": False}}}}],
            },
            {"name": "outside", "schema": "outside", "tables": [{"name": "first_view"}]},
        ]
    )
    project.write("macros/names.sql", MACROS)
    project.set_models(**READERS, **BYSTANDERS, **DESCENDANTS)
    project.set_models(
        hidden="{{ config(materialized='ephemeral') }} select id from {{ table_of('orders') }}"
    )
    project.dbt("run").succeeded()

    warehouse.execute("insert into raw.orders values (null, 1)")
    seen.bad_data = project.dbt(
        "run", "--select", "by_macro", "by_var", "named", "after_named_view", "commented"
    )
    seen.gate_events = project.events()
    warehouse.execute("delete from raw.orders where id is null")
    seen.retried = project.dbt("retry")

    warehouse.execute("alter table raw.orders alter fee type decimal(10,0)")
    seen.paused = project.dbt("run", "--exclude", "package:seawall")
    seen.alone = project.dbt("run", "--select", *DESCENDANTS)

    project.set_models(named_view=VIEW + "select id from raw.others")
    seen.repointed = project.dbt("run", "--select", "named_view+")
    return seen


def test_each_reader_is_held_and_each_bystander_builds(story):
    assert ours(story.paused) == (
        dict.fromkeys(READERS, "error")
        | dict.fromkeys(BYSTANDERS, "success")
        | dict.fromkeys(DESCENDANTS, "skipped")
    )
    assert [
        name for name in READERS if "because source shop.orders changed" not in story.paused.messages[name]
    ] == []


def test_a_harmless_hook_runs_as_it_was_written(story):
    assert story.project.warehouse.value("select sum(id) from analytics.harmless_hook") == 3


def test_a_descendant_that_is_selected_alone_is_held(story):
    assert ours(story.alone) == dict.fromkeys(DESCENDANTS, "error")


def test_the_status_names_the_readers_that_show_without_compiling(story):
    (status,) = story.project.rows("pipeline_status", "source_id = 'shop.orders'")
    assert all(
        f'"{name}"' in status["paused_models"]
        for name in ("named", "after_named", "by_other_label", "by_outside_view")
    )


def test_a_blocking_gate_runs_for_a_reader_that_dbt_did_not_notice(story):
    held = dict.fromkeys(["by_macro", "by_var", "named", "after_named_view"], "error")
    assert ours(story.bad_data) == held | {"commented": "success"}
    assert [event["gate_name"] for event in story.gate_events] == ["id_not_null"]
    assert ours(story.retried) == dict.fromkeys(held, "success")


def test_a_view_that_no_longer_reads_the_table_frees_its_readers_at_once(story):
    assert ours(story.repointed) == {"named_view": "success", "after_named_view": "success"}
