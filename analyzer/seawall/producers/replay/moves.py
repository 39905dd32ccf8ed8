"""Changes to a table's name, or to its place among partitions and heirs."""

from seawall.producers.replay.catalog import Catalog
from seawall.producers.replay.model import Table, new_id
from seawall.producers.replay.tokens import Name


def swap(catalog: Catalog, table: Table, other: Table) -> None:
    catalog.remove(table)
    catalog.remove(other)
    for content, holder in ((table, other), (other, table)):
        named = content._replace(name=holder.name, schema=holder.schema, former_names=holder.former_names)
        catalog.add(named._replace(id=new_id(), place=catalog.place))


def link(catalog: Catalog, table: Table, how: str, other: Table) -> None:
    parent, child = (table, other) if "PARTITION" in how else (other, table)
    if how in ("ATTACH PARTITION", "INHERIT"):
        kind = child.kind if how == "INHERIT" else "partition"
        catalog.save(child._replace(parents=(*child.parents, parent.id), kind=kind))
        return
    parents = tuple(id_ for id_ in child.parents if id_ != parent.id)
    remaining = [kept for kept in catalog.tables.values() if kept.id in parents]
    columns = tuple(
        c if any(catalog.column(kept, c.name) for kept in remaining) else c._replace(is_local=True)
        for c in child.columns
    )
    catalog.save(child._replace(parents=parents, columns=columns, kind="table"))


def rename_table(catalog: Catalog, table: Table, name: Name) -> Table:
    """In MySQL and Snowflake a bare new name also moves the table to the current schema."""
    is_moved = name.schema or (catalog.dialect in ("mysql", "snowflake") and catalog.home(name))
    return catalog.move(table, catalog.home(name) if is_moved else table.schema, name.name)
