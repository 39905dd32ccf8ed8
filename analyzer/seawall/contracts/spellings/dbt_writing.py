"""Definitions as a dbt properties file."""

from collections.abc import Iterable, Iterator
from typing import Any

from seawall.contracts.spellings.compact import to_compact
from seawall.contracts.spellings.dbt_text import as_literal
from seawall.core.definitions import Definition, Field
from seawall.core.versions import version_numbers

_UNNAMED_SOURCE = "raw"


def to_dbt(definitions: Iterable[Definition]) -> dict[str, Any]:
    sources: dict[str, list[dict[str, Any]]] = {}
    for definition in newest_of_each_source(definitions):
        source, _, table = dbt_source_id(definition).partition(".")
        sources.setdefault(source, []).append(_table(table, definition))
    listed = [{"name": name, "tables": tables} for name, tables in sources.items()]
    return {"version": 2, "sources": as_literal(listed)}


def dbt_source_id(definition: Definition) -> str:
    source, _, table = definition.source.partition(".")
    return definition.source if source and table else f"{_UNNAMED_SOURCE}.{definition.source}"


def newest_of_each_source(definitions: Iterable[Definition]) -> list[Definition]:
    """A live version goes before a later draft."""

    def rank(definition: Definition) -> tuple[Any, ...]:
        return definition.is_live, definition.is_contract, version_numbers(definition.contract_version or "")

    newest: dict[str, Definition] = {}
    for definition in definitions:
        source_id = dbt_source_id(definition)
        newest[source_id] = max(newest.get(source_id, definition), definition, key=rank)
    return list(newest.values())


def _table(name: str, definition: Definition) -> dict[str, Any]:
    keys = {key: value for key, value in to_compact(definition).items() if key not in ("source", "fields")}
    table: dict[str, Any] = {"name": name}
    if definition.is_contract and "description" in keys:
        table["description"] = keys.pop("description")
    columns = list(_columns(definition.fields, ""))
    return table | _meta(keys) | ({"columns": columns} if columns else {})


def _columns(fields: tuple[Field, ...], prefix: str) -> Iterator[dict[str, Any]]:
    """A nested field is a column named by its path, which is how dbt documents one."""
    for field in fields:
        keys = to_compact(field)
        name = keys.pop("name")
        if not prefix and ("." in name or name.startswith('"')):
            name = '"' + name.replace('"', '""') + '"'
        has_paths = not name.startswith('"') and not any("." in member.name for member in field.fields)
        if has_paths:
            keys.pop("fields", None)
        column = {"name": prefix + name}
        for key, dbt_key in (("type", "data_type"), ("description", "description")):
            column |= {dbt_key: keys.pop(key)} if key in keys else {}
        if keys.pop("nullable", True) is False:
            column["constraints"] = [{"type": "not_null"}]
        yield column | _meta(keys)
        yield from _columns(field.fields if has_paths else (), f"{prefix}{name}.")


def _meta(keys: dict[str, Any]) -> dict[str, Any]:
    return {"config": {"meta": {"seawall": keys}}} if keys else {}
