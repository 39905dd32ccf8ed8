"""A check's report as JUnit XML: a test case for each source."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from seawall.cli.compiler_text import SourceLines, as_plain_text
from seawall.cli.producers.formats.plain import compiler_lines
from seawall.cli.producers.formats.wording import bypass_warnings
from seawall.producers.findings import CheckReport
from seawall.wording.phrases import grouped

_NOT_IN_XML = re.compile("[\ufffe\uffff]")
"""Beside the characters that plain text already escapes."""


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
