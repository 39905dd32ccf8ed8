"""The columns of models that semantic models and metrics read."""

import json
import re
from collections.abc import Iterator, Mapping

from seawall.dbt_project.manifest import Node, parents_of
from seawall.lineage.usage import ANY_COLUMN, Ref
from seawall.lineage.words import words_in

_PARTS = ("entities", "dimensions", "measures")
_QUOTED_TEXT = re.compile(r"'[^']*'")
_LINKED_NAME = re.compile(r"""(?:Dimension|Entity)\(\s*\\?["'](\w+)""")
_METRIC_NAME = re.compile(r"""Metric\(\s*\\?["'](\w+)""")


class SemanticLayer:
    def __init__(self, nodes: Mapping[str, Node]) -> None:
        self._nodes = nodes
        self._models = [node for node in nodes.values() if node["resource_type"] == "semantic_model"]
        self._metrics = {n["name"]: key for key, n in nodes.items() if n["resource_type"] == "metric"}

    def inputs(self, key: str, passed: frozenset[str] = frozenset()) -> set[Ref]:
        """Every word of an expression counts as a column, so some name none."""
        node = self._nodes[key]
        if node["resource_type"] == "semantic_model":
            return set(_columns(node, None))
        settings, text = node.get("type_params") or {}, json.dumps(node)
        own = [self._nodes[p] for p in parents_of(node) if p.startswith("semantic_model.")]
        measures = {measure["name"] for measure in settings.get("input_measures") or ()}
        if aggregation := settings.get("metric_aggregation_params"):
            # In the spelling of dbt 2 and dbt-core 1.12, a simple metric is its own measure.
            measures = {node["name"]}
            itself = aggregation | {
                "name": node["name"],
                "expr": aggregation.get("expr") or settings.get("expr"),
            }
            own = [model | {"measures": [itself]} for model in own]
        conversion = settings.get("conversion_type_params") or {}
        linking = words_in([conversion.get("entity"), conversion.get("constant_properties")])
        found: set[Ref] = set()
        for model in own:
            used = [measure for measure in model.get("measures") or () if measure["name"] in measures]
            if not used:
                found |= {Ref(parent, ANY_COLUMN, False) for parent in parents_of(model)}
            names = measures | linking
            default_time = (model.get("defaults") or {}).get("agg_time_dimension")
            for measure in used:
                names.add(measure.get("agg_time_dimension") or default_time)
                names |= words_in(measure.get("non_additive_dimension"))
            found.update(_columns(model, names))
        for path in _LINKED_NAME.findall(text):
            names = set(path.split("__"))
            for model in self._models:
                entities = {entity["name"] for entity in model.get("entities") or ()}
                is_linked = bool(names & {*entities, model.get("primary_entity")})
                has_dimension = any(part["name"] in names for part in model.get("dimensions") or ())
                if model["unique_id"] in parents_of(node) or (
                    is_linked and (has_dimension or len(names & entities) > 1 or not own)
                ):
                    found.update(_columns(model, names))
        if conversion and not own:
            above = {p for metric in parents_of(node) for p in parents_of(self._nodes.get(metric, {}))}
            for model in (model for model in self._models if model["unique_id"] in above):
                found.update(_columns(model, linking))
        others = {parent for parent in parents_of(node) if parent.startswith("metric.")}
        others |= {self._metrics[name] for name in _METRIC_NAME.findall(text) if name in self._metrics}
        return found.union(*(self.inputs(other, passed | {key}) for other in others - passed - {key}))


def _columns(model: Node, names: set[str] | None) -> Iterator[Ref]:
    for part in (part for kind in _PARTS for part in model.get(kind) or ()):
        if names is None or part["name"] in names:
            for word in words_in(_QUOTED_TEXT.sub("", str(part.get("expr") or part["name"]))):
                if re.fullmatch(r"[^\W\d][\w $]*", word):
                    yield from (Ref(parent, word) for parent in parents_of(model))
