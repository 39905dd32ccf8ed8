"""The backfill that a pause calls for, and recording what became of it."""

from datetime import datetime
from typing import NamedTuple

from seawall.core.errors import InputError
from seawall.core.events import Event
from seawall.dbt_project.manifest import Manifest
from seawall.record.gaps import Gap, find_gaps, owed_backfills
from seawall.record.pauses import Outcome, Pause, pause_at, pauses_of
from seawall.record.status import read_statuses
from seawall.respond.backfill.destination import destination_to_name
from seawall.respond.backfill.plan import Plan, ordinary_build, plan_backfill, unlinked_models
from seawall.respond.backfill.verification import Request, Verification, verify
from seawall.warehouse.base import QueryFailed
from seawall.warehouse.record import Record, Value, append_rows

_LOGGED_OF_PAUSE = ("source_id", "paused_at", "resolved_at", "outcome", "detail", "acted_at", "acted_by")


class Backfill(NamedTuple):
    pause: Pause
    gap: Gap
    plan: Plan
    is_owed: bool
    """Whether the digest asks for it. The digest knows nothing of --since and --changed-at."""
    others: list[Pause]
    """The source's other pauses that still need a backfill."""
    lifted_until: datetime | None
    """The end of the override that lifts this pause now."""
    destination: str | None
    """What to pass as --destination. None if the registry's will do."""
    verification: Verification | None = None
    unrecorded: str | None = None
    """Why the verification's result is not in the log."""


def find_backfill(
    record: Record,
    source_id: str,
    event: Event | None,
    manifest: Manifest,
    now: datetime,
    since: datetime | None,
    changed_at: datetime | None,
) -> Backfill | None:
    """Of the pause that was on when the event was detected, or else of the source's last pause."""
    pauses = pauses_of(record, source_id)
    pause = pause_at(pauses, event.detected_at) if event else next(reversed(pauses), None)
    if pause is None:
        return None
    # Another target's relations must not be mistaken for this one's.
    for node in [] if manifest.is_of_target(record.view("drift_events")) else manifest.models:
        node["relation_name"] = node["alias"]
    (gap,) = find_gaps(record, [pause], manifest, now, since, changed_at)
    unlinked = unlinked_models(manifest, source_id, [model.node for model in gap.models or ()])
    plan = plan_backfill(source_id, gap.models, gap.window, gap.suspects, unlinked)
    if plan.models is None and not gap.needs_backfill:
        plan = plan._replace(commands=[ordinary_build(source_id)])

    owed = owed_backfills(record, pauses, now)
    statuses = [] if pause.resolved_at else read_statuses(record, now)
    lifted_until = next((s.pause_lifted_until for s in statuses if s.source_id == source_id), None)
    others = [other for other in owed if other != pause]
    destination = destination_to_name(record, gap, manifest)
    return Backfill(pause, gap, plan, pause in owed, others, lifted_until, destination)


def skipped(record: Record, backfill: Backfill, reason: str, by: str, now: datetime) -> Backfill:
    source_id = backfill.pause.source_id
    if backfill.pause.resolved_at is None:
        raise InputError(f"The pause of {source_id} has not ended. Resolve its events, then use --skip.")
    return _recorded(record, backfill, "skipped", reason, by, now)


def verified(
    record: Record, backfill: Backfill, manifest: Manifest, request: Request, by: str, now: datetime
) -> Backfill:
    result = verify(record, backfill.gap, manifest, request)
    backfill = backfill._replace(verification=result)
    try:
        return _recorded(record, backfill, result.outcome, result.summary, by, now)
    except QueryFailed as failure:
        # A role that may only read still gets to see the comparison.
        return backfill._replace(unrecorded=failure.reason)


def _recorded(
    record: Record, backfill: Backfill, outcome: Outcome, detail: str, by: str, now: datetime
) -> Backfill:
    """Attempts are numbered, so that the last one counts whatever the clocks say."""
    ((last_attempt,),) = record.query(f"select coalesce(max(attempt), 0) from {record.log('backfills')}")
    pause = backfill.pause._replace(outcome=outcome, detail=detail, acted_at=now, acted_by=by)
    row: dict[str, Value] = {
        **{name: getattr(pause, name) for name in _LOGGED_OF_PAUSE},
        "window_start": backfill.gap.window.start,
        "window_end": backfill.gap.window.end,
        "attempt": int(last_attempt) + 1,
    }
    append_rows(record, "backfills", list(row), [list(row.values())])
    return backfill._replace(pause=pause)
