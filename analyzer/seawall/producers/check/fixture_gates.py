"""The branch's quality gates, run in DuckDB on its fixture files."""

import glob
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import duckdb

from seawall.contracts.binding import BoundSource
from seawall.contracts.definitions import Definition
from seawall.core.errors import InputError
from seawall.core.types import ParsedType, parse_type
from seawall.gates.runner import GateResult, GateRunner, Promises, Rule
from seawall.producers.check.announcements import terms_of
from seawall.producers.check.pairing import Tables
from seawall.producers.data.guesses import MAYBE_NULLS
from seawall.producers.data.text_files import read_csv, read_json
from seawall.producers.produced import ProducedColumn, ProducedSchema, ProducedTable, kind_of_type
from seawall.producers.report import Finding, Severity
from seawall.warehouse.syntax import double_quoted

_BEFORE_LOADING = (
    "set autoinstall_known_extensions = false; set memory_limit = '2GB'; set temp_directory = ''; "
    "set TimeZone = 'UTC'"
)
_AFTER_LOADING = (
    "set python_enable_replacements = false; set autoload_known_extensions = false; "
    "set enable_external_access = false; set lock_configuration = true"
)

_TYPES = {
    **{name: name for name in ("boolean", "date", "timestamp", "time", "uuid")},
    **dict.fromkeys(("decimal", "float"), "double"),
    "integer": "hugeint",
    "any": "json",
}
_OFFSET = re.compile(r":\d\d(?:\.\d+)?\s?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$", re.IGNORECASE)


def judge_fixtures(
    sources: Mapping[str, BoundSource], schemas: Sequence[ProducedSchema], now: datetime
) -> Iterator[Finding]:
    # With the clock set, the fixtures count as made for that time.
    is_dated = bool(os.environ.get("SEAWALL_NOW", "").strip())
    tables = Tables([schema for schema in schemas if any(table.files for table in schema.tables)])
    matches = ((source, tables.find(source)) for source in sources.values() if source.live_contracts)
    pairs = [(source, found[0].table) for source, found in matches if len(found) == 1]
    if not pairs:
        return
    with duckdb.connect() as connection:
        connection.execute(_BEFORE_LOADING)
        runner = GateRunner(connection)
        for source, table in {table.name.lower(): (source, table) for source, table in pairs}.values():
            try:
                _load(connection, source.live_contracts[-1], table)
            except duckdb.Error as error:
                reason = str(error).split("\n")[0].rstrip(".")
                cause = f"its rows could not be loaded for the gates ({reason})"
                raise InputError(f"{table.place}: {cause}. Correct that, or use a smaller fixture.") from None
        # An SQL rule comes from the pull request, so it may read these tables and nothing else.
        connection.execute(_AFTER_LOADING)
        for source, table in pairs:
            promises = _for_fixture(runner.promises(source.live_contracts[-1], source.definitions), is_dated)
            queries = {rule["name"]: rule.get("query") for rule in promises.rules}
            runner.macros.refusals.clear()
            for result in runner.run(double_quoted(table.name), promises, now):
                if result.outcome != "pass":
                    causes = _causes(queries.get(result.gate_name), runner.macros.refusals)
                    yield _finding(source, table, result, causes)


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


def _finding(source: BoundSource, table: ProducedTable, result: GateResult, causes: str) -> Finding:
    contract, name = source.live_contracts[-1], result.gate_name
    listed = (
        gate.place for d in (contract, *source.definitions) for gate in d.quality_gates if gate.name == name
    )
    place, repair = table.place, "Correct the data, or change the gate in a new version of the contract."
    severity: Severity = "warning"
    if result.outcome == "fail" and result.mode == "block":
        code, severity, words, fix = "gate-failed", "error", "fails", repair
    elif result.outcome == "fail":
        code, words, fix = "gate-observed", "would fail", f"It only observes, so nothing is blocked. {repair}"
    elif result.outcome == "warn":
        code, words, fix = "gate-warning", "warns", "It is past its warn_threshold, and does not fail yet."
    elif result.outcome == "error":
        code, words, fix = "gate-error", "could not run", "This is no pass. Correct the gate."
        place = next(listed, contract.place)
    else:
        code, severity, words = "gate-not-evaluated", "note", "was not evaluated"
        fix = "This is no pass. `dbt build` runs it on the warehouse."
    detail = result.detail.replace("the warehouse refused its query. dbt.log has the error.", causes)
    return Finding(
        place=place,
        code=code,
        severity=severity,
        message=f"gate {name} {words}: {detail.rstrip('.')}",
        fix=fix,
        source_id=source.source_id,
        contract_version=contract.contract_version,
        column_name=result.column_name,
        consumers=tuple(terms_of(source).consumers) if severity == "error" else (),
    )


def _load(connection: duckdb.DuckDBPyConnection, contract: Definition, table: ProducedTable) -> None:
    """A fixture's rows as a table of its name, typed as a loader would type them."""
    name, files = double_quoted(table.name), table.files
    assert files is not None
    if files.format == "parquet":
        paths = [glob.escape(str(path.absolute())) for path in files.files]
        connection.execute(f"create table {name} as from read_parquet(?, union_by_name = true)", [paths])
        return
    records = []
    for file in files.files:
        partition = files.partition_of(file)
        rows = read_json(file) if files.format == "json" else read_csv(file)[1]
        records += [partition | row for row in rows]
    columns = [column for column in table.columns if column.parent is None]
    texts = {column.name: [_as_text(record.get(column.name)) for record in records] for column in columns}
    selected = (
        f"""unnest(from_json(?, '["varchar"]')) as {double_quoted(column.name)}""" for column in columns
    )
    documents = [json.dumps(values) for values in texts.values()]
    connection.execute(f"create table {name} as select {', '.join(selected)}", documents)
    declared = {f.name.lower(): parse_type(f.type, "duckdb") for f in contract.fields if f.type}
    for column in columns:
        data_type = _data_type(column, declared.get(column.name.lower()), texts[column.name])
        if data_type != "varchar":
            own = double_quoted(column.name)
            value = f"case when lower({own}) not in {tuple(sorted(MAYBE_NULLS))} then {own} end"
            if data_type.startswith("struct") or data_type.endswith("]"):
                value = f"cast({value} as json)"
            # A column that stays text is still measured, and a range on it says why it cannot be.
            with suppress(duckdb.Error):
                connection.execute(f"alter table {name} alter {own} type {data_type} using {value}")


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _data_type(column: ProducedColumn, declared: ParsedType | None, texts: list[str | None]) -> str:
    """The contract's kind of type where every value fits it, and otherwise the guess."""
    data_type = column.data_type or "varchar"
    if declared and declared.alternatives:
        return "varchar"
    if declared and column.fits(declared) and (kind := kind_of_type(declared)) not in ("object", "array"):
        data_type = _TYPES.get(kind, "varchar")
    if data_type == "timestamp" and any(_OFFSET.search(text) for text in texts if text):
        return "timestamptz"
    return data_type
