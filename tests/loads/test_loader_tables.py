"""Tables built by hand as the docs of Fivetran and Airbyte describe them, and others with a loaded_at_field.

Neither loader runs here. A source for each case, and a dbt run after each of four loads.
"""

import json
from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.support.stories import describe, time_of

pytestmark = pytest.mark.dbt2

FIVETRAN = "_fivetran_synced timestamptz, _fivetran_deleted boolean"
AIRBYTE = "_airbyte_extracted_at timestamptz, _airbyte_meta {json}, _ab_cdc_deleted_at timestamptz"
OWN = "loaded_at timestamp"


def at(load, seconds=0):
    return f"{time_of(load) - timedelta(minutes=5, seconds=-seconds)}"


def insert(load, marker, count=120, first=0, **values):
    """Each of `values` is SQL, in which `n` is the row's id."""
    values = {"id": "n", "amount": "n % 90"} | marker(load) | values
    ids = ", ".join(f"({load * 1000 + number})" for number in range(first, first + count))
    rows = f"select {', '.join(values.values())} from (values {ids}) as ids (n)"
    return f"insert into {{t}} ({', '.join(values)}) {rows}"


def synced(load, seconds=0):
    return {"_fivetran_synced": f"cast('{at(load, seconds)}+00:00' as timestamptz)"}


def extracted(load, field=None, reason="DESTINATION_TYPECAST_ERROR"):
    changes = [{"field": field, "change": "NULLED", "reason": reason}] if field else []
    meta = json.dumps({"sync_id": load, "changes": changes})
    return {
        "_airbyte_extracted_at": f"cast('{at(load)}+00:00' as timestamptz)",
        "_airbyte_meta": f"JSON('{meta}')",
    }


def own(load):
    return {"loaded_at": f"cast('{at(load)}' as timestamp)"}


def later(load):
    return synced(load, 30)


SECOND_SYNC = synced(1)["_fivetran_synced"]
ADD = "alter table {t} add column total integer"
MOSTLY = "case when n % 60 > 0 then n end"
RARELY = "case when n % 10 = 0 then n end"
NULL = "cast(null as integer)"


def case(columns, *loads, events=(), entry=None, **config):
    return SimpleNamespace(
        columns=columns, loads=loads, events=sorted(events), entry=entry or {}, config=config
    )


def plain_drop(marker=synced):
    return [insert(0, marker, amount=MOSTLY)], [insert(1, marker, amount=NULL)]


