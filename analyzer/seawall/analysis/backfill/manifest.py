"""What dbt's last manifest.json says of a source and the models that read it."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from graphlib import TopologicalSorter

from seawall.contracts.dbt_project import DbtProject
from seawall.core.errors import InputError
from seawall.lineage.artifacts import MODEL_TYPES, Node, load_manifest, parents_of, sources_by_id


@dataclass(frozen=True)
class Manifest:
    nodes: dict[str, Node]
    """Models and snapshots, by unique id."""
    sources: dict[str, Node]
    """By Seawall's source id."""
    macro_calls: dict[str, list[str]] = field(default_factory=dict)
    """By a macro's unique id, those of the macros that it calls."""

    def callers_of(self, macro_id: str) -> set[str]:
        """The macro, and those that call it through any number of others."""
        found = {macro_id}
        while more := {key for key, calls in self.macro_calls.items() if found.intersection(calls)} - found:
            found |= more
        return found

    def downstream_of(self, source_id: str, held: Collection[str] = ()) -> list[Node] | None:
        """Parents before their children. None for a source that this manifest does not have.

        `held` names models that the pause held. They may read the table by a route that dbt does not know.
        """
        if (source := self.sources.get(source_id)) is None:
            return None
        reached, found = {source["unique_id"]}, []
        graph = {unique_id: parents_of(node) for unique_id, node in self.nodes.items()}
        for unique_id in TopologicalSorter(graph).static_order():
            is_held = unique_id in graph and self.nodes[unique_id]["name"] in held
            if is_held or reached.intersection(graph.get(unique_id, ())):
                reached.add(unique_id)
                found.append(self.nodes[unique_id])
        return found

    def unlinked(self, source_id: str, nodes: list[Node]) -> list[Node]:
        """Those that dbt's selector for the source's descendants would miss."""
        linked = {node["unique_id"] for node in self.downstream_of(source_id) or ()}
        return [node for node in nodes if node["unique_id"] not in linked]

    def model(self, name: str) -> Node | None:
        named = [node for node in self.nodes.values() if node["name"].lower() == name.lower()]
        named.sort(
            key=lambda n: (n["package_name"] == "seawall", n.get("version") != n.get("latest_version"))
        )
        return named[0] if named else None

    def without_places(self) -> "Manifest":
        """For a manifest of another target, whose relations must not be mistaken for this one's."""
        nodes = {key: node | {"relation_name": node["alias"]} for key, node in self.nodes.items()}
        return replace(self, nodes=nodes)

    def is_of_target(self, events_relation: str) -> bool:
        """A manifest does not name its target, but it shows where that target keeps Seawall's views."""
        return bool(self.nodes.get("model.seawall.drift_events", {}).get("relation_name") == events_relation)


def read_manifest(project: DbtProject) -> Manifest:
    """Empty if there is none, or dbt is halfway through writing it."""
    try:
        content = load_manifest(project)
        nodes = {key: node for key, node in content["nodes"].items() if node["resource_type"] in MODEL_TYPES}
        sources = sources_by_id(content, project.settings.get("name"))
        calls = {key: macro["depends_on"]["macros"] for key, macro in content.get("macros", {}).items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, InputError):
        return Manifest({}, {})
    return Manifest(nodes, sources, calls)
