"""Which messages are owed: the difference between each incident's state and what each route was told."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from seawall.alerts.delivery_log import Delivery, Kind
from seawall.alerts.routes import Route, Router
from seawall.alerts.situation import Incident, NewVersion, Situation, Source, is_urgent, short_hash
from seawall.core.events import Event, SourceStatus

_ESCALATION = " (escalation)"


@dataclass(frozen=True)
class Notice:
    """One message that is owed to one route."""

    kind: Kind
    alert_key: str
    route: Route
    source: Source
    event_ids: tuple[str, ...] = ()
    """The events that call for it."""
    events: tuple[Event, ...] = ()
    """All of the incident's."""
    version: NewVersion | None = None
    override_ended_at: datetime | None = None
    """Set on the update which says that an override ran out, and the source is paused again."""

    @property
    def delivery_id(self) -> str:
        causes = [str(self.override_ended_at)] if self.override_ended_at else sorted(self.event_ids)
        return short_hash(self.alert_key, self.route.name, self.kind, *causes)

    @property
    def dedup_key(self) -> str:
        """An escalation is an incident of its own, because triggering an open one again pages nobody."""
        is_own = self.route.address.is_pager and self.route.name.endswith(_ESCALATION)
        return self.alert_key + ("-escalated" if is_own else "")


@dataclass
class _Thread:
    """What one route has been told about one incident, since it was last told of a resolution."""

    deliveries: list[Delivery]

    @property
    def sent(self) -> list[Delivery]:
        return [delivery for delivery in self.deliveries if delivery.is_sent]

    def told(self, *kinds: Kind) -> set[str]:
        return {event_id for each in self.sent if each.last.kind in kinds for event_id in each.event_ids}

    @property
    def route(self) -> Route | None:
        """Where it is open. A page that got no answer may have arrived, so it has to be resolved too."""
        unsure = [
            each
            for each in self.deliveries
            if each.route.address.is_pager
            and (
                each.last.outcome in ("claimed", "failed")
                or (each.is_pending and each.last.kind in ("acknowledge", "resolve"))
            )
        ]
        return next((each.route for each in self.sent + unsure), None)


def plan(situation: Situation, router: Router, now: datetime) -> list[Notice]:
    """The most pressing first."""
    history: dict[str, list[Delivery]] = {}
    for delivery in situation.deliveries:
        history.setdefault(delivery.last.alert_key, []).append(delivery)
    notices: list[Notice] = []
    for incident in situation.incidents:
        source = situation.sources.get(incident.source_id)
        source = source or Source(incident.source_id, incident.events[0].slo_tier)
        planner = _Planner(incident, source, history.get(incident.key, []), router)
        notices += planner.notices(now, _override_ran_out_at(situation.statuses.get(incident.source_id), now))
    notices += _announcements(situation, history, router)
    return sorted(notices, key=lambda n: (n.kind not in ("trigger", "escalate"), n.source.slo_tier))


def _announcements(
    situation: Situation, history: dict[str, list[Delivery]], router: Router
) -> Iterator[Notice]:
    for version in situation.new_versions:
        key = f"seawall-{short_hash(situation.identity, version.source_id, version.new_version)}"
        if source := situation.sources.get(version.source_id):
            earlier = {delivery.route.name: delivery for delivery in history.get(key, [])}
            is_done = bool(earlier) and not any(delivery.is_pending for delivery in earlier.values())
            for route in router.for_source(source.notify, source.slo_tier, may_page=False):
                if not is_done and not (route.name in earlier and earlier[route.name].is_sent):
                    yield Notice("contract", key, route, source, version=version)


def _override_ran_out_at(status: SourceStatus | None, now: datetime) -> datetime | None:
    """Whoever ends an override knows that the pause is back. When one runs out, nobody does."""
    if status and status.is_paused and status.override_until and not status.override_ended_by:
        return status.override_until if status.override_until <= now else None
    return None


