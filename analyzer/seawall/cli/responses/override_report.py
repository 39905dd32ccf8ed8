"""Overrides, as the digest and `status` show them."""

from collections.abc import Iterator
from datetime import datetime

from seawall.cli.document import Block, Heading, Line
from seawall.core.events import Override
from seawall.wording.phrases import age, moment, shortened

_OVERRIDES_SHOWN = 5


def describe_overrides(overrides: list[Override], now: datetime) -> Iterator[Block]:
    if not overrides:
        return
    yield Heading("Overrides")
    for override in overrides[:_OVERRIDES_SHOWN]:
        text = f"by {override.by}, {_standing(override, now)}: {shortened(override.reason)}"
        if override.is_active:
            yield Line(text, 1, override.source_id, "yellow")
        else:
            yield Line(text, 1, override.source_id)
    if left_out := len(overrides[_OVERRIDES_SHOWN:]):
        yield Line(f"and {left_out:,} more", 1)


def _standing(override: Override, now: datetime) -> str:
    if override.is_active:
        return f"until {moment(override.until)} ({age(now, override.until)} left)"
    if override.ended_by:
        return f"ended by {override.ended_by} after {age(override.started_at, override.until)}"
    if override.until <= now:
        return f"ran out at {moment(override.until)}"
    return f"from {moment(override.started_at)}, lifting no pause now"
