"""A check's report for people: a compiler's text, and Markdown."""

from collections.abc import Iterable, Iterator

from seawall.cli.compiler_text import SourceLines, as_a_compiler, as_plain_text
from seawall.cli.document import Heading, Line, to_markdown
from seawall.cli.producers.formats.wording import bypass_warnings, notes, verdict, worst_first
from seawall.core.problems import NOWHERE
from seawall.producers.findings import CheckReport, Finding
from seawall.wording.phrases import counted, shortened

_LONGEST_MARKDOWN_LINE = 2000
_ROOM_FOR_THE_LAST_LINE = 200


def to_text(report: CheckReport) -> str:
    sources = SourceLines()
    lines = list(compiler_lines(report.findings, sources))
    for bypass in bypass_warnings(report):
        lines += as_a_compiler(NOWHERE, bypass.severity, bypass.code, bypass.message, notes(bypass), sources)
    return as_plain_text([*lines, verdict(report)])


def compiler_lines(findings: Iterable[Finding], sources: SourceLines) -> Iterator[str]:
    for found in findings:
        yield from as_a_compiler(
            found.place, found.severity, found.code, found.message, notes(found), sources
        )


def to_markdown_report(report: CheckReport, max_bytes: int | None = None) -> str:
    """Bypasses and errors come first, so they are the last to be cut."""
    parts = [to_markdown([Heading("Seawall check"), Line(verdict(report))]) + "\n"]
    size = len(parts[0].encode()) + _ROOM_FOR_THE_LAST_LINE
    findings = [*bypass_warnings(report), *worst_first(report)]
    for number, finding in enumerate(findings):
        part = to_markdown(_list_item(finding, is_capped=max_bytes is not None))
        size += len(part.encode())
        if max_bytes is not None and size > max_bytes:
            rest = counted(len(findings) - number, "more finding")
            parts.append(f"\nNo room for {rest}, which the job's log lists.\n")
            break
        parts.append(part)
    return "".join(parts).rstrip("\n") + "\n"


def _list_item(finding: Finding, *, is_capped: bool) -> Iterator[Line]:
    def fitted(text: str) -> str:
        return shortened(text, _LONGEST_MARKDOWN_LINE) if is_capped else text

    place = f"{finding.place}: " if finding.place.path else ""
    yield Line(fitted(place + finding.message), 1, f"{finding.severity.capitalize()} ({finding.code})")
    for label, note in notes(finding).items():
        yield Line(fitted(f"{label.capitalize()}: {note}"), 2)
