"""Seawall's keys among `customProperties`, where other tools keep theirs too."""

import re
from functools import cache, lru_cache
from typing import Any

from seawall.contracts.definitions import Definition
from seawall.contracts.formats.compact import keys_of, read_record, registry_keys
from seawall.core.errors import Problem, did_you_mean
from seawall.yaml.reading import YamlMap

# ODCS has a place for these, so a custom property of such a name is another tool's.
_NATIVE_KEYS = (
    *("name", "type", "data_type", "nullable", "description", "note", "notes", "fields", "odcs"),
    *("tags", "domain", "contract_version", "check", "query", "columns", "column"),
)


def read_custom(element: YamlMap, record_type: type, problems: list[Problem]) -> YamlMap:
    """Takes Seawall's keys out of the element's custom properties, and leaves the others."""
    found, foreign = YamlMap(element.place), []
    for entry in element.pop("customProperties", ()):
        name = snake_case(entry.get("property", ""))
        keys = YamlMap(entry.place)
        if name == "seawall" and isinstance(entry.get("value"), YamlMap):
            for written_name in entry["value"]:
                if not entry["value"].is_blank(written_name):
                    keys.take(entry["value"], written_name, snake_case(written_name))
        elif name == "seawall":
            fix = "Write keys under its value, such as {slo_tier: 1, owner: billing}."
            problems.append(Problem(entry.place, "bad-value", "the property seawall is not a mapping", fix))
        elif _is_ours(name, entry, record_type, problems):
            keys.take(entry, "value", name)
        else:
            foreign.append(entry)
        for name in keys.keys() & found.keys():
            message = f"the custom property '{name}' is also on line {found.places[name].line}"
            severity: Any = "error" if _is_distinctive(name) else "warning"
            problems.append(Problem(keys.places[name], "duplicate-key", message, "Keep one.", severity))
        found.take_all(keys)
    if foreign:
        element["customProperties"] = foreign
    return found


def custom_entries(keys: dict[str, Any]) -> list[dict[str, Any]]:
    """What `read_custom` reads as these keys. None stands for a key that is unset."""
    grouped = {name: value for name, value in keys.items() if name in _NATIVE_KEYS or value is None}
    entries = {name: value for name, value in keys.items() if name not in grouped}
    entries |= {"seawall": grouped} if grouped else {}
    return [{"property": name, "value": value} for name, value in entries.items()]


def _is_ours(name: str, entry: YamlMap, record_type: type, problems: list[Problem]) -> bool:
    if entry.get("vendor", "seawall").lower() != "seawall" or entry.get("value") is None:
        return False
    if name not in _names(record_type):
        if fix := _suggestion(name, record_type):
            message = f"the custom property '{entry['property']}' is not Seawall's, and has no effect"
            problems.append(Problem(entry.place, "unknown-key", message, fix, "warning"))
        return False
    if _is_distinctive(name):
        return True
    trial, faults = YamlMap(entry.place), list[Problem]()
    trial.put("source" if record_type is Definition else "name", "trial")
    trial.take(entry, "value", name)
    read_record(record_type, trial, faults)
    for fault in faults:
        message = f"{fault.message}, so the custom property '{name}' is taken as another tool's"
        problems.append(fault._replace(message=message, severity="warning"))
    return not faults


def _is_distinctive(name: str) -> bool:
    """Whether no other tool would use the name, so that a bad value is an error."""
    is_governance = name in ("announcements", "bypasses") or "breaking_notice" in name
    return is_governance or name in ("slo_tier", "drift_policy", "quality_gates") or name.startswith("on_")


@cache
def _names(record_type: type) -> frozenset[str]:
    names = {*keys_of(record_type), *(registry_keys() if record_type is Definition else ())}
    return frozenset(names.difference(_NATIVE_KEYS))


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name.strip()).lower()


@lru_cache(maxsize=1024)
def _suggestion(name: str, record_type: type) -> str:
    return did_you_mean(name, sorted(known for known in _names(record_type) if "_" in known), 0.87).strip()
