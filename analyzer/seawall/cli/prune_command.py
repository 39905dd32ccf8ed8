"""`seawall prune`"""

from datetime import timedelta
from typing import Annotated

import typer

from seawall.analysis.pruning import (
    measurement_cutoff,
    prune_certifications,
    prune_heartbeats,
    prune_measurements,
    prune_sightings,
)
from seawall.cli import options
from seawall.cli.options import ProjectFlags
from seawall.cli.output import emit
from seawall.core.clock import MAX_DAYS
from seawall.wording.phrases import counted, moment


def prune(
    older_than: Annotated[
        int, typer.Option(min=0, max=MAX_DAYS, metavar="DAYS", help="Keep this many days.")
    ] = 90,
    dry_run: options.DryRunOption = False,
    *,
    flags: ProjectFlags,
) -> None:
    """Delete old heartbeats, gate results, certifications and sightings of consumers.

    Events, actions, schemas and contracts are never deleted. Nor are a source's latest gate results and
    certification, the 57 days that baselines need, or a consumer's first and last sighting.

    Example: seawall prune --older-than 180 --dry-run
    """
    now = options.now()
    before = now - timedelta(days=older_than)
    cutoff = measurement_cutoff(before, now)
    with flags.open_record(writable=not dry_run) as record:
        count = prune_heartbeats(record, before, dry_run=dry_run)
        results, value_sets = prune_measurements(record, cutoff, dry_run=dry_run)
        certifications = prune_certifications(record, cutoff, dry_run=dry_run)
        sightings = prune_sightings(record, before, dry_run=dry_run)
    verb = "Would delete" if dry_run else "Deleted"
    emit(f"{verb} {counted(count, 'heartbeat row')} from before {moment(before)}.\n")
    if results:
        deleted = f"{counted(results, 'gate result')} and {counted(value_sets, 'unused value set')}"
        emit(f"{verb} {deleted} from before {moment(cutoff)}.\n")
    if certifications:
        emit(f"{verb} {counted(certifications, 'certification')} from before {moment(cutoff)}.\n")
    if sightings:
        emit(f"{verb} {counted(sightings, 'consumer sighting')} from before {moment(before)}.\n")
