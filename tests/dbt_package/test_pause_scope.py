"""`pause_scope: readers`: a column's change holds its readers, and whatever is in doubt."""

import json
import shutil
from types import SimpleNamespace

import pytest

from seawall.pause_scope.templates import read_uses
from tests.cli.running import seawall, words

ORDERS = "{{ source('shop', 'orders') }}"
SPARED = {
    "ids": f"select id from {ORDERS}",
    "below_ids": "select * from {{ ref('ids') }}",
    "through_cte": f"with orders as (select * from {ORDERS}) select id, status from orders",
    "steady_macro": "select {{ steady('id') }} as id, {{ var('steady') }} as n, "
    f"cast(status as {{{{ dbt.type_string() }}}}) as status from {ORDERS}",
}
READERS = {
    "totals": f"select id, total from {ORDERS}",
    "filtered": f"select id from {ORDERS} where total > 0",
    "weights": f"select id, weight from {ORDERS}",
    "codes": f"select id, code from {ORDERS}",
    "everything": f"select * from {ORDERS}",
    "below_everything": "select id from {{ ref('everything') }}",
}
ALWAYS_IN_DOUBT = {
    "by_target": f"select id, '{{{{ stage() }}}}' as stage from {ORDERS}",
    "hooked": f"{{{{ config(post_hook='select total from raw.orders') }}}} select id from {ORDERS}",
}
CHANGED_LATER = {
    "edited": f"select id from {ORDERS}",
    "joined": f"select orders.id from {ORDERS} as orders cross join {{{{ ref('lookup') }}}} as lookup",
    "by_macro": f"select {{{{ outer_macro() }}}} as id from {ORDERS}",
    "by_override": f"select {{{{ dbt.length('status') }}}} as n from {ORDERS}",
    "by_cli_var": f"select {{{{ var('picked', 'id') }}}} as picked from {ORDERS}",
    "by_scoped_var": f"select {{{{ var('scoped') }}}} as picked from {ORDERS}",
}
MACROS = """
{% macro steady(name) %}{{ name }} + 0{% endmacro %}
{% macro stage() %}{{ target.name }}{% endmacro %}
{% macro outer_macro() %}{{ inner_macro() }}{% endmacro %}
{% macro inner_macro() %}id{% endmacro %}
"""


def create_orders(project):
    columns = "id integer, total integer, status text, weight integer, code text not null, spare text"
    project.warehouse.execute(f"create table raw.orders ({columns})")


def built(run):
    return {name for name, status in run.statuses.items() if status == "success"}


def pause(project):
    (row,) = project.rows("pipeline_status")
    return SimpleNamespace(**row, held=set(json.loads(row["paused_models"])))


@pytest.fixture(scope="module")
def story(duckdb_warehouse, new_project):
    project, story = new_project(duckdb_warehouse), SimpleNamespace()
    create_orders(project)
    project.set_sources({"shop.orders": {"slo_tier": 1, "pause_scope": "readers"}})
    project.set_models(**SPARED, **READERS, **ALWAYS_IN_DOUBT, **CHANGED_LATER, lookup="select 1 as one")
    project.write("macros/own.sql", MACROS)
    project.set_vars(steady=1, consumer={"scoped": "id"})
    story.early_sync = seawall(project, "sync").succeeded()
    project.dbt("run", "--select", "package:consumer", "+pipeline_status").succeeded()
    story.early_check = seawall(project, "sync", "--check")
    story.sync = seawall(project, "sync").succeeded()
    story.check = seawall(project, "sync", "--check")

    project.warehouse.execute(
        "alter table raw.orders drop column total",
        "alter table raw.orders alter column weight type text",
        "alter table raw.orders alter column code drop not null",
    )
    story.dropped = project.dbt("run", "--select", "package:consumer")
    story.narrow, story.events = pause(project), project.rows("seawall_log_events", order_by="column_name")

    project.set_models(edited=f"select id, 1 as one from {ORDERS}", lookup="select 2 as one")
    project.set_models(brand_new=f"select id from {ORDERS}")
    override = "{% macro duckdb__length(text) %}total{% endmacro %}"
    project.write("macros/own.sql", MACROS.replace("%}id{%", "%}total{%") + override)
    project.set_vars(steady=1, consumer={"scoped": "total"})
    story.stale_check = seawall(project, "sync", "--check")
    story.changed = project.dbt("run", "--select", "package:consumer", "--vars", "{picked: total}")
    story.widened, story.status = pause(project), seawall(project, "status")

    shutil.rmtree(project.path / "target")
    story.check_in_ci = seawall(project, "sync", "--check")
    seawall(project, "sync").succeeded()
    story.unproven = project.dbt("run", "--select", "ids")
    return story


