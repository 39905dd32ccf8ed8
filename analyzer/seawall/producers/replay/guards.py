"""A guard that cannot be decided: each branch is replayed, and the schema goes on from the worst."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from seawall.core.types import keeps_every_value, parse_type
from seawall.producers.replay.catalog import Catalog, Key
from seawall.producers.replay.model import UNREAD, Column, ColumnType, Table
from seawall.producers.replay.session import doubt_changes
from seawall.producers.replay.tokens import Name
from seawall.producers.replay.type_names import TYPE_DIALECTS

_Path = tuple[Key, str]
"""A table, and one of its columns."""
_NO_WORST = "its branches change one column in ways that cannot be ranked"
_MAY_NOT_REPAIR = "it undoes an earlier break, but only under a condition that the schema does not decide"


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
