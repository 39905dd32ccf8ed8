"""Quality gates that could not run, or could never pass."""

from collections.abc import Iterable, Iterator, Mapping

from seawall.contracts.gate_limits import baseline_band, plain_minutes, plain_number
from seawall.contracts.scalars import order
from seawall.core.definitions import Definition, Gate
from seawall.core.problems import Problem

_COLUMN_CHECKS = (
    *("not_null", "null_rate", "accepted_values", "range", "length", "pattern", "parses"),
    *("unique", "distribution_z_shift", "json_keys"),
)
_THRESHOLDS = ("threshold", "warn_threshold", "block_threshold")
_WANTED: Mapping[str, str] = {
    "null_rate": "a share from 0 to 1, or a percentage such as 3%",
    "row_count_within_baseline": "a band around 1, such as 0.50_to_2.00_of_dow_baseline",
    "distribution_z_shift": "a number of standard deviations above 0",
    "freshness": "a duration, such as 45 minutes",
    "accepted_values": "enum_present_in_recent_history, or a number that is 0 or more",
}


def gate_problems(gate: Gate) -> Iterator[Problem]:
    if gate.check in _COLUMN_CHECKS and not gate.columns:
        yield Problem(gate.place, "missing-key", f"gate {gate.name} names no column", "Add `column:`.")
    if gate.check == "sql" and not gate.query:
        yield Problem(gate.place, "missing-key", f"gate {gate.name} has no query", "Add `query:`.")
    for name in _THRESHOLDS:
        value = getattr(gate, name)
        if value is not None and gate.check not in ("", "odcs", "sql") and not _is_sensible(gate, name):
            fix = f"Use {_WANTED.get(gate.check, 'a number that is 0 or more')}."
            yield Problem(
                gate.place_of(name), "bad-threshold", f"{name} of gate {gate.name} is '{value}'", fix
            )
    if gate.window is not None and not plain_minutes(gate.window):
        message = f"window of gate {gate.name} is '{gate.window}'"
        yield Problem(gate.place_of("window"), "bad-threshold", message, "Use a duration, such as 3 days.")
    is_ceiling = gate.check in ("null_rate", "distribution_z_shift", "freshness")
    read = plain_minutes if gate.check == "freshness" else plain_number
    if is_ceiling and order(read(gate.warn_threshold), read(gate.block_threshold)) == 1:
        blocks, warns = (
            str(value).removesuffix(".0") for value in (gate.block_threshold, gate.warn_threshold)
        )
        message = f"gate {gate.name} blocks at {blocks}, before it warns at {warns}"
        yield Problem(gate.place_of("warn_threshold"), "bad-threshold", message, "Swap the two.")
    if order(gate.min, gate.max) == 1:
        message = f"gate {gate.name} has min {gate.min} and max {gate.max}, so nothing can pass"
        yield Problem(gate.place_of("min"), "empty-range", message, "Swap or correct them.")


def composite_key(gate: Gate, contracts: Iterable[Definition]) -> tuple[str, ...]:
    """The key that a gate such as `id_line_unique` is named after. Its name reads as that of one column."""
    written = tuple(map(str.lower, (gate.name, gate.check, *gate.columns)))
    for key in (contract.primary_key for contract in contracts if contract.primary_key[1:]):
        joined = "_".join(key).lower()
        if written == (f"{joined}_unique", "unique", joined):
            return key
    return ()


def _is_sensible(gate: Gate, name: str) -> bool:
    value = getattr(gate, name)
    number = plain_number(value)
    if number is not None and gate.check != "freshness":
        is_share = gate.check == "null_rate"
        return (
            number > 0
            if gate.check == "distribution_z_shift"
            else number >= 0 and not (is_share and number > 1)
        )
    match gate.check:
        case "row_count_within_baseline":
            band = baseline_band(value)
            return band is not None and band[0] <= 1 <= band[1] and band[0] < band[1]
        case "freshness":
            return plain_minutes(value) is not None
        case "accepted_values":
            return str(value).lower() == "enum_present_in_recent_history"
    return gate.check == "json_keys"
