"""Measures the CPU time and peak memory of whole processes, on N tables of 20 columns, beside their floors.

Soda and datacontract-cli are measured too if SEAWALL_SODA_PYTHON and SEAWALL_DATACONTRACT_PYTHON name the
Pythons of their virtualenvs, or those are .venv-soda and .venv-datacontract. Results go to standard output.
"""

import argparse
import functools
import os
import platform
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.speed import peers, report
from benchmarks.speed.cases import HISTORY_SIZE, TARGET_SIZE, Cases, PeerCommands
from benchmarks.speed.workload import Workload
from tests.support.servers import Unavailable, tool_environment
from tests.support.warehouses import create_warehouse

WAREHOUSES = ("duckdb", "postgres")
PEERS = {
    "soda": ("Soda, one process", peers.soda_command),
    "datacontract": ("`datacontract test --metadata-only`", peers.datacontract_command),
}


def installed_peers() -> PeerCommands:
    found: PeerCommands = {}
    for name, (label, command) in PEERS.items():
        try:
            python = tool_environment(f"SEAWALL_{name.upper()}_PYTHON", f".venv-{name}", "peers")
        except Unavailable as missing:
            print(f"Not measuring {name}. {missing}", file=sys.stderr)
        else:
            found[label] = functools.partial(command, python=python)
    return found


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.workload_a", description=__doc__)
    parser.add_argument(
        "--sizes", nargs="+", type=positive, default=[50, 500, 5000], help="numbers of sources"
    )
    parser.add_argument("--warehouse", nargs="+", choices=WAREHOUSES, default=WAREHOUSES)
    parser.add_argument("--repeats", type=positive, default=5, help="runs to take each median of")
    parser.add_argument("--events", type=positive, default=HISTORY_SIZE, help="events in the long history")
    parser.add_argument(
        "--peers-on",
        nargs="*",
        choices=WAREHOUSES,
        default=["duckdb"],
        help=f"where other tools get a run each, up to {TARGET_SIZE} sources; they take minutes",
    )
    parser.add_argument(
        "--extras", action="store_true", help="also the cases with no target, and every case at every size"
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    available_peers = installed_peers() if arguments.peers_on else {}
    print(
        f"Medians of {arguments.repeats} on {os.cpu_count()} {platform.machine()} cores, with Python "
        f"{platform.python_version()}, dbt-core {version('dbt-core')} and DuckDB {version('duckdb')}.\n"
    )
    for name in arguments.warehouse:
        print(f"## {name}\n", flush=True)
        by_size = {}
        for size in sorted(arguments.sizes):
            print(f"{name}, {size} sources", file=sys.stderr)
            with tempfile.TemporaryDirectory(prefix="seawall-bench-") as folder:
                try:
                    warehouse = create_warehouse(name, Path(folder))
                except Unavailable as missing:
                    print(f"Cannot measure {name}: {missing}", file=sys.stderr)
                    return 2
                cases = Cases(
                    Workload(Path(folder), warehouse, size), arguments.repeats, extras=arguments.extras
                )
                compared = available_peers if size <= TARGET_SIZE and name in arguments.peers_on else {}
                by_size[size] = cases.measure_all(compared, arguments.events)
                warehouse.drop()
            print(report.cost_tables(f"{size:,} sources", by_size[size]), flush=True)
        print(report.target_table(list(report.target_rows(by_size, name))), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
