"""`seawall import-check`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from seawall.alerts.delivery_log import locked
from seawall.cli import options
from seawall.cli.options import ProjectFlags
from seawall.cli.output import emit
from seawall.core.files import MAX_FILE_BYTES, decode, read_file
from seawall.producers.findings import CheckReport
from seawall.producers.report_file import read_report
from seawall.producers.report_log import append_reports
from seawall.wording.phrases import counted


def import_check(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="REPORT.json...", help="From `seawall check --format json`, or - for standard input."
        ),
    ],
    *,
    flags: ProjectFlags,
) -> None:
    """Record producers' check reports, for the digest.

    A report that is already in the log is skipped. If one file is faulty, none is imported.

    Example: seawall import-check reports/*.json
    """
    reports, now = [_read(path) for path in dict.fromkeys(paths)], options.now()
    with flags.open_record(writable=True) as record, locked(record):
        new = append_reports(record, reports, now)
    findings = counted(sum(len(report.findings) for report in new), "finding")
    imported = f"Imported {counted(len(new), 'report')} with {findings}" if new else "Imported nothing"
    known = len(reports) - len(new)
    emit(f"{imported}; {counted(known, 'report')} already in the log.\n" if known else f"{imported}.\n")


def _read(path: Path) -> CheckReport:
    if str(path) == "-":
        name = "standard input"
        return read_report(decode(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), name).text, name)
    return read_report(read_file(path).text, str(path))
