"""The recorded source that a command's argument names, by its id or by its table."""

from seawall.analysis.events import NotFound
from seawall.core.errors import InputError, did_you_mean
from seawall.core.events import SHORT_ID_LENGTH
from seawall.core.names import ambiguous_source, sources_named
from seawall.warehouse.record import Record


def recorded_source(record: Record, name: str, *, other_words: tuple[str, ...] = ()) -> str:
    """`other_words` are also suggested for a misspelling."""
    sources = _read_sources(record)
    if source_id := _match(name, sources) or _renamed(record, name):
        return source_id
    if len(name) >= SHORT_ID_LENGTH and _starts_an_event(record, name):
        raise InputError(f"'{name}' is an event. Give a source id, or nothing for every source.")
    fix = did_you_mean(name, [*sources, *other_words]) or " `seawall status` lists the sources."
    raise NotFound(f"There is no source '{name}'.{fix}")


def full_reference(record: Record, reference: str) -> str:
    """For an argument that is a source or an event: the source's id, or else the argument as it is."""
    source_id = _match(reference, _read_sources(record)) or _renamed(record, reference)
    if source_id is None or source_id == reference:
        return reference
    # A table such as `ad` must not resolve another source's event.
    if _starts_an_event(record, reference):
        raise InputError(
            f"'{reference}' could be {source_id} or the start of an event id. "
            "Give the whole source id, or more of the event's."
        )
    return source_id


def _renamed(record: Record, name: str) -> str | None:
    """An alert or an event may have the first name of a source that was renamed since."""
    return next((label for label, stored_id in record.stored_ids.items() if stored_id == name), None)


def _read_sources(record: Record) -> dict[str, bool]:
    """Every source that was ever recorded, with whether it is still watched."""
    rows = record.query(f"""
        select source_id, max(case when is_watched then revision end) = max(revision)
        from {record.log("sources")} group by source_id
    """)
    return {source_id: bool(is_watched) for source_id, is_watched in rows}


def _match(name: str, sources: dict[str, bool]) -> str | None:
    named = sorted(sources_named(name, sources))
    matches = [source_id for source_id in named if sources[source_id]] or named
    if len(matches) > 1:
        raise ambiguous_source(name, matches)
    return matches[0] if matches else None


def _starts_an_event(record: Record, text: str) -> bool:
    starts = f"left(event_id, {len(text)}) = {record.warehouse.literal(text.lower())}"
    return bool(record.query(f"select 1 from {record.log('events')} where {starts} limit 1"))
