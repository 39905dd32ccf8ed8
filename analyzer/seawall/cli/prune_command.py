"""`seawall prune`"""

from datetime import timedelta
from typing import Annotated

import typer

from seawall.analysis.pruning import measurement_cutoff, prune_heartbeats, prune_measurements
from seawall.cli import options
from seawall.cli.options import ProjectFlags
from seawall.cli.output import emit
from seawall.wording.phrases import counted, moment


def prune(
    older_than: Annotated[
        int, typer.Option(min=0, max=options.MAX_DAYS, metavar="DAYS", help="Keep this many days.")
    ] = 90,
    dry_run: options.DryRunOption = False,
    *,
    flags: ProjectFlags,
) -> None:
    """Delete old heartbeats of checks that found nothing, and old gate results.

    Events, actions, schemas and contracts are never deleted, nor a source's latest gate results, nor the
    57 days that baselines need.

    Example: seawall prune --older-than 180 --dry-run
    """
    now = options.now()
    before = now - timedelta(days=older_than)
    cutoff = measurement_cutoff(before, now)
    with flags.open_record(writable=not dry_run) as record:
        count = prune_heartbeats(record, before, dry_run=dry_run)
        results, value_sets = prune_measurements(record, cutoff, dry_run=dry_run)
    verb = "Would delete" if dry_run else "Deleted"
    emit(f"{verb} {counted(count, 'heartbeat row')} from before {moment(before)}.\n")
    if results:
        deleted = f"{counted(results, 'gate result')} and {counted(value_sets, 'unused value set')}"
        emit(f"{verb} {deleted} from before {moment(cutoff)}.\n")
