"""Deleting old heartbeats: the rows of checks that found nothing to record."""

from datetime import datetime

from seawall.analysis.scopes import read_scopes
from seawall.warehouse.record import Record


def prune_heartbeats(record: Record, before: datetime, *, dry_run: bool) -> int:
    """Returns how many rows were, or would be, deleted."""
    checks = record.log("checks")
    # A source's status rests on the latest check that covered it and the latest completed one, however old.
    kept = {number for scope in read_scopes(record) for number in (scope.started, scope.completed) if number}
    prunable = f"""
        from {checks}
        where revision is null and checked_at < {record.warehouse.literal(before)}
            and check_number < {max(kept)} and check_number not in ({", ".join(map(str, kept))})
    """
    ((count,),) = record.query(f"select count(*) {prunable}")
    if count and not dry_run:
        record.query(f"delete {prunable}")
    return int(count)
