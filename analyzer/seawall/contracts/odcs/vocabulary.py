"""ODCS's words for Seawall's types, statuses and constraints, in both directions."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from seawall.contracts.definitions import Field
from seawall.contracts.type_names import nearest_type, unknown_type_name, without_slips
from seawall.core.errors import Problem
from seawall.core.types import parse_in_any_dialect

DEFAULT_API_VERSION = "v3.1.0"
ODCS_STATUSES = {"review": "proposed", "published": "active", "documented_legacy": "active"}
"""Where the word differs."""
OPTIONS = {
    **{"min": "minimum", "max": "maximum"},
    **{"exclusive_min": "exclusiveMinimum", "exclusive_max": "exclusiveMaximum"},
    **{"min_length": "minLength", "max_length": "maxLength", "pattern": "pattern"},
}
_STATUS_WORDS = {
    "draft": ("draft", "development", "in development", "dev", "wip"),
    "review": ("proposed", "review", "in review"),
    "published": ("active", "published", "production", "live"),
    "documented_legacy": ("documented legacy",),
    "deprecated": ("deprecated",),
    "retired": ("retired", "archived", "inactive"),
}
_TYPES = {"integer": "any_integer", "timestamp": "any_timestamp", "time": "any_time"}
_TYPES |= {"map": "object", "vector": "array"}
_FAMILIES = {
    "string": ("string", "text", "enum", "uuid"),
    "integer": ("any_integer",),
    "number": ("number", "exact_number", "float"),
    "boolean": ("boolean",),
    "date": ("date", "any_date"),
    "timestamp": ("timestamp", "timestamptz", "timestampltz", "any_timestamp"),
    "time": ("time", "timetz", "any_time"),
    "object": ("object", "struct", "map", "json", "jsonb", "variant"),
}
_CATALOG_TYPE = re.compile(r'[^\W\d][\w$." ]*(\([\w, ]*\))?(\[\d*\])*')


def status_of(word: str) -> str | None:
    word = re.sub("[-_]", " ", word.strip().lower())
    return next((status for status, words in _STATUS_WORDS.items() if word in words), None)


def stand_in(logical: str | None, physical: str) -> str | None:
    """The logical type to go by, if the physical one is unknown. `map<int,int>` says its own."""
    if not physical.strip() or unknown_type_name(physical) is None or without_slips(physical):
        return None
    container = re.fullmatch(r"(?is)\s*(array|map|struct)\s*<.*>\s*", physical)
    return logical or (("array" if container[1].lower() == "array" else "object") if container else None)


def type_of(logical: str | None, physical: str | None, minor: int) -> str | None:
    if instead := stand_in(logical, physical or ""):
        logical = instead
    elif physical and physical.strip():
        # Some generators write a length in square brackets, which would read as an array.
        return re.sub(r"(?i)(?<=char)\[(\d+)\]$", r"(\1)", physical) if logical == "string" else physical
    return "any_date" if logical == "date" and minor == 0 else _TYPES.get(logical or "", logical)


@lru_cache(maxsize=4096)
def logical_type_of(type_text: str | None, minor: int, has_fields: bool) -> str | None:
    if type_text is None:
        return None
    parsed = parse_in_any_dialect(type_text)
    if parsed.array_shape or parsed.type_name == "array":
        return "array"
    if has_fields:
        return "object"
    logical = next((name for name, families in _FAMILIES.items() if parsed.family in families), None)
    if logical == "number" and "int" in parsed.type_name:
        return "integer"
    return "date" if logical in ("timestamp", "time") and minor == 0 else logical


def needs_physical_type(type_text: str | None, logical: str | None, minor: int) -> bool:
    """No warehouse knows Seawall's names for whole families, so those are never physical types."""
    is_exact = type_text in ("date", "boolean") or type_of(logical, None, minor) != type_text
    return is_exact and not (type_text or "any_").startswith("any_")


def forbids_nulls(rule: Mapping[str, Any]) -> bool:
    return _allows_none(rule, ("nullvalues", "nullcheck", "notnull"))


