"""Asks the warehouse which columns a query gives, on the tables as they were and as they are.

No row is read.
"""

import re
from collections.abc import Sequence

from seawall.core.tables import Column
from seawall.dbt_project.manifest import Manifest, Node
from seawall.respond.fix.code import Code, Edit, Span, edited, written_name
from seawall.respond.fix.fixes import Fix
from seawall.respond.fix.readers import Reader
from seawall.warehouse.base import QueryFailed, Warehouse

_STEP = "seawall_step_"


class Describer:
    def __init__(self, warehouse: Warehouse, manifest: Manifest, fixes: Sequence[Fix]) -> None:
        """`manifest` is from before the patch."""
        self.warehouse, self._manifest = warehouse, manifest
        self._fixes = [fix for fix in fixes if fix.sources]

    def columns(self, key: str, sql: str, patched: Sequence[Fix] = ()) -> list[Column]:
        """Of a node's SQL. Only the tables of `patched` are as they are now. Raises `QueryFailed`."""
        steps: list[str] = []
        views: list[tuple[Node, str]] = []

        def step(query: str) -> str:
            steps.append(f"{_STEP}{len(steps)} as (\n{query}\n)")
            return f"{_STEP}{len(steps) - 1}"

        def reading(own_key: str, query: str, now: Sequence[Fix]) -> str:
            named = (fix for fix in self._fixes if written_name(fix.sources[0]).search(query))
            tables = [(fix.sources[0], step(_table_for(own_key, fix, fix in now))) for fix in named]
            return self._with_steps(query, tables + views)

        # A view above the node may be broken by now, so its query runs on the old columns in its place.
        for view in views_above(self._manifest, self._fixes, key):
            if compiled := view.get("compiled_code"):
                views.append((view, step(reading(view["unique_id"], compiled, ()))))
        query = f"select * from (\n{reading(key, sql, patched).strip().removesuffix(';')}\n) as model limit 0"
        return self.warehouse.result_columns(f"with {', '.join(steps)}\n{query}" if steps else query)

    def _with_steps(self, sql: str, steps: Sequence[tuple[Node, str]]) -> str:
        code, edits = Code(sql), []
        for node, step in steps:
            for found in written_name(node).finditer(sql):
                name = found[1] or self.warehouse.syntax.name(node["name"])
                table = step if code.has_alias(Span(*found.span())) else f"{step} as {name}"
                edits.append(Edit(*found.span(), name if sql.startswith(".", found.end()) else table))
        return edited(sql, edits)


def views_above(manifest: Manifest, fixes: Sequence[Fix], key: str) -> list[Node]:
    """Those between a changed table and the node, parents first."""
    below = set(manifest.downstream(key for fix in fixes for key in fix.source_keys))
    above = (manifest.nodes[each] for each in manifest.upstream([key]) if each in below)
    return [node for node in above if node["config"].get("materialized") == "view"]


def _table_for(key: str, fix: Fix, is_now: bool) -> str:
    """A query for the table as one node gets it."""
    reader = next((each for each in fix.readers if each.node["unique_id"] == key), None)
    shape = reader.shape if reader else fix.table.shape
    items = (shape.with_changes(()) if is_now else shape).earlier_list()
    return f"select {', '.join(items + _remapped(reader, fix))} from {fix.table.relation}"


def _remapped(reader: Reader | None, fix: Fix) -> list[str]:
    """`seawall.source()` also gives each remapped column under its old name."""
    if reader is None or not reader.is_shielded:
        return []
    shape, latest = reader.shape, {change.old: change.new for change in fix.table.shape.changes}
    known = {*shape.columns, *(change.old for change in shape.changes)}
    remaps = (remap for remap in fix.table.remaps if remap.old_name not in known)
    return [f"{shape.name(latest.get(r.new_name, r.new_name))} as {shape.name(r.old_name)}" for r in remaps]


def failure_of(error: QueryFailed) -> str:
    return re.sub(rf"{_STEP}\d+", "the table", error.reason)
