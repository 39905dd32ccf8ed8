"""Renames each source column that a model reads, runs `seawall fix`, builds, and compares every model's rows.

It works on a copy of the project, which must have its packages installed and its sources loaded in DuckDB.
The new name has nothing in common with the old, so that no likeness helps.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import zip_longest
from pathlib import Path

import duckdb

from benchmarks.impact_oracle import quoted
from benchmarks.markdown import markdown_table
from benchmarks.scope_oracle import copy_project
from seawall.lineage.graph import Lineage, load_lineage
from tests.support.dbt_process import DbtProcess, DbtResult

FIXED, FLAGGED, CHANGED, BROKEN = "fixed", "fixed with --rename", "CHANGED A MODEL", "DID NOT BUILD"
NEW_NAME = "zq"
Rename = tuple[str, str]
"""A source id and a column."""


class Experiment:
    def __init__(self, folder: Path, database: Path) -> None:
        self.folder, self.database, self.saved = folder, database, folder.with_name("saved")
        self.environment = os.environ | {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "COLUMNS": "500"}
        shutil.rmtree(folder / "dbt_packages" / "seawall")
        self.seawall("init", "--targets", "dev")
        (folder / "contracts" / "registry").mkdir(parents=True, exist_ok=True)
        self.dbt("parse").succeeded()
        self.lineage: Lineage = load_lineage(folder)
        for file in (folder / "contracts" / "registry").iterdir():
            file.unlink()
        entries = (f"- {{source: {name}, slo_tier: 1, owner: producers}}\n" for name in self.lineage.sources)
        (folder / "contracts" / "registry" / "all.yml").write_text("".join(entries))
        self.seawall("sync")
        self.dbt("run").succeeded()
        first = self.contents()
        self.passing = {
            name for name, status in self.build().statuses.items() if status in ("success", "pass")
        }
        self.lineage, self.baseline = load_lineage(folder), self.contents()
        self.unsteady = {key for key in first if first[key] != self.baseline[key]}
        shutil.copytree(folder, self.saved, symlinks=True)

    def dbt(self, *arguments: str) -> DbtResult:
        return DbtProcess([*arguments, "--profiles-dir", "."], self.folder, self.environment).wait()

    def build(self, *selection: str) -> DbtResult:
        return self.dbt("build", *selection, "--exclude", "package:seawall", "resource_type:seed")

    def seawall(self, *arguments: str) -> str:
        command = [sys.executable, "-m", "seawall", *arguments, "--profiles-dir", "."]
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        if done.returncode > 1:
            sys.exit(done.stdout + done.stderr)
        return done.stdout

    def contents(self) -> dict[str, tuple]:
        """By model: its columns and types, and a hash of its rows."""
        models = [n for n in self.lineage.models if n["relation_name"] and n["package_name"] != "seawall"]
        found = {}
        with duckdb.connect(self.database, config={"threads": 1}) as database:
            for node in models:
                try:
                    columns = database.execute(f"describe {node['relation_name']}").fetchall()
                    rows = f"select count(*), sum(hash(whole_row)) from {node['relation_name']} as whole_row"
                    found[node["name"]] = (
                        [column[:2] for column in columns],
                        database.execute(rows).fetchone(),
                    )
                except duckdb.Error:
                    found[node["name"]] = (), None
        return found

    def read_columns(self) -> dict[str, list[Rename]]:
        found = {}
        with duckdb.connect(self.database) as database:
            for source_id, node in self.lineage.sources.items():
                if any(map(self.lineage.is_model, self.lineage.downstream([node["unique_id"]]))):
                    names = [
                        row[0] for row in database.execute(f"describe {node['relation_name']}").fetchall()
                    ]
                    read = (name for name in names if len(self.lineage.trace(node["unique_id"], [name])) > 1)
                    found[source_id] = [(source_id, name) for name in read]
        return found

    def trial(self, renames: list[Rename]) -> dict[Rename, str]:
        shutil.rmtree(self.folder)
        shutil.copytree(self.saved, self.folder, symlinks=True)
        with duckdb.connect(self.database) as database:
            for source_id, old in renames:
                relation = self.lineage.sources[source_id]["relation_name"]
                database.execute(f"alter table {relation} rename column {quoted(old)} to {NEW_NAME}")
        self.dbt("run-operation", "seawall.detect").succeeded()

        said = self.seawall("fix", *(source_id for source_id, _ in renames))
        outcomes = {rename: cause(refusal(said, rename[0])) or FIXED for rename in renames}
        # A user would pass what the command suggests.
        flags = {rename: f"--rename={rename[1]}={NEW_NAME}" for rename in renames}
        if asked := [r for r in renames if flags[r].replace("=", " ", 1) in refusal(said, r[0])]:
            said = self.seawall("fix", *(source_id for source_id, _ in asked), *map(flags.__getitem__, asked))
            outcomes |= {rename: cause(refusal(said, rename[0])) or FLAGGED for rename in asked}

        patched = [rename for rename in renames if outcomes[rename] in (FIXED, FLAGGED)]
        if patched:
            built = self.build("--select", *(f"source:{source_id}+" for source_id, _ in patched))
            contents = self.contents()
            for rename in patched:
                outcomes[rename] = self.fault(rename[0], built, contents) or outcomes[rename]
        return outcomes

    def fault(self, source_id: str, built: DbtResult, contents: dict[str, tuple]) -> str | None:
        below = self.lineage.downstream([self.lineage.sources[source_id]["unique_id"]])
        names = [self.lineage.nodes[key]["name"] for key in below]
        if any(
            built.statuses.get(name) in ("error", "fail", "skipped") for name in names if name in self.passing
        ):
            print(built.output[-3000:], file=sys.stderr)
            return BROKEN
        part = {name: slice(1 if name in self.unsteady else 2) for name in names if name in contents}
        if changed := [name for name, own in part.items() if contents[name][own] != self.baseline[name][own]]:
            print(f"{source_id} changed {', '.join(changed)}", file=sys.stderr)
        return CHANGED if changed else None


def refusal(said: str, source_id: str) -> str:
    found = re.search(rf"(?m)^{re.escape(source_id)} is left alone\n(.*)", said)
    return found[1].strip() if found else ""


def cause(line: str) -> str:
    return re.sub(r"^\S+ \(\S+\) |[.:] .*", "", line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a dbt project with a DuckDB profile")
    parser.add_argument(
        "--together", action="store_true", help="rename one column of every table in each trial"
    )
    parser.add_argument("--trials", type=int, help="stop after so many")
    arguments = parser.parse_args()
    outcomes: dict[Rename, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        database = copy_project(arguments.folder.resolve(), Path(folder, "project"))
        experiment = Experiment(database.parent, database)
        tables = experiment.read_columns().values()
        trials = [[rename] for table in tables for rename in table]
        if arguments.together:
            trials = [list(filter(None, renames)) for renames in zip_longest(*tables)]
        for renames in trials[: arguments.trials]:
            outcomes |= (own := experiment.trial(renames))
            print(
                *(f"{source_id}.{name}: {outcome}" for (source_id, name), outcome in own.items()),
                sep="\n",
                file=sys.stderr,
            )
    print(
        f"{len(outcomes)} of {sum(map(len, tables))} columns, and {len(experiment.baseline)} models,", end=" "
    )
    print(f"of which {len(experiment.unsteady)} differ from run to run and are compared by their columns.\n")
    print(markdown_table(["Outcome", "Columns"], Counter(outcomes.values()).most_common()))
    counts = Counter(outcomes.values())
    sys.exit(bool(counts[CHANGED] or counts[BROKEN] or counts[FIXED] + counts[FLAGGED] < 0.9 * len(outcomes)))


if __name__ == "__main__":
    main()
