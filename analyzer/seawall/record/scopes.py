"""The latest checks of each scope: full ones, and those limited to short poll intervals."""

from datetime import datetime
from typing import NamedTuple

from seawall.warehouse.record import Record


class Scope(NamedTuple):
    """The latest checks with one `max_poll_minutes`, which is None for full checks."""

    max_poll_minutes: float | None
    started: int
    completed: int | None
    completed_at: datetime | None

    def covers(self, poll_minutes: float) -> bool:
        return self.max_poll_minutes is None or poll_minutes <= self.max_poll_minutes


def read_scopes(record: Record) -> list[Scope]:
    rows = record.query(f"""
        select numbers.max_poll_minutes, started, completed, max(checks.checked_at)
        from (
            select max_poll_minutes, max(check_number) as started,
                max(case when stage = 'completed' then check_number end) as completed
            from {record.log("checks")}
            group by max_poll_minutes
        ) as numbers
        left join {record.log("checks")} as checks
            on checks.check_number = numbers.completed and checks.stage = 'completed'
            and coalesce(checks.max_poll_minutes, -1) = coalesce(numbers.max_poll_minutes, -1)
        group by numbers.max_poll_minutes, started, completed
    """)
    return [Scope(*row) for row in rows]
