"""A table from a catalog's plain list of columns, for the inputs that have no statements or lines."""

from collections.abc import Iterable

from seawall.core.errors import Place
from seawall.core.tables import Column, with_nested_fields
from seawall.producers.produced import ProducedColumn


def produced_columns(
    columns: Iterable[Column], dialect: str, place: Place, *, is_view: bool = False
) -> tuple[ProducedColumn, ...]:
    """A catalog calls every nested field and every column of a view nullable, which says nothing."""
    return tuple(
        ProducedColumn(
            c.name, c.data_type, None if c.parent or is_view else c.is_nullable, place, parent=c.parent
        )
        for c in with_nested_fields(columns, dialect)
    )
