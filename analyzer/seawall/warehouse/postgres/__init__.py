"""Postgres, directly or through a connection pooler."""

from seawall.warehouse import pattern_lacks as lacks
from seawall.warehouse.adapter import Adapter
from seawall.warehouse.base import Warehouse
from seawall.warehouse.pattern_lacks import Lack


class Postgres(Adapter):
    title = "Postgres"
    date_units_are_values = True
    json_keys_families = ("json", "jsonb")
    pattern_lacks = (
        *(lacks.NO_POSSESSIVE, lacks.NO_UNICODE_CLASS, lacks.NO_OPEN_START),
        (r"\\[bB]", Lack("does not take that as a word boundary", "Use (^|\\W) or (\\W|$).")),
        (r"\(\?(?!:|<?[=!]|#|[imsx]+\)).*", Lack("has no such group", "Use a plain ( ).")),
        (r"\{.*(?:25[6-9]|2[6-9]\d|[3-9]\d\d|[1-9]\d{3}).*", Lack("counts to 255", "Use a `length` gate.")),
    )

    def warehouse_class(self) -> type[Warehouse]:
        from seawall.warehouse.postgres.connection import PostgresWarehouse

        return PostgresWarehouse


ADAPTER = Postgres()
