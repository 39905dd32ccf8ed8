"""Each contract in force against the live table, and the gates that failed when they last ran."""

from dataclasses import dataclass, field
from typing import NamedTuple

from seawall.analysis.gates.latest import GateFinding, read_gate_findings
from seawall.analysis.registry import Registry
from seawall.core.comparison import compare_either
from seawall.core.contracts import Contract, Violation
from seawall.core.schemas import Column, LiveTable, MissingTable, UnreadableTable, with_nested_fields
from seawall.core.types import parse_type
from seawall.warehouse.base import QueryFailed, Warehouse
from seawall.warehouse.catalog import read_tables
from seawall.warehouse.null_counts import Probe, count_nulls
from seawall.warehouse.record import Record


class Unchecked(NamedTuple):
    source_id: str
    column_name: str | None
    reason: str

    @property
    def is_of_gate(self) -> bool:
        return self.reason.startswith("gate ")


@dataclass
class ContractReport:
    contract_count: int
    violations: list[Violation] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Faults of the registry or of a contract, as opposed to a table's."""
    gates: list[GateFinding] = field(default_factory=list)
    """Those that failed or are in error. Some are among `violations` or `unchecked` too."""
    contract_sources: frozenset[str] = frozenset()
    undeclared: frozenset[str] = frozenset()

    @property
    def errors(self) -> list[Violation]:
        return [violation for violation in self.violations if violation.severity == "error"]


class _MaybeNull(NamedTuple):
    contract: Contract
    table: LiveTable
    column: Column


def check_contracts(record: Record, registry: Registry, *, scan_data: bool) -> ContractReport:
    report = ContractReport(
        len(registry.contracts), problems=list(registry.problems), undeclared=registry.undeclared
    )
    report.contract_sources = frozenset(contract.source_id for contract in registry.contracts)
    tables = read_tables(record.warehouse, (contract.table for contract in registry.contracts))
    maybe_null: list[_MaybeNull] = []
    for contract in registry.contracts:
        match tables[contract.table]:
            case UnreadableTable(reason):
                report.unchecked.append(Unchecked(contract.source_id, None, reason))
            case MissingTable(detail):
                report.violations.append(
                    contract.violation("missing_table", None, str(contract.table), detail)
                )
            case LiveTable() as table:
                followed, comparison = compare_either(contract, table.columns, record.warehouse.dialect)
                report.violations += comparison.violations
                report.problems += comparison.problems
                maybe_null += [_MaybeNull(followed, table, column) for column in comparison.maybe_null]

    undecided = _report_dropped_constraints(record, maybe_null, report)
    if scan_data:
        _report_nulls(record, undecided, report)
    return _sorted(report)


def with_gates(record: Record, report: ContractReport) -> ContractReport:
    """Adds each source's latest gate results, but not what the report already says in other words."""
    report.gates = [gate for gate in read_gate_findings(record) if gate.source_id not in report.undeclared]
    nulls = {
        (v.source_id, (v.column_name or "").lower()) for v in report.violations if v.kind == "nullability"
    }
    unreadable = {entry.source_id for entry in report.unchecked if entry.column_name is None}
    for gate in report.gates:
        is_about_nulls = gate.check_kind in ("not_null", "null_rate")
        if gate.outcome == "error":
            if gate.mode == "block" and gate.source_id not in unreadable:
                reason = f"gate {gate.gate_name} is in error: {(gate.detail or '').rstrip('.')}"
                report.unchecked.append(Unchecked(gate.source_id, gate.column_name, reason))
        elif not (is_about_nulls and (gate.source_id, (gate.column_name or "").lower()) in nulls):
            report.violations.append(
                Violation(
                    source_id=gate.source_id,
                    contract_version=gate.contract_version,
                    kind="gate_failure",
                    column_name=gate.column_name,
                    expected=gate.gate_name,
                    actual=gate.detail,
                    severity="error" if gate.mode == "block" else "warning",
                    owner=gate.owner,
                    slo_tier=gate.slo_tier,
                    defined_in=gate.defined_in,
                )
            )
    return _sorted(report)


def _sorted(report: ContractReport) -> ContractReport:
    broken = {violation.source_id for violation in report.errors}
    report.violations.sort(key=lambda v: (v.source_id not in broken, v.slo_tier, v.source_id, v.severity))
    return report


def _report_dropped_constraints(
    record: Record, suspects: list[_MaybeNull], report: ContractReport
) -> list[_MaybeNull]:
    """Returns the columns that never had a NOT NULL, which only their data can convict."""
    if not suspects:
        return []
    snapshots = record.view("schema_snapshots")
    once_required = set(record.query(f"select source_id, column_name from {snapshots} where not is_nullable"))
    undecided = []
    for suspect in suspects:
        contract, name = suspect.contract, suspect.column.name
        if (contract.source_id, name) in once_required:
            report.violations.append(
                contract.violation("nullability", name, "not null", "NOT NULL was dropped")
            )
        else:
            undecided.append(suspect)
    return undecided


def _report_nulls(record: Record, suspects: list[_MaybeNull], report: ContractReport) -> None:
    probes = [_probe(suspect.table, suspect.column, record.warehouse) for suspect in suspects]
    counts = count_nulls(record.warehouse, filter(None, probes))
    for (contract, _, column), probe in zip(suspects, probes, strict=True):
        count = counts[probe] if probe else QueryFailed("nulls inside a list or a map are not counted")
        if isinstance(count, QueryFailed):
            report.unchecked.append(Unchecked(contract.source_id, column.name, count.reason))
        elif count:
            found = f"{count:,} null{'s' if count > 1 else ''}"
            report.violations.append(contract.violation("nullability", column.name, "not null", found))


def _probe(table: LiveTable, column: Column, warehouse: Warehouse) -> Probe | None:
    """None for a field that has many values in one row."""
    dialect, quote = warehouse.dialect, warehouse.syntax.name
    if column.parent is None:
        return Probe(table.relation, quote(column.name))
    parent = next(
        other for other in with_nested_fields(table.columns, dialect) if other.name == column.parent
    )
    parent_type = parse_type(parent.data_type or "", dialect)
    outer = _probe(table, parent, warehouse)
    if outer is None or parent_type.array_shape or parent_type.type_name == "map":
        return None
    return Probe(table.relation, f"({outer.expression}).{quote(column.name[len(parent.name) + 1 :])}")
