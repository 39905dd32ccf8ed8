"""Times as logs and exports spell them, in UTC."""

import re
from datetime import datetime, timedelta

_HOURS_BY_ZONE = {
    0: "Z UTC GMT WET", 1: "CET BST WEST WAT", 2: "CEST EET SAST", 3: "EEST MSK EAT", 5.5: "IST", 7: "WIB",
    8: "HKT SGT AWST", 9: "JST KST", 9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST",
    13: "NZDT", -3: "ADT BRT", -4: "EDT AST", -5: "EST CDT", -6: "CST MDT", -7: "MST PDT", -8: "PST AKDT",
    -9: "AKST", -10: "HST",
}  # fmt: skip
_ZONES = {name: hours for hours, names in _HOURS_BY_ZONE.items() for name in names.split()}
_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_TIME = re.compile(
    r"(?:[A-Z]{3,9},? (?=[A-Z]|\d\d? [A-Z]))?(\d{1,4}|[A-Z]{3,9})([-/. ])(\d\d?|[A-Z]{3,9})[-/., ]+(\d{1,4})"
    r"(?:[T ,]+(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*([AP]M)?)?"
    r"\s*([A-Z]{1,4})?\s*(?:([+-])(\d\d?):?(\d\d)?)?"
)
_SLASHED = re.compile(r"\s*(\d\d?)[/-](\d\d?)[/-]\d\d")
_SPREADSHEET_DAY_OF_EPOCH = 25569
_EPOCH = datetime.fromisoformat("1970-01-01")


def read_time(text: str, *, day_first: bool = False) -> datetime | None:
    """None for what is no time. One without a zone is taken as UTC."""
    text = text.strip().upper()
    try:
        if found := _TIME.fullmatch(text):
            return _from_parts(found, day_first)
        if re.fullmatch(r"\d{8}", text):
            return datetime.fromisoformat(f"{text[:4]}-{text[4:6]}-{text[6:]}")
        if re.fullmatch(r"[3-7]\d{4}([.,]\d+)?", text):  # A spreadsheet's count of days.
            return _from_epoch(round((float(text.replace(",", ".")) - _SPREADSHEET_DAY_OF_EPOCH) * 86400))
        if re.fullmatch(r"\d{9,19}(\.\d*)?", text):
            seconds = float(text)
            while seconds > 1e11:  # Milliseconds, or finer.
                seconds /= 1000
            return _from_epoch(seconds)
    except (ValueError, KeyError, OverflowError):
        pass
    return None


def _from_epoch(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=int(seconds))


def could_be_day_first(text: str) -> bool:
    return _SLASHED.match(text) is not None


def shows_day_first(text: str) -> bool | None:
    """None for a date such as 03/04/2031, which reads both ways."""
    found = _SLASHED.match(text)
    return None if not found or max(int(found[1]), int(found[2])) <= 12 else int(found[1]) > 12


def _from_parts(found: re.Match[str], day_first: bool) -> datetime:
    first, separator, second, third, hour, minute, seconds, half, zone, sign, hours, minutes = found.groups()
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif not first.isalpha() and (day_first or separator == "." or second.isalpha()):
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    moment = datetime(  # noqa: DTZ001 - moved to UTC below
        int(year) + 2000 * (len(year) <= 2),
        _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month),
        int(day),
        int(hour) % 12 + 12 * (half == "PM") if half else int(hour or 0),
        int(minute or 0),
        int(seconds or 0),
    )
    if sign:
        return moment - int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes or 0))
    return moment - timedelta(hours=_ZONES[zone]) if zone else moment
