"""The words of an alert. Whoever is woken by it should be able to decide from them alone."""

import re
import shlex
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from seawall.alerts.config import AlertConfig
from seawall.alerts.payloads import Message
from seawall.alerts.planning import Notice
from seawall.alerts.situation import Gap, NewVersion, Situation, Source, is_urgent, lost_schema
from seawall.core.events import Event, SourceStatus, describe_override, outcome
from seawall.core.phrases import age, counted, duration, grouped, listed, moment, printable, shortened
from seawall.lineage.summary import ImpactLines
from seawall.record.event_words import column_definition
from seawall.terminal.options import ProjectFlags

_MODELS_SHOWN = 10
_NAMES_SHOWN = 5
_SUBJECTS_BYTES = 1500
_COMMANDS_SHOWN = 3


def compose(
    notice: Notice,
    situation: Situation,
    config: AlertConfig,
    now: datetime,
    impacts: ImpactLines | None = None,
) -> Message:
    if notice.version:
        return _announcement(notice, notice.version, config)
    # The reader's own default target is seldom the one that alerts, and their folders are not this machine's.
    flags = ProjectFlags(target=situation.target_name)
    if notice.gap:
        return _not_knowing(notice, notice.gap, flags, now)
    source, status = notice.source, _joint_status(notice, situation)
    events = [event for event in notice.events if event.resolution != "superseded"] or list(notice.events)
    events.sort(key=lambda e: (e.is_resolved, not e.is_pausing, not is_urgent(e), e.slo_tier, e.source_id))
    lead, unresolved = events[0], [event for event in events if not event.is_resolved]
    runbook = source.runbook or config.runbook
    pointers = {
        "Diff": config.event_url(lead.event_id) or flags.command("events", lead.short_id),
        "Runbook": runbook or "seawall runbook",
    }
    links = {name: text for name, text in pointers.items() if re.fullmatch(r"https?://\S{1,1500}", text)}
    commands = next_steps(unresolved, situation.statuses, flags)
    facts = _facts(notice, events, status, now)
    changes = [_change(event, is_named=len(notice.sources) > 1) for event in events]
    data = _data(notice, events, status) | {
        "diff": pointers["Diff"],
        "runbook": pointers["Runbook"],
        "next_command": next(iter(commands.values()), None),
    }
    if notice.kind in ("acknowledge", "resolve"):
        facts = _response(notice, events) | {
            name: facts[name] for name in ("Status", "Override", "Models paused") if name in facts
        }
        changes, links = [], {}
    else:
        is_of_one_source = len(notice.sources) == 1
        if impact := is_of_one_source and impacts and impacts.of(unresolved):
            facts["Impact"] = data["impact"] = shortened(impact, 300)
        commands |= {name: text for name, text in pointers.items() if name not in links}
    usual_severity = "warning" if not is_urgent(lead) else "critical" if source.slo_tier == 1 else "error"
    return Message(
        kind=notice.kind,
        title=printable(_title(notice, events, status, now)),
        at=lead.detected_at if notice.kind == "trigger" else now,
        dedup_key=notice.dedup_key,
        source_id=source.source_id,
        severity=notice.route.severity or usual_severity,
        changes=list(map(printable, changes)),
        facts={name: printable(text) for name, text in facts.items()},
        commands={name: printable(text) for name, text in commands.items()},
        links=links,
        data=data,
    )


def _joint_status(notice: Notice, situation: Situation) -> SourceStatus | None:
    """The notice's sources as one. If any is paused, the models are those that are held."""
    statuses = [situation.statuses[each] for each in notice.source_ids if each in situation.statuses]
    statuses = [status for status in statuses if status.is_paused] or statuses
    if not statuses:
        return None
    models = list(dict.fromkeys(name for status in statuses for name in status.paused_models))
    return statuses[0]._replace(
        paused_models=models,
        paused_model_count=max(len(models), *(status.paused_model_count for status in statuses)),
        serving_views=list(dict.fromkeys(name for status in statuses for name in status.serving_views)),
    )


def _owners(sources: Iterable[Source]) -> str:
    owners = (", ".join(filter(None, (source.owner or "unowned", source.contact))) for source in sources)
    return "; ".join(dict.fromkeys(owners))


