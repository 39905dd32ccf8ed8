"""The report of `seawall check` as text, Markdown, JSON, CSV, GitHub's annotations, SARIF or JUnit XML."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from seawall.core.errors import NOWHERE, Place
from seawall.core.files import write_files
from seawall.core.phrases import counted, grouped, moment, printable, shortened
from seawall.producers.report import (
    FINDING_KEYS,
    SEVERITIES,
    Bypass,
    CheckReport,
    Finding,
    finding_values,
    to_document,
)
from seawall.terminal.document import Heading, Line, to_markdown
from seawall.terminal.output import emit, emit_file, tell, to_csv
from seawall.terminal.problems import SourceLines, as_a_compiler, as_plain_text

_LONGEST_MARKDOWN_LINE = 2000
_ROOM_FOR_THE_LAST_LINE = 200
_ANNOTATIONS_PER_LEVEL = 10
_SUMMARY_BYTES = 1024 * 1024
_LONGEST_LINE = 1300
"""The runner cuts a message, of three such lines, at 4,096 characters."""
_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = {ord(character): f"%{ord(character):02X}" for character in "%\r\n"}
_IN_PROPERTY = {ord(character): f"%{ord(character):02X}" for character in "%\r\n:,"}

_MOST_RESULTS = 25_000
"""GitHub refuses a run with more."""
_FINGERPRINT_KEYS = ("primaryLocationLineHash", "seawall/v1")
"""GitHub reads only the first. Without it, each edit of the line would open a new alert."""
# In a SARIF message, brackets make a link and braces a placeholder.
_AS_TEXT = str.maketrans({"[": "\\[", "]": "\\]", "\\": "\\\\", "{": "{{", "}": "}}"})

_NOT_IN_XML = re.compile("[\ufffe\uffff]")
"""Beside the characters that plain text already escapes."""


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
        tell(f"{_to_text(report)}Wrote {output_file}.")
    elif format in (CheckFormat.text, CheckFormat.table):
        emit(content)
    else:
        emit_file(content)
    if format is CheckFormat.github:
        _append_step_summary(report)


def render(report: CheckReport, format: CheckFormat) -> str:
    writers: dict[CheckFormat, Callable[[CheckReport], str]] = {
        CheckFormat.markdown: _to_markdown_report,
        CheckFormat.json: lambda report: _json_text(to_document(report)),
        CheckFormat.csv: _to_csv,
        CheckFormat.github: _to_annotations,
        CheckFormat.sarif: _to_sarif,
        CheckFormat.junit: _to_junit,
    }
    return writers.get(format, _to_text)(report)


def _to_csv(report: CheckReport) -> str:
    return to_csv(FINDING_KEYS, map(finding_values, [*report.findings, *_bypass_warnings(report)]))


def _summary_line(report: CheckReport) -> str:
    counts: Counter[str] = Counter(finding.severity for finding in report.findings)
    found = ", ".join(counted(counts[severity], severity) for severity in SEVERITIES if counts[severity])
    against = f" against {report.against}" if report.against else ""
    bypasses = len(report.bypasses)
    return (
        f"{'Failed' if report.errors else 'Passed'}: {found or 'no findings'} "
        f"in {counted(len(report.checked_sources), 'source')}{against}"
        + (f", with {bypasses:,} emergency bypass{'es' * (bypasses > 1)}." if bypasses else ".")
    )


def _worst_first(report: CheckReport) -> list[Finding]:
    return sorted(report.findings, key=lambda finding: SEVERITIES.index(finding.severity))


def _bypass_warnings(report: CheckReport) -> list[Finding]:
    """Each bypass as a warning, beside its source's first finding. The check itself fails an expired one."""
    places = {finding.source_id: finding.place for finding in reversed(report.findings)}
    return [_as_warning(bypass, places.get(bypass.source_id, NOWHERE)) for bypass in report.bypasses]


