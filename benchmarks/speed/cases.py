"""Everything that is measured on one warehouse at one size."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.speed import log_probes
from benchmarks.speed.measure import Command, Cost, measure, median
from benchmarks.speed.workload import COLUMNS, MODEL, Workload
from tests.support.project import SCRIPTS, Project

RUN_FLOOR = "Floor: `dbt run` of one model, without Seawall"
RUN = "`dbt run` of one model, with the hook and the gate"
SWITCHED_OFF = "`dbt run` with Seawall installed and switched off"
BUILD = "`dbt build` with all of Seawall's models"
SCAN_FLOOR = "Floor: a bare process with one catalog scan"
CONTRACT_RUN_FLOOR = "Floor: `dbt run` without Seawall, all columns in the source YAML"
CONTRACT_RUN = "`dbt run`, all under contract"
VIOLATIONS = "`seawall violations`, all under contract"
CHANGED_RUN_FLOOR = "Floor: `dbt run` without Seawall, after the same changes"
CHANGED_RUN = "`dbt run` after two changes to every table"
HISTORY_SCAN_FLOOR = "Floor: the same scan, with the long history"
DIGEST = "`seawall digest`, with the long history"
HISTORY_RUN = "`dbt run`, nothing changed, with the long history"

HOOK_STATEMENTS = "Statements sent by the hook, nothing changed"
GATE_STATEMENTS = "Statements sent by the gate, per model"
LOG_GROWTH = "Rows added to the log, nothing changed"
HISTORY_EVENTS = "Events in the long history"
DIGEST_EVENTS = "Events that the digest lists"

TARGET_SIZE = 500
HISTORY_SIZE = 100_000
RUN_ONE_MODEL = ("run", "--select", MODEL)

PeerCommands = dict[str, Callable[[Workload], Command]]


@dataclass
class Results:
    costs: dict[str, Cost] = field(default_factory=dict)
    floors: dict[str, str] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)


def dbt_command(project: Project, *arguments: str) -> Command:
    return Command(project, [SCRIPTS / "dbt", *arguments])


class Meter:
    def __init__(self, repeats: int) -> None:
        self.repeats = repeats
        self.results = Results()

    def compare(self, commands: dict[str, Command]) -> None:
        """The first is the floor of the rest. They take turns, so that a busy spell slows them all."""
        rounds = [[measure(command)[0] for command in commands.values()] for _ in range(self.repeats)]
        for name, costs in zip(commands, zip(*rounds, strict=True), strict=True):
            self.record(name, list(costs), floor=next(iter(commands)))

    def record(self, name: str, costs: list[Cost], floor: str) -> None:
        self.results.costs[name] = median(costs)
        self.results.floors[name] = floor
        print(f"  {median(costs).total_cpu_seconds:7.2f} s  {name}", file=sys.stderr)


class Cases(Meter):
    def __init__(self, workload: Workload, repeats: int, *, extras: bool = False) -> None:
        """`extras` adds the cases that have no target, and measures every case above the target size too."""
        super().__init__(repeats)
        self.workload, self.extras = workload, extras
        self.project, self.warehouse = workload.with_seawall, workload.warehouse
        self.run_floor = dbt_command(workload.without_seawall, *RUN_ONE_MODEL)
        self.run = dbt_command(self.project, *RUN_ONE_MODEL)
        target = json.dumps(self.warehouse.profile_output())
        self.scan = Command(
            self.project, [sys.executable, Path(__file__).with_name("catalog_scan.py"), target]
        )

    def measure_all(self, peers: PeerCommands, history_events: int) -> Results:
        is_growth_only = len(self.workload.tables) > TARGET_SIZE and not self.extras
        self._steady_state()
        if not is_growth_only:
            self._count_statements_and_rows()
        self._under_contract(peers)
        if not is_growth_only:
            self._after_changes()
            self._with_long_history(history_events)
        return self.results

    def measure_steady_state(self) -> Results:
        self._steady_state()
        self._count_statements_and_rows()
        return self.results

    def measure_changes(self) -> Results:
        self._after_changes()
        return self.results

    def measure_digest(self) -> Results:
        self._settle(under_contract=False)
        self.workload.change_every_table()
        self.project.dbt(*RUN_ONE_MODEL).succeeded()
        log_probes.accept_open_events(self.warehouse)
        self._with_long_history(HISTORY_SIZE)
        return self.results

    def _steady_state(self) -> None:
        self._settle(under_contract=False, floor_too=True)
        log_probes.expect_rows(self.warehouse, "current_columns", len(self.workload.tables) * len(COLUMNS))
        off = dbt_command(self.workload.switched_off, *RUN_ONE_MODEL)
        measure(off)
        build = dbt_command(self.project, "build")
        self.compare({RUN_FLOOR: self.run_floor, SWITCHED_OFF: off, RUN: self.run, BUILD: build})

    def _count_statements_and_rows(self) -> None:
        rows_before = log_probes.count_log_rows(self.warehouse)
        hook, gate = log_probes.count_statements(self.project, *RUN_ONE_MODEL)
        dbt_hook, dbt_model = log_probes.count_statements(self.workload.without_seawall, *RUN_ONE_MODEL)
        self.results.counts |= {HOOK_STATEMENTS: hook - dbt_hook, GATE_STATEMENTS: gate - dbt_model}
        self.results.counts[LOG_GROWTH] = log_probes.count_log_rows(self.warehouse) - rows_before

    def _under_contract(self, peers: PeerCommands) -> None:
        self._settle(under_contract=True, floor_too=self.extras)
        log_probes.expect_rows(self.warehouse, "contract_fields", len(self.workload.tables) * len(COLUMNS))
        log_probes.expect_rows(self.warehouse, "drift_events", 0)
        if self.extras:
            self.compare({CONTRACT_RUN_FLOOR: self.run_floor, CONTRACT_RUN: self.run})
        violations = Command(self.project, [SCRIPTS / "seawall", "violations"])
        self.compare({SCAN_FLOOR: self.scan, VIOLATIONS: violations})
        for name, command_for in peers.items():
            self.record(f"{name} (one run)", [measure(command_for(self.workload))[0]], SCAN_FLOOR)

    def _after_changes(self) -> None:
        self._settle(under_contract=False, floor_too=True)
        floors, costs = [], []
        for _ in range(self.repeats):
            self.workload.change_every_table()
            floors.append(measure(self.run_floor)[0])
            costs.append(measure(self.run)[0])
            # Else each round would only supersede or revert the events of the last.
            log_probes.accept_open_events(self.warehouse)
        log_probes.expect_rows(self.warehouse, "drift_events", 2 * len(self.workload.tables) * self.repeats)
        self.record(CHANGED_RUN_FLOOR, floors, CHANGED_RUN_FLOOR)
        self.record(CHANGED_RUN, costs, CHANGED_RUN_FLOOR)

    def _with_long_history(self, events: int) -> None:
        log_probes.grow_event_history(self.warehouse, events)
        self.results.counts[HISTORY_EVENTS] = log_probes.count_events(self.warehouse)
        listed = self.project.seawall("digest", "--format", "json").json()["events"]
        self.results.counts[DIGEST_EVENTS] = len(listed)
        digest = Command(self.project, [SCRIPTS / "seawall", "digest"])
        self.compare({HISTORY_SCAN_FLOOR: self.scan, DIGEST: digest})
        if self.extras:
            self.record(HISTORY_RUN, [measure(self.run)[0] for _ in range(self.repeats)], RUN_FLOOR)

    def _settle(self, *, under_contract: bool, floor_too: bool = False) -> None:
        """Leaves the project parsed, and the sources recorded."""
        self.workload.declare_sources(under_contract=under_contract)
        if floor_too:
            self.workload.without_seawall.dbt("build").succeeded()
        self.project.dbt("build").succeeded()
        # As autovacuum would have, so that it does not start in the middle of a measurement.
        self.warehouse.execute("analyze")
