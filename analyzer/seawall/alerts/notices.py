"""A message that is owed, and what a route has been told already."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from seawall.alerts.delivery_log import Delivery, Kind
from seawall.alerts.gaps import Gap
from seawall.alerts.incidents import short_hash
from seawall.alerts.routes import Route
from seawall.alerts.situation import NewVersion, Source
from seawall.core.events import Event

ESCALATION = " (escalation)"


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
        is_own = self.route.address.is_pager and self.route.name.endswith(ESCALATION)
        return self.alert_key + ("-escalated" if is_own else "")


@dataclass
class Thread:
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


def threads_of(history: Iterable[Delivery]) -> dict[str, Thread]:
    """By the route's name."""
    threads: dict[str, Thread] = {}
    for delivery in history:
        thread = threads.setdefault(delivery.route.name, Thread([]))
        thread.deliveries.append(delivery)
        if delivery.is_sent and delivery.last.kind == "resolve":
            thread.deliveries.clear()
    return threads


def most_pressing_first(sources: Iterable[Source]) -> tuple[Source, ...]:
    return tuple(sorted(sources, key=lambda source: (source.slo_tier, source.source_id)))
