"""CPU of linting one contract beside datacontract-cli, and of linting and syncing 500."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.markdown import markdown_table
from benchmarks.speed.measure import Command, Cost, measure, median
from tests.support.checkout import ROOT
from tests.support.project import SCRIPTS, Project
from tests.support.warehouses import DuckDB

CONTRACTS, FIELDS = 500, 20
PEER = ROOT / ".venv-datacontract" / "bin" / "datacontract"
PEER_CASE = "`datacontract lint`, one file"
TYPES = (("bigint", "integer"), ("varchar(40)", "string"), ("decimal(12,2)", "number"), ("date", "date"))
COLUMNS = [(f"column_{number}", *TYPES[number % len(TYPES)]) for number in range(FIELDS)]


def compact(table: str) -> dict[str, Any]:
    fields = [
        {
            "name": name,
            "type": physical,
            "nullable": logical != "integer",
            "description": f"{name} of {table}",
        }
        for name, physical, logical in COLUMNS
    ]
    return {"source": f"app.{table}", "contract_version": "1.0.0", "owner": "app", "fields": fields}


def odcs(table: str) -> dict[str, Any]:
    properties = [
        {
            "name": name,
            "logicalType": logical,
            "physicalType": physical,
            "required": logical == "integer",
            "description": f"{name} of {table}",
        }
        for name, physical, logical in COLUMNS
    ]
    header = {"apiVersion": "v3.1.0", "kind": "DataContract", "id": table, "version": "1.0.0"}
    schema = [{"name": table, "properties": properties}]
    return {**header, "status": "active", "team": {"name": "app"}, "schema": schema}


def cases(folder: Path) -> dict[str, tuple[Command, str]]:
    """Each command, with what it must print to show that it did the work."""
    warehouse, seawall = DuckDB(folder / "warehouse"), SCRIPTS / "seawall"
    tables = [f"table_{number}" for number in range(CONTRACTS)]
    found = {}
    for format_name, contract in (("compact", compact), ("ODCS", odcs)):
        project = Project(folder / format_name, warehouse, install=False)
        project.set_sources({f"app.{table}": None for table in tables})
        for table in tables:
            project.write(f"contracts/{table}.yml", contract(table))
        alone = project.write(f"../{format_name}.yml", contract(tables[0])).resolve()
        lint: list[str | Path] = [seawall, "contract", "lint"]
        found[f"{format_name}: lint one file"] = Command(project, [*lint, alone]), "No problems in 1 file"
        found[f"{format_name}: lint {CONTRACTS}"] = Command(project, lint), f"({CONTRACTS} contracts)"
        found[f"{format_name}: sync {CONTRACTS}"] = (
            Command(project, [seawall, "sync"]),
            f"{CONTRACTS} contracts",
        )
    if PEER.exists():
        found[PEER_CASE] = Command(project, [PEER, "lint", alone]), "valid"
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, choices=range(1, 100), metavar="N")
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder:
        commands = cases(Path(folder))
        costs: dict[str, list[Cost]] = {name: [] for name in commands}
        # In turns, so that a busy moment falls on every case alike.
        for _ in range(runs):
            for name, (command, proof) in commands.items():
                cost, printed = measure(command)
                if proof not in printed:
                    raise SystemExit(f"{name} did not print '{proof}':\n{printed}")
                costs[name].append(cost)
    medians = {name: median(samples) for name, samples in costs.items()}
    rows = [
        [name, f"{cost.cpu_seconds:.2f}", f"{cost.peak_megabytes:.0f}", *_against_target(name, medians)]
        for name, cost in medians.items()
    ]
    print(markdown_table(["Case", "CPU s", "Peak MB", "Ratio", "Target"], rows))


def _against_target(name: str, medians: dict[str, Cost]) -> tuple[str, str]:
    if name == PEER_CASE:
        return "", ""
    one_file = f"{name.partition(':')[0]}: lint one file"
    if name != one_file:
        ratio = medians[name].cpu_seconds / medians[one_file].cpu_seconds
        return f"{ratio:.1f}x one file", f"under 10x: {'met' if ratio < 10 else 'missed'}"
    if PEER_CASE not in medians:
        return "", "not measured: run `make peers`"
    ratio = medians[name].cpu_seconds / medians[PEER_CASE].cpu_seconds
    return f"{ratio:.2f} of datacontract", f"at most 0.33: {'met' if ratio <= 1 / 3 else 'missed'}"


if __name__ == "__main__":
    main()
