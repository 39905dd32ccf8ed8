"""The source columns behind a model, one of its columns, or a metric."""

from collections.abc import Mapping
from typing import NamedTuple

from seawall.contracts.binding import BoundSource
from seawall.lineage.graph import Lineage
from seawall.lineage.impact import display_name, owner_of
from seawall.lineage.usage import ANY_COLUMN, Ref


class Origin(NamedTuple):
    unique_id: str
    source: str
    column: str
    """`*` where it may be any."""
    role: str
    """`value`, or `rows` for a column that only decides which rows there are."""
    impact: str
    contract_versions: list[str]
    owner: str | None


def find_origins(
    lineage: Lineage, key: str, column: str | None, sources: Mapping[str, BoundSource]
) -> list[Origin]:
    refs = {Ref(key, column or ANY_COLUMN)}
    if not lineage.is_model(key):
        refs = lineage.semantic_layer.inputs(key)
    found: dict[tuple[str, str, bool], bool] = {}
    for ref in refs:
        for place, is_sure in lineage.origins(ref.parent, ref.column).items():
            found[place] = (is_sure and ref.is_sure) or found.get(place, False)
    source_ids = {unique_id: source_id for source_id, unique_id in lineage.artifacts.sources.items()}
    origins = []
    for (table, name, is_rows), is_sure in sorted(found.items()):
        if is_rows and (table, name, False) in found:
            continue
        node, bound = lineage.nodes[table], sources.get(source_ids.get(table, ""))
        origins.append(
            Origin(
                table,
                source_ids.get(table) or display_name(node),
                name,
                "rows" if is_rows else "value",
                "certain" if is_sure else "possible",
                [str(contract.contract_version) for contract in (bound.live_contracts if bound else ())],
                (bound and bound.registry.get("owner")) or owner_of(lineage, node),
            )
        )
    return sorted(origins, key=lambda origin: (origin.source, origin.role == "rows", origin.column))
