"""`seawall import-check`: a row in the log for each finding and bypass, or one for a clean report."""

import hashlib
import json
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from seawall.core.clock import utc_now
from seawall.core.files import MAX_FILE_BYTES, decode, read_file
from seawall.core.phrases import counted, moment
from seawall.producers.report import CheckReport, Finding, read_report, to_document
from seawall.terminal.options import ProjectFlags, argument
from seawall.terminal.output import emit
from seawall.warehouse.record import Record, append_rows, locked

_REPORT_COLUMNS = ("report_id", "proposal_id", "checked_at", "imported_at")
_ORIGIN_KEYS = ("repository", "branch", "commit", "pull_request")
_ORIGIN_COLUMNS = ("repository", "branch", "commit_id", "pull_request")


def import_check(
    paths: Annotated[
        list[Path], argument("REPORT.json...", "From `seawall check --format json`, or - for standard input.")
    ],
    *,
    flags: ProjectFlags,
) -> None:
    """Record producers' check reports, for the digest.

    A report that is already in the log is skipped. If one file is faulty, none is imported.

    Example: seawall import-check reports/*.json
    """
    reports, now = [_read(path) for path in dict.fromkeys(paths)], utc_now()
    with flags.open_record(writable=True) as record, locked(record):
        new = _append_reports(record, reports, now)
    findings = counted(sum(len(report.findings) for report in new), "finding")
    imported = f"Imported {counted(len(new), 'report')} with {findings}" if new else "Imported nothing"
    known = len(reports) - len(new)
    emit(f"{imported}; {counted(known, 'report')} already in the log.\n" if known else f"{imported}.\n")


def _read(path: Path) -> CheckReport:
    if str(path) == "-":
        name = "standard input"
        return read_report(decode(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), name).text, name)
    return read_report(read_file(path).text, str(path))


class _Entry(NamedTuple):
    outcome: str
    source_id: str | None = None
    detail: str | None = None
    column_name: str | None = None
    code: str | None = None
    severity: str | None = None
    place: str | None = None


def _append_reports(record: Record, reports: Sequence[CheckReport], now: datetime) -> list[CheckReport]:
    """Returns those that were new. Call it in a transaction, or a report may be left half there."""
    log, warehouse = record.log("producer_checks"), record.warehouse
    by_id = {_hashed(to_document(report)): report for report in reports}
    known = record.query(
        f"select distinct report_id from {log} where report_id in ({warehouse.literals(by_id)})"
    )
    for (report_id,) in known:
        del by_id[report_id]
    rows = []
    for report_id, report in by_id.items():
        shared = (report_id, _proposal_id(report), report.checked_at, now)
        origin = tuple(report.origin.get(key) for key in _ORIGIN_KEYS)
        rows += [(*shared, *origin, *entry) for entry in _entries(report)]
    columns = (*_REPORT_COLUMNS, *_ORIGIN_COLUMNS, *_Entry._fields)
    append_rows(record, "producer_checks", columns, rows)
    return list(by_id.values())


def _proposal_id(report: CheckReport) -> str:
    """The same for every push of one pull request, or else of one branch."""
    repository, pull_request = report.origin.get("repository"), report.origin.get("pull_request")
    return _hashed([repository, pull_request or None, None if pull_request else report.origin.get("branch")])


def _hashed(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _entries(report: CheckReport) -> Iterator[_Entry]:
    bypassed = {bypass.source_id for bypass in report.bypasses}
    for found in report.findings:
        outcome, place = _outcome(found, bypassed), str(found.place)
        yield _Entry(
            outcome, found.source_id, found.message, found.column_name, found.code, found.severity, place
        )
    for bypass in report.bypasses:
        terms = f"approved by {', '.join(bypass.approved_by)}; fix by {moment(bypass.fix_by)}"
        yield _Entry("bypass", bypass.source_id, f"{bypass.reason} ({terms})")
    if not (report.findings or report.bypasses):
        yield _Entry("clean")


def _outcome(finding: Finding, bypassed: set[str]) -> str:
    if finding.change_class != "breaking" or finding.source_id is None:
        return "other_finding"
    if finding.source_id in bypassed:
        return "break_bypassed"
    return "break_refused" if finding.severity == "error" else "other_finding"
