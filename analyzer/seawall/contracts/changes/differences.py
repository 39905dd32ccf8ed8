"""What changed between two versions of a contract, and how far that must raise the version."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

from seawall.contracts.changes.fields import FieldComparison, constraint_differences, paired
from seawall.contracts.changes.kinds import Difference, difference, shown, transition
from seawall.contracts.definitions import Change, Definition, Field, Gate
from seawall.contracts.values import as_minutes, as_number, as_time, baseline_band, order, plain_minutes
from seawall.contracts.versions import BUMPS, Bump, bump_between, bumped
from seawall.core.errors import InputError

_DOCUMENTATION = (
    *("description", "domain", "tags", "sensitivity", "usage", "limitations", "provenance"),
    *("business_rules", "examples", "odcs"),
)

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
_DIFFERENCES_NAMED = 8


def differences(old: Definition, new: Definition) -> list[Difference]:
    """The version and the `changes` entries describe a difference, and are none themselves."""
    fields = FieldComparison(old, new)
    return [
        *fields.differences(),
        *_setting_differences(old, new, fields.new_path),
        *_guarantee_differences(old, new),
        *_gate_differences(old, new, fields.new_path),
        *_metadata_differences(old, new),
    ]


def bump_for(found: Difference) -> Bump | None:
    if found.change_class is None:
        return "patch" if found.code == "documentation" else None
    return "major" if found.change_class == "breaking" else "minor"


def needed_bump(found: Iterable[Difference]) -> Bump | None:
    """None where nothing changed but the registry entry or the status, which have no version."""
    bumps = set(map(bump_for, found))
    return next((bump for bump in BUMPS if bump in bumps), None)


def next_version(
    old: Definition, new: Definition, decision: Change, asked: str | None, summaries: Sequence[str] = ()
) -> Definition:
    """`asked` is a bump or a version. `summaries` say what was adopted, where the fields do not show it."""
    current, found = old.version, differences(old, new)
    needed = needed_bump(found) or "patch"
    version = asked if asked and asked not in BUMPS else bumped(current, cast(Bump, asked or needed))
    if (given := bump_between(current, version)) is None:
        raise InputError(
            f"Version {version} is not above {current}, so it would never take over. "
            f"Use {bumped(current, needed)} or higher."
        )
    if BUMPS.index(given) > BUMPS.index(needed):
        cause = next(difference for difference in found if bump_for(difference) == needed)
        raise InputError(
            f"Version {version} is a {given} bump, but this needs a {needed} one: {cause.text}. "
            f"Use {bumped(current, needed)} or higher."
        )
    texts = [*filter(None, [decision.change]), *([d.text for d in found if d.change_class] or summaries)]
    if len(texts) > _DIFFERENCES_NAMED:
        texts[_DIFFERENCES_NAMED:] = [f"and {len(texts) - _DIFFERENCES_NAMED:,} more"]
    entry = replace(decision, version=version, change="; ".join(texts) or None)
    return replace(new, contract_version=version, changes=(*old.changes, entry))


def _setting_differences(
    old: Definition, new: Definition, new_path: Callable[[str], str]
) -> Iterator[Difference]:
    is_changed = {
        "additional_fields": old.additional_fields != new.additional_fields,
        "load_time_column": new_path(old.load_time_column or "") != (new.load_time_column or "").lower(),
        "load_time_zone": (old.load_time_zone or "UTC") != (new.load_time_zone or "UTC"),
        "gate_window": plain_minutes(old.gate_window) != plain_minutes(new.gate_window),
        "on_gate_failure": (old.on_gate_failure or "hold_table") != (new.on_gate_failure or "hold_table"),
        "max_quarantine_share": old.max_quarantine_share != new.max_quarantine_share,
    }
    codes = {
        "additional_fields": "fields-opened" if new.additional_fields else "fields-closed",
        "load_time_column": "guarantee-changed",
    }
    for name in filter(is_changed.get, is_changed):
        text = transition(name, getattr(old, name), getattr(new, name))
        yield difference(codes.get(name, "gate-changed"), name, text, new.place_of(name))


def _metadata_differences(old: Definition, new: Definition) -> Iterator[Difference]:
    for name in _DOCUMENTATION:
        if getattr(old, name) != getattr(new, name):
            yield difference("documentation", name, f"{name} edited", new.place_of(name))
    olds, news = (
        {
            "status": contract.status,
            "sunset_date": contract.sunset_date,
            "compatibility": contract.compatibility,
            "consumers": [consumer.name for consumer in contract.consumers] or None,
            "pins": [f"{c.name} on {c.version}" for c in contract.consumers if c.version] or None,
            "non_breaking_notice_hours": contract.non_breaking_notice_hours,
            "breaking_notice_days": contract.breaking_notice_days,
            "announcements": [announced.version for announced in contract.announcements] or None,
            "bypasses": [f"until {bypass.fix_by}" for bypass in contract.bypasses] or None,
            **contract.registry,
        }
        for contract in (old, new)
    )
    for name in olds | news:
        if olds.get(name) != news.get(name):
            text = transition(name, olds.get(name), news.get(name))
            yield difference("administration", name, text, new.place_of(name))


def _guarantee_differences(old: Definition, new: Definition) -> Iterator[Difference]:
    olds, news = (
        {"retention": d.retention} | {name.lower(): value for name, value in d.guarantees.items()}
        for d in (old, new)
    )
    for name in olds | news:
        before, after = olds.get(name), news.get(name)
        if before != after and (code := _guarantee_change(name, before, after)):
            text = transition(f"guarantee {name}", before, after)
            place = new.places.get(name) or new.place_of("guarantees")
            yield difference(code, f"guarantees.{name}", text, place)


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


def _gate_differences(
    old: Definition, new: Definition, new_path: Callable[[str], str]
) -> Iterator[Difference]:
    """Gates pair by name, and then by what they check, so a new name alone is no new gate."""
    olds = [replace(gate, columns=tuple(map(new_path, gate.columns))) for gate in old.quality_gates]
    news = [replace(gate, columns=tuple(map(str.lower, gate.columns))) for gate in new.quality_gates]
    identities: tuple[Callable[[Gate], object], ...] = (
        lambda gate: (gate.name.lower(), gate.check, gate.columns),
        lambda gate: (gate.check, gate.columns, gate.query),
    )
    pairs = paired(olds, news, [(identity, identity) for identity in identities])
    for position, old_position in pairs.items():
        yield from _gate_changes(olds[old_position], news[position])
    for gate in (olds[position] for position in sorted(set(range(len(olds))) - set(pairs.values()))):
        code = "gate-loosened" if gate.mode == "block" else "gate-changed"
        yield difference(code, _path(gate), f"gate {gate.name} removed ({gate.mode})", gate.place)
    for gate in (gate for position, gate in enumerate(news) if position not in pairs):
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
        text = f"gate {new.name}: name or description edited"
        yield difference("documentation", _path(new), text, new.place)


def _with_odcs_read(gate: Gate) -> Gate:
    """An ODCS rule without its wording, and with its list of valid values as the gate's."""
    rule = {name: value for name, value in gate.odcs.items() if name not in _ODCS_WORDING}
    arguments = dict(rule["arguments"]) if isinstance(rule.get("arguments"), dict) else {}
    values = rule.pop("validValues", None) or arguments.pop("validValues", None)
    listed = tuple(values) if isinstance(values, list) else gate.values
    return replace(gate, odcs=rule | {"arguments": arguments}, values=listed)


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
