"""A source's gates: those that it lists, and those that its contract's fields imply."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from seawall.contracts.binding import BoundSource
from seawall.contracts.definitions import Definition, Gate
from seawall.contracts.values import plain_minutes


class SourceGate(NamedTuple):
    definition: Definition
    gate: Gate
    implied: Gate | None = None
    """What the contract's fields say of it. A listed gate inherits these settings."""

    @property
    def is_listed(self) -> bool:
        return self.gate is not self.implied

    def in_effect(self, gate: Gate) -> Gate:
        said = self.implied or gate
        threshold = said.threshold if gate.threshold is None else gate.threshold
        return replace(gate, threshold=threshold, values=said.values if gate.values is None else gate.values)


def gates_of(source: BoundSource, followed_version: str | None = None) -> dict[str, SourceGate]:
    """By name, as `macros/quality/rules.sql` gathers them. The table may follow either live version."""
    live = source.live_contracts
    contracts = [c for c in live if c.contract_version == followed_version] or live[-1:]
    implied = {_identity(gate): gate for contract in contracts for gate in implied_gates(contract)}
    found: dict[str, SourceGate] = {}
    for definition in (*contracts, *(d for d in source.definitions if not d.is_contract)):
        for gate in definition.quality_gates:
            key = ("unique", ",".join(composite_key(gate, contracts)).lower())
            key = key if key[1] else _identity(gate)
            twin = implied.get(key) if gate.layer == "raw" else None
            settings = (gate.threshold, gate.values, gate.min, gate.max, gate.pattern)
            takes_over = twin and (twin.name.lower() == gate.name.lower() or set(settings) == {None})
            inherited = implied.pop(key) if takes_over else None
            found[_unused(gate.name, found)] = SourceGate(definition, gate, inherited)
    for gate in implied.values():
        found[_unused(gate.name, found)] = SourceGate(contracts[0], gate, gate)
    return found


def _identity(gate: Gate) -> tuple[str, str]:
    return gate.check, ",".join(gate.columns).lower()


def _unused(name: str, taken: dict[str, SourceGate]) -> str:
    earlier = sum(each.gate.name == name for each in taken.values()) if name in taken else 0
    return f"{name}_{earlier + 1}" if earlier else name


def implied_gates(contract: Definition) -> Iterator[Gate]:
    def gate(kind: str, *columns: str) -> Gate:
        return Gate(name="_".join([*columns, kind]), check=kind, columns=columns)

    if contract.primary_key:
        yield gate("unique", *contract.primary_key)
    key = {name.lower(): name for name in contract.primary_key}
    for path, field in contract.field_paths():
        is_key = key.pop(path.lower(), None) is not None
        promises = {
            "not_null": not field.nullable or is_key,
            "unique": field.unique,
            "range": {field.min, field.max, field.exclusive_min, field.exclusive_max} != {None},
            "length": {field.min_length, field.max_length} != {None},
            "pattern": field.pattern is not None,
            "parses": field.type
            and not any(word in field.type.lower() for word in ("string", "text", "char")),
        }
        yield from (gate(kind, path) for kind, is_promised in promises.items() if is_promised)
        if field.accepted_values is not None:
            yield replace(gate("accepted_values", path), values=field.accepted_values)
    yield from (gate("not_null", name) for name in key.values())
    if plain_minutes(contract.guarantees.get("freshness")):
        yield replace(gate("freshness"), threshold=contract.guarantees["freshness"])


def composite_key(gate: Gate, contracts: Iterable[Definition]) -> tuple[str, ...]:
    """The key that a gate such as `id_line_unique` is named after. Its name reads as that of one column."""
    written = tuple(map(str.lower, (gate.name, gate.check, *gate.columns)))
    for key in (contract.primary_key for contract in contracts if contract.primary_key[1:]):
        joined = "_".join(key).lower()
        if written == (f"{joined}_unique", "unique", joined):
            return key
    return ()
