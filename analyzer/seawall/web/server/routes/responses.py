"""The two routes that write: acknowledge and resolve."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from seawall.contracts.comparison import Violation
from seawall.core.errors import InputError
from seawall.core.events import Event
from seawall.record.events import read_event
from seawall.respond.responses import Response, remap, respond
from seawall.warehouse.record import Record
from seawall.web.server.context import Context, Given
from seawall.web.server.errors import Conflict, documented
from seawall.web.server.routes.events import EventId, find_event
from seawall.web.server.schemas import Row, Strict

router = APIRouter(tags=["Responses"], responses=documented(404, 409))

_FLAGS_AS_KEYS = ' In this API, --as is "resolution", and --rename OLD=NEW is "renames": {"OLD": "NEW"}.'


class Acknowledgement(Strict):
    by: str = Field(max_length=200, pattern=r"[^\x00-\x20]", description="Who is acting.")
    note: str | None = Field(None, max_length=10_000, description="Why, for the record.")


class Resolution(Acknowledgement):
    resolution: Literal["accepted", "remapped"] = "accepted"
    renames: dict[str, str] = Field({}, description="For `remapped`: what each dropped column became.")


class Outcome(BaseModel):
    event: Row[Event] = Field(description="As it stands now.")
    changed_event_ids: list[str] = Field(
        description="Empty if it was done before. A remap may settle several."
    )
    still_pausing: list[str] = Field(description="The ids of the events that still pause the source.")
    violations: list[Row[Violation]] = Field(
        description="Where the contract disagrees with what was accepted."
    )


@router.post("/events/{event_id}/acknowledge")
def acknowledge_event(given: Given, event_id: EventId, body: Acknowledgement) -> Outcome:
    """Says that someone is on it. A pause stays. A change that neither breaks nor pauses is accepted."""
    by, note = body.by.strip(), body.note or None
    with given.open(writable=True) as record:
        event = find_event(record, given.now, event_id)
        response = respond(record, event.event_id, "ack", by=by, note=note, now=given.now)
        return _outcome(record, given, event, response)


@router.post("/events/{event_id}/resolve")
def resolve_event(given: Given, event_id: EventId, body: Resolution) -> Outcome:
    """Accepts a change or remaps a rename, and lifts its pause. A resolved event stays as it is."""
    if body.renames and body.resolution != "remapped":
        raise Conflict('"renames" is for a remap. Add "resolution": "remapped", or leave it out.')
    by, note = body.by.strip(), body.note or None
    with given.open(writable=True) as record:
        event = find_event(record, given.now, event_id)
        if body.resolution == "accepted" or event.is_resolved:
            response = respond(record, event.event_id, "resolve", by=by, note=note, now=given.now)
        else:
            try:
                response = remap(record, event.event_id, body.renames, by=by, note=note, now=given.now)
            except InputError as refusal:
                raise Conflict(f"{refusal}{_FLAGS_AS_KEYS if ' --' in str(refusal) else ''}") from None
        return _outcome(record, given, event, response)


def _outcome(record: Record, given: Context, event: Event, response: Response) -> Outcome:
    return Outcome(
        event=read_event(record, given.now, event.event_id),
        changed_event_ids=sorted({each.event_id for each in response.acknowledged + response.accepted}),
        still_pausing=[each.event_id for each in response.still_pausing],
        violations=response.violations,
    )
