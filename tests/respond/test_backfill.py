"""Three sources pause at 10:00 and are resolved at 11:00, between good runs at 09:00 and 12:00."""

import shlex

import pytest

from tests.support.running import seawall, words

DAY = "2031-04-09"
COLUMNS = "id integer, {}, score double precision, note varchar, loaded_at timestamptz, created_at timestamp"
# The first and last rows are just outside the window, and the second is on its first instant.
LOADS = ("08:59:59", "09:00:00", "10:30:00", "11:59:59", "12:00:00")
VIEW = "{{ config(materialized='view') }} "
on_duckdb = pytest.mark.parametrize("warehouse", ["duckdb"], indirect=True)


def at(time):
    return f"{DAY}T{time}:00Z"


@pytest.fixture(scope="module")
def shop(warehouse, new_project):
    project = new_project(warehouse)
    rows = ", ".join(
        f"({n}, {n}.01, {n} / 10.0, 'x', cast('{DAY} {load}+00:00' as timestamptz), "
        f"cast('{DAY} {load}' as timestamp))"
        for n, load in enumerate(LOADS, 1)
    )
    warehouse.execute(
        f"create table raw.orders ({COLUMNS.format('total numeric(30,2)')})",
        f"insert into raw.orders values {rows}",
        *(f"create table raw.{name} (id integer, gone integer)" for name in ("unread", "plain")),
    )
    entry = {"slo_tier": 1, "owner": "shop"}
    tables = [
        {"name": "orders", "loaded_at_field": "cast(loaded_at as timestamp)"}
        | {"columns": [{"name": "id", "config": {"meta": {"seawall": {"sensitivity": "public"}}}}]}
        | {"config": {"meta": {"seawall": entry | {"destination": "stg_orders"}}}},
        *({"name": name, "config": {"meta": {"seawall": entry}}} for name in ("unread", "plain")),
    ]
    project.set_sources([{"name": "shop", "tables": tables}])
    project.set_models(
        stg_orders="{{ config(alias='orders') }} select * from {{ source('shop', 'orders') }}",
        stg_plain=VIEW + "select id from {{ source('shop', 'plain') }}",
        order_ids="select id from {{ source('shop', 'orders') }}",
        live_ids=VIEW + "select id from {{ source('shop', 'orders') }}",
        inlined="{{ config(materialized='ephemeral') }} select id from {{ ref('live_ids') }}",
        above=VIEW + "select id from {{ ref('inlined') }}",
        over_stored=VIEW + "select id from {{ ref('stg_orders') }}",
        other="select 1 as one",
    )
    project.dbt("run", now=at("09:00")).succeeded()
    warehouse.execute(
        "alter table raw.orders rename column total to total_usd",
        *(f"alter table raw.{name} drop column gone" for name in ("unread", "plain")),
    )
    project.dbt("run", "--select", "other", now=at("10:00")).succeeded()
    project.ongoing = seawall(project, "backfill", "shop.orders", now=at("10:30"))
    project.early_skip = seawall(
        project, "backfill", "shop.orders", "--skip", "--reason", "x", now=at("10:30")
    )
    project.ids = {event["source_id"]: event["event_id"][:8] for event in project.events()}
    project.choices = {
        name: seawall(project, "events", event_id, now=at("10:30")).stdout
        for name, event_id in project.ids.items()
    }
    for source_id in project.ids:
        seawall(project, "resolve", source_id, now=at("11:00")).succeeded()
    project.dbt("run", "--select", "other", now=at("11:30")).succeeded()
    project.dbt("run", "--select", "order_ids", now=at("12:00")).succeeded()
    return project


def run(shop, *arguments, **more):
    return seawall(shop, "backfill", *arguments, now=at("13:00"), **more)


def verify_copy(shop, select, *arguments, **more):
    """Verifies against a table that is made from the source by this query."""
    shop.warehouse.execute("drop table if exists raw.copied", f"create table raw.copied as {select}")
    return run(shop, "shop.orders", "--verify", "--destination", "raw.copied", *arguments, **more)


def differences(result):
    found = result.json()["measures"]
    return {((m["column_name"] or "").lower(), m["measure"]) for m in found if not m["matches"]}


def unverified(shop, now=None):
    digest = seawall(shop, "digest", "-f", "json", now=now or at("13:00")).json()
    return {pause["source_id"]: pause["outcome"] for pause in digest["unverified_backfills"]}


