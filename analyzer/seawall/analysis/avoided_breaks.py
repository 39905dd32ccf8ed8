"""The breaking changes that `seawall check` stopped, by the reports that were imported."""

from datetime import datetime
from typing import NamedTuple

from seawall.warehouse.record import Record


class AvoidedBreak(NamedTuple):
    """One column, or the table, of one source in one pull request, dated by its first refusal."""

    refused_at: datetime
    source_id: str
    detail: str | None
    repository: str | None
    pull_request: str | None
    branch: str | None


def read_avoided_breaks(record: Record, since: datetime, now: datetime) -> list[AvoidedBreak]:
    """Newest first.

    A break was not avoided if its pull request has a bypass for the source, or another shipped it under one.
    """
    log, literal = record.log("producer_checks"), record.warehouse.literal
    rows = record.query(f"""
        select {", ".join(AvoidedBreak._fields)}
        from (
            select proposal_id, source_id, lower(coalesce(column_name, '')) as subject,
                min(checked_at) as refused_at, min(detail) as detail, min(repository) as repository,
                min(pull_request) as pull_request, min(branch) as branch
            from {log}
            where outcome = 'break_refused'
            group by 1, 2, 3
            having min(checked_at) between {literal(since)} and {literal(now)}
        ) as breaks
        where not exists (
            select 1 from {log} as bypasses
            where bypasses.outcome = 'bypass'
                and bypasses.proposal_id = breaks.proposal_id and bypasses.source_id = breaks.source_id
        )
        and not exists (
            select 1 from {log} as shipped
            where shipped.outcome = 'break_bypassed' and shipped.checked_at >= {literal(since)}
                and shipped.source_id = breaks.source_id
                and lower(coalesce(shipped.column_name, '')) = breaks.subject
        )
        order by refused_at desc, source_id, subject
    """)
    return list(map(AvoidedBreak._make, rows))