def _title(notice: Notice, events: list[Event], status: SourceStatus | None, now: datetime) -> str:
    lead = events[0]
    if schema := lost_schema(lead):
        sources = counted(len(notice.sources), "source") if notice.sources[1:] else lead.source_id
        what = f"schema {shortened(schema)} is gone, or this role cannot see it: {sources}"
    else:
        more = len({event.summary for event in events}) - 1
        what = f"{listed(notice.source_ids)}: {shortened(lead.summary, 200)}"
        what += f" and {counted(more, 'more change')}" if more else ""
    if notice.kind in ("acknowledge", "resolve"):
        shown = [event for event in events if is_urgent(event)] if notice.route.address.is_pager else events
        ends = ", ".join(dict.fromkeys(map(outcome, shown or events)))
        return f"Resolved ({ends}): {what}" if notice.kind == "resolve" else f"Acknowledged: {what}"
    prefix = {
        "escalate": f"ESCALATED, unacknowledged for {age(lead.detected_at, now)}: ",
        "update": "Paused again, as its override ran out: "
        if notice.override_ended_at
        else "Changed again: ",
    }.get(notice.kind, "")
    effect = "Not paused" if is_urgent(lead) else "Not breaking, not paused"
    if status and status.is_paused:
        count = status.paused_model_count
        effect = f"{counted(count, 'model')} paused" if count else "Paused"
        effect += "" if any(event.is_pausing for event in events) else " by another change"
    elif status and status.pause_lifted_until:
        effect = f"Pause overridden until {moment(status.pause_lifted_until)}"
    return f"{prefix}[Tier {lead.slo_tier}] {what}. {effect}"


def _change(event: Event, *, is_named: bool) -> str:
    def definition(name: str | None, data_type: str | None, is_nullable: bool | None) -> str:
        name, data_type = shortened(name or "", 80), shortened(data_type or "", 120)
        return column_definition(name, data_type, is_nullable) or "(none)"

    text = event.summary
    # Only these have two definitions that their summary does not already give in full.
    if event.change_type in ("column_rename", "type_change", "nullability_change"):
        old = definition(event.old_column_name or event.column_name, event.old_type, event.old_is_nullable)
        new = definition(event.column_name, event.new_type, event.new_is_nullable)
        text = f"{old} \N{RIGHTWARDS ARROW} {new}"
    notes = [
        event.change_class.replace("_", "-"),
        event.rename_confidence and f"{event.rename_confidence} rename",
        "violates the contract" if event.is_contract_violation else None,
        None if event.is_unacknowledged else outcome(event),
    ]
    hint = f". {event.hint}" if event.hint and not lost_schema(event) else ""
    text = f"{event.source_id}: {text}" if is_named else text
    return f"{event.short_id} {shortened(text, 420)} ({', '.join(filter(None, notes))}){hint}"


def _facts(notice: Notice, events: list[Event], status: SourceStatus | None, now: datetime) -> dict[str, str]:
    lead = events[0]
    contract = "none"
    if versions := list(dict.fromkeys(filter(None, (event.contract_version for event in events)))):
        is_violated = any(event.is_contract_violation and not event.is_resolved for event in events)
        contract = f"{listed(versions)}, {'VIOLATED' if is_violated else 'not violated'}"
    rules = (event.action + (f" ({event.policy_rule})" if event.policy_rule else "") for event in events)
    left = f"{age(lead.slo_due_at, now)} ago" if lead.is_slo_breached else f"in {age(now, lead.slo_due_at)}"
    models = "Models paused" if status and status.is_paused else "Models that build on the changed table"
    facts = {
        "Status": status.pipeline_status if status else "no longer watched",
        "Override": status and describe_override(status),
        models: status and listed(status.paused_models, _MODELS_SHOWN, status.paused_model_count),
        "Views that still serve the changed data": status and listed(status.serving_views, _MODELS_SHOWN),
        "Contract": contract,
        "Action and rule": "; ".join(dict.fromkeys(rules)),
        "Owner": _owners(notice.sources),
        "Pipeline": "; ".join(filter(None, dict.fromkeys(map(_pipeline, notice.sources)))),
        "Destination": listed([s.destination for s in notice.sources if s.destination], _NAMES_SHOWN),
        "Detected": moment(lead.detected_at),
        "Recovery due": f"{moment(lead.slo_due_at)} ({left})" if is_urgent(lead) else None,
    }
    return {name: text for name, text in facts.items() if text}


def _pipeline(source: Source) -> str:
    runner = source.pipeline_owner and f"run by {source.pipeline_owner}"
    return ", ".join(filter(None, (source.pipeline, runner)))


def _response(notice: Notice, events: list[Event]) -> dict[str, str]:
    is_end = notice.kind == "resolve"
    events = [event for event in events if event.resolution != "auto_migrated"]
    people = (event.resolved_by if is_end else event.acknowledged_by for event in events)
    notes = (event.resolved_note if is_end else event.acknowledged_note for event in events)
    minutes = max((event.ttr_minutes or 0 for event in events), default=0)
    facts = {
        "By": ", ".join(dict.fromkeys(filter(None, people))),
        "Note": "; ".join(dict.fromkeys(filter(None, notes))),
        "Time to resolve": duration(minutes) if is_end else "",
    }
    return {name: text for name, text in facts.items() if text}


def _data(notice: Notice, events: list[Event], status: SourceStatus | None) -> dict[str, Any]:
    source = {name: value for name, value in notice.source._asdict().items() if name != "notify"}
    held = status if status and status.is_paused else None
    return source | {
        "source_ids": notice.source_ids,
        "delivery_id": notice.delivery_id,
        "pipeline_status": status and status.pipeline_status,
        "paused_model_count": held.paused_model_count if held else 0,
        "paused_models": held.paused_models if held else [],
        "serving_views": status.serving_views if status else [],
        "events": [event._asdict() for event in events],
    }


