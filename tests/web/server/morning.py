"""A morning of drift through real dbt, with a contract in each format and names that hold markup."""

import shutil

import pytest

from tests.support.project import Project
from tests.support.running import seawall
from tests.support.warehouses import DuckDB

ODD_SOURCE = "odd.a/b <i>&c"
ODD_OWNER = '<b>"bill\\ing"</b>'

SOURCES = {
    "billing.invoices": {"slo_tier": 1, "owner": ODD_OWNER},
    "shop.orders": {"slo_tier": 1, "owner": "shop"},
    "crm.deals": {
        "slo_tier": 2,
        "owner": "sales",
        "on_column_add": "alert_continue",
        "contract_version": "1.0",
        "columns": [
            {"name": "id", "data_type": "int", "constraints": [{"type": "not_null"}]},
            {"name": "stage", "data_type": "string", "description": "Where it stands."},
        ],
    },
    "web.clicks": None,
    ODD_SOURCE: {"identifier": "odd", "slo_tier": 2, "owner": "sales"},
}
COMPACT = """\
source: billing.invoices
contract_version: "2.1"
contact: "#billing"
fields:
  - {name: id, type: int, nullable: false}
  - {name: amount, type: decimal(10,2), min: 0}
"""
EARLIER_COMPACT = """\
source: billing.invoices
contract_version: "2.0"
fields:
  - {name: id, type: int, nullable: false}
"""
ODCS = """\
apiVersion: v3.0.2
kind: DataContract
id: orders-contract
version: 3.0.0
status: active
schema:
  - name: orders
    properties:
      - {name: id, logicalType: integer, required: true, businessName: Order number}
      - {name: phone, logicalType: string}
      - {name: total, logicalType: integer}
"""
LEGACY = """\
contract:
  name: clicks
  version: 1.0.0
  status: documented_legacy
  schema:
    fields:
      - {name: id, type: integer, nullable: true}
"""

_played: list[Project] = []
"""The morning is played once in a process, and each module gets a copy."""


def at(time: str) -> str:
    return f"2031-04-07T{time}:00Z"


def first_run(project: Project) -> None:
    project.warehouse.execute(
        "create table raw.invoices (id integer not null, amount numeric(10,2))",
        "create table raw.orders (id integer, phone varchar, total integer)",
        "create table raw.deals (id integer, stage varchar)",
        "create table raw.clicks (id integer)",
        "create table raw.odd (id integer, memo varchar)",
    )
    project.set_sources(SOURCES)
    project.set_models(stg_clicks="select id from {{ source('web', 'clicks') }}")
    contracts = {"invoices": COMPACT, "invoices_2_0": EARLIER_COMPACT, "orders": ODCS, "clicks": LEGACY}
    # The contract inherits it, and a posted one that lacks it must not seem to give it up.
    contracts["clicks_entry"] = "{source: web.clicks, retention: 2 years}"
    for name, text in contracts.items():
        project.write(f"contracts/{name}.yml", text)
    seawall(project, "sync").succeeded()
    project.dbt("run", now=at("09:00")).succeeded()


def drift(project: Project) -> None:
    """Opens four events. Two more, the adds of `mobile` and `flag`, are migrated at once."""
    project.warehouse.execute(
        "drop table raw.invoices",
        "create table raw.invoices (id integer not null, amount numeric(10,0))",
        "alter table raw.orders drop column phone",
        "alter table raw.orders add column mobile integer",
        "alter table raw.deals add column region varchar",
        "alter table raw.odd drop column memo",
        "alter table raw.odd add column flag boolean",
        "insert into raw.deals values (null, 'won', null)",
    )
    project.set_sources(SOURCES | {"web.clicks": {"owner": "web"}})
    project.dbt("run", "--select", "stg_clicks", now=at("09:10")).succeeded()


def _play(folders: pytest.TempPathFactory) -> Project:
    project = Project(folders.mktemp("project"), DuckDB(folders.mktemp("duckdb")))
    first_run(project)
    drift(project)
    return project


def copy_of_morning(folders: pytest.TempPathFactory) -> Project:
    """A DuckDB project after the drift. Its profile gives the file's path from the project's folder."""
    if not _played:
        _played.append(_play(folders))
    played, folder = _played[0], folders.mktemp("morning")
    project = Project(folder, DuckDB(folder), install=False)
    shutil.copy(played.warehouse.path, project.warehouse.path)
    project.set_target("prod", path=project.warehouse.path.name)
    return project
