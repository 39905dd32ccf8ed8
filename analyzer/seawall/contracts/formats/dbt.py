"""Sources as a dbt properties file declares them, with the entry and the contract in their `meta`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from seawall.contracts.definitions import Definition, Field
from seawall.contracts.formats.compact import read_compact, to_compact
from seawall.core.errors import Problem
from seawall.core.phrases import grouped
from seawall.core.tables import MAX_NESTING
from seawall.yaml.reading import YamlMap, as_yaml, mapping_at, mappings_in, plain

_UNNAMED_SOURCE = "raw"
_JINJA = re.compile(r"\{[{%#]|[}%#]\}")
_RAW_BLOCK = re.compile(r"(?s)\{%\s*raw\s*%\}(.*?)\{%\s*endraw\s*%\}")


@dataclass(frozen=True)
class DbtSource:
    source_id: str
    source: YamlMap
    table: YamlMap
    """As written, so a value may hold Jinja."""
    definition: Definition
    """With no keys where the source has no entry."""

    @property
    def names(self) -> set[str]:
        return {str(self.table.text(key)) for key in ("name", "identifier") if key in self.table}


def read_dbt_sources(document: YamlMap, problems: list[Problem]) -> Iterator[DbtSource]:
    for source in mappings_in(document.get("sources")):
        for table in mappings_in(source.get("tables")):
            is_enabled = (mapping_at(source, "config") | mapping_at(table, "config")).get("enabled")
            if "name" not in source or "name" not in table or str(is_enabled).lower() in ("false", "no"):
                continue
            source_id = f"{source.text('name')}.{table.text('name')}"
            if definition := read_compact(_to_compact(source_id, source, table, problems), problems, "dbt"):
                yield DbtSource(source_id, source, table, definition)


def _to_compact(source_id: str, source: YamlMap, table: YamlMap, problems: list[Problem]) -> YamlMap:
    compact = YamlMap(table.place)
    for node in (source, table):
        entry = _seawall_meta(node, problems)
        # dbt cannot tell a blank from null, so neither cancels the source's value.
        for name in entry:
            if entry[name] is not None or name not in compact:
                compact.take(entry, name)
    compact.put("source", source_id)
    if (version := compact.get("contract_version")) is not None:
        if isinstance(version, float) and str(version) != (written := compact.text("contract_version")):
            message, fix = f"dbt reads the version {written} as {version}", f'Write it as "{written}".'
            place = compact.places["contract_version"]
            problems.append(Problem(place, "unquoted-version", message, fix, "warning"))
        if "description" not in compact:
            compact.take(table, "description")
        columns = [(column, _field(column, problems)) for column in mappings_in(table.get("columns"))]
        key = [field.get("name") for column, field in columns if _has_constraint(column, "primary_key")]
        if key and compact.get("primary_key") is None:
            compact.put("primary_key", key, table.places["columns"])
        compact.put("fields", _nested(columns), table.places.get("columns"))
    literal: YamlMap = as_yaml(compact, _without_raw_blocks)
    return literal


def _nested(columns: list[tuple[YamlMap, YamlMap]]) -> list[YamlMap]:
    """A column `address.zip` is a field of the column `address`, where there is one."""
    paths = [(str(column.text("name")), field) for column, field in columns]
    by_path, fields = dict(paths), []
    for path, field in paths:
        parent_path, _, name = path.rpartition(".")
        parent = by_path.get(parent_path) if path.count(".") < MAX_NESTING else None
        if parent is None or not name or not isinstance(parent.get("fields", []), list):
            fields.append(field)
        else:
            field.put("name", name, field.places.get("name"))
            parent.put("fields", [*parent.get("fields", []), field])
    return fields


def _field(column: YamlMap, problems: list[Problem]) -> YamlMap:
    field = YamlMap(column.place)
    field.take(column, "name")
    field.take(column, "data_type", "type")
    field.take(column, "description")
    if isinstance(name := field.get("name"), str) and len(name) > 1 and name[0] == name[-1] == '"':
        field["name"] = name[1:-1].replace('""', '"')
    if _has_constraint(column, "not_null"):
        field.put("nullable", False, column.places["constraints"])
    if _has_constraint(column, "unique"):
        field.put("unique", True, column.places["constraints"])
    field.take_all(_seawall_meta(column, problems))
    return field


def _has_constraint(column: YamlMap, kind: str) -> bool:
    return any(constraint.get("type") == kind for constraint in mappings_in(column.get("constraints")))


def _seawall_meta(node: YamlMap, problems: list[Problem]) -> YamlMap:
    """Without the values that hold Jinja, which only dbt can read."""
    entry = YamlMap(node.place)
    for meta in mappings_in([node.get("meta"), mapping_at(node, "config").get("meta")]):
        if isinstance(written := meta.get("seawall"), YamlMap):
            for name, place in written.filled:
                message = f"dbt lets this blank `{name}` cancel the value that << merges"
                problems.append(Problem(place, "bad-value", message, "Delete the line."))
            for name, value in written.items():
                has_jinja = isinstance(value, str) and ("{{" in value or "{%" in value)
                if not has_jinja or "raw %}" in value:
                    entry.take(written, name)
        elif written is not None:
            fix = "Write keys under it, such as {slo_tier: 1, owner: billing}."
            problems.append(Problem(meta.places["seawall"], "bad-value", "seawall is not a mapping", fix))
    return entry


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
    return [
        max(group, key=lambda d: (d.is_live, d.is_contract, d.version_numbers))
        for group in grouped(definitions, dbt_source_id).values()
    ]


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


def as_literal(value: Any) -> Any:
    """A copy that dbt renders as the value itself."""
    return plain(as_yaml(value, _in_raw_block))


def _in_raw_block(value: Any) -> Any:
    if not isinstance(value, str) or not _JINJA.search(value):
        return value
    return "{% raw %}" + value.replace("endraw", "end{% endraw %}{% raw %}raw") + "{% endraw %}"


def _without_raw_blocks(value: Any) -> Any:
    return _RAW_BLOCK.sub(r"\1", value) if isinstance(value, str) and "endraw" in value else value
