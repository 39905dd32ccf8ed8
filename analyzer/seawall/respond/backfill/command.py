"""`seawall backfill`"""

from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Annotated, Any

import typer

from seawall.contracts.workspace import open_workspace
from seawall.core.clock import current_time, utc_now
from seawall.core.errors import CouldNotCheck, InputError, SeawallError
from seawall.dbt_project.manifest import Manifest, last_manifest
from seawall.dbt_project.project import DbtProject
from seawall.record.builds import readers_of
from seawall.record.events import full_reference, read_events, select_events
from seawall.record.pauses import Pause, Window, missed_window, pauses_of, record_outcome, suspects_of
from seawall.record.status import read_statuses
from seawall.respond.backfill.measures import Measure
from seawall.respond.backfill.plan import plan_backfill
from seawall.respond.backfill.report import Backfill, dbt_commands, describe_backfill
from seawall.respond.backfill.verification import Request, Verification, has_destination, verify
from seawall.terminal.document import Line, print_result
from seawall.terminal.options import (
    ByOption,
    Format,
    FormatOption,
    ProjectFlags,
    ReasonOption,
    actor,
    argument,
    option,
    switch,
)
from seawall.terminal.output import tell
from seawall.terminal.progress import working
from seawall.warehouse.base import QueryFailed
from seawall.warehouse.record import Record

_SUMMARY_KEYS = ("source_id", "event_id", "window_start", "window_end", "is_ongoing", "outcome", "commands")


def backfill(
    subject: Annotated[
        str, argument("SOURCE|EVENT", "A source id for its last pause, or an event of a pause.")
    ],
    since: Annotated[
        str | None, option("TIME", "Start the window earlier, such as at the last full build.")
    ] = None,
    changed_at: Annotated[
        str | None, option("TIME", "When the table changed. Builds that had ended need no repair.")
    ] = None,
    is_verifying: Annotated[
        bool, switch("--verify", "Compare source and destination, and record the result.")
    ] = False,
    destination: Annotated[
        str | None, option("TABLE", "A model or schema.table, if not the registered destination.")
    ] = None,
    time_column: Annotated[
        str | None, option("NAME", "When a row was loaded. SOURCE=DESTINATION if the names differ.")
    ] = None,
    whole_tables: Annotated[
        bool, switch("--whole-tables", "Compare every row, not only the window's.")
    ] = False,
    ignore: Annotated[
        list[str] | None, option("COLUMN", "A column that a model changes. May be repeated.")
    ] = None,
    with_values: Annotated[
        bool, switch("--with-values", "Include row values. They are sums, minimums and maximums.")
    ] = False,
    skip: Annotated[bool, switch("--skip", "Record that no backfill is needed. Needs --reason.")] = False,
    reason: ReasonOption = None,
    by: ByOption = None,
    output: FormatOption = Format.table,
    *,
    flags: ProjectFlags,
) -> None:
    """Show the window that a pause missed and the dbt command that fills it, or verify the fill.

    With --verify it exits 1 if the tables differ, and 3 if it could not check.

    Example: seawall backfill billing.invoices
    Example: seawall backfill billing.invoices --verify
    """
    reason = (reason or "").strip()
    _check_usage(
        is_verifying, skip, reason, bool(destination or time_column or whole_tables or ignore or with_values)
    )
    if time_column and whole_tables:
        raise InputError("--time-column limits the comparison to the window, so leave out --whole-tables.")
    now = utc_now()
    name = actor(by) if is_verifying or skip else ""
    earliest, changed = _parse_time("--since", since), _parse_time("--changed-at", changed_at)
    manifest = last_manifest(DbtProject.find(flags.project_dir))

    with flags.open_record(writable=is_verifying or skip) as record:
        subject = full_reference(record, subject)
        source_id, pause, pauses = _find_pause(record, subject, now)
        if pause is None:
            result = None
        else:
            # Another target's relations must not be mistaken for this one's.
            for node in [] if manifest.is_of_target(record.view("drift_events")) else manifest.models:
                node["relation_name"] = node["alias"]
            names = readers_of(record, source_id, None).names
            held = [] if pause.model_count == 0 else manifest.models_below(source_id, names)
            readers = readers_of(record, source_id, held)
            suspects = [
                build
                for build in suspects_of(record, pause, readers)
                if not (changed and build.finished_at and build.finished_at < changed)
            ]
            window, verification = missed_window(record, pause, readers, suspects, now), None
            if earliest and earliest < window.start:
                window = window._replace(start=earliest, is_widened=True)
            others = [other for other in pauses if other != pause and other.needs_backfill]
            unrecorded = None
            if skip:
                pause = _skip(record, pause, window, reason, name, now)
            elif is_verifying:
                loaded_at = partial(_loaded_at_field, record, manifest, source_id)
                request = Request(
                    destination, time_column, whole_tables, ignore or [], loaded_at, with_values
                )
                with working("Comparing the source with its destination"):
                    verification = verify(record, source_id, window, manifest, request)
                pause, unrecorded = _record(record, pause, window, verification, name, now)
            linked = {node["unique_id"] for node in manifest.models_below(source_id) or ()}
            unlinked = [node for node in held or () if node["unique_id"] not in linked]
            plan = plan_backfill(source_id, held, window, suspects, unlinked)
            lifted_until = _lifted_until(record, pause, now)
            is_registered = has_destination(record, source_id)
            result = Backfill(
                pause, window, plan, verification, others, lifted_until, is_registered, suspects
            )

    if result is None:
        nothing = (
            f"{source_id} has never been paused" if subject == source_id else f"{subject} paused nothing"
        )
        if is_verifying or skip:
            raise CouldNotCheck(f"{nothing}, so there is no window. `seawall digest` lists those to verify.")
        whole = dict.fromkeys(_SUMMARY_KEYS) | {"source_id": source_id, "is_ongoing": False, "commands": []}
        print_result(output, [Line(f"{nothing}, so there is nothing to backfill.")], _SUMMARY_KEYS, [], whole)
        return
    _print(result, output, flags)
    if unrecorded:
        tell(f"The result was not recorded: {unrecorded}. Use a target that may write to Seawall's log.")
    if verification and verification.outcome == "failed":
        raise typer.Exit(1)
    if unrecorded:
        raise typer.Exit(CouldNotCheck.exit_code)


