"""A table that changes at random, and the DDL that does the same to a real one."""

import itertools
from dataclasses import replace

from tests.support.event_model import WIDER, Column

TYPES = list(WIDER)


class RandomTable:
    def __init__(self, name, random, has_identities):
        self.name, self.random, self.has_identities = name, random, has_identities
        self.columns = None
        self._serials = itertools.count()
        self._statements = []
        self._versions = []
        self._create([self._new_column() for _ in range(random.randint(3, 6))])

    def take_statements(self):
        statements, self._statements = self._statements, []
        return statements

    def change(self):
        if self.columns is None:
            self._create(self._versions[-1])
            return
        self._versions.append(self.columns)
        weights = {
            self._add: 3,
            self._drop: 3,
            self._bring_back: 2,
            self._rename: 4,
            self._retype: 4,
            self._flip_nullability: 2,
            self._move: 2,
            self._reload: 1,
            self._restore: 4,
            self._drop_table: 1,
        }
        (action,) = self.random.choices(list(weights), list(weights.values()))
        action(self.random.choice(self.columns))

    def _add(self, _, column=None):
        column = self._identified(column or self._new_column())
        self._alter(f"add column {column.name} {column.type}")
        if not column.is_nullable:
            self._alter(f"alter column {column.name} set not null")
        self.columns = [*self.columns, column]

    def _drop(self, column):
        if len(self.columns) > 1:
            self._alter(f"drop column {column.name}")
            self.columns = [other for other in self.columns if other != column]

    def _bring_back(self, _):
        self._add(_, self._former_column())

    def _rename(self, column):
        name = (self._former_column() if self.random.random() < 0.3 else self._new_column()).name
        self._alter(f"rename column {column.name} to {name}")
        self._edit(column, name=name)

    def _retype(self, column):
        kind = self.random.choice([kind for kind in TYPES if kind != column.type])
        self._alter(f"alter column {column.name} type {kind} using null")
        self._edit(column, type=kind)

    def _flip_nullability(self, column):
        self._alter(f"alter column {column.name} {'set' if column.is_nullable else 'drop'} not null")
        self._edit(column, is_nullable=not column.is_nullable)

    def _move(self, column):
        others = [other for other in self.columns if other != column]
        others.insert(self.random.randint(0, len(others)), column)
        self._create(others)

    def _reload(self, _):
        self._create(self.columns)

    def _restore(self, _):
        self._create(self.random.choice(self._versions[-4:]))

    def _drop_table(self, _):
        self._statements.append(f"drop table raw.{self.name}")
        self.columns = None

    def _create(self, columns):
        listed = ", ".join(f"{c.name} {c.type}{'' if c.is_nullable else ' not null'}" for c in columns)
        if self.columns:
            self._drop_table(None)
        self._statements.append(f"create table raw.{self.name} ({listed})")
        self._table_identity = next(self._serials)
        self.columns = [self._identified(column) for column in columns]

    def _alter(self, action):
        self._statements.append(f"alter table raw.{self.name} {action}")

    def _edit(self, column, **changes):
        self.columns = [replace(other, **changes) if other == column else other for other in self.columns]

    def _identified(self, column):
        identity = (self._table_identity, next(self._serials))
        return replace(column, identity=identity if self.has_identities else None)

    def _new_column(self):
        return Column(f"c{next(self._serials)}", self.random.choice(TYPES), self.random.random() < 0.8)

    def _former_column(self):
        taken = {column.name for column in self.columns}
        former = [column for version in self._versions for column in version if column.name not in taken]
        return self.random.choice(former) if former else self._new_column()
