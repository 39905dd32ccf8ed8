"""Which messages are owed: the difference between the situation and what each route was told."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from seawall.alerts.delivery_log import Delivery, Kind
from seawall.alerts.routes import Address, Route, Router, distinct
from seawall.alerts.situation import Gap, GapKind, NewVersion, Situation, Source, is_urgent, short_hash
from seawall.core.events import Event, SourceStatus
from seawall.core.phrases import grouped

_ESCALATION = " (escalation)"


@dataclass(frozen=True)
class Notice:
    """One message that is owed to one route."""

    kind: Kind
    alert_key: str
    route: Route
    sources: tuple[Source, ...]
    """The most pressing first."""
    event_ids: tuple[str, ...] = ()
    """The events that call for it."""
    events: tuple[Event, ...] = ()
    """All that the incident has of these sources."""
    version: NewVersion | None = None
    override_ended_at: datetime | None = None
    """Set on the update which says that an override ran out, and the source is paused again."""
    gap: Gap | None = None

    @property
    def source(self) -> Source:
        return self.sources[0]

    @property
    def source_ids(self) -> list[str]:
        return [source.source_id for source in self.sources]

    @property
    def delivery_id(self) -> str:
        causes = [str(self.override_ended_at)] if self.override_ended_at else sorted(self.event_ids)
        causes += sorted(self.source_ids) if self.gap else []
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


def _threads_of(history: Iterable[Delivery]) -> dict[str, _Thread]:
    """By the route's name."""
    threads: dict[str, _Thread] = {}
    for delivery in history:
        thread = threads.setdefault(delivery.route.name, _Thread([]))
        thread.deliveries.append(delivery)
        if delivery.is_sent and delivery.last.kind == "resolve":
            thread.deliveries.clear()
    return threads


def _most_pressing_first(sources: Iterable[Source]) -> tuple[Source, ...]:
    return tuple(sorted(sources, key=lambda source: (source.slo_tier, source.source_id)))


def plan(situation: Situation, router: Router, now: datetime) -> list[Notice]:
    """The most pressing first."""
    history = grouped(situation.deliveries, lambda delivery: delivery.last.alert_key)
    notices: list[Notice] = []
    for key in situation.incidents:
        notices += _Planner(key, situation, history.get(key, []), router, now).notices()
    notices += _gap_notices("unfinished", situation, history, router)
    notices += _gap_notices("unseen", situation, history, router)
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
        self, key: str, situation: Situation, history: list[Delivery], router: Router, now: datetime
    ) -> None:
        self.key, self.events = key, situation.incidents[key]
        self.situation, self.history, self.router, self.now = situation, history, router, now
        tiers = {event.source_id: event.slo_tier for event in self.events}
        self.sources = _most_pressing_first(situation.source(*each) for each in tiers.items())
        self.threads = _threads_of(history)
        self.told_routes = [thread.sent[0].route for thread in self.threads.values() if thread.sent]
        self.rules = self._routes(may_page=True)
        paged = {key for key, routes in self.rules.items() if any(r.address.is_pager for r in routes)}
        needs_page = any(_is_waiting(event) and event.source_id in paged for event in self.events)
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
            if route.name not in names and not route.name.endswith(_ESCALATION)
        }
        for route in distinct(routes):
            is_told = any(
                route.name == told.name or route.address == told.address for told in self.told_routes
            )
            is_owed = any(d.is_pending for d in self.threads.get(route.name, _Thread([])).deliveries)
            is_replacement = route.address.is_pager in replaced and not is_owed
            audience = self._audience(route)
            followed = self._followed(route, audience)
            is_needed = any(map(_is_waiting, followed)) if route.address.is_pager else followed
            if is_needed and not is_told and not is_replacement:
                yield self._notice("trigger", route, audience, followed)

    def _follow_up(self, thread: _Thread, route: Route) -> Iterator[Notice]:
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
            if not route.name.endswith(_ESCALATION)
            and not (has_own_pager and route.address.is_pager)
            and late & self._audience(route)
        }
        for address, route in ({route.address: route for route in distinct(others)} | routes).items():
            audience = self._audience(route) if address in routes else self._told_of(self.history)
            if address.is_pager or address not in routes:
                route = Route(route.name + _ESCALATION, address, "critical")
            if not any(route.name == done.name or address == done.address for done in escalated):
                yield self._notice("escalate", route, audience, self._followed(route, audience))

    def _audience(self, route: Route) -> set[str]:
        by_rule = {key for key, own in self.routes.items() if any(r.address == route.address for r in own)}
        return by_rule | self._told_of(each for each in self.history if each.route.name == route.name)

    def _told_of(self, deliveries: Iterable[Delivery]) -> set[str]:
        ids = {event_id for each in deliveries if each.last.route for event_id in each.event_ids}
        return {event.source_id for event in self.events if event.event_id in ids}

    def _events_of(self, audience: Collection[str]) -> list[Event]:
        return [event for event in self.events if event.source_id in audience]

    def _followed(self, route: Route, audience: Collection[str]) -> list[Event]:
        unresolved = [event for event in self._events_of(audience) if not event.is_resolved]
        return list(filter(is_urgent, unresolved)) if route.address.is_pager else unresolved

    def _notice(self, kind: Kind, route: Route, audience: Collection[str], events: list[Event]) -> Notice:
        sources = tuple(source for source in self.sources if source.source_id in audience)
        event_ids = tuple(event.event_id for event in events)
        return Notice(kind, self.key, route, sources, event_ids, tuple(self._events_of(audience)))


