"""A pull-request check's report for CI services: GitHub's annotations, SARIF 2.1.0 and JUnit XML."""

import hashlib
import json
import os
import re
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from seawall.core.errors import Place
from seawall.core.phrases import counted, grouped, printable, shortened
from seawall.producers.findings import CheckReport, Finding
from seawall.producers.reports.plain import (
    bypass_warnings,
    compiler_lines,
    in_full,
    json_text,
    to_markdown_report,
    to_text,
    worst_first,
)
from seawall.terminal.output import tell
from seawall.terminal.problems import SourceLines, as_plain_text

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


def to_sarif(report: CheckReport) -> str:
    everything, root = [*bypass_warnings(report), *worst_first(report)], repository_root()
    findings = everything[:_MOST_RESULTS]
    codes = sorted({finding.code for finding in findings})
    seen: Counter[str] = Counter()
    results = []
    for finding in findings:
        path = repository_path(finding.place, root, report.against)
        identity = _identity(finding, path)
        seen[identity] += 1
        results.append(
            {
                "ruleId": finding.code,
                "ruleIndex": codes.index(finding.code),
                "level": finding.severity,
                "message": {"text": "\n".join(map(printable, in_full(finding))).translate(_AS_TEXT)},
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
    return json_text({"$schema": schema, "version": "2.1.0", "runs": [run]})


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


def to_junit(report: CheckReport) -> str:
    findings = [*report.findings, *bypass_warnings(report)]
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
            failure.text = _xml(list(compiler_lines(errors, sources)))
        if others := [finding for finding in found if finding.severity != "error"]:
            SubElement(case, "system-out").text = _xml(list(compiler_lines(others, sources)))
    failures = str(len(suite.findall("testcase/failure")))
    for element in (suites, suite):
        element.attrib.update(name="seawall check", tests=str(len(cases)), failures=failures, errors="0")
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, encoding="unicode")}\n'


def _xml(lines: list[str]) -> str:
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], as_plain_text(lines).rstrip("\n"))


def repository_root() -> Path:
    here = Path.cwd()
    roots = (folder for folder in (here, *here.parents) if (folder / ".git").exists())
    return next(roots, Path(os.environ.get("GITHUB_WORKSPACE") or here).resolve())


def repository_path(place: Place, root: Path, against: str | None) -> str | None:
    """None for what is no file of the repository, such as a database."""
    path = place.path.removeprefix(f"{against}:") if against else place.path
    if not path or "://" in path or "\0" in path:
        return None
    absolute = Path(os.path.abspath(path))  # noqa: PTH100
    return absolute.relative_to(root).as_posix() if root in absolute.parents else None
