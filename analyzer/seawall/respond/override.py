"""`seawall override`: lifting a pause for a while. macros/pause/override.sql does the same from dbt."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated

from seawall.core.clock import utc_now
from seawall.core.errors import InputError
from seawall.core.events import LONGEST_OVERRIDE, Event
from seawall.core.phrases import listed, moment, shortened
from seawall.record.events import full_reference, read_events, select_events
from seawall.terminal.document import Block, Command, Line, to_terminal
from seawall.terminal.options import ByOption, ProjectFlags, ReasonOption, actor, argument, option, switch
from seawall.terminal.output import emit
from seawall.warehouse.record import Record

_COLUMNS = "source_id, sequence, revision, started_at, ends_at, acted_by, reason, ended_by"
_PART = r"([0-9]{1,9}(?:[.][0-9]{1,9})?) *(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?) *"
_UNIT_MINUTES = {"d": 1440, "h": 60, "m": 1}
_EVENTS_SHOWN = 10


@dataclass(frozen=True)
class OverrideResult:
    source_id: str
    is_recorded: bool
    pausing: list[Event]
    """The source's events that call for a pause."""


def start_override(
    record: Record, reference: str, *, until: datetime, by: str, reason: str, now: datetime
) -> OverrideResult:
    """It replaces the source's earlier override, and covers the events that are open now."""
    source_id, is_open = _find_source(record, reference, now)
    pausing = _pausing_events(record, source_id, now) if is_open else []
    if pausing:
        literal, log = record.warehouse.literal, record.log("overrides")
        is_of_source = f"source_id = {literal(source_id)}"
        # Only the events that the user is shown count: a check may have recorded another since.
        shown = record.warehouse.literals(event.event_id for event in pausing)
        record.query(f"""
            insert into {record.log_table("overrides")} ({_COLUMNS})
            select {literal(record.stored_id(source_id))}, earlier.sequence + 1, covered.revision,
                {literal(now)}, {literal(until)}, {literal(by)}, {literal(reason)}, null
            from (select coalesce(max(sequence), 0) as sequence from {log} where {is_of_source}) as earlier
            cross join (
                select max(revision) as revision from {record.log("events")} where event_id in ({shown})
            ) as covered
        """)
    return OverrideResult(source_id, bool(pausing), pausing)


def end_override(record: Record, reference: str, *, by: str, now: datetime) -> OverrideResult:
    source_id, _ = _find_source(record, reference, now)
    literal, log = record.warehouse.literal, record.log("overrides")
    running = f"""
        from (
            select * from {log} where source_id = {literal(source_id)} order by sequence desc, ends_at limit 1
        ) as latest
        where ended_by is null and ends_at > {literal(now)}
    """
    is_running = bool(record.query(f"select 1 {running}"))
    if is_running:
        record.query(f"""
            insert into {record.log_table("overrides")} ({_COLUMNS})
            select {literal(record.stored_id(source_id))}, sequence + 1, revision, started_at,
                greatest(started_at, {literal(now)}), acted_by, reason, {literal(by)}
            {running}
        """)
    return OverrideResult(source_id, is_running, _pausing_events(record, source_id, now))


def _find_source(record: Record, reference: str, now: datetime) -> tuple[str, bool]:
    """The source, and whether the reference may lift its pause, which a resolved event's id may not."""
    selection = select_events(record, reference)
    if selection.source_id:
        return selection.source_id, True
    event = read_events(record, now, selection.condition).events[0]
    return event.source_id, not event.is_resolved


def _pausing_events(record: Record, source_id: str, now: datetime) -> list[Event]:
    return read_events(
        record, now, f"e.source_id = {record.warehouse.literal(source_id)} and e.is_pausing"
    ).events


def override(
    subject: Annotated[str, argument("SOURCE", "A source id, its table's name, or one of its open events.")],
    length: Annotated[
        str | None, option("DURATION", "How long: 90m, 4h, 1h30m. At most 24h.", "--for")
    ] = None,
    reason: ReasonOption = None,
    end: Annotated[bool, switch("--end", "Stop the running override now.")] = False,
    by: ByOption = None,
    *,
    flags: ProjectFlags,
) -> None:
    """Lift a pause for at most 24 hours.

    The events stay open, and a new breaking change pauses the models again.

    Example: seawall override billing.invoices --for 4h --reason "month-end close"
    Example: seawall override billing.invoices --end
    """
    now, name = utc_now(), actor(by)
    if end:
        if length is not None:
            raise InputError("--end stops an override and --for starts one. Give only one of them.")
        with flags.open_record(writable=True) as record:
            outcome = end_override(record, full_reference(record, subject), by=name, now=now)
        emit(to_terminal(_ended(outcome)))
        return
    until, reason = now + parse_length(length), (reason or "").strip()
    if not reason:
        raise InputError(
            'An override needs a reason, for the record. Add --reason "why the models must build".'
        )
    with flags.open_record(writable=True) as record:
        subject = full_reference(record, subject)
        outcome = start_override(record, subject, until=until, by=name, reason=reason, now=now)
    emit(to_terminal(_started(outcome, subject, until, flags)))


def parse_length(written: str | None) -> timedelta:
    text = (written or "").strip().lower()
    if not re.fullmatch(f"(?:{_PART})+", text):
        fault = "is missing" if written is None else f"is '{shortened(written)}', which is no length of time"
        raise InputError(f"--for {fault}. Write it like --for 4h, 90m or 1h30m.")
    minutes = sum(float(number) * _UNIT_MINUTES[unit[0]] for number, unit in re.findall(_PART, text))
    if not 1 <= minutes <= LONGEST_OVERRIDE / timedelta(minutes=1):
        raise InputError(
            f"--for is '{written}', but an override lasts from 1 minute to 24 hours. "
            "To resume for good, use `seawall resolve`."
        )
    return timedelta(minutes=minutes)


def _started(outcome: OverrideResult, subject: str, until: datetime, flags: ProjectFlags) -> Iterator[Block]:
    if not outcome.is_recorded:
        yield Line(f"{subject} has no pause to lift. Nothing was changed.")
        return
    yield Line(f"The pause of {outcome.source_id} is overridden until {moment(until)}.", tone="bold")
    yield Line("Its models build on the next dbt run, despite:")
    for event in outcome.pausing[:_EVENTS_SHOWN]:
        yield Line(shortened(event.summary), 1, event.short_id)
    if left_out := len(outcome.pausing[_EVENTS_SHOWN:]):
        yield Line(f"and {left_out:,} more", 1)
    yield Line("A new breaking change pauses them again.")
    if any(event.is_unacknowledged for event in outcome.pausing):
        ack = flags.command(
            "ack", subject=outcome.pausing[0].short_id if len(outcome.pausing) == 1 else outcome.source_id
        )
        yield Command("Its alert still escalates. To stop that", ack)
    yield Command("To end it early", flags.command("override", "--end", subject=outcome.source_id))


def _ended(outcome: OverrideResult) -> Iterator[Block]:
    if not outcome.is_recorded:
        yield Line(f"{outcome.source_id} has no running override. Nothing was changed.")
        return
    yield Line(f"Ended the override of {outcome.source_id}.", tone="bold")
    if outcome.pausing:
        yield Line(f"It is paused by {listed([event.short_id for event in outcome.pausing])}.", tone="yellow")
