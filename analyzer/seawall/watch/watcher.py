"""One poll after another: parse if files changed, check what is due, deliver alerts."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from seawall.core.clock import utc_now
from seawall.core.errors import SeawallError
from seawall.core.rules import rule_table
from seawall.dbt_project.project import fingerprint
from seawall.record.scopes import Scope, read_scopes
from seawall.warehouse.base import connect
from seawall.warehouse.record import Record, ViewsNotBuilt, find_record
from seawall.watch.dbt_steps import Dbt
from seawall.watch.isolation import StopRequest, run_isolated

_MOST_SLACK = timedelta(seconds=45)
_FIRST_RETRY_SECONDS = 5.0
_LONGEST_RETRY_SECONDS = 300.0
# Escalations wait for a poll, so one comes this often even if every source is polled rarely.
_LONGEST_WAIT_SECONDS = 900.0
_SHORTEST_WAIT_SECONDS = 0.5
_UNKNOWN_WAIT_SECONDS = 60.0
_FINGERPRINT_SECONDS = 5.0


@dataclass(frozen=True)
class Schedule:
    """Which sources are due. It comes from the log alone, so it needs no view and no state of its own."""

    intervals: list[float]
    """The poll intervals in use, in minutes."""
    scopes: list[Scope]

    def longest_due(self, now: datetime) -> float:
        """The `max_poll_minutes` that covers every due source, or 0 if there is none."""
        return max((minutes for minutes in self.intervals if self._is_due(minutes, now)), default=0)

    def next_due(self, now: datetime) -> datetime | None:
        return min((self._due_at(minutes, now) for minutes in self.intervals), default=None)

    def _is_due(self, minutes: float, now: datetime) -> bool:
        # A check is stamped seconds after its cron tick. Without slack, the next tick would be too early.
        return self._due_at(minutes, now) - min(timedelta(minutes=minutes) / 4, _MOST_SLACK) <= now

    def _due_at(self, minutes: float, now: datetime) -> datetime:
        covering = [scope for scope in self.scopes if scope.covers(minutes)]
        completed = [(s.completed, s.completed_at) for s in covering if s.completed and s.completed_at]
        if not completed:
            return now
        number, checked_at = max(completed)
        is_unfinished = any(scope.started > number for scope in covering)
        # A check from a machine whose clock is ahead must not put off the next one.
        if is_unfinished or checked_at > now + _MOST_SLACK:
            return now
        return checked_at + timedelta(minutes=minutes)


def read_schedule(record: Record) -> Schedule:
    defaults = {int(tier["slo_tier"]): float(tier["poll_minutes"]) for tier in rule_table("tiers")}
    is_declared = "not coalesce(is_undeclared, false)" if record.format_version >= 2 else "true"
    rows = record.query(f"""
        select distinct poll_minutes, coalesce(slo_tier, case when problems is null then 3 else 1 end)
        from (
            select *, row_number() over (partition by source_id order by revision desc) as recency
            from {record.log("sources")}
        ) as entries
        where recency = 1 and is_watched and {is_declared}
    """)
    intervals = {float(minutes or defaults[int(tier)]) for minutes, tier in rows}
    return Schedule(sorted(intervals), read_scopes(record))


@dataclass
class Poll:
    was_parsed: bool = False
    parse_error: SeawallError | None = None
    said: list[str] = field(default_factory=list)
    """The check's messages, its summary first. Empty if nothing was due."""
    check_error: SeawallError | None = None
    delivery: int | SeawallError = 0
    """The exit code of `seawall notify`, or why it could not run."""
    delivery_output: str = ""
    wait_seconds: float = 0


def summary_of(said: list[str]) -> str | None:
    """The message in which macros/check/announce.sql sums a check up. None if nothing was checked."""
    return next((message for message in said if message.startswith("checked")), None)


