"""A pull-request check's report for people: a compiler's text, and Markdown."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from seawall.core.errors import NOWHERE, Place
from seawall.core.phrases import counted, moment, shortened
from seawall.producers.findings import Bypass, CheckReport, Finding
from seawall.terminal.document import Heading, Line, to_markdown
from seawall.terminal.problems import SourceLines, as_a_compiler, as_plain_text

BYPASS_CODE = "emergency-bypass"
_SEVERITIES = ("error", "warning", "note")
_LONGEST_MARKDOWN_LINE = 2000
_ROOM_FOR_THE_LAST_LINE = 200


def verdict(report: CheckReport) -> str:
    counts: Counter[str] = Counter(finding.severity for finding in report.findings)
    found = ", ".join(counted(counts[severity], severity) for severity in _SEVERITIES if counts[severity])
    against = f" against {report.against}" if report.against else ""
    bypasses = len(report.bypasses)
    return (
        f"{'Failed' if report.errors else 'Passed'}: {found or 'no findings'} "
        f"in {counted(len(report.checked_sources), 'source')}{against}"
        + (f", with {bypasses:,} emergency bypass{'es' * (bypasses > 1)}." if bypasses else ".")
    )


def worst_first(report: CheckReport) -> list[Finding]:
    return sorted(report.findings, key=lambda finding: _SEVERITIES.index(finding.severity))


def bypass_warnings(report: CheckReport) -> list[Finding]:
    """Each bypass as a warning, beside its source's first finding. The check itself fails an expired one."""
    places = {finding.source_id: finding.place for finding in reversed(report.findings)}
    return [_as_warning(bypass, places.get(bypass.source_id, NOWHERE)) for bypass in report.bypasses]


def _as_warning(bypass: Bypass, place: Place) -> Finding:
    state = "that expired at" if bypass.is_expired else "until"
    return Finding(
        place,
        BYPASS_CODE,
        "warning",
        f"{bypass.source_id} has an emergency bypass {state} {moment(bypass.fix_by)}, "
        f"approved by {', '.join(bypass.approved_by) or 'nobody'}: {bypass.reason}",
        "Restore the schema or publish the change, then remove the bypass from the contract.",
        bypass.source_id,
    )


def notes(finding: Finding) -> dict[str, str]:
    """The lines under a finding's message, by their labels. A note has nothing that must be fixed."""
    advice = "note" if finding.severity == "note" else "fix"
    labelled = {"affects": ", ".join(finding.consumers), advice: finding.fix}
    return {label: note for label, note in labelled.items() if note}


def in_full(finding: Finding) -> list[str]:
    return [finding.message, *(f"{label.capitalize()}: {note}" for label, note in notes(finding).items())]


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


def json_text(document: dict[str, Any]) -> str:
    # The same JSON, in which a CI runner that reads the log finds no `##[command]`.
    return json.dumps(document, indent=2).replace("##", "#\\u0023") + "\n"
