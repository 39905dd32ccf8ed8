"""The contracts in the files, and the decisions that they record."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from seawall.contracts.binding import BoundSource
from seawall.contracts.revisions.lifecycle import contracts_of
from seawall.core.definitions import Change, Definition
from seawall.core.versions import version_numbers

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


def search(
    sources: Iterable[BoundSource],
    text: str = "",
    *,
    owner: str | None = None,
    domain: str | None = None,
    status: str | None = None,
) -> list[Listing]:
    """Every word of `text` must occur somewhere in the contract. Letter case never counts."""
    filters = {"owner": owner, "domain": domain, "status": status}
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


def decisions(source: BoundSource) -> list[Decision]:
    """Newest first. Two live versions share their early history, which is listed once."""
    changes = list(dict.fromkeys(_numbered(contracts_of(source))))
    # An entry with no date stays beside the versions around it.
    has_dates = all(change.date for change, _ in changes)
    changes.sort(key=lambda pair: (pair[0].date if has_dates else "", version_numbers(pair[0].version)))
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
        contract_version=contract.contract_version or "",
        status=contract.status,
        is_live=any(contract is live for live in source.live_contracts),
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
