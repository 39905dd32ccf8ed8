"""The copy in SQLite's create, copy, drop and rename, which is the only sign of a column's rename."""

from seawall.producers.replay.catalog import Catalog
from seawall.producers.replay.tokens import Cursor


def note_copy(cursor: Cursor, catalog: Catalog) -> None:
    cursor.until(("INTO",))
    target = catalog.find(cursor.name()) if cursor.take("INTO") else None
    if not target or target.place.path != catalog.place.path:
        return
    names = cursor.identifiers() if cursor.peek() == "(" else [column.name for column in target.columns]
    if not cursor.take("SELECT"):
        return
    values = cursor.until(("FROM",)).split()
    source = catalog.find(cursor.name()) if cursor.take("FROM") else None
    if not source or len(values) != len(names):
        return
    for name, value in zip(names, values, strict=True):
        old = catalog.column(source, value.tokens[0].text) if len(value.tokens) == 1 else None
        new = catalog.column(target, name)
        if old and new and not catalog.column(target, old.name) and not catalog.column(source, name):
            dropped = {name: place for name, place in target.dropped_columns.items() if name != old.name}
            renamed = new._replace(former_names=(*old.former_names, old.name))
            target = target.with_column(renamed)._replace(dropped_columns=dropped)
    catalog.save(target)
