"""Asks the warehouse which columns a query gives, on a table as it was and as it is. It reads no rows."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from seawall.core.tables import Column
from seawall.dbt_project.manifest import Manifest, Node
from seawall.respond.fix.code import Code, Edit, Span, edited, word, written_name
from seawall.respond.fix.readers import Reader
from seawall.respond.fix.shape import Shape
from seawall.respond.fix.tables import ChangedTable
from seawall.warehouse.base import QueryFailed, Warehouse


class Table(NamedTuple):
    changed: ChangedTable
    source: Node


class Prover:
    def __init__(self, warehouse: Warehouse, manifest: Manifest, tables: Sequence[Table]) -> None:
        """`manifest` is from before the patch."""
        self.warehouse, self.manifest, self.tables = warehouse, manifest, tables

    def columns_before(self, node: Node, readers: Mapping[str, Reader]) -> list[Column]:
        """`readers` has how this node reads each table, by source id. Raises `QueryFailed`."""
        queries = {}
        for changed, source in self.tables:
            reader = readers.get(changed.source_id)
            shape = reader.shape if reader else changed.shape
            queries[source["unique_id"]] = _with_remaps(shape.as_it_was(changed.relation), reader, changed)
        return self._columns(node["unique_id"], node["compiled_code"], queries)

    def columns_after(
        self, key: str, sql: str, readers: Mapping[str, Reader], fixed: Sequence[str]
    ) -> list[Column]:
        """A table that this patch leaves alone still has its old columns here."""
        queries = {}
        for changed, source in self.tables:
            reader = readers.get(changed.source_id)
            shape = reader.shape if reader else changed.shape
            now = (shape.with_changes(()) if changed.source_id in fixed else shape).as_it_was(
                changed.relation
            )
            queries[source["unique_id"]] = _with_remaps(now, reader, changed)
        return self._columns(key, sql, queries)

    def _columns(self, key: str, sql: str, tables: Mapping[str, str]) -> list[Column]:
        """A view above the node may be broken by now, so its query is run on the old columns in its place."""
        manifest, steps = self.manifest, list[str]()
        names: list[tuple[Node, str]] = []

        def add_step(node: Node, query: str) -> None:
            steps.append(f"seawall_{len(steps)} as (\n{query}\n)")
            names.append((node, f"seawall_{len(steps) - 1}"))

        for source_key, query in tables.items():
            add_step(manifest.nodes[source_key], query)
        old_names = [(node, name) for node, name in names]
        for view in views_between(manifest, list(tables), key):
            if compiled := manifest.nodes[view].get("compiled_code"):
                if len(names) == len(tables):
                    for index, (changed, source) in enumerate(self.tables):
                        steps.append(f"seawall_was_{index} as ({changed.shape.as_it_was(changed.relation)})")
                        old_names[index] = (source, f"seawall_was_{index}")
                add_step(manifest.nodes[view], self._reading(compiled, old_names + names[len(tables) :]))
        query = f"select * from (\n{self._reading(sql, names).strip().removesuffix(';')}\n) as model limit 0"
        return self.warehouse.result_columns(f"with {', '.join(steps)}\n{query}")

    def _reading(self, sql: str, names: Sequence[tuple[Node, str]]) -> str:
        code, edits = Code(sql, has_jinja=False), []
        for node, name in names:
            for found in written_name(node).finditer(sql):
                alias = found[1] or self.warehouse.syntax.name(node["name"])
                if sql.startswith(".", found.end()):
                    edits.append(Edit(*found.span(), alias))
                else:
                    edits.append(
                        Edit(
                            *found.span(),
                            name if code.has_alias(Span(*found.span())) else f"{name} as {alias}",
                        )
                    )
        return edited(sql, edits)


def views_between(manifest: Manifest, sources: list[str], key: str) -> list[str]:
    """Parents first."""
    below = set(manifest.downstream(sources))
    above = manifest.upstream([key]) if key in manifest.nodes else []
    return [k for k in above if k in below and manifest.nodes[k]["config"].get("materialized") == "view"]


def _with_remaps(query: str, reader: Reader | None, table: ChangedTable) -> str:
    """`seawall.source()` also gives each remapped column under its old name."""
    if reader is None or not reader.is_shielded:
        return query
    name, known = reader.shape.name, {*reader.shape.columns, *(change.old for change in reader.shape.changes)}
    latest = {change.old: change.new for change in table.shape.changes}
    extra = [
        f", {name(latest.get(remap.new_name, remap.new_name))} as {name(remap.old_name)}"
        for remap in table.remaps
        if remap.old_name not in known
    ]
    head, _, relation = query.rpartition(f" from {table.relation}")
    return f"{head}{''.join(extra)} from {table.relation}{relation}"


def difference(before: Sequence[Column], after: Sequence[Column]) -> str | None:
    for old, new in zip(before, after, strict=False):
        if old.name != new.name:
            return f"would give {new.name} in place of {old.name}"
        if old.data_type != new.data_type:
            return f"would give {old.name} another type"
    return None if len(before) == len(after) else f"would have {len(after)} columns, and had {len(before)}"


def without_followed(shape: Shape, code: Code) -> Shape:
    """For a query that fails on the old columns: someone has edited it for the new names in it."""
    return shape.with_changes(
        change
        for change in shape.changes
        if change.old.lower() == change.new.lower() or not word(change.new).search(code.bare + code.jinja)
    )


def failure_of(error: QueryFailed) -> str:
    return re.sub(r"seawall_(was_)?\d+", "the table", error.reason)
