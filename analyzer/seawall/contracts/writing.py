"""Definitions as YAML, in any format."""

from collections.abc import Iterable
from typing import Any

from seawall.contracts.definitions import ContractFormat, Definition
from seawall.contracts.formats.compact import LEGACY_NAMES, to_compact, with_mode
from seawall.contracts.formats.dbt import to_dbt
from seawall.yaml.writing import OneLine, dump_documents

_LISTS_OF_RECORDS = ("fields", "quality_gates", "changes", "consumers", "examples")


def to_yaml(definitions: Iterable[Definition], format: ContractFormat = "odcs") -> str:
    """The same definitions always give the same text. `losses` says what it could not hold."""
    if format == "odcs":
        from seawall.contracts.odcs.writing import to_odcs

        return dump_documents(to_odcs(definitions))
    if format == "dbt":
        return dump_documents([to_dbt(definitions)])
    documents = (_with_short_lines(to_compact(definition)) for definition in definitions)
    return dump_documents(map(_to_legacy, documents) if format == "legacy" else documents)


def _with_short_lines(record: dict[str, Any]) -> dict[str, Any]:
    for name in record.keys() & _LISTS_OF_RECORDS:
        if name == "quality_gates":
            record[name] = map(with_mode, record[name])
        if name != "examples":
            record[name] = [OneLine(_with_short_lines(item)) for item in record[name]]
    return record


def _to_legacy(compact: dict[str, Any]) -> dict[str, Any]:
    names = {name: legacy for legacy, name in LEGACY_NAMES.items()} | {"consumers": "consumers_known"}
    contract: dict[str, Any] = {}
    gates = {"quality_gates": compact.pop("quality_gates")} if "quality_gates" in compact else {}
    for name, value in compact.items():
        level = contract.setdefault("schema", {}) if name in ("primary_key", "fields") else contract
        level[names.get(name, name)] = value
    return {"contract": contract, **gates}
