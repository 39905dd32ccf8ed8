"""A problem in a file, laid out as a compiler would."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from seawall.core.errors import Place, UnreadableFile
from seawall.core.files import read_file
from seawall.core.phrases import printable

_EXCERPT_WIDTH = 110
_MAY_BE_SECRET = re.compile(
    r"://|(password|secret|token|api_?key)[\"']?\s*[:=]|\b(password|identified by)\s+'", re.IGNORECASE
)
# A CI runner obeys `::name::` at the start of a line, and `##[name]` or `##vso[name]` anywhere in it.
_RUNNER_COMMAND = re.compile(r"^(\s*):(?=:)|#(?=#(?:vso)?\[)")


class SourceLines:
    """Reads each file once."""

    def __init__(self) -> None:
        self._lines_of = cache(_lines_of)

    def at(self, place: Place) -> str | None:
        """None if there is no such line, or if it may hold a secret."""
        lines = self._lines_of(Path(place.path))
        if 0 < place.line <= len(lines) and not _MAY_BE_SECRET.search(line := lines[place.line - 1]):
            return line
        return None


def _lines_of(path: Path) -> list[str]:
    try:
        return read_file(path).text.split("\n") if path.is_file() else []
    except (UnreadableFile, OSError):
        return []


def as_a_compiler(
    place: Place, severity: str, code: str, message: str, notes: dict[str, str], sources: SourceLines
) -> Iterator[str]:
    yield f"{f'{place}: ' if place.path else ''}{severity}[{code}]: {message}"
    if (line := sources.at(place)) is not None:
        column = max(place.column - 1, 0) if place.column else len(line) - len(line.lstrip())
        start = 0 if column < _EXCERPT_WIDTH - 30 else column - 30
        excerpt = line[start : start + _EXCERPT_WIDTH].replace("\t", " ")
        yield f"{place.line:>5} | {excerpt}"
        yield f"{'':>5} | {' ' * len(printable(excerpt[: column - start]))}^"
    yield from (f"  {label}: {note}" for label, note in notes.items() if note)
    yield ""


def as_plain_text(lines: Iterable[str]) -> str:
    """No name in these lines can drive a terminal, or the CI runner that reads the log."""
    return "".join(_RUNNER_COMMAND.sub(_escaped, printable(line)) + "\n" for line in lines)


def _escaped(found: re.Match[str]) -> str:
    return f"{found[0][:-1]}\\x{ord(found[0][-1]):02x}"
