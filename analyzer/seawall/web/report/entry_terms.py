"""What a source's registry entry and dbt say of its data. The record keeps this only for contracts."""

from typing import Any

from seawall.contracts.compiling import entry_details
from seawall.lineage.artifacts import Artifacts

_TEXTS = ("description", "domain", "sensitivity", "retention")


def read_entry_terms(artifacts: Artifacts) -> dict[str, dict[str, str]]:
    """By source. As in dbt, a table's `meta` wins over its source's, and both over a file."""
    generated = artifacts.macros.get(f"macro.{artifacts.project_name}.seawall_contracts", {})
    said = entry_details(generated.get("macro_sql", ""))
    for source_id, key in artifacts.sources.items():
        node = artifacts.nodes[key]
        terms = {"description": node.get("description")} | said.get(source_id, {})
        for meta in (node.get("source_meta"), node.get("meta"), (node.get("config") or {}).get("meta")):
            if isinstance(meta, dict) and isinstance(meta.get("seawall"), dict):
                terms |= meta["seawall"]
        said[source_id] = terms
    return {source_id: _as_text(terms) for source_id, terms in said.items()}


def _as_text(terms: dict[str, Any]) -> dict[str, str]:
    return {name: str(terms[name]) for name in _TEXTS if terms.get(name)}
