"""Sorting what is owed into what to send now and what must wait, and the log's rows for each."""

import json
import os
import socket
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import uuid4

from seawall.alerts.delivery_log import Delivery, Entry
from seawall.alerts.incidents import short_hash
from seawall.alerts.notices import Notice
from seawall.alerts.planning import plan
from seawall.alerts.routes import Router
from seawall.alerts.situation import Situation, is_urgent
from seawall.alerts.transport import Result

CLAIM = Result("claimed", "a run began to send it, and has not finished", retry_after=300)
_REFUSAL_SECONDS = 3600


@dataclass(frozen=True)
class Run:
    now: datetime
    sequence: int = 0
    run_id: str = field(default_factory=lambda: f"{socket.gethostname()} {os.getpid()} {uuid4().hex[:8]}")

    def entries(self, notice: Notice, result: Result) -> list[Entry]:
        seconds = _REFUSAL_SECONDS if result.outcome == "refused" else result.retry_after
        entry = self.mark(notice.alert_key, notice.delivery_id)._replace(
            outcome=result.outcome,
            kind=notice.kind,
            route=notice.route.name,
            address=json.dumps(notice.route.address),
            detail=result.detail,
            retry_at=self.now + timedelta(seconds=seconds) if seconds else None,
        )
        source_of = {event.event_id: event.source_id for event in notice.events}
        rows = [entry._replace(source_id=source_of[each], event_id=each) for each in notice.event_ids]
        return rows or [entry._replace(source_id=source_id) for source_id in notice.source_ids]

    def mark(self, alert_key: str, delivery_id: str) -> Entry:
        """A row that stands for no message."""
        return Entry(
            delivery_id=delivery_id,
            sequence=self.sequence,
            run_id=self.run_id,
            outcome="not_needed",
            alert_key=alert_key,
            kind="start",
            source_id=None,
            event_id=None,
            route=None,
            address=None,
            detail=None,
            recorded_at=self.now,
            retry_at=None,
        )


@dataclass
class Outbox:
    due: list[Notice] = field(default_factory=list)
    held: list[tuple[Notice, Result]] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    """To append before anything is sent. They hold the claims on `due`."""


def sort_out(situation: Situation, router: Router, run: Run, *, retry_refused: bool) -> Outbox:
    outbox, notices = Outbox(), plan(situation, router, run.now)
    pending = {each.last.delivery_id: each for each in situation.deliveries if each.is_pending}
    busy = {(d.last.alert_key, d.last.route) for d in pending.values() if _is_being_sent(d, run.now)}
    throttled = {
        each.route.address: each
        for each in pending.values()
        if each.last.outcome == "failed" and _must_wait(each, run.now)
    }
    for notice in notices:
        address, earlier = notice.route.address, pending.pop(notice.delivery_id, None)
        is_refused = earlier and earlier.last.outcome == "refused" and earlier.route.address == address
        if (notice.alert_key, notice.route.name) in busy:
            outbox.held.append((notice, CLAIM))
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
            outbox.entries += run.entries(notice, CLAIM)

    # What is pending and no longer owed is dropped.
    outbox.entries += [
        each.last._replace(
            outcome="dropped", sequence=run.sequence, run_id=run.run_id, recorded_at=run.now, retry_at=None
        )
        for each in pending.values()
        if (each.last.alert_key, each.last.route) not in busy
    ]
    if not any(delivery.last.alert_key == "start" for delivery in situation.deliveries):
        outbox.entries.append(run.mark("start", "start"))
    outbox.entries += _left_for_digest(situation, notices, run)
    return outbox


def _left_for_digest(situation: Situation, notices: list[Notice], run: Run) -> list[Entry]:
    """Lets the digest tell an event that needs no alert from one that no run has looked at."""
    seen = {event_id for delivery in situation.deliveries for event_id in delivery.event_ids}
    seen.update(event_id for notice in notices for event_id in notice.event_ids)
    return [
        run.mark(incident.key, short_hash(event.event_id))._replace(
            kind="digest", source_id=event.source_id, event_id=event.event_id
        )
        for incident in situation.incidents
        for event in incident.events
        if is_urgent(event) and not event.is_resolved and event.event_id not in seen
    ]


def _must_wait(delivery: Delivery, now: datetime) -> bool:
    return delivery.last.retry_at is not None and now < delivery.last.retry_at


def _is_being_sent(delivery: Delivery, now: datetime) -> bool:
    """A claim lapses in time, or at once if its process was on this machine and is gone."""
    if delivery.last.outcome != "claimed" or not _must_wait(delivery, now):
        return False
    host, process, _ = delivery.last.run_id.rsplit(" ", 2)
    if host != socket.gethostname() or os.name != "posix":
        return True
    try:
        os.kill(int(process), 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True
