"""The numbers, times and durations that people write in bounds, thresholds and examples."""

import math
import re
from datetime import datetime
from typing import Any

from seawall.core.clock import parse_time

_MINUTES = {
    "ms|milliseconds?": 1 / 60_000,
    "s|secs?|seconds?": 1 / 60,
    "m|mins?|minutes?": 1,
    "h|hrs?|hours?": 60,
    "d|days?": 1440,
    "w|wks?|weeks?": 10_080,
    "mo|months?": 43_200,
    "y|yrs?|years?": 525_600,
}
_AMOUNT = r"(?<![0-9.])([0-9]{1,12}(?:\.[0-9]+)?)"
# No letter may follow the unit but the lone T of `P1DT6H`.
_DURATION = rf"{_AMOUNT}[ _-]*(?:business )?({'|'.join(_MINUTES)})(?![a-z]{{2}}|[a-su-z])"
_PERIODS = {"hourly": 60, "daily": 1440, "nightly": 1440, "weekly": 10_080, "monthly": 43_200}
_LIMIT_AMOUNT = "([0-9]{1,7}(?:[.][0-9]+)?)"
_PART = _LIMIT_AMOUNT + r"[\s_-]*(seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?|wks?|w)"
_UNIT_MINUTES = {"s": 1 / 60, "m": 1, "h": 60, "d": 1440, "w": 10_080}
_NUMBER = r"\s*([-+]?(?:[0-9]{1,40}[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]{1,2})?)\s*(%?)\s*"
_RATIO = "([0-9]{0,9}[.]?[0-9]{1,9}%?)"


def as_number(value: Any) -> float | None:
    """Also of `"12"` and `3%`."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    if isinstance(value, int):
        return value
    try:
        number = float(value[:-1]) / 100 if isinstance(value, str) and value.endswith("%") else float(value)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def as_time(value: Any) -> datetime | None:
    """Of an ISO 8601 date or timestamp, in UTC and to the second."""
    text = re.sub(r"(?i)\s*(Z|UTC)$", "", str(value).strip())
    moment = parse_time(text) if text[4:5] == "-" else None
    return moment and moment.replace(microsecond=0)


def as_minutes(text: str) -> float | None:
    """The first duration in a sentence: `typically <= 1h 30m`, `PT45M` or `daily`."""
    text, total, end = text.lower(), None, 0
    for found in re.finditer(_DURATION, text):
        if total is not None and text[end : found.start()].strip() not in ("", "t", "and"):
            break
        unit = next(minutes for names, minutes in _MINUTES.items() if re.fullmatch(names, found[2]))
        total, end = (total or 0) + float(found[1]) * unit, found.end()
    return next((m for word, m in _PERIODS.items() if word in text), None) if total is None else total


def order(left: Any, right: Any) -> int | None:
    """-1, 0 or 1; None unless both are numbers or both are times."""
    for read in (as_number, as_time):
        first: Any = read(left)
        second: Any = read(right)
        if first is not None and second is not None:
            return int(first > second) - int(first < second)
    return 0 if left == right else None


def value_key(value: Any) -> str:
    """`1`, `1.0` and `"1"` are one member of a value set."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def plain_number(value: Any) -> float | None:
    found = re.fullmatch(_NUMBER, str(value))
    return float(found[1]) / (100 if found[2] else 1) if found else None


def plain_minutes(value: Any) -> float | None:
    """Of a duration and nothing else: `45 minutes`, `<= 1h 30m`, `P1DT6H`, or a bare number of minutes."""
    text = str(value).lower().strip()
    if bare := re.fullmatch(rf"(?:<=?|within)?\s*{_LIMIT_AMOUNT}", text):
        return float(bare[1])
    # Before the T of ISO 8601, an M is a month.
    if not re.fullmatch(rf"(?!p[^t]*m)(?:<=?|within|pt?)?\s*(?:{_PART}(?:t|\s+and\s+|\s*)){{1,5}}", text):
        return None
    return sum(float(amount) * _UNIT_MINUTES[unit[0]] for amount, unit in re.findall(_PART, text))


def baseline_band(threshold: Any) -> tuple[float, float] | None:
    """The two ratios of `0.50_to_2.00_of_dow_baseline`, or of `50% to 200%`."""
    band = re.match(rf"(?i)\s*{_RATIO}[_ ]*(?:to|-)[_ ]*{_RATIO}", str(threshold))
    return (plain_number(band[1]) or 0, plain_number(band[2]) or 0) if band else None


def rounded_up(minutes: float) -> str:
    if minutes <= 180:
        return f"{max(math.ceil(minutes / 5), 1) * 5} minutes"
    return f"{math.ceil(minutes / 60)} hours" if minutes <= 96 * 60 else f"{math.ceil(minutes / 1440)} days"
