"""Sorting what is owed into what to send now and what must wait, and recording what became of each."""

import json
import os
import socket
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from threading import Lock
from uuid import uuid4

from seawall.alerts.delivery_log import Delivery, Entry, Kind, append
from seawall.alerts.grouping import short_hash
from seawall.alerts.notices import Notice
from seawall.alerts.planning import plan
from seawall.alerts.results import NOT_TRIED, Result
from seawall.alerts.routes import Router
from seawall.alerts.situation import Situation, is_urgent
from seawall.core.clock import utc_now
from seawall.core.errors import CouldNotCheck
from seawall.terminal.options import ProjectFlags
from seawall.terminal.progress import working
from seawall.warehouse.record import Record

_CLAIM = Result("claimed", "a run began to send it, and has not finished", retry_after=300)
_WAIT = Result("claimed", "a run began to wait for a second look, and has not finished")
_REFUSAL_SECONDS = 3600
_RECORDING_WAITS = (1, 5, 15, 30)


@dataclass(frozen=True)
class Run:
    now: datetime
    sequence: int = 0
    run_id: str = field(default_factory=lambda: f"{socket.gethostname()} {os.getpid()} {uuid4().hex[:8]}")
    ended_runs: frozenset[str] = frozenset()
    waits: bool = False
    """Whether this round is followed by a wait for what needs a second look."""

    def entries(self, notice: Notice, result: Result) -> list[Entry]:
        seconds = _REFUSAL_SECONDS if result.outcome == "refused" else result.retry_after
        entry = self.entry(notice.delivery_id, notice.alert_key, notice.kind)._replace(
            outcome=result.outcome,
            route=notice.route.name,
            address=json.dumps(notice.route.address),
            detail=json.dumps(result.receipt) if result.receipt else result.detail,
            retry_at=self.now + timedelta(seconds=seconds) if seconds else None,
        )
        source_of = {event.event_id: event.source_id for event in notice.events}
        rows = [entry._replace(source_id=source_of[each], event_id=each) for each in notice.event_ids]
        return rows or [entry._replace(source_id=source_id) for source_id in notice.source_ids]

    def entry(self, delivery_id: str, alert_key: str, kind: Kind) -> Entry:
        return Entry(delivery_id, self.sequence, self.run_id, self.now, alert_key, kind)


@dataclass
class Outbox:
    due: list[Notice] = field(default_factory=list)
    held: list[tuple[Notice, Result]] = field(default_factory=list)
    waiting: list[Notice] = field(default_factory=list)
    """For a second look. Any later run takes them up."""
    entries: list[Entry] = field(default_factory=list)
    """To append before anything is sent. They hold the claims on `due`."""


def sort_out(situation: Situation, router: Router, run: Run, *, retry_refused: bool) -> Outbox:
    pending = {each.last.delivery_id: each for each in situation.deliveries if each.is_pending}
    # Another run's wait may have ended in a page. This run knows that its own did not.
    told = [d for d in situation.deliveries if (d.last.kind, d.last.run_id) != ("wait", run.run_id)]
    outbox, notices = Outbox(), plan(replace(situation, deliveries=told), router, run.now)
    busy = {(d.last.alert_key, d.last.route) for d in told if _is_being_sent(d, run)}
    throttled = {
        each.route.address: each
        for each in pending.values()
        if each.last.outcome == "failed" and _must_wait(each, run.now)
    }
    outbox.waiting = [notice for notice in notices if notice.wait_seconds is not None]
    for wait in (replace(notice, kind="wait") for notice in outbox.waiting if notice.route.address.is_pager):
        pending.pop(wait.delivery_id, None)
        if run.waits and not router.obstacle(wait.route.address):
            # It lapses with the wait, so a run that is killed meanwhile delays no page.
            outbox.entries += run.entries(wait, _WAIT._replace(retry_after=wait.wait_seconds))
    for notice in (notice for notice in notices if notice.wait_seconds is None):
        address, earlier = notice.route.address, pending.pop(notice.delivery_id, None)
        is_refused = earlier and earlier.last.outcome == "refused" and earlier.route.address == address
        if (notice.alert_key, notice.route.name) in busy:
            outbox.held.append((notice, _CLAIM))
        elif obstacle := router.obstacle(address):
            outbox.held.append((notice, Result("no_credentials", obstacle)))
            if not earlier or earlier.last.detail != obstacle:
                outbox.entries += run.entries(*outbox.held[-1])
        elif earlier and is_refused and _must_wait(earlier, run.now) and not retry_refused:
            outbox.held.append((notice, Result("refused", earlier.last.detail)))
        elif address in throttled:
            outbox.held.append((notice, Result("failed", throttled[address].last.detail)))
            outbox.entries += [] if earlier else run.entries(*outbox.held[-1])
        else:
            outbox.due.append(notice)
            outbox.entries += run.entries(notice, _CLAIM)

    # What is pending and no longer owed is dropped.
    outbox.entries += [
        each.last._replace(
            outcome="dropped", sequence=run.sequence, run_id=run.run_id, recorded_at=run.now, retry_at=None
        )
        for each in pending.values()
        if (each.last.alert_key, each.last.route) not in busy
    ]
    if not any(delivery.last.alert_key == "start" for delivery in situation.deliveries):
        outbox.entries.append(run.entry("start", "start", "start"))
    outbox.entries += _left_for_digest(situation, notices, run)
    outbox.entries += _new_verdicts(situation, run, "quiet", situation.verdicts.quiet)
    outbox.entries += _new_verdicts(situation, run, "passed", situation.verdicts.passed)
    return outbox


