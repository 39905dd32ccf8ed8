"""The time and peak memory of `seawall consumers` on a generated query log, against one a tenth as long."""

import argparse
import csv
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.markdown import markdown_table
from benchmarks.speed.measure import Command, measure
from tests.support.project import SCRIPTS, Project
from tests.support.warehouses import create_warehouse

CONTRACTED_TABLES = 50
COLUMNS = [f"column_{number}" for number in range(20)]
REPEATED_SHAPES = 2000
ONE_OFF_SHARE = 0.01


def write_log(path: Path, rows: int) -> Counter[tuple[str, str]]:
    """Half of the queries read a contracted table. Returns how often each user read each source."""
    rng, expected = random.Random(8), Counter[tuple[str, str]]()
    selections = [", ".join(f"t.{name}" for name in rng.sample(COLUMNS, 4)) for _ in range(REPEATED_SHAPES)]
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["QUERY_TEXT", "USER_NAME", "QUERY_TAG", "SCHEMA_NAME", "START_TIME"])
        for row in range(rows):
            shape, user = rng.randrange(REPEATED_SHAPES), f"USER_{rng.randrange(40)}"
            table = shape % (2 * CONTRACTED_TABLES)
            one_off = f", d.name as alias_{row}" if rng.random() < ONE_OFF_SHARE else ""
            ids = ", ".join(str(rng.randrange(10**6)) for _ in range(rng.randint(1, 6)))
            text = (
                f"select {selections[shape]}{one_off}\n"
                f"from table_{table} t join marts.days d on d.id = t.column_0\n"
                f"where t.column_1 in ({ids}) and t.column_2 = 'customer {row}' limit 100"
            )
            time = f"2031-04-{row % 28 + 1:02} 07:{row % 60:02}:{row % 59:02}.000 -0700"
            writer.writerow([text, user, "", "RAW", time])
            if table < CONTRACTED_TABLES:
                expected[f"shop.table_{table}", user] += 1
    return expected


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    most_rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder), create_warehouse("duckdb", Path(folder)), install=False)
        project.warehouse.execute("select 1")
        entry = {"contract_version": "1.0.0", "columns": [{"name": name} for name in COLUMNS]}
        project.set_sources({f"shop.table_{number}": entry for number in range(CONTRACTED_TABLES)})
        log, costs, table = project.path / "history.csv", [], []
        for rows in (most_rows // 10, most_rows):
            expected = write_log(log, rows)
            arguments = [SCRIPTS / "seawall", "consumers", "--log", log, "--no-record", "--format", "json"]
            cost, printed = measure(Command(project, [str(argument) for argument in arguments]))
            result = json.loads(printed)
            if {(r["source_id"], r["reader"]): r["queries"] for r in result["readers"]} != expected:
                raise SystemExit(f"The counts for {rows:,} rows differ from those that were generated.")
            costs.append(cost)
            sizes = (rows, round(log.stat().st_size / 1e6), result["totals"]["parsed_shapes"])
            table.append(
                [*(f"{n:,}" for n in sizes), f"{cost.cpu_seconds:.1f}", f"{cost.peak_megabytes:.0f}"]
            )
    small, large = costs
    ratios = (large.cpu_seconds / small.cpu_seconds, large.peak_megabytes / small.peak_megabytes)
    table.append(["Ratio", "", "", *(f"{ratio:.2f}x" for ratio in ratios)])
    print(markdown_table(["Rows", "File MB", "Queries parsed", "CPU seconds", "Peak MB"], table))


if __name__ == "__main__":
    main()
