"""What is wrong with a file, in the form that a compiler reports it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from seawall.core.errors import InputError

_PROBLEMS_SHOWN = 20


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


def raise_errors(problems: Iterable[Problem]) -> None:
    """For a command that cannot go on with faulty files. Warnings are the caller's to show."""
    errors = [str(problem) for problem in sorted(set(problems)) if problem.severity == "error"]
    if len(errors) > _PROBLEMS_SHOWN:
        rest = len(errors) - _PROBLEMS_SHOWN
        errors[_PROBLEMS_SHOWN:] = [f"and {rest:,} more, which `seawall contract lint` lists."]
    if errors:
        raise InputError("\n".join(errors))
