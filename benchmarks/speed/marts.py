"""One mart per invocation, as Cosmos runs it, in a project shaped like Fivetran's Stripe package.

Each source has a view that selects it whole and a staging table above that. The marts join staging tables.
"""

import re
from pathlib import Path
from typing import Any

from benchmarks.speed import log_probes
from benchmarks.speed.cases import Meter, Results, dbt_command
from benchmarks.speed.workload import COLUMNS, SOURCE_NAME, create_tables, twin_projects
from tests.support.statements import sent_statements
from tests.support.warehouses import SOURCE_SCHEMA, Warehouse

FLOOR = "Floor: `dbt run` of one mart, without Seawall"
MART = "`dbt run` of one mart, above staging tables with 300 gates"
SOURCE_SCANS = "Statements that scan a source"

TABLES = [f"table_{number:02d}" for number in range(25)]
MART_COUNT = 10
TABLES_PER_MART = 12
RUN_ONE_MART = ("run", "--select", "mart_0")


def gates(*, blocks: bool) -> list[dict[str, Any]]:
    key_mode = "block" if blocks else "observe"
    return [
        {"name": "column_00_unique", "mode": key_mode},
        {"name": "column_00_not_null", "mode": key_mode},
        {"name": "column_09_accepted_values", "values": [f"code {number}" for number in range(5)]},
        {"name": "column_02_range", "min": 0},
        {"name": "row_count", "min": 1},
        {"name": "column_01_null_rate", "threshold": "5%"},
        *({"name": f"{name}_not_null"} for name in list(COLUMNS)[2:8]),
    ]


def models() -> dict[str, str]:
    sql = {}
    for table in TABLES:
        source = f"{{{{ source('{SOURCE_NAME}', '{table}') }}}}"
        sql[f"stg_{table}_tmp"] = "{{ config(materialized='view') }} select * from " + source
        sql[f"stg_{table}"] = f"select {', '.join(COLUMNS)} from {{{{ ref('stg_{table}_tmp') }}}}"
    for number in range(MART_COUNT):
        joined = TABLES[number : number + TABLES_PER_MART]
        amounts = ", ".join(f"{table}.column_02 as {table}_amount" for table in joined)
        first, *others = (f"{{{{ ref('stg_{table}') }}}} as {table}" for table in joined)
        joins = " ".join(f"left join {other} using (column_00)" for other in others)
        sql[f"mart_{number}"] = f"select column_00, {amounts} from {first} {joins}"
    return sql


def measure_mart(folder: Path, warehouse: Warehouse, repeats: int) -> Results:
    create_tables(warehouse, TABLES)
    entries = {
        f"{SOURCE_NAME}.{table}": {
            "slo_tier": 2,
            "owner": "billing",
            "quality_gates": gates(blocks=n % 3 == 0),
        }
        for n, table in enumerate(TABLES)
    }
    plain, watched = twin_projects(folder, warehouse)
    for project in (plain, watched):
        project.set_sources(entries)
        project.set_models(**models())
    watched.dbt("build").succeeded()
    plain.dbt(*RUN_ONE_MART).succeeded()
    gate_count = sum(len(entry["quality_gates"]) for entry in entries.values())
    log_probes.expect_rows(warehouse, "gate_results where outcome = 'pass'", gate_count)

    meter = Meter(repeats)
    meter.compare({FLOOR: dbt_command(plain, *RUN_ONE_MART), MART: dbt_command(watched, *RUN_ONE_MART)})
    reads_source = re.compile(rf'\b(from|join)\s+("?\w+"?\.)?"?{SOURCE_SCHEMA}"?\."?table_\d', re.IGNORECASE)
    sent = sent_statements(watched, *RUN_ONE_MART)
    meter.results.counts[SOURCE_SCANS] = sum(bool(reads_source.search(sql)) for _, sql in sent)
    return meter.results
