"""Where a source's alerts go, and which environment variables lead there."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from seawall.alerts.config import SERVICE_KEYS, AlertConfig
from seawall.core.errors import did_you_mean
from seawall.core.rules import rule_table
from seawall.yaml.settings import CONFIG_FILE

ROUTING_KEY = "SEAWALL_PAGERDUTY_ROUTING_KEY"
SLACK_WEBHOOK = "SEAWALL_SLACK_WEBHOOK_URL"
SLACK_TOKEN = "SEAWALL_SLACK_BOT_TOKEN"
SLACK_CHANNEL = "SEAWALL_SLACK_CHANNEL"
WEBHOOK = "SEAWALL_WEBHOOK_URL"
WEBHOOK_TOKEN = "SEAWALL_WEBHOOK_TOKEN"


class Address(NamedTuple):
    """Holds no secret, so the log keeps it, and an incident ends where it began."""

    service: str
    """pagerduty, slack_webhook, slack_bot or webhook; unknown for a channel that nothing defines."""
    variable: str = ""
    channel: str = ""
    token_variable: str = ""

    @property
    def is_pager(self) -> bool:
        return self.service == "pagerduty"


class Route(NamedTuple):
    name: str
    address: Address
    severity: str | None = None


@dataclass(frozen=True)
class Router:
    config: AlertConfig
    environment: Mapping[str, str]

    def for_source(self, notify: str | None, slo_tier: int, *, may_page: bool) -> list[Route]:
        """What may not page goes to the source's other routes, else to Slack if that is set up."""
        usual = next(row["route"] for row in rule_table("tiers") if row["slo_tier"] == str(slo_tier))
        routes = []
        for rule in _rules(notify):
            policy = rule.get("escalation_policy")
            name = rule.get("channel") or ("pagerduty" if policy else usual)
            if name.lower() != "digest":
                route = self.named(name)
                route = self._policy(policy, route) if policy and route.address.is_pager else route
                routes.append(route._replace(severity=rule.get("severity")))
        if not may_page and routes:
            routes = [route for route in routes if not route.address.is_pager] or self.set_up("slack")
        return distinct(routes)

    def for_escalation(self, notify: str | None) -> list[Route]:
        """Who else hears of an alert that nobody acknowledged: a chat route's policy, and `escalate_to`."""
        pager = self.named("pagerduty")
        routes = [
            self._policy(rule["escalation_policy"], pager)
            for rule in _rules(notify)
            if rule.get("escalation_policy")
            and not self.named(rule.get("channel") or "pagerduty").address.is_pager
        ]
        for name in self.config.escalate_to:
            is_policy = name in self.config.escalation_policies and name not in self.config.channels
            routes.append(self._policy(name, pager) if is_policy else self.named(name))
        return distinct(routes)

    def for_digest(self) -> list[Route]:
        chosen = distinct(map(self.named, self.config.digest_to))
        return chosen or self.set_up("slack", "webhook") or [self.named("slack")]

    def named(self, name: str) -> Route:
        name = name.lower()
        channel = self.config.channels.get(name, {})
        service = channel.get("type") or ("slack" if name.startswith("#") else name)
        if service == "pagerduty":
            return Route(name, Address(service, channel.get("routing_key_env", ROUTING_KEY)))
        if service == "webhook":
            # The default token is for the default address, and must not reach another one.
            token = channel.get("token_env", "" if "url_env" in channel else WEBHOOK_TOKEN)
            token = token if "token_env" in channel or self.value(token) else ""
            return Route(name, Address(service, channel.get("url_env", WEBHOOK), token_variable=token))
        if service != "slack":
            return Route(name, Address("unknown", channel=name))
        room = channel.get("channel") or (name if name.startswith("#") else "")
        has_only_bot = self.value(SLACK_TOKEN) and not self.value(SLACK_WEBHOOK)
        if "webhook_url_env" not in channel and (room or "bot_token_env" in channel or has_only_bot):
            token = channel.get("bot_token_env", SLACK_TOKEN)
            return Route(name, Address("slack_bot", token, room or self.value(SLACK_CHANNEL)))
        return Route(name, Address("slack_webhook", channel.get("webhook_url_env", SLACK_WEBHOOK)))

    def value(self, variable: str) -> str:
        return self.environment.get(variable, "").strip()

    def obstacle(self, address: Address) -> str | None:
        """Why nothing can be sent there, and what to do about it."""
        if address.service == "unknown":
            nearest = did_you_mean(address.channel, [*self.config.channels, *SERVICE_KEYS, "digest"])
            return f"there is no such channel.{nearest} Define it under alerts.channels in {CONFIG_FILE}"
        for variable in filter(None, (address.variable, address.token_variable)):
            if not self.value(variable):
                other = f", or {SLACK_TOKEN} and {SLACK_CHANNEL}" if variable == SLACK_WEBHOOK else ""
                return f"{variable} is not set. Set it{other}"
            if not re.fullmatch(r"[!-~]+", self.value(variable)):
                return f"{variable} holds a space or a character that is not ASCII. Copy its value again"
        secret = self.value(address.variable)
        if address.is_pager and len(secret) != 32:
            return f"{address.variable} is not 32 characters long. Set it to an Events API v2 integration key"
        if address.service.endswith("webhook") and not re.match("https?://[^/]", secret, re.IGNORECASE):
            return f"{address.variable} is not an address. Set it to the whole URL, from https://"
        if address.service == "slack_bot" and not address.channel:
            return f"{SLACK_CHANNEL} is not set. Set it to the channel that the bot posts in"
        return None

    def _policy(self, policy: str, pager: Route) -> Route:
        own = f"{ROUTING_KEY}_{re.sub('[^A-Z0-9]+', '_', policy.upper()).strip('_')}"
        # Paging the default service is better than paging nobody.
        falls_back = not self.value(own) and self.value(pager.address.variable)
        variable = self.config.escalation_policies.get(policy.lower())
        address = Address("pagerduty", variable or (pager.address.variable if falls_back else own))
        return Route(f"{pager.name}/{policy}", address)

    def set_up(self, *names: str) -> list[Route]:
        routes = map(self.named, names)
        return [r for r in routes if r.name in self.config.channels or self.value(r.address.variable)]


def _rules(notify: str | None) -> list[dict[str, str]]:
    return json.loads(notify or "[]") or [{}]


def distinct(routes: Iterable[Route]) -> list[Route]:
    by_address: dict[Address, Route] = {}
    for route in routes:
        by_address.setdefault(route.address, route)
    return list(by_address.values())
