"""CREATE TABLE and CREATE VIEW, and the copy that fills a table that SQLite rebuilds."""

from seawall.producers.replay.catalog import (
    TEMPORARY,
    UNKNOWN,
    Catalog,
    Column,
    Doubt,
    Table,
    ViewQuery,
    new_id,
)
from seawall.producers.replay.cursor import Broken, Cursor, Name, NotUnderstood, Refused
from seawall.producers.replay.definitions import (
    apply_constraint,
    is_constraint,
    read_definition,
    with_key,
    with_nullability,
)
from seawall.producers.replay.queries import read_query

_TABLE_OPTIONS = ("PARTITION", "USING", "WITH", "WITHOUT", "ON", "TABLESPACE", "SERVER", "STRICT", "AS")
_QUERY_ENDINGS = ("WITH NO DATA", "WITH DATA", *(f"WITH {w} CHECK OPTION" for w in ("", "LOCAL", "CASCADED")))
_QUERY_STARTS = ("SELECT", "WITH", "VALUES", "TABLE", "FROM")


def create_table(cursor: Cursor, catalog: Catalog, modifiers: set[str], *, is_view: bool) -> None:
    if_absent = cursor.take("IF NOT EXISTS")
    name = cursor.name()
    if modifiers & {"TEMP", "TEMPORARY", "VOLATILE"}:
        name = Name(name.name, TEMPORARY)
    table = catalog.blank(name)._replace(kind="view" if is_view else "table")
    existing = catalog.tables.get(catalog.key_of(table.schema, table.name))
    if existing and len({existing.database, table.database} - {None}) > 1:
        catalog.doubt([existing], f"two databases have a table `{name.name}` in schemas of one name")
        return
    if existing and if_absent:
        return
    if if_absent:
        # Whatever put the name in doubt may have created the table.
        table = table._replace(doubts=catalog.absent.get(name.name.lower(), ()))
    try:
        table = _view(cursor, catalog, table) if is_view else _table(cursor, catalog, table)
    except Broken:
        raise
    except NotUnderstood as failure:
        table = table._replace(doubts=(Doubt(catalog.statement, str(failure)),))
    if existing and modifiers & {"REPLACE", "ALTER"}:
        catalog.remove(existing)
        table = table._replace(id=existing.id)
        catalog.vacated[catalog.key_of(table.schema, table.name)] = existing._replace(id=0)
    elif existing and table.schema == TEMPORARY:
        catalog.remove(existing)
    elif existing:
        raise Refused("duplicate_table", f"`{name}` exists already")
    catalog.add(table)


def _table(cursor: Cursor, catalog: Catalog, table: Table) -> Table:
    if cursor.take("PARTITION OF"):
        table = _inherit(catalog, table._replace(kind="partition"), [catalog.require(cursor.name())])
        for item in cursor.group().split() if cursor.peek() == "(" else ():
            if is_constraint(item):
                table = apply_constraint(item, catalog, table)
            elif item.has("NOT NULL", "PRIMARY KEY"):
                table = with_nullability(catalog, table, item.identifier(), False)
        return table
    if cursor.take("LIKE", "CLONE"):
        source = catalog.require(cursor.name())
        if cursor.at("AT", "BEFORE"):
            raise NotUnderstood("it clones the table as it was at an earlier time")
        return _copy(catalog, table, source, with_keys=True)

    has_list = cursor.peek() == "(" and cursor.peek(1) not in _QUERY_STARTS
    if not has_list and cursor.at("CLUSTER BY"):
        cursor.until(("(",))
        cursor.skip()
        has_list = cursor.peek() == "("
    items = cursor.group().split() if has_list else []
    query = _query_text(cursor.copy())
    if not has_list and not query:
        raise cursor.surprise()
    if query and all(len(item.tokens) == 1 for item in items):
        return from_query(catalog, table, query, [item.identifier() for item in items])

    parents = (
        [catalog.require(item.name()) for item in cursor.group().split()] if cursor.take("INHERITS") else []
    )
    if catalog.dialect not in ("mysql", "snowflake") and cursor and not cursor.at(*_TABLE_OPTIONS):
        raise cursor.surprise()
    table = _inherit(catalog, table, parents)
    constraints = []
    for item in items:
        if is_constraint(item):
            constraints.append(item)
        elif item.take("LIKE"):
            source = catalog.require(item.name())
            with_keys = item.has("INCLUDING ALL", "INCLUDING INDEXES") and not item.has("EXCLUDING INDEXES")
            table = _copy(catalog, table, source, with_keys=with_keys or catalog.dialect == "mysql")
        else:
            column, is_key, key_name, _ = read_definition(item, catalog, table)
            table = _append(catalog, table, column)
            table = with_key(catalog, table, [column.name], key_name) if is_key else table
    if query and catalog.dialect == "mysql":
        selected = from_query(catalog, table, query, [])
        more = tuple(column for column in selected.columns if not catalog.column(table, column.name))
        table = selected._replace(columns=table.columns + more)
    for item in constraints:
        table = apply_constraint(item, catalog, table)
    if catalog.dialect == "sqlite" and cursor.has("WITHOUT ROWID", "STRICT"):
        for name in table.primary_key:
            table = with_nullability(catalog, table, name, False)
    return table


