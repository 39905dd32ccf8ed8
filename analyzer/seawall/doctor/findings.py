"""What `seawall doctor` has to say of one thing."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from seawall.terminal.document import Line, Tone

Outcome = Literal["ok", "problem", "not_checked"]
_LABELS: dict[Outcome, tuple[str, Tone]] = {
    "ok": ("ok", "green"),
    "problem": ("PROBLEM", "red"),
    "not_checked": ("not checked", "yellow"),
}


class Finding(NamedTuple):
    subject: str
    outcome: Outcome
    detail: str
    fix: str | None = None


def ok(subject: str, detail: str) -> Finding:
    return Finding(subject, "ok", detail)


def problem(subject: str, detail: str, fix: str | None = None) -> Finding:
    return Finding(subject, "problem", detail, fix)


def describe(findings: Iterable[Finding]) -> Iterator[Line]:
    for finding in findings:
        label, tone = _LABELS[finding.outcome]
        yield Line(f"{finding.subject}: {finding.detail}", 1, label=label, tone=tone)
        if finding.fix:
            yield Line(finding.fix, 2)
