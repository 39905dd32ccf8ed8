"""A gate's check and column come from its name, or its name from them: `user_id_null_rate`."""

from dataclasses import replace

from seawall.contracts.spellings.values import CHECKS
from seawall.core.definitions import Gate
from seawall.core.problems import Problem

_TABLE_CHECKS = ("row_count", "row_count_within_baseline", "sql", "odcs")


def name_gate(gate: Gate, problems: list[Problem]) -> Gate:
    """The gate with its name, check and columns all filled in, as far as they can be told."""
    check, columns = gate.check, gate.columns
    for candidate in [check] if check else sorted(CHECKS, key=len, reverse=True):
        if f"_{gate.name}".lower().endswith(f"_{candidate}"):
            column = gate.name[: -len(candidate) - 1]
            check = candidate
            columns = columns or ((column,) if column and check not in _TABLE_CHECKS else ())
            break
    if not check and "check" not in gate.places:
        message = f"the name of gate '{gate.name}' does not say what it checks"
        fix = f"Add `check:` with one of {', '.join(CHECKS[:-1])}, and `column:`."
        problems.append(Problem(gate.place, "unknown-check", message, fix))
    return replace(gate, name=gate.name or "_".join([*columns, check]), check=check, columns=columns)
