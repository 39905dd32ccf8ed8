"""`contract infer` on real tables, before any dbt run, and its contracts through dbt afterwards."""

import json
import shutil
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from seawall.contracts.formats.compact import to_compact
from seawall.contracts.loading import load_paths
from tests.support.running import seawall

NOW = "2031-04-30T12:20:00Z"
ORDERS = """
    create table raw.orders (
        order_id integer not null, state varchar(20), amount numeric(8,2), score double precision,
        seen_at text, reach text, last_name text, risk integer, unused text, "driver's fee €" integer,
        synced timestamp
    )"""
SECRETS = ("ann@example.com", "Okafor", "987654")


def order(number):
    moment = datetime(2031, 4, 30, 12) - timedelta(hours=6 * number)  # noqa: DTZ001
    state = ("'open'", "'won, 50%'", "''")[number % 3]
    score = ("cast('NaN' as float)", "cast('inf' as float)", "1.5", "-2")[number % 4]
    seen_at = "'1900000000000'" if number % 4 == 0 else "'2031-01-02T03:04:05Z'"
    reach = "'write to ann@example.com'" if number == 7 else "'none'"
    fee = "null" if number % 10 == 0 else number
    amount = 10.25 + number * 7 % 11
    values = (number, state, amount, score, seen_at, reach, "'Okafor'", 987654, "null", fee, f"'{moment}'")
    return f"({', '.join(map(str, values))})"


def contracts(folder):
    loaded = load_paths([folder])
    assert loaded.problems == []
    return {definition.source: definition for definition in loaded.definitions}


def fields(contract):
    return {field.name.lower(): field for field in contract.fields}


@pytest.fixture(scope="module")
def inferred(warehouse, new_project):
    project = new_project(warehouse)
    odd = {
        "duckdb": [
            "create table raw.odd (doc json, home struct(email text, n int), tags text[], "
            "mood enum('a', 'b'), "
            "gender enum('f', 'x'), created_at timestamptz, due date, big uhugeint, u union(a int, b text))",
            """insert into raw.odd values ('{"to": "ann@example.com"}', {email: 'x', n: 1}, ['a'], 'a', 'f',
            '2031-04-30 10:00:00+10', 'infinity', 3, 1)""",
        ],
        "postgres": [
            "create type raw.mood as enum ('a', 'b')",
            "create type raw.home as (email text, spot point)",
            "create domain raw.span as int4range",
            "create table raw.odd (doc json, home raw.home, tags text[], mood raw.mood, spot point, "
            "spans int4range[], span raw.span, created_at timestamptz, due date, n numeric)",
            """insert into raw.odd (doc, created_at, due, n)
            values ('{"to": "ann@example.com"}', '2031-04-30 10:00:00+10', 'infinity', 'NaN')""",
        ],
        "snowflake": [
            "create table raw.odd (doc variant, tags array, created_at timestamp_tz)",
            """insert into raw.odd select parse_json('{"to": "ann@example.com"}'), null,
            cast('2031-04-30 10:00:00+10:00' as timestamp_tz)""",
        ],
    }
    warehouse.execute(
        ORDERS,
        f"insert into raw.orders values {', '.join(map(order, range(160)))}",
        "create table raw.empty (id integer, created_at timestamp)",
        *odd[warehouse.name],
    )
    columns = [
        {"name": "state", "description": "{{ doc('state') }}"},
        {"name": "risk", "config": {"meta": {"contains_pii": True}}},
    ]
    orders = {
        "name": "sales",
        "identifier": "{{ var('orders') if target.name == 'prod' else 'other' }}",
        "config": {"loaded_at_field": "cast(synced as timestamp)"},
        "columns": columns,
    }
    tables = [orders, {"name": "absent"}, {"name": "empty"}, {"name": "odd"}]
    project.set_sources([{"name": "shop", "schema": "{{ env_var('RAW', 'raw') }}", "tables": tables}])
    project.set_vars(orders="orders")
    project.write("models/docs.md", "{% docs state %}\nWhere the deal stands.\n{% enddocs %}")
    result = seawall(project, "contract", "infer", "--all", "--with-values", now=NOW)
    return project, result, contracts(project.path / "contracts")


def test_a_missing_table_stops_no_other(inferred):
    _, result, found = inferred
    assert result.exit_code == 3
    assert "shop.absent: could not be read" in result.stderr
    assert result.stderr.count("Warning") == result.stderr.count("too few to infer a key or a gate") == 1
    assert (found["shop.odd"].quality_gates, found["shop.odd"].primary_key) == ((), ())
    assert sorted(found) == ["shop.empty", "shop.odd", "shop.sales"]


