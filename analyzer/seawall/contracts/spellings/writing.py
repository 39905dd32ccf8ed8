"""Definitions as YAML, in any spelling."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from typing import Any

from seawall.contracts.loading import Loaded
from seawall.contracts.spellings.compact import to_compact, with_mode
from seawall.contracts.spellings.dbt_writing import dbt_source_id, newest_of_each_source, to_dbt
from seawall.contracts.yaml_writer import OneLine, dump_documents
from seawall.core.definitions import Definition, Spelling

_LISTS_OF_RECORDS = ("fields", "quality_gates", "changes", "consumers", "examples")


def to_yaml(definitions: Iterable[Definition], spelling: Spelling = "odcs") -> str:
    """The same definitions always give the same text. `losses` says what it could not hold."""
    if spelling == "odcs":
        from seawall.contracts.odcs.writing import to_odcs

        return dump_documents(to_odcs(definitions))
    if spelling == "dbt":
        return dump_documents([to_dbt(definitions)])
    documents = (_with_short_lines(to_compact(definition)) for definition in definitions)
    return dump_documents(map(_to_legacy, documents) if spelling == "legacy" else documents)


def with_entries(definitions: Iterable[Definition]) -> list[Definition]:
    """Each source's registry entries folded into its contracts, or into one entry if it has none."""
    by_source: dict[str, list[Definition]] = {}
    for definition in definitions:
        by_source.setdefault(definition.source, []).append(definition)
    folded = []
    for group in by_source.values():
        entries = [definition for definition in group if not definition.is_contract]
        for definition in [d for d in group if d.is_contract] or [entries.pop(0)]:
            for entry in entries:
                definition = _with_entry(definition, entry)
            folded.append(definition)
    return folded


def _with_entry(definition: Definition, entry: Definition) -> Definition:
    unsaid = to_compact(entry).keys() - to_compact(definition).keys()
    filled = {key.name: getattr(entry, key.name) for key in fields(entry) if key.name in unsaid}
    implied = definition.implied_keys - entry.registry.keys()
    return replace(
        definition, registry={**definition.registry, **entry.registry}, implied_keys=implied, **filled
    )


def losses(definitions: Sequence[Definition], spelling: Spelling, text: str) -> Iterator[str]:
    """A sentence for each thing that `text`, which `to_yaml` wrote, does not say when it is read back."""
    loaded = Loaded()
    loaded.add_text(text, "the export")
    read: dict[tuple[str, str | None], list[Definition]] = {}
    for definition in loaded.definitions or (source.definition for source in loaded.dbt_sources):
        read.setdefault((definition.source, definition.contract_version), []).append(definition)
    kept = set(map(id, newest_of_each_source(definitions) if spelling == "dbt" else definitions))
    for definition in definitions:
        source, name = definition.source, f"{definition.source} {definition.contract_version or ''}".strip()
        if id(definition) not in kept:
            yield f"{name} is left out: a dbt source holds one contract."
            continue
        if spelling == "dbt" and (source := dbt_source_id(definition)) != definition.source:
            yield f"{name} names no dbt source, so it is written as {source}."
        wanted = _comparable(definition) | {"source": source}
        copies = [_comparable(copy) for copy in read.get((source, definition.contract_version), ())]
        if wanted not in copies and (
            paths := list(_missing(wanted, copies[0] if copies else {"source": source}))
        ):
            yield f"{name}: {spelling} cannot hold {', '.join(paths)} as written."


def _comparable(definition: Definition) -> dict[str, Any]:
    """ODCS keeps gates with their columns, so their order may change."""
    document = to_compact(definition)
    return document | {"quality_gates": sorted(document.get("quality_gates", []), key=lambda g: g["name"])}


def _missing(wanted: Any, found: Any, path: str = "") -> Iterator[str]:
    if isinstance(wanted, dict) and isinstance(found, dict):
        for name, value in wanted.items():
            yield from _missing(value, found.get(name), f"{path}.{name}" if path else name)
    elif isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        for index, (value, other) in enumerate(zip(wanted, found, strict=True)):
            label = value.get("name", index) if isinstance(value, dict) else index
            yield from _missing(value, other, f"{path}[{label}]")
    elif wanted != found and wanted != []:
        yield path


def _with_short_lines(record: dict[str, Any]) -> dict[str, Any]:
    for name in record.keys() & _LISTS_OF_RECORDS:
        if name == "quality_gates":
            record[name] = map(with_mode, record[name])
        if name != "examples":
            record[name] = [OneLine(_with_short_lines(item)) for item in record[name]]
    return record


def _to_legacy(compact: dict[str, Any]) -> dict[str, Any]:
    names = {"source": "name", "contract_version": "version", "consumers": "consumers_known"}
    contract: dict[str, Any] = {}
    gates = {"quality_gates": compact.pop("quality_gates")} if "quality_gates" in compact else {}
    for name, value in compact.items():
        level = contract.setdefault("schema", {}) if name in ("primary_key", "fields") else contract
        level[names.get(name, name)] = value
    return {"contract": contract, **gates}
