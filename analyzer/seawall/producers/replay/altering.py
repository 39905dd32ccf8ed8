"""ALTER TABLE and ALTER VIEW, one action at a time, with what each does to the tables that depend on it."""

from difflib import get_close_matches
from itertools import pairwise

from seawall.producers.replay.catalog import Catalog, Column, ColumnType, Table, new_id
from seawall.producers.replay.creating import create_table
from seawall.producers.replay.cursor import Broken, Cursor, Name, NotUnderstood, Refused, phrase_list
from seawall.producers.replay.definitions import (
    Definition,
    apply_constraint,
    is_constraint,
    read_definition,
    read_type,
    with_key,
    with_nullability,
)

_VERBS = ("ADD", "DROP", "ALTER", "RENAME", "MODIFY", "CHANGE")
_HARMLESS = phrase_list(
    "OWNER TO, ENABLE, DISABLE, FORCE, NO FORCE, VALIDATE, CLUSTER, REPLICA IDENTITY, RESET, SET, UNSET, "
    "OPTIONS, NOT OF, ALTER CONSTRAINT, MODIFY CONSTRAINT, ADD ROW ACCESS POLICY, DROP ROW ACCESS POLICY, "
    "DROP ALL ROW ACCESS, ADD SEARCH OPTIMIZATION, DROP SEARCH OPTIMIZATION, DROP CLUSTERING KEY, SUSPEND, "
    "RESUME, RECLUSTER, REFRESH, DROP FOREIGN KEY, DROP UNIQUE, ADD DATA METRIC, DROP DATA METRIC, "
    "DEPENDS ON, DROP CHECK"
)
_HARMLESS_IN_MYSQL = phrase_list(
    "ENGINE, AUTO_INCREMENT, COMMENT, ALGORITHM, LOCK, DEFAULT, CHARACTER SET, CHARSET, COLLATE, "
    "ROW_FORMAT, KEY_BLOCK_SIZE, STATS_PERSISTENT, STATS_AUTO_RECALC, STATS_SAMPLE_PAGES, ORDER BY, "
    "DROP INDEX, DROP KEY, RENAME INDEX, RENAME KEY, ALTER INDEX, ALTER CHECK, TABLESPACE, PARTITION BY, "
    "REMOVE PARTITIONING, ENCRYPTION, COMPRESSION, CONVERT TO"
)
_HARMLESS_FOR_COLUMN = phrase_list(
    "SET DEFAULT, DROP DEFAULT, SET STATISTICS, SET STORAGE, SET COMPRESSION, SET (, RESET, RESTART, "
    "ADD GENERATED, SET GENERATED, DROP IDENTITY, DROP EXPRESSION, SET EXPRESSION, SET INCREMENT, "
    "SET START, SET MINVALUE, SET MAXVALUE, SET CACHE, SET CYCLE, SET NO, SET VISIBLE, OPTIONS, "
    "SET INVISIBLE, COMMENT, UNSET, SET MASKING, SET TAG, SET PROJECTION"
)


def alter_table(cursor: Cursor, catalog: Catalog, *, is_view: bool, is_guarded: bool) -> None:
    """`is_guarded` says that a block around it catches errors, which are then raised rather than noted."""
    start = cursor.copy()
    if_exists = cursor.take("IF EXISTS")
    only = bool(cursor.take("ONLY"))
    name = cursor.name()
    cursor.take("*")
    if is_view and catalog.dialect == "mysql":
        create_table(start, catalog, {"REPLACE"}, is_view=True)
        return
    if not cursor:
        raise cursor.surprise()
    if _is_harmless(cursor) and (
        catalog.dialect == "snowflake" or not cursor.has(",") or cursor.at("ORDER BY")
    ):
        return
    if catalog.dialect == "mysql" and (cursor.peek(1) == "PARTITION" or cursor.at("PARTITION BY")):
        return
    table = catalog.find(name)
    if not table:
        _alter_unknown(cursor, catalog, name, if_exists=bool(if_exists))
        return

    actions = cursor.split()
    if catalog.dialect in ("postgres", "mysql") and len(actions) > 1:
        actions.sort(key=_phase)
    alteration = _Alteration(catalog, table, only, actions)
    for action in actions:
        try:
            alteration.apply(action.copy())
        except NotUnderstood as failure:
            if isinstance(failure, Broken) or (is_guarded and isinstance(failure, Refused)):
                raise
            if not catalog.is_prevented(failure, name):
                catalog.doubt([alteration.table], str(failure))