class _Planner:
    def __init__(self, incident: Incident, source: Source, history: list[Delivery], router: Router) -> None:
        self.incident, self.source, self.history, self.router = incident, source, history, router
        self.unresolved = [event for event in incident.events if not event.is_resolved]
        self.urgent = [event for event in self.unresolved if is_urgent(event)]
        self.waiting = [event for event in self.urgent if event.is_unacknowledged]
        self.threads: dict[str, _Thread] = {}
        for delivery in history:
            thread = self.threads.setdefault(delivery.route.name, _Thread([]))
            thread.deliveries.append(delivery)
            if delivery.is_sent and delivery.last.kind == "resolve":
                thread.deliveries.clear()
        self.told_routes = [thread.sent[0].route for thread in self.threads.values() if thread.sent]

    def notices(self, now: datetime, override_ended_at: datetime | None) -> Iterator[Notice]:
        rules = self.router.for_source(self.source.notify, self.source.slo_tier, may_page=True)
        yield from self._first_alerts(rules)
        severities = {route.name: route.severity for route in rules}
        for thread in self.threads.values():
            if route := thread.route:
                yield from self._follow_up(
                    thread, route._replace(severity=severities.get(route.name)), override_ended_at
                )
        if self._is_escalation_due(now):
            yield from self._escalations()

    def _first_alerts(self, rules: list[Route]) -> Iterator[Notice]:
        if not self.unresolved:
            return
        routes = rules
        # Chat stands in for a page that is not called for, but does not repeat one that went out.
        if not self.waiting and not any(route.address.is_pager for route in self.told_routes):
            routes = self.router.for_source(self.source.notify, self.source.slo_tier, may_page=False)
        names = {route.name for route in routes}
        replaced = {
            route.address.is_pager
            for route in self.told_routes
            if route.name not in names and not route.name.endswith(_ESCALATION)
        }
        for route in routes:
            is_told = any(
                route.name == told.name or route.address == told.address for told in self.told_routes
            )
            is_owed = any(d.is_pending for d in self.threads.get(route.name, _Thread([])).deliveries)
            is_replacement = route.address.is_pager in replaced and not is_owed
            if not is_told and not is_replacement and (self.waiting or not route.address.is_pager):
                yield self._notice("trigger", route, self._followed_by(route))

    def _follow_up(
        self, thread: _Thread, route: Route, override_ended_at: datetime | None
    ) -> Iterator[Notice]:
        followed = self._followed_by(route)
        ids = {event.event_id for event in followed}
        decisive = self.urgent or followed
        knows_all = ids <= thread.told("trigger", "update", "escalate", "acknowledge")
        if not followed:
            yield self._notice("resolve", route, self.incident.events)
        elif thread.sent and not knows_all:
            yield self._notice("update", route, followed)
        elif not any(event.is_unacknowledged for event in decisive) and not ids <= thread.told("acknowledge"):
            yield self._notice("acknowledge", route, followed)
        if override_ended_at and thread.sent and any(event.is_pausing for event in followed):
            news = [each.last.recorded_at for each in thread.sent if each.last.kind != "acknowledge"]
            # Any later alert has said already that the source is paused.
            is_told = any(at >= override_ended_at for at in news)
            if knows_all and not is_told:
                yield replace(self._notice("update", route, followed), override_ended_at=override_ended_at)

    def _is_escalation_due(self, now: datetime) -> bool:
        alerted = [each.first.recorded_at for each in self.history if each.last.kind == "trigger"]
        if not self.waiting or not alerted:
            return False
        event = min(self.waiting, key=lambda event: event.slo_due_at)
        # People who heard of it only after the deadline get the SLO's length to answer.
        is_late = min(alerted) > event.slo_due_at
        return now > (min(alerted) + (event.slo_due_at - event.detected_at) if is_late else event.slo_due_at)

    def _escalations(self) -> Iterator[Notice]:
        escalated = [each.route for each in self.history if each.is_sent and each.last.kind == "escalate"]
        others = self.router.for_escalation(self.source.notify)
        has_own_pager = any(route.address.is_pager for route in others)
        first = [route for route in self.told_routes if not route.name.endswith(_ESCALATION)]
        routes = {route.address: route for route in first if not (has_own_pager and route.address.is_pager)}
        for address, route in ({route.address: route for route in others} | routes).items():
            if address.is_pager or address not in routes:
                route = Route(route.name + _ESCALATION, address, "critical")
            if not any(route.name == done.name or address == done.address for done in escalated):
                yield self._notice("escalate", route, self._followed_by(route))

    def _followed_by(self, route: Route) -> list[Event]:
        return self.urgent if route.address.is_pager else self.unresolved

    def _notice(self, kind: Kind, route: Route, events: list[Event]) -> Notice:
        event_ids = tuple(event.event_id for event in events)
        return Notice(kind, self.incident.key, route, self.source, event_ids, tuple(self.incident.events))
