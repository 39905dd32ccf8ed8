"""Events, one at a time or in pages, and the stream of changes."""

from datetime import datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel, Field

from seawall.core.errors import InputError, NotFound
from seawall.core.events import Event
from seawall.core.rules import ChangeClass
from seawall.lineage.summary import ImpactLines
from seawall.record.event_words import Step, diff_of, steps_of, timeline_of
from seawall.record.events import (
    ChangeType,
    Position,
    StatusFilter,
    event_filter,
    read_event,
    read_event_page,
    require_source,
)
from seawall.record.histories import read_histories
from seawall.warehouse.record import Record
from seawall.web.server.changes import CURSOR_PATTERN, ChangePage, read_changes
from seawall.web.server.context import Given
from seawall.web.server.errors import Conflict, documented
from seawall.web.server.schemas import GivenMoment, Moment, Row, Strict, Tier, model_of

router = APIRouter(tags=["Events"])

MAX_PAGE = 1000
_FIRST, _LAST = datetime.min, datetime.max  # noqa: DTZ901
_MICROSECOND = timedelta(microseconds=1)

EventId = Annotated[str, Path(description="An event's id, or its first characters.")]


class EventFilters(Strict):
    source: str | None = None
    tier: list[Tier] = Field([], description="At the time of detection. May be repeated.")
    status: StatusFilter | None = None
    change_type: ChangeType | None = None
    change_class: ChangeClass | None = None
    owner: str | None = None
    since: GivenMoment | None = Field(None, description="Detected at or after this. UTC unless it says.")
    until: GivenMoment | None = Field(None, description="Detected before this.")
    limit: int = Field(100, ge=1, le=MAX_PAGE)
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,18}-[0-9a-f]{1,64}$", description="A `next_cursor`.")


class EventPage(BaseModel):
    events: list[Row[Event]]
    remaining: int = Field(description="How many more match, after this page.")
    next_cursor: str | None = Field(description="Pass it with the same filters. Null on the last page.")


class Diff(BaseModel):
    """The column's definition, or for a reorder the order of the columns."""

    before: str | None
    after: str | None


class TimelineEntry(BaseModel):
    at: Moment
    text: str


class EventDetail(BaseModel):
    event: Row[Event]
    diff: Diff
    timeline: list[TimelineEntry]
    impact: str | None = Field(description="What an unresolved event reaches, if dbt's manifest is there.")
    next_steps: list[Row[Step]]


class StreamOptions(Strict):
    cursor: str | None = Field(
        None,
        pattern=CURSOR_PATTERN,
        description="A `next_cursor`. Leave it out to start at the beginning, or pass `latest` to start now.",
    )
    limit: int = Field(100, ge=1, le=MAX_PAGE)


@router.get("/events", responses=documented(404))
def list_events(given: Given, filters: Annotated[EventFilters, Query()]) -> EventPage:
    """Newest first. Paging neither skips nor repeats an event while others are detected or resolved."""
    after = _position(filters.cursor) if filters.cursor else None
    with given.open() as record:
        if filters.source is not None:
            require_source(record, filters.source)
        condition = event_filter(
            record,
            tiers=filters.tier,
            status=filters.status,
            detected_since=filters.since,
            detected_before=filters.until,
            source_id=filters.source,
            change_type=filters.change_type,
            change_class=filters.change_class,
            owner=filters.owner,
        )
        page = read_event_page(record, given.now, condition, filters.limit, after)
    remaining = page.total - len(page.events)
    next_cursor = _cursor(page.events[-1]) if remaining else None
    return EventPage(events=page.events, remaining=remaining, next_cursor=next_cursor)


@router.get("/events/{event_id}", responses=documented(404, 409))
def get_event(given: Given, event_id: EventId) -> EventDetail:
    """One event, with its diff, its timeline and what can be done next."""
    with given.open() as record:
        event = find_event(record, given.now, event_id)
        history = read_histories(record, event.source_id).of(event)
    before, after = diff_of(event, history)
    return EventDetail(
        event=event,
        diff=Diff(before=before, after=after),
        timeline=[TimelineEntry(at=at, text=text) for at, text in timeline_of(event, history)],
        impact=ImpactLines(given.project_dir).of([event]),
        next_steps=steps_of(event, history, ["--target", record.target_name]),
    )


@router.get("/changes", response_model=model_of(ChangePage))
def list_changes(given: Given, options: Annotated[StreamOptions, Query()]) -> ChangePage:
    """Changes to the registry, the contracts and the events, oldest first.

    Each is delivered at least once: drop an `id` that you have seen. `event` is the event as it stands now.
    """
    with given.open() as record:
        return read_changes(record, given.now, options.cursor, options.limit)


def find_event(record: Record, now: datetime, event_id: str) -> Event:
    try:
        return read_event(record, now, event_id)
    except NotFound:
        raise
    except InputError as ambiguity:
        raise Conflict(str(ambiguity)) from None


def _cursor(event: Event) -> str:
    return f"{(event.detected_at - _FIRST) // _MICROSECOND}-{event.event_id}"


def _position(cursor: str) -> Position:
    microseconds, event_id = cursor.split("-")
    return Position(_FIRST + min(int(microseconds) * _MICROSECOND, _LAST - _FIRST), event_id)
