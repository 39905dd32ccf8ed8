"""Gathers the definitions of each source, and finds where they disagree."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from seawall.contracts.definitions import Definition, in_version_order
from seawall.contracts.formats.dbt import DbtSource
from seawall.core.errors import InputError, Problem, did_you_mean
from seawall.core.phrases import ambiguous_source, sources_named

_SUGGESTIONS = 20
DESCRIPTIVE_KEYS = (
    *("description", "domain", "tags", "sensitivity", "retention"),
    *("usage", "limitations", "provenance", "business_rules"),
)
INHERITED_KEY = "x_inherited"
"""In a recorded contract's details, it lists those keys that came from a registry entry."""


@dataclass
class BoundSource:
    source_id: str
    dbt: DbtSource | None = None
    definitions: list[Definition] = field(default_factory=list)

    @property
    def contracts(self) -> list[Definition]:
        return in_version_order(self.definitions)

    @property
    def live_contracts(self) -> list[Definition]:
        """The highest version of each major that is past review, unless it is retired."""
        decided = (contract for contract in self.contracts if contract.is_decided)
        by_major = {contract.major: contract for contract in decided}
        return [contract for contract in by_major.values() if contract.is_live]

    @property
    def registry(self) -> dict[str, Any]:
        return {name: definition.registry[name] for name, definition in self.deciders().items()}

    def is_in_force(self, contract: Definition) -> bool:
        return any(contract is live for live in self.live_contracts)

    def described(self, contract: Definition) -> Definition:
        """The contract, with what only a registry entry says about the data. As in dbt, `meta` goes first."""
        entries = [definition for definition in self.definitions if not definition.is_contract]
        entries.sort(key=lambda entry: entry.format != "dbt")
        for entry in entries:
            unsaid = (name for name in DESCRIPTIVE_KEYS if not getattr(contract, name))
            contract = replace(contract, **{name: getattr(entry, name) for name in unsaid})
        return contract

    def deciders(self) -> dict[str, Definition]:
        """For each registry key, the definition whose value counts."""
        fallbacks = {name: d for d in (*self.definitions, *self.contracts) for name in d.registry}
        return fallbacks | dict(self.firm_keys())

    def firm_keys(self) -> Iterator[tuple[str, Definition]]:
        """Not those of a draft or a past version, which only fill gaps."""
        live = set(map(id, self.live_contracts))
        for definition in self.definitions:
            if id(definition) in live or not definition.is_contract or definition.format == "dbt":
                written = (name for name in definition.registry if name not in definition.implied_keys)
                yield from ((name, definition) for name in written)


def bind(
    definitions: Iterable[Definition], dbt_sources: list[DbtSource] | None, problems: list[Problem]
) -> dict[str, BoundSource]:
    """Every source by its id. With no dbt project, pass None: each name is then a source of its own."""
    sources = {
        source.source_id: BoundSource(source.source_id, source) for source in reversed(dbt_sources or [])
    }
    by_name: dict[str, set[str]] = {}
    for source in dbt_sources or []:
        schema = source.source.text("schema") or source.source.text("name")
        for name in {source.source_id, *source.names, *(f"{schema}.{name}" for name in source.names)}:
            by_name.setdefault(name.lower(), set()).add(source.source_id)

    definitions = list(definitions)
    for definition in definitions:
        if definition.source not in sources and (dbt_sources is None or "relation" in definition.registry):
            sources[definition.source] = BoundSource(definition.source)
    for definition in definitions:
        matches = {definition.source} & sources.keys() or by_name.get(definition.source.lower(), set())
        if len(matches) == 1:
            sources[min(matches)].definitions.append(definition)
        else:
            known = sources if len(problems) < _SUGGESTIONS else {}
            problems.append(_unbound(definition, sorted(matches), known))
    for bound in sources.values():
        problems += [*_conflicting_keys(bound), *_conflicting_versions(bound)]
    return dict(sorted(sources.items()))


