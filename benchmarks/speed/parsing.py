"""A full parse of 1,000 models. dbt builds a context for any hook, so the floor has an empty one."""

from pathlib import Path

from benchmarks.speed.cases import Meter, Results, dbt_command
from benchmarks.speed.workload import COLUMNS, SOURCE_NAME, twin_projects
from tests.support.project import PROJECT_NAME
from tests.support.warehouses import Warehouse

FLOOR = "Floor: a full parse with an empty pre-hook, without Seawall"
PARSE = "A full parse of 1,000 models"

MODEL_COUNT = 1000
SOURCE_COUNT = 100
FULL_PARSE = ("parse", "--no-partial-parse")


def model_sql(number: int) -> str:
    """The first models each read a source, and every later one joins two earlier ones."""
    if number < SOURCE_COUNT:
        return f"select {', '.join(COLUMNS)} from {{{{ source('{SOURCE_NAME}', 'table_{number}') }}}}"
    left, right = (f"{{{{ ref('model_{parent}') }}}}" for parent in (number - SOURCE_COUNT, number // 3))
    return f"select a.* from {left} as a join {right} as b using (column_00)"


def measure_parse(folder: Path, warehouse: Warehouse, repeats: int) -> Results:
    plain, watched = twin_projects(folder, warehouse)
    plain.configure(models={PROJECT_NAME: {"+materialized": "table", "+pre-hook": "{{ '' }}"}})
    for project in (plain, watched):
        project.set_sources({f"{SOURCE_NAME}.table_{n}": {"slo_tier": 2} for n in range(SOURCE_COUNT)})
        project.set_models(**{f"model_{number}": model_sql(number) for number in range(MODEL_COUNT)})
    meter = Meter(repeats)
    meter.compare({FLOOR: dbt_command(plain, *FULL_PARSE), PARSE: dbt_command(watched, *FULL_PARSE)})
    return meter.results
