"""The wording that reports share."""

import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import TypeVar

from seawall.core.clock import minutes_between
from seawall.core.contracts import Violation
from seawall.core.events import Event, SourceStatus

T = TypeVar("T")

# Control characters, and the marks that break a line or turn the text after them around.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Names and notes come from other people, and must not be able to drive the terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], limit: int = 3, total: int | None = None) -> str:
    """`total` is for a list that was already cut."""
    shown = names[:limit]
    left_out = (total or len(names)) - len(shown)
    return ", ".join(shown) + (f" and {left_out:,} more" if left_out > 0 else "")


def shortened(text: str, length: int = 160) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def duration(minutes: float | None) -> str:
    if minutes is None:
        return "-"
    if minutes < 1:
        return f"{minutes * 60:.0f}s"
    whole = round(minutes)
    if whole < 60:
        return f"{whole}m"
    days, hours = divmod(whole // 60, 24)
    parts = ((days, "d"), (hours, "h")) if days else ((hours, "h"), (whole % 60, "m"))
    return " ".join(f"{count}{unit}" for count, unit in parts if count)


def age(since: datetime, now: datetime) -> str:
    return duration(minutes_between(since, now))


def moment(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M} UTC"


def ownership(subject: Event | SourceStatus) -> str:
    return ", ".join(filter(None, (f"Tier {subject.slo_tier}", subject.owner or "unowned", subject.contact)))


def outcome(event: Event) -> str:
    """Where an event stands, in a word or two."""
    return (event.resolution or event.status).replace("_", " ")


def describe_override(status: SourceStatus) -> str | None:
    until = status.pause_lifted_until
    return f"until {moment(until)}, by {status.override_by}: {status.override_reason}" if until else None


def describe_violation(violation: Violation) -> str:
    column = violation.column_name
    expected, actual = shortened(violation.expected or "", 100), shortened(violation.actual or "", 100)
    return {
        "missing_table": f"{expected}: {actual}",
        "missing_column": f"{column} is missing" + (f" (expected {expected})" if expected else ""),
        "type_mismatch": f"{column} is {actual}, expected {expected}",
        "nullability": f"{column} must not be null: {actual}",
        "unexpected_column": f"{column} ({actual}) is not in the contract",
        "gate_failure": f"gate {expected} failed: {shortened(violation.actual or '', 240)}",
    }[violation.kind]


def command_line(name: str, *arguments: str, subject: str | None = None, flags: Sequence[str] = ()) -> str:
    """Safe to paste into a shell."""
    if subject is not None and subject.startswith("-"):
        return shlex.join(["seawall", *name.split(), *arguments, *flags, "--", subject])
    return shlex.join(["seawall", *name.split(), *filter(None, [subject]), *arguments, *flags])


def grouped(items: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
