"""The account's query history, or the part of it that this role may see."""

from collections.abc import Collection, Iterator
from datetime import datetime, timezone

from seawall.core.errors import CouldNotCheck
from seawall.warehouse.base import LoggedQuery, QueryFailed, Warehouse

ACCOUNT_HISTORY = "snowflake.account_usage.query_history"
_RECENT_HISTORY = "table({database}.information_schema.query_history(result_limit => 10000))"
_NAMES_IN_FILTER = 200


def read_history(
    warehouse: Warehouse, table_names: Collection[str], since: datetime, notes: list[str]
) -> Iterator[LoggedQuery]:
    mentions = [f"contains(lower(query_text), {warehouse.literal(name)})" for name in sorted(table_names)]
    # Grouped in the warehouse, so that a dashboard's million runs arrive as one row.
    query = """
        select max(query_text), user_name, role_name, query_tag, database_name, schema_name,
            min(date_part(epoch_second, start_time)), max(date_part(epoch_second, start_time)), count(*)
        from {}
        where start_time >= to_timestamp_ltz({}) and upper(execution_status) = 'SUCCESS' and ({})
        group by coalesce(query_parameterized_hash, query_text),
            user_name, role_name, query_tag, database_name, schema_name
    """
    start = int(since.replace(tzinfo=timezone.utc).timestamp())
    wanted = " or ".join(mentions) if 0 < len(mentions) <= _NAMES_IN_FILTER else "true"
    try:
        rows = warehouse.query(query.format(ACCOUNT_HISTORY, start, wanted))
    except QueryFailed as failure:
        if not failure.is_missing_relation and "privilege" not in failure.reason.lower():
            raise
        recent = _RECENT_HISTORY.format(database=warehouse.syntax.name(warehouse.database))
        grant = "`grant database role snowflake.governance_viewer to role ...`"
        try:
            rows = warehouse.query(query.format(recent, start, wanted))
        except QueryFailed as second:
            raise CouldNotCheck(
                f"This role can read neither {ACCOUNT_HISTORY} nor INFORMATION_SCHEMA's history "
                f"({second.reason}). Run {grant}, or pass an export with --log."
            ) from None
        notes.append(
            f"This role cannot read {ACCOUNT_HISTORY}, so readers may be missing: INFORMATION_SCHEMA has "
            f"only the last 10,000 queries of 7 days that this role may monitor. For all, run {grant}."
        )
    for text, user, role, tag, database, schema, *span, runs in rows:
        session = (user or "", role or "", tag or "", database or "", schema or "")
        first, last = (datetime.fromtimestamp(int(at), timezone.utc).replace(tzinfo=None) for at in span)
        yield LoggedQuery(text or "", *session, first, last, runs, "snowflake")