def find_source(sources: dict[str, BoundSource], name: str) -> BoundSource:
    """The source that a command's argument names, by its id, its table or its file."""
    matches = sources_named(name, sources) or _in_file(sources, name)
    if len(matches) > 1:
        raise ambiguous_source(name, matches)
    if not matches:
        fix = " `seawall contract list` shows the sources that have a contract."
        raise InputError(f"There is no source '{name}'.{did_you_mean(name, sources) or fix}")
    return sources[matches[0]]


def contracts_of(source: BoundSource) -> list[Definition]:
    if not source.contracts:
        raise InputError(
            f"{source.source_id} has no contract. Write one with `seawall contract infer {source.source_id}`."
        )
    return source.contracts


def _in_file(sources: dict[str, BoundSource], name: str) -> list[str]:
    if not os.path.isfile(name):  # noqa: PTH113 - unlike pathlib's, this takes a name of any length
        return []
    file = Path(name).resolve()
    return [
        source_id
        for source_id, source in sources.items()
        if any(Path(contract.place.path).resolve() == file for contract in source.contracts)
    ]


def _unbound(definition: Definition, matches: list[str], known: Iterable[str]) -> Problem:
    place, name = definition.place_of("source"), definition.source
    how = "Give it the custom property `source`" if definition.format == "odcs" else "Set `source:`"
    if matches:
        message = f"'{name}' could be {' or '.join(matches)}"
        return Problem(place, "ambiguous-source", message, f"{how} to one of them.")
    fix = did_you_mean(name, known).strip() or f"{how} to a dbt source's id, or add `relation: schema.table`."
    # A producer's contract may well cover tables that this project does not read.
    is_one_of_many = definition.format == "odcs" and "." not in name
    message = f"no dbt source is called '{name}', so nothing enforces this"
    return Problem(place, "unknown-source", message, fix, "warning" if is_one_of_many else "error")


def _conflicting_keys(source: BoundSource) -> Iterator[Problem]:
    first_to_say: dict[str, Definition] = {}
    for name, definition in source.firm_keys():
        other = first_to_say.setdefault(name, definition)
        if other.registry[name] != definition.registry[name]:
            message = (
                f"{name} of {source.source_id} is {other.registry[name]} here, "
                f"but {definition.registry[name]} at {definition.place_of(name)}"
            )
            yield Problem(other.place_of(name), "conflict", message, "Make them agree, or keep only one.")


def _conflicting_versions(source: BoundSource) -> Iterator[Problem]:
    contracts = [definition for definition in source.definitions if definition.is_contract]
    first_of_version: dict[tuple[int, ...], Definition] = {}
    in_dbt = next((contract for contract in contracts if contract.format == "dbt"), None)
    for contract in contracts:
        version, place = contract.version, contract.place_of("contract_version")
        other = first_of_version.setdefault(contract.version_numbers, contract)
        if other is not contract and (in_dbt is None or all(in_dbt is not d for d in (other, contract))):
            message = (
                f"version {version} of {source.source_id} is also at {other.place_of('contract_version')}"
            )
            yield Problem(place, "duplicate-contract", message, "Remove one, or raise its version.")
        elif in_dbt and in_dbt is not contract and _is_rival(in_dbt, contract):
            message = (
                f"contract {version} of {source.source_id} differs from contract "
                f"{in_dbt.contract_version} at {in_dbt.place_of('contract_version')}"
            )
            yield Problem(
                place, "conflict", message, "Keep one: remove contract_version from the dbt source."
            )
    if len(live := source.live_contracts) > 2:
        message = f"{source.source_id} has {len(live)} live major versions, and at most two can be"
        yield Problem(live[0].place_of("contract_version"), "too-many-versions", message, "Retire this one.")


def _is_rival(in_dbt: Definition, in_file: Definition) -> bool:
    if in_dbt.version_numbers != in_file.version_numbers:
        return in_dbt.major == in_file.major and in_dbt.is_live and in_file.is_live
    promises = [
        {
            (path.lower(), "".join((f.type or "").lower().split()), f.nullable)
            for path, f in contract.field_paths()
        }
        for contract in (in_dbt, in_file)
    ]
    return bool(promises[0]) and promises[0] != promises[1]
