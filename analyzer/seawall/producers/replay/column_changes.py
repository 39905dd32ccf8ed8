"""What adding, dropping, renaming or redefining a column does to its table and to those that depend on it."""

from seawall.producers.replay.catalog import Catalog
from seawall.producers.replay.constraints import with_key, with_nullability
from seawall.producers.replay.definitions import Definition
from seawall.producers.replay.failures import Refused
from seawall.producers.replay.model import Column, ColumnType, Table, new_id


def add_column(catalog: Catalog, table: Table, definition: Definition) -> None:
    column = definition.column
    if catalog.column(table, column.name):
        raise Refused("duplicate_column", f"`{table.name}` has a column `{column.name}` already")
    table = catalog.save(_placed(catalog, table._replace(columns=(*table.columns, column)), definition))
    inherited = catalog.require_column(table, column.name)._replace(is_local=False)
    for child in catalog.children(table):
        if not catalog.column(catalog.current(child), column.name):
            add_column(catalog, child, Definition(inherited._replace(id=new_id()), False, None, None))


def redefine_column(catalog: Catalog, table: Table, definition: Definition) -> None:
    """MySQL's CHANGE and MODIFY, after which a column has only what the new definition says."""
    new = definition.column
    rename_columns(catalog, table, {new.name: new.name})
    table = catalog.current(table)
    old = catalog.require_column(table, new.name)
    is_nullable = new.is_nullable and old.name not in table.primary_key
    if (old.type, old.is_nullable) != (new.type, is_nullable):
        table = table.with_column(old._replace(type=new.type, is_nullable=is_nullable, place=catalog.place))
    catalog.save(_placed(catalog, table, definition))


def _placed(catalog: Catalog, table: Table, definition: Definition) -> Table:
    column = catalog.require_column(table, definition.column.name)
    if definition.after is not None:
        others = [other for other in table.columns if other is not column]
        before = catalog.column(table, definition.after)
        others.insert(others.index(before) + 1 if before in others and before else 0, column)
        table = table._replace(columns=tuple(others))
    return with_key(catalog, table, [column.name], definition.key_name) if definition.is_key else table


def drop_column(
    catalog: Catalog, table: Table, column: Column, *, only: bool = False, cascade: bool = True
) -> None:
    key = table.primary_key
    if column.name in key:
        key = tuple(name for name in key if name != column.name) if catalog.dialect == "mysql" else ()
    columns = tuple(other for other in table.columns if other.id != column.id)
    dropped = {**table.dropped_columns, **dict.fromkeys((*column.former_names, column.name), catalog.place)}
    catalog.save(table._replace(columns=columns, dropped_columns=dropped, primary_key=key))
    if cascade:
        catalog.drop_readers(column.id)
    for computed in columns if catalog.dialect == "postgres" else ():
        if column.id in computed.computed_from:
            drop_column(catalog, catalog.current(table), computed)
    for child in catalog.children(table):
        inherited = catalog.column(child, column.name)
        parents = (parent for parent in catalog.tables.values() if parent.id in child.parents)
        if not inherited or any(catalog.column(parent, column.name) for parent in parents):
            continue
        if child.kind != "partition" and (only or inherited.is_local):
            catalog.save(child.with_column(inherited._replace(is_local=True)))
        else:
            drop_column(catalog, child, inherited, cascade=cascade)


def rename_columns(catalog: Catalog, table: Table, names: dict[str, str]) -> None:
    """`names` maps old to new, and all change at once."""
    renamed, stored = table, {}
    for old, new in names.items():
        column = catalog.require_column(table, old)
        stored[column.name] = new
        if catalog.key(column.name) == catalog.key(new):
            renamed = renamed.with_column(column._replace(name=new))
            continue
        former = tuple(name for name in (*column.former_names, column.name) if name != new)
        renamed = renamed.with_column(column._replace(name=new, former_names=former, place=catalog.place))
    if len({catalog.key(column.name) for column in renamed.columns}) < len(renamed.columns):
        raise Refused("duplicate_column", f"`{table.name}` would have two columns of one name")
    catalog.save(renamed._replace(primary_key=tuple(stored.get(name, name) for name in table.primary_key)))
    for child in catalog.children(table):
        if all(catalog.column(catalog.current(child), old) for old in names):
            rename_columns(catalog, catalog.current(child), names)


def set_type(catalog: Catalog, table: Table, name: str, new: ColumnType) -> None:
    column = catalog.require_column(table, name)
    if column.type != new:
        catalog.save(table.with_column(column._replace(type=new, place=catalog.place)))
    for child in catalog.children(table):
        set_type(catalog, child, name, new)


def set_nullability(catalog: Catalog, table: Table, name: str, is_nullable: bool, *, only: bool) -> None:
    catalog.save(with_nullability(catalog, table, name, is_nullable))
    for child in () if only else catalog.children(table):
        set_nullability(catalog, child, name, is_nullable, only=False)
