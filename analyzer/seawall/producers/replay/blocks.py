"""The control flow of DO blocks, functions and procedures.

Where a condition cannot be decided, each branch is replayed, and the schema goes on from the worst.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

from seawall.core.types import keeps_every_value, parse_type
from seawall.producers.replay.catalog import UNREAD, Catalog, Column, ColumnType, Key, Table
from seawall.producers.replay.cursor import Broken, Cursor, Name, Refused
from seawall.producers.replay.expressions import decide, read_condition
from seawall.producers.replay.routines import assignments, forget
from seawall.producers.replay.session import doubt_changes
from seawall.producers.type_names import TYPE_DIALECTS

_ENDS = ("END", "ELSE", "ELSIF", "ELSEIF", "EXCEPTION", "WHEN", "UNTIL")
_ANY_ERROR = ("others", "other", "statement_error")
_SCHEMA_ERROR = re.compile(r"duplicate_\w+|undefined_\w+")
_Leaving = Literal["no", "perhaps", "yes"]

_Path = tuple[Key, str]
"""A table, and one of its columns."""
_NO_WORST = "its branches change one column in ways that cannot be ranked"
_MAY_NOT_REPAIR = "it undoes an earlier break, but only under a condition that the schema does not decide"


class _Choice(NamedTuple):
    branches: list[tuple[Cursor | None, list["_Step"]]]
    """The condition is None for ELSE."""


class _Loop(NamedTuple):
    header: Cursor
    steps: list["_Step"]


class _Scope(NamedTuple):
    steps: list["_Step"]
    handlers: list[tuple[set[str], list["_Step"]]]


_Step = Cursor | _Choice | _Loop | _Scope


def _steps(cursor: Cursor) -> list[_Step]:
    steps: list[_Step] = []
    while cursor and not cursor.at(*_ENDS):
        if cursor.at("< <", "<<"):
            cursor.until((">", ">>"))
            cursor.take("> >", ">>")
        elif cursor.peek(1) == ":" and cursor.peek(2) != "=":
            cursor.position += 2
        elif not cursor.take(";"):
            steps.append(_step(cursor))
    return steps


def _step(cursor: Cursor) -> _Step:
    step: _Step
    if cursor.at("DECLARE") and cursor.dialect != "mysql":
        declarations = cursor.until(("BEGIN",))
        return _Scope([declarations, _step(cursor)], [])
    if cursor.take("BEGIN NOT ATOMIC", "BEGIN"):
        step = _Scope(_steps(cursor), [])
        cursor.take("EXCEPTION")
        while cursor.take("WHEN"):
            conditions = {token.text.lower() for token in read_condition(cursor).tokens} - {"or"}
            step.handlers.append((conditions, _steps(cursor)))
    elif cursor.take("IF"):
        step = _Choice([(read_condition(cursor), _steps(cursor))])
        while word := cursor.take("ELSIF", "ELSEIF", "ELSE"):
            step.branches.append((None if word == "ELSE" else read_condition(cursor), _steps(cursor)))
    elif cursor.take("CASE"):
        subject, step = cursor.until(("WHEN",)), _Choice([])
        while word := cursor.take("WHEN", "ELSE"):
            test = read_condition(cursor, subject) if word == "WHEN" else None
            step.branches.append((test, _steps(cursor)))
    elif cursor.at("FOR", "FOREACH", "WHILE", "LOOP", "REPEAT"):
        header = cursor.until(("LOOP", "DO", "REPEAT"))
        cursor.next()
        step = _Loop(header, _steps(cursor))
        cursor.until(("END",))
    else:
        return cursor.until((";",))
    if not cursor.take("END"):
        raise Broken("a block lacks its END")
    cursor.until((";",))
    return step


def _leaves(step: Cursor) -> _Leaving:
    """Whether what follows is skipped. After MySQL's handler of errors, any of it may fail unnoticed."""
    if step.at("RETURN"):
        return "no" if step.peek(1) in ("NEXT", "QUERY") else "yes"
    is_handler = step.at("DECLARE") and step.has("HANDLER FOR") and not step.has("NOT FOUND")
    return "perhaps" if is_handler or step.at("LEAVE", "EXIT", "CONTINUE", "ITERATE") else "no"


def _assigned(steps: Iterable[_Step]) -> Iterator[str]:
    for step in steps:
        if isinstance(step, Cursor):
            yield from (name for name, _ in assignments(step))
        elif isinstance(step, _Loop):
            yield from _assigned([step.header, *step.steps])
        elif isinstance(step, _Scope):
            yield from _assigned([*step.steps, *(inner for _, handler in step.handlers for inner in handler)])
        else:
            yield from _assigned([inner for _, branch in step.branches for inner in branch])


