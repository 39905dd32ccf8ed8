"""Comparing the values that people write in bounds, value sets and examples."""

import math
import re
from datetime import datetime, timezone
from typing import Any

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
    text = re.sub(r"\.[0-9]+", "", re.sub(r"\s*(Z|UTC)$", "", str(value).strip().upper()))
    try:
        moment = datetime.fromisoformat(text) if text[4:5] == "-" else None
        return moment.astimezone(timezone.utc).replace(tzinfo=None) if moment and moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None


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
