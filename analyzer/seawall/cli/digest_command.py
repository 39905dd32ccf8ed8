"""`seawall digest`"""

from collections.abc import Callable, Iterator
from typing import Annotated

import typer

from seawall.alerts.undelivered import check_deliveries
from seawall.analysis.digest import Digest, build_digest
from seawall.cli import options
from seawall.cli.alerts.digest_alerts import describe_undelivered
from seawall.cli.digest_report import describe_digest
from seawall.cli.document import Block
from seawall.cli.options import Format, ProjectFlags
from seawall.cli.output import tell
from seawall.cli.results import print_result
from seawall.cli.unsynced import warn_if_unsynced
from seawall.cli.violations_command import tell_what_went_unchecked
from seawall.core.errors import CouldNotCheck, InputError, did_you_mean
from seawall.core.events import Event
from seawall.wording.checks import check_warnings
from seawall.wording.digest import digest_document
from seawall.wording.impact import ImpactLines

_CONDITIONS: dict[str, Callable[[Digest], object]] = {
    "paused": lambda digest: digest.paused or digest.held,
    "unacknowledged": lambda digest: digest.unacknowledged,
    "unresolved": lambda digest: digest.unresolved,
    "slo": lambda digest: digest.misses_slo,
    "stale": lambda digest: check_warnings(digest.sources, digest.generated_at),
    "violations": lambda digest: digest.contracts.errors,
}


def digest(
    days: options.DaysOption = 7,
    tiers: Annotated[str | None, options.tiers_option(" By default 1,2; with --send, all.")] = None,
    send: Annotated[bool, typer.Option("--send", help="Also post it to Slack or a webhook.")] = False,
    dry_run: options.DryRunOption = False,
    config: options.AlertConfigOption = None,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(metavar="LIST", help=f"Exit 1 if one of these holds: {', '.join(_CONDITIONS)}, any."),
    ] = None,
    output: options.FormatOption = Format.table,
    *,
    flags: ProjectFlags,
) -> None:
    """Summarise recent drift and MTTR for a standup.

    --dry-run prints what --send would post.

    Example: seawall digest
    Example: seawall digest --days 30 --tiers all --format markdown
    Example: seawall digest --fail-on paused,stale
    """
    now = options.now()
    send = send or dry_run
    tiers = ("all" if send else "1,2") if tiers is None else tiers
    chosen_tiers, conditions = options.parse_tiers(tiers), _parse_conditions(fail_on or [])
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
        from seawall.cli.alerts.digest_sending import send_digest
        from seawall.cli.alerts.notify_command import open_router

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