class Block:
    def __init__(
        self, catalog: Catalog, run_statement: Callable[[str, bool], None], *, is_guarded: bool
    ) -> None:
        """`is_guarded`, which `run_statement` is told too, says that a handler is waiting for errors."""
        self._catalog, self._run_statement, self._is_guarded = catalog, run_statement, is_guarded
        self._has_left: _Leaving = "no"

    def run(self, body: Cursor) -> None:
        steps = _steps(body)
        body.finish()
        self._run(steps)

    def _run(self, steps: list[_Step]) -> None:
        for position, step in enumerate(steps):
            if self._has_left != "no":
                if self._has_left == "perhaps":
                    self._either([steps[position:], []])
                    self._has_left = "perhaps"
                return
            if isinstance(step, _Choice):
                self._choose(step)
            elif isinstance(step, _Loop):
                self._loop(step)
            elif isinstance(step, _Scope):
                self._enter(step)
            else:
                self._run_statement(step.text(), self._is_guarded)
                self._has_left = _leaves(step)

    def _either(self, branches: list[list[_Step]]) -> None:
        blocks = [Block(self._catalog, self._run_statement, is_guarded=False) for _ in branches]
        run_worst(self._catalog, [partial(b._run, steps) for b, steps in zip(blocks, branches, strict=True)])
        ends = {block._has_left for block in blocks}
        self._has_left = ends.pop() if len(ends) == 1 else "perhaps"

    def _loop(self, loop: _Loop) -> None:
        """It may run any number of times, so whatever it changes is in doubt."""
        before, names = self._catalog.snapshot(), list(_assigned([loop]))
        forget(names, self._catalog)
        self._run(loop.steps)
        forget(names, self._catalog)
        doubt_changes(self._catalog, before, "it runs in a loop")
        self._has_left = "no" if self._has_left == "no" else "perhaps"

    def _choose(self, choice: _Choice) -> None:
        possible = []
        for test, steps in [*choice.branches, (None, [])]:
            answer = True if test is None else decide(test, self._catalog)
            possible += [] if answer is False else [steps]
            if answer:
                break
        if len(possible) == 1:
            self._run(possible[0])
        else:
            self._either(possible)

    def _enter(self, scope: _Scope) -> None:
        if scope.handlers:
            self._handle(scope)
        else:
            self._run(scope.steps)
        # What it declared may have hidden a variable of the block around it.
        declarations = (s for s in scope.steps if isinstance(s, Cursor) and s.at("DECLARE", "LET"))
        forget(_assigned(declarations), self._catalog)

    def _handle(self, scope: _Scope) -> None:
        catalog, before, refusal = self._catalog, self._catalog.snapshot(), None
        was_guarded, self._is_guarded = self._is_guarded, True
        try:
            self._run(scope.steps)
        except Refused as error:
            refusal = error
        finally:
            self._is_guarded = was_guarded
        if refusal:
            wanted = {refusal.condition, *_ANY_ERROR}
            if (handler := next((steps for names, steps in scope.handlers if names & wanted), None)) is None:
                raise refusal
            # Snowflake's DDL has been committed already.
            if catalog.dialect != "snowflake":
                catalog.restore(before)
            forget(_assigned(scope.steps), catalog)
            self._run(handler)
        elif on_data := [
            steps for names, steps in scope.handlers if not all(map(_SCHEMA_ERROR.fullmatch, names))
        ]:
            catalog.restore(before)
            self._either([scope.steps, *on_data])


class _Outcome(NamedTuple):
    run: Callable[[], None]
    catalog: Catalog
    changed: set[_Path]


def run_worst(catalog: Catalog, branches: Sequence[Callable[[], None]]) -> None:
    """The database takes one of the branches. One that changes a table is worse than one that does not."""
    if len(branches) == 1:
        branches[0]()
        return
    before, outcomes = catalog.snapshot(), []
    for run in branches:
        _try(run, catalog)
        outcomes.append(_Outcome(run, catalog.snapshot(), _changed(before, catalog)))
        catalog.restore(before)
    changing = [outcome for outcome in outcomes if _has_effect(before, outcome.catalog)] or outcomes[:1]
    paths = set[_Path]().union(*(outcome.changed for outcome in changing))
    is_apart = len(paths) == sum(len(outcome.changed) for outcome in changing)
    worst = None if is_apart else _worst(changing, paths, before)
    first, *others = [worst] if worst else changing
    catalog.restore(first.catalog)
    for other in others:
        catalog.variables = dict(before.variables)
        _try(other.run, catalog)
    if not is_apart and not worst:
        for key in {key for key, _ in paths}:
            catalog.doubt_name(Name(key[1], key[0]), _NO_WORST)
        doubt_changes(catalog, before, _NO_WORST)
    for key, name in paths:
        if _is_repaired(before, catalog, key, name):
            catalog.doubt([catalog.tables[key]], _MAY_NOT_REPAIR)
    _keep_the_rest(catalog, before, [outcome.catalog for outcome in outcomes])


