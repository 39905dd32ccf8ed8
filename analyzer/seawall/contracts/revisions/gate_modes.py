"""Finding the definition that holds a gate, and changing the gate's mode or threshold there."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from seawall.contracts.binding import BoundSource
from seawall.contracts.editing.editor import edit_text
from seawall.contracts.gate_limits import gate_limits, plain_minutes, plain_number
from seawall.contracts.lint.gates import composite_key, gate_problems
from seawall.contracts.revisions.revising import next_version
from seawall.core.definitions import Change, Definition, Gate, Scalar
from seawall.core.errors import InputError
from seawall.core.files import read_file


class HeldGate(NamedTuple):
    holder: Definition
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


def held_gates(source: BoundSource, followed_version: str | None = None) -> dict[str, HeldGate]:
    """By name, as `macros/quality/rules.sql` gathers them. The table may follow either live version."""
    live = source.live_contracts
    contracts = [c for c in live if c.contract_version == followed_version] or live[-1:]
    implied = {_identity(gate): gate for contract in contracts for gate in implied_gates(contract)}
    held: dict[str, HeldGate] = {}
    for holder in (*contracts, *(d for d in source.definitions if not d.is_contract)):
        for gate in holder.quality_gates:
            key = ("unique", ",".join(composite_key(gate, contracts)).lower())
            key = key if key[1] else _identity(gate)
            twin = implied.get(key) if gate.layer == "raw" else None
            settings = (gate.threshold, gate.values, gate.min, gate.max, gate.pattern)
            takes_over = twin and (twin.name.lower() == gate.name.lower() or set(settings) == {None})
            inherited = implied.pop(key) if takes_over else None
            held[_unused(gate.name, held)] = HeldGate(holder, gate, inherited)
    for gate in implied.values():
        held[_unused(gate.name, held)] = HeldGate(contracts[0], gate, gate)
    return held


def _identity(gate: Gate) -> tuple[str, str]:
    return gate.check, ",".join(gate.columns).lower()


def _unused(name: str, taken: dict[str, HeldGate]) -> str:
    earlier = sum(held.gate.name == name for held in taken.values()) if name in taken else 0
    return f"{name}_{earlier + 1}" if earlier else name


def implied_gates(contract: Definition) -> Iterator[Gate]:
    def gate(check: str, *columns: str) -> Gate:
        return Gate(name="_".join([*columns, check]), check=check, columns=columns)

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
        yield from (gate(check, path) for check, is_promised in promises.items() if is_promised)
        if field.accepted_values is not None:
            yield replace(gate("accepted_values", path), values=field.accepted_values)
    yield from (gate("not_null", name) for name in key.values())
    if plain_minutes(contract.guarantees.get("freshness")):
        yield replace(gate("freshness"), threshold=contract.guarantees["freshness"])


def with_mode(held: HeldGate, mode: Literal["observe", "block"], threshold: str | None = None) -> Gate:
    """An implied gate is listed by its name alone, so that its field stays the one place for its settings."""
    gate = held.gate if held.is_listed else replace(held.gate, threshold=None, values=None)
    if threshold is None:
        return replace(gate, mode=mode)
    if gate.odcs or (gate.check == "sql" and (gate.min, gate.max) != (None, None)):
        raise InputError(
            f"{gate.place}: gate {gate.name} has its limits in its own rule. Change them there, "
            "and leave out --threshold."
        )
    value = _typed(threshold.strip())
    if gate.check == "row_count":
        gate = replace(gate, min=value, threshold=None, block_threshold=None)
    elif gate.block_threshold is not None or gate.check == "distribution_z_shift":
        gate = replace(gate, block_threshold=value, threshold=None)
    elif gate.check == "row_count_within_baseline":
        gate = replace(gate, threshold=value, min=None, max=None)
    else:
        gate = replace(gate, threshold=value)
    for problem in gate_problems(gate):
        raise InputError(f"--threshold does not fit: {problem.message}. {problem.fix}")
    if not gate_limits(gate).is_readable:
        raise InputError(f"--threshold is '{threshold}', which gate {gate.name} cannot use. Give a number.")
    return replace(gate, mode=mode)


def _typed(text: str) -> Scalar:
    number = None if "%" in text else plain_number(text)
    return text if number is None else int(number) if number.is_integer() else number


def revise(changes: Sequence[tuple[HeldGate, Gate]], entry: Change) -> list[tuple[Definition, Definition]]:
    """Each holder before and after. A contract gets its next version; a registry entry has none."""
    revisions = []
    for holder in {id(held.holder): held.holder for held, _ in changes}.values():
        own = [(held, gate) for held, gate in changes if held.holder is holder]
        edited = {id(held.gate): gate for held, gate in own}
        gates = [edited.get(id(gate), gate) for gate in holder.quality_gates]
        new = replace(holder, quality_gates=(*gates, *(gate for held, gate in own if not held.is_listed)))
        revisions.append((holder, next_version(holder, new, entry, None) if holder.is_contract else new))
    return revisions


def edited_files(revisions: Iterable[tuple[Definition, Definition]]) -> dict[Path, bytes]:
    texts: dict[Path, str] = {}
    # From the end of each file, so that an edit moves no definition that is still to be edited.
    for old, new in sorted(revisions, key=lambda pair: pair[0].place, reverse=True):
        path = Path(old.place.path)
        texts[path] = edit_text(texts.get(path) or read_file(path).text, old, new)
    return {path: read_file(path).saved_as_before(text) for path, text in texts.items()}
