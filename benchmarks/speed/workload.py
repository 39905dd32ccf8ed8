"""Workload A: N tables of 20 mixed columns and 100 rows, in projects that differ only by Seawall."""

from pathlib import Path
from typing import Any, NamedTuple

from tests.support.project import Project
from tests.support.warehouses import Warehouse

ROW_COUNT = 100
SOURCE_NAME = "app"
MODEL = "one_model"
# One table in ten is Tier 1, and three are Tier 2.
TIER_CYCLE = (3, 3, 3, 3, 3, 3, 2, 2, 2, 1)


class ColumnKind(NamedTuple):
    data_type: str
    logical_type: str
    value: str


KINDS = (
    ColumnKind("bigint", "integer", "n"),
    ColumnKind("varchar", "string", "'text ' || n"),
    ColumnKind("decimal(12,2)", "number", "n * 1.25"),
    ColumnKind("timestamp", "timestamp", "timestamp '2026-01-01' + n * interval '1 minute'"),
    ColumnKind("integer", "integer", "n * 7"),
    ColumnKind("boolean", "boolean", "n % 2 = 0"),
    ColumnKind("varchar", "string", "md5(cast(n as varchar))"),
    ColumnKind("date", "date", "date '2026-01-01'"),
    ColumnKind("double precision", "number", "n / 3.0"),
    ColumnKind("varchar", "string", "'code ' || n % 5"),
)
COLUMNS = {f"column_{number:02d}": KINDS[number % len(KINDS)] for number in range(20)}


def create_tables(warehouse: Warehouse, tables: list[str]) -> None:
    values = ", ".join(f"cast({kind.value} as {kind.data_type}) as {name}" for name, kind in COLUMNS.items())
    rows = f"select {values} from generate_series(1, {ROW_COUNT}) as numbers (n)"
    warehouse.execute(*(f"create table raw.{table} as {rows}" for table in tables))


def twin_projects(folder: Path, warehouse: Warehouse) -> tuple[Project, Project]:
    """One without Seawall, and one with it."""
    return Project(folder / "without", warehouse, gate=False, install=False), Project(
        folder / "with", warehouse
    )


class Workload:
    def __init__(self, folder: Path, warehouse: Warehouse, size: int, *, has_markers: bool = False) -> None:
        self.warehouse = warehouse
        self.tables = [f"table_{number:04d}" for number in range(size)]
        self._changes_made = 0
        create_tables(warehouse, self.tables)
        self.without_seawall, self.with_seawall = twin_projects(folder, warehouse)
        self.switched_off = Project(folder / "off", warehouse)
        self.switched_off.set_vars(seawall_targets=[])
        self._projects = (self.without_seawall, self.with_seawall, self.switched_off)
        for project in self._projects:
            project.set_models(
                **{MODEL: f"select * from {{{{ source('{SOURCE_NAME}', '{self.tables[0]}') }}}}"}
            )
        self.has_markers = has_markers
        self.declare_sources(under_contract=False)

    def declare_sources(self, *, under_contract: bool) -> None:
        sources: dict[str, Any] = {}
        for number, table in enumerate(self.tables):
            entry = {"slo_tier": TIER_CYCLE[number % len(TIER_CYCLE)], "owner": f"team-{number % 12}"}
            if self.has_markers:
                entry |= {"slo_tier": 1, "load_time_column": "column_03"}
            if under_contract:
                columns = [{"name": name, "data_type": kind.data_type} for name, kind in COLUMNS.items()]
                entry |= {"contract_version": "1.0", "columns": columns}
            sources[f"{SOURCE_NAME}.{table}"] = entry
        for project in self._projects:
            project.set_sources(sources)

    def change_every_table(self) -> None:
        """An add and a breaking type change. The model still builds, because its source is Tier 3."""
        self._changes_made += 1
        added = f"added_{self._changes_made}"
        new_type = ("varchar", "double precision")[self._changes_made % 2 == 0]
        changes = (f"add column {added} date", f"alter column column_04 type {new_type} using null")
        self.warehouse.execute(*(f"alter table raw.{t} {change}" for t in self.tables for change in changes))
