"""The alerts that have reached nobody, for the digest."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from seawall.alerts.delivery_log import Delivery, read_deliveries
from seawall.alerts.situation import is_urgent
from seawall.core.events import Event
from seawall.record.events import unresolved_sql
from seawall.warehouse.record import Record

_GRACE = timedelta(minutes=5)
"""The time that `notify` has to follow a check, or to finish sending."""


class Undelivered(NamedTuple):
    source_id: str
    kind: str
    route: str | None
    event_ids: list[str]
    since: datetime
    reason: str


@dataclass(frozen=True)
class AlertHealth:
    has_ever_run: bool
    undelivered: list[Undelivered]


def check_deliveries(record: Record, now: datetime, unresolved: Iterable[Event]) -> AlertHealth:
    deliveries = read_deliveries(record, now)
    if not deliveries:
        return AlertHealth(False, [])
    undelivered = [
        Undelivered(
            min(each.source_ids, default=""),
            each.last.kind,
            each.last.route,
            sorted(each.event_ids),
            each.first.recorded_at,
            each.last.detail or each.last.outcome,
        )
        for each in _still_owed(record, deliveries)
        if each.last.outcome != "claimed" or now - each.first.recorded_at > _GRACE
    ]
    seen = {event_id for delivery in deliveries for event_id in delivery.event_ids}
    unseen: dict[str, Undelivered] = {}
    for event in sorted(unresolved, key=lambda event: event.detected_at):
        needs_alert = is_urgent(event) and event.is_unacknowledged and event.slo_tier < 3
        if needs_alert and event.event_id not in seen and now - event.detected_at > _GRACE:
            reason = "`seawall notify` has not run since the change"
            first = Undelivered(event.source_id, "trigger", None, [], event.detected_at, reason)
            unseen.setdefault(event.source_id, first).event_ids.append(event.event_id)
    return AlertHealth(True, sorted([*undelivered, *unseen.values()], key=lambda alert: alert.since))


def _still_owed(record: Record, deliveries: list[Delivery]) -> list[Delivery]:
    """Without the alerts that the next `notify` drops: they did not arrive, and their events are over."""
    pending = [each for each in deliveries if each.is_pending and each.last.kind != "refresh"]
    if not any(map(_is_lost_alert, pending)):
        return pending
    told = unresolved_sql(record, record.log("deliveries"))
    rows = record.query(f"select distinct event_id from ({told}) as told")
    unresolved = {event_id for (event_id,) in rows}
    return [each for each in pending if not _is_lost_alert(each) or each.event_ids & unresolved]


def _is_lost_alert(delivery: Delivery) -> bool:
    last = delivery.last
    return last.kind in ("trigger", "update", "escalate") and last.outcome in ("no_credentials", "refused")
