"""Whether each source's models may build, and when it was last checked."""

import json
from collections.abc import Iterable
from datetime import datetime

from seawall.core.events import Override, SourceStatus, with_override_at
from seawall.warehouse.record import Record

_SEVERITY = {"paused": 0, "degraded": 1, "running": 2}


def read_statuses(record: Record, now: datetime) -> list[SourceStatus]:
    """The sources that most need a look come first."""
    rows = record.query(f"select {', '.join(SourceStatus._fields)} from {record.view('pipeline_status')}")
    statuses = [
        with_override_at(row, now)._replace(
            open_events=int(row.open_events or 0),
            pausing_events=int(row.pausing_events or 0),
            paused_model_count=int(row.paused_model_count or 0),
            paused_models=json.loads(str(row.paused_models or "[]")),
            serving_views=json.loads(str(row.serving_views or "[]")),
            poll_minutes=float(row.poll_minutes),
            # The view's own column may have been built under another clock.
            is_overdue=row.is_declared and (row.overdue_at is None or row.overdue_at < now),
        )
        for row in map(SourceStatus._make, rows)
    ]
    return sorted(
        statuses,
        key=lambda status: (
            _SEVERITY[status.pipeline_status],
            not status.is_declared,
            status.check_status == "checked",
            not status.is_overdue,
            status.slo_tier,
            status.source_id,
        ),
    )


def read_undeclared(record: Record) -> frozenset[str]:
    view = record.view("pipeline_status")
    return frozenset(
        row[0] for row in record.query(f"select source_id from {view} where check_status = 'not_declared'")
    )


def stale_sources(sources: Iterable[SourceStatus]) -> list[SourceStatus]:
    """Those that no recent check vouches for, by tier. One that found no table vouches for none."""
    declared = [source for source in sources if source.is_declared]
    saw_nothing = all(source.check_status != "checked" for source in declared)
    stale = (s for s in declared if saw_nothing or s.is_overdue or s.check_status == "not_checked")
    return sorted(stale, key=lambda source: (source.slo_tier, source.source_id))


def latest_overrides(sources: Iterable[SourceStatus], since: datetime) -> list[Override]:
    """Each source's latest override, unless it ended before `since`. The active ones come first."""
    overrides = [
        Override(
            source_id=source.source_id,
            slo_tier=source.slo_tier,
            by=source.override_by or "",
            reason=source.override_reason or "",
            started_at=source.override_started_at,
            until=source.override_until,
            ended_by=source.override_ended_by,
            is_active=source.pause_lifted_until is not None,
        )
        for source in sources
        if source.override_started_at and source.override_until and source.override_until >= since
    ]
    return sorted(
        overrides, key=lambda override: (not override.is_active, override.slo_tier, override.source_id)
    )
