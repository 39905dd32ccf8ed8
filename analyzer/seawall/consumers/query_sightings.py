"""Keeps in the warehouse log when each reader was seen."""

from collections.abc import Iterable
from datetime import datetime

from seawall.consumers.inventory import Usage
from seawall.warehouse.record import Record, append_rows

_COLUMNS = ("source_id", "consumer_team", "seen_via", "first_seen", "last_seen")


def append_sightings(record: Record, usages: Iterable[Usage]) -> int:
    """Returns how many rows were new. A span that the log already covers adds none."""
    times: dict[tuple[str, str], list[datetime]] = {}
    for usage in usages:
        if usage.reader:
            key = (usage.source_id, usage.consumer or usage.reader)
            times.setdefault(key, []).extend(filter(None, (usage.first_seen, usage.last_seen)))
    log = record.log("sightings")
    known = {
        (source_id, team): (first, last)
        for source_id, team, first, last in record.warehouse.query(
            f"select source_id, consumer_team, min(first_seen), max(last_seen) from {log} "
            "where seen_via = 'query_log' group by source_id, consumer_team"
        )
    }
    rows = []
    for key, moments in times.items():
        first, last = known.get(key, (None, None))
        if key not in known or not all(first and last and first <= at <= last for at in moments):
            rows.append((*key, "query_log", min(moments, default=None), max(moments, default=None)))
    append_rows(record, "sightings", _COLUMNS, rows)
    return len(rows)
