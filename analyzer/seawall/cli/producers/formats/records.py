"""A check's report for programs: JSON and CSV."""

import json
from typing import Any

from seawall.cli.output import to_csv
from seawall.cli.producers.formats.wording import bypass_warnings
from seawall.producers.findings import CheckReport
from seawall.producers.report_file import FINDING_KEYS, finding_values, to_document


def to_json_report(report: CheckReport) -> str:
    return json_text(to_document(report))


def json_text(document: dict[str, Any]) -> str:
    # The same JSON, in which a CI runner that reads the log finds no `##[command]`.
    return json.dumps(document, indent=2).replace("##", "#\\u0023") + "\n"


def to_csv_report(report: CheckReport) -> str:
    return to_csv(FINDING_KEYS, map(finding_values, [*report.findings, *bypass_warnings(report)]))