DROPPED = ["column_drop amount: paused"]
RENAMED = ["column_add total: auto_migrated", "column_rename amount>total: paused"]
CASES = {
    "dropped": case(FIVETRAN, *plain_drop(), events=DROPPED),
    "after_filled_rows": case(
        FIVETRAN,
        [insert(0, synced)],
        [insert(1, synced), insert(1, later, 100, 500, amount=NULL)],
        events=DROPPED,
    ),
    "deleted_rows_keep_values": case(
        FIVETRAN,
        [insert(0, synced)],
        [insert(1, synced, amount=NULL), insert(1, later, 30, 500, _fivetran_deleted="true")],
        events=DROPPED,
    ),
    "deleted_rows_lose_values": case(
        AIRBYTE,
        [insert(0, extracted)],
        [insert(1, extracted, amount=NULL, _ab_cdc_deleted_at=SECOND_SYNC)],
    ),
    "moved_in_place": case(
        FIVETRAN, [insert(0, synced)], [ADD, "update {t} set total = amount, amount = null"], events=RENAMED
    ),
    "written_twice": case(
        FIVETRAN,
        [insert(0, synced)],
        [ADD, insert(1, synced, total="n % 90")],
        [insert(2, synced, amount=NULL, total="n % 90")],
        events=RENAMED,
    ),
    "undone": case(
        FIVETRAN,
        [insert(0, synced)],
        [ADD, insert(1, synced, amount=NULL, total="n % 90")],
        [insert(2, synced)],
        events=["column_add total: auto_migrated", "column_rename amount>total: reverted"],
    ),
    "a_few_renamed": case(
        FIVETRAN,
        [insert(0, synced)],
        [ADD, insert(1, synced, 900), insert(1, synced, 25, 900, amount=NULL, total="n % 90")],
        events=RENAMED,
    ),
    "younger_than_its_table": case(
        FIVETRAN,
        [insert(-1, synced, 400, amount=NULL), insert(0, synced)],
        [insert(1, synced, amount=NULL)],
        events=DROPPED,
    ),
    "begun_inside_a_load": case(
        FIVETRAN,
        [insert(0, synced)],
        [insert(1, synced, 900, amount="case when n < 1009 then n end")],
        [insert(2, synced, amount=NULL)],
        events=DROPPED,
    ),
    "marker_retyped": case(
        FIVETRAN,
        *plain_drop(),
        ["alter table {t} alter column _fivetran_synced type timestamp"],
        events=[*DROPPED, "type_change _fivetran_synced: paused"],
    ),
    "unrelated_column": case(
        FIVETRAN,
        [insert(0, synced)],
        [ADD, insert(1, synced, total="n")],
        [insert(2, synced, amount=NULL, total="n")],
        events=["column_add total: auto_migrated", *DROPPED],
    ),
    "then_really_dropped": case(
        FIVETRAN,
        *plain_drop(),
        ["alter table {t} drop column amount"],
        events=[*DROPPED, "column_drop amount: superseded"],
    ),
    "accepted": case(
        FIVETRAN,
        *plain_drop(),
        [insert(2, synced, amount=NULL)],
        [insert(3, synced, amount=NULL)],
        events=["column_drop amount: accepted"],
    ),
    "back_and_gone_again": case(
        FIVETRAN,
        *plain_drop(),
        [insert(2, synced)],
        [insert(3, synced, amount=NULL)],
        events=[*DROPPED, "column_drop amount: reverted"],
    ),
    "one_stray_value": case(
        FIVETRAN, *plain_drop(), [insert(2, synced, amount="case when n = 2001 then 1 end")], events=DROPPED
    ),
    "gone_before": case(
        FIVETRAN, [insert(-1, synced), insert(0, synced, amount=NULL)], [insert(1, synced, amount=NULL)]
    ),
    "sparse": case(FIVETRAN, [insert(0, synced, amount=RARELY)], [insert(1, synced, 400, amount=NULL)]),
    "comes_and_goes": case(
        FIVETRAN,
        [insert(-2, synced), insert(-1, synced, amount=NULL), insert(0, synced)],
        [insert(1, synced, amount=NULL)],
    ),
    "filled_late": case(
        FIVETRAN,
        [insert(-1, synced), insert(0, synced), insert(0, synced, 120, 500, amount=NULL)],
        [
            f"update {{t}} set amount = 1, _fivetran_synced = {SECOND_SYNC} where amount is null",
            insert(1, synced, amount=NULL),
        ],
        [insert(2, synced, amount=NULL)],
    ),
    "bookkeeping": case(
        FIVETRAN,
        [insert(0, synced)],
        ["alter table {t} add column _fivetran_active boolean", insert(1, synced)],
    ),
    "typecast": case(
        AIRBYTE,
        [insert(0, extracted)],
        [insert(1, lambda load: extracted(load, "Amount"), amount=NULL)],
        events=["type_change amount: paused"],
    ),
    "always_some_typecasts": case(
        AIRBYTE,
        *(
            [insert(n, extracted), insert(n, lambda load: extracted(load, "amount"), 2, 500, amount=NULL)]
            for n in range(2)
        ),
    ),
    "too_large_a_value": case(
        AIRBYTE,
        [insert(0, extracted)],
        [
            insert(1, extracted),
            insert(
                1, lambda n: extracted(n, "amount", "DESTINATION_FIELD_SIZE_LIMITATION"), 2, 500, amount=NULL
            ),
        ],
    ),
    "own_column": case(OWN, *plain_drop(own), events=DROPPED, loaded_at_field="loaded_at"),
    "own_expression": case(
        OWN, *plain_drop(own), events=DROPPED, loaded_at_field="coalesce(loaded_at, loaded_at)"
    ),
    "own_text": case(
        "loaded_at varchar",
        [insert(0, own, amount=MOSTLY), "insert into {t} values (0, 0, '')"],
        [insert(1, own, amount=NULL)],
        events=DROPPED,
        loaded_at_field="loaded_at::timestamp",
    ),
    "far_ahead": case(
        OWN,
        [insert(0, own), "insert into {t} values (0, 0, cast('2999-01-01' as timestamp))"],
        [insert(1, own, amount=NULL)],
        events=DROPPED,
        loaded_at_field="loaded_at",
    ),
    "filled_where_they_stand": case(
        OWN,
        *plain_drop(own),
        ["update {t} set amount = 1"],
        events=["column_drop amount: reverted"],
        loaded_at_field="loaded_at",
    ),
    "no_marker": case(OWN, *plain_drop(own)),
    "by_policy": case(
        FIVETRAN,
        *plain_drop(),
        events=["column_drop amount: open"],
        entry={"on_column_drop": "alert_continue"},
    ),
    "ignored": case(FIVETRAN, *plain_drop(), entry={"ignore_columns": ["amo*"]}),
    "switched_off": case(FIVETRAN, *plain_drop(), entry={"watch_loads": False}),
    "tier_3": case(FIVETRAN, *plain_drop(), entry={"slo_tier": 3}),
    "switched_on": case(
        FIVETRAN,
        *plain_drop(),
        events=DROPPED,
        entry={"slo_tier": 3, "watch_loads": True, "on_column_drop": "pause_and_alert"},
    ),
    "gated": case(
        FIVETRAN,
        *plain_drop(),
        events=DROPPED,
        entry={
            "load_time_column": "_fivetran_synced",
            "gate_window": "3 minutes",
            "quality_gates": [{"name": "row_count", "max": 1}],
        },
    ),
}
ON_THE_EMULATOR = ("dropped", "written_twice", "typecast", "own_expression", "filled_late", "accepted")