def test_what_is_observed(inferred):
    contract = inferred[2]["shop.sales"]
    column = fields(contract)
    assert (contract.contract_version, contract.status, contract.registry) == (
        "1.0.0",
        "documented_legacy",
        {},
    )
    assert [name for name, field in column.items() if not field.nullable] == ["order_id"]
    assert (contract.primary_key[0].lower(), contract.load_time_column.lower()) == ("order_id", "synced")
    assert column["state"].observed_values == ("", "open", "won, 50%")
    assert column["state"].description == "Where the deal stands."
    assert (column["amount"].observed_min, column["amount"].observed_max) == (10.25, 20.25)
    assert (column["score"].observed_min, column["score"].observed_max) == (-2, 1.5)
    assert (column["driver's fee €"].observed_null_rate, column["unused"].observed_null_rate) == (0.1, 1)
    assert column["seen_at"].type == "union[timestamp, string]"
    assert column["seen_at"].observed_formats == {"iso_timestamp": 0.75, "epoch_millis": 0.25}
    assert contract.guarantees == {
        "freshness": "best effort, typically <= 6 hours",
        "volume": "no enforced bound; typically 4 rows a day (4 to 4 over 30 days)",
    }
    assert not any(field.accepted_values or field.min or field.max for field in contract.fields)
    assert fields(inferred[2]["shop.odd"])["created_at"].observed_max == "2031-04-30T00:00:00Z"
    assert inferred[2]["shop.empty"].quality_gates == ()


def test_gates_only_observe(inferred):
    gates = {gate.name.lower(): gate for gate in inferred[2]["shop.sales"].quality_gates}
    assert {gate.mode for gate in gates.values()} == {"observe"}
    assert [name for name in gates if not name.endswith("_null_rate")] == [
        "row_count_within_baseline",
        "freshness",
        "order_id_unique",
        "state_accepted_values",
        "amount_distribution_z_shift",
        "score_distribution_z_shift",
    ]
    assert gates["freshness"].threshold == "9 hours"
    assert "unused_null_rate" not in gates


def test_personal_values_are_in_no_output(inferred):
    project, result, found = inferred
    marked = [name for name, field in fields(found["shop.sales"]).items() if field.sensitivity == "personal"]
    assert marked == ["reach", "last_name", "risk"]
    assert fields(found["shop.odd"])["doc"].sensitivity == "personal"
    written = "".join(file.read_text() for file in (project.path / "contracts").iterdir())
    assert [secret for secret in SECRETS if secret in written + result.stdout + result.stderr] == []


def test_by_default_no_value_is_written_and_the_gates_are_the_same(inferred, tmp_path):
    project, _, found = inferred
    seawall(project, "contract", "infer", "sales", "--out", str(tmp_path), now=NOW).succeeded()
    contract, with_values = contracts(tmp_path)["shop.sales"], found["shop.sales"]
    unobserved = {"observed_values": None, "observed_min": None, "observed_max": None}
    assert contract.fields == tuple(replace(field, **unobserved) for field in with_values.fields)
    assert [(g.name, g.threshold, g.values) for g in contract.quality_gates] == [
        (g.name, g.threshold, None) for g in with_values.quality_gates
    ]
    text = (tmp_path / "shop.sales.yml").read_text()
    assert [value for value in ("won, 50%", "10.25", "20.25", "2031-04-30") if value in text] == []


def test_contracts_pass_on_their_own_data(inferred):
    project = inferred[0]
    seawall(project, "sync").succeeded()
    seawall(project, "contract", "lint").succeeded()
    project.dbt("run", now=NOW).succeeded()
    assert len(project.rows("contracts")) == 3
    assert project.events() == []
    assert seawall(project, "violations", "--format", "json", now=NOW).succeeded().json() == []


def test_every_format_says_the_same(inferred, tmp_path):
    project, _, found = inferred
    format = "legacy" if project.warehouse.name == "postgres" else "compact"
    seawall(
        project,
        "contract",
        "infer",
        "sales",
        "--with-values",
        "--to",
        format,
        "--out",
        str(tmp_path),
        now=NOW,
    ).succeeded()
    assert to_compact(contracts(tmp_path)["shop.sales"]) | {"odcs": 0} == to_compact(found["shop.sales"]) | {
        "odcs": 0
    }


@pytest.fixture
def small(duckdb_project):
    duckdb_project.warehouse.execute("create table raw.a as select range as id, 'x' as kind from range(30)")
    duckdb_project.set_sources({"shop.a": None})
    return duckdb_project


