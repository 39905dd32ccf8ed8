"""Printing the report of `seawall check` in the format that was asked for."""

from enum import Enum
from pathlib import Path

from seawall.core.files import write_files
from seawall.producers.findings import CheckReport
from seawall.producers.report_file import FINDING_KEYS, finding_values, to_document
from seawall.producers.reports import plain
from seawall.producers.reports.ci import append_step_summary, to_annotations, to_junit, to_sarif
from seawall.producers.reports.plain import bypass_warnings, json_text
from seawall.terminal.output import emit, emit_file, tell, to_csv


class CheckFormat(str, Enum):
    text = "text"
    table = "table"
    """Text, under the name that the other commands use."""
    json = "json"
    markdown = "markdown"
    csv = "csv"
    github = "github"
    sarif = "sarif"
    junit = "junit"


def print_report(report: CheckReport, format: CheckFormat, output_file: Path | None = None) -> None:
    """With a file, standard error gets the text, so that a failed job's log still says why."""
    content = render(report, format)
    if output_file is not None and str(output_file) != "-":
        write_files({output_file: content})
        tell(f"{plain.to_text(report)}Wrote {output_file}.")
    elif format in (CheckFormat.text, CheckFormat.table):
        emit(content)
    else:
        emit_file(content)
    if format is CheckFormat.github:
        append_step_summary(report)


def render(report: CheckReport, format: CheckFormat) -> str:
    match format:
        case CheckFormat.text | CheckFormat.table:
            return plain.to_text(report)
        case CheckFormat.markdown:
            return plain.to_markdown_report(report)
        case CheckFormat.json:
            return to_json_report(report)
        case CheckFormat.csv:
            return to_csv_report(report)
        case CheckFormat.github:
            return to_annotations(report)
        case CheckFormat.sarif:
            return to_sarif(report)
        case CheckFormat.junit:
            return to_junit(report)


def to_json_report(report: CheckReport) -> str:
    return json_text(to_document(report))


def to_csv_report(report: CheckReport) -> str:
    return to_csv(FINDING_KEYS, map(finding_values, [*report.findings, *bypass_warnings(report)]))
