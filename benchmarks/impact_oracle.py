"""Scores `seawall impact` against what really happens when each source column is dropped or emptied.

Run `dbt run` or `dbt build` on DuckDB first. The experiment works on a copy of the database.
"""

import argparse
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.markdown import markdown_table
from seawall.dbt_project.profiles import load_target
from seawall.lineage.graph import Lineage, load_lineage
from seawall.lineage.impact import find_affected


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Experiment:
    """Runs the compiled SQL directly, and rebuilds a model only when one of its parents has changed."""

    def __init__(self, lineage: Lineage, database: duckdb.DuckDBPyConnection) -> None:
        self.lineage, self.run = lineage, database.execute
        sources = [key for key in lineage.source_ids if lineage.downstream([key])]
        self.models = [
            key
            for key in lineage.downstream(sources)
            if lineage.is_model(key) and lineage.nodes[key]["relation_name"]
        ]
        self.run("set threads = 1")  # so that ties break the same way each time
        self.baseline, self.unsteady = {}, set()
        for key in self.models:
            node = lineage.nodes[key]
            is_view = node["config"]["materialized"] == "view"
            self.run(f"drop {'view' if is_view else 'table'} if exists {node['relation_name']}")
            first, self.baseline[key] = self.build(key), self.build(key)
            if first != self.baseline[key]:
                self.unsteady.add(key)
        for key in (*sources, *self.models):
            self.run(f"create temp table {quoted(key)} as from {self.relation(key)}")
        self.sources = sources

    def relation(self, key: str) -> str:
        return self.lineage.nodes[key]["relation_name"]

    def columns(self, key: str) -> list[str]:
        return [row[0] for row in self.run(f"describe {self.relation(key)}").fetchall()]

    def content(self, key: str) -> tuple:
        rows = self.run(f"select count(*), sum(hash(whole_row)) from {self.relation(key)} as whole_row")
        return rows.fetchone(), self.columns(key)

    def build(self, key: str) -> tuple:
        sql = self.lineage.compiled_sql(self.lineage.nodes[key])
        if sql is None:
            sys.exit(f"{key} has no compiled SQL. Run `dbt run`.")
        self.run(f"create or replace table {self.relation(key)} as (\n{sql}\n)")
        return self.content(key)

    def differs(self, key: str, found: tuple) -> bool:
        usual = self.baseline[key]
        return found[1] != usual[1] or (found != usual and key not in self.unsteady)

    def load(self, key: str, selection: str = "*") -> None:
        """Makes a source or a model anew from the copy that was taken at the start."""
        self.run(f"create or replace table {self.relation(key)} as select {selection} from {quoted(key)}")

    def outcome(self, source: str, selection: str) -> dict[str, str]:
        """Which models are `failed`, `skipped` or `changed` when the source has only these columns."""
        self.load(source, selection)
        states, touched = {source: "changed"}, [source]
        for key in filter(self.lineage.is_model, self.lineage.downstream([source])):
            above = {states.get(parent) for parent in self.lineage.parents[key]}
            if above & {"failed", "skipped"}:
                states[key] = "skipped"
            elif "changed" in above and key not in self.baseline:  # ephemeral
                states[key] = "changed"
            elif "changed" in above:
                touched.append(key)
                try:
                    if self.differs(key, self.build(key)):
                        states[key] = "changed"
                except duckdb.Error:
                    states[key] = "failed"
        for key in touched:
            self.load(key)
        return {key: state for key, state in states.items() if key in self.baseline}

    def cases(self, *, also_empties: bool) -> Iterator[tuple[str, str, set[str], set[str]]]:
        """The comparison's name, the column, the models that were hit, and those that were reported."""
        for source in self.sources:
            print(source, file=sys.stderr)
            names, everything = self.columns(source), set(self.lineage.downstream([source])) & {*self.models}
            for name in names:
                column, label = quoted(name), f"{source}.{name}"
                rows = [r for r in find_affected(self.lineage, source, [name]) if r.unique_id in everything]
                readers = {row.unique_id for row in rows if row.impact != "blocked"}
                dropped = self.outcome(
                    source, f"* exclude ({column})" if len(names) > 1 else "1 as no_column"
                )
                yield "Dropped: failed, skipped or changed", label, {*dropped}, {r.unique_id for r in rows}
                if not also_empties:
                    continue
                emptied = self.outcome(source, f"* replace (if(false, {column}, null) as {column})")
                hit = {key for states in (dropped, emptied) for key in states if states[key] != "skipped"}
                yield "Dropped or emptied: failed or changed, against the readers", label, hit, readers
                yield "The same, against the whole downstream", label, hit, everything


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a dbt project that has been built on DuckDB")
    parser.add_argument("--database", type=Path, help="its DuckDB file, if not the one in its profile")
    parser.add_argument("--drop-only", action="store_true", help="skip the slower half, emptying each column")
    arguments = parser.parse_args()
    lineage = load_lineage(arguments.folder)
    path = (
        arguments.database
        or arguments.folder / load_target(arguments.folder, None, None, None).settings["path"]
    )
    scores: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
    misses = []
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(shutil.copy(path, folder)) as database:
        experiment = Experiment(lineage, database)
        for comparison, column, hit, reported in experiment.cases(also_empties=not arguments.drop_only):
            scores[comparison].append((len(hit), len(reported), len(hit - reported)))
            misses += [f"Missed: {model} for {column}" for model in sorted(hit - reported)]
    rows = []
    for comparison, counts in scores.items():
        hit, reported, missed = map(sum, zip(*counts, strict=True))
        rows.append(
            [comparison, len(counts), hit, reported, missed, f"{(hit - missed) / (reported or 1):.1%}"]
        )
    print(f"{len(experiment.models)} models, of which {len(experiment.unsteady)} differ from run to run.\n")
    print(markdown_table(["Comparison", "Columns", "Hit", "Reported", "Missed", "Precision"], rows))
    if misses:
        sys.exit("\n".join(dict.fromkeys(misses)))


if __name__ == "__main__":
    main()
