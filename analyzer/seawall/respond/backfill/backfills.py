"""The backfill that a pause calls for, and recording what became of it."""

from datetime import datetime
from typing import NamedTuple

from seawall.core.errors import InputError
from seawall.core.events import Event
from seawall.dbt_project.manifest import Manifest
from seawall.record.builds import Build, logged_readers
from seawall.record.pauses import Outcome, Pause, Window, missed_window, pause_at, pauses_of, suspects_of
from seawall.record.status import read_statuses
from seawall.respond.backfill.plan import Plan, plan_backfill, unlinked_models
from seawall.respond.backfill.verification import Request, Verification, registered_destination, verify
from seawall.warehouse.base import QueryFailed
from seawall.warehouse.record import Record, Value, append_rows

_LOGGED_OF_PAUSE = ("source_id", "paused_at", "resolved_at", "outcome", "detail", "acted_at", "acted_by")


class Backfill(NamedTuple):
    pause: Pause
    window: Window
    plan: Plan
    suspects: list[Build]
    others: list[Pause]
    """The source's other pauses that still need a backfill."""
    lifted_until: datetime | None
    """The end of the override that lifts this pause now."""
    has_destination: bool
    """Whether the registry names one, so that `--verify` needs no more."""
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
    logged = logged_readers(record, source_id)
    held = [] if pause.model_count == 0 else manifest.models_below(source_id, logged.names)
    readers = logged.with_nodes(held)
    suspects = [
        build
        for build in suspects_of(record, pause, readers)
        if not (changed_at and build.finished_at and build.finished_at < changed_at)
    ]
    window = missed_window(record, pause, readers, suspects, now)
    if since and since < window.start:
        window = window._replace(start=since, is_widened=True)
    plan = plan_backfill(source_id, held, window, suspects, unlinked_models(manifest, source_id, held or []))

    others = [other for other in pauses if other != pause and other.needs_backfill]
    statuses = [] if pause.resolved_at else read_statuses(record, now)
    lifted_until = next((s.pause_lifted_until for s in statuses if s.source_id == source_id), None)
    has_destination = bool(registered_destination(record, source_id))
    return Backfill(pause, window, plan, suspects, others, lifted_until, has_destination)


def skipped(record: Record, backfill: Backfill, reason: str, by: str, now: datetime) -> Backfill:
    source_id = backfill.pause.source_id
    if backfill.pause.resolved_at is None:
        raise InputError(f"The pause of {source_id} has not ended. Resolve its events, then use --skip.")
    return _recorded(record, backfill, "skipped", reason, by, now)


def verified(
    record: Record, backfill: Backfill, manifest: Manifest, request: Request, by: str, now: datetime
) -> Backfill:
    result = verify(record, backfill.pause.source_id, backfill.window, manifest, request)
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
        "window_start": backfill.window.start,
        "window_end": backfill.window.end,
        "attempt": int(last_attempt) + 1,
    }
    append_rows(record, "backfills", list(row), [list(row.values())])
    return backfill._replace(pause=pause)