class Watcher:
    def __init__(
        self, dbt: Dbt, deliver: Callable[[], int] | None, stop: StopRequest, patience: float = 0
    ) -> None:
        """`patience` is how many seconds longer than another step `deliver` may take."""
        self._patience = patience
        self._dbt = dbt
        self._deliver = deliver
        self._stop = stop
        self._manifest: Any = None
        self._fingerprint: int | None = None
        self._is_registry_recorded = False
        self._schedule: Schedule | None = None
        self._retry_seconds = 0.0

    @property
    def has_manifest(self) -> bool:
        return self._manifest is not None

    def poll(self) -> Poll:
        poll = Poll()
        self._parse_if_changed(poll)
        if self.has_manifest and not self._stop.is_made:
            self._check(poll)
        if self._deliver:
            poll.delivery, poll.delivery_output = run_isolated(self._deliver, self._stop, self._patience)
            if isinstance(poll.delivery, ViewsNotBuilt) and self._build_views():
                poll.delivery, poll.delivery_output = run_isolated(self._deliver, self._stop, self._patience)
        poll.wait_seconds = self._wait_after(poll)
        return poll

    def wait(self, seconds: float) -> None:
        """Ends early when a file changes, since that may bring a source with a shorter interval."""
        end = time.monotonic() + seconds
        while not self._stop.is_made and (left := end - time.monotonic()) > 0:
            self._stop.sleep(min(left, _FINGERPRINT_SECONDS))
            if left > _FINGERPRINT_SECONDS and self._current_fingerprint() != self._fingerprint:
                return

    def _current_fingerprint(self) -> int:
        return fingerprint(self._dbt.target.project_dir, self._dbt.profiles_dir)

    def _parse_if_changed(self, poll: Poll) -> None:
        # Taken first, so that an edit during the parse leads to another.
        current = self._current_fingerprint()
        if current == self._fingerprint:
            return
        self._fingerprint = current
        parsed, _ = run_isolated(self._dbt.parse, self._stop)
        if isinstance(parsed, SeawallError):
            poll.parse_error = parsed
        else:
            self._manifest, self._is_registry_recorded, poll.was_parsed = parsed, False, True

    def _check(self, poll: Poll) -> None:
        step = partial(_check_due_sources, self._dbt, self._manifest, self._is_registry_recorded)
        outcome, _ = run_isolated(step, self._stop)
        if isinstance(outcome, SeawallError):
            poll.check_error = outcome
        else:
            poll.said, self._schedule = outcome
            self._is_registry_recorded = True

    def _build_views(self) -> bool:
        """Alerts are read from them, and a project that only polls, or selects its models, has none."""
        if not self.has_manifest or self._stop.is_made:
            return False
        return run_isolated(partial(self._dbt.build_views, self._manifest), self._stop)[0] is True

    def _wait_after(self, poll: Poll) -> float:
        if poll.check_error:
            intervals = self._schedule.intervals if self._schedule else []
            longest = min([_LONGEST_RETRY_SECONDS, *(minutes * 60 for minutes in intervals)])
            self._retry_seconds = min(self._retry_seconds * 2 or _FIRST_RETRY_SECONDS, longest)
            return max(self._retry_seconds, _SHORTEST_WAIT_SECONDS)
        self._retry_seconds = 0
        if self._schedule is None:
            return _UNKNOWN_WAIT_SECONDS
        now = utc_now()
        due_at = self._schedule.next_due(now)
        # An alert that did not go out is tried again before a rare poll comes round.
        longest = _LONGEST_RETRY_SECONDS if poll.delivery else _LONGEST_WAIT_SECONDS
        return (
            min(max((due_at - now).total_seconds(), _SHORTEST_WAIT_SECONDS), longest) if due_at else longest
        )


def _check_due_sources(
    dbt: Dbt, manifest: Any, is_registry_recorded: bool
) -> tuple[list[str], Schedule | None]:
    schedule = _schedule_if_readable(dbt)
    # With no record to go by, everything is due. If the warehouse is down, dbt says so.
    due = schedule.longest_due(utc_now()) if schedule else None
    if due == 0 and is_registry_recorded:
        return [], schedule
    # Even with nothing due, a new manifest may hold a changed registry, which makes this a full check.
    said = dbt.detect(manifest, due)
    if not summary_of(said):
        return [], schedule
    return said, _schedule_if_readable(dbt)


def _schedule_if_readable(dbt: Dbt) -> Schedule | None:
    try:
        with connect(dbt.current_target()) as warehouse:
            return read_schedule(find_record(warehouse))
    except SeawallError:
        return None
