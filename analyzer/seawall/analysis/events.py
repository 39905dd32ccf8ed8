"""Reading events, and finding the ones that a user names."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from seawall.core.errors import InputError, did_you_mean
from seawall.core.events import SHORT_ID_LENGTH, Event, with_override_at
from seawall.warehouse.record import Record

StatusFilter = Literal["open", "acknowledged", "resolved", "unresolved"]

_FROM_REGISTRY = ("owner", "pipeline_owner", "contact", "runbook")
_MINUTES = ("ttr_minutes", "tta_minutes", "max_ttd_minutes")
_CANDIDATES_SHOWN = 5
_RECENT_IDS = 2000


@dataclass(frozen=True)
class EventList:
    events: list[Event]
    total: int
    """How many there are without the limit."""


@dataclass(frozen=True)
class Selection:
    """What a command's argument stands for: one event, or all the events of a source."""

    condition: str
    source_id: str | None = None


def read_events(record: Record, now: datetime, condition: str, limit: int | None = None) -> EventList:
    """Unresolved events come first, and then the newest. `condition` calls `drift_events` `e`."""
    expressions = {
        **{name: f"r.{name}" for name in _FROM_REGISTRY},
        **{name: f"cast(e.{name} as double precision)" for name in _MINUTES},
        # The view's own column may have been built under another clock.
        "is_slo_breached": f"coalesce(e.resolved_at, {record.warehouse.literal(now)}) > e.slo_due_at",
    }
    rows = record.query(f"""
        select count(*) over (), {", ".join(expressions.get(name, f"e.{name}") for name in Event._fields)}
        from {record.view("drift_events")} as e
        left join {record.view("source_registry")} as r on r.source_id = e.source_id
        where {condition}
        order by e.resolved_at is not null, e.detected_at desc, e.source_id, e.column_name, e.event_id
        {f"limit {limit}" if limit else ""}
    """)
    events = [with_override_at(Event._make(row[1:]), now) for row in rows]
    return EventList(events, rows[0][0] if rows else 0)


def event_filter(
    record: Record,
    *,
    tiers: Collection[int] = (),
    status: StatusFilter | None = None,
    detected_since: datetime | None = None,
) -> str:
    literal = record.warehouse.literal
    conditions = []
    if tiers:
        conditions.append(f"e.slo_tier in ({', '.join(map(str, tiers))})")
    if status:
        conditions.append(
            "e.resolved_at is null" if status == "unresolved" else f"e.status = {literal(status)}"
        )
    if detected_since:
        conditions.append(f"e.detected_at >= {literal(detected_since)}")
    return " and ".join(conditions) or "true"


def select_events(record: Record, reference: str) -> Selection:
    """An exact source id wins over an event id's prefix."""
    literal = record.warehouse.literal
    sources = record.log("sources")
    if record.query(f"select 1 from {sources} where source_id = {literal(reference)} limit 1"):
        return Selection(f"e.source_id = {literal(reference)}", source_id=reference)

    prefix = reference.strip().lower()
    if not prefix:
        raise InputError("The event id is empty. Give an event id, its first characters, or a source id.")
    found = record.query(f"""
        select distinct event_id, source_id from {record.log("events")}
        where left(event_id, {len(prefix)}) = {literal(prefix)}
        order by event_id
        limit {_CANDIDATES_SHOWN + 1}
    """)
    if len(found) == 1:
        return Selection(f"e.event_id = {literal(found[0][0])}")
    if found:
        length = max(SHORT_ID_LENGTH, len(prefix) + 4)
        listed = ", ".join(
            f"{event_id[:length]} ({source})" for event_id, source in found[:_CANDIDATES_SHOWN]
        )
        more = " and more" if len(found) > _CANDIDATES_SHOWN else ""
        raise InputError(f"'{reference}' starts several event ids: {listed}{more}. Give more of the id.")
    raise InputError(
        f"There is no event or source '{reference}'.{_nearest(record, reference)} "
        "`seawall events` lists the events."
    )


def _nearest(record: Record, reference: str) -> str:
    sources = [row[0] for row in record.query(f"select distinct source_id from {record.log('sources')}")]
    same_table = [source for source in sources if source.lower().endswith(f".{reference.lower()}")]
    if len(same_table) == 1:
        return f" Did you mean '{same_table[0]}'?"
    latest = record.query(
        f"select event_id from {record.log('events')} order by revision desc limit {_RECENT_IDS}"
    )
    prefixes = [event_id[: max(SHORT_ID_LENGTH, len(reference))] for (event_id,) in latest]
    return did_you_mean(reference, sources + prefixes)
