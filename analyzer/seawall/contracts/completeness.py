"""What a contract needs before it can be published."""

from collections.abc import Mapping
from typing import Any

from seawall.core.definitions import Definition
from seawall.core.problems import Problem


def incompleteness(contract: Definition, registry: Mapping[str, Any] | None = None) -> list[Problem]:
    """`registry` is the source's merged entry (`BoundSource.registry`), which may name the owner."""
    problems = []
    if not contract.fields:
        message = f"the contract of {contract.source} has no fields"
        fix = "List them, or draft them with `seawall contract infer`."
        problems.append(Problem(contract.place_of("fields"), "no-fields", message, fix))
    type_key = {"odcs": "logicalType", "dbt": "data_type"}.get(contract.spelling, "type")
    for path, field in contract.field_paths():
        # A type that could not be read is the loader's to report.
        if not field.type and not field.fields and "type" not in field.places:
            problems.append(Problem(field.place, "no-type", f"{path} has no type", f"Add `{type_key}:`."))
    if not (contract.registry.get("owner") or (registry or {}).get("owner")):
        place, key = contract.place_of("source"), "`owner:`"
        if contract.spelling == "odcs":
            # A team belongs at the top level, beside the version, and not in the object.
            place, key = contract.place_of("contract_version"), "`team:`"
        fix = f"Add {key} beside this key, or name an owner in the source's registry entry."
        problems.append(Problem(place, "no-owner", f"{contract.source} has no owner", fix))
    return problems