def test_an_existing_contract_needs_force_and_keeps_its_entry_and_marks(small):
    old = "source: a\nslo_tier: 2\ncontract_version: '1.0.0'\nfields: [{name: kind, sensitivity: secret}]\n"
    file = small.write("contracts/mine.yml", old)
    refused = seawall(small, "contract", "infer", "a")
    assert (refused.exit_code, "--force" in refused.stderr) == (2, True)
    assert "Skipped 1 source" in seawall(small, "contract", "infer", "--all").succeeded().stderr
    assert (
        "observed_max: 29"
        in seawall(small, "contract", "infer", "a", "--dry-run", "--with-values", "--to", "compact").stdout
    )
    assert file.read_text() == old

    seawall(small, "contract", "infer", "a", "--force", "--with-values").succeeded()
    assert list(file.parent.iterdir()) == [file]
    replaced = contracts(file)["shop.a"]
    assert (replaced.registry, replaced.primary_key) == ({"slo_tier": 2}, ("id",))
    assert fields(replaced)["kind"].observed_values is None


def test_only_a_columns_own_mark_lets_its_values_be_written(small):
    marks = {
        "open": "public",
        "city_address": "Internal",
        "low": "low",
        "tagged": "public",
        "disputed": "public",
    }
    selected = ", ".join(f"'x' as {name}" for name in (*marks, "in_file", "plain"))
    small.warehouse.execute(f"create table raw.b as select {selected} from range(30)")
    columns = [
        {
            "name": name,
            "config": {"meta": {"seawall": {"sensitivity": mark}}, "tags": ["pii"] * (name == "tagged")},
        }
        for name, mark in marks.items()
    ]
    small.set_sources({"shop.b": {"sensitivity": "public", "columns": columns}})
    in_file = [{"name": "in_file", "sensitivity": "public"}, {"name": "disputed", "sensitivity": "secret"}]
    file = small.write("contracts/b.yml", {"source": "b", "contract_version": "1.0.0", "fields": in_file})
    said = seawall(small, "contract", "infer", "b", "--force").succeeded().stderr
    shown = {f.name: f.sensitivity for f in contracts(file)["shop.b"].fields if f.observed_values}
    assert shown == {"open": "public", "city_address": "internal", "in_file": "public"}
    assert "with values of open, city_address" in said


def test_an_inferred_set_is_learnt_from_the_first_run(small):
    small.set_models(m="select * from {{ source('shop', 'a') }}")
    seawall(small, "contract", "infer", "a").succeeded()
    small.dbt("run").succeeded()
    small.warehouse.execute("insert into raw.a values (30, 'y')")
    small.dbt("run", "--select", "m").succeeded()
    results = small.rows("gate_results", "gate_name = 'kind_accepted_values'", "check_number")
    assert [row["outcome"] for row in results] == ["not_evaluated", "fail"]


def test_force_never_takes_other_definitions_along(small):
    old = "- {source: shop.a, contract_version: '1.0'}\n- {source: other, relation: raw.a}\n"
    file = small.write("contracts/both.yml", old)
    assert seawall(small, "contract", "infer", "shop.a", "--force").exit_code == 2
    assert file.read_text() == old


def test_relations_files_and_unsafe_names(small):
    small.write("data/b.csv", "n\n1\n2\n")
    location = {"meta": {"external_location": "{{ env_var('DATA', 'data') }}/{name}.csv"}}
    small.warehouse.execute("create view raw.broken as select (id || '@example.com')::int as n from raw.a")
    small.set_sources([{"name": "files", "config": location, "tables": [{"name": "b"}]}])
    entries = [
        {"source": name, "relation": f"raw.{table}"} for name, table in [("../up", "a"), ("v", "broken")]
    ]
    small.write("contracts/files.b.yml", entries)
    result = seawall(small, "contract", "infer", "--all")
    assert (result.exit_code, "v: could not be read" in result.stderr) == (3, True)
    assert "example.com" not in result.stderr
    found = load_paths([small.path / "contracts"]).definitions
    assert {d.source: len(d.fields) for d in found if d.is_contract} == {"../up": 2, "files.b": 1}
    assert len(found) == 4


def test_freshness_allows_for_a_monthly_load_and_leaves_out_a_finished_table(small):
    small.warehouse.execute(
        "create table raw.monthly as select unnest([timestamp '2031-03-29', '2031-04-29']) as loaded_at "
        "from range(30)",
        "create table raw.old as select timestamp '2020-01-01' as created_at from range(30)",
    )
    small.set_sources({"s.monthly": None, "s.old": None})
    seawall(small, "contract", "infer", "--all", now=NOW).succeeded()
    thresholds = {
        name: [gate.threshold for gate in contract.quality_gates if gate.check == "freshness"]
        for name, contract in contracts(small.path / "contracts").items()
    }
    assert thresholds == {"s.monthly": ["47 days"], "s.old": []}


