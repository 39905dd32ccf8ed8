"""Printing the report of `seawall check` in the format that was asked for."""

from enum import Enum
from pathlib import Path

from seawall.cli.output import emit, emit_file, tell
from seawall.cli.producers.formats import github, plain, records
from seawall.core.files import write_files
from seawall.producers.findings import CheckReport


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
        github.append_step_summary(report)


def render(report: CheckReport, format: CheckFormat) -> str:
    match format:
        case CheckFormat.text | CheckFormat.table:
            return plain.to_text(report)
        case CheckFormat.markdown:
            return plain.to_markdown_report(report)
        case CheckFormat.json:
            return records.to_json_report(report)
        case CheckFormat.csv:
            return records.to_csv_report(report)
        case CheckFormat.github:
            return github.to_annotations(report)
        case CheckFormat.sarif:
            from seawall.cli.producers.formats.sarif import to_sarif

            return to_sarif(report)
        case CheckFormat.junit:
            from seawall.cli.producers.formats.junit import to_junit

            return to_junit(report)
