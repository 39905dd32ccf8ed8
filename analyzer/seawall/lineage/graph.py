"""Which models depend on a source's column, and which source columns a model's column comes from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from seawall.core.errors import InputError, did_you_mean
from seawall.lineage.artifacts import MODEL_TYPES, Artifacts, NoManifest, parents_of
from seawall.lineage.models import Analyser
from seawall.lineage.semantic import SemanticLayer
from seawall.lineage.usage import ANY_COLUMN, UNNAMED, Ref, Usage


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


class Lineage:
    def __init__(self, artifacts: Artifacts, source_columns: Mapping[str, Iterable[str]]) -> None:
        self.artifacts, self.nodes = artifacts, artifacts.nodes
        self._given_columns = {source_id: list(names) for source_id, names in source_columns.items()}
        self._analyser = Analyser(artifacts)
        self._usages: dict[str, Usage] = {}
        self.parents = {key: [p for p in parents_of(n) if p in self.nodes] for key, n in self.nodes.items()}
        self._children: dict[str, list[str]] = {key: [] for key in self.nodes}
        for key, parents in self.parents.items():
            for parent in parents:
                self._children[parent].append(key)
        try:
            self._place = {key: n for n, key in enumerate(TopologicalSorter(self.parents).static_order())}
        except CycleError as error:
            raise NoManifest(
                f"The models form a cycle: {', '.join(error.args[1])}. Remove one ref."
            ) from None

    @cached_property
    def semantic_layer(self) -> SemanticLayer:
        return SemanticLayer(self.nodes)

    @cached_property
    def metrics_and_below(self) -> list[str]:
        metrics = [key for key, node in self.nodes.items() if node["resource_type"] == "metric"]
        return [*metrics, *self.downstream(metrics)]

    def source_columns(self, source_id: str) -> list[str]:
        """In lower case, from the caller, dbt's catalog and the source's YAML. There may be more."""
        key = self.artifacts.sources.get(source_id, "")
        names = [*self._given_columns.get(source_id, ()), *self.artifacts.catalog_columns.get(key, ())]
        names += self.nodes.get(key, {}).get("columns") or ()
        return list(dict.fromkeys(name.strip('"`').lower() for name in names))

    def blocked(self, effects: Mapping[str, Effect]) -> dict[str, str]:
        """Models that do not use the column but cannot build once it is gone, each with a failing parent."""
        failing = {key for key, effect in effects.items() if effect.named is not None}
        found = {}
        for key in self.downstream(failing):
            if self.is_model(key) and (parents := failing.intersection(self.parents[key])):
                failing.add(key)
                if key not in effects:
                    found[key] = min(parents)
        return found

    def source_key(self, source_id: str) -> str:
        if source_id not in self.artifacts.sources:
            fix = did_you_mean(source_id, self.artifacts.sources) or " Run `dbt parse` if it is new."
            raise InputError(f"dbt's manifest has no source '{source_id}'.{fix}")
        return self.artifacts.sources[source_id]

    def is_model(self, key: str) -> bool:
        return self.nodes[key]["resource_type"] in MODEL_TYPES

    def downstream(self, keys: Iterable[str]) -> list[str]:
        """Nodes of every kind, parents first."""
        return self._reached(keys, self._children)

    def upstream(self, keys: Iterable[str]) -> list[str]:
        return self._reached(keys, self.parents)

    def _reached(self, keys: Iterable[str], edges: Mapping[str, list[str]]) -> list[str]:
        found: set[str] = set()
        waiting = list(keys)
        while waiting:
            new = set(edges[waiting.pop()]) - found
            found |= new
            waiting += new
        return sorted(found, key=self._place.__getitem__)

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
        source_ids = {unique_id: source_id for source_id, unique_id in self.artifacts.sources.items()}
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
                known = self.source_columns(source_ids.get(ref.parent, ""))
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


def load_lineage(project_root: Path, source_columns: Mapping[str, Iterable[str]] | None = None) -> Lineage:
    """Raises NoManifest. A model's SQL is read only when a question needs it."""
    return Lineage(Artifacts(project_root), source_columns or {})
