"""The results of one warehouse as Markdown, and how they stand against the targets."""

from collections.abc import Iterator

from benchmarks.markdown import markdown_table
from benchmarks.speed import cases, marts, parsing
from benchmarks.speed.cases import TARGET_SIZE, Results

LARGE_SIZE = 5000
MAX_TIMES_FLOOR = {
    cases.RUN: 1.15,
    cases.BUILD: 1.4,
    cases.VIOLATIONS: 3,
    cases.DIGEST: 2.5,
    marts.MART: 1.2,
    parsing.PARSE: 1.15,
}
# A bare read of its catalog takes a third of the time that DuckDB takes to start.
MAX_TIMES_FLOOR_ON_POSTGRES = MAX_TIMES_FLOOR | {cases.DIGEST: 7}
MAX_HOOK_STATEMENTS = 15
MAX_GROWTH = 12
# What Seawall adds is a difference of two noisy figures, and may be near zero at the smaller size.
NOISE = {"total_cpu_seconds": 1.0, "peak_megabytes": 10.0}
UNITS = {"total_cpu_seconds": "s", "peak_megabytes": "MB"}
GROWTH_CASES = (cases.RUN, cases.BUILD, cases.CONTRACT_RUN, cases.CHANGED_RUN, cases.VIOLATIONS)

TargetRow = tuple[str, str, str, bool]


def times_floor(results: Results, name: str) -> float:
    return results.costs[name].total_cpu_seconds / results.costs[results.floors[name]].total_cpu_seconds


def added(results: Results, name: str, figure: str) -> float:
    return getattr(results.costs[name], figure) - getattr(results.costs[results.floors[name]], figure)


def cost_tables(title: str, results: Results) -> str:
    header = [title, "CPU s", "of that, server", "Times floor", "Wall s", "Peak MB"]
    rows = (
        [
            name,
            f"{cost.total_cpu_seconds:.2f}",
            f"{cost.server_cpu_seconds:.2f}",
            f"{times_floor(results, name):.2f}",
            f"{cost.wall_seconds:.2f}",
            f"{cost.peak_megabytes:.0f}",
        ]
        for name, cost in results.costs.items()
    )
    counts = [[name, f"{count:,}"] for name, count in results.counts.items()]
    count_tables = [markdown_table([header[0], "Count"], counts)] if counts else []
    return "\n".join([markdown_table(header, rows), *count_tables])


def growth_table(by_size: dict[int, Results], name: str) -> str:
    """The work is linear if the time added for each source does not rise."""
    header = ["Sources", "CPU s", "Times floor", "Added ms a source", "Peak MB", "Added MB"]
    rows = (
        [
            f"{size:,}",
            f"{results.costs[name].total_cpu_seconds:.2f}",
            f"{times_floor(results, name):.2f}",
            f"{1000 * added(results, name, 'total_cpu_seconds') / size:.2f}",
            f"{results.costs[name].peak_megabytes:.0f}",
            f"{added(results, name, 'peak_megabytes'):.0f}",
        ]
        for size, results in by_size.items()
    )
    return markdown_table(header, rows)


def ratio_rows(results: Results, warehouse: str) -> Iterator[TargetRow]:
    limits = MAX_TIMES_FLOOR_ON_POSTGRES if warehouse == "postgres" else MAX_TIMES_FLOOR
    for name, limit in limits.items():
        if name in results.costs:
            ratio = times_floor(results, name)
            yield name, f"{limit} times its floor", f"{ratio:.2f}", ratio <= limit


def target_rows(by_size: dict[int, Results], warehouse: str) -> Iterator[TargetRow]:
    if TARGET_SIZE not in by_size:
        return
    results = by_size[TARGET_SIZE]
    yield from ratio_rows(results, warehouse)
    statements = results.counts[cases.HOOK_STATEMENTS]
    yield cases.HOOK_STATEMENTS, str(MAX_HOOK_STATEMENTS), str(statements), statements <= MAX_HOOK_STATEMENTS
    for name in (cases.HOOK_STATEMENTS, cases.LOG_GROWTH):
        counts = [other.counts[name] for other in by_size.values() if other.counts]
        if len(counts) > 1:
            yield name, "the same at every size", ", ".join(map(str, counts)), len(set(counts)) == 1
    measured_large = by_size[LARGE_SIZE].costs if LARGE_SIZE in by_size else {}
    for name in (name for name in GROWTH_CASES if name in measured_large):
        for figure, unit in UNITS.items():
            small, large = (max(added(by_size[size], name, figure), 0) for size in (TARGET_SIZE, LARGE_SIZE))
            yield (
                f"Added from {TARGET_SIZE} to {LARGE_SIZE:,}: {name}",
                f"{MAX_GROWTH} times, plus {NOISE[figure]:g} {unit}",
                f"{small:.1f} to {large:.1f} {unit}",
                large <= MAX_GROWTH * small + NOISE[figure],
            )


def target_table(judged: list[TargetRow]) -> str:
    rows = [[*cells, "met" if is_met else "MISSED"] for *cells, is_met in judged]
    return markdown_table(["Target", "At most", "Measured", "Result"], rows) if rows else ""
