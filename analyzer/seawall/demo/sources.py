"""The demo company's sources, read from `catalogue/`, and the same made-up rows for them each time.

Each file there maps a system to its `about`, `registry`, `tables`, and the `format` and `terms` of its
contracts. A table has:

- `about`, and `registry` keys that win over its system's;
- `gates` of its contract, each with a `check` and a `column`, and whether it `quarantines_rows`;
- more `terms` of its contract, in the compact format, and those of its fields as `notes` by name;
- `rows`: a count, or a FROM clause that gives one row for each of the table's;
- `columns`, one to a line: `name type [not null] [= value]`. The value is SQL over the FROM clause, the row
  number `n` and `_RANDOM_FUNCTIONS`. Without one, the column is copied from the FROM clause.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from seawall.contracts.definitions import ContractFormat, Gate

_CATALOGUE = Path(__file__).with_name("catalogue")

# Each takes a hidden first argument: `draw`, from 0 up to 1, which differs for every row and every call.
_RANDOM_FUNCTIONS = {
    "chance(draw, share)": "draw < share",
    "amount(draw, low, high)": "low + draw * (high - low)",
    "whole(draw, low, high)": "floor(amount(draw, low, high + 1))::integer",
    "pick(draw, choices)": "words(choices)[whole(draw, 1, len(words(choices)))]",
    "code(draw, prefix)": "prefix || '_' || md5(draw::varchar)[:12]",
    "days_ago(draw, low, high)": "week_end() - to_seconds(floor(86400 * amount(draw, low, high)))",
}
_RANDOM_CALL = re.compile(rf"\b({'|'.join(name.split('(')[0] for name in _RANDOM_FUNCTIONS)})\(")


@dataclass(frozen=True)
class SourceColumn:
    name: str
    data_type: str
    is_required: bool
    value_sql: str


@dataclass(frozen=True)
class System:
    """A dbt source, and the schema of the same name."""

    name: str
    about: str
    registry: dict[str, Any] = field(default_factory=dict)
    format: ContractFormat = "compact"
    terms: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Source:
    system: System
    table: str
    about: str
    rows: int | str
    columns: tuple[SourceColumn, ...]
    gates: tuple[Gate, ...]
    quarantines_rows: bool = False
    registry: dict[str, Any] = field(default_factory=dict)
    terms: dict[str, Any] = field(default_factory=dict)
    notes: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def source_id(self) -> str:
        return f"{self.system.name}.{self.table}"

    @property
    def column_list(self) -> str:
        """As in CREATE TABLE."""
        return ", ".join(f'"{c.name}" {c.data_type}{" not null" * c.is_required}' for c in self.columns)

    def with_renamed_column(self, old_name: str, new_name: str) -> "Source":
        columns = (
            replace(column, name=new_name) if column.name == old_name else column for column in self.columns
        )
        return replace(self, columns=tuple(columns))


def load_sources() -> dict[str, Source]:
    """By source id, each after those that its rows draw on."""
    sources = []
    for file in sorted(_CATALOGUE.glob("*.yml")):
        for name, written in yaml.safe_load(file.read_text(encoding="utf-8")).items():
            tables = written.pop("tables")
            for table, entry in tables.items():
                entry["columns"] = tuple(map(_column, entry["columns"].splitlines()))
                entry["gates"] = tuple(_gate(**gate) for gate in entry.get("gates", []))
                sources.append(Source(System(name, **written), table, **entry))
    return {source.source_id: source for source in sources}


def _gate(check: str, column: str, values: list[str] | None = None, **settings: Any) -> Gate:
    listed = tuple(values) if values else None
    return Gate(name=f"{column}_{check}", check=check, columns=(column,), values=listed, **settings)


def _column(line: str) -> SourceColumn:
    definition, _, value_sql = line.partition(" = ")
    name, data_type = definition.removesuffix(" not null").split(" ", 1)
    return SourceColumn(name, data_type, definition.endswith(" not null"), value_sql or name)


def loading_statements(sources: Iterable[Source], week_end: datetime) -> Iterator[str]:
    # Row numbers, and so the rows, depend on the order in which a join is read.
    yield "set threads = 1"
    yield f"create temporary macro week_end() as timestamp '{week_end.isoformat(' ', 'seconds')}'"
    yield "create temporary macro words(text) as string_split(text, ' ')"
    for signature, body in _RANDOM_FUNCTIONS.items():
        yield f"create temporary macro {signature} as {body}"
    for source in sources:
        yield f"create schema if not exists {source.system.name}"
        yield f"create table {source.source_id} ({source.column_list})"
        yield f"insert into {source.source_id} {_rows_query(source)}"


def _rows_query(source: Source) -> str:
    calls = count()

    def with_draws(sql: str, row_number: str) -> str:
        def draw(call: re.Match[str]) -> str:
            seed = f"'{source.source_id}:{next(calls)}:' || {row_number}"
            return f"{call[0]}md5_number_lower({seed}) / 2 ** 64, "

        return _RANDOM_CALL.sub(draw, sql)

    origin = f"range({source.rows})" if isinstance(source.rows, int) else with_draws(source.rows, "0")
    values = ", ".join(with_draws(column.value_sql, "n") for column in source.columns)
    return f"select {values} from (select *, row_number() over () as n from {origin})"