def _as_warning(bypass: Bypass, place: Place) -> Finding:
    state = "that expired at" if bypass.is_expired else "until"
    return Finding(
        place,
        "emergency-bypass",
        "warning",
        f"{bypass.source_id} has an emergency bypass {state} {moment(bypass.fix_by)}, "
        f"approved by {', '.join(bypass.approved_by) or 'nobody'}: {bypass.reason}",
        "Restore the schema or publish the change, then remove the bypass from the contract.",
        bypass.source_id,
    )


def _notes(finding: Finding) -> dict[str, str]:
    """The lines under a finding's message, by their labels. A note has nothing that must be fixed."""
    advice = "note" if finding.severity == "note" else "fix"
    labelled = {"affects": ", ".join(finding.consumers), advice: finding.fix}
    return {label: note for label, note in labelled.items() if note}


def _in_full(finding: Finding) -> list[str]:
    return [finding.message, *(f"{label.capitalize()}: {note}" for label, note in _notes(finding).items())]


def _to_text(report: CheckReport) -> str:
    sources = SourceLines()
    lines = list(_compiler_lines(report.findings, sources))
    for bypass in _bypass_warnings(report):
        lines += as_a_compiler(NOWHERE, bypass.severity, bypass.code, bypass.message, _notes(bypass), sources)
    return as_plain_text([*lines, _summary_line(report)])


def _compiler_lines(findings: Iterable[Finding], sources: SourceLines) -> Iterator[str]:
    for found in findings:
        yield from as_a_compiler(
            found.place, found.severity, found.code, found.message, _notes(found), sources
        )


def _to_markdown_report(report: CheckReport, max_bytes: int | None = None) -> str:
    """Bypasses and errors come first, so they are the last to be cut."""
    parts = [to_markdown([Heading("Seawall check"), Line(_summary_line(report))]) + "\n"]
    size = len(parts[0].encode()) + _ROOM_FOR_THE_LAST_LINE
    findings = [*_bypass_warnings(report), *_worst_first(report)]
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
    for label, note in _notes(finding).items():
        yield Line(fitted(f"{label.capitalize()}: {note}"), 2)


def _json_text(document: dict[str, Any]) -> str:
    # The same JSON, in which a CI runner that reads the log finds no `##[command]`.
    return json.dumps(document, indent=2).replace("##", "#\\u0023") + "\n"


def _to_annotations(report: CheckReport) -> str:
    """The whole text follows, as the log shows an annotation without its place."""
    findings, root = [*_bypass_warnings(report), *report.findings], _repository_root()
    lines = []
    for severity, level in _LEVELS.items():
        of_level = [finding for finding in findings if finding.severity == severity]
        shown = (
            of_level if len(of_level) <= _ANNOTATIONS_PER_LEVEL else of_level[: _ANNOTATIONS_PER_LEVEL - 1]
        )
        lines += [_annotation(level, finding, root, report.against) for finding in shown]
        if rest := len(of_level) - len(shown):
            lines.append(f"::{level} title=Seawall::{counted(rest, f'more {severity}')} in the log.\n")
    return "".join(lines) + _to_text(report)


def _annotation(level: str, finding: Finding, root: Path, against: str | None) -> str:
    properties: dict[str, str | int] = {}
    if path := _repository_path(finding.place, root, against):
        properties = {"file": path, "line": finding.place.line, "col": finding.place.column}
    properties["title"] = f"Seawall {finding.code}"
    written = ",".join(
        f"{key}={printable(str(value).translate(_IN_PROPERTY))}" for key, value in properties.items() if value
    )
    message = "\n".join(shortened(printable(line), _LONGEST_LINE) for line in _in_full(finding))
    return f"::{level} {written}::{message.translate(_IN_MESSAGE)}\n"


