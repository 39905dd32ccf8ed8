"""Failures that a user can act on. Each message gives the place, the cause and the fix."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

_PROBLEMS_SHOWN = 20


class SeawallError(Exception):
    """Shown as one message, with no traceback."""

    exit_code = 3


class InputError(SeawallError):
    """Bad usage, or input that cannot be read."""

    exit_code = 2


class NotFound(InputError):
    """The record has no such event, source or contract."""


class CouldNotCheck(SeawallError):
    """The warehouse or the record is out of reach, so nothing can be said either way."""


def did_you_mean(word: str, candidates: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence that names the nearest spelling, with a leading space; empty if nothing is near."""
    from difflib import get_close_matches

    by_lower_case = {candidate.lower(): candidate for candidate in candidates}
    nearest = get_close_matches(word.lower(), by_lower_case, n=1, cutoff=likeness)
    return f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""


class Place(NamedTuple):
    path: str
    line: int = 0
    """From 1. It is 0 for the file as a whole."""
    column: int = 0

    def __str__(self) -> str:
        return ":".join([self.path, *(str(number) for number in (self.line, self.column) if number)])


NOWHERE = Place("")


class Problem(NamedTuple):
    place: Place
    code: str
    """A stable name for the rule, such as `unknown-key`."""
    message: str
    fix: str
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        return f"{self.place}: {self.message}. {self.fix}"


class UnreadableFile(InputError):
    def __init__(self, place: Place, message: str, fix: str) -> None:
        self.problem = Problem(place, "unreadable", message, fix)
        super().__init__(str(self.problem))


def raise_errors(problems: Iterable[Problem], *heading: str) -> None:
    """For a command that cannot go on with faulty files. Warnings are the caller's to show."""
    errors = [str(problem) for problem in sorted(set(problems)) if problem.severity == "error"]
    if len(errors) > _PROBLEMS_SHOWN:
        rest = len(errors) - _PROBLEMS_SHOWN
        errors[_PROBLEMS_SHOWN:] = [f"and {rest:,} more, which `seawall contract lint` lists."]
    if errors:
        raise InputError("\n".join([*heading, *errors]))
