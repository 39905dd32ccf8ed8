"""Which models depend on a source's column, and which source columns a model's column comes from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from seawall.core.errors import InputError, did_you_mean
from seawall.dbt_project.manifest import Manifest, read_manifest
from seawall.dbt_project.project import DbtProject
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
