"""The `alerts` key of seawall.yml. It names environment variables, and never holds a secret."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, quote, urlsplit

from seawall.core.errors import Place, did_you_mean, raise_errors
from seawall.yaml.reading import YamlMap
from seawall.yaml.settings import CONFIG_FILE, SettingsReader

SERVICE_KEYS = {
    "pagerduty": ("routing_key_env",),
    "slack": ("webhook_url_env", "bot_token_env", "channel"),
    "webhook": ("url_env", "token_env"),
    "apprise": ("url_env",),
}
_KEYS = (
    "channels",
    "escalation_policies",
    "escalate_to",
    "digest_to",
    "runbook",
    "dashboard_url",
    "diff_url",
    "second_look_minutes",
)
LONGEST_SECOND_LOOK_MINUTES = 30
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# Keys and tokens have long unbroken runs of letters and digits, which names do not.
_SECRET = re.compile(r"://|^xox|[A-Za-z0-9]{20}")
_SECRET_PARAMETER = re.compile(r"token|secret|passw|credential|signature|^sig$|key$", re.IGNORECASE)


@dataclass(frozen=True)
class AlertConfig:
    channels: dict[str, dict[str, str]] = field(default_factory=dict)
    """By name in lower case. Each has a `type`, and that service's keys."""
    escalation_policies: dict[str, str] = field(default_factory=dict)
    escalate_to: tuple[str, ...] = ()
    digest_to: tuple[str, ...] = ()
    runbook: str | None = None
    dashboard_url: str | None = None
    diff_url: str | None = None
    second_look_minutes: float = 2

    def event_url(self, event_id: str) -> str | None:
        if self.diff_url:
            return self.diff_url.replace("{event_id}", event_id)
        return self._dashboard_page("events", event_id)

    def catalog_url(self, source_id: str) -> str | None:
        return self._dashboard_page("catalog", source_id)

    def _dashboard_page(self, view: str, name: str) -> str | None:
        """The static report and the server both open this form."""
        return self.dashboard_url and f"{self.dashboard_url}#/{view}/{quote(name, safe='')}"


def load_config(chosen: Path | None, project_dir: Path) -> AlertConfig:
    path = chosen or project_dir / CONFIG_FILE
    if chosen is None and not path.exists():
        return AlertConfig()
    reader = _Reader("alerts")
    config = reader.read(reader.section(path, _KEYS, "Alerts"))
    raise_errors(reader.problems)
    return config