def _left_for_digest(situation: Situation, notices: list[Notice], run: Run) -> list[Entry]:
    """Lets the digest tell an event that needs no alert from one that no run has seen."""
    seen = {event_id for delivery in situation.deliveries for event_id in delivery.event_ids}
    seen.update(event_id for notice in notices for event_id in notice.event_ids)
    return [
        run.entry(short_hash(event.event_id), key, "digest")._replace(
            source_id=event.source_id, event_id=event.event_id
        )
        for key, events in situation.incidents.items()
        for event in events
        if is_urgent(event) and not event.is_resolved and event.event_id not in seen
    ]


def _new_verdicts(situation: Situation, run: Run, verdict: Kind, event_ids: frozenset[str]) -> list[Entry]:
    new = event_ids.difference(situation.noted(verdict))
    return [
        run.entry(short_hash(event.event_id, verdict), key, verdict)._replace(
            source_id=event.source_id, event_id=event.event_id
        )
        for key, events in situation.incidents.items()
        for event in events
        if event.event_id in new
    ]


def _must_wait(delivery: Delivery, now: datetime) -> bool:
    return delivery.last.retry_at is not None and now < delivery.last.retry_at


def _is_being_sent(delivery: Delivery, run: Run) -> bool:
    """A claim lapses in time, or at once if its run has ended."""
    last = delivery.last
    return last.outcome == "claimed" and _must_wait(delivery, run.now) and last.run_id not in run.ended_runs


def ended_runs(situation: Situation) -> frozenset[str]:
    """Those with a claim whose process was on this machine, and is gone.

    Read the log again afterwards: such a run may have recorded its messages just before it ended.
    """
    claims = {each.last.run_id for each in situation.deliveries if each.last.outcome == "claimed"}
    return frozenset(filter(_has_ended, claims))


def _has_ended(run_id: str) -> bool:
    host, process, _ = run_id.rsplit(" ", 2)
    if host != socket.gethostname() or os.name != "posix":
        return False
    try:
        os.kill(int(process), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


class Receipts:
    """Writes what became of each message to the log, as soon as that holds up no other."""

    def __init__(self, flags: ProjectFlags, run: Run, notices: Sequence[Notice]) -> None:
        self.results = [NOT_TRIED] * len(notices)
        self._flags, self._run, self._notices = flags, run, notices
        self._unrecorded = set(range(len(notices)))
        self._lock, self._connection = Lock(), ExitStack()
        self._record: Record | None = None
        self._is_log_busy = False

    @property
    def tried_count(self) -> int:
        return len(self.results) - self.results.count(NOT_TRIED)

    def take(self, place: int, result: Result) -> None:
        """Each route's thread calls it. If dbt has taken the database meanwhile, no page waits for that."""
        with self._lock:
            self.results[place] = result
            if result.outcome == "sent" and not self._is_log_busy:
                try:
                    self._write({place})
                except CouldNotCheck:
                    self._is_log_busy = True

    def finish(self) -> None:
        """Patient, because what is not recorded is sent again."""
        with self._connection:
            for seconds in (*_RECORDING_WAITS, None) if self._unrecorded else ():
                try:
                    return self._write(set(self._unrecorded))
                except CouldNotCheck as error:
                    if seconds is None:
                        problem = f"What was sent is not recorded, and may be repeated. {error}"
                        raise CouldNotCheck(problem) from None
                    with working("Waiting to record what was sent"):
                        time.sleep(seconds)

    def _write(self, places: set[int]) -> None:
        # Retry-After counts from the answer, not from the start of the run.
        run = replace(self._run, now=utc_now())
        entries = [row for at in sorted(places) for row in run.entries(self._notices[at], self.results[at])]
        record, self._record = self._record, None
        if record is None:
            self._connection.close()
            record = self._connection.enter_context(self._flags.open_record(writable=True))
        append(record, entries)
        self._unrecorded -= places
        # A login can take seconds, but an open database file keeps dbt out.
        if record.warehouse.adapter.is_embedded:
            self._connection.close()
        else:
            self._record = record
