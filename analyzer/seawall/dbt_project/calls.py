"""The pinning `seawall.source()` calls and the `config()` calls in a model's code."""

import re
from typing import Any, NamedTuple

from jinja2 import TemplateSyntaxError, nodes

from seawall.dbt_project.jinja import environment

# dbt's own tags, which Jinja does not know.
_DBT_TAG = re.compile(r"\{%-?\s*(?:end)?snapshot\b[^%\n]*%\}")
_UNKNOWN = object()


class SourceCall(NamedTuple):
    source_id: str | None
    version: str | None
    """Each is None where it is an expression, such as a var."""
    line: int


class Calls(NamedTuple):
    sources: list[SourceCall]
    configs: list[dict[str, Any]]


def read_calls(text: str) -> Calls:
    try:
        tree = environment().parse(_DBT_TAG.sub("", text))
    except TemplateSyntaxError as error:
        return Calls([SourceCall(None, None, error.lineno)] if "version" in text else [], [])
    found = Calls([], [])
    for call in tree.find_all(nodes.Call):
        named = {keyword.key: _literal(keyword.value) for keyword in call.kwargs}
        match call.node:
            case nodes.Name(name="config"):
                found.configs.append({key: value for key, value in named.items() if value is not _UNKNOWN})
            case nodes.Getattr(node=nodes.Name(name="seawall"), attr="source"):
                keys = ("source_name", "table_name", "version")
                named |= zip(keys, map(_literal, call.args), strict=False)
                source, table, version = map(named.get, keys)
                if version is not None:
                    source_id = None if _UNKNOWN in (source, table) else f"{source}.{table}"
                    written = None if version is _UNKNOWN else str(version).strip()
                    found.sources.append(SourceCall(source_id, written, call.lineno))
    return found


def _literal(node: nodes.Node) -> Any:
    match node:
        case nodes.Const():
            return node.value
        case nodes.Dict():
            pairs = ((_literal(pair.key), _literal(pair.value)) for pair in node.items)
            return {key: value for key, value in pairs if isinstance(key, str) and value is not _UNKNOWN}
    return _UNKNOWN
