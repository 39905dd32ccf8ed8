"""What can be wrong with a source's merged entry, and with the registry as a whole."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from seawall.contracts.binding import BoundSource
from seawall.contracts.definitions import Definition
from seawall.core.errors import Problem, did_you_mean
from seawall.yaml.settings import CONFIG_FILE

MIN_SOURCES_TO_JUDGE = 10
MAX_TIER_1_SHARE = 0.5
_TIER_1_NEEDS = (
    ("owner", "tier-1-no-owner", "no owner", "Add `owner:`, the team that answers for it."),
    (
        "notify",
        "tier-1-no-route",
        "no route of its own",
        "Add `notify: {channel: pagerduty}`, or another route.",
    ),
    ("runbook", "tier-1-no-runbook", "no runbook", "Add `runbook:`, a link for whoever is paged."),
)


def source_problems(source: BoundSource) -> Iterator[Problem]:
    entries = [d for d in source.definitions if not d.is_contract and d.format != "dbt"]
    for entry in entries[1:]:
        first = entries[0]
        message = f"{source.source_id} already has an entry at {first.place_of('source')}"
        problem = Problem(entry.place_of("source"), "duplicate-source", message, "Merge the two.")
        # Different keys in different files may be a deliberate split.
        is_split = entry.place.path != first.place.path and not entry.registry.keys() & first.registry.keys()
        yield problem._replace(severity="warning") if is_split else problem
    if _is_tier_1(source):
        registry, place = source.registry, source.deciders()["slo_tier"].place_of("slo_tier")
        for key, code, lack, fix in _TIER_1_NEEDS:
            if not registry.get(key):
                message = f"{source.source_id} is Tier 1 and has {lack}"
                yield Problem(place, code, message, fix, "error" if key == "owner" else "warning")


def tier_inflation(sources: Collection[BoundSource]) -> Iterator[Problem]:
    tier_1 = [source for source in sources if _is_tier_1(source)]
    if len(sources) >= MIN_SOURCES_TO_JUDGE and len(tier_1) > MAX_TIER_1_SHARE * len(sources):
        message = f"{len(tier_1):,} of {len(sources):,} sources are Tier 1, and each of them can page someone"
        fix = "Keep Tier 1 for the few that cannot wait four hours."
        place = tier_1[0].deciders()["slo_tier"].place_of("slo_tier")
        yield Problem(place, "too-many-tier-1", message, fix, "warning")


def _is_tier_1(source: BoundSource) -> bool:
    registry = source.registry
    return registry.get("slo_tier") == 1 and registry.get("enabled", True)


class Routes(NamedTuple):
    channels: Collection[str]
    policies: Collection[str]
    is_complete: bool
    """False in a producer's repository, which lacks the dbt project's settings."""


def route_problems(entry: Definition, routes: Routes) -> Iterator[Problem]:
    place, channels = entry.place_of("notify"), list(dict.fromkeys([*routes.channels, "digest"]))
    for rule in entry.registry.get("notify") or ():
        channel, policy = (rule.get(key) or "" for key in ("channel", "escalation_policy"))
        if _is_unknown(channel, channels) and (routes.is_complete or _is_typo(channel, channels)):
            nearest = did_you_mean(channel, channels) or f'Use one of {", ".join(channels)}, or a "#name".'
            fix = f"{nearest.strip()} Define others under alerts.channels in {CONFIG_FILE}."
            yield Problem(place, "unknown-route", f"notify names the unknown channel '{channel}'", fix)
        # An environment variable alone can define a policy, so lint cannot know them all.
        if _is_unknown(policy, routes.policies) and _is_typo(policy, routes.policies):
            message = f"notify names the escalation policy '{policy}', which {CONFIG_FILE} does not define"
            yield Problem(
                place, "unknown-route", message, did_you_mean(policy, routes.policies).strip(), "warning"
            )


def _is_unknown(name: str, known: Collection[str]) -> bool:
    """A Slack channel needs no definition, and Jinja is dbt's to render."""
    return bool(name) and name.lower() not in known and not name.startswith("#") and "{" not in name


def _is_typo(name: str, known: Collection[str]) -> bool:
    return bool(get_close_matches(name.lower(), known, n=1, cutoff=0.8))
