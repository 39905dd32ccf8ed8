"""What every format says about a report."""

from collections import Counter

from seawall.core.problems import NOWHERE, Place
from seawall.producers.findings import Bypass, CheckReport, Finding
from seawall.wording.phrases import counted, moment

BYPASS_CODE = "emergency-bypass"
_SEVERITIES = ("error", "warning", "note")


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
