"""The demo company's sources, read from `catalogue/`.

Each file there maps a system to its `about`, `registry`, `tables`, and the `format` and `terms` of its
contracts. A table has:

- `about`, and `registry` keys that win over its system's;
- `gates` of its contract, each with a `check` and a `column`, and whether it `quarantines_rows`;
- more `terms` of its contract, in the compact format, and those of its fields as `notes` by name;
- `rows`: a count, or a FROM clause that gives one row for each of the table's;
- `columns`, one to a line: `name type [not null] [= value]`. The value is SQL over the FROM clause, the row
  number `n` and the functions of `sample_rows.py`. Without one, the column is copied from the FROM clause.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from seawall.contracts.definitions import ContractFormat, Gate

_CATALOGUE = Path(__file__).with_name("catalogue")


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
    registry: dict[str, Any]
    format: ContractFormat


@dataclass(frozen=True)
class Source:
    system: System
    table: str
    about: str
    registry: dict[str, Any]
    rows: int | str
    columns: tuple[SourceColumn, ...]
    gates: tuple[Gate, ...]
    quarantines_rows: bool
    terms: dict[str, Any]
    notes: dict[str, dict[str, Any]]

    @property
    def source_id(self) -> str:
        return f"{self.system.name}.{self.table}"

    @property
    def has_contract(self) -> bool:
        return "contract_version" in self.registry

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
            system = System(
                name, written["about"], written.get("registry", {}), written.get("format", "compact")
            )
            sources += [
                _source(system, table, entry, written.get("terms", {}))
                for table, entry in written["tables"].items()
            ]
    return {source.source_id: source for source in sources}


def _source(system: System, table: str, entry: dict[str, Any], system_terms: dict[str, Any]) -> Source:
    return Source(
        system=system,
        table=table,
        about=entry["about"],
        registry=entry.get("registry", {}),
        rows=entry["rows"],
        columns=tuple(map(_column, entry["columns"].splitlines())),
        gates=tuple(_gate(**written) for written in entry.get("gates", [])),
        quarantines_rows=entry.get("quarantines_rows", False),
        terms=system_terms | entry.get("terms", {}),
        notes=entry.get("notes", {}),
    )


def _gate(check: str, column: str, values: list[str] | None = None, **settings: Any) -> Gate:
    listed = tuple(values) if values else None
    return Gate(name=f"{column}_{check}", check=check, columns=(column,), values=listed, **settings)


def _column(line: str) -> SourceColumn:
    definition, _, value_sql = line.partition(" = ")
    name, data_type = definition.removesuffix(" not null").split(" ", 1)
    return SourceColumn(name, data_type, definition.endswith(" not null"), value_sql or name)
