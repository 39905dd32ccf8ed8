"""Which messages are owed: the difference between each incident's state and what each route was told."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from seawall.alerts.delivery_log import Delivery, Kind
from seawall.alerts.gap_planning import plan_gaps
from seawall.alerts.incidents import Incident, short_hash
from seawall.alerts.notices import ESCALATION, Notice, Thread, most_pressing_first, threads_of
from seawall.alerts.routes import Address, Route, Router, distinct
from seawall.alerts.situation import Situation, Source, is_urgent
from seawall.core.events import Event, SourceStatus


def plan(situation: Situation, router: Router, now: datetime) -> list[Notice]:
    """The most pressing first."""
    history: dict[str, list[Delivery]] = {}
    for delivery in situation.deliveries:
        history.setdefault(delivery.last.alert_key, []).append(delivery)
    notices: list[Notice] = []
    for incident in situation.incidents:
        notices += _Planner(incident, situation, history.get(incident.key, []), router, now).notices()
    notices += plan_gaps("unfinished", situation, history, router)
    notices += plan_gaps("unseen", situation, history, router)
    notices += _announcements(situation, history, router)
    return sorted(notices, key=lambda n: (n.kind not in ("trigger", "escalate"), n.source.slo_tier))


def _announcements(
    situation: Situation, history: dict[str, list[Delivery]], router: Router
) -> Iterator[Notice]:
    for version in situation.new_versions:
        source = situation.sources.get(version.source_id)
        if source and situation.is_declared(source.source_id):
            names = (source.source_id, *version.former_ids)
            keys = [f"seawall-{short_hash(situation.identity, name, version.new_version)}" for name in names]
            key = next((key for key in keys if key in history), keys[0])
            earlier = {delivery.route.name: delivery for delivery in history.get(key, [])}
            is_done = bool(earlier) and not any(delivery.is_pending for delivery in earlier.values())
            for route in router.for_source(source.notify, source.slo_tier, may_page=False):
                if not is_done and not (route.name in earlier and earlier[route.name].is_sent):
                    yield Notice("contract", key, route, (source,), version=version)


def _override_ran_out_at(status: SourceStatus | None, now: datetime) -> datetime | None:
    """Whoever ends an override knows that the pause is back. When one runs out, nobody does."""
    if status and status.is_paused and status.override_until and not status.override_ended_by:
        return status.override_until if status.override_until <= now else None
    return None


def _is_waiting(event: Event) -> bool:
    return event.is_unacknowledged and is_urgent(event)


class _Planner:
    """Each route follows the sources whose rules name it, and those that it has been told about."""

    def __init__(
        self, incident: Incident, situation: Situation, history: list[Delivery], router: Router, now: datetime
    ) -> None:
        self.incident, self.situation, self.history = incident, situation, history
        self.router, self.now = router, now
        tiers = {event.source_id: event.slo_tier for event in incident.events}
        self.sources = most_pressing_first(situation.source(*each) for each in tiers.items())
        self.threads = threads_of(history)
        self.told_routes = [thread.sent[0].route for thread in self.threads.values() if thread.sent]
        self.rules = self._routes(may_page=True)
        paged = {key for key, routes in self.rules.items() if any(r.address.is_pager for r in routes)}
        needs_page = any(_is_waiting(event) and event.source_id in paged for event in incident.events)
        # Chat stands in for a page that is not called for, but does not repeat one that went out.
        may_page = needs_page or any(route.address.is_pager for route in self.told_routes)
        self.routes = self.rules if may_page else self._routes(may_page=False)

    def notices(self) -> Iterator[Notice]:
        yield from self._first_alerts()
        severities = {r.name: r.severity for routes in reversed(self.rules.values()) for r in routes}
        for thread in self.threads.values():
            if route := thread.route:
                yield from self._follow_up(thread, route._replace(severity=severities.get(route.name)))
        if overdue := self._overdue():
            yield from self._escalations(overdue)

    def _routes(self, *, may_page: bool) -> dict[str, list[Route]]:
        for_source = self.router.for_source
        return {s.source_id: for_source(s.notify, s.slo_tier, may_page=may_page) for s in self.sources}

    def _first_alerts(self) -> Iterator[Notice]:
        routes = [route for routes in self.routes.values() for route in routes]
        names = {route.name for route in routes}
        replaced = {
            route.address.is_pager
            for route in self.told_routes
            if route.name not in names and not route.name.endswith(ESCALATION)
        }
        for route in distinct(routes):
            is_told = any(
                route.name == told.name or route.address == told.address for told in self.told_routes
            )
            is_owed = any(d.is_pending for d in self.threads.get(route.name, Thread([])).deliveries)
            is_replacement = route.address.is_pager in replaced and not is_owed
            audience = self._audience(route)
            followed = self._followed(route, audience)
            is_needed = any(map(_is_waiting, followed)) if route.address.is_pager else followed
            if is_needed and not is_told and not is_replacement:
                yield self._notice("trigger", route, audience, followed)

    def _follow_up(self, thread: Thread, route: Route) -> Iterator[Notice]:
        audience = self._audience(route)
        followed = self._followed(route, audience)
        ids = {event.event_id for event in followed}
        decisive = list(filter(is_urgent, followed)) or followed
        declared = [event for event in followed if self.situation.is_declared(event.source_id)]
        knows_all = ids <= thread.told("trigger", "update", "escalate", "acknowledge")
        is_acknowledged = not any(event.is_unacknowledged for event in decisive)
        if not followed:
            yield self._notice("resolve", route, audience, self._events_of(audience))
        elif thread.sent and not knows_all:
            yield self._notice("update", route, audience, followed)
        elif declared and is_acknowledged and not ids <= thread.told("acknowledge"):
            yield self._notice("acknowledge", route, audience, followed)
        paused = (self.situation.statuses.get(event.source_id) for event in declared if event.is_pausing)
        ended_at = max(filter(None, (_override_ran_out_at(each, self.now) for each in paused)), default=None)
        if ended_at and thread.sent and knows_all:
            news = [each.last.recorded_at for each in thread.sent if each.last.kind != "acknowledge"]
            # Any later alert has said already that the source is paused.
            if not any(at >= ended_at for at in news):
                yield replace(self._notice("update", route, audience, followed), override_ended_at=ended_at)

    def _overdue(self) -> list[Source]:
        alerted = [each.first.recorded_at for each in self.history if each.last.kind == "trigger"]
        if not alerted:
            return []
        # People who heard of it only after the deadline get the SLO's length to answer.
        heard_at, late = min(alerted), set()
        for event in filter(_is_waiting, self._events_of(self._told_of(self.history))):
            due_at = event.slo_due_at
            if self.now > (heard_at + (due_at - event.detected_at) if heard_at > due_at else due_at):
                late.add(event.source_id)
        return [s for s in self.sources if s.source_id in late and self.situation.is_declared(s.source_id)]

    def _escalations(self, overdue: list[Source]) -> Iterator[Notice]:
        escalated = [each.route for each in self.history if each.is_sent and each.last.kind == "escalate"]
        others = [route for source in overdue for route in self.router.for_escalation(source.notify)]
        has_own_pager = any(route.address.is_pager for route in others)
        late = {source.source_id for source in overdue}
        routes: dict[Address, Route] = {
            route.address: route
            for route in self.told_routes
            if not route.name.endswith(ESCALATION)
            and not (has_own_pager and route.address.is_pager)
            and late & self._audience(route)
        }
        for address, route in ({route.address: route for route in distinct(others)} | routes).items():
            audience = self._audience(route) if address in routes else self._told_of(self.history)
            if address.is_pager or address not in routes:
                route = Route(route.name + ESCALATION, address, "critical")
            if not any(route.name == done.name or address == done.address for done in escalated):
                yield self._notice("escalate", route, audience, self._followed(route, audience))

    def _audience(self, route: Route) -> set[str]:
        by_rule = {key for key, own in self.routes.items() if any(r.address == route.address for r in own)}
        return by_rule | self._told_of(each for each in self.history if each.route.name == route.name)

    def _told_of(self, deliveries: Iterable[Delivery]) -> set[str]:
        ids = {event_id for each in deliveries if each.last.route for event_id in each.event_ids}
        return {event.source_id for event in self.incident.events if event.event_id in ids}

    def _events_of(self, audience: Collection[str]) -> list[Event]:
        return [event for event in self.incident.events if event.source_id in audience]

    def _followed(self, route: Route, audience: Collection[str]) -> list[Event]:
        unresolved = [event for event in self._events_of(audience) if not event.is_resolved]
        return list(filter(is_urgent, unresolved)) if route.address.is_pager else unresolved

    def _notice(self, kind: Kind, route: Route, audience: Collection[str], events: list[Event]) -> Notice:
        sources = tuple(source for source in self.sources if source.source_id in audience)
        event_ids = tuple(event.event_id for event in events)
        return Notice(kind, self.incident.key, route, sources, event_ids, tuple(self._events_of(audience)))
