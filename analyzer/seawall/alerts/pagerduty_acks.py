"""Bringing acknowledgements back from PagerDuty. Whatever goes wrong here, every page still goes out."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from seawall.alerts.deadline import finishes_within
from seawall.alerts.delivery_log import Entry, append
from seawall.alerts.grouping import short_hash
from seawall.alerts.notices import Thread, dedup_key, threads_of
from seawall.alerts.routes import Address, Router
from seawall.alerts.situation import Situation, needs_answer
from seawall.core.clock import parse_time
from seawall.core.events import Event
from seawall.core.phrases import grouped, printable, shortened
from seawall.terminal.output import tell
from seawall.warehouse.record import Record, append_rows

API_KEY = "SEAWALL_PAGERDUTY_API_KEY"
_ASKING_SECONDS = 10


class Acknowledgement(NamedTuple):
    thread: Thread
    event_ids: set[str]
    by: str
    at: datetime
    note: str
    is_own: bool
    """Whether it is known to have been given on this page, and not on another with the same key."""


def fetch_acknowledgements(situation: Situation, router: Router) -> list[Acknowledgement]:
    pages = list(_open_pages(situation)) if router.value(API_KEY) else []
    if not pages:
        return []
    import requests

    # Those that are about to escalate come first, in case the time runs out.
    escalated = {each.last.alert_key for each in situation.deliveries if each.last.kind == "escalate"}
    pages.sort(
        key=lambda page: (page[0].sent[0].last.alert_key in escalated, min(e.slo_due_at for e in page[1]))
    )
    found: list[Acknowledgement] = []
    problems = ["no usable answer"]
    base = router.value("SEAWALL_PAGERDUTY_API_URL") or "https://events.pagerduty.com"
    url = base.rstrip("/").removesuffix("/v2/enqueue").replace("://events.", "://api.") + "/incidents"

    def authorize(request: "requests.PreparedRequest") -> "requests.PreparedRequest":
        request.headers["Authorization"] = f"Token token={router.value(API_KEY)}"
        request.headers["Accept"] = "application/vnd.pagerduty+json;version=2"
        return request

    def ask() -> None:
        with requests.Session() as session:
            for thread, events in pages:
                page = thread.sent[0]
                key = dedup_key(page.last.alert_key, page.route)
                query = {"incident_key": key, "date_range": "all"}
                answer = session.get(url, params=query, auth=authorize, timeout=5, allow_redirects=False)
                if answer.status_code != 200:
                    problems.append(f"HTTP {answer.status_code}")
                    raise ValueError
                found.extend(
                    _answers(thread, events, answer.json()["incidents"], _pages_under(key, situation))
                )

    if not finishes_within(_ASKING_SECONDS, ask):
        tell(
            f"Warning: PagerDuty's acknowledgements could not be read: {problems[-1]}. "
            f"Pages and escalations still go out. Check {API_KEY}."
        )
    return list(found)


def _open_pages(situation: Situation) -> Iterator[tuple[Thread, list[Event]]]:
    """Each with its events that nobody has acknowledged."""
    for key, history in grouped(situation.deliveries, lambda each: each.last.alert_key).items():
        for thread in threads_of(history).values():
            told = thread.told("trigger", "update", "escalate")
            events = [e for e in situation.incidents.get(key, ()) if e.event_id in told and needs_answer(e)]
            if events and thread.sent[0].route.address.service == "pagerduty":
                yield thread, events


def _pages_under(key: str, situation: Situation) -> list[set[str]]:
    """The events of each page that has had this dedup key. Several routes can share one."""
    pages: dict[Address, set[str]] = {}
    for each in situation.deliveries:
        is_page = (
            each.last.kind in ("trigger", "update", "escalate") and each.last.outcome != "no_credentials"
        )
        is_at_pagerduty = is_page and each.route.address.service == "pagerduty"
        if is_at_pagerduty and dedup_key(each.last.alert_key, each.route) == key:
            pages.setdefault(each.route.address, set()).update(each.event_ids)
    return list(pages.values())


def _answers(
    thread: Thread, events: list[Event], incidents: list[Any], pages: list[set[str]]
) -> Iterator[Acknowledgement]:
    """A routing key does not tell its service, so of several pages with one key, none is known to be ours."""
    in_order = sorted(incidents, key=lambda incident: incident.get("incident_number", 0))
    by_service = {(each.get("service") or {}).get("id"): each for each in in_order}
    latest = list(by_service.values()) if pages[1:] else in_order[-1:]
    answers = sorted(answer for incident in latest for answer in _of_people(incident))
    if len(latest) < len(pages) or any(incident["status"] == "triggered" for incident in latest):
        events = [event for event in events if all(event.event_id in page for page in pages)]
    for at, by, verb in answers:
        # A change that joined the page later has not been seen.
        seen = [each for each in thread.sent if each is thread.sent[0] or each.last.recorded_at <= at]
        if ids := {event.event_id for event in events if any(event.event_id in d.event_ids for d in seen)}:
            names = ", ".join(dict.fromkeys(name for _, name, _ in answers)) if pages[1:] else by
            yield Acknowledgement(thread, ids, names, at, f"{verb} in PagerDuty", is_own=not pages[1:])


def _of_people(incident: dict[str, Any]) -> Iterator[tuple[datetime, str, str]]:
    """When, who, and what they did."""
    verb = "acknowledged"
    answers = [(each["acknowledger"], each["at"]) for each in incident.get("acknowledgements") or ()]
    # Resolving it there wipes its acknowledgements, and also says that someone has seen it.
    if incident["status"] == "resolved":
        verb = "resolved"
        answers = [(incident.get("last_status_change_by") or {}, incident["last_status_change_at"])]
    for who, written in answers:
        if str(who.get("type")).startswith("user") and (at := parse_time(written)):
            yield at, shortened(printable(str(who.get("summary") or who.get("name") or who["id"]))), verb


def record_acknowledgements(
    record: Record, situation: Situation, found: list[Acknowledgement], blank: Entry
) -> None:
    """Under the log's lock, with a situation that was read under it. `blank` is a row of this run."""
    events, actions, entries = situation.events, [], []
    for thread, event_ids, by, at, note, is_own in sorted(found, key=lambda each: each.at):
        page = thread.sent[0]
        # The route that it came from counts as told, so it is not sent back there.
        entry = blank._replace(
            delivery_id=short_hash(page.last.delivery_id, "received", *sorted(event_ids)),
            alert_key=page.last.alert_key,
            outcome="received",
            route=page.route.name,
            address=json.dumps(page.route.address),
        )
        for event_id in sorted(event_ids):
            entries += [entry._replace(event_id=event_id)] if is_own else []
            if (event := events.pop(event_id, None)) and event.is_unacknowledged:
                actions.append(
                    (event_id, "ack", max(min(at, blank.recorded_at), event.detected_at), by, note)
                )
    append_rows(record, "actions", ("event_id", "action", "acted_at", "acted_by", "note"), actions)
    append(record, entries)
