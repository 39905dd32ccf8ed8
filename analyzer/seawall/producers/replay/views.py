"""Outside Postgres a view is bound when it is queried, so later statements change or break it."""

from seawall.producers.replay.catalog import Catalog
from seawall.producers.replay.failures import NotUnderstood
from seawall.producers.replay.model import UNKNOWN, Table
from seawall.producers.replay.queries import read_query


def rebind_views(catalog: Catalog) -> None:
    if catalog.dialect == "postgres":
        return
    for view in sorted(catalog.tables.values(), key=lambda table: table.id):
        if view.query and view.columns:
            catalog.statement = view.query.statement
            catalog.search_path = view.query.search_path
            try:
                catalog.save(_rebound(view, view.query.text, view.query.names, catalog))
            except NotUnderstood:
                catalog.doubt([view], "a later statement renamed or dropped something that the view reads")


def _rebound(view: Table, query: str, first_names: tuple[str, ...], catalog: Catalog) -> Table:
    fresh, _, doubts = read_query(query, catalog)
    by_name = {column.name: column for column in fresh}
    columns = []
    for column, first_name in zip(view.columns, first_names, strict=False):
        now = by_name.get(first_name)
        if not now or (now.type == UNKNOWN and column.type != UNKNOWN):
            raise NotUnderstood(first_name)
        columns.append(column._replace(type=now.type))
    if catalog.dialect in ("sqlite", "duckdb"):
        # These two expand a * anew each time.
        columns += [column for column in fresh if column.name not in first_names]
    return view._replace(columns=tuple(columns), doubts=(*view.doubts, *doubts))
