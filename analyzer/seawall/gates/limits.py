"""A gate's threshold: as dbt reads it, as a contract writes it, and with room for what the gate has seen."""

import math
from typing import NamedTuple

from seawall.contracts.definitions import Gate
from seawall.contracts.values import baseline_band, plain_minutes, plain_number, rounded_up

_ROOM = 1.5
_DURATIONS = ((1440, "day"), (60, "hour"))


class Limits(NamedTuple):
    unit: str
    low: float | None = None
    high: float | None = None

    @property
    def is_readable(self) -> bool:
        return self.low is not None or self.high is not None

    def allows(self, score: float) -> bool:
        return (self.low is None or score >= self.low) and (self.high is None or score <= self.high)


def gate_limits(gate: Gate) -> Limits:
    written = gate.threshold if gate.block_threshold is None else gate.block_threshold
    number = plain_number(written)
    match gate.check:
        case "freshness":
            return Limits("minutes", high=plain_minutes(written))
        case "row_count":
            return Limits(
                "rows", number if gate.min is None else plain_number(gate.min), plain_number(gate.max)
            )
        case "row_count_within_baseline":
            band = (0.5, 2) if written is None else baseline_band(written)
            if (band := band if number is None else (1 - number, 1 + number)) is None:
                return Limits("ratio")
            ends = zip((gate.min, gate.max), band, strict=True)
            return Limits("ratio", *(usual if own is None else plain_number(own) for own, usual in ends))
        case "distribution_z_shift":
            return Limits("z", high=5 if written is None else number)
        case "sql" if gate.min is not None or gate.max is not None:
            return Limits("rows", plain_number(gate.min), plain_number(gate.max))
        case "sql":
            return Limits("rows", high=number or 0)
        case "null_rate":
            return Limits("share", high=number if number is not None and number <= 1 else None)
    is_learnt = gate.values is None or "history" in str(written).lower()
    if gate.check == "json_keys" or (gate.check == "accepted_values" and is_learnt):
        return Limits("values", high=number or 0)
    is_share = number is not None and (0 < number < 1 or "%" in str(written))
    return Limits("share" if is_share else "rows", high=0 if written is None else number)


class Seen(NamedTuple):
    lowest: float
    highest: float
    usual_low: float
    usual_high: float
    """Without the most extreme seventh of the days."""


def suggest(
    kind: str, present: Limits, seen: Seen, row_count: int | None = None
) -> tuple[str | None, str | None]:
    """The suggestion, and where it leaves out a few outlying days, the threshold that would allow them.

    There is none if what the gate has seen leaves it nothing to fail on.
    """
    if present.unit == "values" or (kind == "sql" and present.low is not None):
        return None, None
    if kind == "row_count" and present.high is not None:
        return None, None
    usual = _with_room(kind, present.unit, seen.usual_low, seen.usual_high)
    widest = _with_room(kind, present.unit, seen.lowest, seen.highest)
    if not _can_fail(kind, widest, row_count):
        return None, None
    if usual.allows(seen.lowest) and usual.allows(seen.highest):
        return _as_threshold(widest), None
    return _as_threshold(usual), _as_threshold(widest)


def _can_fail(kind: str, limits: Limits, row_count: int | None) -> bool:
    if kind == "row_count":
        return bool(limits.low)
    if limits.unit == "share":
        return not limits.allows(1)
    # The first row with a key is never a repeat.
    return (
        limits.unit != "rows"
        or kind == "sql"
        or not row_count
        or not limits.allows(row_count - (kind == "unique"))
    )


def _with_room(kind: str, unit: str, lowest: float, highest: float) -> Limits:
    if kind == "row_count":
        return Limits(unit, low=math.ceil(lowest / _ROOM))
    match unit:
        case "ratio":
            low, high = min(0.8 * lowest, 0.6), max(1.25 * highest, 2)
            return Limits(unit, math.floor(round(low * 20, 6)) / 20, math.ceil(high * 4) / 4)
        case "minutes":
            return Limits(unit, high=plain_minutes(rounded_up(max(_ROOM * highest, 15))))
        case "z":
            return Limits(unit, high=max(math.ceil(_ROOM * highest), 5))
        case "share":
            percent = 100 * max(highest + min(highest, 1 - highest) / 2, 0.01 if kind == "null_rate" else 0)
            steps = 1 if percent >= 5 else 10 if percent >= 0.5 else 100
            return Limits(unit, high=math.ceil(round(percent * steps, 6)) / steps / 100)
    return Limits(unit, high=math.ceil(_ROOM * max(highest, 0)))


def _as_threshold(limits: Limits) -> str | None:
    is_floor = limits.unit == "rows" and limits.low is not None
    return amount(limits.low or 0) if is_floor else threshold_text(limits)


def threshold_text(limits: Limits) -> str | None:
    unit, low, high = limits
    if unit == "ratio" and low is not None and high is not None:
        return f"{low:.2f}_to_{high:.2f}_of_dow_baseline"
    if low is not None and high is not None:
        return f"{in_unit(low, unit)} to {in_unit(high, unit)}"
    if low is not None:
        return f"at least {in_unit(low, unit)}"
    return None if high is None else in_unit(high, unit)


def as_odcs_operator(limits: Limits, *, is_exclusive: bool, is_inverted: bool) -> str | None:
    """What an ODCS rule asks for. Its operator may leave out the ends, or forbid the range."""
    low, high = (None if end is None else in_unit(end, limits.unit) for end in (limits.low, limits.high))
    if low and high and low == high and not is_exclusive:
        return f"not {low}" if is_inverted else f"exactly {low}"
    if low and high:
        span = f"between {low} and {high}" if is_exclusive else f"{low} to {high}"
        return f"not {span}" if is_inverted else span
    if low:
        return f"above {low}" if is_exclusive else f"at least {low}"
    return f"below {high}" if high and is_exclusive else high


def in_unit(value: float, unit: str | None) -> str:
    if unit == "minutes":
        whole = ((size, name) for size, name in _DURATIONS if value >= size and value % size == 0)
        size, name = next(whole, (1, "minute"))
        return f"{amount(value / size)} {name}{'' if value == size else 's'}"
    return f"{amount(100 * value)}%" if unit == "share" else amount(value)


def amount(value: float) -> str:
    """Whole from 100 on, and else to three digits. Never with an exponent."""
    places = 0 if abs(value) >= 100 or not value else min(2 - math.floor(math.log10(abs(value))), 12)
    text = f"{value:.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text
