"""The words of the alerts that are about no event, and what they share with those that are."""

import shlex
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from seawall.alerts.config import AlertConfig
from seawall.alerts.notices import Notice
from seawall.alerts.payloads import Message
from seawall.alerts.situation import Gap, NewVersion, Source
from seawall.core.events import Event, SourceStatus
from seawall.core.phrases import counted, listed, moment, printable, shortened
from seawall.terminal.options import ProjectFlags

LIST_LENGTH = 10


def announcement(notice: Notice, version: NewVersion, config: AlertConfig) -> Message:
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
            "Owner": printable(owners_of(notice.sources)),
            "Published": moment(version.published_at),
        },
        commands={"History": printable(ProjectFlags().command("contract log", subject=source.source_id))},
        links={"Contract": page} if page else {},
        data=webhook_data(notice, [], None) | told | {"dashboard": page},
    )


def not_knowing(notice: Notice, gap: Gap, flags: ProjectFlags, now: datetime) -> Message:
    sources = counted(len(notice.sources), "source") if notice.sources[1:] else notice.source.source_id
    facts = {"Sources": listed(notice.source_ids, LIST_LENGTH), "Owner": owners_of(notice.sources)}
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
        data=webhook_data(notice, [], None)
        | {"reason": gap.reason or None, "next_command": next(iter(commands.values()), None)},
    )


def owners_of(sources: Iterable[Source]) -> str:
    owners = (", ".join(filter(None, (source.owner or "unowned", source.contact))) for source in sources)
    return "; ".join(dict.fromkeys(owners))


def webhook_data(notice: Notice, events: list[Event], status: SourceStatus | None) -> dict[str, Any]:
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
