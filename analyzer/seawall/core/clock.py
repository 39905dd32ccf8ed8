"""Time is UTC throughout. The log stores it without a zone, and so does every `datetime` here."""

import os
import re
from datetime import datetime, timezone

from seawall.core.errors import InputError

MAX_DAYS = 36500
"""The longest window that anyone may ask for."""


def utc_now() -> datetime:
    return current_time(os.environ.get("SEAWALL_NOW"))


def current_time(override: str | None) -> datetime:
    """The time that `SEAWALL_NOW` gives, if it is set, else the real one."""
    if override is None or not override.strip():
        return in_utc(datetime.now(timezone.utc))
    moment = parse_time(override)
    # Windows are counted back from this time, which must leave room for them.
    if moment is None or not 1900 <= moment.year <= 9000:
        raise InputError(
            f"SEAWALL_NOW is '{override}', which is not an ISO 8601 time between the years 1900 and 9000. "
            "Write it like 2031-04-09T14:30:00Z, or unset it."
        )
    return moment


def parse_time(text: str) -> datetime | None:
    """Of an ISO 8601 date or timestamp."""
    # Python 3.10 reads neither `Z`, nor an offset without a colon, nor most lengths of fraction.
    text = re.sub(r"\s*Z$", "+00:00", text.strip().upper())
    text = re.sub(r"\.(\d+)", lambda fraction: "." + fraction[1].ljust(6, "0")[:6], text)
    text = re.sub(
        r"(:\d\d(?:\.\d+)?)\s*([+-]\d\d):?(\d\d)?$", lambda end: f"{end[1]}{end[2]}:{end[3] or '00'}", text
    )
    try:
        return in_utc(datetime.fromisoformat(text))
    except ValueError:
        return None


def minutes_between(start: datetime, end: datetime) -> float:
    """Never negative: dbt and the analyzer may run on machines whose clocks differ."""
    return max((end - start).total_seconds() / 60, 0.0)


def in_utc(moment: datetime) -> datetime:
    """As the record keeps it. A time with no zone is in UTC already."""
    if moment.tzinfo is None:
        return moment
    try:
        return moment.astimezone(timezone.utc).replace(tzinfo=None)
    except OverflowError:
        return moment.replace(tzinfo=None)
