"""What each source's last certification found. The quarantined rows themselves are never read."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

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
    wanted = f"source_id = {record.warehouse.literal(source_id)}" if source_id else "status <> 'certified'"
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
