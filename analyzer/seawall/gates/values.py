"""`seawall gates values`: the values that break a gate, read from its table under the caller's own login."""

from datetime import datetime
from typing import Annotated, NamedTuple

from sqlglot import TokenType, tokenize
from sqlglot.errors import TokenError

from seawall.core.errors import CouldNotCheck, InputError, did_you_mean
from seawall.core.phrases import moment
from seawall.record.events import recorded_source
from seawall.record.violations import latest_results_sql
from seawall.terminal.document import Block, Line, Table, print_result
from seawall.terminal.options import Format, FormatOption, ProjectFlags, argument, option
from seawall.terminal.output import tell
from seawall.warehouse.base import QueryFailed, Warehouse
from seawall.warehouse.record import Record

_SHOWN = 20


class OffendingValue(NamedTuple):
    value: str | None
    row_count: int


def values(
    source: Annotated[str, argument("SOURCE", "A source id or its table's name.")],
    gate: Annotated[str, argument("GATE", "A gate that failed or warned in its last run.")],
    limit: Annotated[
        int, option("N", "Show at most N; 0 for all. The most frequent come first.", min=0, max=10**9)
    ] = _SHOWN,
    output: FormatOption = Format.table,
    *,
    flags: ProjectFlags,
) -> None:
    """Show the values that break a gate.

    It reads them from the table under your own login, and stores nothing.

    Example: seawall gates values shop.customers email_pattern --limit 5
    """
    with flags.open_record() as record:
        source_id = recorded_source(record, source)
        gate_name, measured_at, query = _latest_query(record, source_id, gate)
        # One more than the limit, to tell whether there are more.
        found = _read_values(record.warehouse, source_id, query, limit and limit + 1)
    shown = found[: limit or None]
    fired = f"{source_id} {gate_name} fired at {moment(measured_at)}."
    print_result(output, _describe(fired, shown), OffendingValue._fields, shown)
    if len(found) > len(shown):
        tell(f"These are the first {limit:,}. For all of them, pass --limit 0.")


def _describe(fired: str, found: list[OffendingValue]) -> list[Block]:
    if not found:
        return [Line(f"{fired} No row of the table breaks it now.")]
    # The quotes show a blank value, and spaces around one.
    rows = [[f"{count:,}", "null" if value is None else f"'{value}'"] for value, count in found]
    return [Line(f"{fired} The table now has:"), Table(("Rows", "Value"), rows, wrapping=("Value",))]


def _read_values(warehouse: Warehouse, source_id: str, query: str, limit: int) -> list[OffendingValue]:
    """As the table has them now, the most frequent first. A limit of 0 is none."""
    select = f"select value, row_count from (\n{query}\n) as seawall_rule order by row_count desc, value"
    try:
        rows = warehouse.query_read_only(select + (f" limit {limit}" if limit else ""))
    except QueryFailed as failure:
        raise CouldNotCheck(
            f"Target '{warehouse.target.name}' cannot read the values of {source_id}: {failure.reason}. "
            "It takes a login that may select from the table: pass its --target."
        ) from None
    return [OffendingValue(None if value is None else str(value), int(count)) for value, count in rows]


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
    if not _is_one_statement(query, record.warehouse.dialect):
        raise CouldNotCheck(f"The query stored for gate {gate_name} is not one SELECT. Run dbt again.")
    return gate_name, measured_at, query


def _is_one_statement(query: str, dialect: str) -> bool:
    """Whoever can write the log must not get to run a second statement under the caller's login."""
    try:
        return all(token.token_type != TokenType.SEMICOLON for token in tokenize(query, dialect))
    except TokenError:
        return False
