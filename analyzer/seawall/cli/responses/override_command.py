"""`seawall override`"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Annotated

import typer

from seawall.analysis.overrides import Outcome, end_override, start_override
from seawall.analysis.source_names import full_reference
from seawall.cli import options
from seawall.cli.document import Block, Command, Line, to_terminal
from seawall.cli.options import ProjectFlags
from seawall.cli.output import emit
from seawall.core.errors import InputError
from seawall.core.events import LONGEST_OVERRIDE
from seawall.wording.phrases import listed, moment, shortened

_PART = r"([0-9]{1,9}(?:[.][0-9]{1,9})?) *(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?) *"
_UNIT_MINUTES = {"d": 1440, "h": 60, "m": 1}
_EVENTS_SHOWN = 10


def override(
    subject: Annotated[
        str,
        typer.Argument(metavar="SOURCE", help="A source id, its table's name, or one of its open events."),
    ],
    length: Annotated[
        str | None, typer.Option("--for", metavar="DURATION", help="How long: 90m, 4h, 1h30m. At most 24h.")
    ] = None,
    reason: options.ReasonOption = None,
    end: Annotated[bool, typer.Option("--end", help="Stop the running override now.")] = False,
    by: options.ByOption = None,
    *,
    flags: ProjectFlags,
) -> None:
    """Lift a pause for at most 24 hours.

    The events stay open, and a new breaking change pauses the models again.

    Example: seawall override billing.invoices --for 4h --reason "month-end close"
    Example: seawall override billing.invoices --end
    """
    now, name = options.now(), options.actor(by)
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


def _started(outcome: Outcome, subject: str, until: datetime, flags: ProjectFlags) -> Iterator[Block]:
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


def _ended(outcome: Outcome) -> Iterator[Block]:
    if not outcome.is_recorded:
        yield Line(f"{outcome.source_id} has no running override. Nothing was changed.")
        return
    yield Line(f"Ended the override of {outcome.source_id}.", tone="bold")
    if outcome.pausing:
        yield Line(f"It is paused by {listed([event.short_id for event in outcome.pausing])}.", tone="yellow")
