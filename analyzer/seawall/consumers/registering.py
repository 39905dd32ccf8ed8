"""Keeps the readers that were found: as consumers in their contracts, and as sightings in the log."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from seawall.consumers.inventory import UNKNOWN_USER, Usage
from seawall.contracts.binding import BoundSource
from seawall.contracts.definitions import Consumer, Definition
from seawall.contracts.workspace import Workspace
from seawall.core.errors import CouldNotCheck, InputError
from seawall.core.phrases import counted
from seawall.terminal.options import ProjectFlags
from seawall.terminal.output import tell
from seawall.warehouse.base import QueryFailed, Row
from seawall.warehouse.record import Record, append_rows

_SIGHTING = ("source_id", "consumer_team", "seen_via", "first_seen", "last_seen")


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


def register_readers(workspace: Workspace, unlisted: dict[str, list[str]], *, dry_run: bool) -> None:
    """In each source's newest contract. Its version stays, as it promises nothing new."""
    from seawall.contracts.saving import save

    if not unlisted:
        tell("There is no unlisted reader to register.")
        return
    revisions = []
    for source_id, names in unlisted.items():
        if not (contracts := contracts_in_use(workspace.sources[source_id])):
            raise InputError(
                f"{source_id} has no contract to add readers to. Run `seawall contract infer {source_id}`."
            )
        old = contracts[-1]
        added = (Consumer(name=name) for name in names)
        revisions.append((old, replace(old, consumers=(*old.consumers, *added))))
    readers = counted(sum(map(len, unlisted.values())), "reader")
    outcome = (
        f"{'Would register' if dry_run else 'Registered'} {readers}. Give each a `contact`, or move "
        "it to the `identities` of its team: a breaking change needs every consumer's sign-off."
    )
    save(workspace, revisions, [outcome], dry_run=dry_run)


def record_sightings(flags: ProjectFlags, usages: Iterable[Usage]) -> None:
    try:
        with flags.open_record(writable=True) as record:
            append_rows(record, "sightings", _SIGHTING, list(_new_sightings(record, usages)))
    except QueryFailed as failure:
        fix = (
            "Run `dbt build` once" if failure.is_missing_relation else "Use a role that may write to the log"
        )
        tell(f"Warning: the sightings were not recorded: {failure.reason}. {fix}, or pass --no-record.")
    except CouldNotCheck as error:
        tell(f"Warning: the sightings were not recorded. {error}")


def _new_sightings(record: Record, usages: Iterable[Usage]) -> Iterator[Row]:
    """A span that the log already covers is not new."""
    times: dict[tuple[str, str], list[datetime]] = {}
    for usage in usages:
        if usage.reader:
            key = (usage.source_id, usage.consumer or usage.reader)
            times.setdefault(key, []).extend(filter(None, (usage.first_seen, usage.last_seen)))
    rows = record.warehouse.query(f"""
        select source_id, consumer_team, min(first_seen), max(last_seen) from {record.log("sightings")}
        where seen_via = 'query_log' group by source_id, consumer_team
    """)
    known = {(source_id, team): (first, last) for source_id, team, first, last in rows}
    for key, moments in times.items():
        first, last = known.get(key, (None, None))
        if key not in known or not all(first and last and first <= at <= last for at in moments):
            yield (*key, "query_log", min(moments, default=None), max(moments, default=None))
