"""Posting messages. Each address has a thread of its own, so that one that fails holds up no other."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from threading import Event

from seawall.alerts.apprise_sender import send_through_apprise
from seawall.alerts.delivery_log import Receipt
from seawall.alerts.payloads import Message, payload
from seawall.alerts.posting import Poster
from seawall.alerts.results import NOT_TRIED, Result
from seawall.alerts.routes import Address, Router
from seawall.alerts.slack_bot import send_as_bot

RUN_SECONDS = 200
"""No request starts later than this, so that a run ends before its claims do."""
_BACKOFF_SECONDS = (1, 2, 4)
_LONGEST_WAIT_SECONDS = 60
_PACE_SECONDS = {"pagerduty": 0.5, "webhook": 0.0}
_USUAL_PACE_SECONDS = 1.0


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
        self.deadline = time.monotonic() + RUN_SECONDS

    def send(self, queue: list[tuple[int, Message]], on_result: Callable[[int, Result], None]) -> None:
        result, receipts = None, dict[str, Receipt]()
        with self._connected() as attempt:
            for place, message in queue:
                # Once a service has used up its retries, the rest of its queue waits for the next run.
                if result is None or result.outcome != "failed":
                    if result:
                        wait(self.stop, _PACE_SECONDS.get(self.address.service, _USUAL_PACE_SECONDS))
                    receipt = receipts.get(message.dedup_key, message.receipt)
                    result = self._with_retries(attempt, replace(message, receipt=receipt))
                    receipts[message.dedup_key] = result.receipt or receipt
                on_result(place, result)

    @contextmanager
    def _connected(self) -> Iterator[Callable[[Message], Result]]:
        secret = self.router.value(self.address.variable)
        if self.address.is_apprise:
            yield lambda message: send_through_apprise(secret, self.address, message)
            return
        import requests

        with requests.Session() as session:
            poster = Poster(session, self.address, self.router)
            if self.address.is_bot:
                yield lambda message: send_as_bot(poster, message)
            else:
                yield lambda message: poster.post(payload(message, self.address, secret))[0]

    def _with_retries(self, attempt: Callable[[Message], Result], message: Message) -> Result:
        result, waited = NOT_TRIED, 0.0
        for backoff in (*_BACKOFF_SECONDS, None):
            if self.stop.is_set() or time.monotonic() > self.deadline:
                break
            result = attempt(message)
            if result.outcome != "failed" or backoff is None:
                break
            seconds = backoff if result.retry_after is None else result.retry_after
            waited += seconds
            if waited > _LONGEST_WAIT_SECONDS:
                break
            wait(self.stop, seconds)
            message = replace(message, is_repeat=True)
        return result
