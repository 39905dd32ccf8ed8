"""The query history that a warehouse keeps itself."""

from collections.abc import Collection, Iterator
from datetime import datetime, timezone

from seawall.consumers.queries import LoggedQuery
from seawall.consumers.times import from_epoch
from seawall.core.errors import CouldNotCheck, InputError
from seawall.warehouse.base import QueryFailed, Warehouse, quote

ACCOUNT_HISTORY = "snowflake.account_usage.query_history"
_RECENT_HISTORY = "table({database}.information_schema.query_history(result_limit => 10000))"
_NAMES_IN_FILTER = 200
_ENABLE_STATEMENTS = (
    "Add pg_stat_statements to shared_preload_libraries, restart Postgres, and run "
    "`create extension pg_stat_statements` in this database. Or pass a log file with --log."
)


def read_history(
    warehouse: Warehouse, table_names: Collection[str], since: datetime, notes: list[str]
) -> Iterator[LoggedQuery]:
    if warehouse.dialect == "snowflake":
        return _snowflake(warehouse, table_names, since, notes)
    if warehouse.dialect == "postgres":
        return _postgres(warehouse, notes)
    raise InputError(
        "DuckDB keeps no history of other programs' queries. Pass --log FILE: a CSV or JSON Lines file "
        "with the columns query_text, user_name and start_time."
    )


def _snowflake(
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
        recent = _RECENT_HISTORY.format(database=quote(warehouse.database))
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
    for text, user, role, tag, database, schema, first, last, runs in rows:
        session = (user or "", role or "", tag or "", database or "", schema or "")
        yield LoggedQuery(text or "", *session, from_epoch(first), from_epoch(last), runs, "snowflake")


def _postgres(warehouse: Warehouse, notes: list[str]) -> Iterator[LoggedQuery]:
    installed = warehouse.query(
        "select extnamespace::regnamespace::text, current_database(), quote_ident(current_user) "
        "from pg_catalog.pg_extension where extname = 'pg_stat_statements'"
    )
    if not installed:
        raise CouldNotCheck(f"Database {warehouse.database} has no pg_stat_statements. {_ENABLE_STATEMENTS}")
    schema, database, role = installed[0]
    try:
        rows = warehouse.query(f"""
            select query, coalesce(rolname::text, userid::text), calls
            from {schema}.pg_stat_statements left join pg_catalog.pg_roles as roles on roles.oid = userid
            where dbid = (select oid from pg_catalog.pg_database where datname = current_database())
        """)
    except QueryFailed as failure:
        fix = _ENABLE_STATEMENTS if "preload" in failure.reason else f"Grant {role} access to it."
        raise CouldNotCheck(f"Cannot read pg_stat_statements: {failure.reason}. {fix}") from None
    if any(text == "<insufficient privilege>" for text, _, _ in rows):
        raise CouldNotCheck(
            f"pg_stat_statements hides other roles' queries from {role}. "
            f"Run `grant pg_read_all_stats to {role}`, or pass a log file with --log."
        )
    notes.append(
        "pg_stat_statements counts since its last reset and keeps no times, so --days does not apply. "
        "For last-seen times and application names, pass a log file with --log."
    )
    for text, user, calls in rows:
        yield LoggedQuery(text or "", user, database=database, runs=calls, dialect="postgres")
