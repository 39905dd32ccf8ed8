"""A message in each service's format, and within its limits."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from seawall.alerts.delivery_log import Receipt
from seawall.alerts.routes import Address

_SUMMARY_BYTES = 1024
_SECTION_LENGTH = 2900
_LINE_LENGTH = 600
_CHANGES_FOR_PAGERDUTY = 100
_CHANGES_FOR_SLACK = 15
_SLACK_BYTES = 11_000
"""Slack documents no total for a message's blocks, but is reported to refuse about 12,000 characters."""
_MENTION = re.compile(r"(?<=<)(?=[!@#]|at>)|(?<=@)(?=(?:everyone|here|channel|all)\b)", re.IGNORECASE)
_SLACK_MARKS = re.compile(r"[*~`]|(?<![^\W_])_|_(?![^\W_])|:\w+:")


@dataclass(frozen=True)
class Message:
    kind: str
    title: str
    at: datetime
    dedup_key: str = ""
    source_id: str = ""
    severity: str = "info"
    changes: Sequence[str] = ()
    facts: dict[str, str] = field(default_factory=dict)
    commands: dict[str, str] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    report: Sequence[str] = ()
    """Lines that are laid out already."""
    data: dict[str, Any] = field(default_factory=dict)
    """The same for programs, and never cut."""
    current: "Message | None" = None
    """The whole incident as it stands, for a message that is kept current."""
    state: str = ""
    receipt: Receipt = field(default_factory=dict)
    """That of the incident's last message on this route."""
    is_repeat: bool = False
    """Whether an earlier attempt may have arrived."""


def payload(message: Message, address: Address, routing_key: str) -> dict[str, Any]:
    if address.is_apprise:
        return _apprise(message, address)
    if address.is_pager:
        return {"routing_key": routing_key, "dedup_key": message.dedup_key} | _pagerduty(message)
    if address.service.startswith("slack"):
        return _place_in_slack(message, address) | _slack(message)
    envelope = {"type": message.kind, "dedup_key": message.dedup_key or None, "severity": message.severity}
    whole = envelope | {"title": message.title, "at": message.at} | message.data
    body: dict[str, Any] = json.loads(json.dumps(whole, default=_iso_time))
    return body


def _pagerduty(message: Message) -> dict[str, Any]:
    if message.kind in ("acknowledge", "resolve"):
        return {"event_action": message.kind}
    details = message.facts | message.commands | message.links
    changes = [_cut(line, _LINE_LENGTH) for line in _first(message.changes, _CHANGES_FOR_PAGERDUTY)]
    return {
        "event_action": "trigger",
        "client": "Seawall",
        "payload": {
            "summary": _cut(message.title, _SUMMARY_BYTES),
            "source": _cut(message.source_id, 255),
            "severity": message.severity,
            "timestamp": _iso_time(message.at),
            "class": "schema drift",
            "custom_details": {"Changes": changes} | {key: _cut(text, 2000) for key, text in details.items()},
        },
        "links": [{"href": url, "text": name} for name, url in message.links.items()],
    }


def _apprise(message: Message, address: Address) -> dict[str, Any]:
    """Plain text, which Apprise escapes for each service. Some take little, so the way onward comes early."""
    changes = _first(message.changes, _CHANGES_FOR_SLACK)
    steps, facts = (
        [f"{name}: {text}" for name, text in part.items()]
        for part in (message.commands | message.links, message.facts)
    )
    parts = (steps, changes, message.report, facts)
    body = "\n\n".join("\n".join(_cut(line, 2000) for line in lines) for lines in parts if lines)
    # A pager's plugin opens an alert for a failure, closes it for a success, and adds the rest as notes.
    kind = "success" if message.kind == "resolve" else "info"
    if message.kind in ("trigger", "escalate", "unchecked"):
        kind = "failure" if address.is_pager or message.severity in ("critical", "error") else "warning"
    title, body = (_MENTION.sub("\u200b", text) for text in (_cut(message.title, 250), body or message.title))
    return {"type": kind, "title": title, "body": body}


