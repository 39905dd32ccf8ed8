"""A contract's gates on a DuckDB table, with the steps that `check_quality` takes inside dbt."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import duckdb

from seawall.contracts.compiling import compiled_contract, details_without_contract
from seawall.contracts.definitions import Definition
from seawall.core.tables import Column, with_nested_fields
from seawall.core.types import parse_type
from seawall.dbt_project.macros import Macros

Rule = dict[str, Any]
_HARMLESS = ("none", "false", "no", "public", "internal", "low")
_NOTHING_ACCEPTED = (
    "(select '' as source_id, '' as gate_name, null::timestamp as recorded_at, "
    "null::timestamp as resolved_at, false as is_unrun where false)"
)


class Promises(NamedTuple):
    """As the macros take them."""

    details: Mapping[str, Any]
    fields: list[dict[str, Any]]
    rules: list[Rule]


class GateResult(NamedTuple):
    gate_name: str
    check: str
    column_name: str | None
    mode: str
    outcome: str
    detail: str


def _marks(promises: Promises) -> dict[str, Any]:
    """A fixture is in its producer's own repository, so its values are shown unless a mark forbids that."""
    written = {field["name"].lower(): field["details"].get("sensitivity") for field in promises.fields}
    is_open = {name: str(mark).lower() in _HARMLESS for name, mark in written.items() if mark}
    return {
        "open": [name for name in is_open if is_open[name]],
        "closed": [name for name in is_open if not is_open[name]],
        "opens_unmarked": str(promises.details.get("sensitivity") or "none").lower() in _HARMLESS,
    }


class GateRunner:
    """It keeps a log for one source, so that a run is judged against the earlier ones."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.macros = macros = Macros(connection)
        self._connection = connection
        self._run_count = 0
        log = macros.log_tables()
        self._columns = {
            "measured": macros.measurement_columns(),
            "members": log["gate_values"],
            "results": log["gate_results"],
        }
        for name, definition in self._columns.items():
            connection.execute(
                f"create or replace temporary table {name} ({macros.column_definitions(definition)})"
            )
        self._measured, self._members, self._results = (f"temp.main.{name}" for name in self._columns)
        baselines = macros.gate_baselines(self._measured, self._results, self._members, _NOTHING_ACCEPTED)
        self._judged = macros.gate_results(self._measured, f"({baselines})")

    def promises(self, contract: Definition, entries: Sequence[Definition] = ()) -> Promises:
        """`entries` are the source's other definitions, whose registry entries may add gates."""
        row = self.macros.contract_row(contract.source, compiled_contract(contract, ""))
        own, added = json.loads(row["details"]), details_without_contract(list(entries))
        gates = own.get("quality_gates", []) + added.get("quality_gates", [])
        details = added | own | {"quality_gates": gates}
        fields = [
            field | {"name": field["field_name"], "details": json.loads(field["details"] or "{}")}
            for field in row["fields"]
            if "parent_name" not in field
        ]
        return Promises(details, fields, self.macros.gate_rules(details, fields))

    def run(
        self, relation: str, promises: Promises, now: datetime, *, record: bool = False
    ) -> list[GateResult]:
        """`now` is UTC without a zone. Only a recorded run becomes history."""
        macros, execute = self.macros, self._connection.execute
        table = macros.measured_table(
            relation, self._catalog(relation), promises.details, _marks(promises), now
        )
        rows = macros.measure_table(table, promises.rules, promises.fields)
        self._run_count += 1
        stamp = {"source_id": "", "check_number": self._run_count, "measured_at": str(now)}

        known = {value_set for (value_set,) in execute(f"select value_set from {self._members}").fetchall()}
        members = [member for member in macros.take_value_sets(rows) if member["value_set"] not in known]
        self._insert("members", members)
        execute(f"delete from {self._measured}")
        self._insert("measured", [row | stamp for row in rows])

        shown = "gate_name, check_kind, column_name, mode, outcome, detail"
        if record:
            found = execute(f"insert into {self._results} {self._judged} returning {shown}")
        else:
            found = execute(f"select {shown} from ({self._judged})")
        return sorted(GateResult(*row) for row in found.fetchall())

    def _insert(self, table: str, rows: list[dict[str, Any]]) -> None:
        for query in self.macros.row_queries(self._columns[table], rows):
            self._connection.execute(f"insert into temp.main.{table} {query}")

    def _catalog(self, relation: str) -> list[dict[str, Any]]:
        described = self._connection.execute(f"describe select * from {relation}").fetchall()
        return [
            {
                "column_name": column.name,
                "parent_name": column.parent,
                "data_type": column.data_type,
                "family": (parsed := parse_type(column.data_type or "", "duckdb")).family,
                "array_depth": len(parsed.array_shape),
            }
            for column in with_nested_fields((Column(*row[:2]) for row in described), "duckdb")
        ]
