"""Replays statements in order, and gives the schema that they leave."""

from collections.abc import Iterable

from seawall.producers.catalog_tables import produced_columns
from seawall.producers.produced import ProducedColumn, ProducedSchema, ProducedTable, Unverified
from seawall.producers.replay.catalog import TEMPORARY, Catalog
from seawall.producers.replay.definitions import type_text
from seawall.producers.replay.model import Doubt, Table
from seawall.producers.replay.running import Runner
from seawall.producers.replay.type_names import TYPE_DIALECTS
from seawall.producers.replay.views import rebind_views
from seawall.producers.statements import Statement


def replay(statements: Iterable[Statement], dialect: str) -> ProducedSchema:
    catalog = Catalog(dialect)
    runner = Runner(catalog)
    order: dict[Statement, int] = {}
    for statement in statements:
        if statement.place.path != catalog.place.path:
            runner.session.open_file()
        order.setdefault(statement, len(order))
        catalog.statement = statement
        runner.run(statement.text)
    rebind_views(catalog)
    tables = [table for table in catalog.tables.values() if table.schema != TEMPORARY]
    tables.sort(key=lambda table: table.id)
    present = {table.name.lower() for table in tables}
    return ProducedSchema(
        TYPE_DIALECTS[dialect],
        tuple(_produced(table, catalog) for table in tables),
        {name: place for name, place in catalog.dropped.items() if name not in present},
        _unverified(catalog, tables, order),
    )


def _produced(table: Table, catalog: Catalog) -> ProducedTable:
    columns = []
    for column in table.columns:
        text = type_text(column.type, catalog)
        is_nullable = None if table.kind == "view" else catalog.allows_null(column)
        columns.append(ProducedColumn(column.name, text, is_nullable, column.place, column.former_names))
        if text and "(" in text:
            whole = [columns[-1].as_column()]
            columns += produced_columns(whole, TYPE_DIALECTS[catalog.dialect], column.place)[1:]
    dropped = dict(table.dropped_columns)
    return ProducedTable(
        table.name, table.schema, tuple(columns), table.place, table.former_names, dropped, table.primary_key
    )


def _unverified(catalog: Catalog, tables: list[Table], order: dict[Statement, int]) -> tuple[Unverified, ...]:
    """One for each statement, with its first reason."""
    doubted: list[tuple[Doubt, str | None]] = [(doubt, None) for doubt in catalog.unbounded]
    doubted += [(doubt, table.name.lower()) for table in tables for doubt in table.doubts]
    doubted += [(doubt, name) for name, doubts in catalog.absent.items() for doubt in doubts]
    broken = {doubt.statement for doubt in catalog.unbounded if doubt.is_broken}
    reasons: dict[Statement, str] = {}
    names: dict[Statement, set[str | None]] = {}
    for (statement, reason, _), name in doubted:
        reasons.setdefault(statement, reason)
        names.setdefault(statement, set()).add(name)
    return tuple(
        Unverified(
            statement.place,
            statement.text,
            reasons[statement],
            None if None in names[statement] else frozenset(filter(None, names[statement])),
            statement.waiver,
            is_broken=statement in broken,
        )
        for statement in sorted(reasons, key=lambda statement: order.get(statement, len(order)))
    )
