"""What depends on each source: from dbt's last manifest, or else from the project's text."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from seawall.core.errors import InputError
from seawall.core.files import read_file
from seawall.dbt_project.manifest import MODEL_TYPES, last_manifest, reached
from seawall.dbt_project.project import DbtProject
from seawall.yaml.reading import read_mapping

_NAME = r"""\s*(?:\w+\s*=\s*)?["']([^"']+)["']\s*"""
_SOURCE_CALL = re.compile(rf"\bsource\s*\({_NAME},{_NAME}\)")
_REF_CALL = re.compile(rf"""\bref\s*\((?:\s*["'][^"']+["']\s*,(?=\s*["']))?{_NAME}""")
_JINJA_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_TIER_1_SHARE = 0.1
_MANY_MODELS = 5

_Node = tuple[str, str]


class Dependents(NamedTuple):
    exposures: list[str]
    models: list[str]
    """With snapshots, at any distance."""
    is_complete: bool
    """False without dbt's word: the text does not show what a macro or a var reads."""


def find_dependents(project: DbtProject, source_ids: Collection[str]) -> dict[str, Dependents]:
    found = _in_manifest(project)
    if unknown := [source_id for source_id in source_ids if source_id not in found]:
        found |= _in_text(project, unknown)
    return {source_id: found[source_id] for source_id in source_ids}


def _in_manifest(project: DbtProject) -> dict[str, Dependents]:
    manifest = last_manifest(project)

    def dependents(key: str) -> Dependents:
        nodes = [manifest.nodes[child] for child in manifest.downstream([key])]
        exposures, models = (
            sorted(node["name"] for node in nodes if node["resource_type"] in types)
            for types in (("exposure",), MODEL_TYPES)
        )
        return Dependents(exposures, models, is_complete=True)

    return {source_id: dependents(key) for key, source_id in manifest.source_ids.items()}


def _in_text(project: DbtProject, source_ids: list[str]) -> dict[str, Dependents]:
    children: dict[_Node, set[_Node]] = defaultdict(set)
    for part in (project, *project.packages()):
        for node, text in _nodes(part):
            for call in _SOURCE_CALL.findall(text):
                children["source", ".".join(call)].add(node)
            for name in _REF_CALL.findall(text):
                children["model", name].add(node)

    def dependents(source_id: str) -> Dependents:
        nodes = reached([("source", source_id)], children)
        exposures, models = (sorted(n for k, n in nodes if k == kind) for kind in ("exposure", "model"))
        return Dependents(exposures, models, is_complete=False)

    return {source_id: dependents(source_id) for source_id in source_ids}


def suggest_tiers(dependents: dict[str, Dependents]) -> dict[str, int]:
    """Tier 1 pages someone, so it is suggested for a tenth of the sources at most, or for one."""
    weights = {source_id: (len(d.exposures), len(d.models)) for source_id, d in dependents.items()}
    heaviest = sorted(weights, key=weights.__getitem__, reverse=True)
    candidates = set(heaviest[: max(1, int(len(weights) * _TIER_1_SHARE))])

    def tier(source_id: str) -> int:
        exposures, models = weights[source_id]
        if source_id in candidates and (exposures or models >= _MANY_MODELS):
            return 1
        return 2 if exposures or models > 1 else 3

    return {source_id: tier(source_id) for source_id in weights}


def _nodes(project: DbtProject) -> Iterator[tuple[_Node, str]]:
    for file in (file for folder in project.model_folders() for file in folder.rglob("*")):
        # A file that cannot be read only weakens a suggestion.
        with suppress(InputError):
            yield from _nodes_in(file)


def _nodes_in(file: Path) -> Iterator[tuple[_Node, str]]:
    if file.suffix in (".sql", ".py"):
        yield ("model", file.stem), _JINJA_COMMENT.sub("", read_file(file).text)
    elif file.suffix in (".yml", ".yaml") and re.search("exposures|snapshots", read_file(file).text):
        document = read_mapping(file)
        for section, kind, key in (
            ("exposures", "exposure", "depends_on"),
            ("snapshots", "model", "relation"),
        ):
            for item in items if isinstance(items := document.get(section), list) else []:
                if isinstance(item, dict) and (calls := item.get(key)):
                    text = " ".join(map(str, calls)) if isinstance(calls, list) else str(calls)
                    yield (kind, str(item.get("name"))), text