def _phase(action: Cursor) -> int:
    """Postgres and MySQL run a list's actions by kind, not as they are written."""
    if action.at("DROP") or (action.at("ALTER") and action.has("DROP NOT NULL")):
        return 0
    if action.dialect == "mysql":
        return 1 if action.at("CHANGE", "RENAME COLUMN") else 3 if action.has("PRIMARY KEY (") else 2
    definition = action.copy()
    return 1 if definition.take("ADD") and not is_constraint(definition) else 2


def _is_harmless(action: Cursor) -> bool:
    if action.at("SET SCHEMA"):
        return False
    return bool(action.at(*_HARMLESS) or (action.dialect == "mysql" and action.at(*_HARMLESS_IN_MYSQL)))


def _alter_unknown(cursor: Cursor, catalog: Catalog, name: Name, *, if_exists: bool) -> None:
    doubts = catalog.absent.get(name.name.lower(), ())
    if if_exists and not doubts and not catalog.may_mean(name):
        return
    if cursor.take("RENAME TO"):
        # It may be a sequence or an index, or a table from before the first migration.
        new = cursor.name()
        catalog.absent[new.name.lower()] = doubts
        catalog.doubt_name(new, f"no earlier statement leaves a table `{name}`")
    if not cursor.at("ADD CONSTRAINT", "DROP CONSTRAINT") or cursor.has("PRIMARY KEY", ","):
        catalog.require(name)


class _Alteration:
    def __init__(self, catalog: Catalog, table: Table, only: bool, actions: list[Cursor]) -> None:
        self.catalog, self._table, self.only, self._actions = catalog, table, only, actions
        self._has_renamed = False
        self.verb = ""

    @property
    def table(self) -> Table:
        return self.catalog.current(self._table)

    def apply(self, action: Cursor) -> None:
        catalog = self.catalog
        for verb_token, noun in pairwise(action.tokens[1:]):
            if noun.word == "COLUMN" and verb_token.word in _VERBS:
                raise Broken(f"a comma is missing before `{verb_token.text} {noun.text}`")
        if _is_harmless(action):
            return
        if action.take("SET SCHEMA"):
            self._table = catalog.move(self.table, action.identifier(), self.table.name)
        elif action.take("SWAP WITH"):
            _swap_tables(catalog, self.table, catalog.require(action.name()))
        elif link := action.take("ATTACH PARTITION", "DETACH PARTITION", "INHERIT", "NO INHERIT"):
            _change_parent(catalog, self.table, link, catalog.require(action.name()))
        elif verb := action.take(*_VERBS) or (self.verb if catalog.dialect == "snowflake" else ""):
            # Snowflake writes the verb once for a list of columns.
            self.verb = verb
            if verb == "CHANGE" or (verb == "MODIFY" and catalog.dialect == "mysql"):
                self._redefine(action, verb)
            else:
                {"ADD": self._add, "DROP": self._drop, "RENAME": self._rename}.get(verb, self._alter)(action)
        elif meant := get_close_matches(action.peek(), _VERBS, 1, 0.65):
            raise Broken(f"`{action.peek()}` is no action; it may be a misspelt {meant[0]}")
        else:
            raise action.surprise()

    def _add(self, action: Cursor) -> None:
        catalog = self.catalog
        is_column = action.take("COLUMN")
        if_absent = action.take("IF NOT EXISTS")
        for item in action.group().split() if action.peek() == "(" else [action]:
            if not is_column and is_constraint(item):
                before = self.table
                after = catalog.save(apply_constraint(item, catalog, before))
                for old, new in zip(before.columns, after.columns, strict=True):
                    if old != new:
                        _set_nullability(catalog, self.table, new.name, False, only=self.only)
                continue
            definition = read_definition(item, catalog, self.table)
            if not (if_absent and catalog.column(self.table, definition.column.name)):
                _add_column(catalog, self.table, definition)

    def _drop(self, action: Cursor) -> None:
        catalog, table = self.catalog, self.table
        if kind := action.take("PRIMARY KEY", "CONSTRAINT"):
            action.take("IF EXISTS")
            name = action.identifier() if kind == "CONSTRAINT" else None
            if name in (None, table.primary_key_name):
                catalog.save(table._replace(primary_key=(), primary_key_name=None))
            elif any(name == f"{table.name}_{column.name}_not_null" for column in table.columns):
                raise NotUnderstood("from Postgres 18, dropping this constraint makes a column nullable")
            return
        action.take("COLUMN")
        if_exists = action.take("IF EXISTS")
        for item in action.group().split() if action.peek() == "(" else [action]:
            name = item.identifier()
            cascade = item.take("CASCADE", "RESTRICT") == "CASCADE"
            item.finish()
            if not if_exists or catalog.column(self.table, name):
                column = catalog.require_column(self.table, name)
                drop_column(catalog, self.table, column, only=self.only, cascade=cascade)

    def _rename(self, action: Cursor) -> None:
        catalog, table = self.catalog, self.table
        if action.take("CONSTRAINT"):
            old = action.identifier()
            action.expect("TO")
            if old == table.primary_key_name:
                catalog.save(table._replace(primary_key_name=action.identifier()))
            return
        if action.take("TO", "AS") or (catalog.dialect == "mysql" and not action.at("COLUMN")):
            name = action.name()
            action.finish()
            self._table = rename_table(catalog, table, name)
            return
        action.take("COLUMN")
        old = action.identifier()
        action.expect("TO")
        new = action.identifier()
        action.finish()
        if catalog.dialect == "mysql":
            self._rename_together()
        else:
            _rename_columns(catalog, table, {old: new})

    def _rename_together(self) -> None:
        """MySQL's renames all refer to the old names, so two columns can swap theirs."""
        if self._has_renamed:
            return
        self._has_renamed, names = True, {}
        for action in map(Cursor.copy, self._actions):
            if action.take("CHANGE COLUMN", "CHANGE", "RENAME COLUMN"):
                if_exists, old = action.take("IF EXISTS"), action.identifier()
                action.take("TO")
                if not if_exists or self.catalog.column(self.table, old):
                    names[old] = action.identifier()
        _rename_columns(self.catalog, self.table, names)

    def _redefine(self, action: Cursor, verb: str) -> None:
        action.take("COLUMN")
        if_exists = action.take("IF EXISTS")
        if verb == "CHANGE":
            action.identifier()
            self._rename_together()
        definition = read_definition(action, self.catalog, self.table)
        if not if_exists or self.catalog.column(self.table, definition.column.name):
            _redefine_column(self.catalog, self.table, definition)

    def _alter(self, action: Cursor) -> None:
        catalog = self.catalog
        for item in action.group().split() if action.peek() == "(" else [action]:
            item.take("COLUMN")
            name = item.identifier()
            if item.at(*_HARMLESS_FOR_COLUMN):
                continue
            if change := item.take("SET NOT NULL", "NOT NULL", "DROP NOT NULL"):
                item.finish()
                _set_nullability(catalog, self.table, name, change == "DROP NOT NULL", only=self.only)
            elif item.take("SET DATA TYPE", "SET TYPE", "TYPE") or catalog.dialect == "snowflake":
                if item.at("USING", "SET", "DROP"):
                    raise item.surprise()
                new = read_type(item, catalog)
                if not item.at("USING", "COLLATE", "COMMENT"):
                    item.finish()
                _set_type(catalog, self.table, name, new)
            else:
                raise item.surprise()


