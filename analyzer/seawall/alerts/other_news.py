"""The messages that are about no event: new contract versions, and sources that were not checked."""

from collections.abc import Iterator

from seawall.alerts.delivery_log import Delivery
from seawall.alerts.grouping import short_hash
from seawall.alerts.notices import Notice, Thread, most_pressing_first, threads_of
from seawall.alerts.routes import Address, Route, Router
from seawall.alerts.situation import Gap, GapKind, Situation, Source
from seawall.core.phrases import grouped


def announcements(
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


def gap_notices(
    kind: GapKind, situation: Situation, history: dict[str, list[Delivery]], router: Router
) -> Iterator[Notice]:
    """One message for each cause of not knowing, and one when it is over."""
    prefix = f"seawall-{kind}-"
    gaps = {source_id: gap for source_id, gap in situation.gaps if gap.kind == kind}
    told: dict[Address, set[str]] = {}
    for key in (key for key in history if key.startswith(prefix)):
        for thread in threads_of(history[key]).values():
            if not (route := thread.route):
                continue
            named = {source_id for each in thread.deliveries for source_id in each.source_ids}
            # One failing check is one cause, however many sources it comes to cover.
            concerned = set(gaps) if kind == "unfinished" else named & set(gaps)
            if not concerned:
                sources = most_pressing_first(map(situation.source, named))
                yield Notice("resolve", key, route, sources, gap=Gap(kind), thread=thread)
            elif thread.sent:
                told.setdefault(route.address, set()).update(concerned)

    news = (situation.source(source_id) for source_id, gap in gaps.items() if gap.is_news)
    for reason, affected in grouped(news, lambda source: gaps[source.source_id].reason).items():
        for route, audience in _audiences(most_pressing_first(affected), router).items():
            if untold := tuple(s for s in audience if s.source_id not in told.get(route.address, ())):
                gap = min((gaps[source.source_id] for source in untold), key=lambda gap: str(gap.since))
                key = prefix + short_hash(situation.identity, reason, str(gap.since))
                thread = threads_of(history.get(key, [])).get(route.name, Thread())
                yield Notice("unchecked", key, route, untold, gap=gap, thread=thread)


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
    return {route: list(sources) for route in router.chats("slack", "webhook", "apprise")}
