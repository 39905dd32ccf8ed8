"""Lint's knowledge of regular expressions, held to DuckDB's and Postgres' own."""

import random
import re
import warnings

import pytest

from seawall.gates.obstacles import pattern_lack
from seawall.onboarding.infer.profile import FORMATS, PERSONAL
from seawall.warehouse.base import adapter_names
from tests.conftest import warehouse_fixture

warehouse = warehouse_fixture("duckdb", "postgres")

PIECES = [
    *("a", "b", ".", "|", "^", "$", "*", "+", "?", "*?", "+?", "{2}", "{1,255}", "{256}", "{1001}", "{,2}"),
    *(
        "[a-c]",
        "[^]?]",
        "[(?:*+]",
        "[[:alpha:]]",
        r"[\p{L}]",
        r"[\\p]",
        r"[\d]",
        r"\p{L}",
        r"\\",
        r"\(",
        r"\+",
    ),
    *(
        r"\d",
        r"\w",
        r"\b",
        r"\B",
        r"\A",
        r"\Z",
        r"\x41",
        r"\u0041",
        r"(a)\1",
        "(a)",
        "(?:a)",
        "(?=a)a",
        "(?!b)a",
    ),
    *("(?<=a)b", "(?P<n>a)", "(?i:a)", "(?#note)", "(?>a)"),
]
TEXTS = ["", "a", "A", "aa", "ab", "b a", "a{,2}", "+", "7"]


def python_reads(pattern):
    """None for a pattern that no contract could hold."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(pattern.replace("[[:alpha:]]", "[a-zA-Z]").replace(r"\p{L}", "L"))
    except re.error:
        return None


def matches(cursor, dialect, pattern):
    test = "regexp_matches(?, ?)" if dialect == "duckdb" else "%s ~ %s"
    try:
        cursor.execute(f"select {', '.join([test] * len(TEXTS))}", [x for t in TEXTS for x in (t, pattern)])
    except Exception:
        return None
    return list(cursor.fetchone())


def test_lint_accepts_exactly_what_the_warehouse_reads_as_it_is_meant(warehouse):
    rng, wrong = random.Random(7), []
    mixed = ("".join(rng.choices(PIECES, k=rng.randint(2, 4))) for _ in range(300))
    patterns = [p for p in (*(f"a{piece}" for piece in PIECES), "(?i)a", *mixed) if python_reads(p)]
    with warehouse.cursor() as cursor:
        for pattern in patterns:
            found, lack = matches(cursor, warehouse.name, pattern), pattern_lack(pattern, warehouse.name)
            meant = [bool(python_reads(pattern).search(text)) for text in TEXTS]
            is_misread = lack and re.search("as text|word boundary", lack.what)
            if (found is None) != bool(lack) and not is_misread:
                wrong.append((pattern, lack))
            elif not lack and found != meant and not re.search(r"\\p|\\B", pattern):
                wrong.append((pattern, found))
    assert (wrong, len(patterns) > 150) == ([], True)


@pytest.mark.parametrize(
    ("pattern", "named"),
    [
        *(("^a.*?b$", "*?"), ("a{2,}?", "{2,}?"), ("^(?:a|b)$", "(?:"), ("(?i)a", "(?i)"), ("a(?=b)", "(?=")),
        *((r"(a)\1", r"\1"), (r"\Aa", r"\A"), (r"[\p{L}]", r"\p")),
        *((r"^\(?[0-9]{3}\)?\b[*?(]+$", None), (r"a\*?\+?", None)),
    ],
)
def test_snowflake_has_posix_syntax_and_a_few_classes(pattern, named):
    lack = pattern_lack(pattern, "snowflake")
    assert (lack and lack.what.split(", and ")[0]) == (named and f"has {named}")


def test_the_patterns_of_inference_suit_every_warehouse():
    patterns = [*FORMATS.values(), PERSONAL]
    assert [(p, dialect) for p in patterns for dialect in adapter_names() if pattern_lack(p, dialect)] == []
