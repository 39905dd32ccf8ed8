"""A `notify` rule that names a route which does not exist, so that its alerts would reach nobody."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from seawall.contracts.settings_file import CONFIG_FILE
from seawall.core.definitions import Definition
from seawall.core.errors import did_you_mean
from seawall.core.problems import Problem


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
