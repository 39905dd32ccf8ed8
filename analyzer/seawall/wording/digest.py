"""The digest as programs read it: from `seawall digest --format json`, a webhook or the HTTP API."""

from datetime import datetime
from typing import NamedTuple

from seawall.alerts.undelivered import AlertHealth, Undelivered
from seawall.analysis.backfill.pauses import Pause
from seawall.analysis.digest import Digest
from seawall.analysis.recovery import Recovery
from seawall.analysis.violations import Unchecked
from seawall.core.contracts import Violation
from seawall.core.events import Event, Override, SourceStatus
from seawall.wording.checks import check_warnings


class DigestDocument(NamedTuple):
    """Events and MTTR are of the chosen tiers. Pauses, overdue checks and violations are of every tier."""

    check_warnings: list[str]
    generated_at: datetime
    days: int
    tiers: list[int]
    events: list[Event]
    unacknowledged_24h: list[Event]
    oldest_unacknowledged: Event | None
    paused: list[SourceStatus]
    held: list[SourceStatus]
    overrides: list[Override]
    stale_sources: list[SourceStatus]
    not_declared: list[SourceStatus]
    violations: list[Violation]
    unchecked_contracts: list[Unchecked]
    problems: list[str]
    unverified_backfills: list[Pause]
    breaks_avoided: int
    mttr: list[Recovery]
    other_tiers: list[Recovery]
    unowned_sources: list[str]
    undelivered_alerts: list[Undelivered]


def digest_document(digest: Digest, alerts: AlertHealth) -> DigestDocument:
    return DigestDocument(
        check_warnings=check_warnings(digest.sources, digest.generated_at),
        generated_at=digest.generated_at,
        days=digest.days,
        tiers=list(digest.tiers),
        events=digest.events,
        unacknowledged_24h=digest.unacknowledged_24h,
        oldest_unacknowledged=digest.oldest_unacknowledged,
        paused=digest.paused,
        held=digest.held,
        overrides=digest.overrides,
        stale_sources=digest.stale_sources,
        not_declared=digest.not_declared,
        violations=digest.contracts.violations,
        unchecked_contracts=digest.contracts.unchecked,
        problems=digest.contracts.problems,
        unverified_backfills=digest.unverified_backfills,
        breaks_avoided=digest.breaks_avoided,
        mttr=digest.mttr,
        other_tiers=digest.other_tiers,
        unowned_sources=digest.unowned_sources,
        undelivered_alerts=alerts.undelivered,
    )
