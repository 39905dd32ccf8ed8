"""The schema so far, and how a name finds its table.

Tables, columns and types are immutable, so that a snapshot for ROLLBACK copies only a few dicts.
"""

from collections.abc import Iterable, Mapping
from copy import copy
from itertools import count
from typing import Literal, NamedTuple

from seawall.core.errors import NOWHERE, Place
from seawall.producers.replay.cursor import Name, NotUnderstood, Refused, Statement

new_id = count(1).__next__

Values = tuple[str | int, ...]
"""All that an expression may give. True and false are 1 and 0."""
UNREAD = "\0"
"""Stands for a value, or a piece of a text, that is known only when the migration runs."""
CURRENT_SCHEMA = f"{UNREAD}schema"
NULL = f"{UNREAD}null"
TEMPORARY = "pg_temp"
_DEFAULT_SCHEMAS = {"postgres": "public", "duckdb": "main"}
Key = tuple[str | None, str]


class Doubt(NamedTuple):
    statement: Statement
    reason: str
    is_broken: bool = False


class ColumnType(NamedTuple):
    text: str | None
    user_type: int | None = None
    """The id of an enum, a domain or a composite type, which may change after the column is made."""
    array_suffix: str = ""


UNKNOWN = ColumnType(None)


class Column(NamedTuple):
    id: int
    name: str
    type: ColumnType
    is_nullable: bool
    place: Place
    former_names: tuple[str, ...] = ()
    is_local: bool = True
    """False if the table has it only by inheritance."""
    computed_from: frozenset[int] = frozenset()
    calls: frozenset[str] = frozenset()
    """The names in a generated column's expression."""
    former_shapes: frozenset[tuple[ColumnType, bool]] = frozenset()
    """Each type that it has had, with whether it was nullable then."""


class ViewQuery(NamedTuple):
    text: str
    names: tuple[str, ...]
    """Of the columns that it gave when the view was made."""
    statement: Statement
    search_path: tuple[str | None, ...]


