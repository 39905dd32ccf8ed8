"""What a source's contract asks of a change, and what has been announced."""

from datetime import timedelta
from typing import NamedTuple

from seawall.contracts.binding import BoundSource
from seawall.contracts.definitions import Announcement, Definition
from seawall.contracts.versions import version_numbers
from seawall.producers.verdict.steps import steps_of

_LONGEST_DAYS = 36_500


class Terms(NamedTuple):
    kind: str
    non_breaking_notice: timedelta | None
    breaking_notice: timedelta | None
    """None where no announcement is needed."""
    consumers: tuple[str, ...]

    def notice(self, change_class: str) -> timedelta | None:
        return self.breaking_notice if change_class == "breaking" else self.non_breaking_notice


def terms_of(source: BoundSource) -> Terms:
    """A vendor gives no notice, so its contract needs none unless it sets a period."""
    kind = source.registry.get("kind", "internal")
    in_force = _in_force(source)

    def period(key: str, default: int, unit: timedelta) -> timedelta | None:
        written = [getattr(d, key) for d in in_force if getattr(d, key) is not None]
        if not written and kind != "internal":
            return None
        return min(max(written, default=default), timedelta(days=_LONGEST_DAYS) // unit) * unit

    consumers = {consumer.name.lower(): consumer.name for d in in_force for consumer in d.consumers}
    return Terms(
        kind,
        period("non_breaking_notice_hours", 48, timedelta(hours=1)),
        period("breaking_notice_days", 14, timedelta(days=1)),
        tuple(consumers.values()),
    )


def announcements(source: BoundSource, *, spent: bool = False) -> list[Announcement]:
    """One is spent when a contract reaches its version."""
    live = source.live_contracts
    reached = version_numbers(live[-1].contract_version or "") if live else ()
    return [
        announced
        for definition in _in_force(source)
        for announced in definition.announcements
        if (version_numbers(announced.version) <= reached) == spent
    ]


def announced_renames(source: BoundSource) -> dict[str, str]:
    steps = (step for announced in announcements(source) for step in steps_of(announced))
    return {step.column: step.target for step in steps if step.kind == "rename"}


def _in_force(source: BoundSource) -> list[Definition]:
    """The live contracts, and the registry's entries."""
    return [*source.live_contracts, *(d for d in source.definitions if not d.is_contract)]


def spoken(period: timedelta) -> str:
    hours = period // timedelta(hours=1)
    count, unit = (hours // 24, "day") if hours > 48 and hours % 24 == 0 else (hours, "hour")
    return f"{count} {unit}{'s' * (count != 1)}"
