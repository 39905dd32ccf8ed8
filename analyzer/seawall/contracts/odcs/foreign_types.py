"""A `physicalType` that Seawall does not know, beside a `logicalType` that it goes by instead.

It is another platform's type, or one of the database's own, such as a domain.
"""

import re
from collections.abc import Iterator

from seawall.contracts.odcs.vocabulary import stand_in, type_of
from seawall.contracts.type_names import nearest_type
from seawall.core.definitions import Field
from seawall.core.problems import Problem

_CATALOG_TYPE = re.compile(r'[^\W\d][\w$." ]*(\([\w, ]*\))?(\[\d*\])*')


def foreign_type(field: Field) -> str | None:
    """None also if the field's type has been edited since."""
    physical = str(field.odcs.get("physicalType", ""))
    logical = _logical_type(field)
    is_read_so = logical and field.type in (type_of(logical, None, minor) for minor in (0, 1))
    return physical.strip() if is_read_so else None


def _logical_type(field: Field) -> str | None:
    return stand_in(*(str(field.odcs.get(name, "")) for name in ("logicalType", "physicalType")))


def checked_type(field: Field) -> str | None:
    """What a real column is held to. One that has the very type named keeps the promise, in any family."""
    physical = foreign_type(field)
    if physical is None or not _CATALOG_TYPE.fullmatch(physical):
        return field.type
    return f"union[{field.type}, {re.sub(', +', ',', physical)}]"


def foreign_type_warning(path: str, field: Field) -> Iterator[Problem]:
    if physical := foreign_type(field):
        message = (
            f"{path} has the physicalType '{physical}', which Seawall does not know, "
            f"so it goes by the logical type {_logical_type(field)}"
        )
        nearest = nearest_type(physical)
        fix = f"Did you mean '{nearest}'?" if nearest else "For an exact check, use the warehouse's type."
        yield Problem(field.place_of("type"), "foreign-type", message, fix, "warning")