class _Reader(SettingsReader):
    def read(self, alerts: YamlMap) -> AlertConfig:
        self.check_keys(alerts, _KEYS)
        written, policies = self.mapping(alerts, "channels"), self.mapping(alerts, "escalation_policies")
        channels = {name.lower(): self.channel(written, name) for name in written}
        known = [*channels, *SERVICE_KEYS]
        chats = [name for name in known if channels.get(name, {}).get("type", name) != "pagerduty"]
        return AlertConfig(
            channels=channels,
            escalation_policies={name.lower(): self.variable(policies, name) for name in policies},
            escalate_to=self.names(alerts, "escalate_to", [*known, *map(str.lower, policies)]),
            digest_to=self.names(alerts, "digest_to", chats),
            runbook=self.text(alerts, "runbook"),
            dashboard_url=self.dashboard_url(alerts),
            diff_url=self.diff_url(alerts),
            second_look_minutes=self.second_look_minutes(alerts),
        )

    def second_look_minutes(self, alerts: YamlMap) -> float:
        minutes: Any = alerts.get("second_look_minutes", AlertConfig.second_look_minutes)
        is_number = isinstance(minutes, int | float) and not isinstance(minutes, bool)
        if is_number and 0 <= minutes <= LONGEST_SECOND_LOOK_MINUTES:
            return float(minutes)
        problem = f"second_look_minutes is no number from 0 to {LONGEST_SECOND_LOOK_MINUTES}"
        self.refuse(alerts.places["second_look_minutes"], problem, "Write how long a reload takes, like 5.")
        return 0

    def dashboard_url(self, alerts: YamlMap) -> str | None:
        written = self.text(alerts, "dashboard_url")
        if not written:
            return None
        # An address that was copied from a browser ends in the view that was open.
        url, place = written.partition("#")[0], alerts.places["dashboard_url"]
        parts = _web_address(url)
        if parts is None:
            fix = "Write it like https://reports.example.com/seawall-report.html."
            self.refuse(place, "dashboard_url is no http or https address", fix)
        elif "@" in parts.netloc or any(_SECRET_PARAMETER.search(name) for name, _ in parse_qsl(parts.query)):
            fix = "Remove them from the address. If a secret was committed, replace it."
            self.refuse(place, "dashboard_url holds credentials, which every alert would pass on", fix)
        elif "{event_id}" in written:
            fix = "Write only the dashboard's address, or put the template under diff_url."
            self.refuse(place, "dashboard_url is a template", fix)
        return url

    def diff_url(self, alerts: YamlMap) -> str | None:
        template = self.text(alerts, "diff_url")
        if template and not re.fullmatch(r"https?://\S*\{event_id\}\S*", template):
            fix = "Write it like https://seawall.example.com/events/{event_id}, or set dashboard_url instead."
            self.refuse(alerts.places["diff_url"], "diff_url is no address with {event_id} in it", fix)
        return template

    def channel(self, channels: YamlMap, name: str) -> dict[str, str]:
        written = self.mapping(channels, name)
        implied = [service for service, keys in SERVICE_KEYS.items() if set(keys) & set(written)]
        usual = "slack" if name.startswith("#") else name
        implied = [usual] if usual in implied else implied
        service = (self.text(written, "type") or (implied[0] if implied else usual)).lower()
        if service not in SERVICE_KEYS or name.lower() == "digest":
            message = "this channel has no known type" if name.lower() != "digest" else "`digest` is reserved"
            fix = f"Give it a name of its own and a `type`: {', '.join(SERVICE_KEYS)}."
            self.refuse(channels.places[name], message, fix)
            return {}
        self.check_keys(written, ("type", *SERVICE_KEYS[service]))
        channel = {key: self.variable(written, key) for key in written if key.endswith("_env")}
        if "channel" in written:
            channel["channel"] = self.text(written, "channel") or ""
            if not channel["channel"] or re.search("://|^xox", channel["channel"]):
                fix = 'Write it in quotes, like "#data-alerts".'
                self.refuse(written.places["channel"], "channel is not a channel's name or id", fix)
        if "webhook_url_env" in channel and len(channel) > 1:
            fix = "Keep either webhook_url_env, or bot_token_env and channel."
            self.refuse(written.place, "a Slack webhook is bound to its own channel", fix)
        return channel | {"type": service}

    def refuse_as_no_mapping(self, place: Place, key: str) -> None:
        fix = "Write `key: value` lines under it, with the names of variables and no secrets."
        self.refuse(place, f"{_shown(key)} is not a mapping", fix)

    def check_keys(self, written: YamlMap, known: Collection[str]) -> None:
        for key in written:
            if key not in known:
                fix = f"{did_you_mean(key, known)} The keys are {', '.join(known)}.".strip()
                self.refuse(written.places[key], f"{_shown(key)} is an unknown key", fix)

    def text(self, parent: YamlMap, key: str) -> str | None:
        if isinstance(parent.get(key), dict | list):
            self.refuse(parent.places[key], f"{_shown(key)} is not one value", "Write it as text, in quotes.")
            return None
        return None if parent.get(key) is None else str(parent.text(key)).strip()

    def variable(self, parent: YamlMap, key: str) -> str:
        value = parent.get(key)
        if isinstance(value, str) and _VARIABLE.fullmatch(value) and not _SECRET.search(value):
            return value
        self.refuse(
            parent.places[key],
            f"{_shown(key)} is not the name of an environment variable, and may be a secret",
            "Write only a name, such as DATA_ALERTS_KEY. If a secret was committed, replace it.",
        )
        return ""

    def names(self, parent: YamlMap, key: str, known: Collection[str]) -> tuple[str, ...]:
        value: Any = parent.get(key) or []
        names = tuple(str(name).lower() for name in (value if isinstance(value, list) else [value]))
        for name in names:
            if name not in known and not name.startswith("#"):
                fix = f"Choose from {', '.join(dict.fromkeys(known))}, or a Slack channel in quotes."
                self.refuse(parent.places[key], f"{key} cannot go to {_shown(name)}", fix)
        return names


def _web_address(url: str) -> SplitResult | None:
    if not re.fullmatch(r"https?://\S+", url) or not url.isprintable():
        return None
    try:
        parts = urlsplit(url)
        return parts if parts.hostname and parts.port != 0 else None
    except ValueError:
        return None


def _shown(word: str) -> str:
    return "a value that may be a secret" if _SECRET.search(word) else f"`{word}`"
