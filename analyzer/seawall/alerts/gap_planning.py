"""One message for each cause of not knowing, and one when it is over."""

from collections.abc import Iterator

from seawall.alerts.delivery_log import Delivery
from seawall.alerts.gaps import Gap, GapKind
from seawall.alerts.incidents import short_hash
from seawall.alerts.notices import Notice, most_pressing_first, threads_of
from seawall.alerts.routes import Address, Route, Router
from seawall.alerts.situation import Situation, Source


def plan_gaps(
    kind: GapKind, situation: Situation, history: dict[str, list[Delivery]], router: Router
) -> Iterator[Notice]:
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
                yield Notice("resolve", key, route, sources, gap=Gap(kind))
            elif thread.sent:
                told.setdefault(route.address, set()).update(concerned)

    causes: dict[str, list[Source]] = {}
    for source_id in (source_id for source_id, gap in gaps.items() if gap.is_news):
        causes.setdefault(gaps[source_id].reason, []).append(situation.source(source_id))
    for reason, affected in causes.items():
        for route, audience in _audiences(most_pressing_first(affected), router).items():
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
