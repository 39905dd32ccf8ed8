"""Posting messages. Each address has a thread of its own, so that one that fails holds up no other."""

import json
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from email.utils import parsedate_to_datetime
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

from seawall.alerts.delivery_log import Outcome
from seawall.alerts.payloads import Message, payload
from seawall.alerts.routes import Address, Router

if TYPE_CHECKING:
    from requests import PreparedRequest, Response, Session

RUN_SECONDS = 200
"""No request starts later than this, so that a run ends before its claims do."""
_TIMEOUTS = (5, 10)
_BACKOFF_SECONDS = (1, 2, 4)
_THROTTLED_SECONDS = 30
_LONGEST_WAIT_SECONDS = 60
_LONGEST_RETRY_AFTER_SECONDS = 3600
_PACE_SECONDS = {"pagerduty": 0.5, "slack_webhook": 1.0, "slack_bot": 1.0, "webhook": 0.0}
_APIS = {
    "pagerduty": ("SEAWALL_PAGERDUTY_API_URL", "https://events.pagerduty.com", "/v2/enqueue"),
    "slack_bot": ("SEAWALL_SLACK_API_URL", "https://slack.com/api", "/chat.postMessage"),
}
_PASSING_SLACK_ERRORS = ("ratelimited", "rate_limited", "internal_error", "service_unavailable")


class Result(NamedTuple):
    outcome: Outcome
    detail: str | None = None
    retry_after: float | None = None
    """The seconds that the service asked for."""


NOT_TRIED = Result("failed", "the run ended before its turn")


def wait(stop: Event, seconds: float) -> None:
    stop.wait(seconds)


def send_all(
    messages: Sequence[tuple[Address, Message]], router: Router, on_result: Callable[[int, Result], None]
) -> None:
    """Reports each result, with the message's place, as it comes: an interrupt then loses none."""
    queues: dict[Address, list[tuple[int, Message]]] = {}
    for place, (address, message) in enumerate(messages):
        queues.setdefault(address, []).append((place, message))
    stop = Event()
    with ThreadPoolExecutor(max(len(queues), 1)) as pool:
        try:
            jobs = [
                pool.submit(_Sender(at, router, stop).send, queue, on_result) for at, queue in queues.items()
            ]
            for job in jobs:
                job.result()
        except BaseException:
            stop.set()
            raise


class _Sender:
    def __init__(self, address: Address, router: Router, stop: Event) -> None:
        self.address, self.router, self.stop = address, router, stop
        self.secret = router.value(address.variable)
        self.token = self.secret if address.service == "slack_bot" else router.value(address.token_variable)
        self.deadline = time.monotonic() + RUN_SECONDS

    def send(self, queue: list[tuple[int, Message]], on_result: Callable[[int, Result], None]) -> None:
        import requests

        result = None
        with requests.Session() as session:
            for place, message in queue:
                # Once a service has used up its retries, the rest of its queue waits for the next run.
                if result is None or result.outcome != "failed":
                    if result:
                        wait(self.stop, _PACE_SECONDS[self.address.service])
                    result = self._send_one(session, message)
                on_result(place, result)

    def _send_one(self, session: "Session", message: Message) -> Result:
        body = json.dumps(payload(message, self.address, self.secret), ensure_ascii=False)
        result, waited = NOT_TRIED, 0.0
        for backoff in (*_BACKOFF_SECONDS, None):
            if self.stop.is_set() or time.monotonic() > self.deadline:
                break
            result = self._post(session, body.encode(errors="replace"))
            if result.outcome != "failed" or backoff is None:
                break
            seconds = backoff if result.retry_after is None else result.retry_after
            waited += seconds
            if waited > _LONGEST_WAIT_SECONDS:
                break
            wait(self.stop, seconds)
        return result

    def _post(self, session: "Session", body: bytes) -> Result:
        import requests

        url, setting = self.secret, self.address.variable
        if self.address.service in _APIS:
            setting, default, path = _APIS[self.address.service]
            url = (self.router.value(setting) or default).rstrip("/").removesuffix(path) + path
        headers = {"Content-Type": "application/json; charset=utf-8", "User-Agent": "seawall"}
        auth = self._authorize if self.token else None
        # An exception's own text holds the URL, which is a secret, and a redirect would pass secrets on.
        try:
            response = session.post(
                url, data=body, headers=headers, auth=auth, timeout=_TIMEOUTS, allow_redirects=False
            )
        except requests.Timeout:
            return Result("failed", "no answer in time")
        except requests.exceptions.SSLError:
            return Result("failed", "no secure connection. For a private authority, set REQUESTS_CA_BUNDLE")
        except ValueError:
            return Result("refused", f"{setting} is not a valid address")
        except OSError:
            return Result("failed", "no connection")
        return self._judge(response)

    def _authorize(self, request: "PreparedRequest") -> "PreparedRequest":
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request

    def _judge(self, response: "Response") -> Result:
        status = response.status_code
        detail = f"HTTP {status} {self._without_secrets(response.text)}".strip()
        if status in (408, 429) or status >= 500:
            return Result("failed", detail, _retry_after(response))
        if status >= 300:
            return Result("refused", detail)
        if self.address.service != "slack_bot":
            return Result("sent")
        error = "no JSON in the answer"
        with suppress(ValueError, AttributeError):
            if response.json().get("ok") is True:
                return Result("sent")
            error = self._without_secrets(str(response.json().get("error")))
        if error in _PASSING_SLACK_ERRORS:
            return Result("failed", f"Slack said {error}", _retry_after(response))
        advice = f". Invite the bot to {self.address.channel}" if "channel" in error else ""
        return Result("refused", f"Slack said {error}{advice}")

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
