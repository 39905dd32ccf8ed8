"""`seawall quarantine`: what each source's last certification found. The rows themselves are never read."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, NamedTuple

from seawall.core.phrases import counted, moment
from seawall.record.events import recorded_source
from seawall.terminal.document import Block, Command, Heading, Line, print_result
from seawall.terminal.options import Format, FormatOption, ProjectFlags, argument
from seawall.warehouse.record import Record


class FailedGate(NamedTuple):
    gate_name: str
    check_kind: str
    column_name: str | None
    mode: str
    outcome: str
    failing_rows: int | None
    """None for a gate that judges the table as a whole."""
    judged_rows: int | None
    detail: str | None
    """As the dbt package logged it, which is without the values of a sensitive column."""


class FailureReport(NamedTuple):
    source_id: str
    status: str
    reason: str | None
    is_held: bool
    owner: str | None
    contact: str | None
    runbook: str | None
    contract_version: str | None
    schema_fingerprint: str | None
    measured_at: datetime
    row_count: int | None
    good_row_count: int | None
    quarantined_row_count: int | None
    quarantine_table: str | None
    gates: list[FailedGate]


def read_failure_reports(record: Record, source_id: str | None = None) -> list[FailureReport]:
    """Of one source whatever its status, or else of every watched source that is not certified."""
    wanted = record.of_source(source_id) if source_id else "status <> 'certified'"
    latest = f"(select * from {record.view('certifications')} where is_latest and {wanted}) as latest"
    gates: dict[str, list[FailedGate]] = defaultdict(list)
    for source, *gate in record.query(f"""
        select results.source_id, gate_name, check_kind, column_name, mode, outcome,
            case
                when unit in ('rows', 'share') and check_kind not in ('row_count', 'sql')
                then cast(measured_value as bigint)
            end,
            results.row_count, detail
        from {record.view("gate_results")} as results
        inner join {latest} on results.source_id = latest.source_id
            and results.check_id = latest.check_id and results.check_number = latest.check_number
        where outcome in ('fail', 'error') or (mode = 'block' and outcome = 'not_evaluated')
        order by mode, gate_name
    """):
        gates[source].append(FailedGate(*gate))
    rows = record.query(f"""
        select latest.source_id, latest.status, reason, is_held, owner, contact, runbook,
            latest.contract_version, schema_fingerprint, measured_at,
            row_count, good_row_count, quarantined_row_count, quarantine_table
        from {latest}
        inner join {record.view("source_registry")} as sources on latest.source_id = sources.source_id
        order by is_held desc, sources.slo_tier, latest.source_id
    """)
    return [FailureReport._make((*row, gates[row[0]])) for row in rows]


def quarantine(
    source: Annotated[str | None, argument("SOURCE", "Only this source, even if it is certified.")] = None,
    output: FormatOption = Format.table,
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
    nothing = "Nothing is quarantined, and no source that gates have checked is uncertified."
    if source:
        nothing = f"No gate has checked {source}. Give it one, and run dbt build on a model that reads it."
    blocks = [block for report in reports for block in _describe(report, flags)]
    # CSV has a row for each gate, and JSON has the gates inside their source.
    header = (*FailureReport._fields[:-1], *FailedGate._fields)
    no_gates: list[Any] = [(None,) * len(FailedGate._fields)]
    rows = [(*report[:-1], *gate) for report in reports for gate in report.gates or no_gates]
    nested = [FailureReport._make((*report[:-1], [g._asdict() for g in report.gates])) for report in reports]
    print_result(output, blocks or [Line(nothing)], header, rows, nested)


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
