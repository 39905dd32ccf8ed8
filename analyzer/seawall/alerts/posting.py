"""One HTTP request to PagerDuty, Slack or a webhook, and what its answer means. No secret gets out."""

import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

from seawall.alerts.results import Result, of_status
from seawall.alerts.routes import Address, Router

if TYPE_CHECKING:
    from requests import PreparedRequest, Response, Session

_TIMEOUTS = (5, 10)
_THROTTLED_SECONDS = 30
_LONGEST_RETRY_AFTER_SECONDS = 3600
_APIS = {
    "pagerduty": ("SEAWALL_PAGERDUTY_API_URL", "https://events.pagerduty.com", "/v2/enqueue"),
    "slack_bot": ("SEAWALL_SLACK_API_URL", "https://slack.com/api", "/chat.postMessage"),
}
_PASSING_SLACK_ERRORS = ("ratelimited", "rate_limited", "internal_error", "service_unavailable")

Answer = tuple[Result, dict[str, Any]]
"""With the JSON that Slack's API gave."""


class Poster:
    def __init__(self, session: "Session", address: Address, router: Router) -> None:
        self.session, self.address, self.router = session, address, router
        self.secret = router.value(address.variable)
        self.token = self.secret if address.is_bot else router.value(address.token_variable)

    def post(self, body: dict[str, Any], path: str | None = None) -> Answer:
        """`path` is another of the API's methods."""
        return self._request("POST", path, data=json.dumps(body, ensure_ascii=False).encode(errors="replace"))

    def get(self, query: dict[str, Any], path: str) -> Answer:
        return self._request("GET", path, params=query)

    def _request(self, method: str, path: str | None, **content: Any) -> Answer:
        import requests

        url, setting = self.secret, self.address.variable
        if self.address.service in _APIS:
            setting, default, usual = _APIS[self.address.service]
            url = (self.router.value(setting) or default).rstrip("/").removesuffix(usual) + (path or usual)
        headers = {"Content-Type": "application/json; charset=utf-8", "User-Agent": "seawall"}
        auth = self._authorize if self.token else None
        # An exception's own text holds the URL, which is a secret, and a redirect would pass secrets on.
        try:
            response = self.session.request(
                method, url, headers=headers, auth=auth, timeout=_TIMEOUTS, allow_redirects=False, **content
            )
        except requests.Timeout:
            return Result("failed", "no answer in time"), {}
        except requests.exceptions.SSLError:
            return Result(
                "failed", "no secure connection. For a private authority, set REQUESTS_CA_BUNDLE"
            ), {}
        except ValueError:
            return Result("refused", f"{setting} is not a valid address"), {}
        except OSError:
            return Result("failed", "no connection"), {}
        return self._judge(response)

    def _authorize(self, request: "PreparedRequest") -> "PreparedRequest":
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request

    def _judge(self, response: "Response") -> Answer:
        outcome = of_status(response.status_code)
        if outcome != "sent":
            detail = f"HTTP {response.status_code} {self._without_secrets(response.text)}".strip()
            return Result(outcome, detail, _retry_after(response) if outcome == "failed" else None), {}
        if not self.address.is_bot:
            return Result("sent"), {}
        answer: dict[str, Any] = {"error": "no JSON in the answer"}
        with suppress(ValueError, TypeError):
            answer = dict(response.json())
        if answer.get("ok") is True:
            return Result("sent"), answer
        error = self._without_secrets(str(answer.get("error")))
        if error in _PASSING_SLACK_ERRORS:
            return Result("failed", f"Slack said {error}", _retry_after(response)), answer
        advice = f". Invite the bot to {self.address.channel}" if "channel" in error else ""
        return Result("refused", f"Slack said {error}{advice}"), answer

    def _without_secrets(self, text: str) -> str:
        """A server may echo the request, or any part of its address."""
        parts = [part for part in re.split(r"[/?&=:@]", self.secret) if len(part) >= 6]
        for secret in filter(None, (self.secret, self.token, *parts)):
            text = text.replace(secret, "*****")
        return " ".join(text[:2000].split())[:200]


def _retry_after(response: "Response") -> float | None:
    written = response.headers.get("Retry-After", "").strip()
    try:
        is_number = re.fullmatch(r"\d+(\.\d+)?", written)
        seconds = float(written) if is_number else parsedate_to_datetime(written).timestamp() - time.time()
    except (ValueError, OverflowError):
        return _THROTTLED_SECONDS if response.status_code == 429 else None
    return min(max(seconds, 0.0), _LONGEST_RETRY_AFTER_SECONDS)