def _place_in_slack(message: Message, address: Address) -> dict[str, Any]:
    if not (address.is_bot and message.receipt):
        return {"channel": address.channel} if address.channel else {}
    channel, ts = message.receipt["channel"], message.receipt["ts"]
    if message.kind == "refresh":
        return {"channel": channel, "ts": ts}
    # An edit notifies nobody, and a plain reply only those who follow the thread.
    return {"channel": channel, "thread_ts": ts, "reply_broadcast": message.kind in ("update", "escalate")}


def _slack(message: Message) -> dict[str, Any]:
    title = _escaped(message.title, _LINE_LENGTH)
    heading = _plain(title) if _SLACK_MARKS.search(title) else f"*{title}*"
    lines = message.changes or message.report
    facts = [f"*{name}:* {_plain(_escaped(text, _LINE_LENGTH))}" for name, text in message.facts.items()]
    steps = [f"*{name}:* {_span(_escaped(text, 2000))}" for name, text in message.commands.items()]
    links = [f"<{_escaped(url.replace('|', '%7C'), 2000)}|{name}>" for name, url in message.links.items()]

    def blocks(count: int) -> list[dict[str, Any]]:
        """With `count` items. The way onward comes first, so that it survives the cut of a long message."""
        fact_count = max(count - len(steps), 0)
        line_count = min(1 + max(fact_count - len(facts), 0), most_lines)
        sections = [heading, *_code(_first(lines, line_count)), *_packed(_first(facts, fact_count))]
        sections += _packed(steps[:count] + links)
        # `verbatim` keeps Slack from making mentions and links of users' words.
        return [
            {"type": "section", "text": {"type": "mrkdwn", "text": s, "verbatim": True}} for s in sections
        ]

    def is_too_long(count: int) -> bool:
        return len(json.dumps(blocks(count), ensure_ascii=False).encode()) > _SLACK_BYTES

    most_lines = min(len(lines), _CHANGES_FOR_SLACK if message.changes else _SLACK_BYTES)
    counts = range(1, len(steps) + len(facts) + most_lines + 1)
    return {
        "text": title,
        "blocks": blocks(bisect_left(counts, True, key=is_too_long)),
        "unfurl_links": False,
    }


def _code(lines: Iterable[str]) -> list[str]:
    safe = (_escaped(line, _LINE_LENGTH).replace("``", "`\u200b`\u200b") for line in lines)
    return [f"```\n{text}\n```" for text in _packed(safe)]


def _packed(lines: Iterable[str]) -> list[str]:
    sections: list[str] = []
    for line in lines:
        if sections and len(f"{sections[-1]}\n{line}".encode()) <= _SECTION_LENGTH:
            sections[-1] += f"\n{line}"
        else:
            sections.append(line)
    return sections


def _plain(text: str) -> str:
    """Slack has no escape for its marks, but leaves them alone in code."""
    return _span(text) if _SLACK_MARKS.search(text) else text


def _span(text: str) -> str:
    return "`" + text.replace("`", "\N{MODIFIER LETTER GRAVE ACCENT}") + "`"


def _escaped(text: str, limit: int) -> str:
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"&\w*(?=\.\.\.$)", "", _cut(escaped, limit))


def _cut(text: str, limit: int) -> str:
    """Counts bytes, which is safe however a service counts characters."""
    encoded = text.encode(errors="replace")
    return encoded.decode() if len(encoded) <= limit else encoded[: limit - 3].decode(errors="ignore") + "..."


def _first(lines: Sequence[str], limit: int) -> list[str]:
    return [*lines[:limit], *([f"and {len(lines) - limit:,} more"] if len(lines) > limit else [])]


def _iso_time(at: datetime) -> str:
    return at.isoformat(timespec="seconds") + "Z"
