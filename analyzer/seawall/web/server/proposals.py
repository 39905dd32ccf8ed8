"""A proposed contract against the versions that dbt has recorded. Only the given bytes are read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from seawall.contracts.binding import bind
from seawall.contracts.changes.evolution import VersionPair, judge_all
from seawall.contracts.definitions import Compatibility, Definition, Field
from seawall.contracts.loading import Loaded
from seawall.contracts.type_names import unknown_types
from seawall.core.errors import InputError, Problem, raise_errors
from seawall.core.files import decode
from seawall.record.contract_versions import ContractVersion, read_contract_versions
from seawall.record.events import no_such_source
from seawall.record.registry import RegistryEntry, read_entries
from seawall.warehouse.record import Record


@dataclass(frozen=True)
class Proposal:
    contracts: list[Definition]
    warnings: list[str]


def read_proposal(content: bytes, name: str, source_id: str | None = None) -> Proposal:
    """`source_id` replaces the name that the contract gives itself."""
    loaded = Loaded()
    loaded.add_text(decode(content, name).text, name)
    clashes: list[Problem] = []
    bind(loaded.definitions, None, clashes)
    raise_errors([*loaded.problems, *(clash for clash in clashes if clash.code == "duplicate-contract")])
    contracts = [definition for definition in loaded.definitions if definition.is_contract]
    if not contracts:
        raise InputError(
            f"{name}: holds no contract, so there is nothing to compare. A contract has a version."
        )
    if source_id is not None:
        if len({contract.source for contract in contracts}) > 1:
            raise InputError(f"{name}: holds contracts of several tables. Send one, or leave `source` out.")
        contracts = [replace(contract, source=source_id) for contract in contracts]
    return Proposal(contracts, [str(problem) for problem in loaded.problems])


def judge_proposal(
    record: Record, proposal: Proposal, mode: Compatibility | None
) -> tuple[list[VersionPair], list[str]]:
    """One for each proposed version, and the warnings."""
    by_source, left_out = _by_source(proposal.contracts, read_entries(record))
    # `seawall sync` would refuse them, so they must not pass here.
    synced = (c for contracts in by_source.values() for c in contracts if c.is_live and c.format != "dbt")
    raise_errors(problem for contract in synced for problem in unknown_types(contract))
    recorded = read_contract_versions(record, min(by_source) if len(by_source) == 1 else None)
    pairs = [
        pair
        for source_id, contracts in sorted(by_source.items())
        for pair in _judge(recorded.get(source_id, []), contracts, mode)
    ]
    skipped = [f"No source is called '{name}', so that table was not compared." for name in left_out]
    return pairs, proposal.warnings + skipped


def _by_source(
    contracts: Sequence[Definition], entries: dict[str, RegistryEntry]
) -> tuple[dict[str, list[Definition]], list[str]]:
    by_name: dict[str, set[str]] = {}
    for entry in entries.values():
        tables = {entry.source_id.partition(".")[2], entry.table_name or ""} - {""}
        for name in {entry.source_id, *tables, *(f"{entry.schema_name}.{table}" for table in tables)}:
            by_name.setdefault(name.lower(), set()).add(entry.source_id)

    by_source: dict[str, list[Definition]] = {}
    left_out = []
    for contract in contracts:
        name = contract.source
        matches = sorted({name} & entries.keys() or by_name.get(name.lower(), set()))
        if len(matches) > 1:
            raise InputError(
                f"'{name}' could be {' or '.join(matches)}. Give the whole source id as `source`."
            )
        if matches:
            by_source.setdefault(matches[0], []).append(replace(contract, source=matches[0]))
        elif contract.format == "odcs" and "." not in name:
            # A producer's contract may well cover tables that this project does not read.
            left_out.append(name)
        else:
            raise no_such_source(name, entries)
    if not by_source:
        raise no_such_source(left_out[0], entries)
    return by_source, left_out


def _judge(
    recorded: Sequence[ContractVersion], proposed: Iterable[Definition], mode: Compatibility | None
) -> list[VersionPair]:
    in_force = [version for version in recorded if version.is_live] or recorded[:1]
    pairs = judge_all(
        [version.as_written for version in in_force],
        [_as_recorded(contract, in_force) for contract in proposed],
        mode,
        lambda: [version.as_written for version in recorded],
    )
    # Of two live majors, the one that is not proposed stays as it is.
    return [pair for pair in pairs if pair.new]


def _as_recorded(contract: Definition, in_force: Sequence[ContractVersion]) -> Definition:
    """Without what the record does not keep, which would always show as a difference."""
    if contract.format == "dbt" and not any(version.as_written.description for version in in_force):
        contract = replace(contract, description=None)
    return replace(contract, registry={}, odcs={}, fields=_without_odcs(contract.fields))


def _without_odcs(fields: Iterable[Field]) -> tuple[Field, ...]:
    return tuple(replace(field, odcs={}, fields=_without_odcs(field.fields)) for field in fields)
