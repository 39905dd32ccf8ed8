"""`seawall contract diff --plan`: what each consumer must change, as Markdown."""

from collections.abc import Iterator, Sequence

from seawall.consumers.pins import Pin, contract_pins
from seawall.contracts.changes.evolution import VersionPair
from seawall.contracts.changes.kinds import Difference
from seawall.contracts.definitions import Definition
from seawall.terminal.document import Block, Heading, Line
from seawall.versions.pin_guards import breaks_for

_STEPS = {
    "field-removed": "Stop reading it.",
    "field-renamed": "Use the new name.",
    "type-narrowed": "Check casts and comparisons against the new type.",
    "type-changed": "Cast it, or change the code that expects the old type.",
    "type-mixed": "Handle each of its types.",
    "not-null-dropped": "Handle nulls.",
    "unique-dropped": "Handle duplicates, above all in joins.",
    "key-dropped": "Handle duplicates, above all in joins.",
    "key-changed": "Join and deduplicate on the new key.",
    "values-removed": "Remove filters and cases on the values that are gone.",
    "guarantee-loosened": "Check schedules and alerts that count on it.",
    "gate-loosened": "Add a test of your own if you count on it.",
    "contract-removed": "Move to another version or source.",
}


def migration_plan(pairs: Sequence[VersionPair], project_pins: Sequence[Pin]) -> Iterator[Block]:
    breaking = [(p, p.old) for p in pairs if p.old and (p.needed == "major" or p.is_new_major)]
    for pair, old in breaking:
        # The old version may live on beside the new one, with a sunset date.
        today = [each.new for each in pairs if each.new and each.old is old and each.new.major == old.major]
        yield from _source_plan(pair, old, today, project_pins)
    if not breaking:
        yield Heading("Migration plan")
        yield Line("No change is breaking, so no consumer has to change anything.")


def _source_plan(
    pair: VersionPair, old: Definition, today: list[Definition], project_pins: Sequence[Pin]
) -> Iterator[Block]:
    new, source_id = pair.new, pair.contract.source
    ending = f"to {new.contract_version}" if new else "is deleted"
    yield Heading(f"Migration plan: {source_id} {old.contract_version} {ending}")
    if kept := next((c for c in today if c.is_live and pair.is_new_major), None):
        until = f"until {kept.sunset_date}" if kept.sunset_date else "with no sunset date yet"
        yield Line(f"{kept.contract_version} stays live {until}.")
    for announced in (a for c in (new, old) if c for a in c.announcements if a.migration_window):
        if new and announced.version == new.contract_version:
            yield Line(announced.migration_window or "", label="Migration window:")
            yield Line(announced.rollback_plan or "none given", label="Rollback plan:")
            break

    current = [contract for contract in (new, *today) if contract] or [old]
    # A file may name its source by the table alone.
    pins = [p for p in project_pins if f".{p.source_id}".lower().endswith(f".{source_id}".lower())]
    pins += dict.fromkeys(contract_pins(source_id, current))
    consumers = {c.name: c for contract in (old, *reversed(current)) for c in contract.consumers}
    teams = sorted({*consumers, *(pin.team for pin in pins)}, key=str.lower)
    unaffected = []
    for team in teams:
        own, consumer = [pin for pin in pins if pin.team == team], consumers.get(team)
        if own and all(pin.major != old.major for pin in own):
            unaffected.append(f"{team} (pins {own[0].version})")
            continue
        columns = consumer.columns if consumer else ()
        steps = [_step(found) for found in (breaks_for(old, new, columns) if new else pair.differences)]
        if new and pair.is_new_major:
            behind = (pin for pin in own if pin.major == old.major)
            steps += [f"Change the pin from {p.version} to {new.major}: {p.where}." for p in behind]
        if not steps:
            unaffected.append(f"{team} (reads no column that changes)")
            continue
        yield Heading(f"{team} ({consumer.contact})" if consumer and consumer.contact else team)
        reads = f"Reads {', '.join(columns)}." if columns else "Lists no columns, so any change may apply."
        yield Line(reads)
        yield from (Line(step, level=1) for step in steps)
    if unaffected:
        yield Line(f"{', '.join(unaffected)}.", label="Nothing to change:")
    if not teams:
        yield Line("No consumer is known; `seawall consumers` finds them. These changes apply to any reader:")
        yield from (Line(_step(d), level=1) for d in pair.differences if d.change_class == "breaking")


def _step(found: Difference) -> str:
    return f"{found.text}. {_STEPS.get(found.code, 'Check the code that counts on the old promise.')}"
