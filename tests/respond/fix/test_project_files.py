"""What else follows a change: YAML, tests, fixtures and contracts, and the commit that holds it all."""

import shutil
import subprocess
from types import SimpleNamespace

import pytest
import yaml

from tests.conftest import warehouse_fixture
from tests.support.alert_servers import AlertServers
from tests.support.running import seawall
from tests.support.stories import describe, time_of

pytestmark = pytest.mark.dbt2
warehouse = warehouse_fixture("duckdb", "postgres", "dbt2")

SOURCES = """\
# The shop's tables.
sources:
  - name: s
    schema: raw
    config:
      meta: {seawall: {slo_tier: 1, owner: shop}}
    tables:
      - name: orders
        config:
          loaded_at_field: placed_at  # set by the shop
        columns:
          - name: id
          - name: amount  # in cents
            description: The amount.
            data_tests:
              - not_null:
                  config: {where: "amount > 0 and kind <> 'amount'"}
      - name: items
        columns:
          - name: amount
            data_tests:
              - relationships:
                  arguments: {to: "source('s', 'orders')", field: amount}
      - name: in_dbt
        config:
          meta: {seawall: {slo_tier: 1, owner: shop, contract_version: "1.0"}}
        columns:
          - {name: id, data_type: integer}
          - {name: amount, data_type: integer, data_tests: [not_null]}
          - {name: kind, data_type: varchar}
      - name: loaded
        columns:
          - name: amount
            data_tests: [not_null, unique]
      - name: loaded_under_contract
      - name: remapped
      - name: in_odcs
  - name: twin
    schema: raw
    tables:
      - name: orders
        config: {meta: {seawall: {slo_tier: 1, owner: shop}}}
"""
UNIT_TESTS = """\
unit_tests:
  - name: by_dict
    model: stg_orders
    given:
      - input: source('s', 'orders')
        rows:
          - {id: 1, amount: 5}  # a small one
    expect: &five
      rows: [{id: 1, amount: 5}]
  - name: by_csv
    model: stg_orders
    given:
      - input: source('s', 'orders')
        format: csv
        rows: |
          id,amount
          1,5
    expect: *five
  - name: by_sql
    model: stg_orders
    given:
      - input: source('s', 'orders')
        format: sql
        rows: select 1 as id, 5 as amount
    expect: *five
  - name: by_file
    model: stg_orders
    given:
      - {input: "source('s', 'orders')", format: csv, fixture: orders}
    expect: *five
"""
SHARED_ROWS = """\
unit_tests:
  - name: by_anchor
    model: stg_orders
    given:
      - input: source('s', 'orders')
        rows: &same [{id: 1, amount: 5}]
    expect: {rows: *same}
"""
CONTRACT = """\
source: s.{name}
contract_version: "1.0"
fields:
  - {{name: id, type: integer}}
  - {{name: amount, type: integer, min: 0}}  # never negative
"""
MODELS = {
    "stg_orders": "select id, amount\r\nfrom {{ source('s', 'orders') }}\r\n-- one\r\n-- two\r\n-- three\r\n",
    "by_twin": "select amount from {{ source('twin', 'orders') }}",
    "pinned": "select amount from {{ seawall.source('s', 'orders', version=1) }}",
    "by_dbt": "select amount from {{ source('s', 'in_dbt') }}",
    "by_odcs": "select amount from {{ source('s', 'in_odcs') }}",
    "by_loader": "select * from {{ source('s', 'loaded') }}",
    "by_shield": "select amount from {{ seawall.source('s', 'loaded_under_contract') }}",
    "beside_shield": "select amount from {{ source('s', 'loaded_under_contract') }} where amount > 0",
    "past_remap": "with s as (select * from {{ source('s', 'remapped') }})\nselect {{ dbt.safe_cast('amount', 'integer') }} as amount from s",
}
LOADED = ("loaded", "loaded_under_contract")
SUBJECTS = ("s.orders", "s.in_dbt", "s.loaded", "s.loaded_under_contract", "s.remapped", "s.in_odcs")


