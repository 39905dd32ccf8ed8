"""The queries that pg_stat_statements has counted."""

from collections.abc import Iterator

from seawall.core.errors import CouldNotCheck
from seawall.warehouse.base import LoggedQuery, QueryFailed, Warehouse

_ENABLE_STATEMENTS = (
    "Add pg_stat_statements to shared_preload_libraries, restart Postgres, and run "
    "`create extension pg_stat_statements` in this database. Or pass a log file with --log."
)


def read_history(warehouse: Warehouse, notes: list[str]) -> Iterator[LoggedQuery]:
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
