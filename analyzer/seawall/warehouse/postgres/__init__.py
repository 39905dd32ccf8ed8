"""Postgres, directly or through a connection pooler."""

from seawall.warehouse.base import Adapter
from seawall.warehouse.syntax import NO_OPEN_START, NO_POSSESSIVE, NO_UNICODE_CLASS, Lack


class Postgres(Adapter):
    title = "Postgres"
    date_units_are_values = True
    json_keys_families = ("json", "jsonb")
    pattern_lacks = (
        *(NO_POSSESSIVE, NO_UNICODE_CLASS, NO_OPEN_START),
        (r"\\[bB]", Lack("does not take that as a word boundary", "Use (^|\\W) or (\\W|$).")),
        (r"\(\?(?!:|<?[=!]|#|[imsx]+\)).*", Lack("has no such group", "Use a plain ( ).")),
        (r"\{.*(?:25[6-9]|2[6-9]\d|[3-9]\d\d|[1-9]\d{3}).*", Lack("counts to 255", "Use a `length` gate.")),
    )


ADAPTER = Postgres()
