"""The commands that an alert offers."""

import shlex
from collections.abc import Mapping

from seawall.alerts.incidents import lost_schema
from seawall.cli.options import ProjectFlags
from seawall.core.events import Event, SourceStatus
from seawall.wording.phrases import grouped

_SUBJECTS_BYTES = 1500
_COMMANDS_SHOWN = 3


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
    # Only a drop that may be a rename has a hint.
    elif drops := [event for event in unresolved if event.change_type == "column_drop" and event.hint]:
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