def test_the_window_runs_from_the_last_good_run_to_the_first_one_after_that_read_the_source(shop):
    plan = run(shop, shop.ids["shop.orders"], "-f", "json", "--target", "prod").succeeded().json()
    assert (plan["window_start"], plan["window_end"]) == (at("09:00"), at("12:00"))
    assert list(map(shlex.split, plan["commands"])) == [
        ["dbt", "build", "--select", "source:shop.orders+", "--target", "prod"]
    ]
    assert "to 2031-04-09 10:30 UTC (1h 30m) The pause is still on" in words(shop.ongoing.succeeded().stdout)
    assert (shop.early_skip.exit_code, "has not ended" in shop.early_skip.stderr) == (2, True)
    earlier = run(shop, "shop.orders", "--since", f"{DAY}T08:00+02:00", "-f", "json")
    assert earlier.json()["window_start"] == at("06:00")
    assert "nothing to fill" in run(shop, "shop.unread").succeeded().stdout


@on_duckdb
def test_an_event_offers_the_choices_that_fit_it(shop):
    rename, drop = shop.choices["shop.orders"].lower(), shop.choices["shop.plain"]
    assert "\n  - total " in rename and "\n  + total_usd " in rename
    assert f"seawall resolve {shop.ids['shop.orders']} --as remapped" in rename
    assert "seawall override shop.plain --for 4h" in drop
    assert "remapped" not in drop and "contract bump" not in drop


def test_the_registered_model_is_compared_through_the_rename(shop):
    result = run(shop, "shop.orders", "--verify", "-f", "json").succeeded().json()
    measures = {((m["column_name"] or "").lower(), m["measure"]): m for m in result["measures"]}
    assert result["destination"].lower().endswith("analytics.orders")
    assert (result["time_column"].lower(), result["time_origin"]) == ("loaded_at", "dbt's loaded_at_field")
    assert measures["", "rows"]["source"] == 3
    total = measures["total_usd", "sum"]
    assert (total["destination_column"].lower(), total["matches"]) == ("total", True)
    assert [column["column_name"].lower() for column in result["uncompared"]] == ["note", "created_at"]


def test_only_a_public_columns_numbers_are_shown(shop):
    result = run(shop, "shop.orders", "--verify", "-f", "json").succeeded().json()
    shown = {
        (m["column_name"].lower(), m["measure"]) for m in result["measures"][1:] if m["source"] is not None
    }
    assert {column for column, measure in shown if measure != "non_null"} == {"id"}
    differing = "select total_usd + 5 as total, loaded_at from raw.orders"
    said = "".join(verify_copy(shop, differing, "-f", form).stdout for form in ("table", "json", "csv"))
    said += str(shop.rows("seawall_log_backfills"))
    assert ("DIFFERS" in said, [n for n in ("2.01", "4.01", "7.01", "9.03", "24.03") if n in said]) == (
        True,
        [],
    )


def test_with_values_shows_them_all(shop):
    shown = words(run(shop, "shop.orders", "--verify", "--with-values").succeeded().stdout)
    assert "sum 9.03 9.03 ok" in shown
    assert "sum private private ok" in words(run(shop, "shop.orders", "--verify").stdout)


@pytest.mark.parametrize(
    ("columns", "where", "expected"),
    [
        ("id, score * (1 + 1e-15) as score", "id between 2 and 4", set()),
        ("cast(score as real) as score", "true", set()),
        ("1 as one", "id <> 2", {("", "rows")}),
        (
            "case when id = 3 then total_usd + 0.01 else total_usd end as total, nullif(id, 3) as id, "
            "case when id = 3 then score + 1e-8 else score end as score",
            "true",
            {("total_usd", "sum"), ("score", "sum"), ("id", "sum"), ("id", "non_null")},
        ),
        ("case id when 2 then 1 when 4 then 5 else id end as id", "true", {("id", "min"), ("id", "max")}),
    ],
)
def test_what_counts_as_a_difference(shop, columns, where, expected):
    result = verify_copy(shop, f"select {columns}, loaded_at from raw.orders where {where}", "-f", "json")
    assert (differences(result), result.exit_code) == (expected, 1 if expected else 0)


def test_the_sessions_time_zone_does_not_move_the_window(shop):
    zone = "Asia/Kolkata"
    if shop.warehouse.name == "duckdb":
        shop.set_target("east", settings={"TimeZone": zone})
    else:
        shop.set_target("east")
    result = verify_copy(
        shop,
        "select id, created_at as arrived from raw.orders",
        *("--time-column", "LOADED_AT=arrived", "-t", "east", "-f", "json"),
        PGTZ=zone,
    )
    assert result.succeeded().json()["measures"][0]["source"] == 3


@on_duckdb
def test_a_weak_comparison_says_so(shop):
    whole = words(verify_copy(shop, "select note from raw.orders").succeeded().stdout)
    assert "the whole tables, not the window" in whole
    assert "only counts are compared" in whole
    shop.warehouse.execute("create table raw.plain_copy as select * from raw.plain")
    empty = words(run(shop, "shop.plain", "--verify", "--destination", "raw.plain_copy").succeeded().stdout)
    assert "EMPTY no rows" in empty and "PASSED" not in empty