def _try(run: Callable[[], None], catalog: Catalog) -> None:
    was_guarded, catalog.is_under_guard = catalog.is_under_guard, True
    try:
        run()
    finally:
        catalog.is_under_guard = was_guarded


def _has_effect(before: Catalog, after: Catalog) -> bool:
    return (before.tables, before.types) != (after.tables, after.types) or _doubts(before) != _doubts(after)


def _doubts(catalog: Catalog) -> set[object]:
    held = {(key, doubt) for key, table in catalog.tables.items() for doubt in table.doubts}
    return {*held, *catalog.absent.items(), *catalog.unbounded}


def _columns(catalog: Catalog, key: Key) -> dict[str, Column]:
    table = catalog.tables.get(key)
    return {catalog.key(column.name): column for column in table.columns} if table else {}


def _changed(before: Catalog, after: Catalog) -> set[_Path]:
    paths = set()
    for key in before.tables.keys() | after.tables.keys():
        if before.tables.get(key) is not after.tables.get(key):
            old, new = _columns(before, key), _columns(after, key)
            paths |= {(key, name) for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    return paths


def _worst(outcomes: list[_Outcome], paths: set[_Path], before: Catalog) -> _Outcome | None:
    """The one that leaves each column no better than any other does, and hides no doubt of theirs."""

    def is_no_better(one: Catalog, other: Catalog, key: Key, name: str) -> bool:
        was, mine, theirs = (_columns(catalog, key).get(name) for catalog in (before, one, other))
        if mine is None or theirs is None:
            return mine is None
        is_kept_by_one_only = was is not None and mine.id == was.id != theirs.id
        is_narrower = _holds(theirs.type, mine.type, before)
        return is_narrower and mine.is_nullable >= theirs.is_nullable and not is_kept_by_one_only

    def covers(one: Catalog, other: Catalog) -> bool:
        has_the_rest = other.types in (one.types, before.types) and _doubts(other) <= _doubts(one)
        return has_the_rest and all(is_no_better(one, other, *path) for path in paths)

    return next((one for one in outcomes if all(covers(one.catalog, o.catalog) for o in outcomes)), None)


def _holds(wide: ColumnType, narrow: ColumnType, catalog: Catalog) -> bool:
    if wide == narrow or not (wide.text and narrow.text):
        return wide == narrow
    dialect = TYPE_DIALECTS[catalog.dialect]
    return keeps_every_value(*(parse_type(f"{t.text}{t.array_suffix}", dialect) for t in (narrow, wide)))


def _is_repaired(before: Catalog, after: Catalog, key: Key, name: str) -> bool:
    """Then the worse branch is the one that does nothing, and leaves the break."""
    was, now = (_columns(catalog, key).get(name) for catalog in (before, after))
    if now is None:
        return False
    if was is None:
        table = before.tables.get(key)
        return name.lower() in _lost_columns(table) if table else key in before.vacated
    return any(
        (not is_nullable and was.is_nullable and not now.is_nullable)
        or (not _holds(was.type, earlier, before) and _holds(now.type, earlier, before))
        for earlier, is_nullable in was.former_shapes
    )


def _lost_columns(table: Table) -> set[str]:
    renamed = (name for column in table.columns for name in column.former_names)
    return {name.lower() for name in (*table.dropped_columns, *renamed)}


def _keep_the_rest(catalog: Catalog, before: Catalog, outcomes: list[Catalog]) -> None:
    """What any branch defined may exist, and a variable has the value that any of them gave it."""
    for name in set[str]().union(*(outcome.variables for outcome in outcomes)):
        values = (value for outcome in outcomes for value in outcome.variables.get(name, [UNREAD]))
        catalog.variables[name] = tuple(dict.fromkeys(values))
    for outcome in outcomes:
        catalog.routines |= {
            n: texts for n, texts in outcome.routines.items() if texts != before.routines.get(n)
        }
        catalog.unique_indexes |= outcome.unique_indexes
        catalog.other_relations |= outcome.other_relations
        catalog.schemas |= outcome.schemas
        if outcome.search_path != before.search_path:
            catalog.search_path = outcome.search_path
            catalog.path_after_transaction = outcome.path_after_transaction