def _view(cursor: Cursor, catalog: Catalog, view: Table) -> Table:
    names = cursor.identifiers() if cursor.peek() == "(" else []
    if not (query := _query_text(cursor)):
        raise Broken("the view has no query")
    return from_query(catalog, view, query, names)


def _query_text(cursor: Cursor) -> str:
    if not (cursor.peek() == "(" and cursor.peek(1) in _QUERY_STARTS):
        cursor.until(("AS", "SELECT"))
        if cursor.take("AS") and not cursor:
            raise cursor.surprise()
    query = cursor.copy()
    for ending in _QUERY_ENDINGS:
        words = ending.split()
        if [token.word for token in query.tokens[-len(words) :]] == words:
            del query.tokens[-len(words) :]
    return query.text()


def from_query(catalog: Catalog, table: Table, query: str, names: list[str]) -> Table:
    columns, reads, doubts = read_query(query, catalog)
    if table.kind == "view":
        selected = tuple(column.name for column in columns)
        table = table._replace(
            query=ViewQuery(query, selected, catalog.statement, catalog.search_path), reads=reads
        )
    columns[: len(names)] = [column._replace(name=name) for column, name in zip(columns, names, strict=False)]
    if catalog.dialect != "mysql":
        columns = [column._replace(is_nullable=True) for column in columns]
    if unknown := [f"`{column.name}`" for column in columns if column.type == UNKNOWN]:
        reason = (
            f"the type of {', '.join(unknown)} could not be worked out from the query; a cast would give it"
        )
        doubts = (*doubts, Doubt(catalog.statement, reason))
    return table._replace(columns=tuple(columns), doubts=(*table.doubts, *doubts))


def _append(catalog: Catalog, table: Table, column: Column) -> Table:
    same = catalog.column(table, column.name)
    if not same:
        return table._replace(columns=(*table.columns, column))
    if same.is_local:
        raise Refused("duplicate_column", f"the column `{column.name}` is defined twice")
    return table.with_column(column._replace(id=same.id, is_nullable=same.is_nullable and column.is_nullable))


def _inherit(catalog: Catalog, table: Table, parents: list[Table]) -> Table:
    for parent in parents:
        for column in parent.columns:
            table = _append(catalog, table, column._replace(id=new_id(), is_local=False, place=catalog.place))
        table = table._replace(parents=(*table.parents, parent.id), doubts=(*table.doubts, *parent.doubts))
        if table.kind == "partition":
            table = table._replace(primary_key=parent.primary_key)
    return table


def _copy(catalog: Catalog, table: Table, source: Table, *, with_keys: bool) -> Table:
    for column in source.columns:
        table = _append(
            catalog, table, Column(new_id(), column.name, column.type, column.is_nullable, catalog.place)
        )
    if with_keys and source.primary_key:
        table = with_key(catalog, table, list(source.primary_key), None)
    return table._replace(doubts=(*table.doubts, *source.doubts))


def note_copy(cursor: Cursor, catalog: Catalog) -> None:
    """In SQLite's create, copy, drop and rename, the copy is the only sign of a column's rename."""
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
