"""`seawall prune`"""

from datetime import timedelta
from typing import Annotated

import typer

from seawall.analysis.pruning import prune_heartbeats
from seawall.cli import options
from seawall.cli.options import ProjectFlags
from seawall.cli.output import emit
from seawall.cli.phrases import counted, moment


def prune(
    older_than: Annotated[
        int, typer.Option(min=0, max=options.MAX_DAYS, metavar="DAYS", help="Keep this many days.")
    ] = 90,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count the rows, and delete nothing.")] = False,
    project_dir: options.ProjectDirOption = None,
    profiles_dir: options.ProfilesDirOption = None,
    profile: options.ProfileOption = None,
    target: options.TargetOption = None,
) -> None:
    """Delete old heartbeats of checks that found nothing.

    Events, actions, schemas and contracts are never deleted.
    """
    before = options.now() - timedelta(days=older_than)
    with ProjectFlags(project_dir, profiles_dir, profile, target).open_record(writable=not dry_run) as record:
        count = prune_heartbeats(record, before, dry_run=dry_run)
    verb = "Would delete" if dry_run else "Deleted"
    emit(f"{verb} {counted(count, 'heartbeat row')} from before {moment(before)}.\n")