def _check_usage(is_verifying: bool, skip: bool, reason: str, has_comparison_flags: bool) -> None:
    if skip and is_verifying:
        raise InputError("--skip records that nothing needs verifying. Pass either --skip or --verify.")
    if skip != bool(reason):
        raise InputError("--skip and --reason go together: --skip --reason 'why no backfill is needed'.")
    if has_comparison_flags and not is_verifying:
        raise InputError(
            "--destination, --time-column, --whole-tables, --ignore and --with-values need --verify. Add it."
        )


def _parse_time(flag: str, text: str | None) -> datetime | None:
    try:
        return None if text is None else current_time(text.strip() or "?")
    except InputError:
        raise InputError(
            f"{flag} is '{text}', not an ISO 8601 time. Write it like 2031-04-09T14:30Z."
        ) from None


def _find_pause(record: Record, reference: str, now: datetime) -> tuple[str, Pause | None, list[Pause]]:
    selection = select_events(record, reference)
    if selection.source_id:
        pauses = pauses_of(record, selection.source_id)
        return selection.source_id, pauses[-1] if pauses else None, pauses
    event = read_events(record, now, selection.condition).events[0]
    pauses = pauses_of(record, event.source_id)
    return event.source_id, next((p for p in pauses if p.covers(event.detected_at)), None), pauses


def _lifted_until(record: Record, pause: Pause, now: datetime) -> datetime | None:
    statuses = [] if pause.resolved_at else read_statuses(record, now)
    return next((s.pause_lifted_until for s in statuses if s.source_id == pause.source_id), None)


def _skip(record: Record, pause: Pause, window: Window, reason: str, by: str, now: datetime) -> Pause:
    if pause.resolved_at is None:
        raise InputError(
            f"The pause of {pause.source_id} has not ended. Resolve its events, then use --skip."
        )
    return record_outcome(record, pause, window, "skipped", reason, by, now)


def _record(
    record: Record, pause: Pause, window: Window, verification: Verification, by: str, now: datetime
) -> tuple[Pause, str | None]:
    """A role that may only read still gets to see the comparison."""
    try:
        return record_outcome(
            record, pause, window, verification.outcome, verification.summary, by, now
        ), None
    except QueryFailed as failure:
        return pause, failure.reason


def _loaded_at_field(record: Record, manifest: Manifest, source_id: str) -> str | None:
    """A fresh clone has no manifest, but it has the YAML."""
    if node := manifest.sources.get(source_id):
        return node.get("loaded_at_field")
    from seawall.contracts.source_tables import SourceTable
    from seawall.dbt_project.properties import PropertyContext

    try:
        workspace = open_workspace(record.warehouse.target.project_dir, None, needs_dbt=True)
    except SeawallError:
        return None
    if workspace.project is None or source_id not in workspace.sources:
        return None
    context = PropertyContext(workspace.project, record.warehouse)
    return SourceTable(workspace.sources[source_id], context).loaded_at_field


def _print(result: Backfill, output: Format, flags: ProjectFlags) -> None:
    pause, verification = result.pause, result.verification
    whole: dict[str, Any] = pause._asdict() | {
        "window_start": result.window.start,
        "window_end": result.window.end,
        "is_ongoing": pause.resolved_at is None,
        "pause_lifted_until": result.lifted_until,
        "has_resumed": result.window.has_resumed,
        "commands": dbt_commands(result.plan, flags),
        "models": result.plan.models,
        "suspect_builds": result.suspects,
        "rewinds": list(result.plan.rewinds),
        "other_unverified": result.others,
    }
    del whole["last_good_at"]
    report = describe_backfill(result, flags)
    if verification is None:
        print_result(output, report, _SUMMARY_KEYS, [[whole[key] for key in _SUMMARY_KEYS]], whole)
        return
    whole |= vars(verification) | {
        "outcome": verification.outcome,
        "detail": verification.summary,
        "measures": [_with_exact_text(measure) for measure in verification.measures],
    }
    print_result(output, report, Measure._fields, verification.measures, whole)


def _with_exact_text(measure: Measure) -> Measure:
    """Most readers of JSON would round a decimal to a float."""
    texts: dict[str, Any] = {k: f"{v:f}" for k, v in measure._asdict().items() if isinstance(v, Decimal)}
    return measure._replace(**texts)
