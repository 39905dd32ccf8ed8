"""The results of one warehouse as Markdown, and how they stand against the targets."""

from collections.abc import Iterator

from benchmarks.markdown import markdown_table
from benchmarks.speed import cases
from benchmarks.speed.cases import Results

TARGET_SIZE = 500
LARGE_SIZE = 5000
MAX_TIMES_FLOOR = {cases.RUN: 1.3, cases.BUILD: 2, cases.VIOLATIONS: 3, cases.DIGEST: 3}
MAX_HOOK_STATEMENTS = 15
MAX_GROWTH = 12
# What Seawall adds is a difference of two noisy figures, and may be near zero at the smaller size.
NOISE = {"total_cpu_seconds": 1.0, "peak_megabytes": 10.0}
UNITS = {"total_cpu_seconds": "s", "peak_megabytes": "MB"}
GROWTH_CASES = (cases.RUN, cases.BUILD, cases.CONTRACT_RUN, cases.CHANGED_RUN, cases.VIOLATIONS)

Verdict = tuple[str, str, str, bool]


def times_floor(results: Results, name: str) -> float:
    return results.costs[name].total_cpu_seconds / results.costs[results.floors[name]].total_cpu_seconds


def added(results: Results, name: str, figure: str) -> float:
    return getattr(results.costs[name], figure) - getattr(results.costs[results.floors[name]], figure)


def cost_table(size: int, results: Results) -> str:
    header = [f"{size:,} sources", "CPU s", "of that, server", "Times floor", "Wall s", "Peak MB"]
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
    return markdown_table(header, rows)


def count_table(by_size: dict[int, Results]) -> str:
    names = next(iter(by_size.values())).counts
    rows = ([name, *(f"{results.counts[name]:,}" for results in by_size.values())] for name in names)
    return markdown_table(["Sources", *(f"{size:,}" for size in by_size)], rows)


def verdicts(by_size: dict[int, Results]) -> Iterator[Verdict]:
    if TARGET_SIZE not in by_size:
        return
    results = by_size[TARGET_SIZE]
    for name, limit in MAX_TIMES_FLOOR.items():
        ratio = times_floor(results, name)
        yield name, f"{limit} times its floor", f"{ratio:.2f}", ratio <= limit
    statements = results.counts[cases.HOOK_STATEMENTS]
    yield cases.HOOK_STATEMENTS, str(MAX_HOOK_STATEMENTS), str(statements), statements <= MAX_HOOK_STATEMENTS
    for name in (cases.HOOK_STATEMENTS, cases.LOG_GROWTH) if len(by_size) > 1 else ():
        counts = [other.counts[name] for other in by_size.values()]
        yield name, "the same at every size", ", ".join(map(str, counts)), len(set(counts)) == 1
    for name in GROWTH_CASES if LARGE_SIZE in by_size else ():
        for figure, unit in UNITS.items():
            small, large = (max(added(by_size[size], name, figure), 0) for size in (TARGET_SIZE, LARGE_SIZE))
            yield (
                f"Added from {TARGET_SIZE} to {LARGE_SIZE:,}: {name}",
                f"{MAX_GROWTH} times, plus {NOISE[figure]:g} {unit}",
                f"{small:.1f} to {large:.1f} {unit}",
                large <= MAX_GROWTH * small + NOISE[figure],
            )


def render(warehouse: str, by_size: dict[int, Results]) -> str:
    parts = [f"## {warehouse}\n", *(cost_table(*item) for item in by_size.items()), count_table(by_size)]
    rows = [[*cells, "met" if is_met else "MISSED"] for *cells, is_met in verdicts(by_size)]
    if rows:
        parts.append(markdown_table([f"Target at {TARGET_SIZE}", "At most", "Measured", "Verdict"], rows))
    return "\n".join(parts)
