"""The values that break a gate, read from its table under the caller's own login."""

from datetime import datetime
from typing import NamedTuple

import sqlglot
from sqlglot.errors import TokenError

from seawall.analysis.gates.latest import latest_results_sql
from seawall.core.errors import CouldNotCheck, InputError, did_you_mean
from seawall.warehouse.base import QueryFailed, Row, Warehouse
from seawall.warehouse.record import Record


class OffendingValue(NamedTuple):
    value: str | None
    row_count: int


class OffendingValues(NamedTuple):
    gate_name: str
    measured_at: datetime
    values: list[OffendingValue]
    """As the table has them now, the most frequent first."""
    has_more: bool


def read_offending_values(record: Record, source_id: str, name: str, limit: int | None) -> OffendingValues:
    gate_name, measured_at, query = _latest_query(record, source_id, name)
    warehouse = record.warehouse
    if not _is_one_statement(query, warehouse.dialect):
        raise CouldNotCheck(f"The query stored for gate {gate_name} is not one SELECT. Run dbt again.")
    try:
        rows = _read_only(warehouse, f"(\n{query}\n) as seawall_rule", limit and limit + 1)
    except QueryFailed as failure:
        raise CouldNotCheck(
            f"Target '{warehouse.target.name}' cannot read the values of {source_id}: {failure.reason}. "
            "It takes a login that may select from the table: pass its --target."
        ) from None
    values = [OffendingValue(None if value is None else str(value), int(count)) for value, count in rows]
    return OffendingValues(gate_name, measured_at, values[:limit], len(values) > (limit or len(values)))


def _latest_query(record: Record, source_id: str, name: str) -> tuple[str, datetime, str]:
    # A format 1 log has no queries.
    stored = "values_query" if record.format_version > 1 else "null"
    latest = latest_results_sql(record, record.of_source(source_id))
    rows = record.query(f"select gate_name, measured_at, outcome, detail, {stored} from ({latest}) as gates")
    named = [row for row in rows if row[0] == name] or [row for row in rows if row[0].lower() == name.lower()]
    if not named:
        fix = did_you_mean(name, [row[0] for row in rows]) or " `seawall gates` lists those that have run."
        raise InputError(f"{source_id} has no results for a gate '{name}'.{fix}")
    gate_name, measured_at, outcome, detail, query = named[0]
    if outcome == "pass":
        raise InputError(f"Gate {gate_name} passed in its last run, so it has no offending values.")
    if outcome not in ("fail", "warn"):
        raise CouldNotCheck(f"Gate {gate_name} was not evaluated in its last run: {detail.rstrip('.')}.")
    if query is None:
        raise InputError(f"Gate {gate_name} withheld no values in its last run: {detail.rstrip('.')}.")
    return gate_name, measured_at, query


def _is_one_statement(query: str, dialect: str) -> bool:
    """Whoever can write the log must not get to run a second statement under the caller's login."""
    try:
        return all(
            token.token_type != sqlglot.TokenType.SEMICOLON for token in sqlglot.tokenize(query, dialect)
        )
    except TokenError:
        return False


def _read_only(warehouse: Warehouse, relation: str, limit: int | None) -> list[Row]:
    select = f"select value, row_count from {relation} order by row_count desc, value"
    return warehouse.query_read_only(select + (f" limit {limit}" if limit else ""))
