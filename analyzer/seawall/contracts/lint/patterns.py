"""What each warehouse's regular expressions lack, among the patterns that Python's accept."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

_NAMES = {"duckdb": "DuckDB", "postgres": "Postgres", "snowflake": "Snowflake"}
_TOKEN = re.compile(
    r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\(\?(?:<?[=!]|[a-zA-Z-]*[:)]|P?.)|(?:[*+?]|\{\d*,?\d*\})[?+]?|.",
    re.DOTALL,
)


class Lack(NamedTuple):
    what: str
    fix: str


_NO_BACKREFERENCE = (r"\\[1-9]", Lack("has no backreferences", "Check it in an `sql` gate."))
_NO_LOOKAROUND = (r"\(\?<?[=!]", Lack("cannot look ahead or behind", "Write a gate for each condition."))
_NO_POSSESSIVE = (r"[*+?{].*\+", Lack("has no possessive quantifiers", "Leave out the second sign."))
_NO_UNICODE_CLASS = (r"\\[pP]", Lack("has no Unicode classes", "Use a class such as [[:alpha:]]."))
_NO_OPEN_START = (r"\{,\d*\}.?", Lack("takes a count with no minimum as text", "Write the 0, as in {0,3}."))
# The first row that matches a whole token counts. What RE2 refuses, DuckDB is asked about.
_LACKS = {
    "duckdb": (_NO_BACKREFERENCE, _NO_LOOKAROUND, _NO_POSSESSIVE, _NO_OPEN_START),
    "postgres": (
        *(_NO_POSSESSIVE, _NO_UNICODE_CLASS, _NO_OPEN_START),
        (r"\\[bB]", Lack("does not take that as a word boundary", "Use (^|\\W) or (\\W|$).")),
        (r"\(\?(?!:|<?[=!]|#|[imsx]+\)).*", Lack("has no such group", "Use a plain ( ).")),
        (r"\{.*(?:25[6-9]|2[6-9]\d|[3-9]\d\d|[1-9]\d{3}).*", Lack("counts to 255", "Use a `length` gate.")),
    ),
    "snowflake": (
        *(_NO_BACKREFERENCE, _NO_LOOKAROUND, _NO_POSSESSIVE, _NO_UNICODE_CLASS, _NO_OPEN_START),
        (r"[*+?{].*\?", Lack("has no lazy quantifiers", "Leave out the ?, which changes no verdict.")),
        (r"\(\?.*", Lack("has no groups or flags that start with (?", "Use a plain ( ), and [aA] for case.")),
        (r"\\[AZz]", Lack("has no such anchor", "Use ^ or $.")),
    ),
}


@cache
def pattern_lack(pattern: str, dialect: str) -> Lack | None:
    """Why the warehouse would refuse the pattern, or read it in another way than it is meant."""
    for token in _tokens(pattern):
        for shape, lack in _LACKS.get(dialect, ()):
            if re.fullmatch(shape, token, re.DOTALL):
                return lack._replace(what=f"has {token}, and {_NAMES[dialect]} {lack.what}")
    if dialect in ("duckdb", "snowflake") and (reason := _refused_by_re2(pattern)):
        return Lack(f"is not one that {_NAMES[dialect]} reads ({reason})", "Keep to POSIX syntax.")
    return None


def _tokens(pattern: str) -> Iterator[str]:
    for token in _TOKEN.findall(pattern):
        # Inside brackets, only a Unicode class is special.
        yield from re.findall(r"\\\\|\\[pP]", token) if token.startswith("[") else [token]


def _refused_by_re2(pattern: str) -> str | None:
    import duckdb

    try:
        with duckdb.connect() as connection:
            connection.execute("select regexp_matches('', ?)", [pattern])
    except duckdb.Error as error:
        return str(error).splitlines()[0].removeprefix("Invalid Input Error: ")
    return None
