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
    left_join = record.warehouse.left_join
    is_avoided = "breaks.refused_at is not null and bypasses.source_id is null and shipped.source_id is null"
    avoided = f"""
        select breaks.*
        from (
            select proposal_id, source_id, lower(coalesce(column_name, '')) as subject,
                min(checked_at) as refused_at, min(detail) as detail, min(repository) as repository,
                min(pull_request) as pull_request, min(branch) as branch
            from {log}
            where outcome = 'break_refused'
            group by 1, 2, 3
            having min(checked_at) between {literal(since)} and {literal(now)}
        ) as breaks
        {left_join} (select proposal_id, source_id from {log} where outcome = 'bypass') as bypasses
            on bypasses.proposal_id = breaks.proposal_id and bypasses.source_id = breaks.source_id
        {left_join} (
            select source_id, lower(coalesce(column_name, '')) as subject from {log}
            where outcome = 'break_bypassed' and checked_at >= {literal(since)}
        ) as shipped on shipped.source_id = breaks.source_id and shipped.subject = breaks.subject
        {record.warehouse.where_joined(is_avoided)}
    """
    rows = record.query(f"""
        select {", ".join(AvoidedBreak._fields)} from ({avoided}) as avoided
        order by refused_at desc, source_id, subject
    """)
    return list(map(AvoidedBreak._make, rows))
