"""`seawall contract list` and `seawall contract log`"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

from seawall.contracts.binding import BoundSource, contracts_of, find_source
from seawall.contracts.definitions import Change, Definition
from seawall.contracts.saving import SourceArgument, flag_value
from seawall.contracts.versions import version_numbers
from seawall.contracts.workspace import open_workspace
from seawall.core.events import SHORT_ID_LENGTH
from seawall.core.phrases import counted, listed
from seawall.terminal import options
from seawall.terminal.document import Block, Line, Table, print_result
from seawall.terminal.options import ContractsOption, Format, argument, option

_DEFAULT_TIER = 3


class Listing(NamedTuple):
    source_id: str
    contract_version: str
    status: str
    is_live: bool
    sunset_date: str | None
    slo_tier: int
    owner: str | None
    domain: str | None
    description: str | None
    field_count: int
    defined_in: str


class Decision(NamedTuple):
    source_id: str
    version: str
    date: str | None
    status: str | None
    change: str | None
    reason: str | None
    by: str | None
    resolves: list[str]


def list_contracts(
    text: Annotated[str, argument("TEXT", "Words to find in names, descriptions, tags and rules.")] = "",
    owner: Annotated[str | None, option("NAME", "Only this owner's.")] = None,
    domain: Annotated[str | None, option("NAME", "Only this domain's.")] = None,
    tiers: options.TiersOption = "all",
    status: Annotated[str | None, option("NAME", "Only those in this status.")] = None,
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
    history = _decisions(bound)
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
        author = f" ({entry.by})" if entry.by else ""
        yield Line((entry.change or entry.status or "") + author, 1, label, "bold")
        if entry.reason:
            yield Line(f"Reason: {entry.reason}", 2)
        if short_ids := [event_id[:SHORT_ID_LENGTH] for event_id in entry.resolves]:
            yield Line(f"Resolves {listed(short_ids, 5)}", 2)


def search(sources: Iterable[BoundSource], text: str = "", **filters: str | None) -> list[Listing]:
    """Every word of `text` must occur in the contract. `filters` are by column. Case never counts."""
    wanted = {name: value.casefold() for name, value in filters.items() if value}
    found = []
    for source in sources:
        for contract in source.contracts:
            row = _listing(source, contract)
            words = _searched_text(row, source.described(contract)) if text else ""
            has_words = all(word in words for word in text.casefold().split())
            is_wanted = all(str(getattr(row, key) or "").casefold() == value for key, value in wanted.items())
            if has_words and is_wanted:
                found.append(row)
    return found


def _decisions(source: BoundSource) -> list[Decision]:
    """Newest first. Two live versions share their early history, which is listed once."""
    changes = list(dict.fromkeys(_numbered(contracts_of(source))))
    # An entry with no date stays beside the versions around it.
    has_dates = all(change.date for change, _ in changes)
    changes.sort(key=lambda entry: (entry[0].date if has_dates else "", version_numbers(entry[0].version)))
    return [
        Decision(source.source_id, c.version, c.date, c.status, c.change, c.reason, c.by, list(c.resolves))
        for c, _ in reversed(changes)
    ]


def _numbered(contracts: list[Definition]) -> Iterable[tuple[Change, int]]:
    """Each entry with the count of its equals so far, since a move can be made twice in a day."""
    for contract in contracts:
        seen = Counter[Change]()
        for change in contract.changes:
            seen[change] += 1
            yield change, seen[change]


def _listing(source: BoundSource, contract: Definition) -> Listing:
    registry = source.registry
    return Listing(
        source_id=source.source_id,
        contract_version=contract.version,
        status=contract.status,
        is_live=source.is_in_force(contract),
        sunset_date=contract.sunset_date,
        slo_tier=registry.get("slo_tier", _DEFAULT_TIER),
        owner=registry.get("owner"),
        domain=next((d.domain for d in (contract, *source.definitions) if d.domain), None),
        description=source.described(contract).description,
        field_count=len(contract.fields),
        defined_in=contract.place.path,
    )


def _searched_text(row: Listing, contract: Definition) -> str:
    texts = [row.source_id, row.owner, row.domain, row.description, *contract.tags, *contract.business_rules]
    texts += [consumer.name for consumer in contract.consumers]
    for path, field in contract.field_paths():
        texts += [path, field.description, *field.business_rules]
    return "\n".join(filter(None, texts)).casefold()