def _gap_notices(
    kind: GapKind, situation: Situation, history: dict[str, list[Delivery]], router: Router
) -> Iterator[Notice]:
    """One message for each cause of not knowing, and one when it is over."""
    prefix = f"seawall-{kind}-"
    gaps = {source_id: gap for source_id, gap in situation.gaps if gap.kind == kind}
    told: dict[Address, set[str]] = {}
    for key in (key for key in history if key.startswith(prefix)):
        for thread in _threads_of(history[key]).values():
            if not (route := thread.route):
                continue
            named = {source_id for each in thread.deliveries for source_id in each.source_ids}
            # One failing check is one cause, however many sources it comes to cover.
            concerned = set(gaps) if kind == "unfinished" else named & set(gaps)
            if not concerned:
                sources = _most_pressing_first(map(situation.source, named))
                yield Notice("resolve", key, route, sources, gap=Gap(kind))
            elif thread.sent:
                told.setdefault(route.address, set()).update(concerned)

    news = (situation.source(source_id) for source_id, gap in gaps.items() if gap.is_news)
    for reason, affected in grouped(news, lambda source: gaps[source.source_id].reason).items():
        for route, audience in _audiences(_most_pressing_first(affected), router).items():
            if untold := tuple(s for s in audience if s.source_id not in told.get(route.address, ())):
                gap = min((gaps[source.source_id] for source in untold), key=lambda gap: str(gap.since))
                key = prefix + short_hash(situation.identity, reason, str(gap.since))
                yield Notice("unchecked", key, route, untold, gap=gap)


def _audiences(sources: tuple[Source, ...], router: Router) -> dict[Route, list[Source]]:
    """Chat where there is one. A page is better than nobody knowing."""
    routes: dict[Address, Route] = {}
    audiences: dict[Route, list[Source]] = {}
    for source in sources:
        quiet = router.for_source(source.notify, source.slo_tier, may_page=False)
        for route in quiet or router.for_source(source.notify, source.slo_tier, may_page=True):
            audiences.setdefault(routes.setdefault(route.address, route), []).append(source)
    if audiences or all(source.slo_tier < 3 for source in sources):
        return audiences
    return {route: list(sources) for route in router.set_up("slack", "webhook")}
