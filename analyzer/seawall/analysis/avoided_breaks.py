"""How many breaking changes `seawall check` stopped, by the reports that were imported."""

from datetime import datetime

from seawall.warehouse.record import Record


def count_avoided_breaks(record: Record, since: datetime, now: datetime) -> int:
    """A break is one column, or the table, of one source in one pull request, dated by its first refusal.

    It was not avoided if that pull request has a bypass for the source, or another shipped it under one.
    """
    log, literal = record.log("producer_checks"), record.warehouse.literal
    rows = record.query(f"""
        select count(*)
        from (
            select proposal_id, source_id, lower(coalesce(column_name, '')) as subject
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
    """)
    return int(rows[0][0])
