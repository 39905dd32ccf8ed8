"""Snowflake."""

from seawall.warehouse.base import Adapter
from seawall.warehouse.syntax import (
    NO_BACKREFERENCE,
    NO_LOOKAROUND,
    NO_OPEN_START,
    NO_POSSESSIVE,
    NO_UNICODE_CLASS,
    Lack,
)


class Snowflake(Adapter):
    title = "Snowflake"
    extra_with_dbt = "snowflake"
    login_uses_terminal = True
    folds_to_upper_case = True
    has_star_modifiers = True
    knows_load_times = True
    pattern_lacks = (
        *(NO_BACKREFERENCE, NO_LOOKAROUND, NO_POSSESSIVE),
        *(NO_UNICODE_CLASS, NO_OPEN_START),
        (r"[*+?{].*\?", Lack("has no lazy quantifiers", "Leave out the ?, which changes no result.")),
        (r"\(\?.*", Lack("has no groups or flags that start with (?", "Use a plain ( ), and [aA] for case.")),
        (r"\\[AZz]", Lack("has no such anchor", "Use ^ or $.")),
    )
    patterns_are_re2 = True


ADAPTER = Snowflake()
