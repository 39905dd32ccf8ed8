"""`seawall events`"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import Enum
from typing import Annotated

import typer

from seawall.analysis.backfill.builds import Build, readers_of, suspect_builds
from seawall.analysis.events import EventList, event_filter, read_events, select_events
from seawall.analysis.histories import read_histories
from seawall.analysis.source_names import full_reference
from seawall.cli import options
from seawall.cli.document import Block, Command, Heading, Line, Table
from seawall.cli.event_detail import describe_event
from seawall.cli.options import Format, ProjectFlags
from seawall.cli.results import print_result
from seawall.core.clock import MAX_DAYS
from seawall.core.events import Event
from seawall.warehouse.record import Record
from seawall.wording.phrases import age, counted, outcome, shortened


class Status(str, Enum):
    open = "open"
    acknowledged = "acknowledged"
    resolved = "resolved"
    unresolved = "unresolved"


def events(
    event: Annotated[
        str | None,
        typer.Argument(metavar="[EVENT]", help="An event id or its first characters, or a source id."),
    ] = None,
    status: Annotated[
        Status | None, typer.Option(case_sensitive=False, help="Only events in this state.")
    ] = None,
    tiers: options.TiersOption = "all",
    days: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_DAYS, metavar="N", help="Look back N days. By default all."),
    ] = None,
    output: options.FormatOption = Format.table,
    limit: options.LimitOption = None,
    *,
    flags: ProjectFlags,
) -> None:
    """List events, or show one with its timeline and choices.

    Example: seawall events --status unresolved --tiers 1
    Example: seawall events 3f9a1c2e
    """
    now = options.now()
    chosen_tiers = options.parse_tiers(tiers)
    with flags.open_record() as record:
        condition = event_filter(
            record,
            tiers=chosen_tiers,
            status=status.value if status else None,
            detected_since=now - timedelta(days=days) if days else None,
        )
        selection = None if event is None else select_events(record, full_reference(record, event))
        if selection:
            condition += f" and {selection.condition}"
        found = read_events(record, now, condition, options.row_limit(limit, output))
        source_id = selection.source_id if selection else None
        if selection and not source_id and found.events:
            named = found.events[0]
            history = read_histories(record, named.source_id).of(named)
            suspects = _suspects(record, named) if history.pause else []
            report = describe_event(named, history, suspects, now, flags)
        else:
            report = _report(found, source_id, now, flags)
    print_result(output, report, Event._fields, found.events)


def _suspects(record: Record, event: Event) -> list[Build]:
    readers = readers_of(record, event.source_id, None)
    if not readers.are_all_known:
        from seawall.analysis.backfill.manifest import read_manifest
        from seawall.contracts.dbt_project import DbtProject

        manifest = read_manifest(DbtProject.find(record.warehouse.target.project_dir))
        readers = readers_of(record, event.source_id, manifest.downstream_of(event.source_id))
    return suspect_builds(record, f"e.event_id = {record.warehouse.literal(event.event_id)}", readers)


def _report(found: EventList, source_id: str | None, now: datetime, flags: ProjectFlags) -> Iterator[Block]:
    of_source = f" of {source_id}" if source_id else ""
    if not found.events:
        yield Line(f"No events{of_source}.")
        return
    yield Heading(f"{counted(found.total, 'event')}{of_source}, unresolved first, then newest")
    header = ["Event", "Age", "Tier", "Status", "Change"]
    rows = [
        [
            event.short_id,
            age(event.detected_at, now),
            str(event.slo_tier),
            outcome(event) + _effect(event),
            ("" if source_id else f"{event.source_id}: ")
            + shortened(event.summary)
            + (f". Not migrated: {shortened(event.migration_problem)}" if event.migration_problem else ""),
        ]
        for event in found.events
    ]
    yield Table(header, rows, wrapping=("Change",))
    if left_out := found.total - len(found.events):
        yield Line(f"and {left_out:,} more; add --limit 0 to see them all", 1)
    if not found.events[0].is_resolved:
        urgent = next((event for event in found.events if event.is_pausing), found.events[0])
        yield Command("Next", flags.command("events", urgent.short_id))


def _effect(event: Event) -> str:
    if not event.is_pausing:
        return ""
    return ", overridden" if event.pause_lifted_until else ", pausing"
