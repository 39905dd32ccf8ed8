"""What a warehouse's regular expressions may lack, among the patterns that Python's accept."""

from typing import NamedTuple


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
