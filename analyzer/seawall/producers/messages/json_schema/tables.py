"""Which schemas of a file are tables."""

from typing import Any

from seawall.producers.messages.files import Files
from seawall.producers.messages.json_schema.loading import Library
from seawall.producers.messages.json_schema.properties import record_of
from seawall.producers.messages.json_text import too_deep
from seawall.producers.messages.model import Message
from seawall.yaml.reading import YamlMap

_SIGNS = ("properties", "$defs", "definitions", "$ref", "allOf", "anyOf", "oneOf")


def load(files: Files) -> list[Message]:
    library = Library(files)
    # All are read first, since any may hold the `$id` that another refers to.
    documents = {path: library.document(path) for path in files.listed()}
    messages = []
    for path, root in documents.items():
        if not _is_schema(root):
            continue
        candidates = {path.stem.removesuffix(".schema"): root}
        try:
            if record_of(library.node(root, root.place)) is None:
                bundle = root.get("$defs", root.get("definitions"))
                candidates = bundle if isinstance(bundle, dict) else {}
                candidates = {name: one for name, one in candidates.items() if isinstance(one, YamlMap)}
                # A titled root is a table even when it lists no properties, as a map does not.
                if not candidates and "title" in root and root.get("type") == "object":
                    candidates = {path.stem: root}
            for name, schema in candidates.items():
                node = library.node(schema, schema.place)
                if schema is root or record_of(node):
                    title = str(schema.get("title") or name)
                    messages.append(Message(title, None, path, schema.places.get("title", node.place), node))
        except RecursionError:
            raise too_deep(root.place) from None
    return messages


def _is_schema(root: Any) -> bool:
    """A folder may hold examples and settings too."""
    if not isinstance(root, YamlMap):
        return False
    if "json-schema.org" in str(root.get("$schema")) or root.get("type") in ("object", "array"):
        return True
    is_data = isinstance(root.get("properties"), dict) and not all(
        isinstance(one, dict | bool) for one in root["properties"].values()
    )
    return any(sign in root for sign in _SIGNS) and ("title" in root or not is_data)
