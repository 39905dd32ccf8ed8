"""Scores `pause_scope: readers` against what really happens when each source column is changed.

Each column is dropped, renamed, and given another type and other values. dbt compiles the models again,
the gate's macro judges them, and DuckDB builds them. The experiment works on a copy of the project,
which must have its packages installed and its sources loaded in DuckDB.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

import duckdb
import yaml
from dbt.adapters.factory import get_adapter_by_type
from dbt.cli.main import dbtRunner
from dbt.compilation import Compiler
from dbt.context.providers import generate_runtime_macro_context
from dbt_common.exceptions import DbtRuntimeError

from benchmarks.impact_oracle import Experiment, quoted
from benchmarks.markdown import markdown_table
from seawall.dbt_project.profiles import load_target
from seawall.lineage.graph import load_lineage
from tests.support.checkout import copy_dbt_package

CHANGES = ("column_drop", "column_rename", "type_change")
COUNTS = ("Changes", "Downstream", "Could be spared", "Spared", "Wrongly spared", "Views passed on")


class Dbt:
    """Builds the project once, and then stays open to compile a model or to call the gate's macro."""

    def __init__(self, variables: dict[str, Any]) -> None:
        options = [
            "--quiet",
            "--profiles-dir",
            ".",
            "--vars",
            yaml.dump({**variables, "seawall_targets": []}),
        ]
        self.manifest: Any = dbtRunner().invoke(["parse", *options]).result
        if not dbtRunner(self.manifest).invoke(["run", "--exclude", "package:seawall", *options]).success:
            sys.exit("The project does not build as it is.")
        self.adapter: Any = get_adapter_by_type("duckdb")
        self.adapter.acquire_connection("experiment")
        gate = self.manifest.macros["macro.seawall.why_not_spared"]
        self.macros = generate_runtime_macro_context(gate, self.adapter.config, self.manifest, "seawall")[
            "seawall"
        ]

    def forget(self, key: str) -> None:
        node = self.manifest.nodes[key]
        node.compiled, node.extra_ctes, node.extra_ctes_injected = False, [], False

    def compile(self, key: str) -> dict[str, Any]:
        self.forget(key)
        node = Compiler(self.adapter.config).compile_node(self.manifest.nodes[key], self.manifest, {}, False)
        return dict(node.to_dict(omit_none=True))


class ScopeExperiment(Experiment):
    """Keeps views as views, and compiles a model again when what it reads has changed."""

    def __init__(self, dbt: Dbt, database: duckdb.DuckDBPyConnection) -> None:
        self.dbt = dbt
        self.compiled: dict[str, dict[str, Any]] = {}
        self.doubts: Counter[str] = Counter()
        super().__init__(load_lineage(Path.cwd()), database)

    def is_view(self, key: str) -> bool:
        return self.lineage.nodes[key]["config"].get("materialized") == "view"

    def store(self, key: str, node: dict[str, Any]) -> None:
        kind = "view" if self.is_view(key) else "table"
        self.run(f"create or replace {kind} {self.relation(key)} as (\n{node['compiled_code']}\n)")

    def build(self, key: str) -> tuple:
        if key not in self.compiled:
            self.compiled[key] = self.dbt.compile(key)
        self.store(key, self.compiled[key])
        return self.content(key)

    def effect(self, key: str, source: str) -> tuple[str, dict[str, Any] | None]:
        """Whether a build is `same`, `altered`, or `passed on` by a view that already served the table."""
        node, before = None, None
        try:
            node = self.dbt.compile(key)
            with suppress(duckdb.Error):
                before = self.content(key) if self.is_view(key) else None
            self.store(key, node)
            after = self.content(key)
        except (duckdb.Error, DbtRuntimeError):
            return "altered", node
        if before == after == self.content(source):
            return "passed on", node
        return "altered" if self.differs(key, after) else "same", node

    def trial(self, source: str, name: str, change: str) -> tuple[Counter[str], list[str]]:
        """The counts, and the models that were wrongly spared."""
        column, event = quoted(name), {"change_type": change, "column_name": name, "old_column_name": None}
        if change == "column_drop":
            selection = f"* exclude ({column})" if self.columns(source)[1:] else "1 as no_column"
        elif change == "column_rename":
            selection = f"* rename ({column} as renamed_by_the_trial)"
            event |= {"column_name": "renamed_by_the_trial", "old_column_name": name}
        else:
            kind = self.run(f"describe select {column} from {quoted(source)}").fetchall()[0][1]
            selection = (
                f"* replace ((hash({column}) % 97)::{'int' if kind == 'VARCHAR' else 'text'} as {column})"
            )
        self.load(source, selection)
        self.dbt.macros["scope_notes"](self.lineage.source_ids[source])["spared"].clear()

        # dbt skips what is below a held model, so nothing below an altered one could be spared.
        carrying, altered, held, rebuilt = {source}, set[str](), set[str](), []
        counts, wrong = Counter({"Changes": 1}), []
        for key in filter(self.lineage.is_model, self.lineage.downstream([source])):
            parents = set(self.lineage.parents[key])
            for marked in (altered, held):
                marked.update([key] if parents & marked else [])
            if key not in self.baseline:  # ephemeral
                carrying.update([key] if parents & carrying else [])
                self.dbt.forget(key)
                continue
            effect, node = "altered" if key in altered else "same", self.compiled.get(key)
            if parents & carrying and key not in altered:
                rebuilt.append(key)
                effect, node = self.effect(key, source)
            {"altered": altered, "passed on": carrying}.get(effect, set()).add(key)
            if key not in held:
                why = (
                    self.dbt.macros["why_not_spared"](node, self.lineage.source_ids[source], [event])
                    if node
                    else {}
                )
                held.update([] if why is None else [key])
                if why and effect == "same":
                    self.doubts[why["doubt"].partition(" ")[2] if why["doubt"] else "names the column"] += 1
            counts["Downstream"] += 1
            counts["Could be spared"] += effect == "same"
            if key not in held:
                counts[{"same": "Spared", "altered": "Wrongly spared"}.get(effect, "Views passed on")] += 1
                wrong += [f"Wrongly spared: {key} on {change} of {source}.{name}"] * (effect == "altered")
        self.load(source)
        for key in rebuilt:
            self.store(key, self.compiled[key]) if self.is_view(key) else self.load(key)
        return counts, wrong


