"""`seawall status --compare`"""

from collections.abc import Iterator
from dataclasses import replace

from seawall.analysis.environments import Difference, compare_environments
from seawall.cli.contract_options import open_workspace
from seawall.cli.document import Block, Command, Heading, Line, Table
from seawall.cli.options import Format, ProjectFlags
from seawall.cli.results import print_result
from seawall.core.errors import InputError
from seawall.onboarding.environment import read_environment
from seawall.wording.phrases import counted, grouped, listed, shortened


def print_comparison(flags: ProjectFlags, other: str, output: Format, limit: int | None) -> None:
    targets = [flags.load_target(), replace(flags, target=other).load_target()]
    if targets[0].name == targets[1].name:
        raise InputError(
            f"--compare is '{other}', which is the current target. Name another, or change --target."
        )
    workspace = open_workspace(flags.project_dir, None, needs_dbt=True).checked()
    assert workspace.project is not None
    ours, theirs = (read_environment(each, workspace.project, workspace.sources.values()) for each in targets)
    found = compare_environments(ours, theirs)
    differences = [row for row in found if row.kind != "not_compared"]
    unseen = [row for row in found if row.kind == "not_compared"]
    source_count = len({*ours.tables, *theirs.tables})

    def report() -> Iterator[Block]:
        yield Line(
            f"{ours.name} and {theirs.name}: {_totals(source_count, differences, unseen)}.", tone="bold"
        )
        if differences:
            yield Heading("Differences")
            header = ("Source", "What", "Column", f"In {ours.name}", f"In {theirs.name}")
            yield Table(header, [_row(row) for row in differences[:limit]], wrapping=header[3:])
        if left_out := len(differences) - len(differences[:limit]):
            yield Command(
                f"And {left_out:,} more", flags.command("status", "--compare", other, "--limit", "0")
            )
        if unseen:
            yield Heading("Not compared")
        for detail, group in grouped(unseen, lambda row: row.detail or "").items():
            names = listed([row.source_id or "Every source" for row in group])
            yield Line(f"{names}, {shortened(detail, 300)}", 1)

    print_result(output, report(), Difference._fields, differences[:limit] + unseen)


def _totals(source_count: int, differences: list[Difference], unseen: list[Difference]) -> str:
    differing = {row.source_id for row in differences}
    unknown = {row.source_id for row in unseen if row.source_id} - differing
    same = "the same" if all(row.source_id for row in unseen) else "with the same schema"
    counts = {
        "different": len(differing),
        same: source_count - len(differing) - len(unknown),
        "not compared": len(unknown),
    }
    parts = (f"{count:,} {state}" for state, count in counts.items() if count)
    return ", ".join([counted(source_count, "source"), *parts])


def _row(row: Difference) -> list[str]:
    values = (shortened(value or "", 80) for value in (row.in_target, row.in_other))
    return [row.source_id or "", row.kind.replace("_", " "), row.column_name or "-", *values]
