"""A log that a released Seawall wrote opens whole, with its pauses, events, times and ids."""

from types import SimpleNamespace

import pytest

from seawall.warehouse.record import LOG_FORMAT_VERSION
from tests.support.release import install
from tests.support.running import seawall
from tests.support.stories import contract, time_of
from tests.support.warehouses import SEAWALL_SCHEMA

TIER_1 = {"slo_tier": 1, "owner": "shop"}
GATES = [{"name": "id_not_null", "mode": "block"}, {"name": "kind_accepted_values", "mode": "block"}]
SOURCES = {
    "shop.narrowed": TIER_1 | contract("1.0", id="integer", fee="decimal(10,2)"),
    "shop.accepted": TIER_1,
    "shop.remapped": TIER_1,
    "shop.overridden": TIER_1,
    "shop.failing": TIER_1 | {"quality_gates": GATES},
    "shop.steady": TIER_1 | {"quality_gates": GATES},
    "shop.removed": TIER_1,
}
NAMES = [source_id.removeprefix("shop.") for source_id in SOURCES]
VIEWS = ["drift_events", "drift_digest", "source_registry", "schema_snapshots", "contracts", "remaps"]


def contents(project, names):
    return {name: sorted(project.rows(name), key=str) for name in names}


def log_tables(project):
    query = f"select table_name from information_schema.tables where lower(table_schema) = '{SEAWALL_SCHEMA}'"
    names = (row["table_name"].lower() for row in project.warehouse.rows(query))
    return [name for name in names if name.startswith("seawall_log_")]


def events_by_cli(project):
    return seawall(project, "events", "--format", "json", now=str(time_of(3))).succeeded().json()


@pytest.fixture(
    scope="module",
    params=[("duckdb", 1), ("postgres", 2), ("snowflake", 1), ("dbt2", 4)],
    ids=str,
)
def upgraded(request, new_warehouse, new_project):
    """On dbt 2, the old log is dbt-core's."""
    warehouse = new_warehouse(request.param[0])
    project = new_project(warehouse)
    seen = SimpleNamespace(project=project, format=request.param[1])
    project.is_on_dbt2 = False
    install(project, seen.format)
    for name in NAMES:
        warehouse.execute(
            f"create table raw.{name} (id integer, fee decimal(10,2), kind text)",
            f"insert into raw.{name} values (1, 2.75, 'a')",
        )
    project.set_sources(SOURCES)
    project.set_models(
        **{name: f"select id from {{{{ seawall.source('shop', '{name}') }}}}" for name in NAMES[:-1]}
    )
    project.dbt("run", now=time_of(0)).succeeded()
    warehouse.execute(
        *(
            f"alter table raw.{name} drop column fee"
            for name in ("narrowed", "accepted", "overridden", "removed")
        ),
        "alter table raw.remapped rename column fee to charge",
        "insert into raw.failing values (null, 1, 'a')",
    )
    project.dbt("run", "--exclude", "package:seawall", now=time_of(1))
    project.write(
        "macros/respond.sql",
        """{% macro respond_all() %}
        {% do seawall.ack(source_id='shop.narrowed', note='asked') %}
        {% do seawall.resolve(source_id='shop.accepted') %}
        {% do seawall.resolve(source_id='shop.remapped', resolution='remapped') %}
        {% do seawall.override(source_id='shop.overridden', duration='4h', reason='close') %}
        {% endmacro %}""",
    )
    project.run_operation("respond_all", now=time_of(2)).succeeded()
    project.set_sources({key: entry for key, entry in SOURCES.items() if key != "shop.removed"})
    seen.old_run = project.dbt("run", now=time_of(3))
    seen.old_log, seen.old_views = contents(project, log_tables(project)), contents(project, VIEWS)

    install(project)
    project.is_on_dbt2 = warehouse.is_on_dbt2
    seen.before_dbt = events_by_cli(project)
    seen.digest = seawall(project, "digest", now=str(time_of(3)))
    project.dbt("run", "--empty", "--select", "drift_events", "remapped", now=time_of(3)).succeeded()
    seen.untouched_log = contents(project, log_tables(project))
    seen.new_run = project.dbt("run", now=time_of(3))
    seen.new_log, seen.new_views = contents(project, seen.old_log), contents(project, VIEWS)
    return seen


def test_every_row_of_the_log_is_kept(upgraded):
    assert [row["format_version"] for row in upgraded.project.rows("seawall_log_format")] == [
        upgraded.format,
        LOG_FORMAT_VERSION,
    ]
    for name, rows in upgraded.old_log.items():
        kept = [{key: row[key] for key in rows[0]} for row in upgraded.new_log[name] if rows]
        assert [row for row in rows if row not in kept] == [], name


def test_the_views_tell_the_same_story(upgraded):
    resolutions = sorted(event["resolution"] or "" for event in upgraded.old_views["drift_events"])
    removed = "unwatched" if upgraded.format == 1 else ""
    assert resolutions == sorted(["", "", "", "accepted", "remapped", removed])
    for name in VIEWS:
        old, new = (
            [row | {"updated_at": None} for row in views[name]]
            for views in (upgraded.old_views, upgraded.new_views)
        )
        assert new == old, name


def test_the_same_models_are_held(upgraded):
    assert {name for name, status in upgraded.old_run.statuses.items() if status != "success"} == {
        "narrowed",
        "failing",
    }
    assert {name: upgraded.new_run.statuses[name] for name in NAMES[:-1]} == {
        name: upgraded.old_run.statuses[name] for name in NAMES[:-1]
    }
    assert f"no new change, {2 if upgraded.format == 1 else 3} sources paused" in upgraded.new_run.output


def test_it_opens_before_dbt_has_migrated_it(upgraded):
    assert upgraded.untouched_log == upgraded.old_log
    assert "shop.narrowed" in upgraded.digest.succeeded().stdout
    assert upgraded.before_dbt == events_by_cli(upgraded.project)
