"""A check's report as GitHub Actions annotations and a step summary."""

import os
from pathlib import Path

from seawall.cli.output import tell
from seawall.cli.producers.formats.plain import to_markdown_report, to_text
from seawall.cli.producers.formats.repository import repository_path, repository_root
from seawall.cli.producers.formats.wording import bypass_warnings, in_full
from seawall.producers.findings import CheckReport, Finding
from seawall.wording.phrases import counted, printable, shortened

_ANNOTATIONS_PER_LEVEL = 10
_SUMMARY_BYTES = 1024 * 1024
_LONGEST_LINE = 1300
"""The runner cuts a message, of three such lines, at 4,096 characters."""
_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = {ord(character): f"%{ord(character):02X}" for character in "%\r\n"}
_IN_PROPERTY = {ord(character): f"%{ord(character):02X}" for character in "%\r\n:,"}


def to_annotations(report: CheckReport) -> str:
    """The whole text follows, as the log shows an annotation without its place."""
    findings, root = [*bypass_warnings(report), *report.findings], repository_root()
    lines = []
    for severity, level in _LEVELS.items():
        of_level = [finding for finding in findings if finding.severity == severity]
        shown = (
            of_level if len(of_level) <= _ANNOTATIONS_PER_LEVEL else of_level[: _ANNOTATIONS_PER_LEVEL - 1]
        )
        lines += [_annotation(level, finding, root, report.against) for finding in shown]
        if rest := len(of_level) - len(shown):
            lines.append(f"::{level} title=Seawall::{counted(rest, f'more {severity}')} in the log.\n")
    return "".join(lines) + to_text(report)


def _annotation(level: str, finding: Finding, root: Path, against: str | None) -> str:
    properties: dict[str, str | int] = {}
    if path := repository_path(finding.place, root, against):
        properties = {"file": path, "line": finding.place.line, "col": finding.place.column}
    properties["title"] = f"Seawall {finding.code}"
    written = ",".join(
        f"{key}={printable(str(value).translate(_IN_PROPERTY))}" for key, value in properties.items() if value
    )
    message = "\n".join(shortened(printable(line), _LONGEST_LINE) for line in in_full(finding))
    return f"::{level} {written}::{message.translate(_IN_MESSAGE)}\n"


def append_step_summary(report: CheckReport) -> None:
    """A summary that cannot be written must not change the verdict."""
    if not (name := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    try:
        with Path(name).open("ab") as file:
            gap = b"\n\n" if file.tell() else b""
            room = _SUMMARY_BYTES - 1 - file.tell() - len(gap)
            summary = to_markdown_report(report, room).encode()
            if len(summary) <= room:
                file.write(gap + summary)
            else:
                tell("Warning: the step summary is full, so the report is only in the log.")
    except OSError as error:
        tell(f"Warning: {name}: no step summary was written ({error.strerror}). Check GITHUB_STEP_SUMMARY.")
