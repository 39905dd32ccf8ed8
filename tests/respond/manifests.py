"""A dbt manifest with one source, `s.t`, whose unique id is `source`."""

from unittest.mock import Mock

from seawall.dbt_project.manifest import Manifest

SOURCE = {
    "unique_id": "source",
    "resource_type": "source",
    "package_name": "p",
    "source_name": "s",
    "name": "t",
}


def manifest_of(models, macro_calls=None):
    macros = {name: {"depends_on": {"macros": calls}} for name, calls in (macro_calls or {}).items()}
    nodes = {model["name"]: model for model in models}
    return Manifest(Mock(), {"nodes": nodes, "sources": {"source": SOURCE}, "macros": macros})
