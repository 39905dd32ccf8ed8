"""A gate's threshold as dbt reads it. A test holds this to `macros/quality/limits.sql`."""

import math
import re
from typing import Any, NamedTuple

from seawall.core.definitions import Gate

_AMOUNT = "([0-9]{1,7}(?:[.][0-9]+)?)"
_PART = _AMOUNT + r"[\s_-]*(seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?|wks?|w)"
_MINUTES = {"s": 1 / 60, "m": 1, "h": 60, "d": 1440, "w": 10_080}
_NUMBER = r"\s*([-+]?(?:[0-9]{1,40}[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]{1,2})?)\s*(%?)\s*"
_RATIO = "([0-9]{0,9}[.]?[0-9]{1,9}%?)"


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


def plain_number(value: Any) -> float | None:
    found = re.fullmatch(_NUMBER, str(value))
    return float(found[1]) / (100 if found[2] else 1) if found else None


def plain_minutes(value: Any) -> float | None:
    """Of a duration and nothing else: `45 minutes`, `<= 1h 30m`, `P1DT6H`, or a bare number of minutes."""
    text = str(value).lower().strip()
    if bare := re.fullmatch(rf"(?:<=?|within)?\s*{_AMOUNT}", text):
        return float(bare[1])
    # Before the T of ISO 8601, an M is a month.
    if not re.fullmatch(rf"(?!p[^t]*m)(?:<=?|within|pt?)?\s*(?:{_PART}(?:t|\s+and\s+|\s*)){{1,5}}", text):
        return None
    return sum(float(amount) * _MINUTES[unit[0]] for amount, unit in re.findall(_PART, text))


def baseline_band(threshold: Any) -> tuple[float, float] | None:
    """The two ratios of `0.50_to_2.00_of_dow_baseline`, or of `50% to 200%`."""
    band = re.match(rf"(?i)\s*{_RATIO}[_ ]*(?:to|-)[_ ]*{_RATIO}", str(threshold))
    return (plain_number(band[1]) or 0, plain_number(band[2]) or 0) if band else None


def rounded_up(minutes: float) -> str:
    if minutes <= 180:
        return f"{max(math.ceil(minutes / 5), 1) * 5} minutes"
    return f"{math.ceil(minutes / 60)} hours" if minutes <= 96 * 60 else f"{math.ceil(minutes / 1440)} days"