def test_jinja_that_needs_dbt_falls_back_on_the_manifest(small):
    small.set_sources({"shop.a": {"identifier": "{{ var('table') }}"}})
    refused = seawall(small, "contract", "infer", "a")
    assert (refused.exit_code, "dbt parse" in refused.stderr) == (3, True)
    node = {"source_name": "shop", "name": "a", "database": "warehouse", "schema": "raw", "identifier": "a"}
    sources = {
        "source.consumer.shop.a": node | {"package_name": "consumer"},
        "source.vendored.shop.a": node | {"package_name": "vendored", "identifier": "namesake"},
    }
    sources = {key: source | {"unique_id": key} for key, source in sources.items()}
    small.write("target/manifest.json", json.dumps({"nodes": {}, "sources": sources}))
    assert "manifest.json" in seawall(small, "contract", "infer", "a").succeeded().stderr


def test_a_wide_table_and_columns_without_a_grant(postgres_project):
    warehouse = postgres_project.warehouse
    warehouse.execute(
        f"create table raw.wide as select {', '.join(f'{n}::text as c{n}' for n in range(300))}",
        "create table raw.part as select 1 as shown, 2 as hidden",
        f"revoke select on raw.part from {warehouse.dbt_role}",
        f"grant select (shown) on raw.part to {warehouse.dbt_role}",
    )
    postgres_project.set_sources({"s.wide": None, "s.part": None})
    result = seawall(postgres_project, "contract", "infer", "--all", "--with-values").succeeded()
    assert "column hidden could not be profiled: permission denied" in result.stderr
    found = contracts(postgres_project.path / "contracts")
    assert [field.observed_null_rate for field in found["s.wide"].fields] == [0] * 300
    assert [field.observed_max for field in found["s.part"].fields] == [1, None]


def test_four_statements_and_none_asks_for_a_personal_value(emulator_project):
    warehouse = emulator_project.warehouse
    warehouse.execute(ORDERS, f"insert into raw.orders values {', '.join(map(order, range(9)))}")
    emulator_project.set_sources({"shop.orders": None})
    seawall(emulator_project, "contract", "infer", "orders", "--dry-run", now=NOW).succeeded()
    by_default = [sql for sql in warehouse.take_statements() if '"ORDERS"' in sql and "select" in sql]
    assert (len(by_default), [sql for sql in by_default if "listagg" in sql]) == (3, [])
    seawall(emulator_project, "contract", "infer", "--all", "--with-values", now=NOW).succeeded()
    scans = [sql for sql in warehouse.take_statements() if '"ORDERS"' in sql and "select" in sql]
    assert len(scans) == 4
    (for_values,) = (sql for sql in scans if "listagg" in sql)
    assert [name for name in ("STATE", "REACH", "LAST_NAME") if name in for_values] == ["STATE"]


@pytest.mark.parametrize("format", ["odcs", "compact", "legacy"])
def test_the_template_is_a_draft_that_loads(small, format):
    seawall(small, "contract", "new", "a", "--to", format).succeeded()
    file = small.path / "contracts" / "shop.a.yml"
    assert contracts(file)["shop.a"].status == "draft"
    assert file.read_text().count("# ") >= 6
    seawall(small, "contract", "lint").succeeded()
    assert seawall(small, "contract", "new", "a").exit_code == 2

    shutil.rmtree(file.parent)
    (small.path / "dbt_project.yml").unlink()
    seawall(small, "contract", "new", "shop.a", "--to", format).succeeded()
    assert list(contracts(file)) == ["shop.a"]


def test_a_dbt_source_stands_for_its_tables_and_what_is_written_is_synced(small, tmp_path):
    elsewhere = seawall(small, "contract", "infer", "shop", "--out", str(tmp_path / "drafts")).succeeded()
    assert "To enforce it, move it" in elsewhere.stderr
    assert not (small.path / "macros/seawall_contracts.sql").exists()
    seawall(small, "contract", "infer", "shop").succeeded()
    assert "1 contract" in seawall(small, "sync", "--check").succeeded().stdout


@pytest.mark.parametrize("format", ["odcs", "compact", "legacy"])
def test_each_gate_says_that_it_observes(small, format):
    text = seawall(small, "contract", "infer", "a", "--dry-run", "--to", format).succeeded().stdout
    assert text.count("mode: observe") == text.count("check: ") == 5
