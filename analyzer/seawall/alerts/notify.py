"""`seawall notify` and `seawall runbook`"""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from seawall.alerts.config import load_config
from seawall.alerts.delivery_log import append, next_sequence
from seawall.alerts.outbox import Receipts, Run, sort_out
from seawall.alerts.payloads import Message, payload
from seawall.alerts.planning import Notice, plan
from seawall.alerts.routes import Router
from seawall.alerts.situation import read_situation
from seawall.alerts.text import compose
from seawall.alerts.transport import Result, send_all
from seawall.core.clock import utc_now
from seawall.core.errors import CouldNotCheck
from seawall.core.files import read_file
from seawall.core.phrases import counted, grouped, listed
from seawall.core.rules import dbt_package_dir
from seawall.dbt_project.project import find_project_file
from seawall.lineage.summary import ImpactLines
from seawall.terminal.document import Table, print_result
from seawall.terminal.options import (
    AlertConfigOption,
    DryRunOption,
    Format,
    FormatOption,
    ProjectFlags,
    switch,
)
from seawall.terminal.output import emit, emit_lines, tell
from seawall.terminal.progress import working
from seawall.warehouse.record import locked

_WHAT_FOLLOWS = {
    "failed": " A later run tries again.",
    "refused": " Fix the cause and run `seawall notify --retry`, or a run tries again in an hour.",
}


class Report(NamedTuple):
    outcome: str
    kind: str
    source_id: str
    route: str
    dedup_key: str
    event_ids: tuple[str, ...]
    title: str
    detail: str | None
    payload: dict[str, Any]


def notify(
    dry_run: DryRunOption = False,
    retry: Annotated[bool, switch("--retry", "Try refused alerts again now.")] = False,
    config: AlertConfigOption = None,
    output: FormatOption = Format.table,
    *,
    flags: ProjectFlags,
) -> None:
    """Send the alerts that are due to PagerDuty, Slack or a webhook.

    Exits 3 if one could not be delivered. Run it after dbt, whether or not dbt failed. --dry-run
    prints the payloads.

    Example: dbt build; seawall notify
    Example: seawall notify --dry-run
    """
    reports = _run(flags, config, dry_run, retry)
    if output is Format.table:
        _print(reports)
    else:
        rows = [[r.outcome, r.route, r.title, r.detail or ""] for r in reports]
        table = [Table(("Outcome", "Route", "Alert", "Detail"), rows)] if rows else []
        without_payloads = [report[:-1] for report in reports]
        print_result(
            output, table, Report._fields[:-1], without_payloads if output is Format.csv else reports
        )
    if not reports:
        tell("No alert is due.")
    raise typer.Exit(_tell_problems(reports))


def runbook() -> None:
    """Print the steps for responding to a change.

    Example: seawall runbook | less
    """
    emit(read_file(dbt_package_dir() / "docs" / "runbook.md").text)


def deliver(flags: ProjectFlags, config: Path | None) -> int:
    """Sends what is due, and returns the exit code. Bad input or an unreachable record raises."""
    reports = _run(flags, config, dry_run=False, retry=False)
    _print(reports)
    return _tell_problems(reports)


def open_router(flags: ProjectFlags, config: Path | None) -> Router:
    return Router(load_config(config, find_project_file(flags.project_dir).parent), os.environ)


def _run(flags: ProjectFlags, config: Path | None, dry_run: bool, retry: bool) -> list[Report]:
    router, run = open_router(flags, config), Run(utc_now())
    with flags.open_record() as record:
        situation = read_situation(record, run.now)

    impacts = ImpactLines(flags.project_dir)

    def message(notice: Notice) -> Message:
        return compose(notice, situation, router.config, run.now, impacts)

    if dry_run:
        notices = plan(situation, router, run.now)
        return [_report(n, message(n), "dry_run", router.obstacle(n.route.address)) for n in notices]

    outbox = sort_out(situation, router, run, retry_refused=retry)
    if outbox.entries:
        # Another run may have claimed the same messages since, so read again under the lock.
        with flags.open_record(writable=True) as record, locked(record):
            run, situation = replace(run, sequence=next_sequence(record)), read_situation(record, run.now)
            outbox = sort_out(situation, router, run, retry_refused=retry)
            append(record, outbox.entries)

    receipts = Receipts(flags, run, outbox.due)
    try:
        with working(lambda: f"Sending alerts: {receipts.tried_count} of {len(outbox.due)}"):
            send_all([(n.route.address, message(n)) for n in outbox.due], router, receipts.take)
    finally:
        receipts.finish()
    done: list[tuple[Notice, Result]] = [*zip(outbox.due, receipts.results, strict=True), *outbox.held]
    return [_report(notice, message(notice), result.outcome, result.detail) for notice, result in done]


def _report(notice: Notice, message: Message, outcome: str, detail: str | None) -> Report:
    route = notice.route
    body = payload(message, route.address, f"${route.address.variable}")
    subject = (notice.kind, message.source_id, route.name, notice.dedup_key, notice.event_ids)
    return Report(outcome, *subject, message.title, detail, body)


def _print(reports: list[Report]) -> None:
    for report in reports:
        if report.outcome == "sent":
            emit_lines(f"Sent to {report.route}: {report.title}")
        elif report.outcome == "dry_run":
            body = json.dumps(report.payload, indent=2, ensure_ascii=False)
            lines = [f"Would send to {report.route}: {report.title}", *body.split("\n")]
            emit_lines(*lines)


def _tell_problems(reports: list[Report]) -> int:
    """One message for each route and cause, however many alerts it holds up."""
    exit_code = 0
    troubled = [report for report in reports if report.detail]
    for group in grouped(troubled, lambda report: f"{report.route} {report.detail}").values():
        first, sources = group[0], listed(list(dict.fromkeys(report.source_id for report in group)))
        alerts = f"{counted(len(group), 'alert')} for {sources}"
        if first.outcome == "claimed":
            tell(f"Note: another run is sending {alerts} to {first.route}.")
        elif first.outcome == "dry_run":
            tell(f"Note: a real run could not send to {first.route}: {first.detail}.")
        else:
            advice = _WHAT_FOLLOWS.get(first.outcome, "")
            tell(f"Error: {alerts} did not reach {first.route}: {first.detail}.{advice}")
            exit_code = CouldNotCheck.exit_code
    return exit_code
