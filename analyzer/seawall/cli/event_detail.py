"""One event: what changed, what has happened since, and what can be done."""

from collections.abc import Iterator
from datetime import datetime

from seawall.analysis.backfill.pauses import Pause
from seawall.cli.document import Block, Command, Heading, Line
from seawall.cli.impact.summary import ImpactLines
from seawall.cli.options import ProjectFlags
from seawall.cli.phrases import age, duration, moment, outcome
from seawall.cli.responses.backfill_report import recorded_outcome
from seawall.core.events import SHORT_ID_LENGTH, Event


def describe_event(event: Event, pause: Pause | None, now: datetime, flags: ProjectFlags) -> Iterator[Block]:
    """`pause` is the one that was on when the event was detected."""
    yield Heading(f"{event.source_id}: {event.summary}")
    facts = {key: value for key, value in _facts(event, now).items() if value}
    if impact := ImpactLines(flags.project_dir).of([event]):
        facts["Impact"] = impact
    width = max(map(len, facts)) + 1
    for key, value in facts.items():
        yield Line(value, 1, f"{key}:".ljust(width))

    if diff := list(_diff(event)):
        yield Heading("Diff")
        yield from diff

    yield Heading("Timeline")
    for at, text in sorted(_timeline(event, pause), key=lambda entry: entry[0]):
        yield Line(text, 1, moment(at))

    if choices := list(_follow_ups(event, pause, flags) if event.is_resolved else _choices(event, flags)):
        yield Heading("Still to do" if event.is_resolved else "Choices")
        yield from choices


def _facts(event: Event, now: datetime) -> dict[str, str | None]:
    contract = "broken by this change" if event.is_contract_violation else "not broken by this change"
    return {
        "Event": event.event_id,
        "Status": _standing(event, now),
        "Change": f"{event.change_type}, {event.change_class.replace('_', '-')}"
        + (f", {event.rename_confidence}" if event.rename_confidence else ""),
        "Hint": event.hint,
        "Migration": event.migration_statement,
        "Not migrated": event.migration_problem,
        "Contract": event.contract_version and f"{event.contract_version}, {contract}",
        "Policy": f"Tier {event.slo_tier}, {event.action}"
        + (f" ({event.policy_rule})" if event.policy_rule else ""),
        "Pipeline": ", ".join(
            filter(None, (event.pipeline_status, event.pipeline_owner and f"run by {event.pipeline_owner}"))
        ),
        "Owner": ", ".join(filter(None, (event.owner or "unowned", event.contact))),
        "Runbook": event.runbook,
        "Replaces": event.supersedes_event_id and event.supersedes_event_id[:SHORT_ID_LENGTH],
    }


def _standing(event: Event, now: datetime) -> str:
    if event.is_resolved:
        return f"resolved: {outcome(event)}" + (", later than its SLO" if event.is_slo_breached else "")
    deadline = (
        f"{age(event.slo_due_at, now)} past its SLO"
        if event.is_slo_breached
        else f"{age(now, event.slo_due_at)} of its SLO left"
    )
    if event.is_pausing and event.pause_lifted_until:
        return f"{event.status}, its pause overridden until {moment(event.pause_lifted_until)}, {deadline}"
    return f"{event.status}, {'pausing the source, ' if event.is_pausing else ''}{deadline}"


def _diff(event: Event) -> Iterator[Block]:
    old_name = event.old_column_name or event.column_name
    if before := _definition(old_name, event.old_type, event.old_is_nullable):
        yield Line(before, 1, "-", "red")
    if after := _definition(event.column_name, event.new_type, event.new_is_nullable):
        yield Line(after, 1, "+", "green")


def _definition(name: str | None, data_type: str | None, is_nullable: bool | None) -> str | None:
    return data_type and " ".join(
        filter(None, (name, data_type, "NOT NULL" if is_nullable is False else None))
    )


def _timeline(event: Event, pause: Pause | None) -> Iterator[tuple[datetime, str]]:
    if event.last_unchanged_at:
        yield event.last_unchanged_at, "last passed" if event.gate_name else "last check without the change"
    yield event.detected_at, "detected"
    if event.acknowledged_at:
        yield event.acknowledged_at, _signed("acknowledged", event.acknowledged_by, event.acknowledged_note)
    if event.resolved_at:
        resolved = outcome(event) + (f" after {duration(event.ttr_minutes)}" if event.ttr_minutes else "")
        yield event.resolved_at, _signed(resolved, event.resolved_by, event.resolved_note)
    if pause and pause.acted_at:
        yield pause.acted_at, recorded_outcome(pause)


def _signed(what: str, who: str | None, note: str | None) -> str:
    return what + (f" by {who}" if who else "") + (f": {note}" if note else "")


def _choices(event: Event, flags: ProjectFlags) -> Iterator[Block]:
    short_id, is_access = event.short_id, event.change_type == "access_lost"
    if event.migration_problem:
        yield Line(
            "Remove the cause, and the next dbt run migrates it. Accepting it leaves the destination alone."
        )
    if event.is_accepted_by_ack:
        yield Command("Accept it", flags.command("ack", short_id, "--note", "why"))
    else:
        if event.is_unacknowledged:
            yield Command("Say that you are on it", flags.command("ack", short_id, "--note", "your plan"))
        fix = "the grant to be restored" if is_access else "the producer to undo it"
        fix = "the data to pass the gate" if event.gate_name else fix
        yield Line(f"Wait for {fix}: the next dbt run then resolves it by itself.")
        # Only a drop that may be a rename has a hint.
        if event.change_type == "column_rename" or (event.change_type == "column_drop" and event.hint):
            remap = flags.command("resolve", short_id, "--as", "remapped")
            yield Command("Confirm the rename, and keep the old name in seawall.source()", remap)
        purpose = "Accept it and resume the models" if event.is_pausing else "Accept it"
        yield Command(purpose, flags.command("resolve", short_id, "--note", "why"))
    if event.gate_name:
        yield Command("See the gate's history", flags.command("gates", subject=event.source_id))
        demote = flags.command("gates demote", event.gate_name, "--reason", "why", subject=event.source_id)
        yield Command("If the gate is wrong, stop it blocking", demote)
    if event.is_pausing and not event.pause_lifted_until:
        override = flags.command("override", "--for", "4h", "--reason", "why", subject=event.source_id)
        yield Command("Build anyway for a while", override)
    if event.contract_version and event.change_type not in ("access_lost", "table_drop", "gate_failure"):
        yield Command("Adopt it in the contract", flags.command("contract bump", short_id, "--reason", "why"))
    if event.is_pausing:
        yield Command("See what the pause has missed", flags.command("backfill", short_id))


def _follow_ups(event: Event, pause: Pause | None, flags: ProjectFlags) -> Iterator[Block]:
    if event.gate_name:
        if event.resolution == "accepted":
            review = flags.command("gates", subject=event.source_id)
            yield Command("The gate is silent until it has passed once. To see whether it has", review)
    elif event.is_contract_violation and event.resolution in ("accepted", "remapped") and event.column_name:
        bump = flags.command("contract bump", "--reason", "why", subject=event.source_id)
        yield Command(f"If the contract is still at {event.contract_version}, bump it", bump)
    if pause and pause.needs_backfill:
        yield Command("Fill what the pause missed", flags.command("backfill", event.short_id))
        yield Command("Verify the backfill", flags.command("backfill", event.short_id, "--verify"))