@on_duckdb
def test_it_works_without_a_manifest(shop):
    plan = run(shop, "shop.orders", "-f", "json", DBT_TARGET_PATH="absent").json()
    assert plan["models"] is None
    assert (plan["needs_backfill"], plan["commands"]) == (False, ["dbt build --select source:shop.orders+"])
    result = run(
        shop, "shop.orders", "--verify", "--destination", "orders", "-f", "json", DBT_TARGET_PATH="absent"
    )
    assert result.succeeded().json()["time_origin"] == "dbt's loaded_at_field"


def test_the_digest_lists_a_failed_check_until_it_is_settled_or_old(shop):
    shop.warehouse.execute("delete from analytics_seawall.seawall_log_backfills")
    assert unverified(shop) == {}

    assert verify_copy(shop, "select * from raw.orders where id < 3").exit_code == 1
    run(shop, "shop.plain", "--skip", "--reason", "it's rebuilt nightly").succeeded()
    assert unverified(shop) == {"shop.orders": "failed"}
    assert unverified(shop, "2031-04-16T12:00") == {"shop.orders": "failed"}
    assert unverified(shop, "2031-04-17") == {}
    assert "Check failed: 3 rows in the source, 1 in" in words(
        seawall(shop, "digest", now=at("13:00")).stdout
    )
    timeline = seawall(shop, "events", shop.ids["shop.plain"]).stdout
    assert "backfill skipped by ann: it's rebuilt nightly" in words(timeline)

    run(shop, "shop.orders", "--verify").succeeded()
    assert unverified(shop) == {}


def verify_against(shop, destination, **more):
    result = run(shop, "shop.orders", "--verify", "--whole-tables", "--destination", destination, **more)
    return result.exit_code, words(result.stderr)


@pytest.mark.parametrize(
    ("destination", "target_path"),
    [("live_ids", "target"), ("inlined", "target"), ("analytics.above", "target"), ("above", "absent")],
)
def test_a_view_is_never_compared_with_its_own_table(shop, destination, target_path):
    exit_code, said = verify_against(shop, destination, DBT_TARGET_PATH=target_path)
    assert (exit_code, "stores no rows and reads shop.orders" in said) == (2, True), said
    assert ("stg_orders" in said, "order_ids" in said) == (target_path == "target",) * 2


def test_only_stored_rows_are_compared(shop):
    shop.warehouse.execute(
        "create view raw.mixed as with orders as (select id from analytics.orders) "
        "select id from orders union select id from raw.orders"
    )
    assert verify_against(shop, "raw.mixed")[0] == 2
    assert verify_against(shop, "over_stored") == (0, "")
    assert verify_against(shop, "over_stored", DBT_TARGET_PATH="absent") == (0, "")


@pytest.mark.parametrize("warehouse", ["postgres"], indirect=True)
def test_a_materialized_view_stores_rows_and_a_function_may_hide_the_table(shop):
    shop.warehouse.execute(
        "create materialized view raw.kept as select id from raw.orders",
        "create function raw.ids() returns setof integer language sql as 'select id from raw.orders'",
        "create view raw.hidden as select id from raw.ids() as id",
        "grant select on raw.kept, raw.hidden to public",
    )
    assert verify_against(shop, "raw.kept") == (0, "")
    exit_code, said = verify_against(shop, "raw.hidden")
    assert (exit_code, "the catalog does not show" in said) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "exit_code", "message"),
    [
        ("shop.plain --verify", 3, "has no `destination`"),
        ("shop.plain --verify --destination stg_plain", 2, "there is nothing to verify"),
        ("shop.orders --verify --destination raw.absent", 3, "cannot be read"),
        ("shop.orders --verify --destination raw.orders", 2, "would always agree"),
        ("shop.orders --verify --destination a.b.c.d", 2, "is not a model's name"),
        ("shop.orders --verify --time-column note", 2, "not a timestamp"),
        ("shop.orders --verify --time-column loded_at", 2, "Did you mean"),
        ("shop.orders --since yesterday", 2, "not an ISO 8601 time"),
        ("shop.orders --skip", 2, "go together"),
    ],
)
@on_duckdb
def test_what_cannot_be_checked_records_nothing(shop, arguments, exit_code, message):
    before = shop.rows("seawall_log_backfills", order_by="attempt")
    result = run(shop, *arguments.split())
    assert (result.exit_code, message in words(result.stderr)) == (exit_code, True), result.stderr
    assert shop.rows("seawall_log_backfills", order_by="attempt") == before
