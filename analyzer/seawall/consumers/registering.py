"""A source's registered consumers, and adding the readers that were found to them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from seawall.consumers.inventory import Usage
from seawall.consumers.readers import UNKNOWN_USER
from seawall.contracts.binding import BoundSource
from seawall.contracts.definitions import Consumer, Definition
from seawall.core.errors import InputError


def contracts_in_use(source: BoundSource) -> list[Definition]:
    """Lowest version first. With none live, the latest draft or retired one still knows the table."""
    return source.live_contracts or source.contracts[-1:]


def registered_consumers(source: BoundSource) -> list[Consumer]:
    """One that both live versions list is one consumer, with the identities of both."""
    by_name: dict[str, Consumer] = {}
    for definition in (*contracts_in_use(source), *(d for d in source.definitions if not d.is_contract)):
        for consumer in definition.consumers:
            first = by_name.get(consumer.name.casefold(), consumer)
            identities = tuple(dict.fromkeys((*first.identities, *consumer.identities)))
            by_name[consumer.name.casefold()] = replace(
                first, contact=first.contact or consumer.contact, identities=identities
            )
    return list(by_name.values())


def unlisted_readers(usages: Iterable[Usage]) -> dict[str, list[str]]:
    """By source. A reader that the log does not name cannot be registered."""
    found: dict[str, list[str]] = {}
    for usage in usages:
        if usage.status == "unlisted" and usage.reader and usage.reader != UNKNOWN_USER:
            found.setdefault(usage.source_id, []).append(usage.reader)
    return found


def with_readers(
    sources: Mapping[str, BoundSource], readers: Mapping[str, list[str]]
) -> list[tuple[Definition, Definition]]:
    """Each source's newest contract, before and after. Its version stays, as it promises nothing new."""
    revisions = []
    for source_id, names in readers.items():
        if not (contracts := contracts_in_use(sources[source_id])):
            raise InputError(
                f"{source_id} has no contract to add readers to. Run `seawall contract infer {source_id}`."
            )
        old = contracts[-1]
        added = (Consumer(name=name) for name in names)
        revisions.append((old, replace(old, consumers=(*old.consumers, *added))))
    return revisions
