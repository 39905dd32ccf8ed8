"""`seawall digest`"""

import json
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Annotated, Any

import typer

from seawall.alerts.payloads import Message, payload
from seawall.alerts.routes import Router
from seawall.alerts.transport import NOT_TRIED, Result, send_all
from seawall.alerts.undelivered import check_deliveries
from seawall.contracts.unsynced import warn_if_unsynced
from seawall.core.clock import utc_now
from seawall.core.errors import CouldNotCheck, InputError, did_you_mean
from seawall.core.events import Event
from seawall.core.phrases import printable
from seawall.digest.digest import Digest, build_digest, digest_document
from seawall.digest.report import describe_digest, describe_undelivered
from seawall.lineage.summary import ImpactLines
from seawall.record.violations_command import tell_what_went_unchecked
from seawall.terminal.document import Block, Command, Heading, Line, Table, print_result
from seawall.terminal.options import (
    AlertConfigOption,
    DaysOption,
    DryRunOption,
    Format,
    FormatOption,
    ProjectFlags,
    option,
    parse_tiers,
    switch,
    tiers_option,
)
from seawall.terminal.output import tell, to_json
from seawall.terminal.progress import working

_CONDITIONS: dict[str, Callable[[Digest], object]] = {
    "paused": lambda digest: digest.paused or digest.held,
    "unacknowledged": lambda digest: digest.unacknowledged,
    "unresolved": lambda digest: digest.unresolved,
    "slo": lambda digest: digest.misses_slo,
    "stale": lambda digest: digest.check_warnings,
    "violations": lambda digest: digest.contracts.errors,
}


def digest(
    days: DaysOption = 7,
    tiers: Annotated[str | None, tiers_option(" By default 1,2; with --send, all.")] = None,
    send: Annotated[bool, switch("--send", "Also post it to Slack or a webhook.")] = False,
    dry_run: DryRunOption = False,
    config: AlertConfigOption = None,
    fail_on: Annotated[
        list[str] | None, option("LIST", f"Exit 1 if one of these holds: {', '.join(_CONDITIONS)}, any.")
    ] = None,
    output: FormatOption = Format.table,
    *,
    flags: ProjectFlags,
) -> None:
    """Summarise recent drift and MTTR for a standup.

    --dry-run prints what --send would post.

    Example: seawall digest
    Example: seawall digest --days 30 --tiers all --format markdown
    Example: seawall digest --fail-on paused,stale
    """
    now = utc_now()
    send = send or dry_run
    tiers = ("all" if send else "1,2") if tiers is None else tiers
    chosen_tiers, conditions = parse_tiers(tiers), _parse_conditions(fail_on or [])
    with flags.open_record() as record:
        result = build_digest(record, now, days, chosen_tiers)
        alerts = check_deliveries(record, now, result.unresolved)

    impacts = ImpactLines(flags.project_dir)

    def report(reader: ProjectFlags) -> Iterator[Block]:
        yield from describe_digest(result, reader, impacts)
        yield from describe_undelivered(alerts, result)

    whole = digest_document(result, alerts)._asdict()
    # CSV has a place only for events.
    for warning in whole["check_warnings"] if output is Format.csv else ():
        tell(f"Warning: {warning}")
    print_result(output, report(flags), Event._fields, result.events, whole)
    tell_what_went_unchecked(result.contracts, problem_label="Warning")
    warn_if_unsynced(flags)
    if send:
        from seawall.alerts.notify import open_router

        shared = report(ProjectFlags(target=record.target_name))
        if not send_digest(open_router(flags, config), shared, whole, now, dry_run=dry_run):
            raise typer.Exit(CouldNotCheck.exit_code)
    if failed := [name for name in conditions if _CONDITIONS[name](result)]:
        tell(f"Failing on: {', '.join(failed)}.")
        raise typer.Exit(1)
    if "violations" in conditions and result.contracts.unchecked:
        raise typer.Exit(CouldNotCheck.exit_code)


def _parse_conditions(written: list[str]) -> list[str]:
    names = " ".join(written).lower().replace(",", " ").split()
    choices = [*_CONDITIONS, "any"]
    for name in names or written:
        if name not in choices:
            raise InputError(
                f"--fail-on has no condition '{name}'.{did_you_mean(name, choices)} "
                f"Choose from: {', '.join(choices)}."
            )
    return [name for name in _CONDITIONS if name in names or "any" in names]


def send_digest(
    router: Router, report: Iterable[Block], whole: dict[str, Any], now: datetime, *, dry_run: bool
) -> bool:
    """Whether every route got it."""
    _, title, *lines = (printable(line) for block in report for line in _lines(block))
    dashboard = router.config.dashboard_url
    data = {"text": "\n".join(lines), "digest": json.loads(to_json(whole)), "dashboard": dashboard}
    links = {"Dashboard": dashboard} if dashboard else {}
    message = Message("digest", title, now, links=links, report=lines, data=data)
    routes = router.for_digest()
    if dry_run:
        for route in routes:
            body = json.dumps(payload(message, route.address, ""), indent=2, ensure_ascii=False)
            for line in [f"Would send the digest to {route.name}:", *body.split("\n")]:
                tell(printable(line))
        return True
    ready = [route for route in routes if not router.obstacle(route.address)]
    results = [NOT_TRIED] * len(ready)
    with working("Sending the digest"):
        send_all([(route.address, message) for route in ready], router, results.__setitem__)
    outcomes = dict(zip(ready, results, strict=True))
    for route in routes:
        result = outcomes.setdefault(route, Result("no_credentials", router.obstacle(route.address)))
        if result.outcome == "sent":
            tell(f"Sent the digest to {route.name}.")
        else:
            tell(f"Error: the digest did not reach {route.name}: {result.detail}.")
    return all(result.outcome == "sent" for result in outcomes.values())


def _lines(block: Block) -> list[str]:
    """Unwrapped, because a chat wraps to its own width."""
    match block:
        case Heading(text):
            return ["", text]
        case Command(purpose, text):
            return [f"{purpose}: {text}"]
        case Line(text, level, label):
            return ["  " * level + f"{label} {text}".strip()]
        case Table(header, rows):
            widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
            return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows)]