def copy_project(folder: Path, copy: Path) -> Path:
    """Installs Seawall in the copy, and returns its database."""
    settings = dict(load_target(folder, None, None, None).settings)
    shutil.copytree(
        folder, copy, ignore=shutil.ignore_patterns(".git", "target", "logs", "*.duckdb", "seawall")
    )
    database = Path(shutil.copy(folder / settings["path"], copy))
    copy_dbt_package(copy / "dbt_packages" / "seawall")
    output = settings | {"path": str(database), "threads": 1, "disable_transactions": True}
    output["settings"] = {"threads": 1}  # so that ties break the same way each time
    profile = yaml.safe_load((copy / "dbt_project.yml").read_text())["profile"]
    (copy / "profiles.yml").write_text(yaml.dump({profile: {"target": "dev", "outputs": {"dev": output}}}))
    return database


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a dbt project with a DuckDB profile")
    parser.add_argument("--sample", type=int, help="change only so many columns, the same ones each time")
    parser.add_argument("--minutes", type=float, help="end the sample after so long")
    parser.add_argument("--vars", type=yaml.safe_load, default={}, help="as for dbt")
    arguments = parser.parse_args()
    os.environ["DBT_SEND_ANONYMOUS_USAGE_STATS"] = "false"
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    mistakes = []
    with tempfile.TemporaryDirectory() as folder:
        database = copy_project(arguments.folder.resolve(), Path(folder, "project"))
        os.chdir(database.parent)
        dbt = Dbt(arguments.vars)
        with duckdb.connect(database) as connection:
            experiment = ScopeExperiment(dbt, connection)
            columns = [(source, name) for source in experiment.sources for name in experiment.columns(source)]
            Random(1).shuffle(columns)
            deadline = time.monotonic() + 60 * (arguments.minutes or float("inf"))
            for source, name in columns[: arguments.sample]:
                if time.monotonic() > deadline:
                    break
                print(source, name, file=sys.stderr)
                for change in CHANGES:
                    counts, wrong = experiment.trial(source, name, change)
                    totals[change].update(counts)
                    totals["all"].update(counts)
                    mistakes += wrong
    print(
        f"{totals[CHANGES[0]]['Changes']} of {len(columns)} columns, and {len(experiment.models)} models,",
        end=" ",
    )
    print(f"of which {len(experiment.unsteady)} differ from run to run.\n")
    rows = [[change, *(totals[change][name] for name in COUNTS)] for change in (*CHANGES, "all")]
    print(markdown_table(["Change", *COUNTS], rows), end="\n\n")
    print(
        markdown_table(["An unaltered model was held because it", "Times"], experiment.doubts.most_common())
    )
    if mistakes:
        sys.exit("\n".join(mistakes))


if __name__ == "__main__":
    main()
