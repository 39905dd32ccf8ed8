"""One run of `notify`: a round of sending, and another once it has waited for a second look."""

import os
import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, NamedTuple

from seawall.alerts.delivery_log import append, next_sequence
from seawall.alerts.notices import Notice
from seawall.alerts.outbox import Outbox, Receipts, Run, ended_runs, sort_out
from seawall.alerts.pagerduty_acks import fetch_acknowledgements, record_acknowledgements
from seawall.alerts.payloads import Message, payload
from seawall.alerts.planning import plan
from seawall.alerts.preparing import prepare
from seawall.alerts.results import NOT_TRIED
from seawall.alerts.routes import Router
from seawall.alerts.second_look import look
from seawall.alerts.situation import Situation, read_situation
from seawall.alerts.text import compose
from seawall.alerts.transport import send_all
from seawall.core.clock import utc_now
from seawall.core.errors import CouldNotCheck
from seawall.core.phrases import duration, listed
from seawall.lineage.summary import ImpactLines
from seawall.terminal.options import ProjectFlags
from seawall.terminal.output import tell
from seawall.terminal.progress import working
from seawall.warehouse.record import locked


class Report(NamedTuple):
    outcome: str
    kind: str
    source_id: str
    route: str
    dedup_key: str
    event_ids: tuple[str, ...]
    title: str
    detail: str | None
    payload: dict[str, Any]


def sleep(seconds: float) -> None:
    """A clock that is set does not move, so there is nothing to wait for."""
    if not os.environ.get("SEAWALL_NOW", "").strip():
        time.sleep(seconds)


@dataclass(frozen=True)
class Notifier:
    flags: ProjectFlags
    router: Router
    impacts: ImpactLines
    retry_refused: bool = False

    def preview(self) -> list[Report]:
        run = Run(utc_now())
        situation, router = self._read(run, ()), self.router
        notices = plan(situation, router, run.now)
        if waiting := [notice for notice in notices if notice.wait_seconds is not None]:
            tell(f"Note: a real run would first wait for a second look at {_sources(waiting)}.")
        return [
            _report(each, self._message(each, situation, run), "dry_run", router.obstacle(each.route.address))
            for each in notices
        ]

    def send(self, *, waits: bool) -> list[Report]:
        """Without `waits`, what awaits a second look is left for a later run."""
        run, situation, outbox = self._claim(Run(utc_now(), waits=waits), ())
        if not (outbox.waiting and waits):
            reports = self._send(run, situation, outbox)
        else:
            try:
                reports = [each for each in self._send(run, situation, outbox) if each.outcome == "sent"]
                _wait_for(outbox.waiting)
                again = Run(utc_now(), run_id=run.run_id)
                run, situation, outbox = self._claim(again, situation.verdicts.waiting)
            except CouldNotCheck as error:
                self._send_unrecorded(outbox.waiting, situation)
                problem = f"No second look could be made at {_sources(outbox.waiting)}"
                raise CouldNotCheck(f"{problem}, so the alert went without it, unrecorded. {error}") from None
            reports += self._send(run, situation, outbox)
        if outbox.waiting:
            tell(f"Note: the alert for {_sources(outbox.waiting)} waits for a second look, in a later run.")
        return reports

    def _read(self, run: Run, waited: Collection[str]) -> Situation:
        with self.flags.open_record() as record:
            situation = read_situation(record, run.now)
            situation, doubts = prepare(record, situation, self.router, self.impacts, run.now)
            target = record.warehouse.target
        gap = timedelta(minutes=self.router.config.second_look_minutes)
        return replace(situation, verdicts=look(target, situation, doubts, gap, run.now, waited))

    def _send(self, run: Run, situation: Situation, outbox: Outbox) -> list[Report]:
        messages = [(each.route.address, self._message(each, situation, run)) for each in outbox.due]
        receipts = Receipts(self.flags, run, outbox.due)
        try:
            with working(lambda: f"Sending alerts: {receipts.tried_count} of {len(outbox.due)}"):
                send_all(messages, self.router, receipts.take)
        finally:
            receipts.finish()
        done = [*zip(outbox.due, receipts.results, strict=True), *outbox.held]
        return [_report(n, self._message(n, situation, run), r.outcome, r.detail) for n, r in done]

    def _claim(self, run: Run, waited: Collection[str]) -> tuple[Run, Situation, Outbox]:
        judged = self._read(run, waited)
        run = replace(run, ended_runs=ended_runs(judged))
        answers = fetch_acknowledgements(judged, self.router)
        outbox = sort_out(judged, self.router, run, retry_refused=self.retry_refused)
        if not outbox.entries and not answers:
            return run, judged, outbox
        # Another run may have claimed the same messages since, so read again under the lock.
        with self.flags.open_record(writable=True) as record, locked(record):
            run, situation = replace(run, sequence=next_sequence(record)), read_situation(record, run.now)
            if answers:
                record_acknowledgements(record, situation, answers, run.entry("", "", "acknowledge"))
                situation = read_situation(record, run.now)
            # What a check has added meanwhile has had no look, and is left for the next round.
            unjudged = dict.fromkeys(situation.events.keys() - judged.events.keys(), 0.0)
            verdicts = replace(judged.verdicts, waiting=judged.verdicts.waiting | unjudged)
            situation = replace(situation, verdicts=verdicts)
            outbox = sort_out(situation, self.router, run, retry_refused=self.retry_refused)
            append(record, outbox.entries)
        return run, situation, outbox

    def _send_unrecorded(self, notices: list[Notice], situation: Situation) -> None:
        """The log has gone with the warehouse. A later run finds the wait, and repeats or ends the page."""
        unseen = situation.verdicts.waiting.keys() - situation.verdicts.passed
        notes = situation.verdicts.notes | dict.fromkeys(unseen, "it could not be made")
        situation, run = replace(situation, verdicts=replace(situation.verdicts, notes=notes)), Run(utc_now())
        ready = [each for each in notices if not self.router.obstacle(each.route.address)]
        results = [NOT_TRIED] * len(ready)
        send_all(
            [(n.route.address, self._message(n, situation, run)) for n in ready],
            self.router,
            results.__setitem__,
        )
        for notice, result in zip(ready, results, strict=True):
            name = notice.route.name
            tell(f"Error: it did not reach {name}: {result.detail}." if result.detail else f"Sent to {name}.")

    def _message(self, notice: Notice, situation: Situation, run: Run) -> Message:
        return compose(notice, situation, self.router.config, run.now, self.impacts)


def _wait_for(notices: list[Notice]) -> None:
    if seconds := max(each.wait_seconds or 0 for each in notices):
        tell(f"Waiting {duration(seconds / 60)} for a second look at {_sources(notices)}.")
        sleep(seconds)


def _sources(notices: list[Notice]) -> str:
    return listed(list(dict.fromkeys(source_id for each in notices for source_id in each.source_ids)))


def _report(notice: Notice, message: Message, outcome: str, detail: str | None) -> Report:
    route = notice.route
    body = payload(message, route.address, f"${route.address.variable}")
    subject = (notice.kind, message.source_id, route.name, notice.dedup_key, notice.event_ids)
    return Report(outcome, *subject, message.title, detail, body)
