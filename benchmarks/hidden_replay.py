"""Loads a year of real data day by day: how often does the scan of new rows report a change that is none?

The data is that of gate_replay.py. The macros run in plain Jinja on DuckDB.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import duckdb

from benchmarks.gate_replay import SERIES, Series, year_sql
from benchmarks.markdown import markdown_table
from tests.support.load_watcher import LoadWatcher

TARGET = 0.005
# A loader stamps a whole load with one time, and a loaded_at_field has each row's own.
MARKERS = {"The day's load": "cast(cast(time_hour as date) as timestamp)", "Each row's hour": "time_hour"}


def false_days(series: Series, marker: str) -> tuple[dict[str, list[str]], int]:
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(year_sql(series, Path(folder)))
        rows = f"select *, {marker} as loaded_at from year_of_{series.name}"
        connection.execute(f"create table loaded as {rows} limit 0")
        days = connection.execute(
            f"select distinct cast(time_hour as date) from ({rows}) order by 1"
        ).fetchall()
        watcher, found = LoadWatcher(connection, "loaded", "loaded_at"), {}
        for (day,) in days:
            connection.execute(f"insert into loaded {rows} where cast(time_hour as date) = '{day}'")
            found[str(day)] = [change["hint"] for change in watcher.scan()]
        # The replay could not fail if it saw nothing.
        connection.execute(f"""
            insert into loaded
            select * replace (null as {series.nulled[0]}, loaded_at + interval 2 year as loaded_at)
            from ({rows} limit 1000)
        """)
        if [change["column_name"] for change in watcher.scan()] != [series.nulled[0]]:
            sys.exit(f"A real drop of {series.nulled[0]} was not found.")
    return {day: hints for day, hints in found.items() if hints}, len(days)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", nargs="+", choices=SERIES, default=list(SERIES))
    rows, are_met = [], []
    for name in parser.parse_args().series:
        for label, marker in MARKERS.items():
            found, total = false_days(SERIES[name], marker)
            rows.append(
                (
                    name,
                    label,
                    f"{len(found)} of {total} ({len(found) / total:.1%})",
                    " ".join(hints[0] for hints in found.values()),
                )
            )
            are_met.append(len(found) / total < TARGET)
    print(markdown_table(["Table", "Marker", "Days with an event", "Evidence"], rows))
    sys.exit(0 if all(are_met) else 1)


if __name__ == "__main__":
    main()
