"""Measures `seawall report` beside `seawall digest`, and the file's size and opening time in Chromium."""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.markdown import markdown_table
from benchmarks.speed.log_probes import LOG, accept_open_events, count_events, grow_event_history
from benchmarks.speed.measure import Command, measure, median
from benchmarks.speed.workload import COLUMNS, SOURCE_NAME, TIER_CYCLE, Workload
from seawall.lineage.models import CACHE_FILE
from tests.support.browser import WIDE, chromium
from tests.support.project import SCRIPTS, Project
from tests.support.warehouses import create_warehouse

MOST_TIMES_DIGEST, MOST_MEGABYTES = 5, 5
SOURCES_PER_MART = 10
GATE_DAYS = 28
FILE = "seawall-report.html"


def declare(workload: Workload) -> None:
    """Each source has a contract with described fields, three gates and a model. Marts join ten models."""
    sources, models = {}, {}
    for number, table in enumerate(workload.tables):
        columns = [
            {"name": name, "data_type": kind.data_type, "description": f"What {name} means in {table}."}
            | ({"constraints": [{"type": "not_null"}]} if place in (0, 1, 4) else {})
            for place, (name, kind) in enumerate(COLUMNS.items())
        ]
        sources[f"{SOURCE_NAME}.{table}"] = {
            "slo_tier": TIER_CYCLE[number % len(TIER_CYCLE)],
            "owner": f"team-{number % 12}",
            "domain": f"domain-{number % 7}",
            "contract_version": "1.0",
            "columns": columns,
        }
        models[f"stg_{table}"] = (
            f"select {', '.join(COLUMNS)} from {{{{ source('{SOURCE_NAME}', '{table}') }}}}"
        )
    staged = list(models)
    for start in range(0, len(staged), SOURCES_PER_MART):
        reads = staged[start : start + SOURCES_PER_MART]
        selects = (f"select column_00, column_04 from {{{{ ref('{name}') }}}}" for name in reads)
        models[f"mart_{start}"] = " union all ".join(selects)
    workload.with_seawall.set_sources(sources)
    workload.with_seawall.set_models(**models)


def record_history(workload: Workload, events: int) -> None:
    """Real events and gate results, copied back in time. No two events share a column or a note."""
    project, warehouse = workload.with_seawall, workload.warehouse
    project.dbt("run").succeeded()
    workload.change_every_table()
    project.run_operation("seawall.detect").succeeded()
    grow_event_history(warehouse, events)
    names = list(warehouse.rows(f"select * from {LOG}gate_results limit 1")[0])
    spread = "ascii(right(event_id, 1)) * ascii(right(event_id, 2)) % 800 * interval '1 hour'"
    earlier = {"measured_at": "measured_at - back * interval '1 day'", "check_number": "check_number - back"}
    warehouse.execute(
        f"update {LOG}events set column_name = column_name || '_' || left(event_id, 4),"
        f" detected_at = detected_at + {spread}, last_unchanged_at = last_unchanged_at + {spread}"
        " where revision = 0",
        f"update {LOG}actions set note = 'See the ticket ' || left(event_id, 8),"
        f" acted_at = acted_at + {spread} + ascii(event_id) * interval '1 minute'"
        f" where event_id in (select event_id from {LOG}events where revision = 0)",
        f"insert into {LOG}gate_results select {', '.join(earlier.get(name, name) for name in names)}"
        f" from {LOG}gate_results, generate_series(1, {GATE_DAYS - 1}) as days (back)",
        "analyze",
    )


def seconds_to_open(file: Path, route: str, repeats: int) -> float:
    """From the address to the first frame after the view is drawn, in a new tab."""
    times = []
    with chromium() as browser:
        for _ in range(repeats):
            page = browser.new_page(viewport=WIDE)
            started = time.perf_counter()
            page.goto(f"{file.as_uri()}#/{route}")
            page.wait_for_selector("nav [aria-current]")
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            times.append(time.perf_counter() - started)
            page.close()
    return statistics.median(times)


def measure_case(name: str, project: Project, repeats: int) -> list[str]:
    commands = [Command(project, [SCRIPTS / "seawall", verb]) for verb in ("digest", "report")]
    (project.path / "target" / CACHE_FILE).unlink(missing_ok=True)
    first = measure(commands[1])[0].total_cpu_seconds
    rounds = [[measure(command)[0] for command in commands] for _ in range(repeats)]
    digest, report = (median(list(costs)).total_cpu_seconds for costs in zip(*rounds, strict=True))
    file = project.path / FILE
    megabytes = file.stat().st_size / 1e6
    is_met = report / digest <= MOST_TIMES_DIGEST and megabytes < MOST_MEGABYTES
    opening = max(seconds_to_open(file, route, repeats) for route in ("", "events", "catalog"))
    figures = (digest, report, report / digest, first, megabytes, opening)
    return [name, *(f"{figure:.2f}" for figure in figures), "met" if is_met else "MISSED"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.report", description=__doc__)
    parser.add_argument("--sources", type=int, default=500)
    parser.add_argument("--events", type=int, default=10_000)
    parser.add_argument("--warehouse", choices=("duckdb", "postgres"), default="duckdb")
    parser.add_argument("--repeats", type=int, default=5, help="runs to take each median of")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="seawall-bench-") as folder:
        warehouse = create_warehouse(arguments.warehouse, Path(folder))
        workload = Workload(Path(folder), warehouse, arguments.sources)
        print("Building the project and its history", file=sys.stderr)
        declare(workload)
        record_history(workload, arguments.events)
        print(f"{arguments.sources:,} sources and {count_events(warehouse):,} events\n")
        rows = [measure_case("5% are unresolved", workload.with_seawall, arguments.repeats)]
        accept_open_events(warehouse)
        rows.append(measure_case("All are resolved", workload.with_seawall, arguments.repeats))
        warehouse.execute(f"delete from {LOG}actions")
        rows.append(measure_case("None is resolved", workload.with_seawall, arguments.repeats))
        warehouse.drop()
    header = [
        "Events",
        "Digest CPU s",
        "Report CPU s",
        "Times digest",
        "First report CPU s",
        "MB",
        "Opens in s",
    ]
    print(markdown_table([*header, "Result"], rows))


if __name__ == "__main__":
    main()
