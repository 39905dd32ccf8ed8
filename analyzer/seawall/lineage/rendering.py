"""SQL from a model whose Jinja does no more than name tables, without running any of it."""

import re
from functools import reduce

from seawall.dbt_project.manifest import Node
from seawall.lineage.usage import EPHEMERAL_PREFIX

_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_TOKEN = r"""(?:"[^"]*"|'[^']*'|[^"'{}])"""
# A dict in a dict also ends in `}}`.
_NESTED = reduce(lambda inner, _: rf"(?:{_TOKEN}|\{{{inner}*\}})", range(6), _TOKEN)
_EXPRESSION = re.compile(rf"\{{\{{-?\s*({_NESTED}*?)\s*-?\}}\}}")
_INCREMENTAL = re.compile(
    r"\{%-?\s*if\s+is_incremental\(\)\s*-?%\}((?:(?!\{%).)*)\{%-?\s*endif\s*-?%\}", re.S
)
_NAME = r"""\s*["']([^"']+)["']\s*"""
_TABLE = re.compile(rf"(ref|source|seawall\.source)\s*\({_NAME}(?:,{_NAME})?\)")


def address_of(node: Node) -> tuple[str, ...]:
    name = node.get("identifier") or node.get("alias") or node["name"]
    if (node.get("config") or {}).get("materialized") == "ephemeral":
        return (f"{EPHEMERAL_PREFIX}{name}".lower(),)
    return tuple(part.lower() for part in (node.get("database"), node.get("schema"), name) if part)


def render(node: Node, parents: list[Node]) -> str | None:
    """None unless it is that simple. The filter of an incremental run is kept."""
    quote = "`" if any("`" in (each.get("relation_name") or "")[:1] for each in (node, *parents)) else '"'

    def expand(found: re.Match[str]) -> str:
        if re.match(r"config\s*\(", found[1]):
            return ""
        tables = [node] if found[1] == "this" else []
        if call := _TABLE.fullmatch(found[1]):
            first, second = call[2], call[3]
            for parent in parents:
                is_source = parent["resource_type"] == "source"
                owner = parent["source_name"] if is_source else parent["package_name"]
                is_named = parent["name"] == (second or first) and (not second or owner == first)
                if is_named and is_source == (call[1] != "ref"):
                    tables.append(parent)
        if len(tables) != 1:
            return found[0]
        return ".".join(quote + part.replace(quote, quote * 2) + quote for part in address_of(tables[0]))

    sql = _EXPRESSION.sub(expand, _INCREMENTAL.sub(r"\1", _COMMENT.sub("", node.get("raw_code") or "")))
    return None if "{{" in sql or "{%" in sql else sql.lstrip("\ufeff")
