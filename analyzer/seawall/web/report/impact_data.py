"""The dbt graph below the sources, and the part of it that an event's columns reach."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from seawall.analysis.remaps import Remap
from seawall.core.errors import InputError
from seawall.core.events import Event
from seawall.lineage.graph import Lineage, load_lineage
from seawall.lineage.impact import display_name, find_affected, owner_of
from seawall.lineage.subjects import subject_of_event
from seawall.web.report.reading import Report
from seawall.wording.phrases import grouped, listed

# Nodes that tracing may visit for one report, which bounds both its time and the file's size.
_TRACING_BUDGET = 40_000
_NODES_SCANNED_PER_VISIT = 50
_COLUMNS_SHOWN = 6

Reached = tuple[tuple[int, str, str], ...]
"""Each node's number, how surely it is reached, and what changes in it."""
Traced = tuple[Reached, int] | str
"""With the count of tests; or `table` for a change to all of it; or `untraced`."""


class Impacts:
    """Ask for the events that matter most first: the later ones may go untraced."""

    def __init__(self, report: Report) -> None:
        self._lineage: Lineage | None = None
        self.problem: str | None = None
        try:
            self._lineage = load_lineage(report.project_dir)
        except InputError as error:
            self.problem = str(error)
        self._keys = _drawn_nodes(self._lineage) if self._lineage else []
        self._numbers = {key: number for number, key in enumerate(self._keys)}
        self._remaps = grouped(report.remaps, lambda remap: remap.source_id)
        self._traced: dict[tuple[str, ...], Traced] = {}
        self._budget = _TRACING_BUDGET

    def node_of(self, source_id: str) -> int | None:
        return (
            self._numbers.get(self._lineage.artifacts.sources.get(source_id, "")) if self._lineage else None
        )

    def description_of(self, source_id: str) -> str | None:
        number = self.node_of(source_id)
        if self._lineage is None or number is None:
            return None
        return self._lineage.nodes[self._keys[number]].get("description")

    def nodes(self) -> list[list[Any]]:
        """Parents come first."""
        if (lineage := self._lineage) is None:
            return []
        tests = (key for key, node in lineage.nodes.items() if node["resource_type"] == "test")
        test_counts = Counter(lineage.nodes[key].get("attached_node") for key in tests)
        return [
            [
                display_name(lineage.nodes[key]),
                lineage.nodes[key]["resource_type"].replace("_", " "),
                owner_of(lineage, lineage.nodes[key]),
                [self._numbers[parent] for parent in lineage.parents[key] if parent in self._numbers],
                test_counts[key],
            ]
            for key in self._keys
        ]

    def of(self, event: Event) -> Traced:
        if self._lineage is None or self.node_of(event.source_id) is None:
            return "untraced"
        start, columns = subject_of_event(self._lineage, event)
        if columns is None:
            return "table"
        subject = (start, *columns)
        if subject not in self._traced:
            remaps = self._remaps.get(event.source_id, [])
            self._traced[subject] = self._trace(self._lineage, start, _with_former_names(columns, remaps))
        return self._traced[subject]

    def _trace(self, lineage: Lineage, start: str, columns: list[str]) -> Traced:
        if self._budget <= 0:
            return "untraced"
        below = lineage.downstream([start])
        if not below:
            return (), 0
        self._budget -= len(below) + len(lineage.nodes) // _NODES_SCANNED_PER_VISIT
        affected = find_affected(lineage, start, columns)
        reached = tuple(
            (
                self._numbers[row.unique_id],
                row.impact,
                "; ".join(filter(None, (listed(row.columns, _COLUMNS_SHOWN), "all rows" * row.all_rows))),
            )
            for row in affected
            if row.unique_id in self._numbers
        )
        return reached, sum(row.kind == "test" for row in affected)


def _drawn_nodes(lineage: Lineage) -> list[str]:
    sources = list(lineage.artifacts.sources.values())
    below = ((key, lineage.nodes[key]) for key in lineage.downstream(sources))
    return sources + [
        key
        for key, node in below
        if node["resource_type"] not in ("test", "analysis") and node["package_name"] != "seawall"
    ]


def _with_former_names(columns: list[str], remaps: Sequence[Remap]) -> list[str]:
    changed = {column.lower() for column in columns}
    return columns + [remap.old_name for remap in remaps if remap.new_name.lower() in changed]
