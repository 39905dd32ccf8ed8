"""Settings that would leave a source's gates in error, or never evaluated."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from seawall.contracts.binding import BoundSource
from seawall.contracts.gate_limits import gate_limits, plain_minutes
from seawall.contracts.lint.deployment import Deployment
from seawall.contracts.lint.gate_obstacles import (
    NO_FIELD,
    GatedTable,
    Obstacle,
    gate_obstacles,
    pattern_obstacles,
)
from seawall.contracts.lint.gates import gate_problems
from seawall.contracts.revisions.gate_modes import held_gates
from seawall.contracts.type_names import unknown_type_name
from seawall.core.definitions import Definition, Gate
from seawall.core.errors import did_you_mean
from seawall.core.problems import Problem
from seawall.warehouse.adapter import find_adapter

_LONGEST_WINDOW_MINUTES = 50_000_000
_UNKNOWN = Deployment()
_ADD_TIME = "Add `load_time_column:`, or dbt's `loaded_at_field`."
_NEEDED = {
    "freshness": "`threshold: 2 hours`",
    "null_rate": "`threshold: 3%`",
    "row_count": "`min:` or `max:`",
}


def gate_setting_problems(source: BoundSource, deployment: Deployment = _UNKNOWN) -> Iterator[Problem]:
    is_promised = any(plain_minutes(d.guarantees.get("freshness")) for d in source.definitions)
    for definition in source.definitions:
        yield from _time_problems(definition)
        if definition.gate_window and not _load_time(source, definition, deployment):
            message = f"{source.source_id} has no load time, so gate_window has no effect"
            yield Problem(definition.place_of("gate_window"), "no-load-time", message, _ADD_TIME, "warning")
        for gate in definition.quality_gates:
            yield from () if definition.is_contract else gate_problems(gate)
            yield from _unusable(gate, inherits_threshold=is_promised and gate.check == "freshness")
    # A draft is linted before it is published, and the table may follow either live version.
    in_use: list[Definition | None] = [
        c for c in source.contracts if c in source.live_contracts or not c.is_decided
    ]
    for contract in in_use or [None]:
        yield from _never_evaluated(source, contract, deployment)


def _load_time(source: BoundSource, first: Definition | None, deployment: Deployment) -> Any:
    """A column's name, or dbt's expression."""
    named = (d.load_time_column for d in (first, *source.definitions) if d and d.load_time_column)
    return next(named, None) or deployment.dbt_setting(source, "loaded_at_field")


def _never_evaluated(
    source: BoundSource, contract: Definition | None, deployment: Deployment
) -> Iterator[Problem]:
    """An error for a blocking gate, which would hold its source's readers in every run."""
    load_time = _load_time(source, contract, deployment)
    table = GatedTable(contract, load_time and str(load_time).strip('"'), deployment.dialects)
    published = [replace(contract, status="published")] if contract else []
    entries = [definition for definition in source.definitions if not definition.is_contract]
    # A producer's copy of a contract lacks what only the dbt project says.
    is_in_project = source.dbt is not None or "relation" in source.registry
    adapters = [find_adapter(dialect) for dialect in deployment.dialects]
    has_table_metadata = adapters and all(adapter and adapter.knows_load_times for adapter in adapters)
    has_load_time = load_time or has_table_metadata or deployment.dbt_setting(source, "loaded_at_query")

    for held in held_gates(replace(source, definitions=[*published, *entries])).values():
        gate = replace(held.gate, columns=held.implied.columns) if held.implied else held.gate
        # An ODCS rule that only observes is often meant for another tool, or for people.
        if not held.is_listed or (gate.odcs and gate.mode != "block"):
            continue
        found = [("never-evaluated", o, True) for o in gate_obstacles(gate, table, held.implied)]
        if held.holder.is_contract and not gate.odcs:
            # The contract's own rules report its unknown fields.
            found = [item for item in found if not item[1].cause.startswith(NO_FIELD)]
        if gate.check == "freshness" and not gate.columns and not has_load_time:
            obstacle = Obstacle("check", f"{source.source_id} has no load time", _ADD_TIME)
            found.append(("no-load-time", obstacle, is_in_project and bool(deployment.dialects)))
        if gate.layer == "curated" and "destination" not in source.registry and gate.mode == "block":
            obstacle = Obstacle("layer", f"{source.source_id} has no destination", "Add `destination:`.")
            found.append(("never-evaluated", obstacle, is_in_project))
        for code, (key, cause, fix), is_certain in found[:1]:
            is_error = gate.mode == "block" and is_certain
            message = f"gate {gate.name} can never be evaluated: {cause}"
            yield Problem(gate.place_of(key), code, message, fix, "error" if is_error else "warning")

    listed = {
        gate.columns for d in (*published, *entries) for gate in d.quality_gates if gate.check == "pattern"
    }
    for path, field in contract.field_paths() if contract else ():
        if field.pattern and (path,) not in listed:
            for _, cause, fix in pattern_obstacles(field.pattern, deployment.dialects):
                message = f"gate {path}_pattern can never be evaluated: {cause}"
                yield Problem(field.place_of("pattern"), "never-evaluated", message, fix, "warning")


def _time_problems(definition: Definition) -> Iterator[Problem]:
    zone, window = definition.load_time_zone, definition.gate_window
    # A machine with no zone database cannot tell.
    if zone is not None and zone != "UTC" and _zones() and zone not in _zones():
        fix = did_you_mean(zone, _zones()).strip() or "Use a name such as Australia/Sydney."
        message = f"load_time_zone is '{zone}', which is no time zone"
        yield Problem(definition.place_of("load_time_zone"), "unknown-time-zone", message, fix)
    if window is not None and not 0 < (plain_minutes(window) or 0) < _LONGEST_WINDOW_MINUTES:
        fix = "Use a duration in minutes, hours, days or weeks, such as 3 days."
        yield Problem(definition.place_of("gate_window"), "bad-window", f"gate_window is '{window}'", fix)


def _unusable(gate: Gate, *, inherits_threshold: bool) -> Iterator[Problem]:
    if gate.type and (name := unknown_type_name(gate.type)) is not None:
        message = f"gate {gate.name} has the unknown type '{name}'"
        yield Problem(
            gate.place_of("type"), "unknown-type", message, "Use a type such as integer or timestamp."
        )
    is_bare = (gate.threshold, gate.warn_threshold, gate.block_threshold) == (None, None, None)
    if is_bare and gate.check in _NEEDED and not inherits_threshold and not gate_limits(gate).is_readable:
        yield Problem(
            gate.place, "missing-key", f"gate {gate.name} has no limit", f"Add {_NEEDED[gate.check]}."
        )


@cache
def _zones() -> list[str]:
    from zoneinfo import available_timezones

    return sorted(available_timezones() - {"Factory", "localtime"})
