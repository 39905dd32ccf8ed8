"""Everything that has happened to the registry, the contracts and the events, as one stream.

The log of actions has no sequence number, so the stream is in order of time, and a writer with a slow clock
or a slow commit can put an entry behind a reader. A cursor therefore names the entries at a few places before
its own. Entries never leave the stream or move later, so where one is still in its place, nothing has been
put before it. Reading resumes after the latest such place.
"""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Query
from pydantic import Field

from seawall.core.events import Event
from seawall.record.events import read_events
from seawall.warehouse.record import Record
from seawall.web.server.schemas import Given, PageSize, Strict, model_of

router = APIRouter(tags=["Events"])

LATEST = "latest"
CURSOR_PATTERN = rf"^({LATEST}|[0-9]{{1,9}}(-[0-9a-f]{{12}}){{0,20}})$"

EntryType = Literal[
    "source_added",
    "source_changed",
    "source_removed",
    "contract_added",
    "contract_edited",
    "status_changed",
    "event_detected",
    "event_acknowledged",
    "event_resolved",
]
_EVENT_STAGES: tuple[EntryType, ...] = ("event_detected", "event_acknowledged", "event_resolved")


class Change(NamedTuple):
    """One entry of the change stream. Its `id` is the same each time that it is delivered."""

    id: str
    type: EntryType
    at: datetime
    source_id: str
    contract_version: str | None
    contract_status: str | None
    changed_keys: list[str]
    event: Event | None


class ChangePage(NamedTuple):
    """Pass `next_cursor` to the next request, even when there are no `changes`."""

    changes: list[Change]
    next_cursor: str
    has_more: bool


class Slot(NamedTuple):
    """An entry's place in the stream. Slots sort in its order."""

    at: datetime
    stage: int
    """-1 for the registry, else an index of the event stages."""
    subject: int | str
    """The change's number, or the event's id."""


class StreamOptions(Strict):
    cursor: str | None = Field(
        None,
        pattern=CURSOR_PATTERN,
        description="A `next_cursor`. Leave it out to start at the beginning, or pass `latest` to start now.",
    )
    limit: PageSize = 100


@router.get("/changes", response_model=model_of(ChangePage))
def list_changes(given: Given, options: Annotated[StreamOptions, Query()]) -> ChangePage:
    """Changes to the registry, the contracts and the events, oldest first.

    Each is delivered at least once: drop an `id` that you have seen. `event` is the event as it stands now.
    """
    with given.open() as record:
        return _read_changes(record, given.now, options.cursor, options.limit)


def _read_changes(record: Record, now: datetime, cursor: str | None, limit: int) -> ChangePage:
    registry = _registry_changes(record)
    slots = sorted([*registry, *_event_slots(record)])
    start = resume_at(slots, cursor)
    page = slots[start : start + limit]

    events: dict[int | str, Event] = {}
    if event_ids := {str(slot.subject) for slot in page if slot not in registry}:
        found = read_events(record, now, f"e.event_id in ({record.warehouse.literals(event_ids)})")
        events = {event.event_id: event for event in found.events}
    changes = [registry.get(slot) or _event_change(slot, events[slot.subject]) for slot in page]
    end = start + len(page)
    return ChangePage(changes, cursor_at(slots, end), end < len(slots))


def cursor_at(slots: Sequence[Slot], count: int) -> str:
    """For a reader that has had the first `count` entries."""
    return "-".join([str(count), *(_mark(slots[place - 1]) for place in _checkpoints(count))])


def resume_at(slots: Sequence[Slot], cursor: str | None) -> int:
    """How many entries, from the first on, the cursor's reader is sure to have had."""
    if cursor == LATEST:
        return len(slots)
    count, *marks = (cursor or "0").split("-")
    for place, mark in zip(_checkpoints(int(count)), marks, strict=False):
        if place <= len(slots) and _mark(slots[place - 1]) == mark:
            return place
    return 0


def _checkpoints(count: int) -> Iterator[int]:
    """They thin out, so that a cursor stays short and an entry that is a little late repeats few others."""
    distance = 0
    while distance < count:
        yield count - distance
        distance = distance * 4 or 1


def _mark(slot: Slot) -> str:
    return hashlib.sha256(f"{slot.at.isoformat()} {slot.stage} {slot.subject}".encode()).hexdigest()[:12]


def _registry_changes(record: Record) -> dict[Slot, Change]:
    rows = record.query(f"""
        select change_number, change_type, recorded_at, source_id, contract_version, status, changed_keys
        from {record.view("registry_changes")}
        order by change_number
    """)
    changes, latest = {}, datetime.min  # noqa: DTZ901
    for number, change_type, at, source_id, version, status, changed_keys in rows:
        # Their order is known, and a slow clock must not upset it.
        latest = max(latest, at)
        keys = changed_keys.split(", ") if changed_keys else []
        change = Change(f"registry:{number}", change_type, at, source_id, version, status, keys, None)
        changes[Slot(latest, -1, int(number))] = change
    return changes


def _event_slots(record: Record) -> Iterator[Slot]:
    rows = record.query(f"""
        select events.event_id, min(events.recorded_at),
            min(case when actions.action = 'ack' then actions.acted_at end),
            min(case when actions.action = 'resolve' then actions.acted_at end)
        from {record.log("events")} as events
        left join {record.log("actions")} as actions on events.event_id = actions.event_id
        group by events.event_id
    """)
    for event_id, *times in rows:
        yield from (Slot(max(at, times[0]), stage, event_id) for stage, at in enumerate(times) if at)


def _event_change(slot: Slot, event: Event) -> Change:
    stage = _EVENT_STAGES[slot.stage]
    entry_id = f"{event.event_id}:{stage.removeprefix('event_')}"
    return Change(entry_id, stage, slot.at, event.source_id, event.contract_version, None, [], event)
