"""The events, as rows for the page's script. `assets/data.js` reads them back."""

from typing import Any

from seawall.core.events import Event
from seawall.web.report.impact_data import Impacts
from seawall.web.report.packing import Shared, seconds
from seawall.web.report.reading import Report
from seawall.wording.events import diff_of, facts_of, steps_of, timeline_of
from seawall.wording.phrases import duration, outcome, printable

# Stands for the event's short id, so that many events can share a command. `printable` leaves no other.
_ID_MARK = "\x00"


def pack_events(report: Report, impacts: Impacts, shared: Shared) -> list[list[Any]]:
    flags = ["--target", report.target_name]
    rows = []
    for event in report.events:
        history, short_id = report.histories.of(event), event.short_id
        timeline = [
            (int((at - event.detected_at).total_seconds()), shared(text))
            for at, text in timeline_of(event, history)
        ]
        steps = [
            shared((purpose, command and printable(command).replace(short_id, _ID_MARK)))
            for purpose, command in steps_of(event, history, flags)
        ]
        rows.append(
            [
                event.event_id,
                seconds(event.detected_at),
                shared(event.source_id),
                shared(event.summary),
                shared(_standing(event)),
                shared(_time_to_resolve(event)),
                shared(diff_of(event, history)),
                [shared(fact) for fact in facts_of(event, report.now).items()],
                timeline,
                steps,
                shared(impacts.of(event)),
                event.supersedes_event_id,
                None if event.is_resolved else seconds(event.slo_due_at),
            ]
        )
    return rows


def _time_to_resolve(event: Event) -> str | None:
    """Nobody resolved an event that another replaced, or whose source was removed."""
    is_set_aside = event.resolution in ("superseded", "unwatched")
    return duration(event.ttr_minutes) if event.ttr_minutes and not is_set_aside else None


def _standing(event: Event) -> tuple[Any, ...]:
    return (
        event.slo_tier,
        event.change_type,
        event.change_class,
        event.status,
        outcome(event),
        event.is_pausing and ("overridden" if event.pause_lifted_until else "pausing"),
        event.is_slo_breached,
        event.contract_version,
        event.owner,
    )