def git(project, *arguments):
    done = subprocess.run(["git", *arguments], cwd=project.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def load(warehouse, column, day):
    for name in LOADED:
        warehouse.execute(
            f"alter table raw.{name} add column if not exists {column} integer",
            f"insert into raw.{name} (id, _fivetran_synced, {column}) select n, date '2026-03-0{day}', n + {day}00 "
            "from generate_series(1, 100) as ids (n)",
        )


def edit(path, old, new):
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


@pytest.fixture(scope="module")
def servers(warehouse):
    with AlertServers() as started:
        yield started


@pytest.fixture(scope="module")
def story(warehouse, new_project, servers):
    project, story = new_project(warehouse), SimpleNamespace()
    for name in ("orders", "items", "in_dbt", "remapped", "in_odcs"):
        extra = "placed_at timestamp, " * (name == "orders")
        warehouse.execute(
            f"create table raw.{name} ({extra}id integer, amount integer, kind varchar)",
            f"insert into raw.{name} (id, amount, kind) values (1, 10, 'a'), (2, 20, 'b')",
        )
    warehouse.execute(
        *(f"create table raw.{name} (id integer, _fivetran_synced timestamp)" for name in LOADED)
    )
    load(warehouse, "amount", 1)
    project.write("models/sources.yml", SOURCES)
    project.write("models/unit_tests.yml", UNIT_TESTS)
    project.write("models/shared_rows.yml", SHARED_ROWS)
    project.write("tests/fixtures/orders.csv", "id,amount\n1,5\n")
    project.write(".gitignore", "target/\nlogs/\ndbt_packages/\n.user.yml\n")
    for name in ("orders", "loaded_under_contract"):
        project.write(f"contracts/{name}.yml", CONTRACT.format(name=name))
    project.write("contracts/in_odcs.yml", CONTRACT.format(name="in_odcs"))
    exported = seawall(project, "contract", "export", "s.in_odcs", "--to", "odcs").succeeded().stdout
    project.write("contracts/in_odcs.yml", exported)
    project.set_models(**MODELS)
    # dbt hands a byte order mark on to the warehouse, and only DuckDB takes it.
    story.mark = "\ufeff" * (warehouse.name == "duckdb" and not warehouse.is_on_dbt2)
    project.set_models(stg_orders=story.mark + MODELS["stg_orders"])
    seawall(project, "sync").succeeded()
    project.dbt("build", now=time_of(0)).succeeded()
    git(project, "init", "--quiet", "--initial-branch=main")
    git(project, "config", "user.name", "Ana")
    git(project, "config", "user.email", "ana@example.com")
    git(project, "add", "--all")
    git(project, "commit", "--quiet", "--message=first")

    warehouse.execute(
        *(
            f"alter table raw.{name} rename column amount to total"
            for name in ("orders", "in_dbt", "remapped", "in_odcs")
        )
    )
    load(warehouse, "total", 2)
    project.run_operation("seawall.detect", now=time_of(1)).succeeded()
    seawall(project, "resolve", "s.remapped", "--as", "remapped", now=time_of(1)).succeeded()

    seawall(project, "notify", now=time_of(1), **servers.variables()).succeeded()
    story.pages = servers.incidents
    story.paged = [page.status for page in servers.incidents]

    model = project.path / "models/stg_orders.sql"
    if warehouse.name == "duckdb" and not warehouse.is_on_dbt2:
        story.dry_run = seawall(project, "fix", "s.in_dbt", "--dry-run", now=time_of(2))
        story.after_dry_run = git(project, "status", "--porcelain")
        edit(model, "select id", "select  id")
        story.overlap = seawall(project, "fix", "s.in_dbt", "s.orders", now=time_of(2))
        story.after_overlap = git(project, "status", "--porcelain")
        edit(model, "select  id", "select id")
    edit(model, "-- three", "-- mine")
    edit(project.path / "models/by_twin.sql", "select amount", "select total amount")
    story.fixed = seawall(
        project, "fix", *SUBJECTS, "--branch", "--reason", "the shop said so", now=time_of(2)
    )
    print(story.fixed.succeeded().stdout)
    story.again = seawall(project, "fix", "s.orders", now=time_of(2))
    # dbt 2 would go on typing the fixtures by the columns that it saw first.
    shutil.rmtree(project.path / "target/schemas", ignore_errors=True)
    story.built = project.dbt("build", now=time_of(3))
    seawall(project, "notify", now=time_of(4), **servers.variables()).succeeded()
    story.project, story.text = project, lambda name: (project.path / name).read_text()
    return story


def test_everything_builds_and_every_test_passes_with_nothing_else_done(story):
    assert {story.built.succeeded().statuses[model] for model in MODELS} == {"success"}
    assert {"by_dict", "by_csv", "by_sql", "by_file", "by_anchor"} <= story.built.statuses.keys()
    renames = [event for event in story.project.events() if event["change_type"] == "column_rename"]
    assert sorted(f"{event['source_id']} {describe(event)}" for event in renames) == [
        "s.in_dbt column_rename amount>total: accepted",
        "s.in_odcs column_rename amount>total: accepted",
        "s.loaded column_rename amount>total: accepted",
        "s.loaded_under_contract column_rename amount>total: accepted",
        "s.orders column_rename amount>total: accepted",
        "s.remapped column_rename amount>total: remapped",
        "twin.orders column_rename amount>total: accepted",
    ]
    assert {row["pipeline_status"] for row in story.project.rows("pipeline_status")} == {"running"}
    assert seawall(story.project, "violations", now=time_of(3)).exit_code == 0
    assert seawall(story.project, "sync", "--check").exit_code == 0


@pytest.mark.parametrize("model", MODELS)
def test_each_model_has_the_old_rows_and_the_new_under_the_old_name(story, model):
    rows = story.project.warehouse.rows(f"select * from analytics.{model}")
    is_loaded = model in ("by_loader", "by_shield", "beside_shield")
    assert sorted(row["amount"] for row in rows) == (list(range(101, 301)) if is_loaded else [10, 20])
    assert "total" not in rows[0]


def test_the_yaml_follows_and_keeps_its_comments(story):
    text = story.text("models/sources.yml")
    assert "          - name: total  # in cents\n            description: The amount.\n" in text
    assert """{where: "total > 0 and kind <> 'amount'"}""" in text
    assert """{to: "source('s', 'orders')", field: total}""" in text
    assert text.startswith("# The shop's tables.\n") and "placed_at  # set by the shop" in text
    tables = {table["name"]: table for table in yaml.safe_load(text)["sources"][0]["tables"]}
    assert tables["items"]["columns"][0]["name"] == "amount"
    assert [column["name"] for column in tables["in_dbt"]["columns"]] == ["id", "total", "kind"]
    both = {"column_name": "coalesce(total, amount)"}
    assert tables["loaded"]["data_tests"] == [{"not_null": both}, {"unique": both}]


def test_given_rows_follow_and_expected_rows_stay(story):
    expected = UNIT_TESTS.replace("{id: 1, amount: 5}  #", "{id: 1, total: 5}  #").replace(
        "id,amount", "id,total"
    )
    assert story.text("models/unit_tests.yml") == expected.replace(
        "select 1 as id, 5 as amount", "select 1 as id, 5 as total"
    )
    assert story.text("tests/fixtures/orders.csv") == "id,total\n1,5\n"


def test_the_contract_declares_the_rename_and_a_pinned_version_stays_live(story):
    contract = yaml.safe_load(story.text("contracts/orders.yml"))
    assert contract["contract_version"] == "2.0"
    assert contract["fields"][1] == {"name": "total", "renamed_from": "amount", "type": "integer", "min": 0}
    assert contract["changes"][-1]["reason"] == "the shop said so"
    assert len(contract["fields"]) == 2
    assert "# never negative" in story.text("contracts/orders.yml")
    assert yaml.safe_load(story.text("contracts/s.orders.v1.yml"))["status"] == "deprecated"
    assert story.text("models/pinned.sql") == MODELS["pinned"]


def test_an_odcs_contract_follows_too(story):
    contract = yaml.safe_load(story.text("contracts/in_odcs.yml"))
    assert contract["version"].startswith("2.0")
    assert [column["name"] for column in contract["schema"][0]["properties"]] == ["id", "total"]


def test_the_branch_has_the_patch_and_the_uncommitted_edit_stays_out_of_it(story):
    project = story.project
    assert git(project, "branch", "--show-current").startswith("seawall-fix-")
    assert git(project, "rev-list", "--count", "main..HEAD") == "1\n"
    assert git(project, "status", "--porcelain") == " M models/stg_orders.sql\n"
    assert "your uncommitted edits to models/by_twin.sql" in " ".join(story.fixed.stdout.split())
    assert git(project, "diff", "--numstat") == "1\t1\tmodels/stg_orders.sql\n"
    patched = MODELS["stg_orders"].replace("amount", "total as amount").replace("three", "mine")
    assert (project.path / "models/stg_orders.sql").read_bytes() == (story.mark + patched).encode()


def test_the_pull_request_has_the_change_its_evidence_and_what_was_checked(story):
    text = story.text("target/seawall_pull_request.md")
    for words in (
        "amount renamed to total",
        "amount is null in all 100 rows",
        "**Checked:**",
        "- models/by_dbt.sql",
    ):
        assert words in text
    assert text.strip() in git(story.project, "log", "-1", "--format=%B")
    assert "gh pr create" in story.fixed.stdout


def test_the_next_notify_ends_every_page_and_no_backfill_is_asked_for(story):
    assert set(story.paged) == {"triggered"}
    assert [page.status for page in story.pages] == ["resolved"] * len(story.paged)
    digest = seawall(story.project, "digest", "--format", "json", now=time_of(4)).json()
    assert digest["unverified_backfills"] == []


def test_a_second_fix_changes_nothing(story):
    assert story.again.exit_code == 0 and "has the patch for s.orders already" in story.again.stdout


@pytest.mark.dbt_core_only("it does not depend on the engine")
@pytest.mark.parametrize("warehouse", ["duckdb"], indirect=True)
def test_a_dry_run_and_an_overlap_with_uncommitted_lines_write_nothing(story, warehouse):
    assert "+select total as amount from" in story.dry_run.succeeded().stdout
    assert story.after_dry_run == ""
    assert story.overlap.exit_code == 2 and "models/stg_orders.sql:1" in story.overlap.stderr
    assert story.after_overlap == " M models/stg_orders.sql\n"


@pytest.mark.dbt_core_only("it reads no external_location")
def test_a_file_is_read_like_a_table_and_a_second_rename_joins_the_first(duckdb_project):
    project, file = duckdb_project, duckdb_project.path / "orders.parquet"

    def deliver(first, second):
        project.warehouse.execute(
            f"copy (select 1 as {first}, 'a' as kind, 10 as {second}, true as is_paid) to '{file}'"
        )

    meta = {"external_location": str(file), "seawall": {"slo_tier": 1}}
    project.set_sources([{"name": "s", "tables": [{"name": "orders", "config": {"meta": meta}}]}])
    project.set_models(orders="select * from {{ source('s', 'orders') }}")
    deliver("id", "amount")
    project.dbt("run", now=time_of(0)).succeeded()
    for number, names in enumerate([("id", "total"), ("order_id", "total")], 1):
        deliver(*names)
        project.run_operation("seawall.detect", now=time_of(number)).succeeded()
        seawall(project, "fix", "s.orders", now=time_of(number)).succeeded()
    project.dbt("run", "--select", "orders", now=time_of(3)).succeeded()

    assert project.warehouse.rows("select * from analytics.orders") == [
        {"id": 1, "kind": "a", "amount": 10, "is_paid": True}
    ]
    assert (
        (project.path / "models/orders.sql")
        .read_text()
        .startswith("select * rename (order_id as id, total as amount) from")
    )
    listed = yaml.safe_load((project.path / "dbt_project.yml").read_text())["vars"]["seawall_fixed_events"]
    assert listed == [project.events()[-1]["event_id"][:8]]
