"""Where a column is read, by file and line, for a change that no edit can undo."""

import re
from collections.abc import Collection, Iterator

from seawall.core.events import Event
from seawall.core.files import shown_path
from seawall.core.phrases import listed, shortened
from seawall.core.tables import LiveTable, TableAddress
from seawall.dbt_project.manifest import Node
from seawall.lineage.impact import Affected, find_affected
from seawall.respond.fix.code import Code, word
from seawall.respond.fix.readers import is_excepted, possible_readers
from seawall.respond.fix.tables import ChangedTable
from seawall.respond.fix.trial import Patch, Trial
from seawall.warehouse.base import Warehouse
from seawall.warehouse.catalog import read_tables

_STAR = re.compile(r"(?i)(?:select|distinct|[,.]|^)\s*\*")


def find_uses(
    trial: Trial,
    warehouse: Warehouse,
    table: ChangedTable,
    sources: list[Node],
    event: Event,
    excepted: Collection[str],
) -> list[str]:
    """Empty only if no model, test or metric would notice the change."""
    lineage, patch = trial.manifest, Patch()
    path = event.old_column_name or event.column_name or ""
    column = path.partition(".")[0] if path not in table.types else path
    affected = {
        each.unique_id: each
        for source in sources
        for each in find_affected(lineage, source["unique_id"], [path])
        if each.impact != "blocked" and each.kind != "exposure"
    }
    keys = {source["unique_id"] for source in sources}
    ready = [key for key, node in lineage.nodes.items() if is_excepted(node, excepted)]
    unlinked = [
        key for key in possible_readers(lineage, table, sources) if keys.isdisjoint(lineage.parents[key])
    ]
    users = [key for key, each in affected.items() if _notices(trial, warehouse, each, column, keys, event)]
    users += [key for key in unlinked if key not in users and _may_read(lineage.nodes[key], column)]
    users = [key for key in users if key not in (*ready, *lineage.downstream(ready))]

    lines, others = [], []
    for key in users:
        node = lineage.nodes[key]
        is_first = key in unlinked or affected[key].via not in users
        found = (
            list(_lines(trial, patch, node, word(column), column))
            if is_first or affected[key].names_column
            else []
        )
        found = found or (list(_lines(trial, patch, node, _STAR, column)) if is_first else [])
        lines += found or (
            [f"{shown_path(trial.path_of(node))}: {node['name']} may read it"] if is_first else []
        )
        others += [] if found or is_first or node["resource_type"] == "test" else [node["name"]]
    for source in sources if event.change_type == "column_drop" else ():
        settings = [
            source.get("loaded_at_field"),
            source.get("freshness"),
            source["config"].get("event_time"),
        ]
        if word(column).search(str(settings)):
            lines += _lines(trial, patch, source, re.compile(r"loaded_at_field|event_time|filter"), column)
    return [*dict.fromkeys(lines), *([f"Below these: {listed(others, 12)}"] if others else [])]


def _notices(
    trial: Trial, warehouse: Warehouse, each: Affected, column: str, sources: Collection[str], event: Event
) -> bool:
    lineage = trial.manifest
    node = lineage.nodes[each.unique_id]
    if each.kind == "test":
        # A dropped column takes its own tests along, where they are the project's to remove.
        is_its_own = (node.get("column_name") or "").strip(
            '"'
        ).lower() == column.lower() and each.via in sources
        return not (is_its_own and node["package_name"] == trial.project.name) and not (
            event.change_type == "type_change" and each.via in sources
        )
    if not lineage.is_model(each.unique_id) or each.all_rows or each.names_column:
        return True
    if word(column).search(Code(node.get("compiled_code") or node["raw_code"]).bare):
        return True
    if each.columns != [column.lower()]:
        return True
    readers = [
        lineage.nodes[key]["resource_type"]
        for key in lineage.downstream([each.unique_id])
        if each.unique_id in lineage.parents[key]
    ]
    if (
        node["config"].get("materialized") in ("view", "ephemeral")
        and "model" in readers
        and "exposure" not in readers
    ):
        return False
    # A macro that lists a parent's columns may pass the column on. What it built last says whether it does.
    address = TableAddress(node["database"], node["schema"], node["alias"])
    built = (
        read_tables(warehouse, [address])[address] if each.impact == "possible" and event.old_type else None
    )
    return not isinstance(built, LiveTable) or any(c.name.lower() == column.lower() for c in built.columns)


def _may_read(node: Node, column: str) -> bool:
    sql = Code(node.get("compiled_code") or "*").bare
    return bool(word(column).search(node["raw_code"] + " " + sql) or _STAR.search(sql))


def _lines(trial: Trial, patch: Patch, node: Node, pattern: re.Pattern[str], column: str) -> Iterator[str]:
    path = trial.path_of(node)
    text = patch.original(path).text
    code = Code(text)
    for found in pattern.finditer(text):
        at = found.end() - 1
        tag = next((tag[0] for tag in code.tags if tag.start() <= at < tag.end()), None)
        is_code = not tag.startswith("{#") if tag else code.bare[at] != " "
        line = text[text.rfind("\n", 0, at) + 1 :].partition("\n")[0]
        if is_code if path.suffix == ".sql" else word(column).search(line):
            yield f"{shown_path(path)}:{text.count(chr(10), 0, at) + 1}: {shortened(line.strip(), 100)}"
