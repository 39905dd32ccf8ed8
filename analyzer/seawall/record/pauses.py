"""A source's pauses, and what was recorded of each one's backfill."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from seawall.core.events import SHORT_ID_LENGTH, SourceStatus
from seawall.warehouse.record import Record

Outcome = Literal["passed", "empty", "failed", "skipped"]


class Pause(NamedTuple):
    """The pausing events of one source that had no dbt run between them."""

    source_id: str
    event_id: str
    """Its first event."""
    last_good_at: datetime
    paused_at: datetime
    resolved_at: datetime | None
    model_count: int | None
    """None where the log does not say."""
    outcome: Outcome | Literal["unverified"]
    detail: str | None
    acted_at: datetime | None
    acted_by: str | None

    @property
    def is_unsettled(self) -> bool:
        """It held models and has ended, and nobody has verified or skipped its backfill."""
        is_settled = self.outcome not in ("unverified", "failed")
        return self.resolved_at is not None and self.model_count != 0 and not is_settled

    def ends_after(self, at: datetime) -> bool:
        return self.resolved_at is None or at <= self.resolved_at

    def was_on(self, at: datetime) -> bool:
        return self.paused_at <= at and self.ends_after(at)

    @property
    def short_id(self) -> str:
        return self.event_id[:SHORT_ID_LENGTH]


def pauses_of(record: Record, source_id: str | None) -> list[Pause]:
    """Oldest first. None stands for every source."""
    is_wanted = record.of_source(source_id)
    pausing_today = (
        f"select event_id from {record.view('drift_events')} "
        f"where {is_wanted} and resolved_at is null and is_pausing"
    )
    return _read(record, f"{is_wanted} and (action = 'pause_and_alert' or event_id in ({pausing_today}))")


def pause_at(pauses: Iterable[Pause], at: datetime) -> Pause | None:
    return next((pause for pause in pauses if pause.was_on(at)), None)


def recent_pauses(record: Record, since: datetime, sources: Iterable[SourceStatus]) -> list[Pause]:
    """The unsettled ones that ended, or failed a check, since then. Failures first, then the newest."""
    earliest = record.warehouse.literal(since)
    oldest_checked = f"select min(resolved_at) from {record.log('backfills')} where acted_at >= {earliest}"
    pauses = _read(
        record,
        "action = 'pause_and_alert'",
        f"acted_at >= least({earliest}, coalesce(({oldest_checked}), {earliest}))",
        f"r.resolution <> 'unwatched' and (r.acted_at >= {earliest} or b.acted_at >= {earliest})",
    )
    # An event that was resolved while another went on pausing the source did not end the pause.
    paused_since = {source.source_id: source.paused_since for source in sources}
    ended = [
        pause
        for pause in pauses
        if pause.is_unsettled and not ((at := paused_since.get(pause.source_id)) and pause.ends_after(at))
    ]
    return sorted(ended, key=lambda pause: (pause.outcome == "failed", pause.resolved_at), reverse=True)


def _read(record: Record, of_events: str, of_resolutions: str = "true", of_all: str = "true") -> list[Pause]:
    """One statement, on the log: the views would work out much that is not needed here."""
    left_join, where_joined = record.warehouse.left_join, record.warehouse.where_joined
    rows = record.query(f"""
        select source_id, min(event_id), min(last_good_at), detected_at, resolved_at, max(model_count),
            outcome, detail, acted_at, acted_by
        from (
            select e.source_id, e.event_id, coalesce(e.last_unchanged_at, e.detected_at) as last_good_at,
                e.detected_at, r.acted_at as resolved_at, p.model_count, b.outcome, b.detail, b.acted_at,
                b.acted_by
            from (select * from {record.log("events")} where {of_events}) as e
            {left_join} (
                select event_id, min(acted_at) as acted_at, min(resolution) as resolution
                from {record.log("actions")} where action = 'resolve' and {of_resolutions} group by event_id
            ) as r on r.event_id = e.event_id
            {left_join} {record.log("pauses")} as p on p.source_id = e.source_id and p.revision = e.revision
            {left_join} (
                select *,
                    row_number() over (partition by source_id, resolved_at order by attempt desc) as recency
                from {record.log("backfills")}
            ) as b on b.source_id = e.source_id and b.resolved_at = r.acted_at and b.recency = 1
            {where_joined(f"e.event_id is not null and {of_all}")}
        ) as parts
        group by source_id, detected_at, resolved_at, outcome, detail, acted_at, acted_by
    """)
    return merged(row._replace(outcome=row.outcome or "unverified") for row in map(Pause._make, rows))


def merged(parts: Iterable[Pause]) -> list[Pause]:
    """A result belongs to the end of a pause, so a pause that grows is unverified again."""
    pauses: list[Pause] = []
    for part in sorted(parts, key=lambda part: (part.source_id, part.paused_at, part.event_id)):
        last = pauses[-1] if pauses and pauses[-1].source_id == part.source_id else None
        if last is None or _ran_between(last, part):
            pauses.append(part)
            continue
        ends_last = max(last, part, key=lambda pause: (pause.resolved_at is None, pause.resolved_at or 0))
        pauses[-1] = ends_last._replace(
            event_id=last.event_id,
            last_good_at=min(last.last_good_at, part.last_good_at),
            paused_at=last.paused_at,
            model_count=max(last.model_count or 0, part.model_count or 0) or ends_last.model_count,
        )
    return pauses


def _ran_between(earlier: Pause, later: Pause) -> bool:
    ended = earlier.resolved_at
    return ended is not None and ended <= later.last_good_at and ended < later.paused_at
