"""Which models and metrics depend on a source's column, and which source columns a model's comes from."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from seawall.core.errors import InputError, did_you_mean
from seawall.dbt_project.manifest import Manifest, Node, parents_of, read_manifest
from seawall.dbt_project.project import DbtProject
from seawall.lineage.models import Analyser
from seawall.lineage.usage import ANY_COLUMN, UNNAMED, Ref, Usage, words_in

_PARTS = ("entities", "dimensions", "measures")
_QUOTED_TEXT = re.compile(r"'[^']*'")
_LINKED_NAME = re.compile(r"""(?:Dimension|Entity)\(\s*\\?["'](\w+)""")
_METRIC_NAME = re.compile(r"""Metric\(\s*\\?["'](\w+)""")


@dataclass
class Effect:
    """What a change does to one node. Each flag is True if certain, False if possible and None if not so."""

    columns: dict[str, bool] = field(default_factory=dict)
    rows: bool | None = None
    named: bool | None = None
    """It names the column, so a drop or a rename makes it fail."""
    via: str | None = None
    """The parent through which the change reaches it."""

    @property
    def is_certain(self) -> bool | None:
        return strongest([self.rows, self.named, *self.columns.values()])

    def on(self, ref: Ref) -> bool | None:
        found = strongest(self.columns.values()) if ref.column == ANY_COLUMN else self.columns.get(ref.column)
        return found and ref.is_sure


def strongest(flags: Iterable[bool | None]) -> bool | None:
    return max((flag for flag in flags if flag is not None), default=None)


class SemanticLayer:
    """The columns of models that semantic models and metrics read."""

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
            # In dbt 2 and dbt-core 1.12, a simple metric is its own measure.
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


class Lineage(Manifest):
    """A manifest that also follows columns. A model's SQL is read only when a question needs it."""

    def __init__(self, project: DbtProject, content: dict[str, Any], written_at: float = 0) -> None:
        super().__init__(project, content, written_at)
        self.promised_columns: Mapping[str, Iterable[str]] = {}
        """By source, for a caller that knows the contracts."""
        self._analyser = Analyser(self)
        self._usages: dict[str, Usage] = {}

    @cached_property
    def semantic_layer(self) -> SemanticLayer:
        return SemanticLayer(self.nodes)

    @cached_property
    def metrics_and_below(self) -> list[str]:
        metrics = [key for key, node in self.nodes.items() if node["resource_type"] == "metric"]
        return [*metrics, *self.downstream(metrics)]

    def source_columns(self, source_id: str) -> list[str]:
        """In lower case, from the caller, dbt's catalog and the source's YAML. There may be more."""
        key = self.sources.get(source_id, {}).get("unique_id", "")
        names = [*self.promised_columns.get(source_id, ()), *self.catalog_columns.get(key, ())]
        names += self.nodes.get(key, {}).get("columns") or ()
        return list(dict.fromkeys(name.strip('"`').lower() for name in names))

    def source_key(self, source_id: str) -> str:
        if source_id not in self.sources:
            fix = did_you_mean(source_id, self.sources) or " Run `dbt parse` if it is new."
            raise InputError(f"dbt's manifest has no source '{source_id}'.{fix}")
        return str(self.sources[source_id]["unique_id"])

    def usages(self, keys: list[str]) -> Mapping[str, Usage]:
        """Has at least these models or tests, and every model above them."""
        if missing := [key for key in keys if key not in self._usages]:
            above = filter(self.is_model, self.upstream(missing))
            for key in sorted({*above, *missing} - self._usages.keys(), key=self._place.__getitem__):
                self._usages[key] = self._analyser.usage(self.nodes[key], self._usages)
            self._analyser.save()
        return self._usages

    def trace(self, start: str, columns: Iterable[str] | None) -> dict[str, Effect]:
        """The start and the models that a change to its columns reaches. None stands for the whole table."""
        if columns is None:
            effects = {start: Effect(rows=True)}
        else:
            # A nested field is read through the columns that hold it.
            paths = [name.lower().split(".") for name in columns]
            effects = {start: Effect({".".join(p[: n + 1]): True for p in paths for n in range(len(p))})}
        models = list(filter(self.is_model, self.downstream([start])))
        usages = {} if columns is None else self.usages(models)
        for key in models:
            if effect := self.effect_on(key, usages.get(key, Usage()), effects):
                effects[key] = effect
        return effects

    def effect_on(self, key: str, usage: Usage, effects: Mapping[str, Effect]) -> Effect | None:
        best = None
        total = Effect()
        for parent in self.parents[key]:
            if (above := effects.get(parent)) is None:
                continue
            # An ephemeral model's SQL is part of its child's.
            is_inlined = (self.nodes[parent].get("config") or {}).get("materialized") == "ephemeral"
            rows = strongest([above.rows, *(above.on(r) for r in usage.rows if r.parent == parent)])
            named = strongest(above.on(ref) for ref in usage.named if ref.parent == parent)
            named = strongest([named, above.named if is_inlined else None])
            flags = [rows, named]
            for name in (*usage.outputs, *(name for name in above.columns if name not in usage.outputs)):
                flag = strongest(above.on(ref) for ref in usage.inputs_of(name) if ref.parent == parent)
                if flag is not None:
                    total.columns[name] = flag or total.columns.get(name, False)
                    flags.append(flag)
            total.rows, total.named = strongest([total.rows, rows]), strongest([total.named, named])
            if (flag := strongest(flags)) is not None and (best is None or flag > best):
                best, total.via = flag, parent
        return total if total.via else None

    def origins(self, key: str, column: str) -> dict[tuple[str, str, bool], bool]:
        """Whether each (source or seed, column, decides only the rows) certainly feeds this column."""
        usages = self.usages([key]) if self.is_model(key) else {}
        found: dict[tuple[str, str, bool], bool] = {}
        waiting = [(Ref(key, column.lower()), False)]
        for model in filter(self.is_model, (key, *self.upstream([key]))):
            waiting += [(ref, True) for ref in usages[model].rows]
        seen = set(waiting)
        while waiting:
            ref, is_rows = waiting.pop()
            if ref.parent not in self.nodes:
                continue
            if not self.is_model(ref.parent):
                known = self.source_columns(self.source_ids.get(ref.parent, ""))
                if ref.is_sure or ref.column in (ANY_COLUMN, *known) or not known:
                    is_sure = ref.is_sure and (ref.column in (ANY_COLUMN, *known) or not known)
                    place = (ref.parent, ref.column, is_rows)
                    found[place] = is_sure or found.get(place, False)
                continue
            usage = usages[ref.parent]
            names = [ref.column, *(usage.outputs if ref.column == ANY_COLUMN else ())]
            for above in (above for name in names for above in usage.inputs_of(name)):
                step = (above._replace(is_sure=above.is_sure and ref.is_sure), is_rows)
                if step not in seen:
                    seen.add(step)
                    waiting.append(step)
        return {place: is_sure for place, is_sure in found.items() if not place[1].startswith(UNNAMED)}


def load_lineage(project_dir: Path | None) -> Lineage:
    """Raises `NoManifest`."""
    return read_manifest(DbtProject.find(project_dir), Lineage)
