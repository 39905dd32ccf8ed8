"""What `seawall check` has to say."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from seawall.core.errors import Place

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Finding:
    place: Place
    code: str
    """A stable name for the rule, such as `column-dropped`."""
    severity: Severity
    """Only an error fails the check."""
    message: str
    fix: str
    source_id: str | None = None
    contract_version: str | None = None
    column_name: str | None = None
    change_class: Literal["additive", "non_breaking", "breaking"] | None = None
    consumers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Bypass:
    source_id: str
    reason: str
    approved_by: tuple[str, ...]
    fix_by: datetime
    is_expired: bool


@dataclass(frozen=True)
class CheckReport:
    checked_at: datetime
    checked_sources: tuple[str, ...]
    findings: tuple[Finding, ...]
    bypasses: tuple[Bypass, ...] = ()
    against: str | None = None
    origin: dict[str, str] = field(default_factory=dict)
    """Where known: `repository`, `branch`, `commit` and `pull_request`."""

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")