def cases_of(warehouse):
    return {name: CASES[name] for name in (ON_THE_EMULATOR if warehouse.name == "snowflake" else CASES)}


def spelt(sql, name, warehouse):
    is_snowflake = warehouse.name == "snowflake"
    sql = sql.replace("{t}", f"raw.{name}").replace("{json}", "variant" if is_snowflake else "json")
    return sql.replace("JSON('", "parse_json('" if is_snowflake else "(json '")


@pytest.fixture(scope="module")
def story(warehouse, new_project):
    project, cases = new_project(warehouse), cases_of(warehouse)
    tables = [
        {"name": name, "config": one.config | {"meta": {"seawall": {"slo_tier": 1} | one.entry}}}
        for name, one in cases.items()
    ]
    project.set_sources([{"name": "s", "tables": tables}])
    project.set_models(
        dropped="select id, amount from {{ source('s', 'dropped') }}",
        mart="select sum(amount) as amount from {{ ref('dropped') }}",
        others="".join(f"-- {{{{ source('s', '{name}') }}}}\n" for name in cases) + "select 1 as one",
    )
    warehouse.execute(
        *(
            spelt(f"create table {{t}} (id integer, amount integer, {one.columns})", name, warehouse)
            for name, one in cases.items()
        )
    )
    runs, models = [], ["run", "--exclude", "package:seawall"]
    # The last is a poll, which has no model to wait for.
    for number, command in enumerate([["run"], models, models, ["run-operation", "seawall.detect"]]):
        loads = [
            (name, sql)
            for name, one in cases.items()
            for load in one.loads[number : number + 1]
            for sql in load
        ]
        warehouse.execute(*(spelt(sql, name, warehouse) for name, sql in loads))
        if number == 2:
            project.run_operation("seawall.resolve", source_id="s.accepted", now=time_of(1)).succeeded()
        runs.append(project.dbt(*command, now=time_of(number)))
    return SimpleNamespace(project=project, warehouse=warehouse, runs=runs)


def test_each_source_gets_exactly_its_events(story):
    found = {name: [] for name in cases_of(story.warehouse)}
    for event in story.project.events():
        found[event["source_id"][2:]].append(describe(event))
    assert {name: sorted(events) for name, events in found.items()} == {
        name: one.events for name, one in cases_of(story.warehouse).items()
    }


def test_no_model_gets_a_null(story):
    assert [run.statuses["mart"] for run in story.runs[:3]] == ["success", "skipped", "skipped"]
    assert story.warehouse.value("select count(*) from analytics.dropped") == 120


def test_each_event_gives_its_evidence(story):
    hints = {event["source_id"]: event["hint"].lower() for event in story.project.events() if event["hint"]}
    assert (
        hints["s.dropped"]
        == "amount is null in all 120 rows loaded since 2026-03-02 09:05 utc; it was 2% before."
    )
    assert hints["s.own_expression"].endswith("since 2026-03-02 09:05; it was 2% before.")
    assert hints["s.typecast"] == (
        "amount is null in 120 of 120 rows loaded since 2026-03-02 09:05 utc, "
        "as _airbyte_meta says that its value did not fit."
    )


def test_the_event_dates_from_the_last_scan_that_had_values(story):
    (event,) = story.project.events("s.dropped")
    assert (event["last_unchanged_at"], event["detected_at"]) == (time_of(0), time_of(1))
