"""What changed between two versions of a contract, and how far that must raise the version."""

from collections.abc import Iterable, Iterator

from seawall.contracts.changes.fields import FieldComparison
from seawall.contracts.changes.kinds import Difference, difference, transition
from seawall.contracts.changes.promises import gate_differences, guarantee_differences
from seawall.contracts.gate_limits import plain_minutes
from seawall.core.definitions import Definition
from seawall.core.versions import BUMPS, Bump

__all__ = ["Difference", "bump_for", "differences", "needed_bump"]

_DOCUMENTATION = (
    *("description", "domain", "tags", "sensitivity", "usage", "limitations", "provenance"),
    *("business_rules", "examples", "odcs"),
)


def differences(old: Definition, new: Definition) -> list[Difference]:
    """The version and the `changes` entries describe a difference, and are none themselves."""
    fields = FieldComparison(old, new)
    found = fields.differences()
    if old.additional_fields != new.additional_fields:
        code = "fields-opened" if new.additional_fields else "fields-closed"
        text = transition("additional_fields", old.additional_fields, new.additional_fields)
        found.append(difference(code, "additional_fields", text, new.place_of("additional_fields")))
    load_time_before = old.load_time_column and fields.new_path(old.load_time_column)
    load_time_after = new.load_time_column and new.load_time_column.lower()
    if load_time_before != load_time_after:
        name = "load_time_column"
        text = transition(name, old.load_time_column, new.load_time_column)
        found.append(difference("guarantee-changed", name, text, new.place_of(name)))
    settings = {
        "load_time_zone": (old.load_time_zone or "UTC") != (new.load_time_zone or "UTC"),
        "gate_window": plain_minutes(old.gate_window) != plain_minutes(new.gate_window),
        "on_gate_failure": (old.on_gate_failure or "hold_table") != (new.on_gate_failure or "hold_table"),
        "max_quarantine_share": old.max_quarantine_share != new.max_quarantine_share,
    }
    for name in (name for name, is_changed in settings.items() if is_changed):
        text = transition(name, getattr(old, name), getattr(new, name))
        found.append(difference("gate-changed", name, text, new.place_of(name)))
    return [
        *found,
        *guarantee_differences(old, new),
        *gate_differences(old, new, fields.new_path),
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
