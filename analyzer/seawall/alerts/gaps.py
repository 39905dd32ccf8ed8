"""Sources that Seawall does not know about: the check did not complete, or has never seen their columns."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from seawall.core.events import SourceStatus
from seawall.record.builds import has_builds
from seawall.warehouse.record import Record

GapKind = Literal["unfinished", "unseen"]

_UNFINISHED = "the latest check did not complete"
_LONGEST_CHECK = timedelta(minutes=10)


class Gap(NamedTuple):
    kind: GapKind
    reason: str = ""
    since: datetime | None = None
    is_news: bool = False
    """Whether it calls for an alert. Any gap keeps one open."""


def read_gaps(record: Record, now: datetime, statuses: Collection[SourceStatus]) -> list[tuple[str, Gap]]:
    """Each with the id of its source."""
    unfinished = [status for status in statuses if (status.check_detail or "").startswith(_UNFINISHED)]
    by_interval = {m: _unfinished(record, now, m) for m in {status.poll_minutes for status in unfinished}}
    gaps = [(status.source_id, gap) for status in unfinished if (gap := by_interval[status.poll_minutes])]
    return gaps + list(_unseen(record, [status for status in statuses if status.last_checked_at is None]))


def _unfinished(record: Record, now: datetime, poll_minutes: float) -> Gap | None:
    """A check has failed once its build has ended or its time is up. Until then it may be running."""
    checks = record.log("checks")
    covers = f"(max_poll_minutes is null or max_poll_minutes >= {poll_minutes})"
    has_ended = (
        f"check_id in (select check_id from {record.log('builds')})" if has_builds(record) else "false"
    )
    rows = record.query(f"""
        select min(checked_at), has_ended
        from (
            select checked_at, {has_ended} as has_ended from {checks}
            where {covers} and check_number > (
                select coalesce(max(check_number), 0) from {checks} where stage = 'completed' and {covers}
            )
        ) as unfinished
        group by has_ended
    """)
    since, ended = min((at for at, _ in rows), default=now), [bool(row[1]) for row in rows]
    is_late = now - since > _LONGEST_CHECK
    return Gap("unfinished", _UNFINISHED, since, is_late or all(ended)) if is_late or any(ended) else None


def _unseen(record: Record, statuses: list[SourceStatus]) -> Iterator[tuple[str, Gap]]:
    looks = f"select source_id, max(recorded_at) from {record.log('tables')} as looks group by source_id"
    since: dict[str, datetime] = dict(record.query(looks)) if statuses else {}
    for status in statuses:
        reason = status.check_detail or ""
        # An event has an alert of its own, and a check under way may yet see the table.
        is_explained = status.open_events or reason.startswith(_UNFINISHED)
        is_news = status.slo_tier < 3 and status.check_status == "not_checked" and not is_explained
        yield status.source_id, Gap("unseen", reason, since.get(status.source_id), is_news)
