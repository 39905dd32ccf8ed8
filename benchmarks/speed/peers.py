"""Soda and datacontract-cli, checking the names and types of the same columns."""

from pathlib import Path
from typing import Any

from benchmarks.speed.measure import Command
from benchmarks.speed.workload import COLUMNS, Workload
from tests.support.warehouses import SOURCE_SCHEMA


def soda_command(workload: Workload, python: Path) -> Command:
    project, target = workload.without_seawall, workload.warehouse.profile_output()
    if target["type"] == "duckdb":
        connection = {"database": target["path"], "read_only": True}
        prefix = f"warehouse/{SOURCE_SCHEMA}"
    else:
        connection = {key: target[key] for key in ("host", "port", "user")}
        connection |= {"database": target["dbname"], "password": "unused"}
        prefix = f"warehouse/{target['dbname']}/{SOURCE_SCHEMA}"
    project.write(
        "soda/data_source.yml", {"name": "warehouse", "type": target["type"], "connection": connection}
    )
    for table in workload.tables:
        columns = [
            {"name": name, "data_type": kind.data_type.split("(")[0]} for name, kind in COLUMNS.items()
        ]
        contract = {"dataset": f"{prefix}/{table}", "columns": columns, "checks": [{"schema": None}]}
        project.write(f"soda/contracts/{table}.yml", contract)
    script = Path(__file__).with_name("soda_verify.py")
    return Command(project, [python, script, project.path / "soda"], {"SODA_CORE_TELEMETRY_ENABLED": "false"})


def datacontract_command(workload: Workload, python: Path) -> Command:
    project, target = workload.without_seawall, workload.warehouse.profile_output()
    server: dict[str, Any] = {"server": "warehouse", "type": target["type"], "schema": SOURCE_SCHEMA}
    if target["type"] == "duckdb":
        # It pins an older DuckDB, which cannot open a file in today's format.
        server["database"] = str(project.path / "older_format.duckdb")
        workload.warehouse.execute(
            f"attach '{server['database']}' as older_format (storage_version 'v1.4.0')",
            f"copy from database {workload.warehouse.database} to older_format",
        )
    else:
        server |= {"host": target["host"], "port": target["port"], "database": target["dbname"]}
    schema = [
        {
            "name": table,
            "properties": [{"name": n, "logicalType": k.logical_type} for n, k in COLUMNS.items()],
        }
        for table in workload.tables
    ]
    header = {
        "apiVersion": "v3.1.0",
        "kind": "DataContract",
        "id": "app",
        "version": "1.0.0",
        "status": "active",
    }
    contract = project.write("contract.odcs.yaml", {**header, "servers": [server], "schema": schema})
    login = {
        "DATACONTRACT_POSTGRES_USERNAME": target.get("user", ""),
        "DATACONTRACT_POSTGRES_PASSWORD": "unused",
    }
    return Command(project, [python.with_name("datacontract"), "test", "--metadata-only", contract], login)
