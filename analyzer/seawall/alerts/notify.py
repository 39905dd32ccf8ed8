"""`seawall notify` and `seawall runbook`"""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from seawall.alerts.config import load_config
from seawall.alerts.rounds import Notifier, Report
from seawall.alerts.routes import Router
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

_WHAT_FOLLOWS = {
    "failed": " A later run tries again.",
    "refused": " Fix the cause and run `seawall notify --retry`, or a run tries again in an hour.",
}


def notify(
    dry_run: DryRunOption = False,
    retry: Annotated[bool, switch("--retry", "Try refused alerts again now.")] = False,
    config: AlertConfigOption = None,
    output: FormatOption = Format.table,
    *,
    flags: ProjectFlags,
) -> None:
    """Send the alerts that are due to PagerDuty, Slack, a webhook or Apprise.

    Exits 3 if one could not be delivered. Run it after dbt, whether or not dbt failed. If a table
    is missing or empty, it waits for a second look, for two minutes by default.
    --dry-run prints the payloads.

    Example: dbt build; seawall notify
    Example: seawall notify --dry-run
    """
    notifier = Notifier(flags, open_router(flags, config), ImpactLines(flags.project_dir), retry)
    reports = notifier.preview() if dry_run else notifier.send(waits=True)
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


def deliver(flags: ProjectFlags, config: Path | None, *, waits: bool) -> int:
    """Sends what is due, and returns the exit code. Bad input or an unreachable record raises."""
    reports = Notifier(flags, open_router(flags, config), ImpactLines(flags.project_dir)).send(waits=waits)
    _print(reports)
    return _tell_problems(reports)


def open_router(flags: ProjectFlags, config: Path | None) -> Router:
    return Router(load_config(config, find_project_file(flags.project_dir).parent), os.environ)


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
