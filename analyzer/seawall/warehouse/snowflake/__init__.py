"""Snowflake."""

from seawall.warehouse import pattern_lacks as lacks
from seawall.warehouse.adapter import Adapter
from seawall.warehouse.base import Warehouse
from seawall.warehouse.pattern_lacks import Lack


class Snowflake(Adapter):
    title = "Snowflake"
    extra_with_dbt = "snowflake"
    login_uses_terminal = True
    folds_to_upper_case = True
    knows_load_times = True
    pattern_lacks = (
        *(lacks.NO_BACKREFERENCE, lacks.NO_LOOKAROUND, lacks.NO_POSSESSIVE),
        *(lacks.NO_UNICODE_CLASS, lacks.NO_OPEN_START),
        (r"[*+?{].*\?", Lack("has no lazy quantifiers", "Leave out the ?, which changes no verdict.")),
        (r"\(\?.*", Lack("has no groups or flags that start with (?", "Use a plain ( ), and [aA] for case.")),
        (r"\\[AZz]", Lack("has no such anchor", "Use ^ or $.")),
    )
    patterns_are_re2 = True

    def warehouse_class(self) -> type[Warehouse]:
        from seawall.warehouse.snowflake.connection import SnowflakeWarehouse

        return SnowflakeWarehouse


ADAPTER = Snowflake()
