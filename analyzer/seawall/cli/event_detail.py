"""One event: what changed, what has happened since, and what can be done."""

from collections.abc import Iterator
from datetime import datetime

from seawall.cli.document import Block, Command, Heading, Line
from seawall.cli.options import ProjectFlags
from seawall.cli.phrases import age, duration, moment, outcome
from seawall.core.events import SHORT_ID_LENGTH, Event


def describe_event(event: Event, now: datetime, flags: ProjectFlags) -> Iterator[Block]:
    yield Heading(f"{event.source_id}: {event.summary}")
    facts = {key: value for key, value in _facts(event, now).items() if value}
    width = max(map(len, facts)) + 1
    for key, value in facts.items():
        yield Line(value, 1, f"{key}:".ljust(width))

    yield Heading("Timeline")
    for at, text in _timeline(event):
        yield Line(text, 1, moment(at))

    if not event.is_resolved:
        yield Heading("Choices")
        yield from _choices(event, flags)


def _facts(event: Event, now: datetime) -> dict[str, str | None]:
    contract = "broken by this change" if event.is_contract_violation else "not broken by this change"
    return {
        "Event": event.event_id,
        "Status": _standing(event, now),
        "Change": f"{event.change_type}, {event.change_class.replace('_', '-')}"
        + (f", {event.rename_confidence}" if event.rename_confidence else ""),
        "Before": _definition(
            event.old_column_name or event.column_name, event.old_type, event.old_is_nullable
        ),
        "After": _definition(event.column_name, event.new_type, event.new_is_nullable),
        "Hint": event.hint,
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
    return f"{event.status}, {'pausing the source, ' if event.is_pausing else ''}{deadline}"


def _definition(name: str | None, data_type: str | None, is_nullable: bool | None) -> str | None:
    return data_type and " ".join(
        filter(None, (name, data_type, "NOT NULL" if is_nullable is False else None))
    )


def _timeline(event: Event) -> Iterator[tuple[datetime, str]]:
    if event.last_unchanged_at:
        yield event.last_unchanged_at, "last check without the change"
    yield event.detected_at, "detected"
    if event.acknowledged_at:
        yield event.acknowledged_at, _signed("acknowledged", event.acknowledged_by, event.acknowledged_note)
    if event.resolved_at:
        resolved = outcome(event) + (f" after {duration(event.ttr_minutes)}" if event.ttr_minutes else "")
        yield event.resolved_at, _signed(resolved, event.resolved_by, event.resolved_note)


def _signed(what: str, who: str | None, note: str | None) -> str:
    return what + (f" by {who}" if who else "") + (f": {note}" if note else "")


def _choices(event: Event, flags: ProjectFlags) -> Iterator[Block]:
    if event.is_accepted_by_ack:
        yield Command("Accept it", flags.command("ack", event.short_id, "--note", "why"))
        return
    if event.is_unacknowledged:
        yield Command("Say that you are on it", flags.command("ack", event.short_id, "--note", "your plan"))
    purpose = "Accept it and resume the models" if event.is_pausing else "Accept it"
    yield Command(purpose, flags.command("resolve", event.short_id, "--note", "why"))
    yield Line("Or have the producer undo it: the next dbt run then resolves it by itself.")
