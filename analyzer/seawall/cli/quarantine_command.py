"""`seawall quarantine`"""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from seawall.analysis.quarantine import FailedGate, FailureReport, read_failure_reports
from seawall.analysis.source_names import recorded_source
from seawall.cli import options
from seawall.cli.document import Block, Command, Heading, Line
from seawall.cli.options import Format, ProjectFlags
from seawall.cli.results import print_result
from seawall.wording.phrases import counted, moment

_CSV_HEADER = (*FailureReport._fields[:-1], *FailedGate._fields)


def quarantine(
    source: Annotated[
        str | None, typer.Argument(metavar="[SOURCE]", help="Only this source, even if it is certified.")
    ] = None,
    output: options.FormatOption = Format.table,
    *,
    flags: ProjectFlags,
) -> None:
    """Report the sources that are not certified, and why.

    Each has its owner, its failed gates, and where its bad rows are. No value of a sensitive column is shown.

    Example: seawall quarantine shop.orders --format markdown
    """
    with flags.open_record() as record:
        source = None if source is None else recorded_source(record, source)
        reports = read_failure_reports(record, source)
    rows = _gate_rows(reports) if output is Format.csv else [_nested(report) for report in reports]
    print_result(output, _describe_all(reports, source, flags), _CSV_HEADER, rows)


def _gate_rows(reports: list[FailureReport]) -> list[tuple[Any, ...]]:
    no_gates: list[Any] = [(None,) * len(FailedGate._fields)]
    return [(*report[:-1], *gate) for report in reports for gate in report.gates or no_gates]


def _nested(report: FailureReport) -> tuple[Any, ...]:
    return FailureReport._make((*report[:-1], [gate._asdict() for gate in report.gates]))


def _describe_all(reports: list[FailureReport], source: str | None, flags: ProjectFlags) -> Iterator[Block]:
    if source and not reports:
        yield Line(f"No gate has checked {source}. Give it one, and run dbt build on a model that reads it.")
    elif not reports:
        yield Line("Nothing is quarantined, and no source that gates have checked is uncertified.")
    for report in reports:
        yield from _describe(report, flags)


def _describe(report: FailureReport, flags: ProjectFlags) -> Iterator[Block]:
    yield Heading(f"{report.source_id}: {report.status}")
    if report.reason:
        yield Line(report.reason, 1, "Why:", "red" if report.is_held else "yellow")
    contact = f" ({report.contact})" if report.contact else ""
    yield Line(f"{report.owner or 'none registered'}{contact}", 1, "Owner:")
    if report.runbook:
        yield Line(report.runbook, 1, "Runbook:")
    contract = (
        f"against contract {report.contract_version}" if report.contract_version else "with no contract"
    )
    yield Line(f"{moment(report.measured_at)}, {contract}", 1, "Checked:")
    if report.row_count is not None:
        yield Line(_row_counts(report, report.row_count), 1, "Rows:")
    for gate in report.gates:
        yield Line(f"{gate.detail} [{gate.outcome.replace('_', ' ')}, {gate.mode}]", 1, f"{gate.gate_name}:")
    if report.quarantine_table:
        yield Command("The rows", f"select * from {report.quarantine_table} where released_at is null")
    if report.is_held:
        yield Command("Next", flags.command("events", subject=report.source_id))


def _row_counts(report: FailureReport, total: int) -> str:
    if report.is_held:
        return f"{counted(total, 'row')}, all held in the source's own table"
    if report.quarantined_row_count is None:
        return f"{total:,}, of which the bad ones are left out and could not be copied"
    return f"{report.good_row_count:,} good and {report.quarantined_row_count:,} quarantined, of {total:,}"
