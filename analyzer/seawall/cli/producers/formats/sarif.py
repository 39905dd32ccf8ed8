"""A check's report as SARIF 2.1.0, for code scanning."""

import hashlib
import json
from collections import Counter
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from seawall.cli.producers.formats.records import json_text
from seawall.cli.producers.formats.repository import repository_path, repository_root
from seawall.cli.producers.formats.wording import bypass_warnings, in_full, worst_first
from seawall.producers.findings import CheckReport, Finding
from seawall.wording.phrases import printable

_MOST_RESULTS = 25_000
"""GitHub refuses a run with more."""
_FINGERPRINT_KEYS = ("primaryLocationLineHash", "seawall/v1")
"""GitHub reads only the first. Without it, each edit of the line would open a new alert."""
# In a SARIF message, brackets make a link and braces a placeholder.
_AS_TEXT = str.maketrans({"[": "\\[", "]": "\\]", "\\": "\\\\", "{": "{{", "}": "}}"})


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