def listed_values(rule: Mapping[str, Any]) -> list[Any] | None:
    """The value set of a rule that says nothing more, and allows no exception."""
    arguments = rule.get("arguments") or {"validValues": rule.get("validValues")}
    values = arguments.get("validValues")
    if not _allows_none(rule, ("invalidvalues", "validvalues")) or len(arguments) > 1:
        return None
    is_flat = isinstance(values, list) and not any(isinstance(value, dict | list) for value in values)
    return values if is_flat else None


def value_set_rule(values: list[Any]) -> dict[str, Any]:
    return {"type": "library", "metric": "invalidValues", "arguments": {"validValues": values}, "mustBe": 0}


def _allows_none(rule: Mapping[str, Any], metrics: tuple[str, ...]) -> bool:
    metric = str(rule.get("metric") or rule.get("rule")).lower()
    operators = {name: value for name, value in rule.items() if name.startswith("must")}
    is_zero = operators in ({}, {"mustBe": 0}, {"mustBeLessOrEqualTo": 0})
    return rule.get("type", "library") == "library" and metric in metrics and is_zero


def guarantee_of(entry: Mapping[str, Any]) -> tuple[str, Any]:
    """The name and the value of one of `slaProperties`."""
    name = str(entry.get("property", ""))
    name = {"latency": "freshness", "ly": "freshness", "re": "retention"}.get(name.lower(), name)
    name = name.lower() if name.lower() in ("freshness", "retention") else name
    return name, f"{entry.get('value')} {entry['unit']}" if "unit" in entry else entry.get("value")


def tables_of(entry: Mapping[str, Any], contract: Mapping[str, Any]) -> set[str]:
    """The names, in lower case, that could be those of the objects that a service level is about."""
    elements = entry.get("element", contract.get("slaDefaultElement", "")).lower().split(",")
    return {part for text in elements for part in text.strip().split(".")[:-1] or [text.strip()]}


def sla_entry(name: str, value: Any) -> dict[str, Any]:
    entry = {"property": "latency" if name == "freshness" else name, "value": value}
    if isinstance(value, str) and (found := re.fullmatch(r"(0|[1-9][0-9]{0,14}) ([A-Za-z]+)", value)):
        entry |= {"value": int(found[1]), "unit": found[2]}
    return entry


def owner_of(team: Any) -> str | None:
    """The team's name, or else the present member whose role is owner."""
    if isinstance(team, dict) and team.get("name"):
        return str(team["name"])
    members = team.get("members", []) if isinstance(team, dict) else team or []
    present = [member for member in members if "username" in member and "dateOut" not in member]
    owners = [member for member in present if re.search("(?i)owner|^dpo$", member.get("role", ""))]
    return next((str(member["username"]) for member in owners or present), None)


def contract_id(source: str) -> str:
    """Never a bare table name, which stops being the source once the contract is bound."""
    return source if "." in source else f"seawall.{source}"


def table_name(source: str) -> str:
    return source.rpartition(".")[2] or source


def foreign_type(field: Field) -> str | None:
    """None also if the field's type has been edited since."""
    physical = str(field.odcs.get("physicalType", ""))
    logical = _logical_type(field)
    is_read_so = logical and field.type in (type_of(logical, None, minor) for minor in (0, 1))
    return physical.strip() if is_read_so else None


def _logical_type(field: Field) -> str | None:
    return stand_in(*(str(field.odcs.get(name, "")) for name in ("logicalType", "physicalType")))


def checked_type(field: Field) -> str | None:
    """What a real column is held to. One that has the very type named keeps the promise, in any family."""
    physical = foreign_type(field)
    if physical is None or not _CATALOG_TYPE.fullmatch(physical):
        return field.type
    return f"union[{field.type}, {re.sub(', +', ',', physical)}]"


def foreign_type_warning(path: str, field: Field) -> Iterator[Problem]:
    if physical := foreign_type(field):
        message = (
            f"{path} has the physicalType '{physical}', which Seawall does not know, "
            f"so it goes by the logical type {_logical_type(field)}"
        )
        nearest = nearest_type(physical)
        fix = f"Did you mean '{nearest}'?" if nearest else "For an exact check, use the warehouse's type."
        yield Problem(field.place_of("type"), "foreign-type", message, fix, "warning")
