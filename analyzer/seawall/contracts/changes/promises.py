"""Differences in guarantees and quality gates."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from seawall.contracts.changes.constraints import constraint_differences
from seawall.contracts.changes.kinds import Difference, difference, shown, transition
from seawall.contracts.gate_limits import baseline_band, plain_minutes
from seawall.contracts.scalars import as_minutes, as_number, as_time, order
from seawall.core.definitions import Definition, Field, Gate

_LONGER_IS_BETTER = ("retention", "history", "notice", "support", "life")
_HIGHER_IS_BETTER = ("availab", "uptime", "complete", "accura", "coverage")
_NO_PROMISE = r"\s*(none|no (enforced|guarantee|bound|sla).*|n/a|unknown|best[ -]effort)?\s*"
_GATE_SETTINGS = (
    *("mode", "layer", "threshold", "warn_threshold", "block_threshold"),
    *("min", "max", "values", "pattern", "type", "query", "window", "odcs"),
)
_ODCS_WORDING = (
    "id",
    "name",
    "description",
    "businessImpact",
    "dimension",
    "tags",
    "authoritativeDefinitions",
)
_VALUE_CHECKS = ("accepted_values", "range", "length", "pattern")


def guarantee_differences(old: Definition, new: Definition) -> Iterator[Difference]:
    olds, news = (
        {"retention": d.retention} | {name.lower(): value for name, value in d.guarantees.items()}
        for d in (old, new)
    )
    for name in olds | news:
        before, after = olds.get(name), news.get(name)
        if before != after and (code := _guarantee_change(name, before, after)):
            text = transition(f"guarantee {name}", before, after)
            yield difference(
                code, f"guarantees.{name}", text, new.places.get(name) or new.place_of("guarantees")
            )


def _guarantee_change(name: str, before: Any, after: Any) -> str | None:
    was_promised, is_promised = (
        value is not None and not re.fullmatch(_NO_PROMISE, shown(value).lower()) for value in (before, after)
    )
    if not was_promised or not is_promised:
        return "guarantee-added" if is_promised else "guarantee-loosened" if was_promised else "documentation"
    old_strength, new_strength = _strength(name, before), _strength(name, after)
    if old_strength is None or new_strength is None:
        is_dropped = old_strength is not None
        return "guarantee-loosened" if is_dropped else "guarantee-changed"
    if old_strength == new_strength:
        return "documentation"
    return "guarantee-tightened" if new_strength > old_strength else "guarantee-loosened"


def _strength(name: str, value: Any) -> float | None:
    """Higher for a stronger promise; None where the words do not tell."""
    text = " ".join(map(shown, value.values())) if isinstance(value, dict) else shown(value)
    if any(word in name for word in _HIGHER_IS_BETTER):
        share = re.search(r"[0-9]{1,3}(\.[0-9]{1,9})?(?= ?%)", text)
        return float(share[0]) / 100 if share else as_number(value)
    if "volume" in name:
        floor = re.search(r"(?i)(?:at least|>=?|min\w*:?) ?([0-9][0-9,_]{0,19})(?![.\w])", shown(value))
        return float(re.sub("[,_]", "", floor[1])) if floor else None
    is_longer_better = any(word in name for word in _LONGER_IS_BETTER)
    if is_longer_better and (moment := as_time(value)):
        return moment.toordinal()
    minutes = as_minutes(text)
    if minutes is None and re.search("fresh|latency|delay|lag", name):
        minutes = as_number(value)
    return minutes if minutes is None or is_longer_better else -minutes


def gate_differences(
    old: Definition, new: Definition, new_path: Callable[[str], str]
) -> Iterator[Difference]:
    """Gates pair by name, and then by what they check, so a new name alone is no new gate."""
    olds = [replace(gate, columns=tuple(map(new_path, gate.columns))) for gate in old.quality_gates]
    news = [replace(gate, columns=tuple(map(str.lower, gate.columns))) for gate in new.quality_gates]
    identities: tuple[Callable[[Gate], object], ...] = (
        lambda gate: (gate.name.lower(), gate.check, gate.columns),
        lambda gate: (gate.check, gate.columns, gate.query),
    )
    for identity in identities:
        waiting: dict[object, list[Gate]] = {}
        for gate in olds:
            waiting.setdefault(identity(gate), []).append(gate)
        unpaired = []
        for gate in news:
            if earlier := waiting.get(identity(gate)):
                yield from _gate_changes(earlier.pop(0), gate)
            else:
                unpaired.append(gate)
        olds, news = [gate for gates in waiting.values() for gate in gates], unpaired
    for gate in olds:
        code = "gate-loosened" if gate.mode == "block" else "gate-changed"
        yield difference(code, _path(gate), f"gate {gate.name} removed ({gate.mode})", gate.place)
    for gate in news:
        yield difference("gate-added", _path(gate), f"gate {gate.name} added ({gate.mode})", gate.place)


def _gate_changes(old: Gate, new: Gate) -> Iterator[Difference]:
    is_reworded = (old.name.lower(), old.description) != (new.name.lower(), new.description)
    is_reworded |= any(old.odcs.get(name) != new.odcs.get(name) for name in _ODCS_WORDING)
    old, new = _with_odcs_read(old), _with_odcs_read(new)
    settings = [name for name in _GATE_SETTINGS if getattr(old, name) != getattr(new, name)]
    if new.check in _VALUE_CHECKS or "values" in settings:
        for found in constraint_differences(f"gate {new.name}", _as_field(old), _as_field(new)):
            yield found._replace(path=_path(new))
        settings = [name for name in settings if name not in ("min", "max", "values", "pattern")]
    for name in settings:
        before, after = getattr(old, name), getattr(new, name)
        if order(before, after) != 0:
            is_looser = old.mode == "block" and _is_looser(name, before, after)
            text = "its rule edited" if name in ("query", "odcs") else transition(name, before, after)
            code = "gate-loosened" if is_looser else "gate-changed"
            yield difference(code, _path(new), f"gate {new.name}: {text}", new.place_of(name))
    if is_reworded:
        yield difference(
            "documentation", _path(new), f"gate {new.name}: name or description edited", new.place
        )


def _with_odcs_read(gate: Gate) -> Gate:
    """An ODCS rule without its wording, and with its list of valid values as the gate's."""
    rule = {name: value for name, value in gate.odcs.items() if name not in _ODCS_WORDING}
    arguments = dict(rule["arguments"]) if isinstance(rule.get("arguments"), dict) else {}
    values = rule.pop("validValues", None) or arguments.pop("validValues", None)
    return replace(
        gate,
        odcs=rule | {"arguments": arguments},
        values=tuple(values) if isinstance(values, list) else gate.values,
    )


def _is_looser(setting: str, before: Any, after: Any) -> bool:
    if setting not in ("threshold", "block_threshold", "min", "max"):
        return setting == "mode"
    if before is None or after is None:
        return after is None and setting in ("min", "max")
    old_band, new_band = baseline_band(before), baseline_band(after)
    if old_band and new_band:
        return new_band[0] < old_band[0] or new_band[1] > old_band[1]
    before, after = (plain_minutes(value) or value for value in (before, after))
    return order(after, before) == (-1 if setting == "min" else 1)


def _as_field(gate: Gate) -> Field:
    return Field(
        accepted_values=gate.values, min=gate.min, max=gate.max, pattern=gate.pattern, place=gate.place
    )


def _path(gate: Gate) -> str:
    return f"quality_gates.{gate.name}"