class Table(NamedTuple):
    id: int
    name: str
    schema: str | None
    place: Place
    columns: tuple[Column, ...] = ()
    kind: Literal["table", "view", "partition"] = "table"
    database: str | None = None
    former_names: tuple[str, ...] = ()
    dropped_columns: Mapping[str, Place] = {}
    primary_key: tuple[str, ...] = ()
    primary_key_name: str | None = None
    parents: tuple[int, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    query: ViewQuery | None = None
    reads: frozenset[int] = frozenset()
    """For a view, the ids of the tables and columns that its query names."""

    def shape(self) -> object:
        return (
            self.name,
            self.schema,
            [(column.name, column.type, column.is_nullable) for column in self.columns],
        )

    def with_column(self, column: Column) -> "Table":
        def successor(old: Column) -> Column:
            if (shape := (old.type, old.is_nullable)) == (column.type, column.is_nullable):
                return column
            return column._replace(former_shapes=old.former_shapes | {shape})

        columns = (successor(old) if old.id == column.id else old for old in self.columns)
        return self._replace(columns=tuple(columns))


class UserType(NamedTuple):
    id: int
    name: str
    schema: str | None
    labels: tuple[str, ...] | None = None
    base: ColumnType | None = None
    """What a domain stands for."""
    is_nullable: bool = True
    fields: tuple[tuple[str, ColumnType], ...] | None = None


class Catalog:
    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self.statement = Statement("", NOWHERE)
        self.default_schema = _DEFAULT_SCHEMAS.get(dialect)
        self.search_path: tuple[str | None, ...] = (self.default_schema,)
        self.path_after_transaction: tuple[str | None, ...] | None = None
        self.database: str | None = None
        self.schemas: set[str] = set()
        self.tables: dict[Key, Table] = {}
        self.types: dict[int, UserType] = {}
        self.routines: dict[str, dict[str, str]] = {}
        """The definitions of the functions and procedures of each name, by their parameters."""
        self.variables: dict[str, Values] = {}
        self.is_under_guard = False
        """Whether the statement runs only under a condition that could not be decided."""
        self.other_relations: set[str] = set()
        """The names of indexes and sequences."""
        self.unique_indexes: dict[str, str] = {}
        self.dropped: dict[str, Place] = {}
        self.vacated: dict[Key, Table] = {}
        """The last table to give up each name."""
        self.absent: dict[str, tuple[Doubt, ...]] = {}
        """Doubts about names that no known table has."""
        self.unbounded: list[Doubt] = []
        """Doubts about every table, also those made later."""

    @property
    def place(self) -> Place:
        return self.statement.place

    def snapshot(self) -> "Catalog":
        saved = copy(self)
        vars(saved).update({k: copy(v) for k, v in vars(self).items() if isinstance(v, dict | set)})
        return saved

    def restore(self, saved: "Catalog") -> None:
        vars(self).update(vars(saved.snapshot()), statement=self.statement)

    def key(self, name: str) -> str:
        return name if self.dialect in ("postgres", "snowflake") else name.lower()

    def key_of(self, schema: str | None, name: str) -> Key:
        if self.dialect == "sqlite" and schema:
            schema = {"main": None, "temp": TEMPORARY}.get(schema.lower(), schema)
        return schema and self.key(schema), self.key(name)

    def home(self, name: Name) -> str | None:
        """The schema in which something of this name is created."""
        if name.schema:
            return self.key_of(name.schema, "")[0] if self.dialect == "sqlite" else name.schema
        known = [
            s
            for s in self.search_path
            if s is None or s == self.default_schema or self.key(s) in self.schemas
        ]
        return next(iter([*known, *self.search_path]), self.default_schema)

    def schemas_for(self, name: Name) -> tuple[str | None, ...]:
        if not name.schema:
            return TEMPORARY, *self.search_path
        # A schema that no migration made may be the one that the migration tool connects to.
        is_foreign = self.key(name.schema) not in self.schemas and name.schema != TEMPORARY
        return (
            (name.schema, self.default_schema) if is_foreign and not self.default_schema else (name.schema,)
        )

    def find(self, name: Name) -> Table | None:
        for schema in self.schemas_for(name):
            if table := self.tables.get(self.key_of(schema, name.name)):
                return table
        return None

    def require(self, name: Name) -> Table:
        if table := self.find(name):
            return table
        raise Refused("undefined_table", f"no earlier statement leaves a table `{name}`")

    def named(self, name: str) -> list[Table]:
        return [table for table in self.tables.values() if table.name.lower() == name.lower()]

    def find_type(self, name: Name) -> UserType | None:
        lower = name.name.lower()
        alike = [found for found in self.types.values() if found.name.lower() == lower]
        for schema in self.schemas_for(name) if alike else ():
            for found in alike:
                if self.key_of(found.schema, found.name) == self.key_of(schema, name.name):
                    return found
        return None

    def column(self, table: Table, name: str) -> Column | None:
        key = self.key(name)
        if self.dialect == "postgres":
            return next((column for column in table.columns if column.name == key), None)
        return next((column for column in table.columns if self.key(column.name) == key), None)

    def require_column(self, table: Table, name: str) -> Column:
        if column := self.column(table, name):
            return column
        raise Refused("undefined_column", f"`{table.name}` has no column `{name}` at this point")

    def allows_null(self, column: Column) -> bool:
        """A domain's NOT NULL holds for its columns too."""
        rests_on: ColumnType | None = column.type
        while rests_on and not rests_on.array_suffix and (domain := self.types.get(rests_on.user_type or 0)):
            if not domain.is_nullable:
                return False
            rests_on = domain.base
        return column.is_nullable

    def may_mean(self, name: Name) -> list[Table]:
        """The tables that the name stands for if the migrations run in a schema that they do not name."""
        if not name.schema:
            return self.named(name.name) if None in self.search_path else []
        if self.key(name.schema) in self.schemas or self.dialect == "sqlite":
            return []
        is_other = name.schema != self.default_schema
        return [table for table in self.named(name.name) if is_other and table.schema == self.default_schema]

    def children(self, table: Table) -> list[Table]:
        if self.dialect != "postgres":
            return []
        return [child for child in self.tables.values() if table.id in child.parents]

    def current(self, table: Table) -> Table:
        return self.tables[self.key_of(table.schema, table.name)]

    def save(self, table: Table) -> Table:
        self.tables[self.key_of(table.schema, table.name)] = table
        return table

    def blank(self, name: Name) -> Table:
        return Table(
            new_id(), name.name, self.home(name), self.place, database=name.database or self.database
        )

    def add(self, table: Table) -> Table:
        """Puts a new or renamed table under its name. If another had that name, this one is its rebuild."""
        key = self.key_of(table.schema, table.name)
        if key in self.tables:
            raise Refused("duplicate_table", f"`{table.name}` exists already")
        if table.schema != TEMPORARY:
            self.absent.pop(table.name.lower(), None)
        if (before := self.vacated.pop(key, None)) and before.id != table.id:
            table = self._succeed(before, table)
        return self.save(table)

    def remove(self, table: Table) -> None:
        key = self.key_of(table.schema, table.name)
        self.vacated[key] = self.tables.pop(key)

    def drop(self, table: Table, *, cascade: bool = False) -> None:
        if self.key_of(table.schema, table.name) not in self.tables:
            return
        self.remove(table)
        if table.schema != TEMPORARY:
            self.dropped.update({name.lower(): self.place for name in (*table.former_names, table.name)})
        for child in self.children(table):
            self.drop(child, cascade=cascade)
        if cascade:
            self.drop_readers(table.id)

    def drop_readers(self, read_id: int) -> None:
        if self.dialect == "postgres":
            for view in [view for view in self.tables.values() if read_id in view.reads]:
                self.drop(view, cascade=True)

    def move(self, table: Table, schema: str | None, name: str) -> Table:
        key = self.key_of(schema, name)
        if key in self.tables and self.tables[key].id != table.id:
            raise Refused("duplicate_table", f"`{name}` exists already")
        self.remove(table)
        former = table.former_names if name == table.name else (*table.former_names, table.name)
        former = tuple(old for old in former if old != name)
        return self.add(table._replace(name=name, schema=schema, place=self.place, former_names=former))

    def is_prevented(self, failure: NotUnderstood, subject: Name | None) -> bool:
        """A guard is there to skip what would be refused, such as adding a column that exists."""
        if not (self.is_under_guard and isinstance(failure, Refused)):
            return False
        # The name may mean a table that the replay keeps in another schema, or one that it has lost track of.
        return failure.condition != "undefined_table" or bool(
            subject and not self.named(subject.name) and subject.name.lower() not in self.absent
        )

    def doubt(self, tables: Iterable[Table], reason: str) -> None:
        doubt = Doubt(self.statement, reason)
        for table in list(tables):
            now = self.tables.get(self.key_of(table.schema, table.name))
            if now and doubt not in now.doubts:
                self.save(now._replace(doubts=(*now.doubts, doubt)))
                self.doubt(self.children(now), reason)

    def doubt_name(self, name: Name, reason: str) -> None:
        tables = [table] if (table := self.find(name)) else self.named(name.name)
        self.doubt(tables, reason)
        if not tables:
            key = name.name.lower()
            self.absent[key] = (*self.absent.get(key, ()), Doubt(self.statement, reason))

    def _succeed(self, before: Table, table: Table) -> Table:
        renamed = {name for column in table.columns for name in column.former_names}
        lost: Mapping[str, Place] = {
            c.name: table.place
            for c in before.columns
            if not self.column(table, c.name) and c.name not in renamed
        }
        columns = []
        for column in table.columns:
            if old := self.column(before, column.name):
                is_same = (old.type, old.is_nullable) == (column.type, column.is_nullable)
                former = column.former_names or old.former_names
                column = column._replace(place=old.place if is_same else column.place, former_names=former)
            columns.append(column)
        dropped = {**before.dropped_columns, **lost, **table.dropped_columns}
        return table._replace(columns=tuple(columns), dropped_columns=dropped)
