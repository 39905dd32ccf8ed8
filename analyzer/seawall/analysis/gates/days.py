"""Each gate's worst outcome on each of the last days."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from seawall.analysis.gates.latest import latest_results_sql
from seawall.warehouse.record import Record

OUTCOMES = ("fail", "error", "warn", "not_evaluated", "pass")
"""Worst first."""


class LatestResult(NamedTuple):
    source_id: str
    gate_name: str
    mode: str
    outcome: str
    detail: str | None
    measured_at: datetime


@dataclass(frozen=True)
class GateDays:
    days: list[date]
    latest: list[LatestResult]
    worst: dict[tuple[str, str], dict[date, str]]
    """By source and gate. It also has the gates that were removed since."""

    def counts(self) -> Counter[tuple[date, str]]:
        return Counter(day_and_outcome for days in self.worst.values() for day_and_outcome in days.items())


def read_gate_days(record: Record, now: datetime, day_count: int) -> GateDays:
    days = [now.date() - timedelta(days=back) for back in reversed(range(day_count))]
    ranks = " ".join(f"when '{outcome}' then {rank}" for rank, outcome in enumerate(OUTCOMES))
    worst: dict[tuple[str, str], dict[date, str]] = defaultdict(dict)
    for source_id, gate_name, day, rank in record.query(f"""
        select source_id, gate_name, cast(measured_at as date), min(case outcome {ranks} end)
        from {record.log("gate_results")}
        where measured_at >= {record.warehouse.literal(datetime.combine(days[0], time.min))}
        group by 1, 2, 3
    """):
        worst[source_id, gate_name][day] = OUTCOMES[rank]
    rows = record.query(
        f"select {', '.join(LatestResult._fields)} from ({latest_results_sql(record)}) as gates"
    )
    latest = {(row.source_id, row.gate_name): row for row in map(LatestResult._make, rows)}
    return GateDays(
        days, sorted(latest.values(), key=lambda r: (OUTCOMES.index(r.outcome), r[:2])), dict(worst)
    )
