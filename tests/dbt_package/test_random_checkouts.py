"""Seeded random changes, checkouts, selectors, retries and overlaps. Two promises hold after every step.

1. While a change calls for a pause, no model builds on the changed table.
2. Only evidence or a person ends an event.
"""

import os
from dataclasses import dataclass
from random import Random

import pytest

from tests.support.running import seawall

SEEDS = [int(seed) for seed in os.environ.get("SEAWALL_TEST_SEEDS", "1").split(",")]
# Only on Postgres can runs overlap. DuckDB joins in when someone asks for seeds.
ENGINES = ["duckdb", "postgres"] if "SEAWALL_TEST_SEEDS" in os.environ else ["postgres"]
STEPS = 16
FULL_SCALE = 9
TIER_1 = {"slo_tier": 1}
# How a checkout declares a table: its dbt source's name and its entry, or None for not at all.
WAYS = {
    "main": ("shop", TIER_1),
    "renamed": ("store", TIER_1),
    "ignoring": ("shop", TIER_1 | {"ignore_columns": ["fee"]}),
    "unregistered": ("shop", {}),
    "switched_off": ("shop", {"enabled": False}),
    "lacking": None,
}
STRICT, SILENT = {"main", "renamed"}, {"switched_off", "lacking"}


@dataclass
class Table:
    name: str
    scale: int = FULL_SCALE
    accepted_scale: int = FULL_SCALE
    # Whether the entry that was declared last pauses. None after an overlap, which may have gone either way.
    is_strict: bool | None = True
    is_paused: bool = False
    is_seen: bool = True

    def is_broken(self):
        return self.scale != self.accepted_scale


class Checkout:
    def __init__(self, project, name):
        self.project, self.name, self.ways, self.can_retry = project, name, {}, False

    def deploy(self, ways):
        self.ways, sources = ways, {}
        for table, way in ways.items():
            read = f"raw.{table}"
            if WAYS[way]:
                sources[f"{WAYS[way][0]}.{table}"] = WAYS[way][1]
                read = f"{{{{ source('{WAYS[way][0]}', '{table}') }}}}"
            staging = f"{self.name}_{table}"
            self.project.set_models(
                **{
                    staging: f"{{{{ config(materialized='ephemeral') }}}} select * from {read}",
                    f"{staging}_mart": f"select * from {{{{ ref('{staging}') }}}}",
                    f"{staging}_by_name": f"select * from {{{{ var('schema', 'raw') }}}}.{table}",
                }
            )
        self.project.set_sources(sources)

    def statuses(self, result, table):
        return {
            status
            for name, status in result.statuses.items()
            if name.startswith(f"{self.name}_{table.name}_")
        }


def change(project, table, rng):
    """Narrows the table or puts it back. Returns whether it did."""
    scale = rng.choice([table.scale, table.scale, table.scale - 1, table.accepted_scale])
    if scale == table.scale or scale < 0:
        return False
    project.warehouse.execute(f"alter table raw.{table.name} alter fee type decimal({8 + scale},{scale})")
    table.scale, table.is_seen = scale, False
    return True


def unresolved(project):
    tables = {row["source_id"]: row["table_name"].lower() for row in project.rows("source_registry")}
    events = project.rows("drift_events")
    return {
        event["event_id"]: (tables[event["source_id"]], event["source_id"])
        for event in events
        if not event["resolution"]
    }


def judge(table, runs, story):
    """Promise 1 for each run, and that a sound table is not held by a run that watches it."""
    ways = [checkout.ways[table.name] for checkout, _ in runs]
    for (checkout, result), way in zip(runs, ways, strict=True):
        is_strict = way in STRICT or (way in SILENT and table.is_strict and len(runs) == 1)
        statuses = checkout.statuses(result, table)
        if table.is_broken() and (table.is_paused or is_strict):
            assert "success" not in statuses, f"{table} leaked:\n{story}\n{result.output}"
        elif not table.is_broken() and way in STRICT and len(runs) == 1:
            assert statuses <= {"success"}, f"{table} was held:\n{story}\n{result.output}"

    declared = [way in STRICT for way in ways if way not in SILENT]
    if declared:
        table.is_strict = declared[0] if len(set(declared)) == 1 else None
    if any(declared) or (table.is_strict and not declared):
        table.is_paused, table.is_seen = table.is_broken(), True
    elif not table.is_broken():
        table.is_paused = False


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("project", ENGINES, indirect=True)
def test_no_model_builds_on_a_change_and_no_event_ends_without_cause(project, new_project, seed):
    rng = Random(f"{seed} {project.warehouse.name}")
    tables = [Table(f"t{number}") for number in range(8)]
    checkouts = [Checkout(project, "a"), Checkout(new_project(project.warehouse), "b")]
    for table in tables:
        project.warehouse.execute(
            f"create table raw.{table.name} (id integer, fee decimal({8 + FULL_SCALE},{FULL_SCALE}))"
        )
    checkouts[0].deploy({table.name: "main" for table in tables})
    project.dbt("run").succeeded()

    story, held_count = [], 0
    for step in range(STEPS):
        before = unresolved(project)
        for table in tables:
            change(project, table, rng)
        has_evidence = {table.name for table in tables if not table.is_seen}

        can_overlap = project.warehouse.name == "postgres"
        running = rng.sample(checkouts, 2 if can_overlap and rng.random() < 0.4 else 1)
        started = []
        for checkout in running:
            if checkout.can_retry and rng.random() < 0.3:
                command = ["retry"]
            else:
                checkout.deploy({table.name: rng.choice(["main", *WAYS]) for table in tables})
                some = [
                    f"{checkout.name}_{table.name}_{rng.choice(['mart', 'by_name'])}"
                    for table in rng.sample(tables, 5)
                ]
                command = [
                    rng.choice(["run", "build"]),
                    *rng.choice([["--select", *some], ["--exclude", "package:seawall"]]),
                ]
            story.append(
                f"{step}: {checkout.name} {command} {checkout.ways} {[table.scale for table in tables]}"
            )
            started.append(checkout.project.start_dbt(*command))
        runs = [(checkout, run.wait()) for checkout, run in zip(running, started, strict=True)]
        for checkout, result in runs:
            assert result.exit_code in (0, 1), result.output
            checkout.can_retry = result.exit_code == 1
            held_count += list(result.statuses.values()).count("error")
        for table in tables:
            judge(table, runs, "\n".join(story))

        after = unresolved(project)
        ended = {table for event_id, (table, _) in before.items() if event_id not in after}
        assert ended <= has_evidence, "\n".join(story)
        assert {table.name for table in tables if table.is_paused} <= {table for table, _ in after.values()}

        table = rng.choice(tables)
        for event_id, (name, _) in after.items():
            if name == table.name and table.is_seen:
                seawall(project, "resolve", event_id).succeeded()
                table.accepted_scale, table.is_paused = table.scale, False
                story.append(f"{step}: accepted {name}")
    assert held_count > STEPS
