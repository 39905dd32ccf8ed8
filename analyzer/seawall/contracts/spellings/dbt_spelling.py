"""Sources as a dbt properties file declares them, with the entry and the contract in their `meta`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from seawall.contracts.spellings.compact import read_compact
from seawall.contracts.spellings.dbt_text import unwrap_literals
from seawall.contracts.yaml_reader import YamlMap
from seawall.core.definitions import Definition
from seawall.core.problems import Problem
from seawall.core.schemas import MAX_NESTING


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
    for source in _mappings(document.get("sources")):
        for table in _mappings(source.get("tables")):
            is_enabled = _config(table, "enabled", _config(source, "enabled", True))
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
            problems.append(
                Problem(compact.places["contract_version"], "unquoted-version", message, fix, "warning")
            )
        if "description" not in compact:
            compact.take(table, "description")
        columns = [(column, _field(column, problems)) for column in _mappings(table.get("columns"))]
        key = [field.get("name") for column, field in columns if _has_constraint(column, "primary_key")]
        if key and compact.get("primary_key") is None:
            compact.put("primary_key", key, table.places["columns"])
        compact.put("fields", _nested(columns), table.places.get("columns"))
    literal: YamlMap = unwrap_literals(compact)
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
    return any(constraint.get("type") == kind for constraint in _mappings(column.get("constraints")))


def _seawall_meta(node: YamlMap, problems: list[Problem]) -> YamlMap:
    """Without the values that hold Jinja, which only dbt can read."""
    entry = YamlMap(node.place)
    for meta in _mappings([node.get("meta"), _config(node, "meta")]):
        if isinstance(written := meta.get("seawall"), YamlMap):
            for name, place in written.filled:
                message = f"dbt lets this blank `{name}` cancel the value that << merges"
                problems.append(Problem(place, "bad-value", message, "Delete the line."))
            for name, value in written.items():
                if not (
                    isinstance(value, str) and ("{{" in value or "{%" in value) and "raw %}" not in value
                ):
                    entry.take(written, name)
        elif written is not None:
            fix = "Write keys under it, such as {slo_tier: 1, owner: billing}."
            problems.append(Problem(meta.places["seawall"], "bad-value", "seawall is not a mapping", fix))
    return entry


def _config(node: YamlMap, name: str, default: Any = None) -> Any:
    config = node.get("config")
    return config.get(name, default) if isinstance(config, YamlMap) else default


def _mappings(items: Any) -> list[YamlMap]:
    return [item for item in items if isinstance(item, YamlMap)] if isinstance(items, list) else []
