"""Measures one kind of work at a time against its floor, in a few minutes. workload_a measures more at once.

run      `dbt run` of one model and `dbt build`, at 500 sources
loads    the same, where every source is Tier 1 and has a marker, and nothing was loaded
mart     one mart above staging tables with 300 gates
parse    a full parse of 1,000 models
changes  every source changing at once, at each of --sizes
digest   `seawall digest` with 100,000 events
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.speed import cases, report
from benchmarks.speed.cases import TARGET_SIZE, Cases, Results
from benchmarks.speed.marts import measure_mart
from benchmarks.speed.parsing import measure_parse
from benchmarks.speed.workload import Workload
from benchmarks.workload_a import WAREHOUSES, positive
from tests.support.servers import Unavailable
from tests.support.warehouses import Warehouse, create_warehouse

Work = Callable[[Path, Warehouse, int], Results]


def on_sources(size: int, measure: Callable[[Cases], Results], *, has_markers: bool = False) -> Work:
    return lambda folder, warehouse, repeats: measure(
        Cases(Workload(folder, warehouse, size, has_markers=has_markers), repeats)
    )


WORK: dict[str, Work] = {
    "run": on_sources(TARGET_SIZE, Cases.measure_steady_state),
    "loads": on_sources(TARGET_SIZE, Cases.measure_steady_state, has_markers=True),
    "mart": measure_mart,
    "parse": measure_parse,
    "digest": on_sources(TARGET_SIZE, Cases.measure_digest),
}


def measured(work: Work, arguments: argparse.Namespace) -> Results:
    with tempfile.TemporaryDirectory(prefix="seawall-bench-") as folder:
        warehouse = create_warehouse(arguments.warehouse, Path(folder))
        results = work(Path(folder), warehouse, arguments.repeats)
        warehouse.drop()
    return results


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.overhead",
        description=__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("work", choices=[*WORK, "changes"])
    parser.add_argument("--warehouse", choices=WAREHOUSES, default="duckdb")
    parser.add_argument("--repeats", type=positive, default=3, help="runs to take each median of")
    parser.add_argument(
        "--sizes", nargs="+", type=positive, default=[500, 2500, 5000], help="numbers of sources that change"
    )
    arguments = parser.parse_args()
    if arguments.work == "changes":
        by_size = {
            size: measured(on_sources(size, Cases.measure_changes), arguments) for size in arguments.sizes
        }
        print(report.growth_table(by_size, cases.CHANGED_RUN))
    else:
        results = measured(WORK[arguments.work], arguments)
        print(report.cost_tables(arguments.warehouse, results))
        print(report.target_table(list(report.ratio_rows(results, arguments.warehouse))))


if __name__ == "__main__":
    try:
        main()
    except Unavailable as missing:
        sys.exit(f"Cannot measure: {missing}")
