"""Posting the digest to Slack, a webhook or Apprise."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from seawall.alerts.payloads import Message, payload
from seawall.alerts.results import NOT_TRIED, Result
from seawall.alerts.routes import Router
from seawall.alerts.transport import send_all
from seawall.core.phrases import printable
from seawall.terminal.document import Block, Command, Heading, Line, Table
from seawall.terminal.output import tell, to_json
from seawall.terminal.progress import working


def send_digest(
    router: Router, report: Iterable[Block], whole: dict[str, Any], now: datetime, *, dry_run: bool
) -> bool:
    """Whether every route got it."""
    _, title, *lines = (printable(line) for block in report for line in _lines(block))
    dashboard = router.config.dashboard_url
    data = {"text": "\n".join(lines), "digest": json.loads(to_json(whole)), "dashboard": dashboard}
    links = {"Dashboard": dashboard} if dashboard else {}
    message = Message("digest", title, now, links=links, report=lines, data=data)
    routes = router.for_digest()
    if dry_run:
        for route in routes:
            body = json.dumps(payload(message, route.address, ""), indent=2, ensure_ascii=False)
            for line in [f"Would send the digest to {route.name}:", *body.split("\n")]:
                tell(printable(line))
        return True
    ready = [route for route in routes if not router.obstacle(route.address)]
    results = [NOT_TRIED] * len(ready)
    with working("Sending the digest"):
        send_all([(route.address, message) for route in ready], router, results.__setitem__)
    outcomes = dict(zip(ready, results, strict=True))
    for route in routes:
        result = outcomes.setdefault(route, Result("no_credentials", router.obstacle(route.address)))
        if result.outcome == "sent":
            tell(f"Sent the digest to {route.name}.")
        else:
            tell(f"Error: the digest did not reach {route.name}: {result.detail}.")
    return all(result.outcome == "sent" for result in outcomes.values())


def _lines(block: Block) -> list[str]:
    """Unwrapped, because a chat wraps to its own width."""
    match block:
        case Heading(text):
            return ["", text]
        case Command(purpose, text):
            return [f"{purpose}: {text}"]
        case Line(text, level, label):
            return ["  " * level + f"{label} {text}".strip()]
        case Table(header, rows):
            widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
            return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows)]
