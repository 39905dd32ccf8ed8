"""The models that a remap does not help, by dbt's last manifest."""

import re
from collections.abc import Collection
from typing import NamedTuple

from seawall.analysis.backfill.manifest import Manifest
from seawall.lineage.artifacts import parents_of


class Unshielded(NamedTuple):
    naming: list[str]
    """Their SQL has one of the old names."""
    others: list[str]


def unshielded_readers(manifest: Manifest, source_id: str, old_names: Collection[str]) -> Unshielded | None:
    """The models that read the source through a plain `source()`. None if the manifest lacks the source."""
    if (source := manifest.sources.get(source_id)) is None:
        return None
    plain_call = re.compile(rf"""(?<![\w.])source\s*\([^()]*['"]{re.escape(source["name"])}['"]""")
    old_name = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, old_names))})(?!\w)", re.IGNORECASE)
    found, shields = Unshielded([], []), manifest.callers_of("macro.seawall.source")
    for node in sorted(manifest.nodes.values(), key=lambda node: node["name"]):
        if source["unique_id"] in parents_of(node):
            code = node.get("raw_code", "")
            if shields.isdisjoint(node["depends_on"].get("macros", [])) or plain_call.search(code):
                (found.naming if old_name.search(code) else found.others).append(node["name"])
    return found
