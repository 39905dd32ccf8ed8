"""The readers of each table, for people."""

from collections.abc import Iterator

from seawall.cli.document import Block, Command, Heading, Line, Table
from seawall.consumers.inventory import Inventory, Totals, Usage
from seawall.consumers.readers import UNKNOWN_USER
from seawall.wording.phrases import counted, grouped, listed, moment

_HEADER = ("Reader", "Owner", "Queries", "Last seen", "Columns")


def first_of_each_source(usages: list[Usage], limit: int | None) -> list[Usage]:
    return [usage for group in grouped(usages, lambda u: u.source_id).values() for usage in group[:limit]]


def describe(
    inventory: Inventory, usages: list[Usage], shown: list[Usage], offer: str | None
) -> Iterator[Block]:
    by_source = grouped(usages, lambda usage: usage.source_id)
    for source_id, rows in grouped(shown, lambda usage: usage.source_id).items():
        yield from _source(by_source[source_id], rows)
    yield Heading("Summary")
    if unread := [table.source_id for table in inventory.tables if table.source_id not in by_source]:
        yield Line(f"No reader was seen for {listed(unread, 8)}.")
    yield Line(_totals(inventory.totals))
    if any(usage.reader == UNKNOWN_USER for usage in usages):
        yield Line(
            "The log names no user for some queries. Export the column user_name, or on Postgres set "
            "log_line_prefix = '%m [%p] user=%u,db=%d,app=%a '."
        )
    if offer:
        yield Command("To add the unlisted readers to their contracts", offer)


def _source(usages: list[Usage], shown: list[Usage]) -> Iterator[Block]:
    readers = [usage for usage in usages if usage.reader]
    unlisted = sum(usage.status == "unlisted" for usage in usages)
    owner = f" ({usages[0].source_owner})" if usages[0].source_owner else ""
    yield Heading(f"{usages[0].source_id}{owner}: {counted(len(readers), 'reader')}, {unlisted:,} unlisted")
    yield Table(_HEADER, [_row(usage) for usage in shown], wrapping=("Columns", "Owner"))
    if len(shown) < len(usages):
        yield Line(f"{len(usages) - len(shown):,} more: pass --limit 0.", 1)
    for usage in shown:
        if usage.dbt_nodes:
            yield Line(f"{usage.reader} reads it in {listed(usage.dbt_nodes, 5)}.", 1)
    if unsure := [usage.reader or "" for usage in shown if 0 < usage.queries == usage.unqualified_queries]:
        yield Line(f"Named no schema, so may read another table of this name: {listed(unsure, 5)}.", 1)


def _row(usage: Usage) -> list[str]:
    contact = f" ({usage.contact})" if usage.contact else ""
    owner = f"{usage.consumer}{contact}" if usage.consumer else usage.status.replace("_", " ")
    seen = moment(usage.last_seen) if usage.last_seen else "unknown" if usage.reader else "never seen"
    columns = "all (*)" if usage.columns == ["*"] else listed(usage.columns, 8) or "-"
    return [usage.reader or "-", owner, f"{usage.queries:,}", seen, columns]


def _totals(totals: Totals) -> str:
    parts = [f"{totals.reads:,} read these tables", f"{totals.unparsed:,} could not be parsed"]
    parts += [f"{totals.own:,} Seawall's own"] if totals.own else []
    parts += [f"{totals.too_old:,} older than --days"] if totals.too_old else []
    return f"{totals.queries:,} {'query' if totals.queries == 1 else 'queries'}: {', '.join(parts)}."
