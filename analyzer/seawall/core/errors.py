"""Failures that a user can act on. Each message gives the place, the cause and the fix."""

from collections.abc import Iterable


class SeawallError(Exception):
    """Shown as one message, with no traceback."""

    exit_code = 3


class InputError(SeawallError):
    """Bad usage, or input that cannot be read."""

    exit_code = 2


class CouldNotCheck(SeawallError):
    """The warehouse or the record is out of reach, so nothing can be said either way."""

    exit_code = 3


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """A sentence that names the nearest spelling, with a leading space; empty if nothing is near."""
    from difflib import get_close_matches

    by_lower_case = {candidate.lower(): candidate for candidate in candidates}
    nearest = get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
