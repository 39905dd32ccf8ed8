"""Where a source's alerts go, and which environment variables lead there."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from seawall.alerts.apprise_urls import apprise_obstacle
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
APPRISE = "SEAWALL_APPRISE_URL"
_APPRISE_PAGERS = ("opsgenie://", "jira://")


class Address(NamedTuple):
    """Holds no secret, so the log keeps it, and an incident ends where it began."""

    service: str
    """pagerduty, slack_webhook, slack_bot, webhook, apprise or apprise_pager; or else unknown."""
    variable: str = ""
    channel: str = ""
    token_variable: str = ""

    @property
    def is_pager(self) -> bool:
        return self.service in ("pagerduty", "apprise_pager")

    @property
    def is_bot(self) -> bool:
        return self.service == "slack_bot"

    @property
    def is_apprise(self) -> bool:
        return self.service.startswith("apprise")


class Route(NamedTuple):
    name: str
    address: Address
    severity: str | None = None


@dataclass(frozen=True)
class Router:
    config: AlertConfig
    environment: Mapping[str, str]

    def for_source(self, notify: str | None, slo_tier: int, *, may_page: bool) -> list[Route]:
        """What may not page goes to the source's other routes, else to a chat that is set up."""
        usual = next(row["route"] for row in rule_table("tiers") if row["slo_tier"] == str(slo_tier))
        routes = []
        for rule in _rules(notify):
            policy = rule.get("escalation_policy")
            name = rule.get("channel") or ("pagerduty" if policy else usual)
            if name.lower() != "digest":
                route = self.named(name)
                route = (
                    self._policy(policy, route) if policy and route.address.service == "pagerduty" else route
                )
                routes.append(route._replace(severity=rule.get("severity")))
        if not may_page and routes:
            routes = [r for r in routes if not r.address.is_pager] or self.chats("slack", "apprise")[:1]
        return distinct(routes)

    def says_to_page(self, notify: str | None) -> bool:
        """Whether the source's own rule names a pager. A tier's usual route does not count."""
        return any(
            rule.get("escalation_policy") or self.named(rule.get("channel") or "digest").address.is_pager
            for rule in _rules(notify)
        )

    def for_escalation(self, notify: str | None) -> list[Route]:
        """Who else hears of an alert that nobody acknowledged: a chat route's policy, and `escalate_to`."""
        pager = self.named("pagerduty")
        routes = [
            self._policy(rule["escalation_policy"], pager)
            for rule in _rules(notify)
            if rule.get("escalation_policy")
            and self.named(rule.get("channel") or "pagerduty").address.service != "pagerduty"
        ]
        for name in self.config.escalate_to:
            is_policy = name in self.config.escalation_policies and name not in self.config.channels
            routes.append(self._policy(name, pager) if is_policy else self.named(name))
        return distinct(routes)

    def for_digest(self) -> list[Route]:
        chosen = distinct(map(self.named, self.config.digest_to))
        return chosen or self.chats("slack", "webhook", "apprise") or [self.named("slack")]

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
        if service == "apprise":
            variable = channel.get("url_env", APPRISE)
            is_pager = self.value(variable).lower().startswith(_APPRISE_PAGERS)
            return Route(name, Address("apprise_pager" if is_pager else service, variable))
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
        if address.is_apprise:
            return apprise_obstacle(address.variable, secret)
        if address.is_pager and len(secret) != 32:
            return f"{address.variable} is not 32 characters long. Set it to an Events API v2 integration key"
        if address.service.endswith("webhook") and not re.match("https?://[^/]", secret, re.IGNORECASE):
            return f"{address.variable} is not an address. Set it to the whole URL, from https://"
        if address.is_bot and not address.channel:
            return f"{SLACK_CHANNEL} is not set. Set it to the channel that the bot posts in"
        return None

    def _policy(self, policy: str, pager: Route) -> Route:
        own = f"{ROUTING_KEY}_{re.sub('[^A-Z0-9]+', '_', policy.upper()).strip('_')}"
        # Paging the default service is better than paging nobody.
        falls_back = not self.value(own) and self.value(pager.address.variable)
        variable = self.config.escalation_policies.get(policy.lower())
        address = Address("pagerduty", variable or (pager.address.variable if falls_back else own))
        return Route(f"{pager.name}/{policy}", address)

    def chats(self, *names: str) -> list[Route]:
        """Those of these channels that are set up, and are no pagers."""
        routes = [route for route in map(self.named, names) if not route.address.is_pager]
        return [r for r in routes if r.name in self.config.channels or self.value(r.address.variable)]


def _rules(notify: str | None) -> list[dict[str, str]]:
    return json.loads(notify or "[]") or [{}]


def distinct(routes: Iterable[Route]) -> list[Route]:
    by_address: dict[Address, Route] = {}
    for route in routes:
        by_address.setdefault(route.address, route)
    return list(by_address.values())
