"""Replays a folder of Postgres migrations, and compares the result with the catalog that Postgres recorded.

Exits with 1 if under 99.5% of columns match, a difference or a breaking step passes silently, or the replay
takes more than 1.5 times the CPU of sqlglot's parse.
"""

import argparse
import gzip
import json
import logging
import sys
import time
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import sqlglot

from benchmarks.markdown import markdown_table
from seawall.core.types import keeps_every_value, parse_type, split_type
from seawall.producers.migrations.history import read_statements
from seawall.producers.replay.running import replay

LEAST_MATCHING = 0.995
MOST_TIME = 1.5
TIMINGS = 5


def plain_type(text):
    """The recorded catalog has an enum's name without its labels."""
    own_name, name, parameters, shape = split_type(text or "unknown")
    return (own_name, None, shape) if own_name else (name.rpartition(".")[2], parameters, shape)


def replayed_columns(schema):
    return {
        (table.namespace, table.name, column.name): column
        for table in schema.tables
        for column in table.columns
        if column.is_nullable is not None  # The recorded catalog has no views.
    }


def agrees(column, recorded):
    if not column or not recorded:
        return False
    is_same_type = plain_type(column.data_type) == plain_type(recorded["type"])
    return is_same_type and column.is_nullable == recorded["nullable"]


def is_unverified(schema, table):
    return any(doubt.tables is None or table.lower() in doubt.tables for doubt in schema.unverified)


def statements_through(statements, migration):
    """None if the migration has no statements."""
    later = len(list(takewhile(lambda s: migration not in s.place.path, reversed(statements))))
    return statements[: len(statements) - later] or None


def is_breaking(change):
    if change["change"] != "type_change":
        return change["change"] in ("column_drop", "column_rename")
    return not keeps_every_value(*(parse_type(change[side], "postgres") for side in ("old_type", "new_type")))


def step_outcomes(statements, steps):
    """For each true drop, rename and narrowing: whether the replay up to its migration shows it."""
    for step in steps:
        schema = None
        for table in step["tables"]:
            changes = [change for change in table["truth"] if is_breaking(change)]
            if table["after"] is None:
                changes = [{"change": "table_drop", "column": ""}]
            elif table["renamed_from"]:
                changes.append({"change": "table_rename", "column": ""})
            for change in changes:
                schema = schema or replay(statements_through(statements, step["migration"]) or [], "postgres")
                outcome = "unverified" if is_unverified(schema, table["table"]) else "silent"
                label = f"{step['migration']}: {change['change']} {table['table']}.{change['column']}"
                yield ("seen" if is_shown(schema, table, change) else outcome), label


def is_shown(schema, recorded, change):
    key = recorded["schema"], recorded["table"]
    table = next((table for table in schema.tables if (table.namespace, table.name) == key), None)
    if change["change"] == "table_drop":
        return not table and recorded["table"].lower() in schema.dropped_tables
    if not table:
        return False
    if change["change"] == "table_rename":
        return any(name in str(recorded["renamed_from"]) for name in table.former_names)
    column = next((column for column in table.columns if column.name == change["column"]), None)
    after = next((column for column in recorded["after"] if column["name"] == change["column"]), None)
    if change["change"] == "column_drop":
        return change["column"] in table.dropped_columns and bool(column) == bool(after)
    if change["change"] == "column_rename":
        return bool(column) and change["old_column"] in column.former_names
    return agrees(column, after)


def least_cpu(*works):
    """They take turns, so that a busy moment slows each alike."""

    def once(work):
        start = time.process_time()
        work()
        return time.process_time() - start

    rounds = [[once(work) for work in works] for _ in range(TIMINGS)]
    return map(min, zip(*rounds, strict=True))


def parse_only(statements):
    for statement in statements:
        with suppress(sqlglot.errors.SqlglotError):
            sqlglot.parse_one(statement.text, read="postgres")


def read_text(path):
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()


def measure(folder, catalog_path):
    """A row of the report, and what falls short."""
    final = json.loads(read_text(catalog_path))
    statements = read_statements(folder, "postgres")
    schema = replay(statements, "postgres")
    ours = replayed_columns(schema)
    theirs = {(t["schema"], t["table"], c["name"]): c for t in final["tables"] for c in t["columns"]}
    keys = ours.keys() | theirs.keys()
    different = sorted(key for key in keys if not agrees(ours.get(key), theirs.get(key)))
    silent = [key for key in different if not is_unverified(schema, key[1])]

    steps_path = catalog_path.with_name(catalog_path.name.replace("final.json", "steps.jsonl"))
    has_steps = steps_path != catalog_path and steps_path.exists()
    steps = [json.loads(line) for line in read_text(steps_path).splitlines()] if has_steps else []
    outcomes = list(step_outcomes(statements, steps))

    replaying, parsing = least_cpu(
        lambda: replay(read_statements(folder, "postgres"), "postgres"), lambda: parse_only(statements)
    )
    share = 1 - len(different) / len(keys)
    faults = [f"differs silently: {'.'.join(key)}" for key in silent]
    faults += [f"passes silently: {label}" for outcome, label in outcomes if outcome == "silent"]
    faults += [f"only {share:.2%} of columns match"] * (share < LEAST_MATCHING)
    faults += [f"takes {replaying / parsing:.2f} times the parse"] * (replaying > MOST_TIME * parsing)
    row = [
        catalog_path.name.partition(".")[0],
        f"{len(statements):,}",
        f"{len(keys) - len(different):,} of {len(keys):,} ({share:.1%})",
        len(silent),
        f"{sum(outcome == 'seen' for outcome, _ in outcomes)} of {len(outcomes)}"
        if has_steps
        else "no steps",
        len(schema.unverified),
        f"{replaying:.3f} s",
        f"{parsing:.3f} s",
        f"{replaying / parsing:.2f}",
    ]
    notes = [
        f"{u.place}: {u.reason} ({', '.join(sorted(u.tables or ['any'])[:5])})" for u in schema.unverified
    ]
    return row, notes, faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="FOLDER CATALOG",
        help="a history's folder and its APP.final.json.gz; APP.steps.jsonl.gz is read from beside it",
    )
    paths = parser.parse_args().paths
    if len(paths) % 2 or not all(path.exists() for path in paths):
        parser.error("give pairs of an existing folder and its final catalog")
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    results = [measure(folder, catalog) for folder, catalog in zip(paths[::2], paths[1::2], strict=True)]
    header = ["History", "Statements", "Columns matching", "Silent differences", "Breaking changes seen"]
    header += ["Unverified", "Read and replay", "sqlglot's parse", "Ratio"]
    print(markdown_table(header, [row for row, _, _ in results]))
    for row, notes, faults in results:
        for line in [*(f"unverified: {note}" for note in notes), *faults]:
            print(f"{row[0]}: {line}")
    return int(any(faults for _, _, faults in results))


if __name__ == "__main__":
    sys.exit(main())