def test_only_readers_and_models_in_doubt_are_held(story):
    assert story.narrow.held == {*READERS, *ALWAYS_IN_DOUBT}
    assert built(story.dropped) >= {*SPARED, *CHANGED_LATER}
    assert not built(story.dropped) & story.narrow.held
    assert story.narrow.paused_model_count == 8
    assert story.narrow.pause_widened_by == (
        "by_target depends on run-time state (stage), hooked has a hook that may read the source"
    )
    assert "which holds 8 models. Doubt widened the pause: by_target" in story.dropped.output
    assert "by_target depends on run-time state" in story.sync.stderr


def test_a_new_type_and_a_dropped_not_null_hold_only_their_readers_too(story):
    changes = [(event["column_name"], event["change_kind"]) for event in story.events]
    assert changes == [("code", "not_null_dropped"), ("total", "column_drop"), ("weight", "type_break")]
    statuses = [story.dropped.statuses[name] for name in ("codes", "weights", "ids")]
    assert statuses == ["error", "error", "success"]


def test_a_change_since_the_sync_widens_the_pause(story):
    assert story.widened.held == {*READERS, *ALWAYS_IN_DOUBT, *CHANGED_LATER, "brand_new"}
    assert built(story.changed) >= set(SPARED)
    for name in (*CHANGED_LATER, "brand_new"):
        assert f"Seawall paused {name} because" in story.changed.output
    for doubt in (
        "brand_new is new",
        "lookup changed",
        "macro inner_macro",
        "macro length",
        "var picked",
        "var scoped",
    ):
        assert doubt in story.widened.pause_widened_by
        assert doubt in words(story.status.stdout)


def test_without_a_manifest_sync_proves_nothing(story):
    assert "will hold every model downstream: manifest.json is missing" in story.early_sync.stderr
    assert story.unproven.statuses["ids"] == "error"
    assert "no lineage is compiled for the source" in story.unproven.output


def test_sync_check_fails_only_on_lineage_that_it_can_see_is_stale(story):
    assert (story.early_check.exit_code, story.check.exit_code) == (1, 0)
    assert "stale for pause_scope's lineage" in story.early_check.stdout
    for check, reason in ((story.stale_check, "has changed since"), (story.check_in_ci, "is missing")):
        assert (check.exit_code, reason in check.stderr) == (0, True)


def test_a_rename_on_postgres_holds_readers_and_an_add_holds_all(postgres_project):
    project = postgres_project
    create_orders(project)
    project.set_sources({"shop.orders": None})
    entry = {
        "source": "shop.orders",
        "slo_tier": 1,
        "pause_scope": "Readers",
        "on_column_add": "pause_and_alert",
    }
    project.write("contracts/orders.yml", entry)
    project.set_models(ids=SPARED["ids"], totals=READERS["totals"])
    project.dbt("run", "--select", "package:consumer").succeeded()
    seawall(project, "sync").succeeded()

    project.warehouse.execute("alter table raw.orders rename column total to amount")
    run = project.dbt("run", "--select", "package:consumer")
    assert (run.statuses["ids"], run.statuses["totals"]) == ("success", "error")
    assert "which holds 1 model." in run.output and "Doubt" not in run.output

    project.warehouse.execute("alter table raw.orders add column coupon text")
    run = project.dbt("run", "--select", "package:consumer")
    assert "which holds 2 models. Doubt widened the pause: only a column's drop" in run.output


@pytest.mark.parametrize(
    ("text", "run_time"),
    [
        ("{{ config(materialized='table') }} {% for c in ['a'] %}{{ adapter.quote(c) }}{% endfor %}", set()),
        ("{% if var('a') %}{% set x = 1 %}{% endif %}{{ x }} {{ utils.tidy(ref('m')) }}", set()),
        ("{{ env_var('A') }} {{ flags.FULL_REFRESH }}", {"env_var", "flags"}),
        ("{% set target = target.name %}{{ target }}", {"target"}),
        ("{{ var('a' ~ ref('m')) }}", {"var"}),
        ("{{ adapter.get_columns_in_relation(ref('m')) }}", {"adapter"}),
        ("{{ config.get('a') }} {{ utils['tidy']() }}", {"config", "utils"}),
        ("{{ seawall.source('a', 'b') }}", {"seawall"}),
        ("{% if %}", {"Jinja that cannot be read"}),
    ],
)
def test_run_time_state_is_found(text, run_time):
    assert read_uses(text, {"tidy"}, {"utils"}).run_time == run_time
