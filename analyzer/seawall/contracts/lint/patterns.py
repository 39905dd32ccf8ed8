"""Finding what a warehouse's regular expressions lack in a pattern."""

import re
from collections.abc import Iterator
from functools import cache

from seawall.warehouse.adapter import find_adapter
from seawall.warehouse.pattern_lacks import Lack

_TOKEN = re.compile(
    r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\(\?(?:<?[=!]|[a-zA-Z-]*[:)]|P?.)|(?:[*+?]|\{\d*,?\d*\})[?+]?|.",
    re.DOTALL,
)


@cache
def pattern_lack(pattern: str, dialect: str) -> Lack | None:
    """Why the warehouse would refuse the pattern, or read it in another way than it is meant."""
    if (adapter := find_adapter(dialect)) is None:
        return None
    for token in _tokens(pattern):
        for shape, lack in adapter.pattern_lacks:
            if re.fullmatch(shape, token, re.DOTALL):
                return lack._replace(what=f"has {token}, and {adapter.title} {lack.what}")
    if adapter.patterns_are_re2 and (reason := _refused_by_re2(pattern)):
        return Lack(f"is not one that {adapter.title} reads ({reason})", "Keep to POSIX syntax.")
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