def _add_column(catalog: Catalog, table: Table, definition: Definition) -> None:
    column = definition.column
    if catalog.column(table, column.name):
        raise Refused("duplicate_column", f"`{table.name}` has a column `{column.name}` already")
    table = catalog.save(_placed(catalog, table._replace(columns=(*table.columns, column)), definition))
    inherited = catalog.require_column(table, column.name)._replace(is_local=False)
    for child in catalog.children(table):
        if not catalog.column(catalog.current(child), column.name):
            _add_column(catalog, child, Definition(inherited._replace(id=new_id()), False, None, None))


def _redefine_column(catalog: Catalog, table: Table, definition: Definition) -> None:
    """MySQL's CHANGE and MODIFY, after which a column has only what the new definition says."""
    new = definition.column
    _rename_columns(catalog, table, {new.name: new.name})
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


def _rename_columns(catalog: Catalog, table: Table, names: dict[str, str]) -> None:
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
            _rename_columns(catalog, catalog.current(child), names)


def _set_type(catalog: Catalog, table: Table, name: str, new: ColumnType) -> None:
    column = catalog.require_column(table, name)
    if column.type != new:
        catalog.save(table.with_column(column._replace(type=new, place=catalog.place)))
    for child in catalog.children(table):
        _set_type(catalog, child, name, new)


def _set_nullability(catalog: Catalog, table: Table, name: str, is_nullable: bool, *, only: bool) -> None:
    catalog.save(with_nullability(catalog, table, name, is_nullable))
    for child in () if only else catalog.children(table):
        _set_nullability(catalog, child, name, is_nullable, only=False)


def _swap_tables(catalog: Catalog, table: Table, other: Table) -> None:
    catalog.remove(table)
    catalog.remove(other)
    for content, holder in ((table, other), (other, table)):
        named = content._replace(name=holder.name, schema=holder.schema, former_names=holder.former_names)
        catalog.add(named._replace(id=new_id(), place=catalog.place))


def _change_parent(catalog: Catalog, table: Table, how: str, other: Table) -> None:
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
