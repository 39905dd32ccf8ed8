"""One plain project, compiled by dbt-core and by dbt 2, gives the same answers."""

from datetime import datetime

import pytest

from seawall.dbt_project.manifest import last_manifest
from seawall.dbt_project.project import DbtProject
from seawall.lineage.graph import load_lineage
from seawall.lineage.impact import find_affected
from seawall.onboarding.init.dependents import _in_manifest
from seawall.record.builds import Window
from seawall.record.needs import judge_models
from seawall.respond.backfill.plan import plan_backfill
from tests.support.running import seawall

COLUMNS = {
    "orders": {"id": "int", "amount": "int", "note": "text", "status": "text", "sold_on": "date"},
    "items": {"id": "int", "sku": "text", "qty": "int", "loaded_at": "timestamp"},
}
ITEMS = "{{ source('shop', 'items') }}"
FILES = {
    "macros/since.sql": """{% macro since(c) %}
        {% if is_incremental() %} where {{ c }} > 0 {% endif %}{% endmacro %}
        {% macro newer(c) %}{{ since(c) }}{% endmacro %}""",
    "models/stg.sql": "{{ config(meta={'owner': 'ann'}) }} select * from {{ source('shop', 'orders') }}",
    "models/slim.sql": """{{ config(materialized='ephemeral') }}
        select id, amount as total, note, sold_on from {{ ref('stg') }}""",
    "models/marts/revenue.sql": """{{ config(group='finance', alias='rev', schema='fin') }}
        with own as (select * from {{ ref('slim') }}) select id, {{ 'total' }}, sold_on from own""",
    "models/whole.sql": "select {{ '*' }}, total + 1 from {{ ref('slim') }} order by note -- last line",
    "models/paid.sql": """{{ config(post_hook='select note from {{ this }}') }}
        select id, note from {{ ref('stg') }} where status = 'paid'""",
    "models/recent.sql": f"""{{{{ config(materialized='incremental', unique_key='id') }}}}
        select id from {ITEMS}
        {{% if is_incremental() %}} where loaded_at > current_date {{% endif %}}""",
    "models/counted.sql": f"""{{{{ config(materialized='incremental') }}}}
        select id from {ITEMS} {{{{ newer('qty') }}}}""",
    "models/batches.sql": """{{ config(materialized='incremental', incremental_strategy='microbatch',
        event_time='sold_on', begin='2031-01-01', batch_size='day') }}
        select id, sold_on from {{ ref('stg') }}""",
    "models/amounts_v1.sql": "select id from {{ ref('stg') }}",
    "models/amounts_v2.sql": "select id, amount from {{ ref('stg') }}",
    "models/days.sql": "select current_date as date_day",
    "snapshots/notes.sql": """{% snapshot notes %}
        {{ config(unique_key='id', strategy='check', check_cols='all') }}
        select id, note from {{ source('shop', 'orders') }} {% endsnapshot %}""",
    "snapshots/stock.yml": """snapshots: [{name: stock, relation: "source('shop', 'items')",
        config: {unique_key: id, strategy: timestamp, updated_at: loaded_at}}]""",
    "tests/negative.sql": "select {{ 'amount' }} from {{ ref('stg') }} where amount < 0",
    "vendor/dbt_project.yml": "name: vendor",
    "vendor/models/skus.sql": f"select {{{{ 'sku' }}}} from {ITEMS}",
    "packages.yml": "packages: [{local: vendor}]",
    "models/properties.yml": """
sources:
  - name: shop
    schema: raw
    config: {meta: {owner: shop-team}, loaded_at_field: sold_on}
    tables:
      - name: orders
        config: {meta: {seawall: {sensitivity: public}}}
        columns:
          - {name: amount, data_tests: [not_null]}
          - {name: note, config: {meta: {seawall: {sensitivity: pii}}}}
      - {name: items, config: {loaded_at_field: loaded_at}}
groups: [{name: finance, owner: {name: Finance}}]
models:
  - name: paid
    columns:
      - name: id
        data_tests:
          - unique: {config: {where: "note is not null"}}
          - relationships: {arguments: {to: "ref('stg')", field: id}}
  - {name: amounts, latest_version: 2, versions: [{v: 1}, {v: 2}]}
  - name: days
    time_spine: {standard_granularity_column: date_day}
    columns: [{name: date_day, granularity: day}]
exposures: [{name: board, type: dashboard, owner: {name: Bo}, depends_on: ["ref('paid')"]}]
""",
}
# The same metrics, in the only spelling that each engine reads.
CORE_METRICS = """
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
DBT2_METRICS = """
models:
  - name: revenue
    semantic_model: {enabled: true, name: sales}
    agg_time_dimension: sold_on
    columns:
      - {name: id, entity: {type: primary, name: sale}}
      - {name: sold_on, granularity: day, dimension: {type: time}}
    metrics:
      - {name: income, label: Income, type: simple, agg: sum, expr: total}
      - {name: volume, label: Volume, type: simple, agg: sum, expr: "1"}