def _append_step_summary(report: CheckReport) -> None:
    """A summary that cannot be written must not change the result."""
    if not (name := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    try:
        with Path(name).open("ab") as file:
            gap = b"\n\n" if file.tell() else b""
            room = _SUMMARY_BYTES - 1 - file.tell() - len(gap)
            summary = _to_markdown_report(report, room).encode()
            if len(summary) <= room:
                file.write(gap + summary)
            else:
                tell("Warning: the step summary is full, so the report is only in the log.")
    except OSError as error:
        tell(f"Warning: {name}: no step summary was written ({error.strerror}). Check GITHUB_STEP_SUMMARY.")


def _to_sarif(report: CheckReport) -> str:
    everything, root = [*_bypass_warnings(report), *_worst_first(report)], _repository_root()
    findings = everything[:_MOST_RESULTS]
    codes = sorted({finding.code for finding in findings})
    seen: Counter[str] = Counter()
    results = []
    for finding in findings:
        path = _repository_path(finding.place, root, report.against)
        identity = _identity(finding, path)
        seen[identity] += 1
        results.append(
            {
                "ruleId": finding.code,
                "ruleIndex": codes.index(finding.code),
                "level": finding.severity,
                "message": {"text": "\n".join(map(printable, _in_full(finding))).translate(_AS_TEXT)},
                "locations": [_location(finding, path)],
                "partialFingerprints": dict.fromkeys(_FINGERPRINT_KEYS, f"{identity}:{seen[identity]}"),
            }
        )
    driver = {"name": "Seawall", "version": version("dbt-seawall"), "rules": list(map(_rule, codes))}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": results,
        "properties": {"resultsLeftOut": len(everything) - len(findings)},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return _json_text({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _rule(code: str) -> dict[str, Any]:
    title = code.replace("-", " ").capitalize()
    return {
        "id": code,
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"{title}, found by comparing the schema with its data contract."},
        "help": {"text": "The message says what to do next. Seawall's docs/check.md explains the rules."},
    }


def _identity(finding: Finding, path: str | None) -> str:
    """Without the line or the wording, which change from push to push."""
    subject = [finding.code, finding.source_id or path, finding.column_name]
    return hashlib.sha256(json.dumps(subject).encode()).hexdigest()[:32]


def _location(finding: Finding, path: str | None) -> dict[str, Any]:
    """Code scanning refuses a result with no location, so what is in no file is put on the root."""
    region = {"startLine": max(finding.place.line, 1) if path else 1}
    if path and finding.place.line and finding.place.column:
        region["startColumn"] = finding.place.column
    artifact = {"uri": quote(path or ".", errors="backslashreplace"), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _to_junit(report: CheckReport) -> str:
    findings = [*report.findings, *_bypass_warnings(report)]
    cases = dict.fromkeys(report.checked_sources, findings[:0]) | grouped(
        findings, lambda finding: finding.source_id or finding.place.path or "seawall check"
    )
    suites, sources = Element("testsuites"), SourceLines()
    suite = SubElement(suites, "testsuite", timestamp=report.checked_at.isoformat(timespec="seconds"))
    for name, found in cases.items():
        case = SubElement(suite, "testcase", classname="seawall.check", name=_xml([name]), time="0")
        if errors := [finding for finding in found if finding.severity == "error"]:
            more = f" (and {len(errors) - 1:,} more)" if errors[1:] else ""
            message, code = _xml([errors[0].message + more]), _xml([errors[0].code])
            failure = SubElement(case, "failure", message=message, type=code)
            failure.text = _xml(list(_compiler_lines(errors, sources)))
        if others := [finding for finding in found if finding.severity != "error"]:
            SubElement(case, "system-out").text = _xml(list(_compiler_lines(others, sources)))
    failures = str(len(suite.findall("testcase/failure")))
    for element in (suites, suite):
        element.attrib.update(name="seawall check", tests=str(len(cases)), failures=failures, errors="0")
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, encoding="unicode")}\n'


def _xml(lines: list[str]) -> str:
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], as_plain_text(lines).rstrip("\n"))


def _repository_root() -> Path:
    here = Path.cwd()
    roots = (folder for folder in (here, *here.parents) if (folder / ".git").exists())
    return next(roots, Path(os.environ.get("GITHUB_WORKSPACE") or here).resolve())


def _repository_path(place: Place, root: Path, against: str | None) -> str | None:
    """None for what is no file of the repository, such as a database."""
    path = place.path.removeprefix(f"{against}:") if against else place.path
    if not path or "://" in path or "\0" in path:
        return None
    absolute = Path(os.path.abspath(path))  # noqa: PTH100
    return absolute.relative_to(root).as_posix() if root in absolute.parents else None
