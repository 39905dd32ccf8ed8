"""The registry and the contracts, for callers that ask about one source as often as about all."""

from datetime import datetime
from typing import NamedTuple

from seawall.analysis.events import no_such_source
from seawall.analysis.registry import read_registry
from seawall.analysis.status import read_statuses
from seawall.analysis.violations import ContractReport, check_contracts, with_gates
from seawall.core.events import SourceStatus
from seawall.warehouse.record import Record


class RegistryEntry(NamedTuple):
    """A row of `source_registry`: what was written, with the tier's defaults filled in."""

    source_id: str
    database_name: str | None
    schema_name: str | None
    table_name: str | None
    defined_in: str | None
    is_registered: bool
    kind: str | None
    pipeline: str | None
    destination: str | None
    runbook: str | None
    on_column_add: str
    on_column_rename: str
    on_column_drop: str
    on_type_change: str
    on_type_widen: str
    on_nullability_change: str
    on_column_reorder: str
    on_table_drop: str
    slo_minutes: int | None
    contract_version: str | None
    problems: str | None


def read_entries(record: Record) -> dict[str, RegistryEntry]:
    rows = record.query(f"select {', '.join(RegistryEntry._fields)} from {record.view('source_registry')}")
    return {row[0]: RegistryEntry._make(row) for row in rows}


def read_status(record: Record, now: datetime, source_id: str) -> SourceStatus:
    statuses = {status.source_id: status for status in read_statuses(record, now)}
    if source_id not in statuses:
        raise no_such_source(source_id, statuses)
    return statuses[source_id]


def report_contracts(record: Record, source_id: str | None, *, schema_only: bool) -> ContractReport:
    """What `seawall violations` finds. None stands for every source."""
    if source_id is not None and source_id not in (watched := read_entries(record)):
        raise no_such_source(source_id, watched)
    report = check_contracts(record, read_registry(record, source_id), scan_data=not schema_only)
    report = report if schema_only else with_gates(record, report)
    if source_id is not None:
        report.violations = [found for found in report.violations if found.source_id == source_id]
        report.unchecked = [found for found in report.unchecked if found.source_id == source_id]
        report.gates = [found for found in report.gates if found.source_id == source_id]
    return report
