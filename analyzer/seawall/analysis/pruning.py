"""Deleting old heartbeats: the rows of checks that found nothing to record."""

from datetime import datetime

from seawall.warehouse.record import Record


def prune_heartbeats(record: Record, before: datetime, *, dry_run: bool) -> int:
    """Returns how many rows were, or would be, deleted."""
    checks = record.log("checks")
    # Status rests on the latest check and the latest completed one, however old they are.
    ((latest, latest_completed),) = record.query(
        f"select max(check_number), max(case when stage = 'completed' then check_number end) from {checks}"
    )
    prunable = f"""
        from {checks}
        where revision is null and checked_at < {record.warehouse.literal(before)}
            and check_number < {latest} and check_number <> {latest_completed or latest}
    """
    ((count,),) = record.query(f"select count(*) {prunable}")
    if count and not dry_run:
        record.query(f"delete {prunable}")
    return int(count)
