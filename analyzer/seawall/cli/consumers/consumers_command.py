"""`seawall consumers`"""

import sys
from contextlib import ExitStack, redirect_stdout
from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seawall.cli import options
from seawall.cli.contract_options import ContractsOption, Workspace, open_workspace
from seawall.cli.options import Format, ProjectFlags
from seawall.cli.output import tell
from seawall.cli.progress import working
from seawall.cli.results import print_result
from seawall.core.clock import MAX_DAYS
from seawall.core.errors import CouldNotCheck, InputError
from seawall.warehouse.base import QueryFailed
from seawall.wording.phrases import counted

if TYPE_CHECKING:
    from seawall.consumers.inventory import Inventory, Usage

HISTORY_DAYS = 30


def consumers(
    source: Annotated[
        str | None, typer.Argument(metavar="[SOURCE]", help="By default every source with a contract.")
    ] = None,
    logs: Annotated[
        list[Path] | None,
        typer.Option(
            "--log",
            "--from",
            metavar="FILE",
            help="A Postgres log, CSV or JSON Lines file. May be repeated. "
            "By default the warehouse's history.",
        ),
    ] = None,
    days: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MAX_DAYS,
            metavar="N",
            help=f"Look back N days. By default {HISTORY_DAYS} of the warehouse's, or all of a file.",
        ),
    ] = None,
    register: Annotated[
        bool, typer.Option("--register", help="Add the unlisted readers to their contracts, and sync.")
    ] = False,
    no_record: Annotated[
        bool, typer.Option("--no-record", help="Do not write the sightings to Seawall's log.")
    ] = False,
    pins: Annotated[
        bool, typer.Option("--pins", help="Instead, show who pins each contract version, and its sunset.")
    ] = False,
    dry_run: options.DryRunOption = False,
    output: options.FormatOption = Format.table,
    limit: options.LimitOption = None,
    contracts: ContractsOption = None,
    *,
    flags: ProjectFlags,
) -> None:
    """List who reads each contracted table, from query logs.

    Readers are ranked by their number of queries. No query text or literal is stored or printed.

    Example: seawall consumers --days 7
    Example: seawall consumers shop.orders --log query_history.csv --register
    """
    if pins:
        from seawall.cli.consumers.pins_report import print_pins

        if logs or days or register or limit:
            raise InputError("--pins reads only the record. Leave out --log, --days, --register and --limit.")
        print_pins(flags, source, output)
        return

    from seawall.cli.consumers.readers_report import describe, first_of_each_source
    from seawall.consumers.inventory import Usage
    from seawall.consumers.registering import unlisted_readers

    workspace = open_workspace(flags.project_dir, contracts, needs_dbt=not logs).checked()
    since = options.now() - timedelta(days=days or HISTORY_DAYS) if days or not logs else None
    notes: list[str] = []
    inventory = _take_inventory(workspace, flags, source, logs or [], since, notes)
    usages = inventory.usages()
    unlisted = unlisted_readers(usages)

    given = [word for path in logs or () for word in ("--log", str(path))]
    given += [
        *(["--days", str(days)] if days else []),
        *(["--contracts", str(contracts)] if contracts else []),
    ]
    offer = flags.command("consumers", *given, "--register", subject=source) if unlisted else None
    shown = first_of_each_source(usages, options.row_limit(limit, output))
    report = describe(inventory, usages, shown, None if register else offer)
    whole = {"readers": shown, "totals": asdict(inventory.totals), "notes": notes}
    print_result(output, report, Usage._fields, shown, whole)
    if output is Format.csv and inventory.totals.unparsed:
        notes.append(f"{inventory.totals.unparsed:,} of the queries could not be parsed.")
    for note in notes:
        tell(f"Note: {note}")
    if workspace.project and not (no_record or dry_run) and inventory.totals.reads:
        _record(flags, usages)
    if register:
        with redirect_stdout(sys.stdout if output is Format.table else sys.stderr):
            _register(workspace, unlisted, dry_run=dry_run)


def _take_inventory(
    workspace: Workspace,
    flags: ProjectFlags,
    source: str | None,
    logs: list[Path],
    since: datetime | None,
    notes: list[str],
) -> "Inventory":
    from seawall.cli.consumers.watched_tables import own_projects, watched_tables
    from seawall.consumers.inventory import Inventory
    from seawall.consumers.log_files import LogFile
    from seawall.consumers.reads import LOG_DIALECTS

    with ExitStack() as stack:
        warehouse = None
        if workspace.project:
            try:
                warehouse = stack.enter_context(flags.connect())
            except CouldNotCheck as error:
                if not logs:
                    raise
                notes.append(f"Tables were matched by their names as the files write them. {error}")
        tables = watched_tables(workspace, source, warehouse, notes)
        inventory = Inventory(
            tables, warehouse.dialect if warehouse else LOG_DIALECTS[0], since, own_projects(workspace)
        )

        def progress() -> str:
            return f"Reading the query log: {inventory.totals.queries:,} so far"

        if warehouse and since and not logs:
            stack.enter_context(working(progress))
            inventory.add(warehouse.query_history({t.address.name.lower() for t in tables}, since, notes))
    # The connection is closed by now, so that a long file does not keep dbt out of a database file.
    with working(progress):
        for path in {path.resolve(): path for path in logs}.values():
            inventory.add(LogFile(path, notes))
    if logs and (undated := inventory.totals.undated):
        notes.append(
            f"The time of {counted(undated, 'read')} is missing or unreadable, so last seen and --days "
            "ignore it. Give the file a start_time like 2031-04-09T14:30:00Z."
        )
    return inventory


def _record(flags: ProjectFlags, usages: "list[Usage]") -> None:
    from seawall.consumers.query_sightings import append_sightings

    try:
        with flags.open_record(writable=True) as record:
            append_sightings(record, usages)
    except QueryFailed as failure:
        fix = (
            "Run `dbt build` once" if failure.is_missing_relation else "Use a role that may write to the log"
        )
        tell(f"Warning: the sightings were not recorded: {failure.reason}. {fix}, or pass --no-record.")
    except CouldNotCheck as error:
        tell(f"Warning: the sightings were not recorded. {error}")


def _register(workspace: Workspace, unlisted: dict[str, list[str]], *, dry_run: bool) -> None:
    from seawall.cli.contracts.edits import save
    from seawall.consumers.registering import with_readers
    from seawall.contracts.revisions.gate_modes import edited_files

    if not unlisted:
        tell("There is no unlisted reader to register.")
        return
    readers = counted(sum(map(len, unlisted.values())), "reader")
    outcome = (
        f"{'Would register' if dry_run else 'Registered'} {readers}. Give each a `contact`, or move "
        "it to the `identities` of its team: a breaking change needs every consumer's sign-off."
    )
    save(workspace, edited_files(with_readers(workspace.sources, unlisted)), [outcome], dry_run=dry_run)
