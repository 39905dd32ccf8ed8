"""For the sources with `pause_scope: readers`: who reads each column, and what that knowledge rests on."""

import json
from collections.abc import Collection
from itertools import chain
from typing import Any

from seawall.contracts.dbt_project import DbtProject
from seawall.lineage.artifacts import Artifacts, Node, NoManifest
from seawall.lineage.graph import Lineage, load_lineage
from seawall.lineage.rendering import render
from seawall.lineage.usage import ANY_COLUMN
from seawall.pause_scope.fingerprints import Fingerprints
from seawall.warehouse.yaml_files import read_mapping

PROOF_FORMAT = 1
_UNNAMED_COLUMN = "seawall_column_that_no_model_names"


class NoProof(Exception):
    """The manifest cannot be used. The message says why."""


def prove_readers(project: DbtProject, source_ids: Collection[str]) -> dict[str, Any]:
    try:
        return _prove(project, load_lineage(project.root), source_ids)
    except NoManifest:
        raise NoProof("manifest.json is missing or cannot be used") from None


def _prove(project: DbtProject, lineage: Lineage, source_ids: Collection[str]) -> dict[str, Any]:
    artifacts, nodes = lineage.artifacts, lineage.nodes
    # A source that is disabled, or that is no dbt source, has no models to spare.
    starts = {each: artifacts.sources[each] for each in source_ids if each in artifacts.sources}
    downstream = list(filter(lineage.is_model, lineage.downstream(starts.values())))
    involved = sorted({*downstream, *filter(lineage.is_model, lineage.upstream(downstream))})
    tables = {
        (nodes[key].get("identifier") or nodes[key]["alias"]).lower()
        for key in (*starts.values(), *downstream)
    }
    prints = Fingerprints(artifacts, _project_vars(project), _cli_vars(artifacts))
    proofs = {key: prints.of_model(nodes[key], tables) for key in involved}

    macros = [macro for name in prints.macros for macro in prints.own_macros(name)]
    _require_fresh(project, artifacts, [*(nodes[key] for key in involved), *macros], bool(prints.variables))
    unsteady = []
    for key in involved:
        if render(nodes[key], [nodes[parent] for parent in lineage.parents[key]]) is None:
            if "doubt" in proofs[key]:
                unsteady.append(key)
            elif not nodes[key].get("compiled_code"):
                raise NoProof(f"manifest.json has no compiled SQL for {nodes[key]['name']}")
    # Their SQL may differ from one compile to the next, and they are held anyway.
    left_out = {*unsteady, *lineage.downstream(unsteady)}
    return {
        "format": PROOF_FORMAT,
        "adapter": artifacts.dialect,
        "sources": {source_id: _readers(lineage, source_id, left_out) for source_id in starts},
        "models": proofs,
        "macros": prints.macros,
        "vars": prints.variables,
    }


def _readers(lineage: Lineage, source_id: str, left_out: set[str]) -> dict[str, Any]:
    """By the columns that the SQL names: a list of the table's could be incomplete, or another target's."""
    source = lineage.source_key(source_id)
    models = [key for key in lineage.downstream([source]) if lineage.is_model(key) and key not in left_out]
    usages = lineage.usages(models)
    named: set[str] = set()
    for usage in (usages[key] for key in models):
        refs = chain(usage.rows, usage.named, *usage.outputs.values())
        named |= {ref.column for ref in refs if ref.parent == source}
        named |= {name for star in usage.stars if star.parent == source for name in star.excluded}

    def readers_of(column: str) -> dict[str, str]:
        found = lineage.readers(source_id, column)
        # What is below a reader is held with it, and need not be listed.
        return {
            key: certainty
            for key, certainty in found.items()
            if key not in left_out
            and not any(found.get(parent) in (certainty, "certain") for parent in lineage.parents[key])
        }

    return {
        "columns": {name: readers_of(name) for name in named - {ANY_COLUMN}},
        "other_columns": readers_of(_UNNAMED_COLUMN),
    }


def _project_vars(project: DbtProject) -> dict[str, Any]:
    file = project.root / "vars.yml"
    in_file = read_mapping(file).get("vars") if file.is_file() else None
    return dict(in_file or project.settings.get("vars") or {})


def _cli_vars(artifacts: Artifacts) -> list[str] | None:
    try:
        results, manifest = (
            json.loads((artifacts.target / name).read_bytes())
            for name in ("run_results.json", "manifest.json")
        )
        is_same_run = results["metadata"]["invocation_id"] == manifest["metadata"]["invocation_id"]
        return list(results["args"]["vars"]) if is_same_run else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _require_fresh(project: DbtProject, artifacts: Artifacts, nodes: list[Node], uses_vars: bool) -> None:
    roots = {each.settings.get("name"): each.root for each in (*project.packages(), project)}
    for node in nodes:
        if node["resource_type"] == "snapshot" or node["package_name"] not in roots:
            continue
        file = roots[node["package_name"]] / node["original_file_path"]
        text = file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
        code = str(node.get("macro_sql") or node["raw_code"]).replace("\r\n", "\n")
        if not (code in text if "macro_sql" in node else code.strip() == text.strip()):
            raise NoProof(f"{node['original_file_path']} has changed since manifest.json was written")
    # The manifest does not say which values the vars had.
    for file in (project.root / "dbt_project.yml", project.root / "vars.yml") if uses_vars else ():
        if file.is_file() and file.stat().st_mtime > artifacts.written_at:
            raise NoProof(f"{file.name} has changed since manifest.json was written")
