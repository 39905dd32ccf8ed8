"""Replays the schema histories as a loader that never drops a column would land them, through real dbt.

The histories have no rows, so the values are made up. Each column has its own, which a rename keeps.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.markdown import markdown_table
from benchmarks.replay.histories import Column, Step, read_steps
from tests.support.project import Project
from tests.support.warehouses import DuckDB

LEAST_PAUSED = LEAST_PRECISION = 0.95
FIRST_ROWS, LATER_ROWS = 300, 100
_TYPES = {
    "int|serial": "bigint",
    "numeric|double|real": "double",
    "bool": "boolean",
    "timestamp|date": "timestamp",
    "json|\\[\\]": "json",
}


def landed_name(name: str) -> str:
    """Fivetran and dlt write names in snake case."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def landed_type(column: Column) -> str:
    return next((landed for pattern, landed in _TYPES.items() if re.search(pattern, column.type)), "varchar")


def value(column: Column, identity: int, keys_repeat: bool) -> str:
    """A foreign key has 25 values, and any other column a new one in each row. A nullable one is 2% null."""
    is_key = keys_repeat and landed_name(column.name).endswith("_id")
    number = f"({identity} * 100000 + {'n % 25' if is_key else 'n'})"
    sql = {
        "bigint": number,
        "double": f"{number} / 100",
        "boolean": "n % 2 = 0",
        "timestamp": f"timestamp '2020-01-01' + to_seconds({number})",
        "json": f"json_object('key', {number})",
        "varchar": f"md5(cast({number} as varchar))",
    }[landed_type(column)]
    return f"case when n % 50 > 0 then {sql} end" if column.nullable else sql


def load(step: Step, columns: list[Column], day: int, keys_repeat: bool) -> str:
    olds = {column.name: column for column in step.before or ()}
    origins = {new: old for old, new in step.renames.items()}
    identities = [landed_name(column.name) for column in (*olds.values(), *columns)]
    values = {}
    for column in columns:
        origin = olds[origins[column.name]] if day > 1 and column.name in origins else column
        identity = identities.index(landed_name(origin.name))
        values[landed_name(column.name)] = value(column._replace(name=origin.name), identity, keys_repeat)
    names, rows = (
        ", ".join(f'"{name}"' for name in values),
        (0, FIRST_ROWS) if day == 1 else (1000, 1000 + LATER_ROWS),
    )
    return (
        f"insert into raw.{step.table} ({names}, _fivetran_synced) "
        f"select {', '.join(values.values())}, '2026-03-0{day}' from range{rows} as ids (n)"
    )


def landed(columns: list[Column] | None) -> dict[str, Column]:
    return {landed_name(column.name): column for column in columns or ()}


def truth(step: Step) -> dict[str, str | None]:
    """Each column that gets no more values, with its new name if it has one."""
    renames = {landed_name(old): landed_name(new) for old, new in step.renames.items()}
    return {name: renames.get(name) for name in landed(step.before) if name not in landed(step.after)}


def replay(steps: list[Step], folder: Path, keys_repeat: bool) -> dict[tuple[str, str], dict[str, object]]:
    project = Project(folder / "project", DuckDB(folder))
    project.set_sources({f"s.{step.table}": {"slo_tier": 1} for step in steps})
    for day in (1, 2):
        statements = []
        for step in steps:
            before, now = landed(step.before), landed(step.before if day == 1 else step.after)
            if day == 1:
                statements.append(f"create table raw.{step.table} (_fivetran_synced timestamptz)")
            statements += (
                f'alter table raw.{step.table} add column "{name}" {landed_type(column)}'
                for name, column in now.items()
                if day == 1 or name not in before
            )
            # A change of type is in the catalog, and is not what this measures.
            columns = [c._replace(type=before.get(name, c).type) for name, c in now.items()]
            statements.append(load(step, columns, day, keys_repeat))
        project.warehouse.execute(*statements)
        project.run_operation("seawall.detect").succeeded()
    project.dbt("run", "--select", "package:seawall").succeeded()
    lost = [event for event in project.events() if event["change_type"] != "column_add"]
    return {(e["source_id"][2:], e["old_column_name"] or e["column_name"]): e for e in lost}


def score(steps: list[Step], events: dict[tuple[str, str], dict[str, object]]) -> Counter[str]:
    wanted = {(step.table, old): new for step in steps for old, new in truth(step).items()}
    counts = Counter(lost=len(wanted), renames=sum(map(bool, wanted.values())))
    for key, event in events.items():
        counts["paused" if key in wanted else "invented"] += bool(event["is_pausing"])
        if event["change_type"] == "column_rename":
            is_right = wanted.get(key) == event["column_name"]
            counts.update(named=1, right=is_right)
            if not is_right:
                print(f"Not a rename: {key[0]}: {event['summary']}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("../shared/schema-histories"))
    steps = [
        replace(step, table=step.table.replace("-", "_"))
        for step in read_steps(parser.parse_args().folder)
        if step.before and step.after
    ]
    # The steps that lose a column, and as many that only gain one.
    losing = [step for step in steps if truth(step)]
    gaining = [
        step for step in steps if not truth(step) and landed(step.after).keys() - landed(step.before).keys()
    ]
    steps, results = losing + gaining[: len(losing)], {}
    for name, keys_repeat in {"Foreign keys repeat": True, "No value repeats": False}.items():
        with tempfile.TemporaryDirectory() as folder:
            results[name] = score(steps, replay(steps, Path(folder), keys_repeat))
    rows = [
        (
            name,
            f"{c['paused']} of {c['lost']}",
            c["invented"],
            f"{c['right']} of {c['renames']}",
            f"{c['right'] / c['named']:.2f}",
        )
        for name, c in results.items()
    ]
    print(f"{len(steps)} tables\n")
    print(
        markdown_table(["Values", "Paused at the first load", "Invented", "Renames named", "Precision"], rows)
    )
    usual = results["Foreign keys repeat"]
    is_met = (
        usual["paused"] >= LEAST_PAUSED * usual["lost"] and usual["right"] >= LEAST_PRECISION * usual["named"]
    )
    sys.exit(0 if is_met and not usual["invented"] else 1)


if __name__ == "__main__":
    main()
