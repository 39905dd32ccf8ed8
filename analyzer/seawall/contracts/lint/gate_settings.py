"""Settings that would leave a source's gates in error, or never evaluated."""

from collections.abc import Iterator
from functools import cache

from seawall.contracts.binding import BoundSource
from seawall.contracts.gate_limits import gate_limits, plain_minutes
from seawall.contracts.lint.gates import gate_problems
from seawall.contracts.type_names import unknown_type_name
from seawall.core.definitions import Definition, Gate
from seawall.core.errors import did_you_mean
from seawall.core.problems import Problem

_LONGEST_WINDOW_MINUTES = 50_000_000
_NEEDED = {
    "freshness": "`threshold: 2 hours`",
    "null_rate": "`threshold: 3%`",
    "row_count": "`min:` or `max:`",
}


def gate_setting_problems(source: BoundSource) -> Iterator[Problem]:
    """The load time may come from any of the source's definitions, or from dbt."""
    in_dbt = (source.dbt.table, source.dbt.source) if source.dbt else ()
    nodes = [*in_dbt, *(node["config"] for node in in_dbt if isinstance(node.get("config"), dict))]
    has_load_time = any(d.load_time_column for d in source.definitions) or any(
        node.get("loaded_at_field") for node in nodes
    )
    is_promised = any(plain_minutes(d.guarantees.get("freshness")) for d in source.definitions)
    for definition in source.definitions:
        yield from _time_problems(definition)
        timed = [
            (gate.place, f"gate {gate.name} is never evaluated")
            for gate in definition.quality_gates
            if gate.check == "freshness" and not gate.columns
        ]
        if definition.gate_window:
            timed.append((definition.place_of("gate_window"), "gate_window has no effect"))
        for place, effect in () if has_load_time else timed:
            message = f"{source.source_id} has no load time, so {effect}"
            fix = "Add `load_time_column:`, or dbt's `loaded_at_field`."
            yield Problem(place, "no-load-time", message, fix, "warning")
        for gate in definition.quality_gates:
            yield from () if definition.is_contract else gate_problems(gate)
            yield from _unusable(gate, inherits_threshold=is_promised and gate.check == "freshness")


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