metrics: [{name: basket, label: Basket, type: ratio, numerator: income, denominator: volume}]
"""


@pytest.fixture(scope="module")
def projects(new_project, new_warehouse):
    """After a run of one model, which leaves the others' compiled SQL in files only."""
    made = []
    for name, metrics in (("duckdb", CORE_METRICS), ("dbt2", DBT2_METRICS)):
        project = new_project(new_warehouse(name), gate=False, install=False)
        for table, columns in COLUMNS.items():
            project.warehouse.execute(
                f"create table raw.{table} ({', '.join(map(' '.join, columns.items()))})"
            )
        for path, text in (FILES | {"models/metrics.yml": metrics}).items():
            project.write(path, text)
        project.dbt("deps").succeeded()
        project.dbt(
            *(["compile", "--write-catalog"] if project.is_on_dbt2 else ["docs", "generate"])
        ).succeeded()
        project.dbt("run", "--select", "days").succeeded()
        made.append(project)
    return made


def agreed(projects, question):
    on_core, on_dbt2 = map(question, projects)
    assert on_dbt2 == on_core
    return on_dbt2


@pytest.mark.parametrize(("table", "column"), [(t, c) for t in COLUMNS for c in (*COLUMNS[t], None)])
def test_what_a_change_reaches(projects, table, column):
    def affected(project):
        lineage = load_lineage(project.path)
        return sorted(find_affected(lineage, lineage.source_key(f"shop.{table}"), column and [column]))

    rows = agreed(projects, affected)
    assert rows and not any(row.note for row in rows)


def test_where_a_metric_comes_from(projects):
    found = agreed(projects, lambda p: seawall(p, "impact", "basket", "--upstream", "-f", "json").json())
    assert [(origin["column"], origin["owner"]) for origin in found["origins"]] == [
        ("amount", "shop-team"),
        ("sold_on", "shop-team"),
    ]


def test_the_catalog_and_what_init_counts(projects):
    assert agreed(projects, lambda p: load_lineage(p.path).source_columns("shop.items")) == [
        *COLUMNS["items"]
    ]
    assert agreed(projects, lambda p: _in_manifest(DbtProject.find(p.path)))["shop.orders"].exposures == [
        "board"
    ]


def test_a_column_does_not_inherit_its_tables_leave_to_show_values(projects):
    def marks(project):
        source = last_manifest(DbtProject.find(project.path)).sources["shop.orders"]
        return source["loaded_at_field"], {name: column["meta"] for name, column in source["columns"].items()}

    assert agreed(projects, marks) == ("sold_on", {"amount": {}, "note": {"seawall": {"sensitivity": "pii"}}})


@pytest.mark.parametrize("table", COLUMNS)
def test_a_backfills_commands_select_the_same_models(projects, table):
    window = Window(*map(datetime.fromisoformat, ("2031-04-07 09:00", "2031-04-07 12:00")), has_resumed=True)

    def plan(project):
        nodes = last_manifest(DbtProject.find(project.path)).models_below(f"shop.{table}")
        commands, models, _ = plan_backfill(f"shop.{table}", judge_models(nodes, window), window)
        return commands, sorted(models)

    commands, models = agreed(projects, plan)
    built = set()
    for command in commands:
        statuses = projects[1].dbt(*command, "--target-path", "backfill").statuses
        built |= {name for name, status in statuses.items() if status == "success"}
    assert built >= {model.name for model in models} - {"batches"}


def readers_of(project, column):
    lineage = load_lineage(project.path)
    effects = lineage.trace(lineage.source_key("shop.items"), [column])
    return {
        key: "certain" if effect.is_certain else "possible" for key, effect in effects.items() if effect.via
    }


def test_sql_that_dbt_2_compiled_before_an_edit_is_not_trusted(projects):
    project = projects[1]
    stale = {"model.vendor.skus", "model.consumer.recent"}
    assert stale.isdisjoint(readers_of(project, "qty"))

    for path in ("vendor/models/skus.sql", "models/recent.sql"):
        project.write(path, f"select {{{{ 'qty' }}}} from {ITEMS}")
    project.dbt("run", "--select", "days").succeeded()
    readers = readers_of(project, "qty")
    assert [readers.get(key) for key in stale] == ["possible", "possible"]

    (project.path / "models/counted.sql").touch()
    project.dbt("compile").succeeded()
    readers = readers_of(project, "qty")
    assert [readers.get(key) for key in stale] == ["certain", "certain"]
    assert "model.consumer.counted" not in readers_of(project, "sku")
