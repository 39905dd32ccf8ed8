import os
import shutil
import sys

import pytest

from seawall.lineage.graph import load_lineage
from seawall.lineage.models import CACHE_FILE
from tests.support.running import seawall, words

MODELS = {
    "stg": "{{ config(meta={'owner': 'ann'}) }} select * from {{ source('shop', 'orders') }}",
    "slim": """{{ config(materialized='ephemeral') }}
        select id, amount as total, note, sold_on from {{ ref('stg') }}""",
    "revenue": "{{ config(group='finance') }} select id, total, sold_on from {{ ref('slim') }}",
    "ids": "select id from {{ ref('revenue') }}",
    "paid": "select id from {{ ref('stg') }} where status = 'paid'",
    "paid_count": "select count(*) as n from {{ ref('paid') }}",
    "looped": "select {% for c in ['id'] %}{{ c }}{% endfor %} from {{ source('shop', 'items') }}",
    "recent": """{{ config(materialized='incremental') }} select {{ 'id' }} from {{ source('shop', 'items') }}
        {% if is_incremental() %} where loaded_at > current_date {% endif %}""",
    "skus": "select sku from {{ seawall.source('shop', 'products') }}",
    "days": "select current_date as date_day",
}
PROPERTIES = """
groups: [{name: finance, owner: {name: Finance}}]
models:
  - {name: revenue, columns: [{name: total, data_tests: [not_null]}, {name: id, data_tests: [unique]}]}
  - name: days
    time_spine: {standard_granularity_column: date_day}
    columns: [{name: date_day, granularity: day}]
exposures:
  - {name: board, type: dashboard, owner: {name: 'Bo "B" <b>'}, depends_on: ["ref('paid_count')"]}
semantic_models:
  - name: sales
    model: ref('revenue')
    defaults: {agg_time_dimension: sold_on}
    entities: [{name: sale, type: primary, expr: id}]
    dimensions: [{name: sold_on, type: time, type_params: {time_granularity: day}}]
    measures: [{name: money, agg: sum, expr: total}, {name: sold, agg: sum, expr: "1"}]
metrics:
  - {name: income, label: Income, type: simple, type_params: {measure: money}}
  - {name: volume, label: Volume, type: simple, type_params: {measure: sold}}
  - {name: basket, label: Basket, type: ratio, type_params: {numerator: income, denominator: volume}}
"""
pytestmark = pytest.mark.xdist_group("impact")


@pytest.fixture(scope="module")
def project(new_project, new_warehouse):
    project = new_project(new_warehouse("duckdb"))
    project.warehouse.execute(
        "create table raw.orders (id int, amount int, note text, status text, sold_on date, spare int)"
    )
    project.warehouse.execute("create table raw.items (id int, sku text, loaded_at date)")
    project.warehouse.execute("create table raw.products (sku text)")
    columns = [{"name": "amount", "data_type": "integer"}]
    orders = {"slo_tier": 1, "owner": "shop-team", "contract_version": "1.2.0", "columns": columns}
    project.set_sources({"shop.orders": orders, "shop.items": None, "shop.products": None})
    project.set_models(**MODELS)
    project.write("models/properties.yml", PROPERTIES)
    project.dbt("run", "--select", "package:seawall", "looped", "recent").succeeded()
    project.warehouse.execute("alter table raw.orders drop column status")
    project.dbt("run", "--select", "days")
    return project


@pytest.fixture
def copy(project, tmp_path):
    return shutil.copytree(project.path, tmp_path / "copy", ignore=shutil.ignore_patterns("dbt_packages"))


def affected(project, subject):
    rows = seawall(project, "impact", subject, "-f", "json").succeeded().json()["affected"]
    return {row["name"]: row["impact"] for row in rows}


def readers(folder, source_id, column):
    lineage = load_lineage(folder)
    effects = lineage.trace(lineage.source_key(source_id), [column])
    return {k.split(".")[-1]: "certain" if e.is_certain else "possible" for k, e in effects.items() if e.via}


def test_a_value_reaches_its_tests_and_metrics(project):
    reached = ["stg", "slim", "revenue", "not_null_revenue_total", "sales", "income", "basket"]
    expected = dict.fromkeys(reached, "certain") | {"ids": "blocked", "volume": "blocked"}
    assert affected(project, "Orders.AMOUNT") == expected


def test_a_filter_reaches_everything_below(project):
    assert affected(project, "shop.orders.status") == dict.fromkeys(
        ["stg", "paid", "paid_count", "board"], "certain"
    )


def test_readers(project):
    assert readers(project.path, "shop.orders", "spare") == {"stg": "certain"}
    assert readers(project.path, "shop.orders", "note").keys() == {"stg", "slim", "revenue"}
    assert readers(project.path, "shop.items", "sku") == {}
    assert readers(project.path, "shop.products", "sku") == {"skus": "certain"}
    assert readers(project.path, "shop.items", "loaded_at") == {"recent": "possible"}


def test_compiled_files_that_are_old_or_missing_are_not_trusted(copy):
    os.utime(next(copy.glob("target/compiled/*/models/looped.sql")), (1, 1))
    assert readers(copy, "shop.items", "sku") == {"looped": "possible"}
    shutil.rmtree(copy / "target/compiled")
    assert readers(copy, "shop.items", "sku") == {"looped": "possible", "recent": "possible"}


def test_a_model_edited_since_the_manifest_may_read_anything(copy):
    (copy / "models/paid.sql").write_text("select spare from {{ ref('stg') }}")
    assert readers(copy, "shop.orders", "spare") == {
        "stg": "certain",
        "paid": "possible",
        "paid_count": "possible",
    }


def test_the_cache_spares_the_parser_and_survives_damage(copy, monkeypatch):
    (copy / "target" / CACHE_FILE).write_text('{"half')
    first = readers(copy, "shop.orders", "amount")
    monkeypatch.setitem(sys.modules, "seawall.lineage.queries", None)
    assert readers(copy, "shop.orders", "amount") == first and "revenue" in first


def test_upstream_of_a_metric(project):
    origins = seawall(project, "impact", "basket", "--upstream", "-f", "json").json()["origins"]
    assert [(o["source"], o["column"], o["contract_versions"], o["owner"]) for o in origins] == [
        ("shop.orders", column, ["1.2.0"], "shop-team") for column in ("amount", "sold_on")
    ]


def test_the_tree_and_the_graph_show_owners(project):
    tree = seawall(project, "impact", "shop.orders.amount").stdout
    assert (
        "\n  stg (model) amount [ann]\n    slim (model) total\n      revenue (model) total [Finance]\n"
        in tree
    )
    graph = seawall(project, "impact", "shop.orders.status", "-f", "mermaid").stdout
    assert "[Bo #34;B#34; #60;b#62;]" in graph and "n3 --> n4" in graph


@pytest.mark.parametrize(("name", "fix"), [("shop.ordres", "'shop.orders'?"), ("revenue.totl", "'total'?")])
def test_a_misspelt_name(project, name, fix):
    result = seawall(project, "impact", name)
    assert result.exit_code == 2 and fix in result.stderr


def test_an_event_shows_its_impact_only_while_there_is_a_manifest(project):
    (event,) = project.events()
    assert affected(project, event["event_id"][:8]) == affected(project, "shop.orders.status")
    for command in (["events", event["event_id"]], ["digest"], ["notify", "--dry-run"]):
        assert "3 models, 1 exposure; owners: " in words(seawall(project, *command).succeeded().stdout)
        assert "owners: " not in seawall(project, *command, DBT_TARGET_PATH="none").succeeded().stdout