def _announcement(notice: Notice, version: NewVersion, config: AlertConfig) -> Message:
    source = notice.source
    page = config.catalog_url(source.source_id)
    told = {name: value for name, value in version._asdict().items() if name != "former_ids"}
    return Message(
        kind=notice.kind,
        title=printable(f"{source.source_id}: contract {version.new_version} follows {version.old_version}"),
        at=version.published_at,
        dedup_key=notice.dedup_key,
        source_id=source.source_id,
        changes=list(map(printable, version.notes)),
        facts={
            "Owner": printable(_owners(notice.sources)),
            "Published": moment(version.published_at),
        },
        commands={"History": printable(ProjectFlags().command("contract log", subject=source.source_id))},
        links={"Contract": page} if page else {},
        data=_data(notice, [], None) | told | {"dashboard": page},
    )


def _not_knowing(notice: Notice, gap: Gap, flags: ProjectFlags, now: datetime) -> Message:
    sources = counted(len(notice.sources), "source") if notice.sources[1:] else notice.source.source_id
    facts = {"Sources": listed(notice.source_ids, _MODELS_SHOWN), "Owner": _owners(notice.sources)}
    commands = {}
    if notice.kind == "resolve":
        what = "a check has completed" if gap.kind == "unfinished" else "now seen, or no longer watched"
        title = f"Resolved ({what}): {sources}"
    else:
        what = "Not checked" if gap.kind == "unfinished" else "Never seen, so no change would be noticed"
        title = f"[Tier {notice.source.slo_tier}] {what}: {sources} ({shortened(gap.reason, 300)})"
        facts["Since"] = moment(gap.since or now)
        commands["To check again, and see the cause"] = shlex.join(
            ["dbt", "run-operation", "seawall.detect", *flags.words]
        )
    return Message(
        kind=notice.kind,
        title=printable(title),
        at=gap.since or now,
        dedup_key=notice.dedup_key,
        source_id=notice.source.source_id,
        severity=notice.route.severity or "error",
        facts={name: printable(text) for name, text in facts.items()},
        commands=commands,
        data=_data(notice, [], None)
        | {"reason": gap.reason or None, "next_command": next(iter(commands.values()), None)},
    )


def next_steps(
    unresolved: list[Event], statuses: Mapping[str, SourceStatus], flags: ProjectFlags
) -> dict[str, str]:
    if not unresolved:
        return {}
    lead = unresolved[0]
    by_source = grouped(unresolved, lambda event: event.source_id)
    subjects, accepted = [], []
    for source_id, events in by_source.items():
        is_named = len(events) > 1 or (len(by_source) > 1 and not source_id.startswith("-"))
        subjects.append(source_id if is_named else events[0].short_id)
        # A source's id would also accept its other events, which the reader of this alert has not seen.
        is_all = source_id in statuses and statuses[source_id].open_events == len(events)
        accepted.append(subjects[-1] if is_all else events[0].short_id)

    if lead.is_accepted_by_ack:
        return _for_all("Next, to accept", flags, "ack", accepted)
    steps: dict[str, str] = {}
    if any(event.is_unacknowledged and not event.is_accepted_by_ack for event in unresolved):
        steps |= _for_all("Next, to say that you are on it", flags, "ack", subjects)
    if renames := [event for event in unresolved if event.change_type == "column_rename"]:
        steps["To keep the old name"] = flags.command("resolve", renames[0].short_id, "--as", "remapped")
    elif drops := [event for event in unresolved if event.may_be_rename]:
        remap = flags.command("resolve", drops[0].short_id, "--as", "remapped")
        steps["If it was renamed, to keep the old name"] = remap
    if lead.gate_name:
        steps["To see the gate's history"] = flags.command("gates", subject=lead.source_id)
    if lost_schema(lead):
        steps["To see what is held"] = flags.command("status")
    elif lead.change_type != "gate_failure":
        steps |= _for_all("To accept", flags, "resolve", accepted, "--as", "accepted")
    return steps


def _for_all(purpose: str, flags: ProjectFlags, name: str, subjects: list[str], *more: str) -> dict[str, str]:
    """A command that a service cuts short does not work, so a long list takes several."""
    if len(subjects) == 1:
        return {purpose: flags.command(name, *more, subject=subjects[0])}
    parts: list[list[str]] = [[]]
    for subject in subjects:
        if len(shlex.join([*parts[-1], subject]).encode()) > _SUBJECTS_BYTES:
            parts.append([])
        parts[-1].append(subject)
    steps, done = {}, 0
    for part in parts[:_COMMANDS_SHOWN]:
        place = f" (sources {done + 1} to {done + len(part)} of {len(subjects):,})" if parts[1:] else ""
        steps[purpose + place] = flags.command(name, *part, *more)
        done += len(part)
    return steps
