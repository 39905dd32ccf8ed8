"""The SQL and the regular expressions that no two warehouses are sure to spell alike."""

from collections.abc import Callable
from typing import NamedTuple


class Syntax(NamedTuple):
    name: Callable[[str], str]
    """Quotes a name."""
    string: Callable[[str], str]
    """Makes a literal of any text."""
    text_type: str
    float_type: str
    """Of eight bytes."""
    decimals_may_be_nan: bool
    instant: str
    """A time with a zone, from text such as `2031-04-09 14:30:00.000000+00:00`."""
    epoch: str
    """Seconds since 1970, whatever the session's time zone. A time without a zone counts as UTC."""
    matches: str
    """Whether the whole of a text matches a pattern, which has no backslash or quote."""
    joined: str
    """An aggregate: the distinct texts, with commas between them."""
    percentile: str
    """An aggregate of a fraction and a number, which interpolates."""

    def as_text(self, value: str) -> str:
        return f"cast({value} as {self.text_type})"

    def as_float(self, value: str) -> str:
        return f"cast({value} as {self.float_type})"


def double_quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def single_quoted(text: str) -> str:
    """Only for a warehouse in whose strings a backslash is an ordinary character."""
    return "'" + text.replace("'", "''") + "'"


class Lack(NamedTuple):
    what: str
    fix: str


NO_BACKREFERENCE = (r"\\[1-9]", Lack("has no backreferences", "Check it in an `sql` gate."))
NO_LOOKAROUND = (r"\(\?<?[=!]", Lack("cannot look ahead or behind", "Write a gate for each condition."))
NO_POSSESSIVE = (r"[*+?{].*\+", Lack("has no possessive quantifiers", "Leave out the second sign."))
NO_UNICODE_CLASS = (r"\\[pP]", Lack("has no Unicode classes", "Use a class such as [[:alpha:]]."))
NO_OPEN_START = (r"\{,\d*\}.?", Lack("takes a count with no minimum as text", "Write the 0, as in {0,3}."))

PatternLacks = tuple[tuple[str, Lack], ...]
"""The shape of a token in a pattern, and what is wrong with it. The first row that matches counts."""
