"""`seawall contract list` and `seawall contract log`"""

from collections.abc import Iterator
from typing import Annotated

import typer

from seawall.cli import options
from seawall.cli.contract_options import (
    ContractsOption,
    open_workspace,
)
from seawall.cli.contracts.edits import SourceArgument, flag_value
from seawall.cli.document import Block, Line, Table
from seawall.cli.options import Format
from seawall.cli.results import print_result
from seawall.contracts.binding import find_source
from seawall.contracts.listing import Decision, Listing, decisions, search
from seawall.core.events import SHORT_ID_LENGTH
from seawall.wording.phrases import counted, listed


def list_contracts(
    text: Annotated[
        str, typer.Argument(metavar="[TEXT]", help="Words to find in names, descriptions, tags and rules.")
    ] = "",
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="Only this owner's.")] = None,
    domain: Annotated[str | None, typer.Option(metavar="NAME", help="Only this domain's.")] = None,
    tiers: options.TiersOption = "all",
    status: Annotated[str | None, typer.Option(metavar="NAME", help="Only those in this status.")] = None,
    output: options.FormatOption = Format.table,
    limit: options.LimitOption = None,
    contracts: ContractsOption = None,
    *,
    flags: options.OfflineFlags,
) -> None:
    """List and search the contracts in the files.

    Example: seawall contract list invoice --owner billing --status published
    """
    wanted_status = status and flag_value("--status", "status", status)
    chosen_tiers = options.parse_tiers(tiers)
    sources = open_workspace(flags.project_dir, contracts).checked().sources.values()
    found = search(sources, text, owner=owner, domain=domain, status=wanted_status)
    found = [row for row in found if row.slo_tier in chosen_tiers]
    shown = found[: options.row_limit(limit, output)]
    total = sum(len(source.contracts) for source in sources)
    print_result(output, _list_report(shown, len(found), total), Listing._fields, shown)


def log(
    source: SourceArgument,
    output: options.FormatOption = Format.table,
    contracts: ContractsOption = None,
    *,
    flags: options.OfflineFlags,
) -> None:
    """Show a contract's versions and lifecycle moves, newest first.

    Example: seawall contract log billing.invoices
    """
    bound = find_source(open_workspace(flags.project_dir, contracts).checked().sources, source)
    history = decisions(bound)
    versions = ", ".join(f"{contract.contract_version} is {contract.status}" for contract in bound.contracts)
    print_result(output, _log_report(f"{bound.source_id}: {versions}.", history), Decision._fields, history)


def _list_report(shown: list[Listing], found: int, total: int) -> Iterator[Block]:
    if not total:
        yield Line("There are no contracts. `seawall contract infer --all` drafts them from the live tables.")
        return
    if not found:
        yield Line(f"No match among {counted(total, 'contract')}.")
        return
    has_domains = any(row.domain for row in shown)
    rows = [
        [
            row.source_id,
            row.contract_version,
            row.status
            + (f", sunset {row.sunset_date}" if row.status == "deprecated" and row.sunset_date else ""),
            str(row.slo_tier),
            row.owner or "unowned",
            *([row.domain or "-"] if has_domains else []),
            row.defined_in,
        ]
        for row in shown
    ]
    header = ("Source", "Version", "Status", "Tier", "Owner", *["Domain"] * has_domains, "File")
    yield Table(header, rows, wrapping=("Status", "File"))
    if found > len(shown):
        yield Line(f"and {found - len(shown):,} more, which --limit 0 shows")


def _log_report(title: str, history: list[Decision]) -> Iterator[Block]:
    yield Line(title, tone="bold")
    if not history:
        yield Line("It has no `changes` entries yet.")
    for entry in history:
        label = " ".join(filter(None, (entry.date, entry.version)))
        yield Line(
            (entry.change or entry.status or "") + (f" ({entry.by})" if entry.by else ""), 1, label, "bold"
        )
        if entry.reason:
            yield Line(f"Reason: {entry.reason}", 2)
        if entry.resolves:
            yield Line(
                f"Resolves {listed([event_id[:SHORT_ID_LENGTH] for event_id in entry.resolves], 5)}", 2
            )
