"""The branch's quality gates on its fixture files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

import duckdb

from seawall.contracts.binding import BoundSource
from seawall.core.errors import InputError
from seawall.core.types import parse_type
from seawall.gates.runner import GateResult, GateRunner, Promises, Rule
from seawall.producers.data.loading import load_table
from seawall.producers.findings import Finding, Severity
from seawall.producers.produced import ProducedSchema, ProducedTable
from seawall.producers.verdict.pairing import Tables
from seawall.producers.verdict.terms import terms_of
from seawall.warehouse.syntax import double_quoted

_BEFORE_LOADING = (
    "set autoinstall_known_extensions = false; set memory_limit = '2GB'; set temp_directory = ''; "
    "set TimeZone = 'UTC'"
)
_AFTER_LOADING = (
    "set python_enable_replacements = false; set autoload_known_extensions = false; "
    "set enable_external_access = false; set lock_configuration = true"
)


def judge_fixtures(
    sources: Mapping[str, BoundSource], schemas: Sequence[ProducedSchema], now: datetime, *, is_dated: bool
) -> Iterator[Finding]:
    """`is_dated` says that the fixtures were made for the time `now`."""
    tables = Tables([schema for schema in schemas if any(table.files for table in schema.tables)])
    matches = ((source, tables.find(source)) for source in sources.values() if source.live_contracts)
    pairs = [(source, found[0].table) for source, found in matches if len(found) == 1]
    if not pairs:
        return
    with duckdb.connect() as connection:
        connection.execute(_BEFORE_LOADING)
        runner = GateRunner(connection)
        for source, table in {table.name.lower(): (source, table) for source, table in pairs}.values():
            _load(connection, source, table)
        # An SQL rule comes from the pull request, so it may read these tables and nothing else.
        connection.execute(_AFTER_LOADING)
        for source, table in pairs:
            promises = _for_fixture(runner.promises(source.live_contracts[-1], source.definitions), is_dated)
            queries = {rule["name"]: rule.get("query") for rule in promises.rules}
            runner.macros.refusals.clear()
            for verdict in runner.run(double_quoted(table.name), promises, now):
                if verdict.outcome != "pass":
                    causes = _causes(queries.get(verdict.gate_name), runner.macros.refusals)
                    yield _finding(source, table, verdict, causes)


def _load(connection: duckdb.DuckDBPyConnection, source: BoundSource, table: ProducedTable) -> None:
    assert table.files is not None
    fields = source.live_contracts[-1].fields
    declared = {field.name.lower(): parse_type(field.type, "duckdb") for field in fields if field.type}
    try:
        load_table(connection, table.files, table, declared)
    except duckdb.Error as error:
        reason = str(error).split("\n")[0].rstrip(".")
        raise InputError(
            f"{table.place}: its rows could not be loaded for the gates ({reason}). "
            "Correct that, or use a smaller fixture."
        ) from None


def _for_fixture(promises: Promises, is_dated: bool) -> Promises:
    """An undated fixture is as old as its commit, so every row of it is judged, and its age is not."""
    rules: list[Rule] = []
    for rule in promises.rules:
        # A value of the wrong type is already a finding about the schema.
        if rule["check"] == "parses" and rule.get("is_implied") and "union" not in rule["type"].lower():
            continue
        if rule["layer"] == "curated":
            rule = {"skip": ("not_evaluated", "it measures the source's destination")} | rule
        elif rule["check"] == "freshness" and not is_dated:
            rule = {"skip": ("not_evaluated", "a fixture has no age unless SEAWALL_NOW is set")} | rule
        elif rule.get("unit") in ("ratio", "z") and not is_dated:
            rule = {"skip": ("not_evaluated", "a fixture has no history")} | rule
        rules.append(rule if is_dated else _without(rule, "window"))
    details = promises.details if is_dated else _without(promises.details, "gate_window")
    return Promises(details, promises.fields, rules)


def _without(settings: Mapping[str, object], key: str) -> Rule:
    return {name: value for name, value in settings.items() if name != key}


def _causes(query: str | None, refusals: list[tuple[str, str]]) -> str:
    """DuckDB's reasons for refusing this SQL rule, or else the table's scan."""
    parts = re.split(r"\$?\{\w+\}", query.strip().strip(";")) if query else []
    reasons = (
        reason.split("\n")[0].rstrip(".")
        for sql, reason in refusals
        if ("as seawall_rule" in sql) == bool(query) and all(part in sql for part in parts)
    )
    return "; ".join(dict.fromkeys(reasons))


def _finding(source: BoundSource, table: ProducedTable, verdict: GateResult, causes: str) -> Finding:
    contract, name = source.live_contracts[-1], verdict.gate_name
    listed = (
        gate.place for d in (contract, *source.definitions) for gate in d.quality_gates if gate.name == name
    )
    place, repair = table.place, "Correct the data, or change the gate in a new version of the contract."
    severity: Severity = "warning"
    if verdict.outcome == "fail" and verdict.mode == "block":
        code, severity, words, fix = "gate-failed", "error", "fails", repair
    elif verdict.outcome == "fail":
        code, words, fix = "gate-observed", "would fail", f"It only observes, so nothing is blocked. {repair}"
    elif verdict.outcome == "warn":
        code, words, fix = "gate-warning", "warns", "It is past its warn_threshold, and does not fail yet."
    elif verdict.outcome == "error":
        code, words, fix = "gate-error", "could not run", "This is no pass. Correct the gate."
        place = next(listed, contract.place)
    else:
        code, severity, words = "gate-not-evaluated", "note", "was not evaluated"
        fix = "This is no pass. `dbt build` runs it on the warehouse."
    detail = verdict.detail.replace("the warehouse refused its query. dbt.log has the error.", causes)
    return Finding(
        place=place,
        code=code,
        severity=severity,
        message=f"gate {name} {words}: {detail.rstrip('.')}",
        fix=fix,
        source_id=source.source_id,
        contract_version=contract.contract_version,
        column_name=verdict.column_name,
        consumers=tuple(terms_of(source).consumers) if severity == "error" else (),
    )
