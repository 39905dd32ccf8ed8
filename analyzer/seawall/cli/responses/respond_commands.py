"""`seawall ack` and `seawall resolve`"""

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import Annotated

import typer

from seawall.analysis.events import select_events
from seawall.analysis.responses import Action, Response, remap, respond
from seawall.analysis.source_names import full_reference
from seawall.cli import options
from seawall.cli.document import Block, Command, Line, to_terminal
from seawall.cli.options import ProjectFlags
from seawall.cli.output import emit
from seawall.cli.responses.remap_report import remap_report
from seawall.core.contracts import Violation
from seawall.core.errors import InputError
from seawall.core.events import Event
from seawall.wording.phrases import counted, describe_violation, listed, moment, outcome, shortened

_LINES_SHOWN = 10


class Resolution(str, Enum):
    accepted = "accepted"
    remapped = "remapped"


EventsArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="EVENT...",
        help="An event id, its first characters, or a source id for all its unresolved events.",
    ),
]


def ack(
    events: EventsArgument,
    note: options.ReasonOption = None,
    by: options.ByOption = None,
    *,
    flags: ProjectFlags,
) -> None:
    """Say that someone is on an event.

    A pause stays in place. A change that neither breaks nor pauses is accepted as well.

    Example: seawall ack billing.invoices --note "asked billing to revert"
    """
    _respond("ack", events, note, by, flags)


def resolve(
    events: EventsArgument,
    resolution: Annotated[
        Resolution, typer.Option("--as", case_sensitive=False, help="How it is resolved.")
    ] = Resolution.accepted,
    rename: options.RenameOption = None,
    note: options.ReasonOption = None,
    by: options.ByOption = None,
    *,
    flags: ProjectFlags,
) -> None:
    """Accept a change or remap a rename, and resume the models that it paused.

    Later changes are measured from the accepted schema. After a remap, seawall.source() gives the column
    under its old name. If a rename was seen as a drop and an add, pair them with --rename.
    A source that is no longer declared is closed, and Seawall stops watching it.

    Example: seawall resolve 3f9a1c2e --note "the column was unused"
    Example: seawall resolve billing.invoices --as remapped --rename total=amount
    """
    if resolution is Resolution.remapped and events[1:]:
        raise InputError("A remap is of one event or source. Give one at a time.")
    if resolution is Resolution.remapped:
        _remap(events[0], options.parse_renames(rename), note, by, flags)
    elif rename:
        raise InputError("--rename is for a remap. Add --as remapped, or leave it out.")
    else:
        _respond("resolve", events, note, by, flags)


def _remap(
    reference: str, renames: dict[str, str], note: str | None, by: str | None, flags: ProjectFlags
) -> None:
    now, name = options.now(), options.actor(by)
    with flags.open_record(writable=True) as record:
        reference = full_reference(record, reference)
        response = remap(record, reference, renames, by=name, note=note or None, now=now)
    emit(to_terminal(_report(response, flags)))


def _respond(
    action: Action, references: list[str], note: str | None, by: str | None, flags: ProjectFlags
) -> None:
    now, name = options.now(), options.actor(by)
    with flags.open_record(writable=True) as record:
        named = list(dict.fromkeys(full_reference(record, reference) for reference in references))
        # A misspelt name stops the command before anything is recorded.
        for reference in named[1:]:
            select_events(record, reference)
        responses = [respond(record, each, action, by=name, note=note or None, now=now) for each in named]
    emit(to_terminal(block for response in responses for block in _report(response, flags)))


def _report(response: Response, flags: ProjectFlags) -> Iterator[Block]:
    source_id, accepted = response.source_id, set(response.accepted)
    if response.is_closed:
        ended = f", and ended {counted(len(accepted), 'event')}" if accepted else ""
        yield Line(f"{source_id}, which is no longer declared{ended}.", label="Closed", tone="bold")
        return
    lines = [
        *(_done("Remapped" if response.remapped else "Accepted", event) for event in response.accepted),
        *(_done("Acknowledged", event) for event in response.acknowledged if event not in accepted),
        *map(_already_done, response.untouched),
    ]
    yield from lines[:_LINES_SHOWN] or [Line(f"{source_id} has no unresolved events. Nothing was changed.")]
    if len(lines) > _LINES_SHOWN:
        yield Line(f"and {len(lines) - _LINES_SHOWN:,} more")

    if response.remapped:
        yield from remap_report(source_id, response.remapped, flags)
    if left_open := [event.short_id for event in response.left_open if not event.is_pausing]:
        yield Line(f"Not remapped, and still unresolved: {listed(left_open)}.")
    if pausing := [event.short_id for event in response.still_pausing]:
        until = response.still_pausing[0].pause_lifted_until
        standing = f"is overridden until {moment(until)}, and then paused again" if until else "stays paused"
        yield Line(f"{source_id} {standing} by {listed(pausing)}.", tone="yellow")
        if renames := [event for event in response.still_pausing if event.change_type == "column_rename"]:
            remapping = flags.command("resolve", renames[0].short_id, "--as", "remapped")
            yield Command("To keep the old name", remapping)
        subject = pausing[0] if len(pausing) == 1 else response.still_pausing[0].source_id
        yield Command("To accept and resume", flags.command("resolve", subject=subject))
    elif any(event.is_pausing for event in accepted):
        models = "The models that the remap reaches" if response.remapped else "Its models"
        yield Line(f"{source_id} is no longer paused. {models} build on the next dbt run.", tone="green")
    if not response.remapped:
        yield from _lost_names(response.accepted, flags)
    if gates := [event.gate_name for event in response.accepted if event.gate_name]:
        yield Line(f"Until it has passed once, no new event opens for {listed(gates)}.")
        yield Command("To tune it", flags.command("gates", subject=source_id))
    if response.violations:
        yield from _how_to_bump(response.violations, flags)


def _lost_names(accepted: Sequence[Event], flags: ProjectFlags) -> Iterator[Block]:
    if lost := [event for event in accepted if event.change_type in ("column_drop", "column_rename")]:
        names = listed([event.old_column_name or event.column_name or "" for event in lost])
        fate = "will fail, or give null if it fills missing columns, until you change it"
        yield Line(f"A model that still names {names} {fate}.", tone="yellow")
        yield Command("To find such models", flags.command("impact", lost[0].short_id))


def _done(verb: str, event: Event) -> Line:
    return Line(f"{event.short_id} in {event.source_id}: {shortened(event.summary)}", label=verb, tone="bold")


def _already_done(event: Event) -> Line:
    if event.is_resolved:
        what, who, when = f"resolved ({outcome(event)})", event.resolved_by, event.resolved_at
    else:
        what, who, when = "acknowledged", event.acknowledged_by, event.acknowledged_at
    return Line(f"{event.short_id} was already {what} by {who}{f' at {moment(when)}' if when else ''}.")


def _how_to_bump(violations: list[Violation], flags: ProjectFlags) -> Iterator[Block]:
    first = violations[0]
    yield Line("")
    yield Line(f"Contract {first.contract_version} still disagrees with the table:")
    for violation in violations[:_LINES_SHOWN]:
        yield Line(describe_violation(violation), 1)
    if len(violations) > _LINES_SHOWN:
        yield Line(f"and {counted(len(violations) - _LINES_SHOWN, 'more violation')}", 1)
    if first.kind == "missing_table":
        yield Command(
            "To wind it down",
            flags.command("contract deprecate", "--sunset", "DATE", subject=first.source_id),
        )
    else:
        yield Command(
            "To bump it", flags.command("contract bump", "--reason", "why", subject=first.source_id)
        )
